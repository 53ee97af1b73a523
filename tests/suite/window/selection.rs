//! Acting on several rows at once, and a list's columns.

use slint::platform::Key;

use super::{Window, company_with_a_card};
use crate::support::{Sandbox, test_server};

#[test]
fn selected_users_change_department_and_state_each_in_one_change() {
    let sandbox = company_with_a_card();
    sandbox.ok("group add Satış");
    let window = Window::turkish(&sandbox);
    let lost = ["ayse | own | sunucuyu kaybeder | echo", "mehmet | own | sunucuyu kaybeder | echo"];
    window.chord(Key::Control, "2").chord(Key::Shift, Key::DownArrow).shows("users-count", "2 seçili");
    window.press(Key::F9).write("satis").press(Key::Return);
    window.chord(Key::Shift, Key::F9).write("muhasebe").press(Key::Return).reviews(&lost).confirm();
    window.chord(Key::Shift, Key::F8);
    assert_eq!(window.table("users"), ["ayse |  | Pasif | Satış", "mehmet |  | Pasif | Satış", "zeynep |  | Aktif | "]);
    window.chord(Key::Control, "z").confirm();
    assert_eq!(window.table("users"), ["ayse |  | Aktif | Satış", "mehmet |  | Aktif | Satış", "zeynep |  | Aktif | "]);
}

#[test]
fn two_servers_go_to_two_groups_in_one_change() {
    let sandbox = Sandbox::with_company();
    for line in ["group add Satış", "user edit zeynep --group Satış", "user add depo"] {
        sandbox.ok(line);
    }
    for code in ["a", "b"] {
        sandbox.ok(&format!("add {code} --scope none --include user:depo -- server"));
    }
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "a").press(Key::F4).press(Key::DownArrow).press(Key::Insert).press(Key::Insert);
    assert_eq!(window.press(Key::Return).table("table").len(), 6);
    window.confirm();
    sandbox.ok("can zeynep a");
    sandbox.ok("can ayse b");

    window.chord(Key::Control, "z").confirm();
    sandbox.run("can zeynep a").exits(1);
    sandbox.run("can ayse b").exits(1);
}

#[test]
fn selected_servers_are_tested_switched_and_deleted_together() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("add good --scope none -- {}", test_server()));
    sandbox.ok("add missing --scope none -- no-such-program");
    let window = Window::turkish(&sandbox);
    assert_eq!(
        window.chord(Key::Control, "a").press(Key::F6).labels("table-row"),
        ["good, Bağlı", "missing, Başarısız"]
    );
    window.press(Key::Escape).chord(Key::Shift, Key::F8);
    assert!(window.table("servers").iter().all(|row| row.contains("| Pasif |")));
    assert!(window.press(Key::Delete).confirm().has("first-import"));
    assert_eq!(window.chord(Key::Control, "z").confirm().rows("servers"), ["good", "missing"]);
}

#[test]
fn an_undo_never_overwrites_someone_elses_later_change() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.chord(Key::Shift, Key::F8).confirm();
    sandbox.ok("edit own --allow read_note");
    window.chord(Key::Control, "z").shows("question-text", "yeniden değişti");
    sandbox.ok("get own").says("read_note");
}

#[test]
fn columns_are_sorted_resized_and_filtered_by_keyboard_and_remembered() {
    let sandbox = Sandbox::with_company();
    let window = Window::turkish(&sandbox);
    let width = |window: &Window| window.find("users-column-0").size().width;
    let before = width(window.chord(Key::Control, "2"));
    window.press(Key::F7).press(Key::F7).chord(Key::Control, Key::RightArrow);
    window.press(Key::RightArrow).press(Key::RightArrow).press(Key::RightArrow).press(Key::F3).write("m").write("uha");
    assert_eq!(window.rows("users"), ["mehmet", "ayse"]);
    window.chord(Key::Control, "q");
    drop(window);

    let window = Window::turkish(&sandbox);
    assert_eq!(window.chord(Key::Control, "2").rows("users"), ["mehmet", "ayse"]);
    assert_eq!(width(&window), before + 16.0);
    assert_eq!(window.chord(Key::Shift, Key::F3).rows("users"), ["zeynep", "mehmet", "ayse"]);
}
