//! A folder among a local card's arguments is a limit, which the assistant's roots must not replace.

use serde_json::json;

use crate::support::{PROJECT, Sandbox};

#[test]
fn a_card_with_a_folder_is_guarded_and_one_with_no_limit_stays_direct() {
    let sandbox = Sandbox::new();
    sandbox.write("project/belgeler/a.txt", "");
    let project = sandbox.path("project");
    for (code, command, route) in [
        ("share", r"-- npx -y @modelcontextprotocol/server-filesystem 'C:\Paylasim'", "guarded"),
        ("relative", &format!("--param CWD={} -- files belgeler", project.display()), "guarded"),
        ("script", "-- node /opt/erp/index.js", "direct"),
        ("package", "-- npx -y @acme/erp stdio", "direct"),
    ] {
        sandbox.ok(&format!("add {code} --scope none {command}"));
        sandbox.ok("export").says(&format!("{code}: {route}"));
    }
    let entries = sandbox.servers(PROJECT);
    assert_eq!([&entries["share"]["args"][0], &entries["script"]["command"]], [&json!("guard"), &json!("node")]);
    sandbox.ok("edit script -- node /opt/erp/index.js /srv/ortak");
    assert_eq!(sandbox.servers(PROJECT)["script"]["args"][0], "guard");
}

#[test]
fn a_folder_typed_into_a_direct_entry_can_be_taken_and_the_guard_cannot_be_taken_away() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a --scope project -- server");
    let type_direct_entry = || {
        sandbox.edit_by_hand(PROJECT, |servers| {
            servers["a"]["command"] = "files".into();
            servers["a"]["args"] = json!(["/srv/ortak"]);
        });
    };
    type_direct_entry();
    sandbox.ok("export --take");
    assert_eq!(sandbox.servers(PROJECT)["a"]["args"], json!(["guard", "a", "--", "files", "/srv/ortak"]));
    type_direct_entry();
    sandbox.run("export --check").exits(1).says("may give more");
    sandbox.refused("export --take");
}

#[test]
fn direct_leaves_out_what_the_reader_would_not_hold_exactly() {
    for (card, export) in [
        ("-- files /srv/ortak", ""),
        ("-- files /srv/ortak", "--scope pi-project"),
        // The adapter takes `_` and `-` for the same.
        ("--allow read_* -- server", "--scope pi-project"),
        // These two would still offer the server's resources.
        ("--allow read -- server", "--client codex"),
        ("--allow read -- server", "--client gemini"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("add a --scope none {card}"));
        sandbox.ok(&format!("export --direct {export}")).says("a: left out");
    }
}
