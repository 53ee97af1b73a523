//! Whether an entry is ready to use, by piagent's rules and in its words.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::Path;

use serde_json::Value;
use tr::tr;

use super::Reach;
use super::approvals::{Approvals, Standing};
use crate::card::presets::CATALOG;
use crate::card::text::join;
use crate::card::{Transport, VariableName};
use crate::machine::Environment;

/// The first that applies, in this order.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Disabled,
    Rejected,
    ApprovalChanged,
    PendingApproval,
    NeedsCommand(String),
    NeedsEnv(Vec<String>),
    Oauth,
    Ready,
}

impl State {
    /// Never translated.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Disabled => "disabled",
            Self::Rejected => "rejected",
            Self::ApprovalChanged => "approval-changed",
            Self::PendingApproval => "pending-approval",
            Self::NeedsCommand(_) => "needs-command",
            Self::NeedsEnv(_) => "needs-env",
            Self::Oauth => "oauth",
            Self::Ready => "ready",
        }
    }

    pub fn is_usable(&self) -> bool {
        matches!(self, Self::Oauth | Self::Ready)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Disabled => tr!("It is switched off."),
            Self::Rejected => tr!("It was rejected for this project."),
            Self::ApprovalChanged => tr!("It has changed since it was approved."),
            Self::PendingApproval => tr!("It comes with the repository, and is not approved on this computer."),
            Self::NeedsCommand(command) => tr!("The command {} is not on PATH. Install it.", command),
            Self::NeedsEnv(names) => {
                tr!("The environment variable {} is not set. Set it where the assistant is started.", join(names, ", "))
            }
            Self::Oauth => tr!("The assistant signs in to it with OAuth."),
            Self::Ready => tr!("It is ready."),
        })
    }
}

/// Starts nothing and contacts nothing.
pub struct StateReader<'a> {
    environment: &'a Environment,
    approvals: &'a Approvals,
    project: &'a Path,
    found: HashMap<String, bool>,
}

impl<'a> StateReader<'a> {
    pub fn new(environment: &'a Environment, approvals: &'a Approvals, project: &'a Path) -> Self {
        Self { environment, approvals, project, found: HashMap::new() }
    }

    pub fn state(&mut self, name: &str, entry: &Value, reach: &Reach, needs_approval: bool) -> State {
        if entry["enabled"] == false {
            return State::Disabled;
        }
        match needs_approval.then(|| self.approvals.standing(self.project, name, entry)) {
            Some(Standing::Rejected) => return State::Rejected,
            Some(Standing::Changed) => return State::ApprovalChanged,
            Some(Standing::Pending) => return State::PendingApproval,
            Some(Standing::Approved) | None => {}
        }
        // The guard is of no use without the server behind it, unless the card says where to look for that.
        let looks_elsewhere = || {
            entry["args"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .any(|word| word.starts_with("CWD=") || word.starts_with("ENV.PATH="))
        };
        let behind_guard = reach.words.first().filter(|command| {
            reach.guarded && reach.transport == Transport::Stdio && !command.contains("${") && !looks_elsewhere()
        });
        if let Some(missing) = entry["command"]
            .as_str()
            .into_iter()
            .chain(behind_guard.map(String::as_str))
            .find(|command| !self.is_installed(command))
        {
            return State::NeedsCommand(missing.to_owned());
        }
        let mut unset = variables_in(entry);
        unset.extend(entry["bearerTokenEnvVar"].as_str().map(str::trim).filter(|name| !name.is_empty()));
        unset.retain(|variable| self.environment.get(variable).is_none() && !CATALOG.is_optional(name, variable));
        match entry["auth"] == "oauth" {
            _ if !unset.is_empty() => State::NeedsEnv(unset.into_iter().map(str::to_owned).collect()),
            true => State::Oauth,
            false => State::Ready,
        }
    }

    fn is_installed(&mut self, command: &str) -> bool {
        self.found.get(command).copied().unwrap_or_else(|| {
            *self
                .found
                .entry(command.to_owned())
                .or_insert(self.environment.find_program(command, self.project).is_some())
        })
    }
}

/// Each `${NAME}` anywhere in the entry.
pub fn variables_in(value: &Value) -> BTreeSet<&str> {
    match value {
        Value::String(text) => {
            let names = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
            names.filter(|name| VariableName::parse(name).is_some()).collect()
        }
        Value::Array(items) => items.iter().flat_map(variables_in).collect(),
        Value::Object(fields) => fields.values().flat_map(variables_in).collect(),
        _ => BTreeSet::new(),
    }
}
