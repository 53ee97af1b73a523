//! A tool's definition as an assistant can take it. An SDK rejects a whole list for one tool that it cannot read.

use serde_json::{Value, json};

use super::wire::Object;
use crate::json::lossy_value;

const INPUT: &str = "inputSchema";
const OUTPUT: &str = "outputSchema";
/// The keys of `_meta` under which a tool names the resource that draws its results.
const VIEWS: [&str; 2] = ["ui/resourceUri", "openai/outputTemplate"];

type Check = fn(&Value) -> bool;

/// Mends what has one meaning, and takes away each optional part that is broken. False when the tool cannot be offered.
pub fn mend(tool: &mut Object<'_>, is_modern: bool) -> bool {
    let optional: [(&str, Check); 6] = [
        ("title", Value::is_string),
        ("description", Value::is_string),
        ("_meta", Value::is_object),
        ("annotations", are_annotations),
        ("execution", |execution| execution.is_object() && has_or_lacks(execution, "taskSupport", is_task_support)),
        ("icons", |icons| icons.as_array().is_some_and(|icons| icons.iter().all(is_icon))),
    ];
    for (key, is_sound) in optional {
        if tool.raw(key).is_none() || is_sound(&tool.value(key)) {
            continue;
        }
        // Many servers write `null` for what they leave unsaid.
        match Some(without_nulls(tool.value(key))).filter(is_sound) {
            Some(value) => tool.set(key, &value),
            None => tool.remove(key),
        }
    }
    if tool.raw(OUTPUT).is_some() {
        let schema = tool.value(OUTPUT);
        // Before 2026-07-28, only an object could be described.
        let is_allowed = if is_modern { schema.is_object() } else { describes_object(&schema) };
        if !is_allowed || has_loose_reference(&schema, &schema) {
            tool.remove(OUTPUT);
        }
    }
    mend_input(tool)
}

fn mend_input(tool: &mut Object<'_>) -> bool {
    let schema = tool.value(INPUT);
    if describes_object(&schema) {
        return true;
    }
    let written =
        tool.raw(INPUT).filter(|_| !schema.is_null()).map_or("{}".to_owned(), |schema| schema.get().to_owned());
    let Some(mut mended) = Object::parse(&written) else { return false };
    if schema["type"].is_null() {
        mended.set("type", &"object");
    }
    // PHP writes an empty object as a list.
    if schema["properties"].is_null() || schema["properties"] == json!([]) {
        mended.remove("properties");
    }
    if !schema["required"].is_array() {
        mended.remove("required");
    }
    tool.set(INPUT, &mended);
    describes_object(&lossy_value(&mended.to_string()))
}

fn describes_object(schema: &Value) -> bool {
    let are_names = |names: &Value| names.as_array().is_some_and(|names| names.iter().all(Value::is_string));
    schema["type"] == "object"
        && has_or_lacks(schema, "properties", Value::is_object)
        && has_or_lacks(schema, "required", are_names)
}

/// Whether a `$ref` leads nowhere, or out of the schema. An SDK compiles each output schema as it lists the tools.
fn has_loose_reference(part: &Value, schema: &Value) -> bool {
    match part {
        Value::Array(items) => items.iter().any(|item| has_loose_reference(item, schema)),
        // References within a part that has an address of its own are not followed here.
        Value::Object(members) if members.get("$id").is_some_and(Value::is_string) && part != schema => false,
        Value::Object(members) => members.iter().any(|(key, value)| match (key.as_str(), value.as_str()) {
            ("$ref", Some(reference)) => !leads_somewhere(reference, schema),
            _ => has_loose_reference(value, schema),
        }),
        _ => false,
    }
}

fn leads_somewhere(reference: &str, schema: &Value) -> bool {
    let Some(fragment) = reference.strip_prefix('#') else { return schema.to_string().contains(r#""$id":"#) };
    let pointer = percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
    let is_anchor = !pointer.is_empty() && !pointer.starts_with('/');
    is_anchor || schema.pointer(&pointer).is_some()
}

fn has_or_lacks(object: &Value, key: &str, is_sound: impl Fn(&Value) -> bool) -> bool {
    object.get(key).is_none_or(is_sound)
}

fn are_annotations(annotations: &Value) -> bool {
    let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
    annotations.is_object()
        && has_or_lacks(annotations, "title", Value::is_string)
        && hints.iter().all(|hint| has_or_lacks(annotations, hint, Value::is_boolean))
}

fn is_task_support(word: &Value) -> bool {
    ["required", "optional", "forbidden"].iter().any(|known| word == known)
}

fn is_icon(icon: &Value) -> bool {
    icon["src"].is_string()
        && has_or_lacks(icon, "sizes", Value::is_array)
        && has_or_lacks(icon, "mimeType", Value::is_string)
}

fn without_nulls(mut value: Value) -> Value {
    if let Value::Object(members) = &mut value {
        members.retain(|_, member| !member.is_null());
    }
    value
}

/// For a tool that is offered without its server's resources. An assistant would fail to fetch the view that it names.
pub fn forget_views(tool: &mut Object<'_>) {
    let Value::Object(mut meta) = tool.value("_meta") else { return };
    let count = meta.len();
    meta.retain(|key, _| !VIEWS.contains(&key.as_str()));
    let had_view =
        meta.get_mut("ui").and_then(Value::as_object_mut).and_then(|ui| ui.shift_remove("resourceUri")).is_some();
    if had_view || meta.len() < count {
        tool.set("_meta", &meta);
    }
}

/// Before 2026-07-28, structured content had to be an object. Any other is wrapped as the official SDKs wrap it.
pub fn wrap_structured_content(result: &mut Object<'_>) {
    const STRUCTURED: &str = "structuredContent";
    let Some(value) = result.raw(STRUCTURED).filter(|value| !value.get().starts_with('{')).map(ToOwned::to_owned)
    else {
        return;
    };
    let mut wrapped = Object::default();
    wrapped.set("result", &value);
    result.set(STRUCTURED, &wrapped);
    if result.value("content").as_array().is_none_or(Vec::is_empty) {
        result.set("content", &json!([{ "type": "text", "text": value.get() }]));
    }
}
