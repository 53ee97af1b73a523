//! What surrounds the screens: first steps, help, what is remembered, and the keyboard alone.

use slint::platform::Key;
use slint::{ComponentHandle, LogicalSize};

use super::{Window, company_with_a_card};
use crate::in_process::desk;
use crate::support::{GLOBAL, PROJECT, Sandbox, test_server};

#[test]
fn a_first_run_offers_three_ways_on() {
    let sandbox = Sandbox::new();
    sandbox.write(GLOBAL, r#"{"mcpServers": {"notes": {"command": "server"}}}"#);
    let window = Window::turkish(&sandbox);
    assert!(window.has("first-sample") && window.click("first-preset").has("lookup"));
    assert_eq!(window.press(Key::Escape).press(Key::Return).rows("import"), ["notes"]);
    assert!(!window.press(Key::F2).click("go-servers").has("first-import"));
}

#[test]
fn a_field_has_help() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    window.click("add").click("key").press(Key::F1).shows("question-text", "Bearer");
    window.press(Key::Escape).write("@AD");
    assert_eq!(window.value("key"), "@AD");
}

#[test]
fn a_card_is_made_tested_saved_and_exported_without_the_mouse() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "n").write("own\t\t\t").press(Key::DownArrow).press(Key::DownArrow);
    window.write(&format!("\t{}\t\techo", test_server())).press(Key::F6).shows("test-result", "araç sayısı: 9");
    window.press(Key::F2).chord(Key::Control, "e").press(Key::F2);
    assert_eq!(sandbox.servers(PROJECT)["own"]["args"][3], "echo");
}

#[test]
fn the_size_the_theme_and_the_columns_are_remembered() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    let width = |window: &Window| window.find("servers-column-0").size().width;
    let (heading, before) = (window.find("servers-column-0").absolute_position(), width(&window));
    window.drag((heading.x + before - 2.0, heading.y + 5.0), 60.0);
    window.click("go-settings").choose("theme", 2);
    window.app.window().window().set_size(LogicalSize::new(1200.0, 640.0));
    window.chord(Key::Control, "q");
    drop(window);

    let kept = desk(&sandbox).0.window_state().unwrap().unwrap();
    assert!(kept.contains(r#""size":[1200.0,640.0]"#), "{kept}");
    let window = Window::turkish(&sandbox);
    assert_eq!(width(&window), before + 60.0);
    assert_eq!(window.click("go-settings").value("theme"), "Koyu");
}

#[test]
fn the_sample_company_has_working_servers_and_an_exported_file() {
    let sandbox = Sandbox::new();
    desk(&sandbox).0.fill_with_samples(&sandbox.path("project")).unwrap();
    let window = Window::turkish(&sandbox);
    assert_eq!(window.rows("servers"), ["dosya-paylasimi", "erp", "bordro"]);
    window.press(Key::Return).press(Key::F6).shows("test-result", "araç sayısı: 4");
    assert_eq!(sandbox.names(PROJECT), ["dosya-paylasimi", "erp"]);
}
