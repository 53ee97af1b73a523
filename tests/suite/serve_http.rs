//! `mcpdesk serve --http`: who gets in, both eras, and what one user can do to another.

use serde_json::{Value, json};

use crate::http_server::{Server, plainly, reply};
use crate::in_process::database;
use crate::support::assistant::{pid, text_of, yes};
use crate::support::gateway::{Client, Gateway};
use crate::support::{PROJECT, Sandbox, eventually, test_server};

fn company(flags: &str, server: &str) -> Sandbox {
    let sandbox = Sandbox::with_company();
    sandbox.ok(&format!(
        "add a --scope none {flags} --env CALLS={} -- {} {server}",
        sandbox.path("calls").display(),
        test_server()
    ));
    sandbox
}

fn asking() -> Value {
    json!({ "elicitation": {} })
}

#[test]
fn only_a_valid_token_from_our_own_site_gets_in() {
    let sandbox = company("", "");
    let gateway = Gateway::start(&sandbox, "--rate 5 --host mcp.example.com");
    let ayse = gateway.client(&sandbox, "ayse", "/mcp").in_modern_era(json!({}));
    let status = |client: &Client| client.begin("server/discover", json!({})).status;
    assert_eq!(Client::new(&gateway.address, "/health", "").send("GET", "").status, 200);
    let others = [
        ("Authorization", "Bearer wrong"),
        ("Host", "evil.example"),
        ("Origin", "https://evil.example"),
        ("Origin", "null"),
        ("Host", "mcp.example.com"),
    ];
    assert_eq!(others.map(|(name, value)| status(&ayse.with(name, value))), [401, 403, 403, 403, 200]);
    assert_eq!([(); 5].map(|()| status(&ayse)), [200, 200, 200, 200, 429]);
    let mehmet = gateway.client(&sandbox, "mehmet", "/mcp").in_modern_era(json!({}));
    assert_eq!(status(&mehmet), 200);
    sandbox.assert_nowhere(&mehmet.header("Authorization")[7..]);
    database(&sandbox).execute("UPDATE tokens SET expires_at = 1", []).unwrap();
    assert_eq!(status(&mehmet), 401);
    sandbox.ok("token list").says("expired");

    sandbox.run("serve --http 127.0.0.1:0").exits(2).says("already running");
    sandbox.ok("serve --stop").says("has stopped");
    sandbox.refused("serve --http 0.0.0.0:0").says("unencrypted");
    sandbox.refused("serve --http 0.0.0.0:0 --behind-proxy").says("host name");
}

#[test]
fn the_next_call_on_an_open_connection_is_refused_and_never_reaches_the_server() {
    let sandbox = company("", "");
    let gateway = Gateway::start(&sandbox, "");
    let [ayse, mehmet, zeynep] =
        ["ayse", "mehmet", "zeynep"].map(|user| gateway.client(&sandbox, user, "/mcp/a").greeted(json!({})));
    let (mut news, mut ended) = (ayse.send("GET", ""), mehmet.send("GET", ""));
    assert_eq!(text_of(&ayse.call("read_note", json!({}))), "ran read_note");
    sandbox.ok("edit a --exclude user:ayse");
    assert_eq!(ayse.call("delete_note", json!({}))["error"]["code"], -32602);
    assert_eq!(news.next().unwrap()["method"], "notifications/tools/list_changed");
    sandbox.ok("token revoke mehmet");
    sandbox.ok("user disable zeynep");
    sandbox.ok("user enable zeynep");
    assert_eq!(
        [mehmet, zeynep].map(|client| client.begin("tools/call", json!({ "name": "delete_note" })).status),
        [401, 401]
    );
    while ended.next().is_some() {}
    assert!(!sandbox.read("calls").contains("delete_note") && !sandbox.read("calls").contains("mcpd_"));
}

