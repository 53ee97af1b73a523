//! A config file's JSON: reading it, and changing single entries while everything else stays as written.

use std::collections::{HashMap, HashSet};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::{Map, Value};

use super::FileFault;

pub(super) const SERVERS: &str = "mcpServers";
const DEEPEST: usize = 128;

/// What piagent starts a file with.
const NEW_FILE: &str = r#"{
  "settings": {
    "toolPrefix": "server",
    "directTools": false,
    "idleTimeout": 10,
    "outputGuard": true
  },
  "mcpServers": {}
}
"#;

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

pub struct Document {
    text: String,
    root: Map<String, Value>,
    /// False with a comment or a trailing comma, for which Claude Code and piagent drop the whole file.
    pub is_strict: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Put(String, Value),
    Remove(String),
}

impl From<ParseError> for FileFault {
    fn from(error: ParseError) -> Self {
        if matches!(error.kind(), jsonc_parser::errors::ParseErrorKind::NestingDepthExceeded) {
            return Self::TooDeep { limit: DEEPEST };
        }
        Self::Syntax { line: error.line_display(), column: error.column_display() }
    }
}

impl Document {
    /// A blank text is a new file. A byte order mark is dropped: readers take it for broken JSON.
    pub fn parse(text: &str) -> Result<Self, FileFault> {
        let text = text.trim_start_matches('\u{feff}');
        let text = if text.trim().is_empty() { NEW_FILE } else { text };
        let strict = serde_json::from_str::<Value>(text).ok();
        let is_strict = strict.is_some();
        let value =
            strict.map_or_else(|| jsonc_parser::parse_to_serde_value(text, &SYNTAX), |value| Ok(Some(value)))?;
        if value.as_ref().map_or(0, depth) > DEEPEST {
            return Err(FileFault::TooDeep { limit: DEEPEST });
        }
        match value {
            Some(Value::Object(root)) if root.get(SERVERS).is_none_or(Value::is_object) => {
                Ok(Self { text: text.to_owned(), root, is_strict })
            }
            Some(Value::Object(_)) => Err(FileFault::NotAnObject(SERVERS)),
            _ => Err(FileFault::NotAConfig),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.root.get(key)
    }

    pub fn servers(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.get(SERVERS).and_then(Value::as_object).into_iter().flatten()
    }

    pub fn server(&self, name: &str) -> Option<&Value> {
        self.get(SERVERS)?.get(name)
    }

    pub fn to_strict(&self) -> String {
        serde_json::to_string(&self.root).unwrap_or_default()
    }

    /// The text after `edits`. The entries named in `order` are put in that order, among the places that they hold.
    pub fn edited(&self, edits: &[Edit], order: &[&str]) -> Result<String, FileFault> {
        let rank: HashMap<_, _> = order.iter().copied().zip(0_usize..).collect();
        if edits.is_empty() && self.servers().filter_map(|(name, _)| rank.get(name.as_str())).is_sorted() {
            return Ok(self.text.clone());
        }
        let tree = CstRootNode::parse(&self.text, &SYNTAX)?;
        let root = tree.object_value().ok_or(FileFault::NotAConfig)?;
        by_name(&root)?;
        let servers = root.object_value_or_create(SERVERS).ok_or(FileFault::NotAnObject(SERVERS))?;
        let mut entries = by_name(&servers)?;
        for edit in edits {
            match edit {
                Edit::Remove(name) => entries.remove(name).into_iter().for_each(CstObjectProp::remove),
                Edit::Put(name, value) => match entries.get(name) {
                    Some(entry) => update(entry, value)?,
                    None => _ = servers.append(name, input(value)),
                },
            }
        }
        arrange(&servers, &rank);
        Ok(tree.to_string())
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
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
    present.into_values().for_each(CstObjectProp::remove);
    Ok(())
}

fn arrange(servers: &CstObject, rank: &HashMap<&str, usize>) {
    let names: Vec<_> =
        servers.properties().iter().map(|property| property.decoded_name().unwrap_or_default()).collect();
    let mut ours: Vec<_> = names.iter().filter(|name| rank.contains_key(name.as_str())).collect();
    if ours.is_sorted_by_key(|name| rank.get(name.as_str())) {
        return;
    }
    ours.sort_by_key(|name| rank.get(name.as_str()));
    let movable: HashSet<_> = ours.iter().copied().collect();
    let mut ours = ours.into_iter();
    let arranged = names.iter().map(|name| if movable.contains(name) { ours.next().unwrap_or(name) } else { name });
    let place: HashMap<_, _> = arranged.zip(0_usize..).collect();
    servers.sort_properties().by_key(|property| property.decoded_name().and_then(|name| place.get(&name).copied()));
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
