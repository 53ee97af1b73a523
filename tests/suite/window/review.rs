//! Real tools, the access matrix, history and the spreadsheet.

use calamine::{Data, Reader, Xlsx};
use slint::platform::Key;

use super::Window;
use crate::support::{PROJECT, Sandbox, eventually, test_server};

fn company_with_a_card() -> Sandbox {
    let sandbox = Sandbox::with_company();
    sandbox.ok(&format!("add own --scope none --allow echo --include group:Muhasebe -- {}", test_server()));
    sandbox
}

#[test]
fn a_tested_card_shows_the_real_tools_and_flags_a_pattern_without_one() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.click("servers-row").press(Key::Return).press(Key::F6);
    eventually("the test ends", || window.click("card-tab-3").rows("tools").len() > 3);
    window.shows("test-result", "araç sayısı: 9");
    window.fill("tools-allowed", "echo;yok*").shows("tool-warnings", "yok*");
}

#[test]
fn the_matrix_says_who_may_use_a_server_and_why() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.click("go-matrix");
    assert_eq!(
        window.labels("matrix-cell"),
        ["ayse, own: Bazı araçlar", "mehmet, own: Bazı araçlar", "zeynep, own: Yetki yok"]
    );
    window.shows("matrix-explanation", "Muhasebe");
}

#[test]
fn a_deleted_card_comes_back_from_history() {
    let sandbox = company_with_a_card();
    sandbox.ok("remove own");
    let window = Window::turkish(&sandbox);
    window.click("go-history").click("history-search").write("silindi").click("history-row");
    window.click("restore").click("confirm");
    sandbox.ok("can ayse own echo");
}

#[test]
fn a_formula_reaches_the_spreadsheet_as_text() {
    let sandbox = company_with_a_card();
    sandbox.ok("edit own --name =1+1");
    let (window, file) = (Window::turkish(&sandbox), sandbox.path("project/list.xlsx"));
    window.click("excel").fill("answer", file.to_str().unwrap()).click("confirm");
    eventually("the file is written", || file.exists());
    let mut workbook: Xlsx<_> = calamine::open_workbook(&file).unwrap();
    let sheet = workbook.worksheet_range_at(0).unwrap().unwrap();
    assert!(sheet.rows().nth(1).unwrap().contains(&Data::String("=1+1".to_owned())));
}

#[test]
fn a_card_moves_in_the_order() {
    let sandbox = Sandbox::new();
    for code in ["a", "b", "c"] {
        sandbox.ok(&format!("add {code} --scope none -- server"));
    }
    let window = Window::turkish(&sandbox);
    window.press(Key::Home).click("move-down");
    assert_eq!(window.rows("servers"), ["b", "a", "c"]);
    window.press(Key::F5).click("move-down").click("move-down");
    assert_eq!(window.rows("servers"), ["b", "c", "a"]);
}

#[test]
fn an_inspected_card_cannot_be_saved() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.click("inspect").fill("name", "changed").press(Key::F2);
    assert!(!window.has("save"));
    sandbox.ok("get own").hides("changed");
}

#[test]
fn a_tick_writes_the_list_and_a_user_sees_only_their_tools() {
    let sandbox = company_with_a_card();
    sandbox.ok("test own");
    let window = Window::turkish(&sandbox);
    window.press(Key::Return).click("card-tab-3").fill("tools-search", "read_note").click("tools-row");
    assert_eq!(window.value("tools-allowed"), "echo;read_note");
    for (user, answer) in [("zeynep", ", Yetki yok"), ("ayse", ", İzinli")] {
        window.click("tools-pick-user").write(user).press(Key::Return);
        assert_eq!(window.find("tools-row").accessible_description().unwrap(), answer);
    }
}

#[test]
fn a_command_from_elsewhere_is_shown_before_it_runs() {
    let sandbox = Sandbox::new();
    sandbox.ok("add own --scope project -- /bin/sh a.sh");
    let command = format!("touch {}", sandbox.path("ran").display());
    sandbox
        .edit_by_hand(PROJECT, |servers| servers["own"]["args"] = serde_json::json!(["-c", format!("/bin/{command}")]));
    sandbox.ok("export --take");
    let window = Window::turkish(&sandbox);
    window.press(Key::Return).press(Key::F6).shows("question-text", &command);
    assert!(!window.press(Key::Escape).has("test-result") && !sandbox.path("ran").exists());
    window.press(Key::F6).click("confirm");
    assert!(sandbox.path("ran").exists());
}

#[test]
fn the_matrix_goes_to_a_spreadsheet() {
    let sandbox = company_with_a_card();
    let (window, file) = (Window::turkish(&sandbox), sandbox.path("project/access.xlsx"));
    window.click("go-matrix").click("excel").fill("answer", file.to_str().unwrap()).click("confirm");
    let mut workbook: Xlsx<_> = calamine::open_workbook(&file).unwrap();
    let sheet = workbook.worksheet_range_at(0).unwrap().unwrap();
    let rows: Vec<_> = sheet.rows().map(|row| format!("{}={}", row[0], row[1])).collect();
    assert_eq!(rows, ["Kullanıcı=own", "ayse=Bazı araçlar", "mehmet=Bazı araçlar", "zeynep=Yetki yok"]);
}
