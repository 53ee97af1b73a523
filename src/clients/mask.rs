//! Other people's entries may hold literal secrets. These make them fit to show.

use std::borrow::Cow;

use serde_json::Value;

use super::{Dialect, Document};
use crate::card::credentials::{MASK, mask};
use crate::card::text::join;
use crate::card::{Template, arguments};

/// Calls `visit` on each string with the name that it stands under: its key, or the flag before it.
fn each_string(name: &str, value: &mut Value, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(name, text),
        // Codex names variables here.
        Value::Object(_) if name == "env_http_headers" => {}
        Value::Object(fields) => {
            for (key, field) in fields {
                each_string(key, field, visit);
            }
        }
        Value::Array(items) => {
            let mut flag = String::new();
            for item in items {
                let own = flag_in(item.as_str().unwrap_or_default()).to_owned();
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
        if masked != *text {
            found.push((text.clone(), masked.into_owned()));
        }
    });
    found
}

pub fn masked_text(text: &str, dialect: &'static Dialect) -> String {
    let document = Document::parse(text, dialect).ok().filter(|_| !text.trim().is_empty());
    let masked = document.map(|document| document.with_strings(&secrets_in(document.root()).into_iter().collect()));
    // For the comments.
    mask("", masked.as_deref().unwrap_or(text)).into_owned()
}

/// Stricter than guessing, for showing a whole entry: as in piagent, every value of a variable or a header is hidden unless it is a reference.
pub fn masked_entry(entry: &Value) -> Value {
    let hide = |text: &str| {
        let names_variable = text.contains("{{") || Template::parse(text).is_ok_and(|value| !value.is_literal());
        if names_variable { mask("", text).into_owned() } else { MASK.to_owned() }
    };
    let mut entry = entry.clone();
    for (key, value) in entry.as_object_mut().into_iter().flatten() {
        let mut is_parameter = false;
        each_string(key, value, &mut |name, text| {
            let follows_param = std::mem::replace(&mut is_parameter, text == "--param");
            *text = match text.split_once('=').filter(|_| follows_param) {
                Some((name, value)) => format!("{name}={}", hide(value)),
                None if key == "env" || key == "headers" => hide(text),
                None => masked_word(name, text).into_owned(),
            };
        });
    }
    entry
}

/// Masks an address or a command line.
pub fn masked_words(words: &[String]) -> String {
    let mut masked = Vec::new();
    let mut previous = "";
    for word in words {
        let flag = if word.starts_with("--") { "" } else { flag_in(previous) };
        masked.push(masked_word(flag, word));
        previous = word;
    }
    arguments::join(masked)
}

/// The name that an argument gives to the one after it.
fn flag_in(argument: &str) -> &str {
    if argument.starts_with('-') && !argument.contains('=') { argument } else { "" }
}

/// In an address, the user name and any query value may be a key too.
fn masked_word<'a>(name: &str, text: &'a str) -> Cow<'a, str> {
    let masked = mask(name, text);
    let Some((scheme, rest)) = masked.split_once("://") else { return masked };
    let is_literal = |text: &str| !text.contains('{');
    let place = rest.split('?').next().unwrap_or_default();
    let authority = place.split('/').next().unwrap_or_default();
    let mut address = match authority.rfind('@') {
        Some(at) if is_literal(&place[..at]) => format!("{scheme}://{MASK}{}", &place[at..]),
        _ => format!("{scheme}://{place}"),
    };
    if let Some((_, query)) = rest.split_once('?') {
        let masked_pair = |pair: &str| match pair.split_once('=') {
            Some((name, value)) if is_literal(value) => format!("{name}={MASK}"),
            _ => pair.to_owned(),
        };
        address.push('?');
        address.push_str(&join(query.split('&').map(masked_pair), "&"));
    }
    address.into()
}
