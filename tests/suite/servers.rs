//! `list`, `get`, `enable`, `disable` and `remove`, on cards and on other people's entries.

use std::process::Stdio;

use serde_json::json;

use crate::drift::by_hand;
use crate::exports::{GLOBAL, PROJECT};
use crate::piagent::states;
use crate::support::{Run, Sandbox};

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
    assert_eq!(states(&sandbox), expected);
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
    by_hand(&sandbox, GLOBAL, |servers| servers["a"]["enabled"] = false.into());
    assert_eq!(states(&sandbox), ["a global disabled"]);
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
    assert_eq!(states(&sandbox), ["a global ready"]);
    sandbox.ok("remove a").hides("Deleted");
    sandbox.refused("remove a").says("elsewhere.json");
    sandbox.ok("remove a --everywhere").says("Deleted the card a");
    assert!(states(&sandbox).is_empty() && sandbox.names("elsewhere.json").is_empty());

    sandbox.ok("export --forget");
    sandbox.ok("export --forget --out ../elsewhere.json");
    sandbox.ok("add b -- sh");
    sandbox.ok("disable b");
    sandbox.ok("remove b --scope global").says("Deleted the card b");
}

#[test]
fn every_command_that_writes_has_a_dry_run_and_json() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add a --scope project -- sh");
    sandbox.ok("approve a");
    sandbox.ok("group add Depo");
    let before = sandbox.files();
    for line in [
        "add b -- sh",
        "edit a --order 1",
        "disable a",
        "enable a",
        "remove a",
        "approve a",
        "reject a",
        "reset",
        "--preset core",
        "export --scope global",
        "export --undo",
        "export --take",
        "export --forget",
        "user add x",
        "user disable ayse",
        "user remove zeynep",
        "group join Depo ayse",
        "group remove Depo",
        "config tool-use ask",
        "pi-extension",
    ] {
        sandbox.ok(&format!("--dry-run {line}")).says("dry run").hides("File modified");
        assert_eq!(sandbox.ok(&format!("--dry-run --json {line}")).json()["dry_run"], true, "{line}");
        assert!(before == sandbox.files(), "{line}");
    }
}

#[test]
fn the_examples_in_the_help_run() {
    let sandbox = Sandbox::with_company();
    let commands = [
        "add",
        "edit",
        "list",
        "get",
        "can",
        "approve",
        "export",
        "user",
        "group",
        "config",
        "disable",
        "remove",
        "completions",
        "token",
        "log",
        "backup",
        "",
    ];
    for command in commands {
        let help = sandbox.ok(&format!("{command} --help")).out;
        let examples: Vec<_> = help
            .split_once("Examples:\n")
            .unwrap()
            .1
            .lines()
            .map(|line| line.trim().strip_prefix("mcpdesk ").unwrap())
            .collect();
        for example in examples {
            let run = sandbox.run(&example.replace("user add zeynep", "user add yeni"));
            assert!(run.code == 0 || example == "doctor", "{example}: {run:?}");
        }
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        sandbox.ok(&format!("completions {shell}")).says("bearer-token-env-var");
    }
}

#[test]
fn colour_only_when_asked_for_and_silence_on_a_closed_pipe() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a -- sh");
    Run::of(sandbox.mcpdesk("list").env("CLICOLOR_FORCE", "1"), "").says("\x1b[32mready");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for line in ["list", "completions bash", "--help"] {
        let output = sandbox.mcpdesk(line).stdout(writer.try_clone().unwrap()).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn the_pi_command_offers_menus_and_completions_and_adds_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok("add inner --scope project -- sh");
    sandbox.ok("add outer -- sh");
    let values = |mode: &str, words: &str| {
        let answer = sandbox.ok(&format!("pi-command {mode} -- '{words}'")).json();
        answer["choices"]
            .as_array()
            .unwrap()
            .iter()
            .map(|choice| choice["value"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(values("complete", "d"), ["doctor", "disable"]);
    assert_eq!(values("complete", "get o"), ["get outer"]);
    assert_eq!(values("run", "approve"), ["review inner"]);
    assert_eq!(values("run", "review inner"), ["approve inner", "reject inner"]);
    sandbox.ok("pi-command run -- 'add x -- sh'").says("mcpdesk add x -- sh");
    assert_eq!(sandbox.ok("pi-command run -- 'remove outer'").json()["level"], "error");
    assert_eq!(states(&sandbox), ["outer global ready", "inner project pending-approval"]);

    sandbox.write("home/.pi/agent/extensions/mcpdesk.ts", "// someone's own");
    sandbox.refused("pi-extension").says("left as it is");
}

#[test]
fn turkish_casing_does_not_depend_on_the_locale() {
    let results = ["tr_TR.UTF-8", "en_US.UTF-8"].map(|locale| {
        let mut sandbox = Sandbox::new();
        sandbox.set("LC_ALL", locale);
        for line in [
            "user add ISPARTA",
            "group add İzin",
            "group join izin ısparta",
            "add FILES --allow LIST_FILES --include group:IZIN -- sh",
        ] {
            sandbox.ok(line);
        }
        ["can İsparta files LIST_FILES", "can isparta FILES list_files", "add files -- sh"]
            .map(|line| sandbox.run(line).code)
    });
    assert_eq!(results, [[0, 1, 2]; 2]);
}
