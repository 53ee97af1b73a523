//! Geçmiş.

use mcpdesk::card::Name;
use slint::platform::Key;

use super::{Window, company_with_a_card};
use crate::in_process::{add_user, desk, save_group};
use crate::support::Sandbox;

#[test]
fn it_opens_at_the_newest_change_without_the_rows_of_files_and_tokens() {
    let sandbox = company_with_a_card();
    sandbox.ok("export --each-user --out all");
    sandbox.ok("token issue ayse");
    let window = Window::turkish(&sandbox);
    assert_eq!(window.chord(Key::Control, "h").table("history").len(), 5);
    assert!(window.table("history")[0].contains("| own |"));
    assert_eq!(window.all("history-row")[0].accessible_item_selected(), Some(true));
    assert!(window.click("history-all").table("history").len() > 5);
}

#[test]
fn its_last_row_is_reached_sorted_and_searched_across_pages() {
    let sandbox = Sandbox::new();
    let desk = desk(&sandbox).0;
    for number in 0..450 {
        add_user(&desk, &format!("u{number:03}"));
    }
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "h").shows("history-count", "450 kayıt");
    assert!(window.press(Key::End).table("history").last().unwrap().contains("| u000 |"));
    assert!(window.click("history-column-4").table("history")[0].contains("| u000 |"));
    window.fill("history-search", "U00").shows("history-count", "10 kayıt");
    window.fill("history-search", "01.01.2001").shows("history-count", "0 kayıt");
}

#[test]
fn selected_changes_are_undone_together() {
    let sandbox = company_with_a_card();
    sandbox.ok("edit own --allow read_note");
    sandbox.ok("user edit zeynep --group Muhasebe");
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "h").chord(Key::Shift, Key::DownArrow).click("undo-selected").confirm();
    sandbox.ok("can ayse own echo");
    sandbox.run("can zeynep own").exits(1);
}

#[test]
fn an_undo_rejoins_the_group_that_was_left_and_not_one_that_has_its_name() {
    let sandbox = Sandbox::with_company();
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "2").chord(Key::Shift, Key::F9).press(Key::Return);
    save_group(&desk(&sandbox).0, Name::group("Muhasebe").ok(), "Finans");
    sandbox.ok("group add Muhasebe");
    window.chord(Key::Control, "z").confirm();
    assert_eq!(sandbox.ok("user get ayse --json").json()["user"]["groups"], serde_json::json!(["Finans"]));
}
