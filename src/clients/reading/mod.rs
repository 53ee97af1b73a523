//! Reading any assistant's entry into a card's terms, with a word on all that could not be kept as it was.

mod connection;
mod limits;
mod references;
use std::path::Path;

use serde_json::{Map, Value};

use super::{Dialect, GuardLine, is_switched_off};
use crate::access::{Decision, UserLimits};
use crate::card::credentials::mask;
use crate::card::{Connection, Problem, VariableName};

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub connection: Connection,
    pub limits: UserLimits,
    pub active: bool,
    pub note: String,
    pub remarks: Vec<Remark>,
    /// The keys that no card can say, as they were.
    pub unkept: Map<String, Value>,
}

/// Where an entry comes from, which decides what some of its words mean.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub name: &'a str,
    /// `None` for a snippet, or a file in no known place.
    pub dialect: Option<&'static Dialect>,
    pub workspace: &'a Path,
    pub home: &'a Path,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    NotKept(String),
    /// A key that may limit the server there.
    LimitNotKept(String),
    /// In the place of a prompt, a command, a placeholder or a value that a card cannot hold.
    Variable {
        place: String,
        name: VariableName,
    },
    Workspace(String),
    TakenForSse,
    TakenForSeconds(f64),
    SwitchedOff,
    EmptyList(&'static str),
    Sandboxed,
    Unencrypted,
    AsksForAll,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Unreadable {
    NoServer,
    TwoServers,
    Transport(String),
    Value(String),
    NotAName(&'static str),
    Invalid(Vec<Problem>),
}

/// An entry's keys, each taken out once it is understood.
struct EntryReader<'a> {
    keys: Map<String, Value>,
    origin: Origin<'a>,
    remarks: Vec<Remark>,
    /// It has a key that Cline, or an assistant derived from it, writes.
    has_clines_keys: bool,
}

impl Reading {
    pub fn of(entry: &Value, origin: Origin<'_>) -> Result<Self, Unreadable> {
        let mut keys = entry.as_object().cloned().ok_or(Unreadable::NoServer)?;
        keys.retain(|_, value| !value.is_null());
        let has_clines_keys = ["autoApprove", "alwaysAllow", "transportType"].iter().any(|key| keys.contains_key(*key));
        let mut reader = EntryReader { keys, origin, remarks: Vec::new(), has_clines_keys };
        if is_switched_off(entry) {
            reader.remarks.push(Remark::SwitchedOff);
        }
        let is_guarded =
            entry["args"][0] == "guard" && entry["command"].as_str().is_some_and(|own| own.contains("mcpdesk"));
        let (connection, limits) = if is_guarded {
            let grant = GuardLine::read(entry).ok_or_else(|| Unreadable::Value("args".to_owned()))?;
            reader.drop_guards_own_keys();
            (grant.connection, grant.limits)
        } else {
            (reader.connection()?, UserLimits { timeout: reader.timeout()?, ..UserLimits::NONE })
        };
        let limits = reader.limits(limits)?;
        let note = reader.take(&["description"]).and_then(|(_, text)| Some(mask("", text.as_str()?).into_owned()));
        reader.keys.retain(|key, value| !says_nothing(key, value));
        let EntryReader { keys: unkept, mut remarks, .. } = reader;
        for (key, value) in &unkept {
            let remark = if limits::may_limit(key, value) { Remark::LimitNotKept } else { Remark::NotKept };
            remarks.push(remark(key.clone()));
        }
        remarks.dedup();
        let active = !remarks.iter().any(Remark::deactivates);
        Ok(Self { connection, limits, active, note: note.unwrap_or_default(), remarks, unkept })
    }

    /// `None` also when a card would have to connect in another way than the entry does.
    pub fn exact(entry: &Value, dialect: &'static Dialect) -> Option<Self> {
        let origin = Origin { name: "", dialect: Some(dialect), workspace: ".".as_ref(), home: "~".as_ref() };
        let is_changed = |remark: &Remark| matches!(remark, Remark::Variable { .. } | Remark::Workspace(_));
        Self::of(entry, origin).ok().filter(|reading| !reading.remarks.iter().any(is_changed))
    }

    pub fn asks(&self) -> bool {
        self.limits.approval == Decision::Ask
    }
}

fn says_nothing(key: &str, value: &Value) -> bool {
    let is_empty = value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty);
    is_empty
        || (["enabled", "disabled"].contains(&key) && value.is_boolean())
        || (key == "lifecycle" && value == "lazy")
        || (key == "directTools" && value == false)
}

impl EntryReader<'_> {
    /// The first of these spellings of one key.
    fn take(&mut self, spellings: &[&'static str]) -> Option<(&'static str, Value)> {
        spellings.iter().find_map(|key| Some((*key, self.keys.shift_remove(*key)?)))
    }

    fn text(&mut self, spellings: &[&'static str]) -> Result<Option<String>, Unreadable> {
        let text =
            self.take(spellings).map(|(key, value)| scalar(&value).ok_or_else(|| Unreadable::Value(key.to_owned())));
        Ok(text.transpose()?.filter(|text| !text.trim().is_empty()))
    }

    fn drop_guards_own_keys(&mut self) {
        let own =
            ["type", "command", "args", "env_vars", "requestTimeoutMs", "timeout", "tool_timeout_sec", "directTools"];
        self.keys.retain(|key, _| !own.contains(&key.as_str()));
        if let Some(Value::Object(variables)) = self.keys.get_mut("env") {
            variables.retain(|_, value| !value.as_str().is_some_and(|value| value.starts_with("${")));
        }
    }

    fn is(&self, dialect: &Dialect) -> bool {
        self.origin.dialect == Some(dialect)
    }

    fn has_adapter(&self) -> bool {
        self.origin.dialect.is_some_and(|dialect| dialect.has_adapter)
    }
}

/// A port written as a number is still the server's text.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn scalars(key: &str, list: &Value) -> Result<Vec<String>, Unreadable> {
    let items =
        list.as_array().map_or_else(|| scalar(list).map(|one| vec![one]), |items| items.iter().map(scalar).collect());
    items.ok_or_else(|| Unreadable::Value(key.to_owned()))
}

impl Remark {
    fn deactivates(&self) -> bool {
        matches!(
            self,
            Self::SwitchedOff | Self::LimitNotKept(_) | Self::EmptyList(_) | Self::Sandboxed | Self::Unencrypted
        )
    }
}
