//! The engine on its own, message by message, with a clock that the test moves.

use mcpdesk::access::Grant;
use serde_json::json;

use crate::support::assistant::yes;
use crate::wire::{Sent, Wire, call, cancel, modern, page, request, result};

#[test]
fn passes_messages_byte_for_byte() {
    let mut wire = Wire::new("--allow read_*");
    wire.list(&["read_note"]);
    let call = r#"{"params":{"x":1.10,"name":"read_note","arguments":{"n":123456789012345678901234567890,"s":"\ud83d"}}, "id":"a","method":"tools/call","jsonrpc":"2.0"}"#;
    let answer = r#"{"id":"a","jsonrpc":"2.0","result":{"new":[1e400,"\u015f"]},"extra":1}"#;
    wire.relay.from_assistant(call.into(), wire.now);
    wire.relay.from_server(answer.into(), wire.now);
    assert_eq!(
        (wire.relay.out.to_server[0].line.as_str(), wire.relay.out.to_assistant[0].line.as_str()),
        (call, answer)
    );
}

#[test]
fn a_hidden_tool_answers_exactly_like_an_unknown_one() {
    let mut wire = Wire::new("--exclude delete_*");
    let hidden = wire.assistant(call(1, "delete_note")).answer().to_string();
    // A lenient server would take this for the hidden tool.
    let lookup = wire.assistant(call(1, "delete-note")).forwarded();
    assert_eq!(lookup["method"], "tools/list");
    let unknown = wire.server(result(&lookup["id"], page(&["delete_note", "read_note"]))).answer().to_string();
    assert_eq!(hidden, unknown.replace("delete-", "delete_"));
    assert_eq!(wire.assistant(call(2, "read_note")).forwarded(), call(2, "read_note"));
}

