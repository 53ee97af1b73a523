//! The same answers as piagent on the same files. The JSON files here were recorded from piagent 1.5.5.

use mcpdesk::desk::piagent::digest;
use serde_json::{Value, json};

use crate::support::{FILES, GLOBAL, PROJECT, Sandbox, summaries};

const APPROVALS: &str = "home/.pi/piagent-mcp-approvals.json";

fn recorded(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn every_digest_is_piagents() {
    for vector in recorded(include_str!("digests.json")).as_array().unwrap() {
        assert_eq!(digest(&recorded(vector["entry_json"].as_str().unwrap())), vector["digest"], "{vector}");
    }
}

#[test]
fn every_state_is_piagents() {
    let recorded = recorded(include_str!("states.json"));
    for case in recorded["cases"].as_array().unwrap() {
        let mut sandbox = Sandbox::new();
        for (name, value) in recorded["env"].as_object().unwrap() {
            sandbox.set(name, value.as_str().unwrap());
        }
        for (scope, file) in FILES.into_iter().filter(|(scope, _)| case["servers_by_scope"][scope].is_object()) {
            sandbox.write(file, json!({ "mcpServers": case["servers_by_scope"][scope] }).to_string());
        }
        if let Some(approvals) = case.get("approvals") {
            sandbox.write(
                APPROVALS,
                approvals.to_string().replace("\"<project>\"", &json!(sandbox.path("project")).to_string()),
            );
        }
        assert_eq!(sandbox.states(), summaries(&case["expected"]), "{}", case["name"]);
        assert_eq!(sandbox.run("doctor").code, case["doctor_exit"], "{}", case["name"]);
    }
}

#[test]
fn every_preset_writes_piagents_entries() {
    let recorded = recorded(include_str!("presets.json"));
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok("--list --json").json()["presets"], recorded["presets"]);
    sandbox.ok("--preset all").says("Docker").says("preview");
    let mut written = sandbox.servers(GLOBAL);
    for (name, server) in recorded["servers"].as_object().unwrap() {
        // The one addition: assistants read `scope`, and ignore piagent's `scopes`.
        if let Some(oauth) = written[name].get_mut("oauth").and_then(Value::as_object_mut) {
            assert_eq!(oauth.remove("scope").unwrap().as_str().unwrap().split(' ').collect::<Value>(), oauth["scopes"]);
        }
        assert_eq!(written[name], server["entry"], "{name}");
    }
}

