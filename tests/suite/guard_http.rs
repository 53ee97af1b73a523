//! The guard in front of HTTP servers on loopback: both transports, both eras.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::http::Method;
use serde_json::json;

use crate::answers::text;
use crate::http_server::{STREAM, Server, open_stream, plainly, reply};
use crate::support::assistant::text_of;
use crate::support::eventually;

#[test]
fn sends_the_key_and_headers_and_filters_a_list_inside_a_stream() {
    let server = Server::start(|request| {
        let Some(answer) = request.answer() else { return plainly(request) };
        let notice = json!({ "jsonrpc": "2.0", "method": "notifications/message", "params": { "data": "hello" } });
        reply(
            200,
            &[STREAM, ("mcp-session-id", "s1")],
            format!(": hi\r\n\r\nid: 1\ndata:\n\ndata: {notice}\n\nevent: message\ndata: {answer}\n\n"),
        )
    });
    let mut assistant = server.guard("/mcp?k={{AD}}", "--allow read_* --param X-Sube=İzmir").greeted(json!({}));
    assert_eq!(assistant.tools(), ["read_note"]);
    assert_eq!(text_of(&assistant.call("read_note", json!({}))), "ran read_note");
    assert_eq!(assistant.call("delete_note", json!({}))["error"]["code"], -32602);
    assistant.finish().exits(0);

    let [call] = &server.calls()[..] else { panic!("{:?}", server.calls()) };
    let headers = ["authorization", "x-sube", "mcp-session-id", "mcp-protocol-version"].map(|name| call.header(name));
    assert_eq!(
        (headers, call.path.as_str()),
        (["Bearer planted+key", "İzmir", "s1", "2025-11-25"], "/mcp?k=planted%2Bkey")
    );
    assert!(server.requests().iter().any(|request| request.method == Method::DELETE));
}

#[test]
fn begins_a_new_session_when_the_server_has_ended_one() {
    let sessions = AtomicUsize::new(0);
    let server = Server::start(move |request| match request.body["method"].as_str() {
        Some("initialize") => reply(
            200,
            &[("mcp-session-id", &sessions.fetch_add(1, Ordering::SeqCst).to_string())],
            request.answer().unwrap().to_string(),
        ),
        Some("tools/call") if request.header("mcp-session-id") == "0" => reply(404, &[], ""),
        _ => plainly(request),
    });
    assert_eq!(text_of(&server.guard("", "").greeted(json!({})).call("read_note", json!({}))), "ran read_note");
    assert_eq!(server.calls().iter().map(|call| call.header("mcp-session-id")).collect::<Vec<_>>(), ["0", "1"]);
}

#[test]
fn resumes_a_stream_but_never_sends_a_lost_call_again() {
    let server =
        Server::start(|request| match (request.body["params"]["name"].as_str(), request.header("last-event-id")) {
            (Some("resumable"), _) => reply(200, &[STREAM], "id: e1\nretry: 10\ndata:\n\n"),
            (Some(_), _) => reply(200, &[STREAM], ""),
            (None, "e1") => reply(
                200,
                &[STREAM],
                format!("data: {}\n\n", json!({ "jsonrpc": "2.0", "id": 2, "result": text("resumed") })),
            ),
            _ => plainly(request),
        });
    let mut assistant = server.guard("", "").greeted(json!({}));
    assert_eq!(text_of(&assistant.call("resumable", json!({}))), "resumed");
    assert!(text_of(&assistant.call("lost", json!({}))).contains("closed the connection"));
    assert_eq!(server.calls().len(), 2);
}

#[test]
fn a_refusal_is_explained_without_the_key() {
    let server = Server::start(|request| {
        reply(401, &[], format!("no such token: {} at {}", request.header("authorization"), request.path))
    });
    for flags in ["", "--sse"] {
        let mut assistant = server.guard("/?k={{AD}}", flags);
        assistant.begin("initialize", json!({}));
        assistant.finish().says("HTTP 401").says("no such token: Bearer •••• at /?k=••••").hides("planted");
    }
    let answer = Server::gone().guard("/?k={{AD}}", "").handshake(json!({}));
    assert!(text_of(&answer).contains("cannot be reached") && !text_of(&answer).contains("planted"), "{answer}");
}

