//! A running gateway follows the database, however it was changed.

use std::fs;

use serde_json::json;

use crate::in_process::database;
use crate::support::gateway::{Client, Gateway};
use crate::support::{DATABASE, Sandbox, eventually, test_server};

fn served() -> (Sandbox, Gateway, Client) {
    let sandbox = Sandbox::with_company();
    let calls = sandbox.path("calls");
    sandbox.ok(&format!("add a --scope none --env CALLS={} -- {}", calls.display(), test_server()));
    let gateway = Gateway::start(&sandbox, "");
    let ayse = gateway.client(&sandbox, "ayse", "/mcp/a").in_modern_era(json!({}));
    assert!(arrives(&sandbox, &ayse));
    (sandbox, gateway, ayse)
}

fn arrives(sandbox: &Sandbox, client: &Client) -> bool {
    sandbox.write("calls", "");
    client.begin("tools/call", json!({ "name": "read_note" })).next();
    sandbox.read("calls").contains("read_note")
}

/// A copy of the database in which ayse is excluded.
fn write_narrower_copy(sandbox: &Sandbox) {
    fs::copy(sandbox.path(DATABASE), sandbox.path("project/copy.db")).unwrap();
    sandbox.ok("--db copy.db edit a --exclude user:ayse");
}

#[test]
fn a_copy_over_the_database_holds_even_with_as_many_commits() {
    let (sandbox, _gateway, ayse) = served();
    write_narrower_copy(&sandbox);
    sandbox.ok("edit a --order 2");
    assert!(arrives(&sandbox, &ayse));
    sandbox.write(DATABASE, fs::read(sandbox.path("project/copy.db")).unwrap());
    assert!(!arrives(&sandbox, &ayse));
}

#[test]
fn a_change_in_a_write_ahead_log_holds() {
    let (sandbox, _gateway, ayse) = served();
    // While this is open, commits stay in the log and the file itself does not change.
    let other_program = database(&sandbox);
    other_program.execute_batch("PRAGMA journal_mode = WAL").unwrap();
    for active in [true, false, true, false] {
        other_program.execute("UPDATE cards SET active = ?1", [active]).unwrap();
        assert_eq!(arrives(&sandbox, &ayse), active);
    }
}

#[test]
fn an_earlier_write_ahead_log_is_not_laid_over_a_copy() {
    let (sandbox, _gateway, ayse) = served();
    database(&sandbox).execute_batch("PRAGMA journal_mode = WAL").unwrap();
    assert!(arrives(&sandbox, &ayse));
    sandbox.ok("edit a --exclude user:mehmet");
    assert!(arrives(&sandbox, &ayse));
    sandbox.ok("backup copy.db");
    sandbox.ok("--db copy.db edit a --exclude user:ayse");
    sandbox.write(DATABASE, fs::read(sandbox.path("project/copy.db")).unwrap());
    assert!(!arrives(&sandbox, &ayse));
    sandbox.run("can ayse a").exits(1);
}

#[test]
#[cfg(unix)]
fn another_file_in_the_databases_place_holds_and_is_followed() {
    let (sandbox, _gateway, ayse) = served();
    write_narrower_copy(&sandbox);
    fs::rename(sandbox.path("project/copy.db"), sandbox.path(DATABASE)).unwrap();
    assert!(!arrives(&sandbox, &ayse));
    sandbox.ok("restore a");
    assert!(arrives(&sandbox, &ayse));
}

#[test]
#[cfg(unix)]
fn a_gateway_with_no_readable_database_refuses_until_one_is_restored() {
    let (sandbox, _gateway, ayse) = served();
    sandbox.ok("backup good.db");
    let status = || ayse.begin("tools/call", json!({ "name": "read_note" })).status;
    sandbox.write(DATABASE, "not a database, though long enough to have the header of one");
    assert_eq!(status(), 503);
    fs::remove_file(sandbox.path(DATABASE)).unwrap();
    assert_eq!(status(), 503);
    sandbox.ok("restore --from good.db --yes");
    eventually("the gateway serves again", || arrives(&sandbox, &ayse));
    sandbox.ok("user disable ayse");
    assert_eq!(status(), 401);
}

#[test]
fn a_damaged_card_gives_nothing_spares_the_others_and_can_be_removed() {
    let (sandbox, gateway, ayse) = served();
    sandbox.ok(&format!("add b --scope none -- {}", test_server()));
    database(&sandbox).execute("UPDATE cards SET arguments = 'not JSON' WHERE code = 'b'", []).unwrap();
    assert!(arrives(&sandbox, &ayse));
    let on_b = gateway.client(&sandbox, "ayse", "/mcp/b").in_modern_era(json!({}));
    assert!(on_b.call("read_note", json!({}))["error"].is_object());
    sandbox.run("doctor").exits(1).says("b is damaged");
    sandbox.ok("remove b");
    sandbox.run("doctor").hides("damaged");
}
