//! JSON as people keep it: read with its comments, and edited in place.

use std::collections::HashMap;

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{ParseOptions, Scanner, ScannerOptions};
use serde_json::Value;

use super::document::{DEEPEST, Rank, arranged};
use super::{Edit, FileFault};

/// JSON with comments and trailing commas, and no other liberty.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

impl From<ParseError> for FileFault {
    fn from(error: ParseError) -> Self {
        if matches!(error.kind(), ParseErrorKind::NestingDepthExceeded) {
            return Self::TooDeep { limit: DEEPEST };
        }
        Self::Syntax { format: "JSON".to_owned(), line: error.line_display(), column: error.column_display() }
    }
}

/// Gives the value, and whether the text is strict JSON.
pub(super) fn parse(text: &str) -> Result<(Value, bool), FileFault> {
    match serde_json::from_str(text) {
        Ok(value) => Ok((value, true)),
        Err(_) => Ok((jsonc_parser::parse_to_serde_value::<Option<Value>>(text, &SYNTAX)?.unwrap_or_default(), false)),
    }
}

pub(super) fn edited(text: &str, key: &'static str, edits: &[Edit], rank: &Rank<'_>) -> Result<String, FileFault> {
    let tree = CstRootNode::parse(text, &SYNTAX)?;
    let root = tree.object_value().ok_or(FileFault::NotAConfig)?;
    by_name(&root)?;
    let servers = root.object_value_or_create(key).ok_or(FileFault::NotAnObject(key.to_owned()))?;
    let mut entries = by_name(&servers)?;
    for edit in edits {
        match edit {
            Edit::Remove(name) => {
                if let Some(entry) = entries.remove(name) {
                    entry.remove();
                }
            }
            Edit::Put(name, value) => match entries.get(name) {
                Some(entry) => update(entry, value)?,
                None => _ = servers.append(name, input(value)),
            },
        }
    }
    let names = servers.properties().iter().map(|property| property.decoded_name().unwrap_or_default()).collect();
    if let Some(places) = arranged(names, rank) {
        servers
            .sort_properties()
            .by_key(|property| property.decoded_name().and_then(|name| places.get(&name).copied()));
    }
    Ok(tree.to_string())
}

/// The text with these strings replaced. By token, since one string has many spellings.
pub(super) fn with_strings(text: &str, replacements: &HashMap<String, String>) -> String {
    let (mut replaced, mut kept_from) = (String::new(), 0);
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    while let Ok(Some(token)) = scanner.scan() {
        if let Token::String(decoded) = token
            && let Some(replacement) = replacements.get(decoded.as_ref())
        {
            replaced.extend([&text[kept_from..scanner.token_start()], &Value::from(replacement.as_str()).to_string()]);
            kept_from = scanner.token_end();
        }
    }
    replaced + &text[kept_from..]
}

/// Readers keep the last of two equal keys, so an edit to the first would only look right.
fn by_name(object: &CstObject) -> Result<HashMap<String, CstObjectProp>, FileFault> {
    let mut found = HashMap::new();
    for property in object.properties() {
        let name = property.decoded_name().unwrap_or_default();
        if found.insert(name.clone(), property).is_some() {
            return Err(FileFault::RepeatedKey(name));
        }
    }
    Ok(found)
}

/// Changes only the keys that differ, which keeps the comments between the others.
fn update(property: &CstObjectProp, value: &Value) -> Result<(), FileFault> {
    let (Some(object), Value::Object(fields)) = (property.object_value(), value) else {
        property.set_value(input(value));
        return Ok(());
    };
    let mut present = by_name(&object)?;
    for (key, field) in fields {
        match present.remove(key) {
            Some(known) if known.to_serde_value().as_ref() == Some(field) => {}
            Some(known) => update(&known, field)?,
            None => _ = object.append(key, input(field)),
        }
    }
    for unwanted in present.into_values() {
        unwanted.remove();
    }
    Ok(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, field)| (key.clone(), input(field))).collect())
        }
    }
}
