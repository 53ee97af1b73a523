//! Other people's entries may hold literal secrets. These make them fit to show.

use serde_json::Value;

use super::Document;
use crate::card::credentials::{MASK, mask};
use crate::card::{Template, arguments};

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

/// Stricter than guessing, for showing a whole entry: as in piagent, every value of a variable or a header is hidden unless it is a reference.
pub fn masked_entry(entry: &Value) -> Value {
    let hide = |text: &str| {
        let names_variable = text.contains("{{") || Template::parse_value(text).is_ok_and(|value| !value.is_literal());
        if names_variable { mask("", text) } else { MASK.to_owned() }
    };
    let mut entry = entry.clone();
    for (key, value) in entry.as_object_mut().into_iter().flatten() {
        let mut is_parameter = false;
        each_string(key, value, &mut |name, text| {
            let follows_param = std::mem::replace(&mut is_parameter, text == "--param");
            *text = match text.split_once('=').filter(|_| follows_param) {
                Some((name, value)) => format!("{name}={}", hide(value)),
                None if key == "env" || key == "headers" => hide(text),
                None => masked_word(name, text),
            };
        });
    }
    entry
}

/// An address or a command line.
pub fn masked_words(words: &[String]) -> String {
    let mut words = Value::from(words);
    let mut masked = Vec::new();
    each_string("", &mut words, &mut |name, text| masked.push(masked_word(name, text)));
    arguments::join(masked)
}

/// In an address, the user name and any query value may be a key too.
fn masked_word(name: &str, text: &str) -> String {
    let masked = mask(name, text);
    let Some((scheme, rest)) = masked.split_once("://") else { return masked };
    let (place, query) = rest.split_once('?').map_or((rest, None), |(place, query)| (place, Some(query)));
    let is_literal = |text: &str| !text.contains('{');
    let host_end = place.find('/').unwrap_or(place.len());
    let place = place[..host_end]
        .rfind('@')
        .filter(|at| is_literal(&place[..*at]))
        .map_or(place.to_owned(), |at| format!("{MASK}{}", &place[at..]));
    let pair = |pair: &str| {
        pair.split_once('=')
            .filter(|(_, value)| is_literal(value))
            .map_or(pair.to_owned(), |(name, _)| format!("{name}={MASK}"))
    };
    let query = query.map(|query| format!("?{}", query.split('&').map(pair).collect::<Vec<_>>().join("&")));
    format!("{scheme}://{place}{}", query.unwrap_or_default())
}
