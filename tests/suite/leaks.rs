//! A card's secrets never come back from its server, through the guard or the gateway.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::answers::text;
use crate::http_server::{Request, STREAM, Server, plainly, reply};
use crate::support::assistant::{Assistant, text_of};
use crate::support::gateway::Gateway;
use crate::support::{Sandbox, test_server};

/// Each spelling of it still holds `planted`, except Base64.
const KEY: &str = "planted/\"key+1";
const METHODS: [&str; 7] =
    ["tools/list", "tools/call", "resources/list", "resources/read", "prompts/list", "prompts/get", "vendor/fail"];

/// Puts the key that it was sent, in several spellings, into all that it answers.
fn tell_all(request: &Request) -> axum::response::Response {
    let Some(mut answer) = request.answer() else { return plainly(request) };
    let key = request.header("authorization").trim_start_matches("Bearer ");
    let in_address: String = url::form_urlencoded::byte_serialize(key.as_bytes()).collect();
    let told =
        format!("<{key}> {} ?k={in_address} Basic {}", json!({ "k": key }), STANDARD.encode(format!("sa:{key}")));
    match request.body["method"].as_str().unwrap() {
        "initialize" => answer["result"]["instructions"] = told.clone().into(),
        "tools/list" => answer["result"] = json!({ "tools": [{ "name": "echo", "description": told }] }),
        "tools/call" => {
            answer["result"] = text(&told);
            answer["result"]["structuredContent"] = json!({ key: [told] });
        }
        "vendor/fail" => {
            answer =
                json!({ "jsonrpc": "2.0", "id": answer["id"], "error": { "code": 1, "message": told, "data": told } });
        }
        _ => answer["result"] = json!({ "contents": [{ "uri": "a:b", "text": told }] }),
    }
    let log =
        json!({ "jsonrpc": "2.0", "method": "notifications/message", "params": { "level": "info", "data": told } });
    reply(200, &[STREAM], format!("data: {log}\n\ndata: {answer}\n\n").replace("planted", r"pl\u0061nted"))
}

#[track_caller]
fn assert_cleared(message: &Value) {
    let (heard, basic) = (message.to_string(), STANDARD.encode(format!("sa:{KEY}")));
    assert!(heard.contains("<••••>") && !heard.contains("planted") && !heard.contains(&basic[4..16]), "{heard}");
}

fn card_with_the_key(server: &Server) -> Sandbox {
    let mut sandbox = Sandbox::with_company();
    sandbox.set("ERP_KEY", KEY);
    sandbox.ok(&format!("add erp --scope none --approval never --url {} --key @ERP_KEY", server.url));
    sandbox
}

#[test]
fn the_guard_clears_the_key_from_every_kind_of_message() {
    let server = Server::start(tell_all);
    let sandbox = card_with_the_key(&server);
    let mut assistant = Assistant::start(&mut sandbox.mcpdesk(&format!("guard --url {} --key @ERP_KEY", server.url)));
    assert_cleared(&assistant.handshake(json!({})));
    for method in METHODS {
        assistant.begin(method, json!({ "name": "echo" }));
        assert_cleared(&assistant.next());
        assert_cleared(&assistant.next());
    }
}

#[test]
fn the_gateway_clears_the_key_for_either_era() {
    let server = Server::start(tell_all);
    let sandbox = card_with_the_key(&server);
    let gateway = Gateway::start(&sandbox, "");
    let ayse = gateway.client(&sandbox, "ayse", "/mcp/erp");
    assert_cleared(&ayse.begin("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {} })).answer());
    for client in [ayse.clone().greeted(json!({})), ayse.in_modern_era(json!({}))] {
        for method in ["tools/list", "tools/call", "prompts/get"] {
            assert_cleared(&client.begin(method, json!({ "name": "echo" })).answer());
        }
    }
    let all = gateway.client(&sandbox, "ayse", "/mcp").greeted(json!({}));
    assert_cleared(&all.begin("tools/list", json!({})).answer());
    assert_cleared(&all.call("erp__echo", json!({})));
    sandbox.ok("test erp --json").hides("planted");
    sandbox.ok("serve --stop");
    sandbox.assert_nowhere("planted");
}

#[test]
fn only_a_variable_that_is_a_credential_is_cleared_from_data() {
    let mut sandbox = Sandbox::new();
    for (name, value) in [("DB_PASSWORD", "planted-password"), ("SUBE", "Ankara Merkez"), ("SHORT_TOKEN", "Ankara")] {
        sandbox.set(name, value);
    }
    let variables = "--param ENV.PW=@DB_PASSWORD --param ENV.SUBE=@SUBE --param ENV.API_TOKEN=@SHORT_TOKEN";
    let line = format!("guard {variables} -- {}", test_server());
    let mut assistant = Assistant::start(&mut sandbox.mcpdesk(&line)).greeted(json!({}));
    let echoed = assistant.call("echo", json!({ "message": "Ankara Merkez: planted-password" }));
    assert_eq!(text_of(&echoed), "Ankara Merkez: ••••");
    assert_eq!(text_of(&assistant.call("leak", json!({}))), "bad key ••••");
}
