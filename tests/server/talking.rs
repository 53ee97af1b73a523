//! The test server with `--talk legacy` or `--talk modern`: one era only, with progress, a question of its own and a changing list.

use std::io::{Lines, StdinLock};

use serde_json::{Value, json};

use crate::answers::text;

fn say(message: Value) {
    println!("{message}");
}

pub fn serve(is_modern: bool) {
    let mut lines = std::io::stdin().lines();
    let mut description = std::fs::read_to_string("description").unwrap_or_default();
    while let Some(request) = next(&mut lines) {
        let (Some(id), params) = (request.get("id"), &request["params"]) else { continue };
        let has_meta = params["_meta"]["io.modelcontextprotocol/protocolVersion"].is_string();
        let question = json!({ "method": "elicitation/create", "params": { "message": "Which city?", "requestedSchema": { "type": "object" } } });
        let city = json!({ "type": "object", "properties": { "city": { "type": "string", "x-mcp-header": "City" } } });
        let result = match (request["method"].as_str().unwrap_or_default(), params["name"].as_str()) {
            _ if has_meta != is_modern => None,
            ("initialize", _) => Some(
                json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": { "name": "talker" } }),
            ),
            ("server/discover", _) => {
                Some(json!({ "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} } }))
            }
            ("subscriptions/listen", _) => continue,
            ("tools/list", _) => Some(json!({ "cacheScope": "public", "tools": [
                { "name": "ask" }, { "name": "change" }, { "name": "odd.name", "description": description }, { "name": "route", "inputSchema": city },
            ] })),
            (_, Some("change")) => {
                description.push('!');
                say(json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed" }));
                Some(text("changed"))
            }
            (_, Some("ask")) if params["requestState"] == "theirs" => {
                Some(text(&params["inputResponses"]["q"]["content"]["city"]))
            }
            (_, Some("ask")) if is_modern => Some(
                json!({ "resultType": "input_required", "inputRequests": { "q": question }, "requestState": "theirs" }),
            ),
            (_, Some("ask")) => {
                say(json!({ "jsonrpc": "2.0", "id": id, "method": question["method"], "params": question["params"] }));
                Some(text(&next(&mut lines).unwrap()["result"]["content"]["city"]))
            }
            (_, name) => {
                let token = params["_meta"].get("progressToken").into_iter();
                for token in token {
                    say(
                        json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": { "progressToken": token, "progress": 1 } }),
                    );
                }
                name.map(|name| text(format!("ran {name}")))
            }
        };
        say(match result {
            Some(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            None => json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "Method not found" } }),
        });
    }
}

fn next(lines: &mut Lines<StdinLock<'static>>) -> Option<Value> {
    serde_json::from_str(&lines.next()?.ok()?).ok()
}
