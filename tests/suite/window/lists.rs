use calamine::{Data, Reader, Xlsx};
use serde_json::json;
use slint::platform::Key;

use super::{Window, company_with_a_card};
use crate::support::{GLOBAL, Sandbox, eventually};

#[test]
fn users_and_groups_are_added_changed_and_deleted() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    window.click("go-groups").chord(Key::Control, "n").write("Muhasebe").press(Key::F2);
    window
        .click("go-users")
        .click("add")
        .write("ayse")
        .fill("person-full-name", "Ayşe")
        .click("memberships-row")
        .press(Key::F2);
    window.click("add").write("AYSE").press(Key::F2).shows("person-name-message", "zaten tanımlı");
    window.fill("person-name", "ali").click("person-active").press(Key::F2);
    window
        .click("go-groups")
        .press(Key::End)
        .press(Key::Return)
        .fill("members-search", "ali")
        .press(Key::Return)
        .press(Key::F2);
    let users = json!([
        { "name": "ali", "full_name": "", "groups": ["Muhasebe"], "active": false },
        { "name": "ayse", "full_name": "Ayşe", "groups": ["Muhasebe"], "active": true },
    ]);
    assert_eq!(sandbox.ok("user list --json").json()["users"], users);

    sandbox.ok("add notes --exclude group:Muhasebe -- server");
    window.press(Key::Delete).shows("question-text", "notes");
    window.press(Key::Escape).click("go-users").chord(Key::Control, "a").press(Key::Delete).click("confirm");
    assert!(window.rows("users").is_empty());
}

#[test]
fn a_list_is_searched_sorted_and_filtered_in_turkish() {
    let sandbox = Sandbox::new();
    for (code, name, order) in
        [("a", "Zeytin", 10), ("b", "İzmir Paylaşım", 9), ("c", "Çanakkale", 100), ("d", "Isparta", 9)]
    {
        sandbox.ok(&format!("add {code} --name '{name}' --order {order} -- server"));
    }
    let window = Window::turkish(&sandbox);
    let shown = || window.rows("servers").concat();
    assert_eq!(shown(), "bdac");
    window.click("servers-column-1");
    assert_eq!(shown(), "cdba");
    window.click("servers-column-3").click("servers-column-3");
    assert_eq!(shown(), "cabd");
    window.chord(Key::Control, "f").write("paylasim izmir");
    assert_eq!((shown().as_str(), window.label("servers-count").as_str()), ("b", "4 kayıttan 1 tanesi"));
    window
        .press(Key::Return)
        .click("active")
        .press(Key::F2)
        .click("confirm")
        .fill("servers-search", "")
        .choose("state-filter", 1);
    assert_eq!(shown(), "cad");
    window.click("servers-row").chord(Key::Shift, Key::UpArrow).press(Key::Delete).shows("question-text", ": a, d");
    window.click("confirm");
    assert_eq!(sandbox.names(GLOBAL), ["c"]);
}

#[test]
fn the_language_switches_while_running_and_is_remembered() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notes --scope none -- server");
    sandbox.ok("config lang tr");
    let window = Window::open(&sandbox, None);
    assert_eq!([window.label("add"), window.label("servers-column-0")], ["Ekle", "Sunucu kodu"]);
    window.click("go-settings").choose("language", 1).choose("tool-use", 1).click("go-servers");
    assert_eq!([window.label("add"), window.label("servers-column-0")], ["Add", "Code"]);
    drop(window);
    assert_eq!(
        Window::open(&sandbox, None).click("add").label("approval-message"),
        "The Tool use setting asks the user before every call."
    );
}

#[test]
fn a_deleted_card_comes_back_from_history() {
    let sandbox = company_with_a_card();
    sandbox.ok("remove own");
    let window = Window::turkish(&sandbox);
    window.click("go-history").click("history-search").write("silindi").click("history-row");
    assert_eq!(window.click("restore").rows("table"), ["ayse", "mehmet"]);
    window.click("confirm");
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
