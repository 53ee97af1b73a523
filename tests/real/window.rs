//! The real window under Xvfb, driven by keyboard and mouse.

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::daemons::start_keyring;
use crate::desktop::Desktop;
use crate::rig::{READERS, SCRIPTS, sealed};
use crate::support::assistant::{Assistant, text_of};
use crate::support::{PROJECT, Sandbox, eventually, rig_folder, test_server};

#[test]
fn cards_made_in_the_window_survive_a_restart_and_reach_a_real_assistant() {
    let mut sandbox = Sandbox::new();
    let desktop = Desktop::start(&mut sandbox);
    let mut program = desktop.open(&sandbox);
    let saved = |line: &str| eventually(line, || sandbox.run(line).code == 0);

    desktop.click(80, 213).keys("ctrl+n").write("Muhasebe").keys("F2");
    desktop.click(80, 177);
    for (login, name) in [("ayse", "Ayşe"), ("mehmet", "Mehmet")] {
        desktop.keys("ctrl+n").write(login).keys("Tab").write(name).keys("ctrl+f Return F2");
    }
    saved("user edit mehmet");

    desktop.click(80, 141).keys("ctrl+n").write("notes\tMuhasebe notları\t\t").keys("Down Down Tab");
    desktop.write(&format!("node\t\"{SCRIPTS}/notes-server.mjs\"\tread_*;list_*")).picture("card");
    desktop.keys("ctrl+Next").write(&format!("ENV.NOTES_LOG={}", sandbox.path("calls").display()));
    desktop
        .keys("ctrl+Next space Tab Return")
        .write("muha")
        .keys("Return ctrl+Prior ctrl+Next Tab Tab Return")
        .write("meh")
        .keys("Return")
        .picture("card-users")
        .keys("F2")
        .picture("card-gains")
        .keys("Left Left Return");
    saved("can ayse notes read_note");
    desktop
        .keys("ctrl+n")
        .write("erp")
        .click(600, 323)
        .write("http://127.0.0.1:8931/mcp\t@AD")
        .picture("card-http")
        .keys("ctrl+s Left Left Return");
    saved("can mehmet erp");
    desktop.keys("ctrl+q");
    eventually("the window closes", || program.0.try_wait().unwrap().is_some_and(|status| status.success()));

    let _program = desktop.open(&sandbox);
    desktop.picture("servers").click(80, 322).keys("Tab Tab Tab Tab").write("ayse").picture("export").click(1290, 82);
    eventually("the file is written", || sandbox.path(PROJECT).exists());
    assert_eq!(sandbox.names(PROJECT), ["erp", "notes"]);
    let call = |words: &str| {
        sealed(&sandbox, &format!("AD=value-of-ad $RIG/with-http-server.mjs $RIG/pi-call.mjs adapter-2.15 {words}"))
    };
    call("notes read_note").says("a note");
    call("notes delete_note").exits(0);
    call("erp whoami").says("got Bearer value-of-ad");
    assert_eq!(sandbox.read("calls"), "read_note\n");

    desktop.click(500, 281).keys("ctrl+a").write("mehmet").picture("export-excluded").keys("F2");
    eventually("the excluded member's file has no such entry", || sandbox.names(PROJECT) == ["erp"]);
}

#[test]
fn the_guard_asks_in_its_own_window_when_the_assistant_cannot() {
    let mut sandbox = Sandbox::new();
    let desktop = Desktop::start(&mut sandbox);
    let line = format!("guard notes --lang tr --ask -- {}", test_server());
    let mut assistant = Assistant::start(&mut sandbox.mcpdesk(&line)).greeted(json!({}));
    for (message, keys, is_allowed) in
        [("bir", "Escape", false), ("iki", "Return", false), ("üç", "shift+Tab space", true)]
    {
        assistant.begin("tools/call", json!({ "name": "echo", "arguments": { "message": message } }));
        desktop.take("Onay iste");
        // The button that allows is disabled at first.
        sleep(Duration::from_secs(2));
        desktop.picture("approval").keys(keys);
        assert_eq!(text_of(&assistant.next()) == message, is_allowed, "{keys}");
    }
    assistant.begin("tools/call", json!({ "name": "echo", "arguments": { "message": "dört" } }));
    desktop.run("xdotool", &["windowkill", &desktop.take("Onay iste")]);
    assert_eq!(assistant.next()["result"]["isError"], true);
}

#[test]
fn the_test_of_a_server_that_hangs_can_be_stopped_and_leaves_no_process() {
    let mut sandbox = Sandbox::new();
    let desktop = Desktop::start(&mut sandbox);
    let folder = sandbox.path("project");
    sandbox.write("project/hangs.sh", "echo $$ > pid; exec sleep 600");
    sandbox.ok(&format!("add own --scope none --timeout 600000 --param CWD={} -- /bin/sh hangs.sh", folder.display()));
    let _program = desktop.open(&sandbox);
    desktop.keys("Return F6");
    eventually("the server starts", || folder.join("pid").exists() && sandbox.read("project/pid").ends_with('\n'));
    let server = Path::new("/proc").join(sandbox.read("project/pid").trim());
    assert!(server.exists());
    desktop.keys("F6");
    eventually("the server is gone", || !server.exists());
    desktop.picture("test-stopped");
}

