//! `import`: cards from other assistants' files.

use mcpdesk::card::{Approval, Draft};
use mcpdesk::company::import::ImportAction;
use mcpdesk::desk::Mode;
use mcpdesk::desk::import::{CardImport, ConfigInput};
use mcpdesk::i18n::{Language, Localize};
use mcpdesk::secrets::VaultError;
use serde_json::json;

use crate::in_process::desk;
use crate::support::{GLOBAL, PROJECT, Run, Sandbox};

fn paste(sandbox: &Sandbox, snippet: &str) -> Run {
    Run::of(&mut sandbox.mcpdesk("import - --all-users"), snippet)
}

fn cards(sandbox: &Sandbox) -> Vec<Draft> {
    crate::in_process::cards(&desk(sandbox).0).iter().map(|stored| Draft::from(&stored.card)).collect()
}

/// The one card of a snippet, and the report.
fn card_of(snippet: &str) -> (Draft, Run) {
    let sandbox = Sandbox::new();
    let run = paste(&sandbox, snippet).exits(0);
    paste(&sandbox, snippet).says("New: 0. Changed: 0.");
    (cards(&sandbox).pop().unwrap_or_else(|| panic!("{run:?}")), run)
}

#[test]
fn a_server_is_found_under_any_wrapper_or_none() {
    let entry = r#""my-mcp": {"command": "npx", "args": ["-y", "@acme/my-mcp@1"],}"#;
    for snippet in [
        format!("\u{feff}{{ // note\r\n\"mcpServers\": {{{entry}}} }}"),
        format!(r#"{{"mcp": {{"servers": {{{entry}}}}}, "editor.fontSize": 12}}"#),
        format!("{{{entry}}}"),
        format!("Add this:\n```sh\nnpm i\n```\n```json\n{entry},\n```\n"),
        r#"{"command": "npx", "args": ["-y", "@acme/my-mcp@1"]}"#.to_owned(),
        r#"{"mcpServers": {"my-mcp": {"command": "npx -y @acme/my-mcp@1"}}}"#.to_owned(),
        r#"{"mcp": {"my-mcp": {"type": "local", "command": ["npx", "-y", "@acme/my-mcp@1"]}}}"#.to_owned(),
        "[mcp_servers.my-mcp]\ncommand = 'npx'\nargs = ['-y', '@acme/my-mcp@1',]".to_owned(),
    ] {
        let card = card_of(&snippet).0;
        assert_eq!([card.code, card.command, card.arguments], ["my-mcp", "npx", "-y @acme/my-mcp@1"], "{snippet}");
    }
}

#[test]
fn references_and_timeouts_are_read_in_each_spelling() {
    let (card, run) = card_of(
        r#""Dosya Paylaşımı": {"command": "x", "args": ["H:${AUTH}", "${env:A}", "${1}"], "timeout": 30, "envFile": ".env",
        "env": {"AUTH": "$T", "B": "${input:my-id}", "PORT": 3000, "API_KEY": "<YOUR_API_KEY>", "D": "${D:-}"}}"#,
    );
    assert_eq!(
        [card.code, card.name, card.arguments, card.limits.timeout],
        ["Dosya_Paylasimi", "Dosya Paylaşımı", "H:$${AUTH} ${A} $${1}", "30000"]
    );
    assert_eq!(
        card.parameters,
        "ENV.AUTH=@T\nENV.B=@MY_ID\nENV.PORT=3000\nENV.API_KEY=@MCPDESK_DOSYA_PAYLASIMI__API_KEY\nENV.D=${D:-}"
    );
    run.says("Not kept: envFile.").says("taken as seconds");
    let (card, run) = card_of(
        r#""a": {"url": "https://a.example/sse", "headers": {"Accept": "x", "authorization": "bearer ${env:K}"}}"#,
    );
    assert_eq!((card.transport, card.key.as_str()), (mcpdesk::card::Transport::Sse, "@K"));
    run.says("Not kept: headers.Accept.");
}

