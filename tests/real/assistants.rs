//! Real assistants on exported files get what the card gives, and no more.

use crate::rig::{READERS, notes_server, sealed};
use crate::support::{PROJECT, Run, Sandbox};

const ERP: &str = "--url http://127.0.0.1:8931/mcp --key @AD";

fn call(sandbox: &Sandbox, reader: &str, words: &str) -> Run {
    sealed(sandbox, &format!("$RIG/with-http-server.mjs $RIG/pi-call.mjs {reader} {words}")).exits(0)
}

/// Pi's own client reads only its own files.
fn export_for(sandbox: &Sandbox, reader: &str, flags: &str) -> Run {
    sandbox
        .ok(&format!("export --scope {} {flags}", if reader.starts_with("adapter") { "project" } else { "pi-project" }))
}

#[test]
fn every_pi_reader_calls_an_allowed_tool_and_a_forbidden_one_never_arrives() {
    // The adapter's own `includeTools` would admit every tool for `notes_*` on a server named notes.
    for (list, allowed, result) in [
        ("read_*", "read_note", "a note"),
        ("notes_*", "notes_count", "2"),
        ("notes_*;read_note", "read_note", "a note"),
    ] {
        for reader in READERS {
            let sandbox = Sandbox::with_company();
            sandbox.ok(&format!(
                "add notes --scope none --allow {list} --include group:Muhasebe --exclude user:mehmet {}",
                notes_server(&sandbox)
            ));
            export_for(&sandbox, reader, "--user ayse");
            call(&sandbox, reader, &format!("notes {allowed}")).says(result);
            call(&sandbox, reader, "notes delete_note").hides("deleted");
            assert_eq!(sandbox.read("calls"), format!("{allowed}\n"), "{reader} with {list}");
        }
    }
}

#[test]
fn an_http_server_gets_the_key_from_the_environment_on_both_routes() {
    for reader in READERS {
        let mut sandbox = Sandbox::new();
        sandbox.ok(&format!("add erp --scope none {ERP}"));
        sandbox.ok(&format!("add guarded --scope none --allow who* {ERP}"));
        export_for(&sandbox, reader, "").says("erp: direct").says("guarded: guarded");
        sandbox.set("AD", "value-of-ad");
        call(&sandbox, reader, "erp whoami").says("got Bearer value-of-ad");
        // The guard masks only what is the key.
        call(&sandbox, reader, "guarded whoami").says("got Bearer ••••");
    }
}

#[test]
fn the_adapter_asks_and_a_declined_call_never_arrives() {
    for reader in READERS {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("add notes --scope none --approval ask {}", notes_server(&sandbox)));
        export_for(&sandbox, reader, "");
        let declined = call(&sandbox, reader, "notes delete_note --decline");
        if reader.starts_with("adapter") {
            assert_eq!(declined.says("declined").json()["asked"], true);
            assert_eq!(call(&sandbox, reader, "notes read_note").says("a note").json()["asked"], true);
            assert_eq!(sandbox.read("calls"), "read_note\n");
        } else {
            declined.says("cannot ask");
            assert_eq!(sandbox.read("calls"), "");
        }
    }
}

