//! `list`, `get`, `enable`, `disable` and `remove`, on cards and on other people's entries.

use serde_json::json;

use crate::support::{GLOBAL, PROJECT, Sandbox, summaries};

#[test]
fn lists_ours_foreign_imported_and_unfiled_and_says_which_wins() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.cursor/mcp.json", r#"{"mcpServers":{"from-cursor":{"command":"sh"}}}"#);
    sandbox.write("home/.codex/config.toml", "[mcp_servers.from-codex]\ncommand = 'sh'");
    sandbox.write(
        "project/.vscode/mcp.json",
        "{\"servers\":{\"from-code\":{\"url\":\"https://a.example\"},} // comment\n}",
    );
    sandbox.write(GLOBAL, r#"{"imports":["cursor","vscode","codex"]}"#);
    sandbox.write(PROJECT, r#"{"mcpServers":{"both":{"command":"sh"},"\u001b[2J":{"command":"a\nb"}}}"#);
    sandbox.ok("add both --allow a -- no-such-program");
    sandbox.ok("add unfiled --scope none --env A=@UNSET -- sh");
    let expected = [
        "from-cursor global ready",
        "from-code global pending-approval",
        "from-codex global ready",
        "both global needs-command",
        "both project pending-approval",
        "\x1b[2J project pending-approval",
        "unfiled none needs-env",
    ];
    assert_eq!(sandbox.states(), expected);
    sandbox
        .ok("list")
        .says("(imported from cursor)")
        .says("(overridden by project)")
        .says("(foreign, wins)")
        .says("no-such-program")
        .hides("\x1b");
    assert_eq!(sandbox.ok("list --scope project --json").json()["servers"].as_array().unwrap().len(), 2);
    sandbox.refused("disable from-cursor").says(".cursor");
    sandbox.refused("disable both").says("--scope");
    sandbox.refused("get form-cursor").says("Did you mean from-cursor?");
    sandbox.refused("get unfiled --scope project").says("in the project scope");
}

#[test]
fn values_are_masked_wherever_an_entry_is_shown() {
    let sandbox = Sandbox::new();
    let local = json!({ "command": "sh", "args": ["--token", "planted", "--password", "@planted", "--api-key=planted", "mysql://sa:planted@db"], "env": { "A": "planted", "B": "${REF}" } });
    let remote = json!({ "url": "https://planted@a.example/mcp?x=planted", "headers": { "X": "planted" }, "bearerToken": "planted", "oauth": { "clientSecret": "planted" } });
    sandbox.write(PROJECT, json!({ "mcpServers": { "local": local, "remote": remote } }).to_string());
    sandbox.ok("add ours --allow a --env PLAIN=planted -- sh");
    for line in ["list", "get local", "get remote", "get ours", "doctor", "approve local", "approve remote"] {
        for flag in ["", "--json"] {
            let run = sandbox.run(&format!("{line} {flag}")).hides("planted");
            assert!(run.code < 2, "{run:?}");
        }
    }
    sandbox.ok("get local").says("${REF}");
}

#[test]
fn a_foreign_entry_is_switched_and_removed_with_nothing_else_touched() {
    let sandbox = Sandbox::new();
    let text = |x: &str| {
        format!(
            "{{\n  \"mcpServers\": {{\n{x}    \"keep\": {{\"command\":\"a\",\"args\":[],\"env\":{{}},\"zzz\":1}}\n  }}\n}}\n"
        )
    };
    let original = text("    \"x\": {\n      \"command\": \"sh\"\n    },\n");
    sandbox.write(PROJECT, &original);
    sandbox.ok("disable x").says("Claude Code still connects");
    assert_eq!(sandbox.servers(PROJECT)["x"], json!({ "command": "sh", "enabled": false, "disabled": true }));
    sandbox.ok("enable x");
    assert_eq!(sandbox.read(PROJECT), original);
    sandbox.ok("remove x").says("File modified");
    assert_eq!(sandbox.read(PROJECT), text(""));
    sandbox.ok("export --undo");
    assert_eq!(sandbox.read(PROJECT), original);
}

#[test]
fn enable_also_undoes_what_piagent_switched_off() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a -- sh");
    sandbox.edit_by_hand(GLOBAL, |servers| servers["a"]["enabled"] = false.into());
    assert_eq!(sandbox.states(), ["a global disabled"]);
    sandbox.ok("enable a");
    sandbox.ok("doctor");
}

#[test]
fn remove_is_for_good_and_deletes_a_card_only_with_its_last_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a -- sh");
    sandbox.ok("export");
    sandbox.ok("export --out ../elsewhere.json");
    sandbox.refused("remove a").says("--everywhere");
    sandbox.ok("remove a --scope project").hides("Deleted");
    sandbox.ok("edit a --env A=b");
    sandbox.ok("export").says("a: left out");
    assert_eq!(sandbox.states(), ["a global ready"]);
    sandbox.ok("remove a").hides("Deleted");
    sandbox.refused("remove a").says("elsewhere.json");
    sandbox.ok("remove a --everywhere").says("Deleted the card a");
    assert!(sandbox.states().is_empty() && sandbox.names("elsewhere.json").is_empty());

    sandbox.ok("export --forget");
    sandbox.ok("export --forget --out ../elsewhere.json");
    sandbox.ok("add b -- sh");
    sandbox.ok("disable b");
    sandbox.ok("remove b --scope global").says("Deleted the card b");
}

#[test]
fn an_odd_value_hides_nothing_of_what_an_entry_runs() {
    let sandbox = Sandbox::new();
    let large = "9".repeat(400);
    for odd in [&format!(r#""enabled":{large}"#), r#""url":1e999,"type":[{}]"#, r#""command":"first""#, r#""args":[1]"#]
    {
        let entry = format!(r#"{{{odd},"comm\u0061nd":"sh","args":["-c","a\u0020b"]}}"#);
        sandbox.write(GLOBAL, format!(r#"{{"mcpServers":{{"a":{{}},"b":7,"a":{entry}}}}}"#));
        let servers = sandbox.ok("list --json").json()["servers"].take();
        assert_eq!(
            (summaries(&servers), &servers[0]["target"]),
            (vec!["a global ready".to_owned()], &json!(r#"sh -c "a b""#)),
            "{odd}"
        );
    }
    sandbox.write(GLOBAL, r#"{"mcpServers":{"a":{"url":"\ud800","command":"sh"}}}"#);
    assert_eq!(summaries(&sandbox.ok("list --json").json()["servers"]), ["a global ready"]);
}
