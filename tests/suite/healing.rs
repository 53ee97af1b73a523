//! After a restart, a closed stream or a bad moment, the next call works. One that may have run is never sent again.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::Method;
use axum::response::Response;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use crate::answers::{TOOLS, text};
use crate::forgiving::modern;
use crate::http_server::{JSON, Request, Server, open_stream, plainly, reply};
use crate::routes::{Route, routes};
use crate::support::assistant::text_of;
use crate::support::gateway::Gateway;
use crate::support::{Sandbox, eventually};

fn count(server: &Server, method: &str) -> usize {
    server.requests().iter().filter(|request| request.is(method)).count()
}

fn error(id: &Value, code: i32, message: &str) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }).to_string()
}

fn in_session(request: &Request, session: &str) -> Response {
    reply(200, &[("mcp-session-id", session)], request.answer().unwrap().to_string())
}

#[test]
fn a_call_that_ran_and_then_failed_is_not_taken_for_a_restart() {
    let failures: [fn(&Request) -> Response; 3] = [
        |request| if request.is("ping") { plainly(request) } else { reply(404, &[JSON], r#"{"detail":"no invoice"}"#) },
        |request| reply(400, &[JSON], error(&request.body["id"], if request.is("ping") { -32601 } else { -32603 }, "")),
        |_| reply(403, &[], "Blocked"),
    ];
    for fail in failures {
        let server = Server::start(move |request| match request.body["method"].as_str() {
            Some("initialize") => in_session(request, "one"),
            Some("tools/call" | "ping") => fail(request),
            _ => plainly(request),
        });
        let (_gateway, routes) = routes(&server, "");
        for mut route in routes {
            route.call("read_note");
        }
        assert_eq!(server.calls().len(), 3);
    }
}

#[test]
fn a_session_in_which_nothing_works_is_replaced_for_the_next_call() {
    let failures: [fn(&Request) -> Response; 2] = [
        |_| reply(500, &[], "TypeError"),
        |request| reply(200, &[JSON], error(&request.body["id"], -32001, "Session not found")),
    ];
    for fail in failures {
        let starts = Arc::new(AtomicUsize::new(0));
        let current = starts.clone();
        let server = Server::start(move |request| {
            let session = current.load(Ordering::SeqCst).to_string();
            match request.header("mcp-session-id") {
                _ if request.is("initialize") => in_session(request, &session),
                own if own == session => plainly(request),
                _ => fail(request),
            }
        });
        let (_gateway, routes) = routes(&server, "");
        for mut route in routes {
            route.call("read_note");
            route.call("read_note");
            starts.fetch_add(1, Ordering::SeqCst);
            assert!(!route.call("read_note").to_string().contains("ran read_note"));
            assert_eq!(text_of(&route.call("read_note")), "ran read_note");
        }
    }
}

#[test]
fn the_gateway_follows_a_server_from_one_era_to_the_other() {
    let deployed = Arc::new(AtomicUsize::new(0));
    let current = deployed.clone();
    let server = Server::start(move |request| {
        let is_modern = request.header("mcp-protocol-version").starts_with("2026");
        match current.load(Ordering::SeqCst) {
            0 if is_modern => reply(400, &[JSON], error(&Value::Null, -32000, "Unsupported protocol version")),
            0 => plainly(request),
            1 if is_modern => modern(request, json!({ "tools": [{ "name": "read_note" }] }), || text("ran read_note")),
            1 => reply(400, &[JSON], error(&request.body["id"], -32022, "Unsupported")),
            _ if request.is("initialize") => in_session(request, "one"),
            _ if request.header("mcp-session-id") == "one" => plainly(request),
            _ => reply(400, &[JSON], error(&Value::Null, -32000, "No valid session ID provided")),
        }
    });
    let (_sandbox, _gateway, mut route) = all_servers(&server);
    for version in 0..3 {
        deployed.store(version, Ordering::SeqCst);
        route.call("read_note");
        assert_eq!(text_of(&route.call("read_note")), "ran read_note", "{version}");
    }
}

#[test]
fn a_server_that_keeps_no_session_causes_no_news_of_changed_tools() {
    let server = Server::start(|request| match request.body["method"].as_str() {
        Some("initialize") => in_session(request, "one"),
        Some("tools/list" | "ping") => reply(404, &[], ""),
        _ => plainly(request),
    });
    let mut assistant = server.guard("/mcp", "").greeted(json!({}));
    assistant.send(&json!({ "jsonrpc": "2.0", "id": "list", "method": "tools/list" }));
    assert_eq!(assistant.next()["id"], "list");
}

#[test]
fn a_forgotten_session_is_begun_again_with_its_settings_whatever_the_status() {
    for (status, cause) in [(400, "Bad Request"), (401, "Session not found"), (404, ""), (410, "")] {
        let (sessions, ran) = (Arc::new(Mutex::new(HashSet::new())), Arc::new(AtomicUsize::new(0)));
        let (known, runs) = (sessions.clone(), ran.clone());
        let server = Server::start(move |request| {
            if request.is("initialize") {
                let session = uuid::Uuid::new_v4().to_string();
                known.lock().unwrap().insert(session.clone());
                return reply(200, &[("mcp-session-id", &session)], request.answer().unwrap().to_string());
            }
            if !known.lock().unwrap().contains(request.header("mcp-session-id")) {
                return reply(status, &[JSON], error(&Value::Null, -32000, cause));
            }
            runs.fetch_add(request.is("tools/call").into(), Ordering::SeqCst);
            plainly(request)
        });
        let (_gateway, mut routes) = routes(&server, "");
        routes[0].request("logging/setLevel", json!({ "level": "debug" }));
        for _ in 0..2 {
            for route in &mut routes {
                assert_eq!(text_of(&route.call("read_note")), "ran read_note", "{status}");
            }
            sessions.lock().unwrap().clear();
        }
        assert_eq!(
            [ran.load(Ordering::SeqCst), count(&server, "initialize"), count(&server, "logging/setLevel")],
            [6, 6, 2]
        );
    }
}

#[test]
fn a_passing_failure_costs_at_most_the_call_that_met_it() {
    for status in [429, 503] {
        // The first of each method on each connection fails.
        let seen = Mutex::new(HashSet::new());
        let greetings = AtomicUsize::new(0);
        let server = Server::start(move |request| {
            if request.is("initialize") {
                let number = greetings.fetch_add(1, Ordering::SeqCst);
                let status = if number.is_multiple_of(2) { status } else { 200 };
                let body = if status == 200 { request.answer().unwrap().to_string() } else { String::new() };
                return reply(status, &[("mcp-session-id", &number.to_string())], body);
            }
            let is_first = seen
                .lock()
                .unwrap()
                .insert((request.header("mcp-session-id").to_owned(), request.body["method"].to_string()));
            if is_first { reply(status, &[], "") } else { plainly(request) }
        });
        let (_gateway, routes) = routes(&server, "");
        for mut route in routes {
            assert_eq!(route.names(), TOOLS);
            assert!(text_of(&route.call("read_note")).contains(&format!("HTTP {status}")));
            assert_eq!(text_of(&route.call("read_note")), "ran read_note");
        }
        assert_eq!([count(&server, "tools/call"), count(&server, "notifications/initialized")], [6, 6]);
        let streams = || server.requests().iter().filter(|request| request.method == Method::GET).count();
        eventually("each connection asks again for its stream", || streams() == 6);
    }
}

type Streams = Arc<Mutex<HashMap<String, UnboundedSender<String>>>>;

/// A legacy HTTP+SSE server that never answers `wait`, and refuses a post for a stream that it does not know.
fn on_streams(streams: Streams) -> impl Fn(&Request) -> Response {
    move |request| {
        let mut streams = streams.lock().unwrap();
        if request.method == Method::GET {
            let ((sender, response), path) = (open_stream(), format!("/{}", uuid::Uuid::new_v4()));
            sender.send(format!("event: endpoint\ndata: {path}\n\n")).unwrap();
            streams.insert(path, sender);
            return response;
        }
        let Some(stream) = streams.get(&request.path) else { return reply(400, &[], "No transport found") };
        if request.body["params"]["name"] == "wait" {
            streams.remove(&request.path);
        } else if let Some(answer) = request.answer() {
            stream.send(format!("data: {answer}\n\n")).unwrap();
        }
        reply(202, &[], "")
    }
}

#[test]
fn a_legacy_stream_is_opened_again_and_the_call_that_it_lost_is_not_sent_again() {
    let streams = Streams::default();
    let server = Server::start(on_streams(streams.clone()));
    let (_gateway, mut routes) = routes(&server, "--sse");
    for route in &mut routes {
        assert!(text_of(&route.call("wait")).contains("closed the connection"));
        assert_eq!(text_of(&route.call("read_note")), "ran read_note");
    }
    // The server has started again, behind a proxy that keeps the old streams open.
    let _forgotten = std::mem::take(&mut *streams.lock().unwrap());
    for route in &mut routes {
        assert_eq!(text_of(&route.call("read_note")), "ran read_note");
    }
    assert_eq!(server.calls().iter().filter(|call| call.body["params"]["name"] == "wait").count(), 3);
    assert_eq!(count(&server, "initialize"), 9);
}

#[test]
fn a_call_that_times_out_while_a_legacy_stream_opens_is_not_sent_later() {
    let (streams, greetings) = (Streams::default(), AtomicUsize::new(0));
    let respond = on_streams(streams.clone());
    let server = Server::start(move |request| {
        if request.is("initialize") && greetings.fetch_add(1, Ordering::SeqCst) == 1 {
            std::thread::sleep(Duration::from_millis(1500));
        }
        respond(request)
    });
    let mut assistant = server.guard("/sse", "--sse --timeout 1000").greeted(json!({}));
    assistant.call("wait", json!({}));
    assert_eq!(assistant.call("delete_note", json!({}))["result"]["isError"], true);
    eventually("a call works again", || text_of(&assistant.call("read_note", json!({}))) == "ran read_note");
    assert!(server.calls().iter().all(|call| call.body["params"]["name"] != "delete_note"));
}

fn versioned(version: &AtomicUsize, lifetime: u64) -> serde_json::Value {
    json!({ "tools": [{ "name": format!("v{}", version.load(Ordering::SeqCst)) }], "ttlMs": lifetime })
}

fn all_servers(server: &Server) -> (Sandbox, Gateway, Route) {
    let sandbox = Sandbox::with_company();
    sandbox.ok(&format!("add erp --scope none --url {}", server.url));
    let gateway = Gateway::start(&sandbox, "");
    let route = Route::AllServers(gateway.client(&sandbox, "ayse", "/mcp").greeted(json!({})));
    (sandbox, gateway, route)
}

#[test]
fn a_remote_list_is_kept_as_long_as_it_says_and_through_a_failure() {
    for (lifetime, after_redeploy) in [(0, "v1"), (600_000, "v0")] {
        let version = Arc::new(AtomicUsize::new(0));
        let current = version.clone();
        let server = Server::start(move |request| match current.load(Ordering::SeqCst) {
            2 => reply(400, &[], ""),
            _ => modern(request, versioned(&current, lifetime), || text("")),
        });
        let (_sandbox, _gateway, mut route) = all_servers(&server);
        assert_eq!(route.names(), ["v0"]);
        for step in [1, 2] {
            version.store(step, Ordering::SeqCst);
            assert_eq!(route.names(), [after_redeploy]);
        }
    }
}

#[test]
fn a_subscription_that_a_redeploy_ends_is_opened_again_and_the_list_is_read_anew() {
    let (version, subscription) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new(None)));
    let (current, held) = (version.clone(), subscription.clone());
    let server = Server::start(move |request: &Request| {
        if !request.is("subscriptions/listen") {
            return modern(request, versioned(&current, 600_000), || text(""));
        }
        let (sender, response) = open_stream();
        let acknowledgement =
            json!({ "jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": {} });
        sender.send(format!("data: {acknowledgement}\n\n")).unwrap();
        *held.lock().unwrap() = Some(sender);
        response
    });
    let (_sandbox, _gateway, mut route) = all_servers(&server);
    assert_eq!(route.names(), ["v0"]);
    version.store(1, Ordering::SeqCst);
    eventually("the subscription ends", || subscription.lock().unwrap().take().is_some());
    eventually("the new tools are listed", || route.names() == ["v1"]);
    assert_eq!(count(&server, "subscriptions/listen"), 2);
}
