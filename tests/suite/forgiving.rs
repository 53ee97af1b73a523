//! Servers that bend the protocol. What works with an SDK's client works on every route, and the assistant gets valid JSON-RPC.

use std::io::Write;
use std::sync::Mutex;

use axum::response::Response;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use serde_json::{Value, json};

use crate::answers::{TOOLS, text};
use crate::http_server::{JSON, Request, STREAM, Server, plainly, reply};
use crate::routes::{Route, routes};
use crate::support::assistant::{Assistant, text_of};
use crate::support::gateway::Gateway;
use crate::support::{Sandbox, test_server};

#[track_caller]
fn works(server: &Server, flags: &str, tools: &[&str]) {
    let (_gateway, routes) = routes(server, flags);
    server.sandbox.ok("test erp").says(&format!("tools: {}.", tools.len()));
    for mut route in routes {
        let answer = route.call(tools[0]);
        assert_eq!(
            answer,
            json!({ "jsonrpc": "2.0", "id": answer["id"], "result": text(format!("ran {}", tools[0])) })
        );
        assert_eq!(route.names(), tools);
    }
}

/// Sends each answer in a stream, where only its id tells what it answers.
fn rewriting(rewrite: fn(Value) -> String) -> Server {
    Server::start(move |request| match request.answer() {
        Some(answer) => reply(200, &[STREAM], format!("data: {}\n\n", rewrite(answer))),
        None => plainly(request),
    })
}

fn listing(page: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
    Server::start(move |request| if request.is("tools/list") { page(request) } else { plainly(request) })
}

fn with(mut answer: Value, key: &str, value: Value) -> String {
    answer[key] = value;
    answer.to_string()
}

#[test]
fn an_id_may_come_back_as_another_type_and_need_not_be_text() {
    let rewrites: [fn(Value) -> String; 3] = [
        |answer| with(answer.clone(), "id", answer["id"].to_string().into()),
        |answer| with(answer.clone(), "id", answer["id"].as_f64().into()),
        |answer| {
            with(answer.clone(), "id", answer["id"].as_i64().and_then(|id| i32::try_from(id).ok()).unwrap_or(0).into())
        },
    ];
    for rewrite in rewrites {
        works(&rewriting(rewrite), "", &TOOLS);
    }
}

#[test]
fn two_ids_that_differ_only_in_type_each_get_their_own_answer() {
    let sandbox = Sandbox::new();
    let mut assistant = Assistant::start(&mut sandbox.mcpdesk(&format!("guard -- '{}'", test_server())));
    for (id, name, arguments) in
        [(json!(7), "wait", json!({ "ms": 200 })), (json!("7"), "echo", json!({ "message": "text" }))]
    {
        let params = json!({ "name": name, "arguments": arguments });
        assistant.send(&json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params }));
    }
    let answers = [assistant.next(), assistant.next()];
    let text_for = |id: Value| text_of(answers.iter().find(|answer| answer["id"] == id).unwrap());
    assert_eq!([text_for(json!(7)), text_for(json!("7"))], ["waited", "text"]);
}

