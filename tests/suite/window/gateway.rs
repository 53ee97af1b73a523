use serde_json::json;
use slint::platform::Key;

use super::{Window, company_with_a_card};
use crate::support::gateway::{Client, Gateway};
use crate::support::{DATABASE, Sandbox, eventually, test_server};

#[test]
fn the_gateway_is_started_given_a_token_watched_and_stopped() {
    let mut sandbox = Sandbox::with_company();
    sandbox.variables = sandbox.environment();
    sandbox.ok(&format!("add own --scope none --allow echo -- {}", test_server()));
    let window = Window::turkish(&sandbox);
    window.click("go-gateway").fill("gateway-address", "0.0.0.0:0").press(Key::F2).shows("question-text", "şifresiz");
    window.press(Key::Escape).fill("gateway-address", "127.0.0.1:0").press(Key::F2);
    let state = window.label("gateway-state");
    let address = state.split("http://").nth(1).unwrap().split('/').next().unwrap();
    window.click("gateway-tab-1").click("token-issue").write("ayse").press(Key::Return);
    let client = Client::new(address, "/mcp", window.value("token-text").trim().strip_prefix("ayse\t").unwrap())
        .greeted(json!({}));
    client.call("own__echo", json!({ "message": "a" }));
    client.call("own__crash", json!({}));
    window.click("gateway-tab-2");
    eventually("the calls are logged", || window.press(Key::F5).rows("calls").len() == 2);
    assert_eq!(window.choose("call-outcome", 3).rows("calls").len(), 1);
    window.shows("call-detail", "izinli araçları");

    window.click("go-servers").shows("question-text", "bir daha gösterilemez");
    window.click("confirm").press(Key::Return).click("active").press(Key::F2).shows("table-row", "zeynep, own");
    window.press(Key::Escape).press(Key::Escape).click("alternative").click("go-gateway").click("gateway-tab-1");
    assert!(!window.has("token-text"));
    window.click("token-revoke").click("confirm");
    assert_eq!(client.begin("ping", json!({})).status, 401);
    window.click("gateway-tab-0").shows("server-load", "own, 2");
    assert_eq!(window.labels("chart-hour").iter().filter(|hour| hour.ends_with(":00")).count(), 8);
    window.click("gateway-switch").click("confirm").shows("gateway-state", "çalışmıyor");
}

#[test]
fn a_pinned_cards_tools_are_accepted() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("add own --scope none --param PIN=1 -- {}", test_server()));
    let window = Window::turkish(&sandbox);
    window.press(Key::Return).press(Key::F6).shows("tool-warnings", "read_note");
    assert!(!window.click("tools-accept").has("tool-warnings"));
    sandbox.ok("test own").hides("withheld");
}

#[test]
fn saved_tokens_are_not_asked_about_and_a_leavers_are_named_before_they_go() {
    let sandbox = Sandbox::with_company();
    let (window, file) = (Window::turkish(&sandbox), sandbox.path("tokens.xlsx"));
    window.click("go-gateway").click("gateway-tab-1").click("token-issue").write("ayse").press(Key::Return);
    window.click("token-excel").fill("answer", file.to_str().unwrap()).click("confirm").shows("status", "tokens.xlsx");
    window
        .click("go-users")
        .press(Key::Return)
        .click("person-active")
        .press(Key::F2)
        .shows("question-text", "iptal edilecek belirteç sayısı: 1");
    sandbox.ok("token list").says("valid");
}

#[test]
fn the_list_the_search_and_the_spreadsheet_reach_the_oldest_call() {
    let sandbox = company_with_a_card();
    let gateway = Gateway::start(&sandbox, "");
    gateway.client(&sandbox, "ayse", "/mcp").greeted(json!({})).call("own__crash", json!({}));
    sandbox.ok("serve --stop");
    let newer = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT 10000)
        INSERT INTO calls (at, user, server, tool, decision, reason, micros, outcome)
        SELECT at + n, user, server, 'echo', 'allow', '', micros, 'ok' FROM calls, numbers";
    rusqlite::Connection::open(sandbox.path(&format!("{DATABASE}.calls"))).unwrap().execute_batch(newer).unwrap();

    let (window, file) = (Window::turkish(&sandbox), sandbox.path("calls.csv"));
    window.click("go-gateway").click("gateway-tab-2").shows("calls-count", "10.001 kayıt");
    assert!(window.click("calls-row").press(Key::End).table("calls").last().unwrap().contains("| crash |"));
    window.click("excel").fill("answer", file.to_str().unwrap()).click("confirm");
    assert_eq!(sandbox.read("calls.csv").lines().count(), 1 + 10_001);
    assert_eq!(window.fill("calls-search", "crash").rows("calls").len(), 1);
}
