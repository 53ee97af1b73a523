//! A card that is renamed is still the same card.

use serde_json::json;

use crate::support::gateway::Gateway;
use crate::support::{Sandbox, test_server};

#[test]
fn the_old_address_and_the_old_calls_follow_a_renamed_card_until_its_code_is_taken() {
    let sandbox = Sandbox::with_company();
    sandbox.ok(&format!("add old --scope none --allow echo -- {}", test_server()));
    let gateway = Gateway::start(&sandbox, "");
    let call =
        |tool| gateway.client(&sandbox, "ayse", "/mcp/old").greeted(json!({})).call(tool, json!({ "message": "a" }));
    call("echo");
    sandbox.ok("edit old --rename new");
    assert_eq!(call("echo")["result"]["content"][0]["text"], "a");

    sandbox.ok(&format!("add old --scope none --allow read_note -- {}", test_server()));
    assert_eq!(call("read_note")["result"]["content"][0]["text"], "ran read_note");
    sandbox.ok("serve --stop");
    let calls = sandbox.ok("log --server new --json").json()["calls"].take();
    let tools: Vec<_> = calls.as_array().unwrap().iter().map(|call| &call["tool"]).collect();
    assert_eq!(tools, ["echo", "echo"]);
}
