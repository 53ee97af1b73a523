//! What 0.1.0 wrote still works. In its company, `notes` allows `read_*;echo` and excludes ali, who was then renamed
//! to ali.kaya and whose login went to a newcomer. `share` has a folder. ayse has a token, two calls and a file.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::in_process::database;
use crate::support::assistant::{Assistant, text_of};
use crate::support::gateway::{Client, Gateway};
use crate::support::{DATABASE, PROJECT, Sandbox, test_server};

fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.1.0").join(name)).unwrap()
}

fn left_by_the_release() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", Path::new(&test_server()).parent().unwrap());
    sandbox.write(DATABASE, fixture("mcpdesk.db"));
    sandbox.write(&format!("{DATABASE}.calls"), fixture("mcpdesk.db.calls"));
    sandbox.write("project/backup.db", fixture("backup.db"));
    sandbox.write(PROJECT, fixture("mcp.json"));
    let places = [PROJECT, "project"].map(|place| sandbox.path(place).display().to_string());
    database(&sandbox).execute("UPDATE targets SET path = ?1, project = ?2", places).unwrap();
    sandbox
}

fn with_her_token(gateway: &Gateway) -> Client {
    let token = String::from_utf8(fixture("token.txt")).unwrap();
    Client::new(&gateway.address, "/mcp/notes", token.trim()).greeted(json!({}))
}

#[test]
fn its_token_still_calls_also_after_its_backup_is_restored() {
    let sandbox = left_by_the_release();
    let gateway = Gateway::start(&sandbox, "");
    let ayse = with_her_token(&gateway);
    assert_eq!(text_of(&ayse.call("read_note", json!({}))), "ran read_note");
    sandbox.ok("remove notes");
    sandbox.ok("restore --from backup.db --yes").says("Gains notes: ");
    assert_eq!(text_of(&ayse.call("read_note", json!({}))), "ran read_note");
    assert_eq!(fs::read(sandbox.path("project/backup.db")).unwrap(), fixture("backup.db"));
}

#[test]
fn its_call_log_is_read_and_continued() {
    let sandbox = left_by_the_release();
    let tools = || {
        let calls = sandbox.ok("log --user ayse --json").json()["calls"].take();
        calls.as_array().unwrap().iter().map(|call| call["tool"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(tools(), ["delete_note", "read_note"]);
    let gateway = Gateway::start(&sandbox, "");
    with_her_token(&gateway).call("echo", json!({ "message": "a" }));
    sandbox.ok("serve --stop");
    assert_eq!(tools(), ["echo", "delete_note", "read_note"]);
}

#[test]
fn its_entries_still_start_and_the_one_with_a_folder_gets_the_guard() {
    let sandbox = left_by_the_release();
    let before = sandbox.servers(PROJECT);
    assert_eq!(Assistant::for_entry(&sandbox, &before["notes"]).tools(), ["read_note", "echo"]);
    sandbox.run("doctor").exits(1).says("export --refresh");
    sandbox.ok("user add yeni");
    let after = sandbox.servers(PROJECT);
    assert_eq!((&after["notes"], &after["share"]["args"][0]), (&before["notes"], &json!("guard")));
}

#[test]
fn a_row_in_its_history_is_about_the_person_who_had_that_name_then() {
    let sandbox = left_by_the_release();
    sandbox.ok("restore notes");
    assert_eq!(["ali.kaya", "ali"].map(|user| sandbox.run(&format!("can {user} notes")).code), [1, 0]);
}

#[test]
fn its_pins_still_hold_and_are_exported() {
    let today = Sandbox::new();
    today.ok(&format!("add notes --scope none -- {}", test_server()));
    today.ok("test notes");
    let tools: String = database(&today).query_one("SELECT tools FROM card_tools", [], |row| row.get(0)).unwrap();

    let sandbox = left_by_the_release();
    let released = database(&sandbox);
    released.execute("UPDATE cards SET parameters = 'PIN=1' WHERE code = 'notes'", []).unwrap();
    released.execute("REPLACE INTO card_tools SELECT id, ?1 FROM cards WHERE code = 'notes'", [&tools]).unwrap();
    let only_echo = "INSERT INTO card_pins SELECT card_id, json_array(tool.value ->> 'digest')
        FROM card_tools, json_each(tools) tool WHERE tool.value ->> 'name' = 'echo'";
    assert_eq!(released.execute(only_echo, []), Ok(1));
    drop(released);

    sandbox.ok("export --user ayse");
    assert_eq!(Assistant::for_entry(&sandbox, &sandbox.servers(PROJECT)["notes"]).tools(), ["echo"]);
}

#[test]
fn its_header_named_ca_stays_a_header() {
    let sandbox = left_by_the_release();
    let remote = "UPDATE cards SET transport = 'http', address = 'https://erp.example.com/mcp', command = '',
        arguments = '[]', parameters = 'X-Sube=1' || char(10) || 'Ca=Ankara' WHERE code = 'share'";
    assert_eq!(database(&sandbox).execute(remote, []), Ok(1));
    sandbox.ok("export --user ayse --client cursor");
    let headers = &sandbox.servers("project/.cursor/mcp.json")["share"]["headers"];
    assert_eq!(*headers, json!({ "X-Sube": "1", "Ca": "Ankara" }));
}