#[test]
fn no_reader_expands_or_runs_what_the_card_holds_as_text() {
    for reader in READERS {
        let mut sandbox = Sandbox::new();
        sandbox.set("AD", "x");
        sandbox.ok(&format!(
            "add notes --scope none --env V=!echo$AD{{env:AD}}${{UNSET:-d}} {} ~/a $AD ${{AD}} $${{AD}}",
            notes_server(&sandbox)
        ));
        export_for(&sandbox, reader, "");
        let result = call(&sandbox, reader, r#"notes show_setup '{"name":"V"}'"#).out.replace('\\', "");
        assert!(
            result.contains(r#""args":["~/a","$AD","x","${AD}"],"value":"!echo$AD{env:AD}d""#),
            "{reader}: {result}"
        );
    }
}

#[test]
fn claude_code_connects_to_a_members_file_and_the_excluded_member_has_no_entry() {
    let mut sandbox = Sandbox::with_company();
    sandbox.set("AD", "value-of-ad");
    sandbox.write("home/.claude/settings.json", r#"{"enableAllProjectMcpServers":true}"#);
    sandbox.ok(&format!(
        "add notes --scope none --allow read_* --include group:Muhasebe --exclude user:mehmet {}",
        notes_server(&sandbox)
    ));
    sandbox.ok(&format!("add erp --scope none {ERP}"));
    sandbox.ok(&format!("add asking --scope none --approval ask {ERP}"));
    let connected = |user: &str| {
        sandbox.ok(&format!("export --user {user}"));
        let listing = sealed(&sandbox, "$RIG/with-http-server.mjs claude mcp list").exits(0).out;
        listing
            .lines()
            .filter(|line| line.ends_with(" Connected"))
            .map(|line| line.split(':').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(connected("ayse"), ["asking", "erp", "notes"]);
    assert_eq!(connected("mehmet"), ["asking", "erp"]);
    assert_eq!(sandbox.names(PROJECT), ["asking", "erp"]);
}

#[test]
fn with_direct_no_reader_gets_a_tool_that_the_card_withholds() {
    for (flags, is_written) in [
        ("--allow read*", true),
        ("--allow read_*", false),
        ("--exclude user:ayse=delete_*", false),
        ("--allow notes_*", false),
        ("--approval ask", false),
    ] {
        for reader in READERS {
            let sandbox = Sandbox::with_company();
            sandbox.ok(&format!("add notes --scope none {flags} {}", notes_server(&sandbox)));
            sandbox.ok("export --direct --user ayse --scope pi-project");
            // Claude Code has no key for any of these.
            sandbox.ok("export --direct --user ayse").says("notes: left out");
            assert!(!sandbox.read("project/.pi/mcp.json").contains("guard"));
            if is_written {
                call(&sandbox, reader, "notes read_note").says("a note");
            }
            sealed(&sandbox, &format!("$RIG/pi-call.mjs {reader} notes delete_note"));
            assert_eq!(sandbox.read("calls"), if is_written { "read_note\n" } else { "" }, "{reader} with {flags}");
        }
    }
}

#[test]
fn with_direct_the_adapter_keeps_a_cards_folder() {
    for reader in READERS.into_iter().filter(|reader| reader.starts_with("adapter")) {
        let sandbox = Sandbox::new();
        sandbox.write("share/a.txt", "");
        let share = sandbox.path("share").display().to_string();
        sandbox.ok(&format!("add files --scope none -- mcp-server-filesystem {share}"));
        sandbox.ok("export --direct --scope global").says("files: direct");
        call(&sandbox, reader, "files list_allowed_directories").says(&share).hides("project");
    }
}

#[test]
fn two_servers_with_the_same_tool_both_work() {
    for reader in READERS {
        let sandbox = Sandbox::new();
        for code in &["one", "two"] {
            _ = sandbox.ok(&format!("add {code} --scope none --allow read_* {}", notes_server(&sandbox)))
        }
        export_for(&sandbox, reader, "");
        for code in &["one", "two"] {
            call(&sandbox, reader, &format!("{code} read_note")).says("a note");
        }
    }
}

#[test]
fn every_reader_loads_an_entry_that_signs_in_with_oauth() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/settings.json", r#"{"enableAllProjectMcpServers":true}"#);
    sandbox.ok("add erp --scope none --url http://127.0.0.1:8931/mcp --oauth-client-id desk --oauth-scopes read,list");
    for reader in READERS {
        export_for(&sandbox, reader, "");
        call(&sandbox, reader, "erp whoami").says("got ");
    }
    sealed(&sandbox, "$RIG/with-http-server.mjs claude mcp list").says("erp: ").says(" Connected");
}
