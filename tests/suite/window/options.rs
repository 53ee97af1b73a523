//! The controls for the parameters that are choices.

use slint::platform::Key;

use super::Window;
use crate::support::Sandbox;

#[test]
fn a_control_writes_its_line_and_a_typed_line_sets_its_control() {
    let sandbox = Sandbox::new();
    sandbox.ok("add erp --scope none --url https://erp.example.com/mcp --param X-Firma=001");
    let window = Window::turkish(&sandbox);
    window.press(Key::Return).click("card-tab-1").click("oauth").fill("oauth-scopes", "read write").click("pin");
    assert_eq!(window.value("parameters").trim_end(), "X-Firma=001\nOAUTH=1\nOAUTH_SCOPES=read write\nPIN=1");

    window.fill("parameters", "SHARED=1");
    let is_on = |id| window.find(id).accessible_checked().unwrap();
    assert_eq!(["oauth", "shared", "pin"].map(is_on), [false, true, false]);
    assert_eq!(window.press(Key::F2).press(Key::Return).click("card-tab-1").value("parameters").trim_end(), "SHARED=1");
}

#[test]
fn each_control_has_help() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "n").click("card-tab-1");
    for (id, line) in [("oauth", "OAUTH"), ("shared", "SHARED"), ("pin", "PIN"), ("authority", "CA")] {
        window.click(id).press(Key::F1).shows("question-text", line);
        window.press(Key::Escape);
    }
}