#[test]
fn no_limit_is_dropped() {
    let sandbox = Sandbox::with_company();
    let servers = json!({
        "deny": { "command": "x", "excludeTools": ["deny_drop", "wipe?"] },
        "pi": { "command": "x", "exposure": "hidden", "toolExposure": { "read_*": "direct", "read_pay": "hidden" } },
        "none": { "command": "x", "includeTools": [] },
        "off": { "command": "x" },
        "boxed": { "command": "x", "sandboxEnabled": true },
        "clear": { "url": "http://erp.example.com", "headers": { "X-Api-Key": "${K}" } },
        "some": { "command": "x", "tools": { "pay": { "approval_mode": "prompt" }, "drop": { "enabled": false } } },
    });
    paste(&sandbox, &json!({ "mcpServers": servers, "mcp": { "excluded": ["off"] } }).to_string()).exits(0);
    let can = |question: &str| sandbox.run(&format!("can ayse {question} --json")).json()["decision"].clone();
    for question in
        ["deny drop", "deny wipe2", "pi write", "pi read_pay", "none a", "off a", "boxed a", "clear a", "some drop"]
    {
        assert_eq!(can(question), "deny", "{question}");
    }
    assert_eq!(["deny read", "pi read_a", "some read"].map(can), ["session", "session", "ask"]);
    paste(&sandbox, r#""bad": {"command": "x", "excludeTools": {"a": 1}}"#)
        .exits(1)
        .says("excludeTools cannot be read");
    assert_eq!(card_of(r#""a": {"command": "x", "trust": true}"#).0.limits.approval, Approval::Never);
}

const WITH_SECRET: &str =
    r#""erp": {"url": "https://erp.example.com", "headers": {"Authorization": "Bearer planted"}}"#;

#[test]
fn a_secret_goes_to_the_keyring_once_or_becomes_a_variable() {
    let sandbox = Sandbox::new();
    let (desk, vault) = desk(&sandbox);
    let import = |snippet: &str, replace| {
        let configs = desk.read_configs(&ConfigInput::Snippet(snippet.to_owned()), None, &sandbox.path("project"))?;
        desk.import_cards(&configs, CardImport { replace, adopt: false, all_users: false }, Mode::Apply)
            .map(|outcome| outcome.value.items[0].clone())
    };
    *vault.fault.lock().unwrap() = Some(VaultError::Locked);
    assert!(import(WITH_SECRET, false).is_err() && crate::in_process::cards(&desk).is_empty());
    *vault.fault.lock().unwrap() = None;
    let reasons = import(WITH_SECRET, false).unwrap().reasons;
    let reasons: Vec<_> = reasons.iter().map(|reason| reason.localize(Language::English)).collect();
    assert_eq!(reasons, ["The secret in key goes to the keyring."]);
    assert_eq!(import(WITH_SECRET, true).unwrap().action, ImportAction::Skip);
    assert_eq!(
        (import(&WITH_SECRET.replace("planted", "planted2"), true).unwrap().action, vault.count()),
        (ImportAction::Change, 1)
    );
    sandbox.assert_nowhere("planted");

    let (card, run) = card_of(WITH_SECRET);
    assert_eq!(card.key, "@MCPDESK_ERP__KEY");
    run.says("MCPDESK_ERP__KEY").hides("planted");
}

#[test]
fn with_no_file_every_assistants_are_found_and_none_is_changed() {
    let sandbox = Sandbox::new();
    let file = |name: &str, command: &str| json!({ "mcpServers": { name: { "command": command } } }).to_string();
    sandbox.write(GLOBAL, file("a b", "one"));
    sandbox.ok("export --scope global");
    sandbox.write("home/.cursor/mcp.json", file("a b", "one"));
    sandbox.write("home/.gemini/settings.json", file("a b", "two"));
    sandbox.write("home/.claude.json", json!({ "projects": { sandbox.path("project").to_str().unwrap(): { "mcpServers": { "local": { "command": "x" } } } } }).to_string());
    sandbox.write("project/.vscode/mcp.json", "# no");
    sandbox.write(PROJECT, json!({ "mcpServers": { "part": { "enabled": true } } }).to_string());
    let before = sandbox.files();
    sandbox.run("import --dry-run").exits(1).says("New: 3.");
    assert!(before == sandbox.files());
    sandbox
        .run("import")
        .exits(1)
        .says("not valid JSON at line 1")
        .says("neither a command nor an address")
        .says("found before");
    assert_eq!(
        cards(&sandbox).iter().map(|card| (card.code.as_str(), card.project.is_empty())).collect::<Vec<_>>(),
        [("a_b", true), ("a_b-2", true), ("local", false)]
    );
    assert!(sandbox.names(GLOBAL).contains(&"a b".to_owned()) && !sandbox.names(GLOBAL).contains(&"a_b".to_owned()));
    let after = sandbox.files();
    sandbox.run("import").says("New: 0. Changed: 0.");
    assert!(after == sandbox.files());
    sandbox.refused("test a_b").says("--yes");
    sandbox.refused("import project/none.json").says("no such file");
}

#[test]
fn a_card_follows_its_file_until_it_is_edited_here() {
    let sandbox = Sandbox::new();
    let write = |command: &str| sandbox.write("project/a.json", json!({ "a": { "command": command } }).to_string());
    write("one");
    sandbox.ok("import a.json");
    write("two");
    sandbox.ok("import a.json").says("change: a");
    sandbox.ok("edit a --allow read_*");
    write("three");
    sandbox.ok("import a.json").says("differs in: Command");
    sandbox.ok("import a.json --replace");
    let card = cards(&sandbox).remove(0);
    assert_eq!([card.command, card.limits.allowed_tools], ["three", "read_*"]);
}

#[test]
fn an_adopted_entry_follows_its_card_and_keeps_its_other_keys() {
    let sandbox = Sandbox::new();
    let servers = json!({ "a": { "command": "x", "idleTimeout": 5 }, "off": { "command": "x", "disabled": true } });
    sandbox.write(PROJECT, json!({ "mcpServers": servers }).to_string());
    sandbox.ok("import .mcp.json --adopt").says("is adopted").says("not adopted. The card is inactive.");
    sandbox.ok("edit a --allow read_*");
    let now = sandbox.servers(PROJECT);
    assert_eq!(
        (&now["a"]["args"][0], &now["a"]["idleTimeout"], &now["off"]),
        (&json!("guard"), &json!(5), &servers["off"])
    );
    sandbox.ok("import .mcp.json").says("mcpdesk wrote this entry");
    sandbox.write("project/copy.json", sandbox.read(PROJECT));
    sandbox.refused("import copy.json --adopt").says("can be adopted");
}