#[test]
fn another_users_session_or_approval_is_useless() {
    let sandbox = company("--approval ask --param SHARED=1", "");
    let gateway = Gateway::start(&sandbox, "");
    let [ayse, mehmet] = ["ayse", "mehmet"].map(|user| gateway.client(&sandbox, user, "/mcp"));
    let (hers, his) = (ayse.clone().greeted(asking()), mehmet.clone().greeted(asking()));
    assert_eq!(his.with("Mcp-Session-Id", hers.header("Mcp-Session-Id")).begin("tools/list", json!({})).status, 404);
    let mut call = hers.begin("tools/call", json!({ "name": "a__delete_note" }));
    let question = call.next().unwrap();
    his.reply_to(&question, yes());
    hers.reply_to(&question, json!({ "action": "decline" }));
    assert!(text_of(&call.answer()).contains("declined"));

    let [ayse, mehmet] = [ayse, mehmet].map(|client| client.in_modern_era(asking()));
    let state = ayse.call("a__echo", json!({ "message": "a" }))["result"]["requestState"].take();
    let retry = |client: &Client| {
        let params = json!({ "name": "a__echo", "arguments": { "message": "a" }, "requestState": state, "inputResponses": { "mcpdesk-approval": yes() } });
        client.begin("tools/call", params).answer()["result"]["resultType"].take()
    };
    assert_eq!([retry(&mehmet), retry(&ayse), retry(&ayse)], ["input_required", "complete", "input_required"]);
    assert_eq!(sandbox.read("calls").matches("tools/call").count(), 1);
}

#[test]
fn progress_and_a_servers_own_question_pass_between_any_two_eras() {
    for era in ["legacy", "modern"] {
        let sandbox = company("", &format!("--talk {era}"));
        let gateway = Gateway::start(&sandbox, "");
        let client = gateway.client(&sandbox, "ayse", "/mcp/a");
        let (legacy, modern) = (client.clone().greeted(asking()), client.in_modern_era(asking()));
        let answer = json!({ "action": "accept", "content": { "city": 35 } });
        let mut call = legacy.begin("tools/call", json!({ "name": "ask" }));
        legacy.reply_to(&call.next().unwrap(), answer.clone());
        assert_eq!(text_of(&call.answer()), "35", "{era}");

        let asked = modern.call("ask", json!({}))["result"].take();
        let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
        let retry = json!({ "name": "ask", "requestState": asked["requestState"], "inputResponses": { key: answer } });
        assert_eq!(text_of(&modern.begin("tools/call", retry).answer()), "35", "{era}");
        for client in [&legacy, &modern] {
            let mut call =
                client.begin("tools/call", json!({ "name": "odd.name", "_meta": { "progressToken": "mine" } }));
            assert_eq!(
                (call.next().unwrap()["params"]["progressToken"].take(), call.answer()["id"].take()),
                (json!("mine"), json!(1))
            );
        }

        assert_eq!(modern.begin("tools/list", json!({})).answer()["result"]["cacheScope"], "private");
        let routed = |city: &str| {
            modern
                .with("Mcp-Param-City", city)
                .begin("tools/call", json!({ "name": "route", "arguments": { "city": "Van" } }))
                .status
        };
        assert_eq!([routed("Van"), routed("Rize"), modern.begin("ping", json!({})).status], [200, 400, 404]);
        let mut news = modern.begin("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
        assert_eq!(news.next().unwrap()["method"], "notifications/subscriptions/acknowledged");
        modern.call("change", json!({}));
        assert_eq!(news.next().unwrap()["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], 1);
    }
}

#[test]
fn each_user_has_a_process_up_to_the_cap_unless_the_card_is_shared() {
    let sandbox = company("", "");
    let gateway = Gateway::start(&sandbox, "--max-processes 2");
    let clients = ["ayse", "mehmet", "zeynep"].map(|user| gateway.client(&sandbox, user, "/mcp").greeted(json!({})));
    let pids = || clients.each_ref().map(|client| pid(&client.call("a__setup", json!({}))));
    let [first, second, third] = pids();
    assert!(first != second && second != third);
    #[cfg(target_os = "linux")]
    assert_eq!(gateway.servers().len(), 2);
    sandbox.ok("edit a --param SHARED=1");
    let [first, second, third] = pids();
    assert!(first == second && second == third);

    let call = std::thread::spawn({
        let client = clients[0].clone();
        move || client.begin("tools/call", json!({ "name": "a__wait", "arguments": { "ms": 20_000 } })).next()
    });
    eventually("the call arrives", || sandbox.read("calls").contains("wait"));
    let cancel =
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } }).to_string();
    clients[1].send("POST", &cancel);
    pids();
    assert!(!sandbox.read("calls").contains("cancelled"));
    clients[0].send("POST", &cancel);
    assert_eq!(call.join().unwrap(), None);
    eventually("the server is told", || sandbox.read("calls").contains("cancelled"));
}

