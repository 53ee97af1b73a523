//! Exports for the other assistants, and reading each of them back.

use mcpdesk::access::{Decision, UserLimits, decide};
use mcpdesk::card::{
    Approval, Card, Connection, Draft, Effect, LimitsDraft, Name, Routing, RowDraft, ToolUse, Transport, User, Who,
    arguments,
};
use mcpdesk::clients::FileKind;
use mcpdesk::company::import::ImportAction;
use mcpdesk::desk::Mode;
use mcpdesk::desk::export::ExportRequest;
use mcpdesk::desk::files::LeftOut;
use mcpdesk::desk::import::{CardImport, ConfigInput};
use mcpdesk::i18n::{Language, Localize};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::in_process::{TestVault, add_user, cards, desk, machine, save_card, seeded};
use crate::support::Sandbox;

const CODEX: &str = "project/.codex/config.toml";

fn company() -> Sandbox {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add erp --scope none --url https://erp.example.com/mcp --key @AD --header 'X-Sube: 7' --approval never --timeout 1500");
    sandbox.ok(r"add files --scope none --env TOKEN=@TOKEN -- cmd /c C:\Users\u\new");
    sandbox
}

#[test]
fn each_assistant_gets_its_own_spelling_and_the_guard_for_the_rest() {
    let sandbox = company();
    let export = |client: &str, file: &str| {
        sandbox.ok(&format!("export --client {client}"));
        serde_json::from_str::<Value>(&sandbox.read(file)).unwrap()
    };
    let local =
        |variable: &str| json!({ "command": "cmd", "args": ["/c", r"C:\Users\u\new"], "env": { "TOKEN": variable } });
    let headers = json!({ "Authorization": "Bearer ${AD}", "X-Sube": "7" });
    let url = "https://erp.example.com/mcp";
    assert_eq!(
        export("gemini", "project/.gemini/settings.json"),
        json!({ "mcpServers": { "erp": { "httpUrl": url, "headers": headers, "timeout": 1500, "trust": true }, "files": local("${TOKEN}") } })
    );
    assert_eq!(
        export("claude-code --scope global", "home/.claude.json")["mcpServers"]["erp"],
        json!({ "type": "http", "url": url, "headers": headers, "timeout": 1500 })
    );
    let cursor = export("cursor", "project/.cursor/mcp.json");
    assert_eq!(cursor["mcpServers"]["files"], local("${env:TOKEN}"));
    assert_eq!(
        (&cursor["mcpServers"]["erp"]["args"][0], &cursor["mcpServers"]["erp"]["env"]),
        (&json!("guard"), &json!({ "AD": "${env:AD}" }))
    );
    assert_eq!(export("vscode", "project/.vscode/mcp.json")["servers"]["files"]["type"], "stdio");
    sandbox.ok("edit erp --key ''");
    sandbox.ok("export --client claude-desktop");
    assert_eq!(sandbox.servers("home/.config/Claude/claude_desktop_config.json")["erp"]["args"][0], "guard");
    sandbox.refused("export --client claude-desktop --scope project").says("has no file for the project scope");
}

#[test]
fn a_codex_file_keeps_its_comments_its_settings_and_its_line_ends() {
    let sandbox = company();
    let theirs = "# mine\r\nmodel = \"o\" # why\r\n\r\n[mcp_servers.keep]\r\ncommand = 'a'\r\nenv = { API_KEY = \"planted\" }\r\n\r\n[features]\r\nx = true\r\n# end\r\n";
    sandbox.write(CODEX, theirs);
    sandbox.ok("export --client codex --dry-run").hides("planted");
    sandbox.ok("export --client codex");
    let written = sandbox.read(CODEX);
    for line in
        theirs.lines().chain(["bearer_token_env_var = \"AD\"", "tool_timeout_sec = 1.5", "env_vars = [\"TOKEN\"]"])
    {
        assert!(written.contains(&format!("{line}\r\n")), "{line} is not in {written}");
    }
    sandbox.ok("edit files --order -1 --allow read_*");
    let written = sandbox.read(CODEX);
    assert!(written.find("servers.files") < written.find("servers.erp") && written.contains("read_*"), "{written}");
    sandbox.ok("export --client codex --check");
    for code in &["files", "erp"] {
        sandbox.ok(&format!("disable {code}"));
    }
    assert_eq!(sandbox.read(CODEX).replace("\r\n\r\n", "\r\n"), theirs.replace("\r\n\r\n", "\r\n"));

    sandbox.write(CODEX, "a = 1\nb = ");
    sandbox.refused("export --client codex").says("not valid TOML at line 2");
}

