//! Who may use what.

use calamine::{Reader, Xlsx};
use slint::platform::Key;

use super::{Window, company_with_a_card};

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
fn the_matrix_goes_to_a_spreadsheet() {
    let sandbox = company_with_a_card();
    let (window, file) = (Window::turkish(&sandbox), sandbox.path("project/access.xlsx"));
    window.click("go-matrix").click("excel").fill("answer", file.to_str().unwrap()).click("confirm");
    let mut workbook: Xlsx<_> = calamine::open_workbook(&file).unwrap();
    let sheet = workbook.worksheet_range_at(0).unwrap().unwrap();
    let rows: Vec<_> = sheet.rows().map(|row| format!("{}={}", row[0], row[1])).collect();
    assert_eq!(rows, ["Kullanıcı=own", "ayse=Bazı araçlar", "mehmet=Bazı araçlar", "zeynep=Yetki yok"]);
}

#[test]
fn lists_with_no_tool_in_common_give_no_access() {
    let sandbox = company_with_a_card();
    sandbox.ok("edit own --include user:zeynep=read_*");
    let window = Window::turkish(&sandbox);
    assert_eq!(window.click("go-matrix").labels("matrix-cell")[2], "zeynep, own: Yetki yok");
}

#[test]
fn changes_gather_are_reviewed_as_a_table_and_are_saved_and_undone_as_one() {
    let sandbox = company_with_a_card();
    sandbox.ok("add notes --scope none --allow read_* --include user:ayse -- server");
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "4").write(" ");
    window.press(Key::DownArrow).press(Key::DownArrow).press(Key::RightArrow).write(" ").shows("save", "2 Değişikliği");
    sandbox.ok("can ayse notes");
    window
        .press(Key::F2)
        .reviews(&["ayse | notes | sunucuyu kaybeder | read_*", "zeynep | own | sunucuyu kazanır | echo"]);
    window.confirm();
    sandbox.run("can ayse notes").exits(1);
    sandbox.ok("can zeynep own echo");

    window.chord(Key::Control, "z").confirm();
    sandbox.ok("can ayse notes");
    sandbox.run("can zeynep own").exits(1);
}

#[test]
fn a_click_grants_one_tool_and_a_second_takes_it_back() {
    let sandbox = company_with_a_card();
    sandbox.ok("edit own --allow read_note;echo");
    sandbox.ok("test own");
    let window = Window::turkish(&sandbox);
    window
        .chord(Key::Control, "4")
        .press(Key::Return)
        .fill("matrix-search", "zeynep")
        .fill("matrix-column-search", "echo");
    assert_eq!(window.click("matrix-cell").labels("matrix-cell"), ["zeynep, echo: İzinli"]);
    assert_eq!(window.click("matrix-cell").labels("matrix-cell"), ["zeynep, echo: Yetki yok"]);
    window.click("matrix-cell").press(Key::F2).confirm();
    sandbox.ok("can zeynep own echo");
    sandbox.run("can zeynep own read_note").exits(1);
}

#[test]
fn a_cell_that_a_group_or_an_exclude_row_decides_says_so_and_offers_the_ways() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "4").shows("matrix-explanation", "bir grup belirliyor");
    let ways = [
        "ayse kullanıcısı için Hariç satırı ekle",
        "Kullanıcıyı Muhasebe grubundan çıkar",
        "Muhasebe grubu için Dahil satırını kaldır",
        "Sunucunun kartını aç",
    ];
    assert_eq!(window.write(" ").table("lookup"), ways);
    window.press(Key::Return).press(Key::F2).reviews(&["ayse | own | sunucuyu kaybeder | echo"]).confirm();
    window.shows("matrix-explanation", "bir Hariç satırı belirliyor");
    assert_eq!(window.write(" ").table("lookup")[0], "ayse kullanıcısı için Hariç satırını kaldır");
    window.press(Key::Return).press(Key::F2).confirm();
    sandbox.ok("can ayse own echo");
}

#[test]
fn the_headers_stay_while_it_scrolls_and_the_filters_narrow_it() {
    let sandbox = company_with_a_card();
    sandbox.write("project/a.csv", (0..60).fold("Kullanıcı Kodu\n".to_owned(), |all, at| format!("{all}z{at:02}\n")));
    sandbox.ok("user import a.csv");
    let window = Window::turkish(&sandbox);
    let titles = window.chord(Key::Control, "4").click("matrix-rows-bar").labels("matrix-title");
    assert!(titles.contains(&"own".to_owned()) && !titles.contains(&"ayse".to_owned()), "{titles:?}");
    assert_eq!(window.choose("matrix-filter", 1).labels("matrix-cell").len(), 2);
}

#[test]
fn a_way_that_lifts_more_than_the_cell_says_what_it_lifts() {
    let sandbox = company_with_a_card();
    sandbox.ok("edit own --exclude user:ayse --exclude user:mehmet=ec*");
    sandbox.ok("test own");
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "4").press(Key::Return).fill("matrix-column-search", "echo");
    let first_way = |user| window.fill("matrix-search", user).click("matrix-cell").table("lookup").remove(0);
    assert_eq!(first_way("ayse"), "ayse kullanıcısı için Hariç satırını kaldır");
    window.press(Key::Escape);
    assert_eq!(first_way("mehmet"), "mehmet kullanıcısı için Hariç satırından çıkar: ec*");
}

#[test]
fn a_gathered_change_is_dropped_when_its_user_or_its_card_changes_elsewhere() {
    for lines in [&["user edit zeynep --rename z2", "user add zeynep"][..], &["edit own --allow *"]] {
        let sandbox = company_with_a_card();
        let window = Window::turkish(&sandbox);
        window.chord(Key::Control, "4").press(Key::DownArrow).press(Key::DownArrow).write(" ");
        for line in lines {
            sandbox.ok(line);
        }
        window.press(Key::F5).shows("status", "Başka biri");
        assert_eq!(window.label("save"), "Kaydet (F2)");
    }
}

#[test]
fn the_current_cell_stays_with_its_user_and_its_card() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "4").press(Key::DownArrow);
    sandbox.ok("user add ahmet");
    sandbox.ok("add erp --scope none -- server");
    window.press(Key::F5).shows("matrix-explanation", "mehmet – own");
}
