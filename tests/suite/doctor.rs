//! What only looks right.

use mcpdesk::card::Draft;
use serde_json::{Value, json};

use crate::in_process::{desk, remote, save_card};
use crate::support::{FILES, GLOBAL, PROJECT, Sandbox};

fn findings(sandbox: &Sandbox) -> Vec<Value> {
    let run = sandbox.run("doctor --json");
    let findings = run.json()["findings"].as_array().unwrap().clone();
    assert!(findings.is_empty() || run.code == 1);
    findings
}

fn kinds(sandbox: &Sandbox) -> String {
    findings(sandbox).iter().map(|finding| finding["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn finds_what_a_reader_of_the_file_ignores_or_widens() {
    // What is found in global, pi-global and project.
    for (keys, expected) in [
        (
            json!({ "enabled": false }),
            ["disabled-yet-runs", "disabled-yet-runs", "disabled-yet-runs disabled-yet-runs"],
        ),
        (json!({ "disabled": true }), ["", "disabled-yet-runs", "disabled-yet-runs"]),
        (json!({ "bearerTokenEnvVar": "HOME" }), ["bearer-not-sent"; 3]),
        (json!({ "includeTools": ["read_*"] }), ["", "list-ignored", "list-ignored"]),
        (
            json!({ "includeTools": ["notes_*"], "exposure": "hidden" }),
            ["list-widened", "list-widened", "list-ignored list-widened"],
        ),
        (
            json!({ "includeTools": [], "exposure": "hidden" }),
            ["list-widened", "list-widened", "list-ignored list-widened"],
        ),
        (json!({ "approveTools": true }), ["approval-ignored"; 3]),
        (json!({ "env": { "API_KEY": "planted" } }), ["literal-secret"; 3]),
        (
            json!({ "env": { "API_KEY": "${HOME}", "DEBUG": "1" }, "oauth": { "tokenEndpoint": "https://a.example" } }),
            [""; 3],
        ),
    ] {
        for ((scope, file), expected) in FILES.into_iter().zip(expected) {
            let (sandbox, mut entry) = (Sandbox::new(), keys.clone());
            entry["command"] = "sh".into();
            sandbox.write(file, json!({ "mcpServers": { "notes": entry } }).to_string());
            assert_eq!(kinds(&sandbox), expected, "{keys} in {scope}");
        }
    }
}

#[test]
fn finds_layers_that_cannot_be_read_or_that_block_everything() {
    let mut sandbox = Sandbox::new();
    for (global, project, expected) in [
        ("{", "{}", "unreadable"),
        ("{}", "{/* */}", "unreadable"),
        (r#"{"settings":{"toolPrefix":"none"}}"#, r#"{"settings":{"directTools":true}}"#, "blocks-all-calls"),
        (r#"{"settings":{"toolPrefix":"none","directTools":true}}"#, r#"{"settings":{"toolPrefix":"server"}}"#, ""),
    ] {
        sandbox.write(GLOBAL, global);
        sandbox.write(PROJECT, project);
        assert_eq!(kinds(&sandbox), expected, "{global} {project}");
    }
    sandbox.set("XDG_CONFIG_HOME", sandbox.path("xdg"));
    sandbox.ok("add a -- sh");
    assert_eq!(kinds(&sandbox), "not-read");
}

#[test]
fn each_remedy_mends_what_it_is_for() {
    let mend = |sandbox: &Sandbox, kind: &str| {
        assert_eq!(kinds(sandbox), kind);
        let remedy = findings(sandbox)[0]["remedy"].as_str().unwrap().to_owned();
        sandbox.ok(remedy.split(" or ").next().unwrap().strip_prefix("mcpdesk ").unwrap());
        assert_eq!(kinds(sandbox), "");
    };
    let sandbox = Sandbox::new();
    sandbox.write(GLOBAL, r#"{"mcpServers":{"theirs":{"command":"sh","enabled":false}}}"#);
    mend(&sandbox, "disabled-yet-runs");

    sandbox.ok("add ours --allow read_* -- sh");
    sandbox.write(PROJECT, r#"{"mcpServers":{"ours":{"args":["guard","--","sh"]}}}"#);
    mend(&sandbox, "overrides-card");
    sandbox.edit_by_hand(GLOBAL, |servers| servers["ours"]["args"][3] = "*".into());
    mend(&sandbox, "drift-widened");

    let good = sandbox.read(GLOBAL);
    sandbox.write(GLOBAL, "{");
    sandbox.run("edit ours --allow list_*").exits(1);
    sandbox.write(GLOBAL, good);
    mend(&sandbox, "stale");
}

#[test]
fn finds_what_a_move_to_another_machine_leaves_behind() {
    let (old, new) = (Sandbox::new(), Sandbox::new());
    save_card(&desk(&old).0, &Draft { key: "typed".into(), ..remote("erp") }, None).unwrap();
    old.write("project/disk/.keep", "");
    old.ok("config backup-folder disk");
    old.ok(&format!("backup '{}'", new.path("project/old.db").display()));
    std::fs::remove_dir_all(old.path("project/disk")).unwrap();
    assert_eq!(kinds(&old), "key-missing no-backup-folder");

    new.ok("restore --from old.db").says("Type the keys of these cards again");
    new.ok("backup");
    assert_eq!(kinds(&new), "key-missing");
    new.run("doctor").says("FIX  erp: key-missing").hides("OK");
    new.ok("edit erp --key @HOME");
    assert_eq!(kinds(&new), "");
}