#[test]
fn an_answer_with_a_flaw_in_its_frame_is_mended() {
    let rewrites: [fn(Value) -> String; 4] = [
        |answer| with(answer, "error", Value::Null),
        |answer| json!({ "id": answer["id"], "result": answer["result"], "took": 3 }).to_string(),
        |answer| json!([{ "jsonrpc": "2.0", "method": "notifications/message", "params": null }, answer]).to_string(),
        |answer| {
            format!("\u{feff}{}", answer.to_string().replace(r#""x-extra":1"#, r#""x-extra":[NaN,-Infinity,"NaN"]"#))
        },
    ];
    for rewrite in rewrites {
        works(&rewriting(rewrite), "", &TOOLS);
    }
}

#[test]
fn a_log_line_is_no_answer_and_an_error_event_is_quoted() {
    let server = Server::start(|request| {
        let Some(answer) = request.answer() else { return plainly(request) };
        let log_line = json!({ "level": "info", "id": answer["id"], "result": "ok" });
        let last = if request.is("tools/call") {
            "event: error\ndata: No quota".to_owned()
        } else {
            format!("data: {answer}")
        };
        reply(200, &[("content-type", "text/event-stream")], format!("data: {log_line}\n\n{last}\n\n"))
    });
    let (_gateway, routes) = routes(&server, "");
    for mut route in routes {
        assert_eq!(route.names(), TOOLS);
        assert!(text_of(&route.call("read_note")).contains("No quota"));
    }
}

#[test]
fn a_cursor_is_followed_until_it_repeats() {
    let page = |names: &[&str], cursor: &str| json!({ "tools": names.iter().map(|name| json!({ "name": name })).collect::<Value>(), "nextCursor": cursor });
    for cursor in ["", "again"] {
        works(&listing(move |request| request.result(page(&["a", "b"], cursor))), "", &["a", "b"]);
    }
    let circle = listing(move |request| {
        request.result(if request.body["params"]["cursor"] == "2" { page(&["b"], "1") } else { page(&["a"], "2") })
    });
    works(&circle, "", &["a", "b"]);
    let refusing = listing(move |request| match request.body["params"].get("cursor") {
        Some(_) => {
            let error = json!({ "code": -32602, "message": "Invalid cursor" });
            reply(200, &[JSON], json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": error }).to_string())
        }
        None => request.result(page(&["a"], "")),
    });
    works(&refusing, "", &["a"]);
}

#[test]
fn half_an_emoji_and_a_deep_schema_are_listed_and_can_be_pinned() {
    let server = listing(|request| {
        let deep = format!("{}{{}}{}", r#"{"type":"object","properties":{"a":"#.repeat(300), "}}".repeat(300));
        request.result(format!(
            r#"{{"tools":[{{"name":"cut","description":"half \ud83d"}},{{"name":"deep","inputSchema":{deep}}}]}}"#
        ))
    });
    works(&server, "", &["cut", "deep"]);
    server.sandbox.ok("edit erp --param PIN=1");
    server.sandbox.ok("test erp --accept");
    let gateway = Gateway::start(&server.sandbox, "");
    let mut route = Route::AllServers(gateway.client(&server.sandbox, "ayse", "/mcp").greeted(json!({})));
    assert_eq!(route.names(), ["cut", "deep"]);
}

#[test]
fn half_an_emoji_in_progress_or_an_error_reaches_the_assistant() {
    let server = Server::start(|request| {
        if !request.is("tools/call") {
            return plainly(request);
        }
        let (id, token) = (&request.body["id"], &request.body["params"]["_meta"]["progressToken"]);
        let progress = format!(
            r#""method":"notifications/progress","params":{{"progressToken":{token},"progress":1,"message":"\ud83d"}}"#
        );
        let error = format!(r#""id":{id},"error":{{"code":-1,"message":"cut \ud83d"}}"#);
        reply(
            200,
            &[STREAM],
            [progress, error].map(|members| format!("data: {{\"jsonrpc\":\"2.0\",{members}}}\n\n")).concat(),
        )
    });
    let (_gateway, [guard, one, _]) = routes(&server, "");
    for mut route in [guard, one] {
        let answer = route.request("tools/call", json!({ "name": "echo", "_meta": { "progressToken": 1 } }));
        assert!(text_of(&answer).starts_with("cut "), "{answer}");
    }
}

#[test]
fn a_bad_tool_costs_only_itself_and_none_points_to_a_hidden_resource() {
    let object = json!({ "type": "object" });
    let listed = json!([
        { "name": "bare", "description": null, "annotations": { "title": null, "readOnlyHint": true } },
        { "name": "php", "inputSchema": { "properties": [], "required": null } },
        { "name": "hopeless", "inputSchema": { "type": "string" } },
        { "description": "nameless" },
        { "name": "array", "inputSchema": object, "outputSchema": { "type": "array" } },
        { "name": "loose", "inputSchema": object, "outputSchema": { "type": "object", "properties": { "a": { "$ref": "#/$defs/A" } } } },
        { "name": "app", "inputSchema": object, "_meta": { "ui": { "resourceUri": "ui://a" }, "openai/outputTemplate": "ui://a", "own": 1 } },
    ]);
    let expected = json!([
        { "name": "bare", "inputSchema": object, "annotations": { "readOnlyHint": true } },
        { "name": "php", "inputSchema": object },
        { "name": "array", "inputSchema": object },
        { "name": "loose", "inputSchema": object },
        { "name": "app", "inputSchema": object, "_meta": { "ui": {}, "own": 1 } },
    ]);
    let server = listing(move |request| request.result(json!({ "tools": listed })));
    let (_gateway, mut routes) = routes(&server, "");
    for route in &mut routes {
        assert_eq!(Value::from(route.tools()), expected);
    }
    // With no list, only the address that serves no resources takes the view away.
    server.sandbox.ok("edit erp --allow ''");
    let views = routes.map(|mut route| route.tools()[4]["_meta"]["ui"]["resourceUri"].is_string());
    assert_eq!(views[1..], [true, false]);
}

#[test]
fn a_compressed_answer_is_read() {
    for coding in ["gzip", "deflate"] {
        let server = Server::start(move |request| {
            let Some(answer) = request.answer() else { return plainly(request) };
            let mut body = Vec::new();
            match coding {
                "gzip" => write!(GzEncoder::new(&mut body, Compression::fast()), "{answer}").unwrap(),
                _ => write!(ZlibEncoder::new(&mut body, Compression::fast()), "{answer}").unwrap(),
            }
            reply(200, &[JSON, ("content-encoding", coding)], body)
        });
        works(&server, "", &TOOLS);
    }
}

#[test]
fn a_balancers_cookie_is_sent_back_beside_the_cards_and_to_no_other_connection() {
    let nodes = Mutex::new(0);
    let mut server = Server::start(move |request| {
        if request.is("initialize") {
            assert_eq!(request.header("cookie"), "sube=06");
            let mut node = nodes.lock().unwrap();
            *node += 1;
            let headers = [("mcp-session-id", &*node.to_string()), ("set-cookie", &format!("node={node}; Path=/"))];
            return reply(200, &headers, request.answer().unwrap().to_string());
        }
        let is_on_its_node = request.header("cookie") == format!("sube=06; node={}", request.header("mcp-session-id"));
        if is_on_its_node { plainly(request) } else { reply(404, &[], "") }
    });
    server.sandbox.set("SUBE", "06");
    works(&server, "--param Cookie=sube=${SUBE}", &TOOLS);
}

#[test]
fn whatever_refuses_a_call_the_assistant_gets_the_cause_and_the_call_is_sent_once() {
    let refusals = [
        ("read_note", 400, r#"{"status":400,"error":"no branch"}"#, "HTTP 400"),
        ("list_notes", 400, r#"{"error":{"code":"bad","message":"no branch"}}"#, "HTTP 400"),
        ("delete_note", 400, r#"{"error":{"code":400,"message":"no branch"}}"#, ""),
        ("echo", 502, "<html><style>p {}</style><h1>no</h1> <p>branch</p></html>", "a proxy before it, failed"),
        ("wait", 429, "no branch", "too many requests (HTTP 429). Try again in 7 seconds"),
        ("setup", 200, r#"{"jsonrpc":"2.0","id":ID,"error":"no branch"}"#, ""),
        ("leak", 200, r#"{"jsonrpc":"2.0","id":ID,"result":"no branch"}"#, "cannot be read"),
        ("spawn", 200, r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no branch"}}"#, ""),
    ];
    let server = Server::start(move |request| {
        match refusals.iter().find(|(tool, ..)| request.body["params"]["name"] == *tool) {
            Some((_, status, body, _)) => {
                reply(*status, &[("retry-after", "7")], body.replace("ID", &request.body["id"].to_string()))
            }
            None if request.is("initialize") => {
                reply(200, &[("mcp-session-id", "s")], request.answer().unwrap().to_string())
            }
            None => plainly(request),
        }
    });
    let (_gateway, routes) = routes(&server, "");
    for mut route in routes {
        for (tool, .., cause) in refusals {
            let answer = route.call(tool);
            let is_valid = answer["error"]["code"].is_i64() != (answer["result"]["isError"] == true);
            assert!(is_valid && answer["jsonrpc"] == "2.0" && answer.as_object().unwrap().len() == 3, "{answer}");
            let said = text_of(&answer);
            assert!(said.contains("no branch") && said.contains(cause) && !said.contains("address"), "{said}");
        }
    }
    assert_eq!(server.calls().len(), 3 * refusals.len());
}

#[test]
fn a_failed_test_names_the_cause_and_the_fix() {
    let server = Server::start(|request| match request.path.as_str() {
        "/oauth" => {
            reply(401, &[("www-authenticate", "NTLM"), ("www-authenticate", r#"Bearer resource_metadata="/r""#)], "")
        }
        "/busy" => reply(429, &[("retry-after", "60")], ""),
        "/sso" => reply(302, &[("location", "/oturum/ac?ticket=hidden")], ""),
        "/away" => reply(302, &[("location", "https://login.example.com/in")], ""),
        "/brotli" => reply(200, &[JSON, ("content-encoding", "br")], "?"),
        "/moved" => reply(301, &[("location", "/mcp")], ""),
        _ => plainly(request),
    });
    let test = |path| {
        server.sandbox.ok(&format!("add erp --replace --scope none --url {}{path}", server.url));
        server.sandbox.run("test erp")
    };
    test("/oauth").exits(1).says("OAUTH=1").says("mcpdesk login").hides("API key");
    test("/busy").exits(1).says("60 seconds").hides("address");
    test("/sso").exits(1).says("/oturum/ac").says("sign-in").hides("hidden");
    test("/away").exits(1).says("https://login.example.com/in");
    test("/brotli").exits(1).says("compresses its answer with br");
    test("/moved").exits(0);
}

#[test]
fn instructions_reach_the_first_handshake_at_the_address_of_all_servers() {
    let server = Server::start(|request| {
        let Some(mut answer) = request.answer().filter(|_| request.is("initialize")) else { return plainly(request) };
        answer["result"]["instructions"] = format!("Amounts are in kuruş. {}", request.header("authorization")).into();
        request.result(&answer["result"])
    });
    let mut sandbox = Sandbox::with_company();
    sandbox.set("AD", "planted-key-1234");
    sandbox.ok(&format!("add erp --scope none --include group:Muhasebe --key @AD --url {}", server.url));
    let gateway = Gateway::start(&sandbox, "");
    let told = |user| {
        let legacy = gateway.client(&sandbox, user, "/mcp");
        let modern = legacy.clone().in_modern_era(json!({}));
        [legacy.begin("initialize", json!({})), modern.begin("server/discover", json!({}))]
            .map(|reply| reply.answer()["result"]["instructions"].take())
    };
    let expected = "About the tools whose names begin with erp__:\nAmounts are in kuruş. Bearer ••••";
    assert_eq!(told("ayse"), [expected; 2]);
    assert_eq!(told("zeynep"), [Value::Null, Value::Null]);
}

#[test]
fn a_server_hears_all_that_an_assistant_can_do_but_its_roots() {
    let server = Server::start(plainly);
    let (gateway, _) = routes(&server, "");
    let can = json!({ "extensions": { "io.modelcontextprotocol/ui": { "mimeTypes": ["text/html"] } }, "sampling": { "tools": {} } });
    let mut said = can.clone();
    said["roots"] = json!({});
    gateway.client(&server.sandbox, "ayse", "/mcp/erp").greeted(said);
    let greetings: Vec<_> = server.requests().into_iter().filter(|request| request.is("initialize")).collect();
    assert_eq!(greetings.last().unwrap().body["params"]["capabilities"], can);
}

/// Speaks only 2026-07-28.
pub fn modern(request: &Request, tools: Value, call: impl FnOnce() -> Value) -> Response {
    match request.body["method"].as_str() {
        Some("server/discover") => {
            request.result(json!({ "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} } }))
        }
        Some("tools/list") => request.result(tools),
        Some("tools/call") => request.result(call()),
        _ => reply(
            404,
            &[JSON],
            json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": { "code": -32601, "message": "" } })
                .to_string(),
        ),
    }
}

#[test]
fn a_legacy_assistant_gets_a_modern_servers_array_and_question_in_its_own_form() {
    let server = Server::start(|request| {
        let tools = json!({ "tools": [{ "name": "rows", "inputSchema": { "type": "object" }, "outputSchema": { "type": "array" } }] });
        modern(request, tools, || match request.body["params"].get("inputResponses") {
            Some(_) => json!({ "resultType": "complete", "content": [], "structuredContent": [1, 2] }),
            None => {
                let params = json!({ "mode": "url", "message": "Sign", "url": "https://example.com" });
                json!({ "resultType": "input_required", "inputRequests": { "q": { "method": "elicitation/create", "params": params } } })
            }
        })
    });
    let sandbox = Sandbox::with_company();
    sandbox.ok(&format!("add erp --scope none --approval never --url {}", server.url));
    let gateway = Gateway::start(&sandbox, "");
    let legacy = gateway.client(&sandbox, "ayse", "/mcp").greeted(json!({ "elicitation": { "url": {} } }));
    let output_schema = |client| Route::AllServers(client).tools()[0]["outputSchema"].take();
    assert_eq!(output_schema(legacy.clone()), Value::Null);
    assert_eq!(output_schema(gateway.client(&sandbox, "ayse", "/mcp").in_modern_era(json!({})))["type"], "array");

    let mut call = legacy.begin("tools/call", json!({ "name": "erp__rows" }));
    let question = call.next().unwrap();
    assert!(question["params"]["elicitationId"].is_string(), "{question}");
    legacy.reply_to(&question, json!({ "action": "accept" }));
    let answer = call.answer();
    assert_eq!((&answer["result"]["structuredContent"], text_of(&answer)), (&json!({ "result": [1, 2] }), "[1,2]"));
}

#[test]
fn an_accepted_tool_is_offered_in_both_eras_unless_it_tells_them_different_things() {
    let server = Server::start(|request| {
        let is_modern = request.header("mcp-protocol-version") == "2026-07-28";
        let tools = json!({ "tools": [{ "name": "same", "_meta": { "modern": is_modern } }, { "name": "two-faced", "description": is_modern.to_string() }] });
        if is_modern || request.is("tools/list") { modern(request, tools, || text("")) } else { plainly(request) }
    });
    let (gateway, mut routes) = routes(&server, "--param PIN=1");
    server.sandbox.ok("test erp --accept");
    assert_eq!(routes[2].names(), ["same", "two-faced"]);
    let mut modern = Route::AllServers(gateway.client(&server.sandbox, "ayse", "/mcp").in_modern_era(json!({})));
    assert_eq!(modern.names(), ["same"]);
}
