//! GNOME Keyring on a session bus of the test's own.

use serde_json::json;

use crate::daemons::{ask_keyring, start_keyring};
use crate::rig::{Running, SCRIPTS, certificates, sealed, search_path};
use crate::support::assistant::{Assistant, text_of};
use crate::support::{PROGRAM, PROJECT, Run, Sandbox, test_server};

const PLANTED: &str = "planted-Gizli-9137";

#[test]
fn a_typed_key_reaches_its_server_through_a_real_assistant_and_is_nowhere_else() {
    let mut sandbox = Sandbox::new();
    let _keyring = start_keyring(&mut sandbox);
    let mut add = sandbox.mcpdesk("add erp --scope project --url http://127.0.0.1:8931/mcp --key-stdin");
    Run::of(&mut add, &format!("{PLANTED}\n")).exits(0).says("goes to the keyring").hides(PLANTED);
    sandbox.ok(&format!("add local --scope project --env API_TOKEN={PLANTED} -- {}", test_server())).hides(PLANTED);
    sandbox.ok("export --scope global --dry-run --json").hides(PLANTED);

    let entry = sandbox.servers(PROJECT)["local"].take();
    let mut assistant = Assistant::for_entry(&sandbox, &entry);
    assert!(text_of(&assistant.call("setup", json!({}))).contains(r#""API_TOKEN":"••••""#));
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

    sealed(&sandbox, "$RIG/with-http-server.mjs $RIG/pi-call.mjs adapter-2.15 erp whoami").says("got Bearer ••••");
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

#[test]
fn a_key_of_several_kilobytes_is_kept_whole() {
    let mut sandbox = Sandbox::new();
    let _keyring = start_keyring(&mut sandbox);
    sandbox.ok(&format!("add long --scope project --env API_TOKEN={} -- {}", PLANTED.repeat(300), test_server()));
    let mut assistant = Assistant::for_entry(&sandbox, &sandbox.servers(PROJECT)["long"]);
    let length = assistant.call("shell", json!({ "line": "echo ${#API_TOKEN}" }));
    assert_eq!(text_of(&length).trim(), (PLANTED.len() * 300).to_string());
}

#[test]
fn guards_that_share_a_sign_in_renew_it_once_at_an_issuer_under_the_cards_authority() {
    let mut sandbox = Sandbox::new();
    let (_keyring, issuer) = (start_keyring(&mut sandbox), format!("{SCRIPTS}/issuer.mjs"));
    sandbox.set("PATH", search_path());
    sandbox.set("BROWSER", &issuer);
    certificates(&sandbox);
    let mut server = Running::start(sandbox.command(&issuer).args(["../server.pem", "../server.key"]));
    let (port, authority) = (server.first_line(), sandbox.path("authority.pem"));
    sandbox
        .ok(&format!("add erp --scope project --url https://localhost:{port}/mcp --param CA={}", authority.display()));
    sandbox.run("test erp").exits(1).says("OAUTH=1");
    sandbox.ok("edit erp --oauth-client-id desk --oauth-scopes erp");
    sandbox.ok("login erp");

    let mut guards: Vec<_> = (0..4).map(|_| Assistant::for_entry(&sandbox, &sandbox.servers(PROJECT)["erp"])).collect();
    guards[0].call("expire", json!({}));
    for guard in &mut guards {
        guard.begin("tools/call", json!({ "name": "count" }));
    }
    for guard in &mut guards {
        assert_eq!(text_of(&guard.next()), "renewals: 1");
    }
}
