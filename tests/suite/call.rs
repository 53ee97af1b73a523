//! `mcpdesk call`

use serde_json::json;

use crate::support::{Sandbox, test_server};

fn company(flags: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_company();
    sandbox.set("KEY", "planted-secret");
    let variables = format!("--env API_TOKEN=@KEY --env 'CALLS={}'", sandbox.path("calls").display());
    let limits = "--allow 'echo;read_note;leak' --include group:Muhasebe=echo";
    sandbox.ok(&format!("add own --scope none {limits} {variables} {flags} -- {}", test_server()));
    sandbox
}

#[test]
fn a_call_is_made_under_the_users_limits_and_logged_as_a_trial() {
    let sandbox = company("");
    assert_eq!(sandbox.ok(r#"call own echo --user ayse --args '{"message": "çağrı"}'"#).out, "çağrı\n");
    sandbox.ok("call own read_note").says("ran read_note");
    let calls = sandbox.ok("log --json").json()["calls"].take();
    assert_eq!([&calls[1]["user"], &calls[1]["outcome"]], [&json!("ayse"), &json!("ok")]);
    assert!(calls[1]["tried_by"].is_string());
    sandbox.ok("log").hides("open to all");
}

#[test]
fn a_call_that_the_card_does_not_give_never_reaches_the_server() {
    let sandbox = company("");
    for line in ["own read_note --user ayse", "own echo --user zeynep", "own delete_note"] {
        assert_eq!(sandbox.run(&format!("call {line} --json")).exits(1).json()["outcome"], "denied");
    }
    sandbox.ok("disable own");
    sandbox.run("call own read_note --user ayse").exits(1);
    assert_eq!(sandbox.read("calls"), "");
}

#[test]
fn a_card_that_asks_needs_a_yes() {
    let sandbox = company("--approval ask");
    sandbox.run("call own read_note").exits(2).says("--yes");
    assert_eq!(sandbox.read("calls"), "");
    sandbox.ok("call own read_note --yes");
}

#[test]
fn arguments_arrive_as_typed_and_the_key_never_comes_back() {
    let sandbox = company("");
    sandbox.ok(r#"call own echo --args '{"message": "a", "id": 12345678901234567890123}'"#);
    assert!(sandbox.read("calls").contains("12345678901234567890123"));
    sandbox.refused("call own echo --args [1]").says("JSON object");
    sandbox.run("call own leak").exits(1).says("bad key").hides("planted");
    sandbox.run("call own leak --json").exits(1).hides("planted");
}