#[test]
fn a_preset_adds_what_is_missing_and_replaces_only_its_own_names() {
    let sandbox = Sandbox::new();
    sandbox.write(GLOBAL, r#"{"mcpServers":{"github":{"command":"theirs"},"keep":{"command":"a"}}}"#);
    sandbox.ok("add context7 --allow get_* -- mine").says("piagent-update overwrites");
    let report = |flags: &str| {
        ["added", "kept", "replaced"]
            .map(|key| sandbox.ok(&format!("--preset core --json --dry-run {flags}")).json()[key].to_string())
            .join(" ")
    };
    assert_eq!(report(""), r#"["chrome-devtools"] ["context7","github"] []"#);
    assert_eq!(report("--replace"), r#"["chrome-devtools"] [] ["context7","github"]"#);
    sandbox.ok("preset --preset core --replace");
    let servers = sandbox.servers(GLOBAL);
    assert_eq!([&servers["github"]["command"], &servers["keep"]["command"]], ["docker", "a"]);
    // The card's list is kept, and behind the guard the preset's optional variable is still optional.
    let guarded = servers["context7"].to_string();
    assert!(
        guarded.contains("get_*") && guarded.contains("context7-mcp") && guarded.contains("{{CONTEXT7_API_KEY:-}}"),
        "{guarded}"
    );
    sandbox.refused("--preset cor").says("Did you mean core?");
}

#[cfg(unix)]
#[test]
fn the_commands_of_piagents_manual_run_as_it_shows_them() {
    let mut sandbox = Sandbox::new();
    // Found on PATH, and never started.
    sandbox.write("bin/npx", format!("#!/bin/sh\necho > {}", sandbox.path("started").display()));
    std::fs::set_permissions(sandbox.path("bin/npx"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.set("PATH", sandbox.path("bin"));
    let added = format!(
        "Added remote MCP server sentry with URL: https://mcp.sentry.dev/mcp in global scope\nFile modified: {}\n",
        sandbox.path(GLOBAL).display()
    );
    assert_eq!(sandbox.ok("add sentry --url https://mcp.sentry.dev/mcp --scope global").out, added);
    sandbox
        .ok("add internal --scope project -- npx -y @acme/internal-mcp")
        .says("with command: npx -y @acme/internal-mcp in project scope")
        .says("mcpdesk approve internal");
    sandbox.ok("list").hides("\x1b").says(concat!(
        "NAME      SCOPE    TRANSPORT  TARGET                      STATE\n",
        "sentry    global   http       https://mcp.sentry.dev/mcp  ready\n",
        "internal  project  stdio      npx -y @acme/internal-mcp   pending-approval\n",
    ));
    sandbox.ok("get sentry").says("  url: https://mcp.sentry.dev/mcp\n").says("state: ready");
    sandbox
        .ok("approve internal")
        .says("@acme/internal-mcp")
        .says("sha256:e589bae79b626505808235747fb8f6f1cb38881d6d027f6b5986e693f610ccc3");
    sandbox.ok("doctor");
    sandbox.ok("disable sentry").says("File modified");
    assert_eq!(
        (sandbox.states(), sandbox.names(GLOBAL).len()),
        (vec!["sentry global disabled".to_owned(), "internal project ready".to_owned()], 0)
    );
    sandbox.ok("enable sentry");
    assert_eq!(sandbox.names(GLOBAL), ["sentry"]);
    sandbox.ok("remove sentry --scope global").says("Removed MCP server sentry from global scope");
    sandbox.ok("--preset core --scope global --replace");
    assert_eq!(
        sandbox.states(),
        [
            "chrome-devtools global ready",
            "context7 global ready",
            "github global needs-command",
            "internal project ready"
        ]
    );
    sandbox.ok("--list").says("core").says("context7, chrome-devtools, github");
    assert!(!sandbox.path("started").exists());
}

#[test]
fn decisions_go_to_piagents_store_and_follow_the_entry() {
    let sandbox = Sandbox::new();
    sandbox.write(APPROVALS, r#"{"schemaVersion":1,"projects":{"/other":{"x":{"decision":"approved"}}}}"#);
    sandbox.ok("add a --scope project -- sh");
    sandbox.ok("add personal -- sh");
    sandbox.refused("approve personal").says("needs no approval");
    let state = || sandbox.states().remove(1);
    sandbox.ok("approve a --dry-run");
    assert_eq!(state(), "a project pending-approval");
    sandbox.ok("approve a");
    let record = recorded(&sandbox.read(APPROVALS))["projects"][sandbox.path("project").to_str().unwrap()]["a"].take();
    assert_eq!(record["digest"], digest(&sandbox.servers(PROJECT)["a"]));
    assert!(
        regex::Regex::new(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$")
            .unwrap()
            .is_match(record["decidedAt"].as_str().unwrap())
    );
    sandbox.ok("edit a --env A=b").says("approval in piagent no longer holds");
    assert_eq!(state(), "a project approval-changed");
    sandbox.ok("reject a");
    assert_eq!(state(), "a project rejected");
    sandbox.ok("reset");
    sandbox.ok("approve a");
    sandbox.ok("remove a");
    assert_eq!(
        recorded(&sandbox.read(APPROVALS))["projects"],
        json!({ "/other": { "x": { "decision": "approved" } } })
    );
}

#[test]
fn an_unreadable_store_approves_nothing_and_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a --scope project -- sh");
    sandbox.ok("approve a");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(sandbox.path(APPROVALS)).unwrap()) & 0o777,
        0o600
    );
    for broken in ["{".to_owned(), "{}".to_owned(), sandbox.read(APPROVALS) + &" ".repeat(256 * 1024)] {
        sandbox.write(APPROVALS, broken);
        assert_eq!(sandbox.states(), ["a project pending-approval"]);
        for line in ["approve a", "reject a", "reset"] {
            sandbox.refused(line).says("not an approval store");
        }
    }
}
