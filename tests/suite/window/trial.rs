//! Trying a tool from its card.

use slint::platform::Key;

use super::Window;
use crate::support::{Sandbox, test_server};

fn on_tools_tab(sandbox: &Sandbox, flags: &str) -> Window {
    let log = format!("--env 'CALLS={}'", sandbox.path("calls").display());
    sandbox
        .ok(&format!("add own --scope none --include group:Muhasebe {log} {flags} -- {} --described", test_server()));
    sandbox.ok("test own");
    let window = Window::turkish(sandbox);
    window.press(Key::Return).click("card-tab-3");
    window
}

#[test]
fn only_those_that_read_goes_by_the_hints_and_not_by_the_names() {
    let sandbox = Sandbox::with_company();
    assert_eq!(on_tools_tab(&sandbox, "").click("tools-readers").value("tools-allowed"), "read_note;list_notes");
}

#[test]
fn the_form_comes_from_the_schema_and_what_is_typed_arrives() {
    let sandbox = Sandbox::with_company();
    let window = on_tools_tab(&sandbox, "");
    window.click("try-tool").press(Key::F2).shows("argument-0-message", "");
    assert!(!sandbox.read("calls").contains("tools/call"));
    window.write("merhaba").press(Key::Return).write("1250,5").choose("argument-2", 1).press(Key::F2);
    assert_eq!(window.value("trial-result"), "merhaba");
    assert!(sandbox.read("calls").contains(r#"{"message":"merhaba","amount":1250.5,"urgent":true}"#));
}

#[test]
fn a_trial_keeps_to_the_chosen_users_limits_and_asks_where_the_card_does() {
    let sandbox = Sandbox::with_company();
    let window = on_tools_tab(&sandbox, "--approval ask");
    window.click("try-tool").write("merhaba").click("trial-user").write("zeynep").press(Key::Return);
    window.press(Key::F2).shows("trial-outcome", "Dahil satırı yok");
    window.click("trial-user").write("ayse").press(Key::Return).press(Key::F2).shows("question-text", "merhaba");
    assert!(!sandbox.read("calls").contains("tools/call"));
    assert_eq!(window.confirm().value("trial-result"), "merhaba");
}