#[test]
fn a_change_made_by_a_command_appears_in_the_open_window() {
    let mut sandbox = Sandbox::new();
    let desktop = Desktop::start(&mut sandbox);
    let _program = desktop.open(&sandbox);
    sandbox.ok("add late --scope none -- server");
    // Enter opens a card only once the list has one.
    desktop.picture("refreshed").keys("Return").write("r").keys("F2");
    eventually("the card is renamed", || sandbox.run("get later").code == 0);
}

#[test]
fn a_user_is_made_inactive_and_active_again_by_keyboard() {
    let mut sandbox = Sandbox::with_company();
    sandbox.ok("add erp --scope none -- server");
    sandbox.ok("token issue ayse");
    let desktop = Desktop::start(&mut sandbox);
    let _program = desktop.open(&sandbox);
    desktop.keys("ctrl+2 Return Return Return space F2 Left Return").picture("leaver");
    eventually("the user is inactive", || sandbox.run("can ayse erp").code == 1);
    desktop.keys("Return Tab Tab space F2 Left Return");
    eventually("the user is active again", || sandbox.run("can ayse erp").code == 0);
}

#[test]
fn the_help_pages_card_gives_real_assistants_its_folder_and_no_other() {
    let mut sandbox = Sandbox::new();
    sandbox.write("Paylasim/rapor.txt", "");
    sandbox.write("home/.claude/settings.json", r#"{"enableAllProjectMcpServers":true}"#);
    // Here npx finds the package with no network.
    std::os::unix::fs::symlink(rig_folder().join("tools/node_modules"), sandbox.path("project/node_modules")).unwrap();
    let (share, project) = (sandbox.path("Paylasim"), sandbox.path("project"));
    let desktop = Desktop::start(&mut sandbox);
    let _program = desktop.open(&sandbox);

    desktop.keys("ctrl+n").write("dosya\tDosya sunucusu\t\t").keys("Down Down Tab");
    desktop.write(&format!("npx\t-y @modelcontextprotocol/server-filesystem {}", share.display()));
    desktop.picture("help-page-card").keys("F2");
    eventually("the card is saved", || sandbox.run("get dosya").code == 0);
    desktop.click(80, 322).picture("help-page-export").keys("F2");
    eventually("the file is written", || sandbox.path(PROJECT).exists());
    sandbox.ok("export --scope pi-project");

    let pi = READERS.map(|reader| format!("pi-call.mjs {reader}"));
    for assistant in pi.iter().map(String::as_str).chain(["claude-call.mjs"]) {
        let folders = sealed(&sandbox, &format!("$RIG/{assistant} dosya list_allowed_directories"));
        folders.says(share.to_str().unwrap()).hides(project.to_str().unwrap());
    }
}

#[test]
fn a_system_with_no_font_is_told_so() {
    let mut sandbox = Sandbox::new();
    sandbox.write("fonts.conf", "<fontconfig/>");
    sandbox.set("FONTCONFIG_FILE", sandbox.path("fonts.conf"));
    let _desktop = Desktop::start(&mut sandbox);
    sandbox.run("").says("fonts-dejavu-core").hides("panicked");
}

#[test]
fn the_daily_jobs_are_done_by_keyboard_alone() {
    let mut sandbox = Sandbox::with_company();
    sandbox.ok("group add Satis");
    sandbox.ok(&format!("add own --scope none --include group:Muhasebe -- {} --described", test_server()));
    let desktop = Desktop::start(&mut sandbox);
    let _program = desktop.open(&sandbox);
    let becomes = |question: &str, code| eventually(question, || sandbox.run(&format!("can {question}")).code == code);

    desktop.keys("F6 Escape F4").write("satis").keys("Return alt+t Down Down Return F3").write("zey");
    desktop.keys("Return F9").write("satis").keys("Return").picture("department").keys("Left Return");
    becomes("zeynep own echo", 0);
    desktop.keys("shift+F3 ctrl+n").write("yeni").keys("shift+F4").write("zey").keys("Return Left Return");
    becomes("yeni own echo", 0);
    desktop.keys("ctrl+4 Return space Return").picture("matrix").keys("F2 Left Return");
    becomes("ayse own echo", 1);
    desktop.keys("ctrl+z Left Return");
    becomes("ayse own echo", 0);
    desktop.keys("ctrl+2 Home ctrl+l Left Return");
    becomes("ayse own", 1);
    desktop.keys("ctrl+1 Return ctrl+Prior ctrl+Prior Return").write("merhaba").keys("F2").picture("trial");
    eventually("the trial is logged", || sandbox.ok("log").out.contains("echo"));
}

#[test]
fn a_shared_key_is_changed_once_in_the_window_and_once_by_command() {
    let mut sandbox = Sandbox::new();
    let _keyring = start_keyring(&mut sandbox);
    let server = "sh -c 'printenv API_TOKEN > seen'";
    for code in ["a", "b"] {
        sandbox.ok(&format!("add {code} --scope none --env API_TOKEN=planted-first-1 -- {server} {code}"));
    }
    let desktop = Desktop::start(&mut sandbox);
    let key_of = |code| {
        sandbox.write("project/seen", "");
        sandbox.run(&format!("test {code}"));
        sandbox.read("project/seen").trim().to_owned()
    };
    let _program = desktop.open(&sandbox);
    desktop.keys("ctrl+k").picture("keys").keys("Return").write("planted-second-2").picture("new-key").keys("Return");
    eventually("both have the new key", || ["a", "b"].map(key_of) == ["planted-second-2"; 2]);
    sandbox.ok("edit a --env API_TOKEN=planted-third-3 --all-cards");
    assert_eq!(key_of("b"), "planted-third-3");
}