#[test]
fn an_entry_via_the_gateway_holds_no_key_and_no_command() {
    let sandbox = company("--allow read_*", "");
    sandbox.ok("export --via https://mcp.example.com/mcp/ --user ayse").says("a: gateway");
    let entry = sandbox.servers(PROJECT)["a"].take();
    assert_eq!(
        (&entry["url"], &entry["headers"]["Authorization"]),
        (&json!("https://mcp.example.com/mcp/a"), &json!("Bearer ${MCPDESK_TOKEN}"))
    );
    sandbox.ok("edit a --allow list_*").hides("File modified");
    sandbox.ok("token issue ayse");

    sandbox.ok("user disable ayse").says("revoked for good").hides("consider changing");
    sandbox.ok("user enable ayse");
    sandbox.refused("export --via http://mcp.example.com").says("https://");
    assert_eq!(
        sandbox
            .ok("token issue --group Muhasebe zeynep")
            .out
            .lines()
            .map(|line| line.split('\t').next().unwrap())
            .collect::<Vec<_>>(),
        ["ayse", "mehmet", "zeynep"]
    );
}

#[test]
fn a_shared_servers_question_and_last_words_reach_nobody() {
    let sandbox = company("--param SHARED=1", "--talk legacy");
    sandbox.ok(&format!("add b --scope none --param SHARED=1 -- {}", test_server()));
    let gateway = Gateway::start(&sandbox, "");
    let client = gateway.client(&sandbox, "ayse", "/mcp").in_modern_era(asking());
    assert_eq!(text_of(&client.call("a__ask", json!({}))), "null");
    assert_eq!(text_of(&client.call("b__crash", json!({}))), "b: The server closed the connection before it answered.");
}

#[test]
fn the_log_says_why_a_server_did_not_start_and_a_mended_card_works_at_once() {
    let sandbox = company("--env KEY=@UNSET", "");
    let gateway = Gateway::start(&sandbox, "");
    let ayse = gateway.client(&sandbox, "ayse", "/mcp").greeted(json!({}));
    assert!(text_of(&ayse.call("a__echo", json!({ "message": "hi" }))).contains("UNSET"));
    sandbox.ok("edit a --unset ENV.KEY");
    assert_eq!(text_of(&ayse.call("a__echo", json!({ "message": "hi" }))), "hi");
    eventually("the cause is logged", || sandbox.ok("log --outcome failed").out.contains("UNSET is not set"));
}

#[test]
fn a_token_that_is_no_longer_valid_is_logged_once_and_a_made_up_one_never() {
    let sandbox = company("", "");
    let gateway = Gateway::start(&sandbox, "");
    let [ayse, mehmet] = ["ayse", "mehmet"].map(|user| gateway.client(&sandbox, user, "/mcp"));
    sandbox.ok("user disable ayse");
    database(&sandbox).execute("UPDATE tokens SET expires_at = 1 WHERE NOT revoked", []).unwrap();
    for client in [&ayse, &mehmet, &ayse, &mehmet, &ayse.with("Authorization", "Bearer made-up")] {
        assert_eq!(client.begin("ping", json!({})).status, 401);
    }
    assert_eq!(
        logged(&sandbox),
        [
            "ayse|||denied|Token 1 was used after it was revoked.",
            "mehmet|||denied|Token 2 has expired. Issue a new one."
        ]
    );
}

#[test]
fn a_request_whose_token_is_revoked_while_its_body_arrives_is_refused() {
    let sandbox = company("", "");
    let gateway = Gateway::start(&sandbox, "");
    let ayse = gateway.client(&sandbox, "ayse", "/mcp").in_modern_era(json!({}));
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "a__read_note", "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {},
    } } });
    let ayse = ayse.with("Mcp-Method", "tools/call").with("Mcp-Name", "a__read_note");
    let reply = ayse.send_after("POST", &call.to_string(), || _ = sandbox.ok("token revoke ayse"));
    assert!(text_of(&reply.answer()).contains("no longer valid") && !sandbox.read("calls").contains("tools/call"));
}

