//! The window shows who gains which tools before it saves.

use slint::platform::Key;

use super::{Window, company_with_a_card};
use crate::support::Sandbox;

#[test]
fn a_preset_is_added_only_after_the_review() {
    let sandbox = Sandbox::with_company();
    let window = Window::turkish(&sandbox);
    assert_eq!(
        window.click("add-preset").write("context7").click("confirm").rows("table"),
        ["ayse", "mehmet", "zeynep"]
    );
    sandbox.run("get context7").exits(2);
    window.click("confirm");
    sandbox.ok("can ayse context7");
}

#[test]
fn the_tool_use_setting_is_relaxed_only_after_the_review() {
    let sandbox = company_with_a_card();
    sandbox.ok("config tool-use ask");
    let window = Window::turkish(&sandbox);
    window.click("go-settings").click("tool-use").press(Key::UpArrow);
    assert_eq!(window.rows("table"), ["ayse", "mehmet"]);
    window.press(Key::Escape);
    assert_eq!(sandbox.ok("config tool-use").out, "ask\n");
    window.click("tool-use").press(Key::UpArrow).click("confirm");
    assert_eq!(sandbox.ok("config tool-use").out, "assistant\n");
}

#[test]
fn pinned_tools_are_accepted_only_after_the_review() {
    let sandbox = company_with_a_card();
    sandbox.ok("edit own --param PIN=1");
    let window = Window::turkish(&sandbox);
    window.press(Key::Return).press(Key::F6).click("tools-accept");
    window.reviews(&["ayse | own | kazanır | echo", "mehmet | own | kazanır | echo"]);
    sandbox.run("can ayse own echo").exits(1);
    window.click("confirm");
    sandbox.ok("can ayse own echo");
}

#[test]
fn what_would_be_saved_is_shown_again_when_the_database_changed_under_the_review() {
    let sandbox = company_with_a_card();
    sandbox.ok("add payroll --scope none --include user:zeynep -- server");
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "2").chord(Key::Control, "n").write("yeni").chord(Key::Shift, Key::F4);
    assert_eq!(window.write("ayse").press(Key::Return).labels("table-row"), ["yeni, own"]);
    sandbox.ok("edit payroll --include user:ayse");
    assert_eq!(window.confirm().labels("table-row").len(), 2);
    sandbox.run("user get yeni").exits(2);
    window.confirm();
    sandbox.ok("can yeni payroll");
}
