//! What the test server answers, on any transport.

use serde_json::{Value, json};

pub const TOOLS: [&str; 9] =
    ["read_note", "list_notes", "delete_note", "echo", "wait", "setup", "leak", "spawn", "crash"];

pub fn text(text: impl ToString) -> Value {
    json!({ "content": [{ "type": "text", "text": text.to_string() }] })
}

/// `None` for a notification. The tools come in two pages, the second behind an empty cursor.
pub fn answer(request: &Value, call: impl FnOnce(&str, &Value) -> Value) -> Option<Value> {
    let (id, params) = (request.get("id")?, &request["params"]);
    let listed = |names: &[&str]| names.iter().map(|name| json!({ "name": name, "x-extra": 1 })).collect::<Value>();
    let result = match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": { "tools": {}, "resources": {}, "prompts": {} },
            "serverInfo": { "name": "test", "version": "1" },
        }),
        "tools/list" if std::env::args().any(|argument| argument == "--many-tools") => {
            json!({ "tools": (0..=10_000).map(|number| json!({ "name": format!("t{number}") })).collect::<Value>() })
        }
        "tools/list" if std::env::args().any(|argument| argument == "--endless-pages") => {
            json!({ "tools": [], "nextCursor": id.to_string() })
        }
        "tools/list" if std::env::args().any(|argument| argument == "--described") => {
            let properties = json!({ "message": { "type": "string" }, "amount": { "type": "number" }, "urgent": { "type": "boolean" } });
            json!({ "tools": [
                { "name": "echo", "inputSchema": { "properties": properties, "required": ["message"] } },
                { "name": "read_note", "annotations": { "readOnlyHint": true } },
                { "name": "list_notes", "annotations": { "readOnlyHint": true } },
                { "name": "read_and_delete", "annotations": { "readOnlyHint": false } },
            ] })
        }
        "tools/list" if params["cursor"] == "" => json!({ "tools": listed(&TOOLS[3..]) }),
        "tools/list" => json!({ "tools": listed(&TOOLS[..3]), "nextCursor": "" }),
        "tools/call" => call(params["name"].as_str()?, &params["arguments"]),
        _ => json!({}),
    };
    Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
}
