//! Whether an entry is ready to use, by piagent's rules and in its words.

use std::fmt;
use std::path::Path;

use tr::tr;

use super::approvals::{Approvals, Standing};
use super::{Glance, Listed};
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
    found: foldhash::HashMap<String, bool>,
}

impl<'a> StateReader<'a> {
    pub fn new(environment: &'a Environment, approvals: &'a Approvals, project: &'a Path) -> Self {
        Self { environment, approvals, project, found: Default::default() }
    }

    pub fn state(&mut self, listed: &Listed, glance: &Glance<'_>) -> State {
        let (name, json) = (listed.name.as_str(), &*listed.entry);
        if glance.is_disabled {
            return State::Disabled;
        }
        let value = || serde_json::from_str(json).unwrap_or_default();
        match listed.needs_approval().then(|| self.approvals.standing(self.project, name, value)) {
            Some(Standing::Rejected) => return State::Rejected,
            Some(Standing::Changed) => return State::ApprovalChanged,
            Some(Standing::Pending) => return State::PendingApproval,
            Some(Standing::Approved) | None => {}
        }
        if let Some(missing) = glance.command.as_ref().filter(|command| !self.is_installed(command)) {
            return State::NeedsCommand(missing.to_string());
        }
        // The guard is of no use without the server behind it, unless the card says where to look for that.
        let behind_guard = glance.words.first().filter(|_| glance.guarded && glance.transport == Transport::Stdio);
        let looks_elsewhere =
            |command: &str| command.contains("${") || json.contains("\"CWD=") || json.contains("\"ENV.PATH=");
        if let Some(missing) = behind_guard.filter(|command| !self.is_installed(command) && !looks_elsewhere(command)) {
            return State::NeedsCommand(missing.to_string());
        }

        let named =
            variables_in(json).chain(glance.bearer_variable.as_deref().map(str::trim).filter(|name| !name.is_empty()));
        let mut unset: Vec<_> = named
            .filter(|variable| self.environment.get(variable).is_none() && !CATALOG.is_optional(name, variable))
            .map(str::to_owned)
            .collect();
        unset.sort_unstable();
        unset.dedup();
        match (unset.is_empty(), glance.is_oauth) {
            (false, _) => State::NeedsEnv(unset),
            (true, true) => State::Oauth,
            (true, false) => State::Ready,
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
    memchr::memchr_iter(b'$', json.as_bytes()).filter_map(|at| {
        let rest = json[at..].strip_prefix("${")?;
        let (name, after) = rest.split_at(rest.bytes().position(|byte| b"}$".contains(&byte))?);
        (after.starts_with('}') && VariableName::parse(name).is_some()).then_some(name)
    })
}