#[test]
fn a_hand_edit_in_another_assistants_file_is_drift_with_both_ways_out() {
    let sandbox = company();
    sandbox.ok("export --client codex --out elsewhere.toml");
    let edit = |from: &str, to: &str| {
        sandbox.write("project/elsewhere.toml", sandbox.read("project/elsewhere.toml").replace(from, to));
    };
    edit("\"cmd\"", "\"cmd.exe\"");
    sandbox.run("export --check --out elsewhere.toml").exits(1).says("edited by hand");
    sandbox.ok("export --take --out elsewhere.toml");
    sandbox.ok("get files").says("cmd.exe");
    edit("\"cmd.exe\"", "\"cmd.exe\"\ndefault_tools_approval_mode = \"approve\"");
    sandbox.run("export --check --out elsewhere.toml").exits(1).says("may give more");
    sandbox.ok("export --refresh --force --out elsewhere.toml");
    sandbox.refused("export --client cursor --out elsewhere.toml").says("another assistant");
}

#[test]
fn each_active_user_gets_a_file_that_follows_them() {
    let sandbox = company();
    sandbox.ok("edit erp --include group:Muhasebe");
    sandbox.ok("user add ../up");
    sandbox.ok("user disable mehmet");
    sandbox
        .ok("export --each-user --client cursor --out all")
        .says("erp is left out of 2 of the files")
        .says("Files: 3.");
    assert_eq!(sandbox.names("project/all/ayse.json"), ["erp", "files"]);
    assert_eq!(sandbox.names("project/all/%2E.%2Fup.json"), ["files"]);
    assert_eq!(sandbox.servers("project/all/ayse.json")["erp"]["command"], "mcpdesk");
    sandbox.ok("export --each-user --client cursor --out all --check");
    sandbox.ok("user disable ayse").says("AD, TOKEN");
    assert!(sandbox.names("project/all/ayse.json").is_empty());
    sandbox.ok("disable files");
    sandbox.ok("export --each-user --client cursor --out all").says("no card gives their user one: 2.");
}

fn drafts() -> impl Strategy<Value = String> {
    let piece = prop::sample::select(vec![
        "a",
        "İş yeri",
        r"C:\new\",
        "${AD}",
        "${B:-x}",
        "$HOME",
        "~/",
        "!",
        "%A%",
        "\"",
        "'",
        "{env:A}",
        "#",
        "{{A}}",
    ]);
    let text = prop::collection::vec(piece, 1..3).prop_map(|pieces| pieces.concat());
    let value = prop_oneof![text.clone(), Just("@V".to_owned()), Just("plain".to_owned())];
    let list = prop::sample::select(vec!["", "", "", "read_*", "a;b", "notes_*;c-d"]);
    let connection = (0..3_usize, prop::collection::vec(text, 0..2), prop::option::of(value), any::<[bool; 2]>());
    let limits = (list.clone(), list.clone(), list, 0..3_usize, prop::sample::select(vec!["", "", "250", "90000"]));
    (connection, limits).prop_map(
        |((transport, words, value, [extra, path]), (allowed, included, excluded, approval, timeout))| {
            let transport = [Transport::Stdio, Transport::Http, Transport::Sse][transport];
            let (name, more) = if transport == Transport::Stdio { ("ENV.V", "CWD=/srv") } else { ("X-Sube", "X-B=1") };
            let mut draft = Draft {
                code: "notes".to_owned(),
                transport,
                command: "server".to_owned(),
                arguments: arguments::join(words),
                address: format!("https://erp.example.com/{}", if path { "${P}/mcp" } else { "mcp" }),
                key: if extra { "@AD" } else { "" }.to_owned(),
                parameters: value.map(|value| format!("{name}={value}\n")).unwrap_or_default()
                    + if extra { more } else { "" },
                limits: LimitsDraft {
                    allowed_tools: allowed.to_owned(),
                    approval: [Approval::Session, Approval::Ask, Approval::Never][approval],
                    timeout: timeout.to_owned(),
                    ..Draft::new_card().limits
                },
                ..Draft::new_card()
            };
            let rows = [(Effect::Include, included), (Effect::Exclude, excluded)]
                .into_iter()
                .filter(|(_, list)| !list.is_empty());
            draft.limits.add_rows(
                rows.map(|(effect, list)| RowDraft::new(&Who::everyone(), effect, list.to_owned())).collect(),
            );
            serde_json::to_string(&draft).unwrap()
        },
    )
}