#[test]
fn the_key_follows_no_server_to_another_site() {
    let other = Server::start(plainly);
    let elsewhere = other.url.clone();
    let server = Server::start(move |request| match request.path.as_str() {
        "/moved" => reply(307, &[("location", "/mcp")], ""),
        "/away" => reply(307, &[("location", &elsewhere)], ""),
        "/sse" => reply(200, &[STREAM], format!("event: endpoint\ndata: {elsewhere}\n\n")),
        _ => plainly(request),
    });
    server.guard("/moved", "").greeted(json!({}));
    for (path, flags) in [("/away", ""), ("/sse", "--sse")] {
        let mut assistant = server.guard(path, flags);
        assistant.begin("initialize", json!({}));
        assistant.finish().says("another site");
    }
    assert!(other.requests().is_empty());
}

#[test]
fn speaks_the_legacy_sse_transport() {
    let stream = Mutex::new(None);
    let server = Server::start(move |request| {
        if request.method == Method::GET {
            let (sender, response) = open_stream();
            sender.send("event: endpoint\ndata: /messages?session=1\n\n".to_owned()).unwrap();
            *stream.lock().unwrap() = Some(sender);
            return response;
        }
        if let Some(answer) = request.answer() {
            stream.lock().unwrap().as_ref().unwrap().send(format!("data: {answer}\n\n")).unwrap();
        }
        reply(202, &[], "")
    });
    let mut assistant = server.guard("/sse", "--sse --exclude delete_*").greeted(json!({}));
    assert_eq!(text_of(&assistant.call("read_note", json!({}))), "ran read_note");
    assert_eq!(assistant.call("delete_note", json!({}))["error"]["code"], -32602);
    assert_eq!(server.calls().iter().map(|call| call.path.as_str()).collect::<Vec<_>>(), ["/messages?session=1"]);
    assert!(server.requests().iter().all(|request| request.header("authorization") == "Bearer planted+key"));
}

#[test]
fn a_modern_request_carries_its_headers_and_is_cancelled_by_closing_its_stream() {
    let slow = Arc::new(Mutex::new(None));
    let held = slow.clone();
    let server = Server::start(move |request| {
        match (request.body["method"].as_str(), request.body["params"]["name"].as_str()) {
            (Some("tools/list"), _) => {
                let tool = |name, kind| json!({ "name": name, "inputSchema": { "properties": { "city": { "type": kind, "x-mcp-header": "City" } } } });
                let tools = [tool("hava_ş", "string"), tool("broken", "object"), json!({ "name": "slow" })];
                reply(
                    200,
                    &[],
                    json!({ "jsonrpc": "2.0", "id": request.body["id"], "result": { "tools": tools } }).to_string(),
                )
            }
            (Some("server/discover"), _) => reply(
                400,
                &[],
                json!({ "jsonrpc": "2.0", "error": { "code": -32022, "message": "", "data": ["v"] } }).to_string(),
            ),
            (_, Some("slow")) => {
                let (sender, response) = open_stream();
                *held.lock().unwrap() = Some(sender);
                response
            }
            _ => plainly(request),
        }
    });
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let mut assistant = server.guard("", "");
    assert_eq!(assistant.request("server/discover", json!({ "_meta": meta }))["error"]["data"], json!(["v"]));
    assert_eq!(
        text_of(
            &assistant
                .request("tools/call", json!({ "name": "hava_ş", "arguments": { "city": "Van" }, "_meta": meta }))
        ),
        "ran hava_ş"
    );
    let headers = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-city"]
        .map(|name| server.calls()[0].header(name).to_owned());
    assert_eq!(headers, ["2026-07-28", "tools/call", "=?base64?aGF2YV/Fnw==?=", "Van"]);
    assert_eq!(
        assistant.request("tools/list", json!({ "_meta": meta }))["result"]["tools"].as_array().unwrap().len(),
        2
    );

    let id = assistant.begin("tools/call", json!({ "name": "slow", "_meta": meta }));
    eventually("the call arrives", || slow.lock().unwrap().is_some());
    assistant.send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }));
    eventually("the stream closes", || slow.lock().unwrap().as_ref().unwrap().send(":\n".to_owned()).is_err());
    assert!(server.requests().iter().all(|request| request.body["method"] != "notifications/cancelled"));
}

#[test]
fn a_test_tells_a_refused_key_from_a_wrong_transport() {
    let server = Server::start(|request| match request.path.as_str() {
        "/locked" => reply(401, &[], ""),
        "/page" => reply(200, &[("content-type", "text/html")], "<html>"),
        _ => plainly(request),
    });
    for (path, cause) in [("/locked", "HTTP 401"), ("/page", "the transport"), ("/mcp --sse", "the transport")] {
        server.sandbox.ok(&format!("add erp --replace --scope none --url {}{path}", server.url));
        server.sandbox.run("test erp").exits(1).says(cause);
    }
}
