//! All about one person, a newcomer and a leaver.

use serde_json::json;

use crate::support::{Sandbox, test_server};

fn company() -> Sandbox {
    let sandbox = Sandbox::with_company();
    sandbox.ok("group add Stajyer");
    let rows = "--include group:Muhasebe=read_* --include user:ayse=echo --exclude group:Stajyer=echo";
    sandbox.ok(&format!("add own --scope none {rows} -- {}", test_server()));
    sandbox.ok("add payroll --scope none --include user:zeynep -- server");
    sandbox.ok("test own");
    sandbox
}

#[test]
fn user_get_prints_groups_tools_reasons_tokens_files_calls_and_history() {
    let sandbox = company();
    sandbox.ok("token issue ayse");
    sandbox.ok("export --user ayse");
    sandbox.ok("call own read_note --user ayse");
    sandbox.ok("call own read_note --user mehmet");
    let all = sandbox.ok("user get AYSE --json").json();
    assert_eq!(all["user"]["groups"], json!(["Muhasebe"]));
    assert_eq!([&all["servers"][0]["name"], &all["servers"][0]["allowed"]], [&json!("own"), &json!(true)]);
    for part in ["tokens", "files", "calls", "history"] {
        assert_eq!(all[part].as_array().unwrap().len(), 1, "{part}");
    }
    sandbox.ok("user get ayse").says("read_note, echo").says("Muhasebe").says(".mcp.json");
    assert_eq!(sandbox.ok("group get Muhasebe --json").json()["calls"].as_array().unwrap().len(), 2);
    sandbox.refused("user get nobody");
}

#[test]
fn a_groups_history_has_who_joined_and_who_left() {
    let sandbox = company();
    sandbox.ok("user edit zeynep --group Muhasebe");
    sandbox.ok("user offboard mehmet");
    sandbox.ok("user edit ayse --name Ayşe");
    let history = sandbox.ok("group get Muhasebe --json").json()["history"].take();
    let labels: Vec<_> = history.as_array().unwrap().iter().map(|event| event["name"].as_str().unwrap()).collect();
    assert_eq!(labels, ["mehmet", "zeynep", "mehmet", "ayse", "Muhasebe"]);
}

#[test]
fn the_same_access_is_the_same_and_no_more() {
    let sandbox = company();
    sandbox.ok("user add newcomer --like ayse").says("newcomer");
    sandbox.ok("user edit zeynep --like ayse");
    for user in ["newcomer", "zeynep"] {
        sandbox.ok(&format!("can {user} own echo"));
        sandbox.ok(&format!("can {user} own read_note"));
        sandbox.run(&format!("can {user} own delete_note")).exits(1);
        sandbox.run(&format!("can {user} payroll")).exits(1);
    }
}

#[test]
fn the_same_access_brings_the_models_exclude_rows_and_keeps_the_users_own() {
    let sandbox = company();
    sandbox.ok("edit own --exclude user:ayse=read_note --exclude user:zeynep=echo");
    sandbox.ok("user edit zeynep --like ayse");
    sandbox.run("can zeynep own read_note").exits(1);
    sandbox.run("can zeynep own echo").exits(1);
}

#[test]
fn a_leaver_who_is_made_active_again_gets_nothing_back() {
    let sandbox = company();
    sandbox.ok("user edit ayse --group Stajyer");
    sandbox.ok("token issue ayse");
    sandbox.ok("user offboard ayse");
    sandbox.ok("token list").says("revoked");
    sandbox.ok("user enable ayse");
    sandbox.run("can ayse own").exits(1);
    assert_eq!(sandbox.ok("user get ayse --json").json()["user"]["groups"], json!(["Stajyer"]));
}

#[test]
fn the_same_access_takes_nobody_out_of_a_group_that_is_excluded() {
    let sandbox = company();
    sandbox.ok("user edit zeynep --group Stajyer");
    sandbox.ok("user edit zeynep --like ayse");
    sandbox.run("can zeynep own echo").exits(1);
}

#[test]
fn the_same_access_as_oneself_under_a_new_name_loses_nothing() {
    let sandbox = company();
    sandbox.ok("user edit ayse --rename ayse2 --like ayse");
    sandbox.ok("can ayse2 own echo");
}
