//! Testing a card, and its real tools.

use slint::platform::Key;

use super::{Window, company_with_a_card};
use crate::support::eventually;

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

#[cfg(unix)]
#[test]
fn a_command_from_elsewhere_is_shown_before_it_runs() {
    use crate::support::{PROJECT, Sandbox};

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
