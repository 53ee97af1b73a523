//! A slip in an Exclude list must not leave the tool in.

use serde_json::json;

use crate::in_process::database;
use crate::support::assistant::Assistant;
use crate::support::{PROJECT, Sandbox, test_server};

fn tested_card() -> Sandbox {
    let sandbox = Sandbox::with_company();
    sandbox.ok(&format!("add a --scope none -- {}", test_server()));
    sandbox.ok("test a");
    sandbox
}

#[test]
fn an_exclude_list_ignores_case_and_an_include_list_does_not() {
    let sandbox = tested_card();
    sandbox.ok("edit a --exclude user:ayse=Delete_Note;LIST_*");
    sandbox.run("can ayse a delete_note").exits(1);
    sandbox.ok("export --user ayse");
    let mut assistant = Assistant::for_entry(&sandbox, &sandbox.servers(PROJECT)["a"]);
    assert_eq!(assistant.tools()[..2], ["read_note", "echo"]);
    assert_eq!(assistant.call("list_notes", json!({}))["error"]["code"], -32602);
    sandbox.ok("add b --scope none --include user:mehmet=READ_* -- server");
    sandbox.run("can mehmet b read_note").exits(1);
}

#[test]
fn a_new_name_that_matches_no_tool_is_refused_with_the_nearest() {
    let sandbox = tested_card();
    sandbox.refused("edit a --exclude user:ayse=echo;delete_notes").says("delete_notes").says("mean delete_note?");
    sandbox.ok("edit a --exclude user:ayse=drop_*").says("match no tool").says("drop_*");
    sandbox.ok("edit a --exclude user:ayse=wipe -- another-server").says("match no tool").says("wipe");
    sandbox.ok("add untested --scope none --exclude user:ayse=anything -- server");
}

#[test]
fn a_stored_row_is_never_refused() {
    let sandbox = tested_card();
    sandbox.ok("edit a --exclude user:ayse=delete_note");
    database(&sandbox).execute("UPDATE card_rows SET tools = 'dropped_tool'", []).unwrap();
    for line in ["edit a --order 2", "edit a --exclude user:mehmet=echo", "restore a", "disable a", "enable a"] {
        sandbox.ok(line);
    }
    sandbox.run("can ayse a dropped_tool").exits(1);
}