#[test]
fn a_person_with_too_many_sessions_loses_their_oldest_and_nobody_elses() {
    let sandbox = company("", "");
    let gateway = Gateway::start(&sandbox, "");
    let his = gateway.client(&sandbox, "mehmet", "/mcp").greeted(json!({}));
    let ayse = gateway.client(&sandbox, "ayse", "/mcp");
    let hers: Vec<_> = (0..65).map(|_| ayse.clone().greeted(json!({}))).collect();
    assert_eq!([&his, &hers[0], &hers[1]].map(|client| client.begin("ping", json!({})).status), [200, 404, 200]);
}

fn logged(sandbox: &Sandbox) -> Vec<String> {
    sandbox.ok("serve --stop");
    let log = sandbox.ok("log --json").json();
    let line =
        |call: &Value| ["user", "server", "tool", "outcome", "reason"].map(|key| call[key].as_str().unwrap()).join("|");
    log["calls"].as_array().unwrap().iter().rev().map(line).collect()
}

#[test]
fn a_connection_that_is_withheld_or_fails_is_logged_once_with_its_cause() {
    let sandbox = company("--exclude user:mehmet --env KEY=@UNSET", "");
    let gateway = Gateway::start(&sandbox, "");
    let [ayse, mehmet] = ["ayse", "mehmet"].map(|user| gateway.client(&sandbox, user, "/mcp/a"));
    for client in [&ayse, &mehmet, &ayse, &mehmet] {
        assert!(client.begin("initialize", json!({})).answer()["error"].is_object());
    }
    gateway.client(&sandbox, "zeynep", "/mcp").greeted(json!({})).begin("tools/list", json!({})).answer();
    let [first, second, third] = logged(&sandbox).try_into().unwrap();
    assert!(first.starts_with("ayse|a||failed|") && first.contains("UNSET is not set"), "{first}");
    assert_eq!([second, third], ["mehmet|a||denied|Exclude: user mehmet.".to_owned(), first.replace("ayse", "zeynep")]);
}

#[test]
fn the_log_has_the_cause_of_a_lost_call_and_none_of_the_servers_words() {
    let erp = Server::start(|request| match request.body["method"].as_str() {
        Some("tools/call") => reply(401, &[], request.body.to_string()),
        _ => plainly(request),
    });
    let sandbox = company("", "");
    sandbox.ok(&format!("add erp --scope none --url {}", erp.url));
    sandbox.ok(&format!("add asks --scope none --approval ask -- {}", test_server()));
    let gateway = Gateway::start(&sandbox, "");
    let ayse = gateway.client(&sandbox, "ayse", "/mcp").greeted(json!({}));
    assert!(text_of(&ayse.call("erp__echo", json!({ "message": "private" }))).contains("private"));
    assert!(text_of(&ayse.call("a__crash", json!({}))).contains("cheese"));
    ayse.call("asks__read_note", json!({}));
    let status = if cfg!(windows) { "exit code: 3" } else { "exit status: 3" };
    let expected = [
        "ayse|erp|echo|failed|The server refused the credentials (HTTP 401). Check the API key.",
        &format!("ayse|a|crash|failed|The server stopped ({status})."),
        "ayse|asks|read_note|declined|The card asks for approval, and this assistant cannot ask the user.",
    ];
    assert_eq!(logged(&sandbox), expected);
}

#[test]
fn a_path_names_a_server_only_as_it_is_written() {
    let sandbox = company("", "");
    let gateway = Gateway::start(&sandbox, "");
    let discover =
        |path| gateway.client(&sandbox, "ayse", path).in_modern_era(json!({})).begin("server/discover", json!({}));
    for (path, is_found) in [("/mcp//", true), ("/mcp/a/", true), ("/mcp/%61", false), ("/mcp/%ff", false)] {
        assert_eq!(discover(path).answer()["result"].is_object(), is_found, "{path}");
    }
    assert_eq!(Client::new(&gateway.address, "/mcp/%ff", "wrong").send("POST", "{}").status, 401);
}
