//! Other people's entries may hold literal secrets. These make them fit to show.

use serde_json::Value;

use super::Document;
use crate::card::credentials::mask;

/// Calls `visit` on each string with the name that it stands under: its key, or the flag before it.
fn each_string(name: &str, value: &mut Value, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(name, text),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| each_string(key, field, visit)),
        Value::Array(items) => {
            let mut flag = String::new();
            for item in items {
                let own = item
                    .as_str()
                    .filter(|text| text.starts_with('-') && !text.contains('='))
                    .unwrap_or_default()
                    .to_owned();
                each_string(if own.starts_with("--") { "" } else { &flag }, item, visit);
                flag = own;
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Each literal secret in `value`, with its masked form.
pub fn secrets_in(value: &Value) -> Vec<(String, String)> {
    let mut found = Vec::new();
    each_string("", &mut value.clone(), &mut |name, text| {
        let masked = mask(name, text);
        found.extend((masked != *text).then(|| (text.clone(), masked)));
    });
    found
}

pub fn masked_text(text: &str) -> String {
    let secrets: Vec<_> =
        Document::parse(text).iter().flat_map(Document::servers).flat_map(|(_, entry)| secrets_in(entry)).collect();
    let quoted = |text: String| Value::from(text).to_string();
    let text = secrets
        .into_iter()
        .fold(text.to_owned(), |text, (secret, masked)| text.replace(&quoted(secret), &quoted(masked)));
    // Comments and keys outside the servers.
    mask("", &text)
}

pub fn strings_in(value: &Value) -> Vec<String> {
    let mut found = Vec::new();
    each_string("", &mut value.clone(), &mut |_, text| found.push(std::mem::take(text)));
    found
}
