//! Claude Code, Gemini CLI and Codex on their own exports, beside settings and comments that are not ours.

use serde_json::{Value, json};

use crate::rig::{notes_server, sealed};
use crate::support::Sandbox;

fn company() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("AD", "value-of-ad");
    let erp = "--url http://127.0.0.1:8931/mcp --key @AD";
    sandbox.ok(&format!("add erp --scope none --approval never --timeout 20500 {erp}"));
    sandbox.ok(&format!("add guarded --scope none --approval ask {erp}"));
    sandbox.ok(&format!("add notes --scope none --allow read_* {}", notes_server(&sandbox)));
    sandbox.ok(&format!("add plain --scope none --env AD=@AD {}", notes_server(&sandbox)));
    sandbox
}

fn connected(sandbox: &Sandbox, command: &str) -> usize {
    let run = sealed(sandbox, &format!("$RIG/with-http-server.mjs {command} mcp list 2>&1"))
        .exits(0)
        .hides("Invalid")
        .hides("Unrecognized");

    run.out.lines().filter(|line| line.ends_with(" Connected")).count()
}

#[test]
fn claude_code_connects_to_its_personal_file() {
    let sandbox = company();
    sandbox.write("home/.claude.json", json!({ "theme": "dark", "projects": { sandbox.path("project").to_str().unwrap(): { "hasTrustDialogAccepted": true } } }).to_string());
    sandbox.ok("export --client claude-code --scope global");
    assert!(sandbox.read("home/.claude.json").contains("dark"));
    assert_eq!(connected(&sandbox, "claude"), 4);
    sandbox.ok("export --client claude-code --scope global --check");
}

#[test]
fn gemini_connects_to_both_of_its_files() {
    for (scope, file) in [("global", "home/.gemini/settings.json"), ("project", "project/.gemini/settings.json")] {
        let sandbox = company();
        sandbox.write(
            "home/.gemini/trustedFolders.json",
            json!({ sandbox.path("project").to_str().unwrap(): "TRUST_FOLDER" }).to_string(),
        );
        let theirs = "{\n  // mine\n  \"ui\": { \"theme\": \"GitHub\" }";
        sandbox.write(file, format!("{theirs}\n}}\n"));
        sandbox.ok(&format!("export --client gemini --scope {scope}"));
        assert!(sandbox.read(file).starts_with(theirs));
        assert_eq!(connected(&sandbox, "gemini"), 4, "{scope}");
    }
}

#[test]
fn codex_parses_its_file() {
    let sandbox = company();
    sandbox.ok("add signed --scope none --url https://erp.example.com/mcp --oauth-client-id desk --oauth-scopes read");
    let theirs = "# mine\nmodel_reasoning_effort = \"medium\" # why\n";
    sandbox.write("home/.codex/config.toml", theirs);
    sandbox.ok("export --client codex --scope global");
    assert!(sandbox.read("home/.codex/config.toml").starts_with(theirs));
    let get = |name: &str| -> Value { sealed(&sandbox, &format!("codex mcp get {name} --json")).exits(0).json() };
    let erp = get("erp");
    assert_eq!((&erp["transport"]["bearer_token_env_var"], &erp["tool_timeout_sec"]), (&json!("AD"), &json!(20.5)));
    assert_eq!(get("guarded")["transport"]["env_vars"][0], "AD");
    assert_eq!(get("notes")["transport"]["args"][3], "read_*");
    assert_eq!(get("signed")["transport"]["type"], "streamable_http");
}
