//! A config file's content: reading it, and changing single entries while everything else stays as written.

use std::collections::HashMap;

use serde_json::Value;

use super::dialect::Syntax;
use super::{Dialect, FileFault, json_text, toml_text};

pub const SERVERS: &str = "mcpServers";
pub(super) const DEEPEST: usize = 128;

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

/// The place of each entry of ours among ours.
pub(super) type Rank<'a> = HashMap<&'a str, usize>;

pub struct Document {
    text: String,
    root: Value,
    dialect: &'static Dialect,
    /// False with a comment or a trailing comma, for which some readers drop the whole file.
    pub is_strict: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Put(String, Value),
    Remove(String),
}

/// Gives the value, and whether the strictest reader takes the text.
pub(super) fn parse_value(text: &str, syntax: Syntax) -> Result<(Value, bool), FileFault> {
    let (value, is_strict) =
        if syntax == Syntax::Toml { (toml_text::parse(text)?, true) } else { json_text::parse(text)? };
    if depth(&value) > DEEPEST { Err(FileFault::TooDeep { limit: DEEPEST }) } else { Ok((value, is_strict)) }
}

impl Document {
    /// A blank text is a new file. A byte order mark is dropped: readers take it for broken JSON.
    pub fn parse(text: &str, dialect: &'static Dialect) -> Result<Self, FileFault> {
        let text = match text.trim_start_matches('\u{feff}') {
            text if !text.trim().is_empty() || dialect.syntax == Syntax::Toml => text.to_owned(),
            _ if dialect.has_adapter => NEW_FILE.to_owned(),
            _ => format!("{{\n  \"{}\": {{}}\n}}\n", dialect.servers),
        };
        let (root, is_strict) = parse_value(&text, dialect.syntax)?;
        match root.get(dialect.servers) {
            _ if !root.is_object() => Err(FileFault::NotAConfig),
            Some(servers) if !servers.is_object() => Err(FileFault::NotAnObject(dialect.servers.to_owned())),
            _ => Ok(Self { text, root, dialect, is_strict: is_strict || dialect.syntax == Syntax::JsonWithComments }),
        }
    }

    pub fn root(&self) -> &Value {
        &self.root
    }

    pub fn into_root(self) -> Value {
        self.root
    }

    pub fn servers(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.root[self.dialect.servers].as_object().into_iter().flatten()
    }

    pub fn server(&self, name: &str) -> Option<&Value> {
        self.root[self.dialect.servers].get(name)
    }

    /// The text after `edits`. The entries named in `order` are put in that order, among the places that they hold.
    pub fn edited(&self, edits: &[Edit], order: &[&str]) -> Result<String, FileFault> {
        let rank: Rank<'_> = order.iter().copied().zip(0..).collect();
        if edits.is_empty() && self.servers().filter_map(|(name, _)| rank.get(name.as_str())).is_sorted() {
            return Ok(self.text.clone());
        }
        let edited = if self.dialect.syntax == Syntax::Toml { toml_text::edited } else { json_text::edited };
        edited(&self.text, self.dialect.servers, edits, &rank)
    }

    pub(super) fn with_strings(&self, replacements: &HashMap<String, String>) -> String {
        let replace =
            if self.dialect.syntax == Syntax::Toml { toml_text::with_strings } else { json_text::with_strings };
        replace(&self.text, replacements)
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Each entry's new place, unless ours are in their order already.
pub(super) fn arranged(names: Vec<String>, rank: &Rank<'_>) -> Option<HashMap<String, usize>> {
    let mut ours: Vec<_> = names.iter().filter(|name| rank.contains_key(name.as_str())).collect();
    if ours.is_sorted_by_key(|name| rank.get(name.as_str())) {
        return None;
    }
    ours.sort_by_key(|name| rank.get(name.as_str()));
    let mut ours = ours.into_iter();
    let arranged =
        names.iter().map(|name| if rank.contains_key(name.as_str()) { ours.next().unwrap_or(name) } else { name });
    Some(arranged.cloned().zip(0..).collect())
}
