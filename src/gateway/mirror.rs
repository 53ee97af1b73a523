//! Arguments that a modern HTTP server wants repeated in headers, which its tools mark with `x-mcp-header`.

use base64::Engine;
use serde_json::Value;

use super::wire::{self, FromAssistant};

const MARK: &str = "x-mcp-header";

pub struct Mirror {
    header: String,
    /// A JSON pointer into the arguments.
    pointer: String,
}

/// `None` when a mark breaks the protocol's rules, and the tool must not be offered.
pub fn mirrors(schema: &Value) -> Option<Vec<Mirror>> {
    let mut found = Vec::new();
    collect(schema, Some(""), &mut found)?;
    Some(found)
}

/// `pointer` is `None` once the way from the root has left the chain of `properties`.
fn collect(schema: &Value, pointer: Option<&str>, found: &mut Vec<Mirror>) -> Option<()> {
    if let Value::Array(items) = schema {
        for item in items {
            collect(item, None, found)?;
        }
    }
    for (key, value) in schema.as_object().into_iter().flatten() {
        match key.as_str() {
            MARK => {
                let header =
                    value.as_str().filter(|name| reqwest::header::HeaderName::from_bytes(name.as_bytes()).is_ok())?;
                let is_primitive = matches!(schema["type"].as_str(), Some("string" | "integer" | "boolean"));
                let is_new = !found.iter().any(|known| known.header.eq_ignore_ascii_case(header));
                let pointer = pointer.filter(|pointer| !pointer.is_empty() && is_primitive && is_new)?;
                found.push(Mirror { header: header.to_owned(), pointer: pointer.to_owned() });
            }
            "properties" => {
                for (name, property) in value.as_object().into_iter().flatten() {
                    let deeper =
                        pointer.map(|pointer| format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")));
                    collect(property, deeper.as_deref(), found)?;
                }
            }
            // These hold data, not schemas.
            "default" | "const" | "enum" | "examples" => {}
            _ => collect(value, None, found)?,
        }
    }
    Some(())
}

impl Mirror {
    pub fn header_for(&self, arguments: &Value) -> Option<(String, String)> {
        let text = match arguments.pointer(&self.pointer)? {
            Value::String(text) => text.clone(),
            value @ (Value::Bool(_) | Value::Number(_)) => value.to_string(),
            _ => return None,
        };
        Some((format!("Mcp-Param-{}", self.header), header_value(&text)))
    }
}

/// What a header cannot carry as it is, or would be taken for this wrapping, is wrapped.
pub fn header_value(text: &str) -> String {
    let is_safe = text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') && text.trim() == text;
    if is_safe && !(text.starts_with("=?base64?") && text.ends_with("?=")) {
        return text.to_owned();
    }
    format!("=?base64?{}?=", base64::engine::general_purpose::STANDARD.encode(text))
}

/// What [`header_value`] was given, or `None` when the wrapping is broken.
pub fn unwrapped(value: &str) -> Option<String> {
    let Some(encoded) = value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) else {
        return Some(value.to_owned());
    };
    String::from_utf8(base64::engine::general_purpose::STANDARD.decode(encoded).ok()?).ok()
}

/// What a modern request repeats in `Mcp-Name`.
pub fn named_in(message: &FromAssistant<'_>) -> Option<String> {
    match message.method.as_deref()? {
        wire::CALL_TOOL | "prompts/get" => message.params().get("name"),
        "resources/read" => message.params().get("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => message.params().get("taskId"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_primitive_reached_through_properties_is_mirrored() {
        let marked = json!({ "type": "string", MARK: "City" });
        let nested = mirrors(&json!({ "properties": { "a/b": { "properties": { "c": marked } } } })).unwrap();
        let header = nested[0].header_for(&json!({ "a/b": { "c": "İzmir" } }));
        assert_eq!(header, Some(("Mcp-Param-City".to_owned(), "=?base64?xLB6bWly?=".to_owned())));
        assert_eq!(nested[0].header_for(&json!({ "a/b": { "c": null } })), None);
        for broken in [
            json!({ "properties": { "a": { "items": marked } } }),
            json!({ "anyOf": [{ "properties": { "a": marked } }] }),
            json!({ "properties": { "a": marked, "b": marked } }),
            json!({ "properties": { "a": { "type": "number", MARK: "N" } } }),
            json!({ "properties": { "a": { "type": "string", MARK: "a b" } } }),
        ] {
            assert!(mirrors(&broken).is_none(), "{broken}");
        }
    }
}