fn limits_of(card: &Card) -> Option<UserLimits> {
    let user = User { name: Name::login("ayse").unwrap(), full_name: String::new(), groups: Vec::new(), active: true };
    decide(card, Some(&user), None, ToolUse::Assistant).limits
}

/// Codex keeps literal and referred values in separate tables, which loses their order.
fn sorted(mut connection: Connection) -> Connection {
    match &mut connection {
        Connection::Local(local) => local.env.sort_by_key(|(name, _)| name.clone()),
        Connection::Remote(remote) => remote.headers.sort_by_key(|(name, _)| name.clone()),
    }
    connection
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn export_then_import_gives_the_same_connection_and_limits(draft in drafts()) {
        let sandbox = Sandbox::new();
        let (own, project) = (desk(&sandbox).0, sandbox.path("project"));
        add_user(&own, "ayse");
        let card = save_card(&own, &serde_json::from_str(&draft).unwrap(), None).unwrap().card;
        prop_assume!(limits_of(&card).is_some(), "the lists leave no tool");
        for (number, kind) in FileKind::all().enumerate() {
            let user = Name::login("ayse").ok();
            let request = ExportRequest { client: Some(kind.client), scope: kind.scope, project: project.clone(), user, routing: Routing::Auto, ..ExportRequest::default() };
            let file = own.export(&request, Mode::Apply).unwrap().files.remove(0);
            if let Err(LeftOut::NeedsVariables(_)) = file.cards[0].route {
                prop_assert!(!kind.dialect().passes_variables() && !card.connection.required_variables().is_empty());
                continue;
            }
            let file = file.path;
            let vault = std::sync::Arc::new(TestVault::default());
            let other = mcpdesk::desk::Desk::open(&sandbox.path(&format!("{number}.db")), machine(&sandbox), vault).unwrap();
            let configs = other.read_configs(&ConfigInput::File(file), None, &project).unwrap();
            let report = other.import_cards(&configs, CardImport { all_users: true, ..CardImport::default() }, Mode::Apply).unwrap().value;
            prop_assert_eq!(report.count(ImportAction::Add), 1, "{:?}", report);
            prop_assert!(!report.items[0].reasons.iter().any(|reason| reason.localize(Language::English).contains("Not kept")), "{:?}: {:?}", kind, report);
            let back = cards(&other).remove(0).card;
            prop_assert_eq!((sorted(back.connection.clone()), back.limits.timeout), (sorted(card.connection.clone()), card.limits.timeout), "{:?}", kind);
            let mut expected = limits_of(&card).unwrap();
            // A file with no key for it leaves the assistant's own prompt on.
            if expected.approval == Decision::Allow && ["Claude Code", "Claude Desktop", "Cursor", "VS Code"].contains(&kind.dialect().readers) {
                expected.approval = Decision::Session;
            }
            // An Include row's list comes back as the card's own.
            let back = limits_of(&back).unwrap();
            for tool in ["read_a", "a", "b", "notes_a", "c-d", "other"] {
                prop_assert_eq!(back.decide(tool), expected.decide(tool), "{:?}: {}", kind, tool);
            }
        }
    }
}
