//! The protocol's reference server behind the guard, on all three transports.

use serde_json::json;

use crate::daemons::on_each_transport;
use crate::rig::search_path;
use crate::support::assistant::{Assistant, text_of};
use crate::support::{Sandbox, rig_folder};

#[test]
fn lists_hold_and_everything_else_passes() {
    let mut sandbox = Sandbox::new();
    for (flags, _server) in on_each_transport(&mut sandbox) {
        let mut limited = Assistant::start(
            &mut sandbox.mcpdesk(&format!("guard --allow echo;get-sum;trigger-long* --timeout 1500 {flags}")),
        );
        assert!(limited.handshake(json!({}))["result"]["capabilities"]["resources"].is_null());
        assert_eq!(text_of(&limited.call("echo", json!({ "message": "İzmir" }))), "Echo: İzmir");
        assert_eq!(limited.tools(), ["echo", "get-sum", "trigger-long-running-operation"]);
        assert_eq!(limited.call("get-env", json!({}))["error"]["code"], -32602);
        assert_eq!(limited.request("resources/list", json!({}))["error"]["code"], -32601);
        assert!(
            text_of(&limited.call("trigger-long-running-operation", json!({ "duration": 30, "steps": 1 })))
                .contains("1500 ms")
        );
        limited.finish().exits(0);

        let mut open =
            Assistant::start(&mut sandbox.mcpdesk(&format!("guard {flags}"))).greeted(json!({ "elicitation": {} }));
        assert!(open.request("resources/list", json!({}))["result"]["resources"][0].is_object());
        let params = json!({ "name": "trigger-long-running-operation", "arguments": { "duration": 0.2, "steps": 2 }, "_meta": { "progressToken": "p" } });
        let id = open.begin("tools/call", params);
        let before_answer: Vec<_> =
            std::iter::repeat_with(|| open.next()).take_while(|message| message["id"] != id).collect();
        assert_eq!(
            before_answer.iter().filter(|message| message["params"]["progressToken"] == "p").count(),
            2,
            "{flags}"
        );

        let id = open.begin("tools/call", json!({ "name": "trigger-elicitation-request", "arguments": {} }));
        let question =
            std::iter::repeat_with(|| open.next()).find(|message| message["method"] == "elicitation/create").unwrap();
        open.send(&json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": "decline" } }));
        assert!(
            text_of(&std::iter::repeat_with(|| open.next()).find(|message| message["id"] == id).unwrap())
                .contains("declined")
        );
    }
}

#[test]
fn the_connection_test_lists_its_tools() {
    let mut sandbox = Sandbox::new();
    for (flags, _server) in on_each_transport(&mut sandbox) {
        sandbox.ok(&format!("add all --scope none {flags}"));
        sandbox.ok("test all").says("get-sum").says("trigger-long-running-operation");
        sandbox.ok("remove all");
    }
}

#[test]
fn the_connection_test_starts_a_server_through_npx() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", search_path());
    let tools = rig_folder().join("tools");
    sandbox.ok(&format!(
        "add files --scope none --param CWD={} -- npx --offline mcp-server-filesystem {}",
        tools.display(),
        sandbox.path("project").display()
    ));
    sandbox.ok("test files").says("read_text_file").says("write_file");
}
