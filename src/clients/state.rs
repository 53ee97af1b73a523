//! Whether an entry is ready to use, by piagent's rules and in its words.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use tr::tr;

use super::approvals::{Approvals, Standing};
use super::{Listed, Reach};
use crate::card::presets::CATALOG;
use crate::card::text::join;
use crate::card::{Transport, VariableName};
use crate::json::Object;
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

    /// `entry` is `listed`'s, parsed.
    pub fn state(&mut self, listed: &Listed, entry: &Object<'_>, reach: &Reach<'_>) -> State {
        let (name, json) = (listed.name.as_str(), listed.entry.get());
        if entry.get("enabled") == Some(false) {
            return State::Disabled;
        }
        let value = || serde_json::from_str(json).unwrap_or_default();
        match listed.needs_approval().then(|| self.approvals.standing(self.project, name, value)) {
            Some(Standing::Rejected) => return State::Rejected,
            Some(Standing::Changed) => return State::ApprovalChanged,
            Some(Standing::Pending) => return State::PendingApproval,
            Some(Standing::Approved) | None => {}
        }
        if let Some(missing) = reach.command.as_ref().filter(|command| !self.is_installed(command)) {
            return State::NeedsCommand(missing.to_string());
        }
        // The guard is of no use without the server behind it, unless the card says where to look for that.
        let behind_guard = reach.words.first().filter(|_| reach.guarded && reach.transport == Transport::Stdio);
        let looks_elsewhere =
            |command: &str| command.contains("${") || json.contains("\"CWD=") || json.contains("\"ENV.PATH=");
        if let Some(missing) = behind_guard.filter(|command| !self.is_installed(command) && !looks_elsewhere(command)) {
            return State::NeedsCommand(missing.to_string());
        }
        let bearer = entry.text("bearerTokenEnvVar");
        let named = variables_in(json).chain(bearer.as_deref().map(str::trim).filter(|name| !name.is_empty()));
        let mut unset: Vec<_> = named
            .filter(|variable| self.environment.get(variable).is_none() && !CATALOG.is_optional(name, variable))
            .map(str::to_owned)
            .collect();
        unset.sort_unstable();
        unset.dedup();
        match entry.text("auth").as_deref() {
            _ if !unset.is_empty() => State::NeedsEnv(unset),
            Some("oauth") => State::Oauth,
            _ => State::Ready,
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

/// Each `${NAME}` anywhere in an entry's JSON.
fn variables_in(json: &str) -> impl Iterator<Item = &str> {
    let names = json.split('$').skip(1).filter_map(|rest| Some(rest.strip_prefix('{')?.split_once('}')?.0));
    names.filter(|name| VariableName::parse(name).is_some())
}
