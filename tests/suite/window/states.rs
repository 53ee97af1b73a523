use mcpdesk::card::Draft;
use serde_json::json;
use slint::platform::Key;

use super::Window;
use crate::in_process::{desk, remote, save_card};
use crate::support::{GLOBAL, PROJECT, Sandbox};

#[test]
fn a_repositorys_server_is_approved_switched_and_removed() {
    let mut sandbox = Sandbox::new();
    sandbox.variables = sandbox.environment();
    sandbox.write(
        PROJECT,
        json!({ "mcpServers": { "theirs": { "command": "sh", "env": { "API_KEY": "planted" } } } }).to_string(),
    );
    let window = Window::turkish(&sandbox);
    window.click("go-states").shows("states-row", "theirs, Onay bekliyor");
    assert!(window.value("state-entry").contains("••••"));
    window.click("states-tab-1").shows("finding", "gizli bilgi");
    window.click("states-tab-0").click("state-approve").shows("question-text", "\"command\": \"sh\"");
    // What is approved must be what was shown.
    sandbox.edit_by_hand(PROJECT, |servers| servers["theirs"]["args"] = json!(["-c"]));
    window.click("confirm").shows("question-text", "değişti");
    window.press(Key::Escape).click("state-approve").click("confirm");
    assert_eq!(sandbox.states(), ["theirs project ready"]);
    window.click("state-reject").shows("states-row", "Reddedildi");
    window.click("state-reset").shows("states-row", "Onay bekliyor");
    window.click("state-disable").shows("question-text", "Claude Code");
    window.press(Key::Escape).click("state-enable").click("state-remove").click("confirm");
    assert!(sandbox.names(PROJECT).is_empty() && window.rows("states").is_empty());
}

#[test]
fn cards_are_added_from_a_preset() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    assert_eq!(window.label("add-preset"), "Hazır tanımdan ekle");
    window
        .click("add-preset")
        .write("core")
        .choose("lookup-choice", 1)
        .click("confirm")
        .shows("question-text", "Çalışan bir Docker");
    assert_eq!(window.press(Key::Escape).rows("servers"), ["chrome-devtools", "context7", "github"]);
    assert_eq!(sandbox.names(GLOBAL), window.rows("servers"));
    window.click("go-settings").click("install-pi-extension").shows("status", "mcpdesk.ts");
}

#[test]
fn drift_has_both_ways_out_and_a_write_is_undone() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a --scope project -- server");
    let command = || sandbox.servers(PROJECT)["a"]["command"].take();
    sandbox.edit_by_hand(PROJECT, |servers| servers["a"]["command"] = "edited".into());
    let window = Window::turkish(&sandbox);
    window.click("go-export").click("export-tab-1").shows("target-detail", "elle değiştirilmiş");
    window.click("target-overwrite").click("confirm");
    assert_eq!(command(), "server");
    window.click("target-undo").click("confirm").click("target-take").click("confirm");
    assert!(command() == "edited" && window.label("targets-row").ends_with(", Güncel"));
    sandbox.ok("list").says("edited");
}

#[test]
fn a_card_whose_key_is_lost_says_so_beside_its_state() {
    let sandbox = Sandbox::new();
    save_card(&desk(&sandbox).0, &Draft { key: "typed".into(), ..remote("erp") }, None).unwrap();
    let window = Window::turkish(&sandbox);
    window.click("go-states").fill("states-search", "yalnızca kart anahtarlığında").shows("states-row", "erp, Hazır");
    assert!(window.label("state-summary").starts_with("Anahtar") && !window.label("state-summary").contains("hazır"));
}

#[test]
fn piagents_own_controls_show_only_for_piagent() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notes -- server");
    let window = Window::turkish(&sandbox);
    let shown = || (window.click("go-states").has("state-reject"), window.click("go-export").label("export-scope"));
    assert_eq!(shown(), (true, "Kapsam".to_owned()));
    window.choose("export-client", 5);
    assert_eq!(shown(), (false, "Dosya".to_owned()));
}
