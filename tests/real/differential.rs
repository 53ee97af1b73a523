//! What the official client gets from a real server directly, it gets through the guard, `/mcp/CODE` and `/mcp`,
//! in both protocol eras. Each difference that is allowed for here is in the manual.

use serde_json::{Value, json};

use crate::rig::{SCRIPTS, sealed};
use crate::support::{Sandbox, rig_folder};

const URL: &str = "http://127.0.0.1:8931/mcp";
const MODERN: &str = "2026-07-28";

enum Reached {
    Stdio,
    Http,
    Sse,
}

/// Gives whether the server itself speaks the modern era.
#[track_caller]
fn compare(reached: Reached, command: &str, calls: Value) -> bool {
    let sandbox = Sandbox::with_company();
    sandbox.write("project/not.txt", "İzmir");
    let command = command.replace("@rig", rig_folder().to_str().unwrap()).replace("@sdk", &format!("{SCRIPTS}/sdk"));
    let words = |line: &str| json!(line.split(' ').collect::<Vec<_>>());
    let (flags, direct, start) = match reached {
        Reached::Stdio => (format!("-- {command}"), json!({ "command": words(&command) }), "true"),
        Reached::Http => (format!("--url {URL}"), json!({ "url": URL }), &*command),
        Reached::Sse => (format!("--url {URL} --sse"), json!({ "url": URL, "sse": true }), &*command),
    };
    sandbox.ok(&format!("add erp --scope none --approval never {flags}"));
    let served = |user, path| json!({ "url": format!("http://127.0.0.1:8443{path}"), "token": sandbox.ok(&format!("token issue {user}")).out.trim() });
    let mut routes = json!({
        "direct": direct,
        "guard": { "command": words(&format!("mcpdesk guard erp {flags}")) },
        "one": served("ayse", "/mcp/erp"),
        "all": served("mehmet", "/mcp"),
    });
    routes["all"]["prefix"] = "erp__".into();
    let script = format!(
        "git init -q; {start} >/dev/null & server=$!; mcpdesk serve --http 8443 >/dev/null & \
         $RIG/sdk/client.mjs '{routes}' '{calls}'; seen=$?; mcpdesk serve --stop >/dev/null; kill $server 2>/dev/null; exit $seen"
    );
    let seen = sealed(&sandbox, &script).exits(0).json();

    for era in ["legacy", "auto"] {
        let direct = &seen[era]["direct"];
        assert!(
            direct["tools"][0].is_object() && direct["calls"].as_object().unwrap().values().any(is_success),
            "{direct:#}"
        );
        assert_same(&seen[era]["guard"], direct, &format!("the guard, {era}"));
        for (route, expected) in [("one", direct.clone()), ("all", among_all(direct.clone()))] {
            let got = seen[era][route].clone();
            assert_eq!(got["protocol"] == MODERN, era == "auto");
            assert_same(&in_any_era(got), &in_any_era(expected), &format!("{route}, {era}"));
        }
    }
    seen["auto"]["direct"]["protocol"] == MODERN
}

fn is_success(result: &Value) -> bool {
    result["content"].is_array() && result["isError"] != true
}

#[track_caller]
fn assert_same(got: &Value, expected: &Value, route: &str) {
    let [got, expected] = [got, expected].map(|seen| {
        let mut seen = seen.clone();
        seen.sort_all_objects();
        format!("{seen:#}")
    });
    assert!(got == expected, "{route}:\n{}", similar::TextDiff::from_lines(&expected, &got).unified_diff());
}

/// `/mcp` offers tools alone, each under its server's code.
fn among_all(mut seen: Value) -> Value {
    seen.as_object_mut()
        .unwrap()
        .retain(|key, _| ["protocol", "instructions", "tools", "calls"].contains(&key.as_str()));
    for tool in seen["tools"].as_array_mut().unwrap() {
        tool["name"] = format!("erp__{}", tool["name"].as_str().unwrap()).into();
    }
    if let Some(text) = seen["instructions"].as_str() {
        seen["instructions"] = format!("About the tools whose names begin with erp__:\n{text}").into();
    }
    seen
}

/// The gateway speaks the assistant's era whatever the server speaks, and lets nothing be cached.
fn in_any_era(mut seen: Value) -> Value {
    seen["protocol"].take();
    // The modern era has no such member.
    for tool in seen["tools"].as_array_mut().unwrap() {
        tool.as_object_mut().unwrap().remove("execution");
    }
    if let Some(read) = seen.get_mut("firstResource").and_then(Value::as_object_mut) {
        read.retain(|key, _| key != "ttlMs" && key != "cacheScope");
    }
    seen
}

fn of_everything() -> Value {
    json!({
        "echo": { "message": "İzmir 😀" },
        "get-sum": { "a": "not a number" },
        "get-tiny-image": {},
        "get-structured-content": { "location": "Chicago" },
        "get-annotated-message": { "messageType": "error" },
        "get-resource-links": { "count": 2 },
        "trigger-long-running-operation": { "duration": 0.1, "steps": 2 },
        "trigger-sampling-request": { "prompt": "Merhaba" },
        "trigger-elicitation-request": {},
        "no-such-tool": {},
    })
}

fn of_erp() -> Value {
    json!({ "greet": { "city": "İzmir" }, "rows": {}, "fail": {}, "no-such-tool": {} })
}

#[test]
fn the_reference_server_on_stdio_and_http() {
    compare(Reached::Stdio, "mcp-server-everything stdio", of_everything());
    compare(Reached::Http, "PORT=8931 mcp-server-everything streamableHttp", of_everything());
}

#[test]
fn the_other_reference_servers_from_npm() {
    let files = json!({ "read_text_file": { "path": "not.txt" }, "list_allowed_directories": {}, "get_file_info": { "path": "/etc" } });
    compare(Reached::Stdio, "mcp-server-filesystem .", files);
    compare(Reached::Stdio, "@rig/sdk/node_modules/.bin/mcp-server-memory", json!({ "read_graph": {} }));
    let thought = json!({ "thought": "bir", "nextThoughtNeeded": false, "thoughtNumber": 1, "totalThoughts": 1 });
    compare(
        Reached::Stdio,
        "@rig/sdk/node_modules/.bin/mcp-server-sequential-thinking",
        json!({ "sequentialthinking": thought }),
    );
}

#[test]
fn the_reference_servers_from_pypi() {
    let times = json!({ "source_timezone": "Europe/Istanbul", "time": "09:00", "target_timezone": "UTC" });
    compare(
        Reached::Stdio,
        "@rig/python/bin/mcp-server-time",
        json!({ "convert_time": times, "get_current_time": {} }),
    );
    compare(Reached::Stdio, "@rig/python/bin/mcp-server-git", json!({ "git_status": { "repo_path": "." } }));
    let health = json!({ "url": "http://127.0.0.1:8443/health", "raw": true });
    compare(
        Reached::Stdio,
        "@rig/python/bin/mcp-server-fetch --ignore-robots-txt --allow-private-ips",
        json!({ "fetch": health }),
    );
}

#[test]
fn a_server_on_each_sdk_that_speaks_both_eras() {
    for command in ["@sdk/server.mjs", "@rig/python/bin/python -B @sdk/server.py", "@rig/rust/debug/sdk-server"] {
        assert!(compare(Reached::Http, command, of_erp()), "{command}");
    }
}

#[test]
fn a_server_on_the_go_sdk() {
    let command = "PATH=@rig/go/bin:$PATH GOTELEMETRY=off gopls mcp -listen 127.0.0.1:8931";
    compare(Reached::Sse, command, json!({ "go_search": { "query": "nothing" }, "no-such-tool": {} }));
}
