//! The keys that an ERP's screens have taught.

use slint::platform::Key;

use super::{Window, company_with_a_card};
use crate::support::Sandbox;

#[test]
fn enter_goes_to_the_next_field() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "n").write("erp").press(Key::Return).write("Muhasebe");
    assert_eq!([window.value("code"), window.value("name")], ["erp", "Muhasebe"]);
}

#[test]
fn alt_and_a_letter_opens_a_menu_and_f10_opens_them_all() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    assert!(window.chord(Key::Alt, "i").press(Key::DownArrow).press(Key::Return).has("matrix-cell"));
    window.press(Key::F10).press(Key::DownArrow).press(Key::RightArrow);
    assert!(window.press(Key::DownArrow).press(Key::DownArrow).press(Key::Return).has("users"));
}

#[test]
fn the_question_about_unsaved_work_saves_discards_or_stays() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    let leave_with = |name| window.press(Key::Return).fill("name", name).chord(Key::Control, "2");
    assert!(leave_with("kept").confirm().has("users"));
    window.chord(Key::Control, "1");
    assert!(leave_with("dropped").press(Key::LeftArrow).press(Key::Return).has("users"));
    window.chord(Key::Control, "1");
    assert_eq!(leave_with("open").press(Key::Return).value("name"), "open");
    sandbox.ok("get own").says("kept");
}

#[test]
fn f1_lists_the_keys() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.press(Key::F1);
    for key in ["Ctrl+N", "Shift+F4", "Alt+↑", "Ctrl+G", "F3", "F7", "F10", "Boşluk"] {
        assert!(window.fill("table-search", key).table("table").iter().any(|row| row.contains(key)), "{key}");
    }
}

#[test]
fn a_new_row_takes_the_keyboard_and_only_groups_with_a_common_member_overlap() {
    let sandbox = company_with_a_card();
    sandbox.ok("group add Satış");
    sandbox.ok("edit own --include group:Satış=read_*").hides("Muhasebe");
    sandbox.ok("group add Depo");
    sandbox.ok("user edit ayse --group Depo");
    sandbox.ok("edit own --include group:Depo=read_*").says("Muhasebe");
    let window = Window::turkish(&sandbox);
    window.press(Key::Return).click("card-tab-2").click("add-row-0").write("zeynep").press(Key::Return).write("echo");
    assert_eq!(window.value("row-tools"), "echo");
}
