use slint::platform::Key;

use super::Window;
use crate::support::gateway::Gateway;
use crate::support::{GLOBAL, PROJECT, Sandbox};

#[test]
fn previews_each_cards_route_and_then_writes() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add notes --scope none --allow read_* --include group:Muhasebe --exclude user:mehmet -- server");
    sandbox.ok("add erp --scope none --url https://erp.example.com --key @AD");
    let window = Window::turkish(&sandbox);
    window.click("go-export").shows("export-user-message", "bir kullanıcı seçin");
    window.fill("export-user", "mehmet");
    assert_eq!(
        window.labels("export-card"),
        ["erp: doğrudan. Asistan sunucuya kendisi bağlanır.", "notes: aktarılmaz. Hariç: mehmet kullanıcısı."]
    );
    window.fill("export-user", "aysee").shows("export-user-message", "ayse?");
    window.click("export-pick-user").write("ayşe").press(Key::Return).shows("export-card", "notes: korumalı");
    assert!(window.labels("export-line").iter().any(|line| line.starts_with('+') && line.contains("erp.example.com")));
    assert!(!sandbox.path(PROJECT).exists());
    window.click("export-write").shows("status", ".mcp.json");
    assert_eq!(sandbox.names(PROJECT), ["erp", "notes"]);

    window.choose("export-scope", -2).fill("export-user", "").press(Key::F2);
    assert!(!window.has("export-folder") && sandbox.names(GLOBAL) == ["erp"]);
}

#[test]
fn a_broken_file_or_a_missing_folder_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT, "{");
    let window = Window::turkish(&sandbox);
    window.click("go-export").shows("export-notes", "geçerli bir JSON değil");
    window.press(Key::F2).shows("question-text", "geçerli bir JSON değil");
    window.press(Key::Escape).fill("export-folder", "/no/such/folder").shows("export-folder-message", "klasör yok");
    assert_eq!(sandbox.read(PROJECT), "{");
}

#[test]
fn lists_the_exported_files_with_their_state() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notes --scope project -- server");
    let good = sandbox.read(PROJECT);
    sandbox.write(PROJECT, "{");
    let window = Window::turkish(&sandbox);
    window.press(Key::Return).click("active").press(Key::F2).click("confirm").shows("question-text", "Güncel değil");
    window.press(Key::Escape).click("go-export").click("export-tab-1").shows("targets-row", "Güncel değil");
    sandbox.write(PROJECT, good);
    window.click("target-refresh").click("confirm");
    assert!(window.label("targets-row").ends_with(", Güncel") && sandbox.names(PROJECT).is_empty());
    window.click("target-forget").click("confirm");
    assert!(window.rows("targets").is_empty());
}

#[test]
fn the_gateways_address_is_filled_in_while_it_runs_and_after_it_was_exported() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notes --scope none -- server");
    let window = Window::turkish(&sandbox);
    window.click("go-export").click("export-fill-via").shows("export-via-message", "çalışmıyor");
    window.fill("export-via", "http://mcp.example.com").shows("export-via-message", "https://");
    let gateway = Gateway::start(&sandbox, "");
    let url = format!("http://{}", gateway.address);
    window.click("export-fill-via").click("export-write");
    assert_eq!(sandbox.servers(PROJECT)["notes"]["url"], format!("{url}/mcp/notes"));
    sandbox.ok("serve --stop");
    assert_eq!(window.fill("export-via", "").click("export-fill-via").value("export-via"), url);
}

#[test]
fn the_preview_does_not_take_the_word_oauth_for_a_secret() {
    let sandbox = Sandbox::new();
    sandbox.ok("add erp --scope none --url https://erp.example.com/mcp --param OAUTH=1");
    let lines = Window::turkish(&sandbox).click("go-export").labels("export-line").concat();
    assert!(lines.contains(r#""auth": "oauth""#), "{lines}");
}
