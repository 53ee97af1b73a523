//! A server keeps tasks by API key, which a card's users share. Each must reach only their own.

use serde_json::{Value, json};

use crate::answers::text;
use crate::http_server::{Request, Server, plainly, reply};
use crate::support::Sandbox;
use crate::support::gateway::{Client, Gateway};

fn one_task(request: &Request) -> axum::response::Response {
    let task = json!({ "taskId": "t1", "status": "completed" });
    let result = match request.body["method"].as_str() {
        Some("tools/call") => json!({ "task": task }),
        Some("tasks/list") => json!({ "tasks": [task] }),
        Some("tasks/get" | "tasks/cancel") => task,
        Some("tasks/result") => text("salaries"),
        _ => return plainly(request),
    };
    let answer = json!({ "jsonrpc": "2.0", "id": request.body["id"], "result": result });
    reply(200, &[("content-type", "application/json")], answer.to_string())
}

fn ask(client: &Client, method: &str) -> Value {
    client.begin(method, json!({ "taskId": "t1" })).answer()
}

#[test]
fn a_task_belongs_to_the_user_who_began_it_while_they_have_its_tool() {
    for flags in ["", "--allow read_*;list_*"] {
        let (server, sandbox) = (Server::start(one_task), Sandbox::with_company());
        sandbox.ok(&format!("add erp --scope none --approval never {flags} --url {}", server.url));
        let gateway = Gateway::start(&sandbox, "");
        let [ayse, mehmet] =
            ["ayse", "mehmet"].map(|user| gateway.client(&sandbox, user, "/mcp/erp").greeted(json!({})));
        ayse.begin("tools/call", json!({ "name": "read_note", "task": {} })).answer();

        assert_eq!(ask(&mehmet, "tasks/list")["result"]["tasks"], json!([]));
        for method in ["tasks/get", "tasks/result", "tasks/cancel"] {
            assert!(ask(&mehmet, method)["error"].is_object(), "{method}");
            assert!(!server.requests().iter().any(|request| request.body["method"] == method));
        }
        assert_eq!(ask(&ayse, "tasks/list")["result"]["tasks"][0]["taskId"], "t1");
        assert_eq!(ask(&ayse, "tasks/result")["result"], text("salaries"));
        sandbox.ok("edit erp --exclude user:ayse=read_*");
        assert!(ask(&ayse, "tasks/result")["error"].is_object());
    }
}

#[test]
fn an_id_that_the_server_gives_again_is_no_longer_the_earlier_users() {
    let (server, sandbox) = (Server::start(one_task), Sandbox::with_company());
    sandbox.ok(&format!("add erp --scope none --approval never --url {}", server.url));
    let gateway = Gateway::start(&sandbox, "");
    let clients = ["ayse", "mehmet"].map(|user| gateway.client(&sandbox, user, "/mcp/erp").greeted(json!({})));
    for client in &clients {
        client.begin("tools/call", json!({ "name": "read_note", "task": {} })).answer();
    }
    assert_eq!(clients.map(|client| ask(&client, "tasks/result")["result"].is_object()), [false, true]);
}

#[test]
fn a_task_is_fetched_at_the_address_of_all_servers_and_from_a_shared_one() {
    for flags in ["", "--param SHARED=1"] {
        let (server, sandbox) = (Server::start(one_task), Sandbox::with_company());
        sandbox.ok(&format!("add erp --scope none --approval never {flags} --url {}", server.url));
        let gateway = Gateway::start(&sandbox, "");
        let [ayse, mehmet] = ["ayse", "mehmet"].map(|user| gateway.client(&sandbox, user, "/mcp").greeted(json!({})));
        ayse.begin("tools/call", json!({ "name": "erp__read_note", "task": {} })).answer();
        assert!(ask(&mehmet, "tasks/result")["error"].is_object());
        assert_eq!(ask(&ayse, "tasks/result")["result"], text("salaries"), "{flags}");
    }
}

#[test]
fn a_modern_request_about_a_task_names_it_in_a_header() {
    let server = Server::start(one_task);
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let mut assistant = server.guard("", "");
    assistant.request("tools/call", json!({ "name": "read_note", "_meta": meta }));
    assistant.request("tasks/get", json!({ "taskId": "t1", "_meta": meta }));
    assert_eq!(server.requests().last().unwrap().header("mcp-name"), "t1");
}