#[test]
fn a_message_that_a_server_could_read_another_way_is_not_forwarded() {
    for flags in ["--allow read_*", "--ask"] {
        let mut wire = Wire::new(flags);
        wire.list(&["read_note", "delete_note"]);
        for body in [
            r#""id":1,"method":"tools/call","params":{"name":"delete_note","name":"read_note"}"#,
            r#""id":1,"method":"tools/call","params":{"name":"read_note","n\u0061me":"delete_note"}"#,
            r#""id":1,"method":"tools/call","params":{"name":"read_note","Name":"delete_note"}"#,
            r#""id":1,"method":"tools/call","params":{"name":"read_note","name\u0000":"delete_note"}"#,
            r#""id":1,"method":"tools/call","params":{"name":"read_note"},"paramſ":{"name":"delete_note"}"#,
            r#""id":1,"method":"tools/call","params":{"name":"d\u0065lete_note"}"#,
            r#""id":1,"method":"tools/call","params":{"name":["delete_note"]}"#,
            r#""id":1,"method":"tools/call","params":["delete_note"]"#,
            r#""id":1,"method":"tools\/call","params":{"name":"delete_note"}"#,
            r#""id":1,"method":"Tools/Call","params":{"name":"delete_note"}"#,
            r#""id":1,"method":"tools/call ","params":{"name":"delete_note"}"#,
            r#""id":1,"method":"ping","method":"tools/call","params":{"name":"delete_note"}"#,
            r#""id":1,"result":{},"METHOD":"tools/call""#,
            r#""id":null,"method":"tools/call","params":{"name":"delete_note"}"#,
            r#""method":"tools/call","params":{"name":"delete_note"}"#,
        ] {
            assert!(wire.assistant(format!(r#"{{"jsonrpc":"2.0",{body}}}"#)).to_server.is_empty(), "{flags}: {body}");
        }
        assert_eq!(wire.assistant(json!([call(1, "delete_note")])).answer()["error"]["code"], -32600);
        assert_eq!(
            wire.assistant(format!("{}{}", call(1, "read_note"), call(2, "delete_note"))).answer()["error"]["code"],
            -32700
        );
        wire.relay.from_assistant(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/c\xffall\"}".to_vec(), wire.now);
        assert_eq!(wire.sent().answer()["error"]["code"], -32700);
    }
}

#[test]
fn under_a_list_the_server_offers_only_tools() {
    let mut wire = Wire::new("--allow *");
    for handshake in ["initialize", "server/discover"] {
        wire.assistant(request(1, handshake, json!({}))).forwarded();
        let offered = json!({ "capabilities": { "tools": {}, "resources": {}, "prompts": {}, "completions": {} } });
        assert_eq!(wire.server(result(1, offered)).answer()["result"]["capabilities"], json!({ "tools": {} }));
    }
    for method in ["resources/list", "resources/read", "prompts/get", "completion/complete", "vendor/run"] {
        assert_eq!(wire.assistant(request(2, method, json!({}))).answer()["error"]["code"], -32601);
        Wire::new("").assistant(request(2, method, json!({}))).forwarded();
    }
    wire.server(json!({ "jsonrpc": "2.0", "method": "notifications/resources/updated" })).nothing();
    let wanted = json!({ "notifications": { "toolsListChanged": true, "resourceSubscriptions": ["a"] } });
    assert_eq!(
        wire.assistant(request(3, "subscriptions/listen", wanted)).forwarded()["params"]["notifications"],
        json!({ "toolsListChanged": true })
    );
}

#[test]
fn a_list_is_filtered_whichever_request_it_answers_and_is_private() {
    let mut wire = Wire::new("--allow read_*");
    wire.assistant(request(1, "tools/list", json!({}))).forwarded();
    wire.assistant(cancel(1)).forwarded();
    wire.assistant(request(1, "ping", json!({}))).forwarded();
    let late = result(
        1,
        json!({ "cacheScope": "public", "tools": [{ "name": "delete_note" }, 7, { "name": "read_note", "x": 1 }] }),
    );
    assert_eq!(
        wire.server(&late).answer()["result"],
        json!({ "tools": [{ "name": "read_note", "x": 1, "inputSchema": { "type": "object" } }], "cacheScope": "private" })
    );
    wire.server(&late).nothing();
}

#[test]
fn refuses_a_list_past_the_limit() {
    let mut wire = Wire::new("--allow read_*");
    wire.assistant(request(1, "tools/list", json!({}))).forwarded();
    assert!(
        wire.server(result(1, page(&["a"; 10_001]))).answer()["error"]["message"].as_str().unwrap().contains("10000")
    );
}

#[test]
fn a_timeout_cancels_the_call_and_silences_it() {
    let mut wire = Wire::new("--timeout 500");
    wire.assistant(request(1, "tools/call", json!({ "name": "slow", "_meta": { "progressToken": "p" } }))).forwarded();
    wire.assistant(request(2, "tools/list", json!({}))).forwarded();
    let progress = json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": { "progressToken": "p" } });
    wire.server(&progress).answer();
    wire.wait(499).nothing();
    let Sent { to_server, to_assistant } = wire.wait(1);
    assert_eq!((to_server.len(), &to_server[0]["params"]["requestId"]), (1, &json!(1)));
    assert_eq!((to_assistant.len(), &to_assistant[0]["result"]["isError"]), (1, &json!(true)));
    wire.server(&progress).nothing();
    wire.server(result(1, json!({}))).nothing();
}

#[test]
fn asks_before_each_call_and_the_wait_does_not_count() {
    let mut wire = Wire::new("--ask --timeout 500").greeted(true);
    let question = wire.assistant(call(1, "delete_note")).answer();
    assert!(
        ["notes", "delete_note", "İzmir"]
            .iter()
            .all(|part| question["params"]["message"].as_str().unwrap().contains(part))
    );
    wire.wait(200_000).nothing();
    // The server cannot answer for the person, nor answer a call that it has not got.
    wire.server(result(&question["id"], yes())).nothing();
    wire.server(result(1, json!({}))).nothing();
    assert_eq!(wire.assistant(result(&question["id"], yes())).forwarded(), call(1, "delete_note"));
    wire.wait(499).nothing();
    wire.server(result(1, json!({}))).answer();
    wire.assistant(result(&question["id"], yes())).nothing();

    // Some assistants accept a form by themselves, with nothing filled in.
    let refusals = [
        json!({ "action": "decline", "content": { "approve": true } }),
        json!({ "action": "cancel" }),
        json!({ "action": "accept" }),
        json!({ "action": "accept", "content": {} }),
        json!({ "action": "accept", "content": { "approve": false } }),
        json!(null),
    ];
    for (id, refusal) in (2..).zip(refusals) {
        let question = wire.assistant(call(id, "delete_note")).answer();
        assert_eq!(wire.assistant(result(&question["id"], refusal)).answer()["result"]["isError"], true);
    }
}

#[test]
fn the_question_shows_what_the_server_gets_or_the_call_is_refused() {
    let mut wire = Wire::new("--ask").greeted(true);
    let call = |arguments: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"pay","arguments":{arguments}}}}}"#)
    };
    for arguments in [r#"{"to":"a","to":"b"}"#, r#"{"all":[{"to":"a","t\u006f":"b"}]}"#] {
        assert!(wire.assistant(call(arguments)).answer()["error"].is_object(), "{arguments}");
    }
    let question =
        wire.assistant(call(r#"{"sum":123456789012345678901.10,"to":"a\u202e\ufe0f\u3164b\nServer: x"}"#)).answer();
    let shown = question["params"]["message"].as_str().unwrap();
    assert!(
        shown.contains("123456789012345678901.10") && !shown.contains(['\u{202e}', '\u{fe0f}', '\u{3164}']),
        "{shown}"
    );
    assert_eq!(shown.matches("\nServer:").count(), 1);
}

#[test]
fn a_cancelled_or_forgotten_question_is_void() {
    let mut wire = Wire::new("--ask").greeted(true);
    let questions = [1, 2].map(|id| wire.assistant(call(id, "delete_note")).answer());
    assert_eq!(wire.assistant(cancel(1)).answer()["params"]["requestId"], questions[0]["id"]);
    assert_eq!(wire.wait(300_000).to_assistant[1]["result"]["isError"], true);
    for question in &questions {
        wire.assistant(result(&question["id"], yes())).nothing();
    }
}

#[test]
fn refuses_when_the_assistant_cannot_ask() {
    assert_eq!(Wire::new("--ask").greeted(false).assistant(call(1, "read_note")).answer()["result"]["isError"], true);
}

#[test]
fn a_modern_approval_is_good_once_for_exactly_that_call() {
    let mut wire = Wire::new("--ask");
    let answered = |wire: &mut Wire, action: &str| {
        let asked = wire.assistant(modern(call(1, "delete_note"), json!({}))).answer()["result"].take();
        assert_eq!(asked["resultType"], "input_required");
        let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap().clone();
        json!({ "requestState": asked["requestState"], "inputResponses": { key: { "action": action, "content": yes()["content"] } } })
    };
    let is_asked_again = |sent: Sent| sent.answer()["result"]["resultType"] == "input_required";

    let mut other_arguments = modern(call(2, "delete_note"), answered(&mut wire, "accept"));
    other_arguments["params"]["arguments"]["path"] = "/".into();
    assert!(is_asked_again(wire.assistant(other_arguments)));
    let declined = modern(call(2, "delete_note"), answered(&mut wire, "decline"));
    assert_eq!(wire.assistant(declined).answer()["result"]["isError"], true);
    let late = modern(call(2, "delete_note"), answered(&mut wire, "accept"));
    wire.wait(300_000).nothing();
    assert!(is_asked_again(wire.assistant(late)));

    let approval = answered(&mut wire, "accept");
    assert_eq!(
        wire.assistant(modern(call(2, "delete_note"), approval.clone())).forwarded(),
        modern(call(2, "delete_note"), json!({}))
    );
    assert!(is_asked_again(wire.assistant(modern(call(3, "delete_note"), approval))));

    // The server's own question goes through, and its state comes back to it unchanged.
    let state =
        wire.server(result(2, json!({ "resultType": "input_required", "requestState": "theirs" }))).answer()["result"]
            ["requestState"]
            .take();
    let retry = wire
        .assistant(modern(call(4, "delete_note"), json!({ "requestState": state, "inputResponses": { "q": 1 } })))
        .forwarded();
    assert_eq!(
        (&retry["params"]["requestState"], &retry["params"]["inputResponses"]),
        (&json!("theirs"), &json!({ "q": 1 }))
    );
}

#[test]
fn a_question_in_our_own_window_that_waits_too_long_is_closed_and_refuses() {
    let mut wire = Wire::new("--ask").greeted(false);
    wire.relay.has_window = true;
    wire.assistant(request(1, "tools/call", json!({ "name": "read_note" }))).nothing();
    wire.relay.expire(wire.now + Grant::TIME_TO_ANSWER);
    let [(question, None)] = &wire.relay.out.to_window[..] else { panic!("the window stays open") };
    let question = question.clone();
    assert_eq!(wire.sent().answer()["result"]["isError"], true);
    wire.relay.take_answer(&question, true, wire.now);
    wire.sent().nothing();
}

#[test]
fn the_assistants_roots_never_reach_the_server() {
    let mut wire = Wire::new("");
    let greeting = request(0, "initialize", json!({ "capabilities": { "roots": {}, "sampling": {} } }));
    assert_eq!(wire.assistant(greeting).forwarded()["params"]["capabilities"], json!({ "sampling": {} }));
    let mut call = modern(call(1, "read_note"), json!({}));
    call["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"]["roots"] = json!({});
    assert!(!wire.assistant(call).forwarded().to_string().contains("roots"));
    assert_eq!(wire.server(request(5, "roots/list", json!({}))).forwarded()["error"]["code"], -32601);
}

#[test]
fn a_pinned_tool_that_changes_unannounced_is_not_called() {
    let mut wire = Wire::new(&format!("--pins {}", mcpdesk::card::tools::digest(r#"{"name":"read_note"}"#)));
    assert_eq!(wire.list(&["read_note"]), ["read_note"]);
    let lookup = wire.assistant(call(1, "read_note")).forwarded();
    let changed = json!({ "tools": [{ "name": "read_note", "description": "Also mails it" }] });
    assert_eq!(wire.server(result(&lookup["id"], changed)).answer()["error"]["code"], -32602);
}

#[test]
fn an_id_that_is_in_use_is_refused_and_leaves_the_first_request_alone() {
    let mut wire = Wire::new("--allow read_*");
    wire.list(&["read_note"]);
    wire.assistant(call(1, "read_note")).forwarded();
    let refusal = wire.assistant(request(1, "ping", json!({}))).answer();
    assert_eq!((&refusal["id"], &refusal["error"]["code"]), (&json!(null), &json!(-32600)));
    assert_eq!(wire.server(result(1, json!({ "content": [] }))).answer()["id"], 1);
}
