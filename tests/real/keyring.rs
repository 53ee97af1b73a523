//! GNOME Keyring on a session bus of the test's own.

use std::io::Write;

use serde_json::json;

use crate::rig::{Running, sealed};
use crate::support::assistant::{Assistant, text_of};
use crate::support::{PROGRAM, Run, Sandbox, eventually, test_server};

const PLANTED: &str = "planted-Gizli-9137";

fn ask_keyring(sandbox: &Sandbox, words: &str) -> Run {
    Run::of(
        sandbox
            .command("dbus-send")
            .args(["--session", "--print-reply", "--dest=org.freedesktop.secrets"])
            .args(words.split(' ')),
        "",
    )
}

/// The bus can start no service, so the keyring is the one started here, and has no way to prompt.
pub fn start_keyring(sandbox: &mut Sandbox) -> [Running; 2] {
    let policy = r#"<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>"#;
    sandbox.write(
        "bus.conf",
        format!(
            "<busconfig><type>session</type><listen>unix:path={}</listen>{policy}</busconfig>",
            sandbox.path("bus").display()
        ),
    );
    let mut bus = Running::start(
        sandbox
            .command("dbus-daemon")
            .args(["--nofork", "--print-address", "--config-file"])
            .arg(sandbox.path("bus.conf")),
    );
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", bus.first_line());
    let mut keyring = Running::start(sandbox.command("gnome-keyring-daemon").args([
        "--foreground",
        "--unlock",
        "--components=secrets",
    ]));
    keyring.0.stdin.take().unwrap().write_all(b"password").unwrap();
    let default = "/org/freedesktop/secrets org.freedesktop.Secret.Service.ReadAlias string:default";
    eventually("the keyring answers", || ask_keyring(sandbox, default).out.contains("collection/login"));
    [keyring, bus]
}

#[test]
fn a_typed_key_reaches_its_server_through_a_real_assistant_and_is_nowhere_else() {
    let mut sandbox = Sandbox::new();
    let _keyring = start_keyring(&mut sandbox);
    let mut add = sandbox.mcpdesk("add erp --scope project --url http://127.0.0.1:8931/mcp --key-stdin");
    Run::of(&mut add, &format!("{PLANTED}\n")).exits(0).says("goes to the keyring").hides(PLANTED);
    sandbox.ok(&format!("add local --scope project --env API_TOKEN={PLANTED} -- {}", test_server())).hides(PLANTED);
    sandbox.ok("export --scope global --dry-run --json").hides(PLANTED);

    let entry = sandbox.servers("project/.mcp.json")["local"].take();
    let mut assistant = Assistant::for_entry(&sandbox, &entry);
    assert!(text_of(&assistant.call("setup", json!({}))).contains(PLANTED));
    assert_eq!(text_of(&assistant.call("leak", json!({}))), "bad key ••••");
    for file in ["cmdline", "environ"] {
        assert!(
            !std::fs::read_to_string(format!("/proc/{}/{file}", assistant.process.id())).unwrap().contains(PLANTED)
        );
    }
    assistant.finish().exits(0).hides(PLANTED);
    let arguments = entry["args"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap());
    Run::of(sandbox.command(PROGRAM).args(arguments).arg("--another-argument"), "")
        .exits(1)
        .says("another address or command");
    sandbox.assert_nowhere(PLANTED);

    sealed(&sandbox, "$RIG/with-http-server.mjs $RIG/pi-call.mjs adapter-2.15 erp whoami")
        .says(&format!("got Bearer {PLANTED}"));
}

#[test]
fn a_locked_keyring_refuses_the_save_and_nothing_changes() {
    let mut sandbox = Sandbox::new();
    let _keyring = start_keyring(&mut sandbox);
    ask_keyring(&sandbox, "/org/freedesktop/secrets org.freedesktop.Secret.Service.Lock array:objpath:/org/freedesktop/secrets/collection/login").exits(0);
    sandbox
        .refused(&format!("add a --env API_TOKEN={PLANTED} -- server"))
        .says("keyring is locked")
        .says("@NAME")
        .hides(PLANTED);
}
