//! Whether an entry is ready to use, by piagent's rules and in its words.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use strum::IntoStaticStr;

use super::ApprovalState;
use super::approvals::Approvals;
use super::layers::Listed;
use crate::card::presets::PRESETS;
use crate::card::{Transport, VariableName};
use crate::clients::EntrySummary;
use crate::machine::Environment;

/// The first that applies, in this order.
#[derive(Clone, Debug, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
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
    /// piagent's word for it, which is never translated.
    pub fn word(&self) -> &'static str {
        self.into()
    }

    pub fn is_usable(&self) -> bool {
        matches!(self, Self::Oauth | Self::Ready)
    }
}

/// Starts nothing and contacts nothing.
pub struct StateReader<'a> {
    environment: &'a Environment,
    approvals: &'a Approvals,
    project: &'a Path,
    /// Which commands are installed. Many entries start the same one.
    installed: HashMap<String, bool>,
}

impl<'a> StateReader<'a> {
    pub fn new(environment: &'a Environment, approvals: &'a Approvals, project: &'a Path) -> Self {
        Self { environment, approvals, project, installed: HashMap::new() }
    }

    pub fn state(&mut self, listed: &Listed, summary: &EntrySummary) -> State {
        let Listed { name, entry, .. } = listed;
        if entry["enabled"] == false {
            return State::Disabled;
        }
        if listed.needs_approval() {
            match self.approvals.state_of(self.project, name, entry) {
                ApprovalState::Rejected => return State::Rejected,
                ApprovalState::Changed => return State::ApprovalChanged,
                ApprovalState::Pending => return State::PendingApproval,
                ApprovalState::Approved => {}
            }
        }
        let json = entry.to_string();
        for command in entry["command"].as_str().into_iter().chain(command_behind_guard(summary, &json)) {
            if !self.is_installed(command) {
                return State::NeedsCommand(command.to_owned());
            }
        }

        let bearer_variable = entry["bearerTokenEnvVar"].as_str().map(str::trim).filter(|name| !name.is_empty());
        let named: BTreeSet<_> = variables_in(&json).chain(bearer_variable).collect();
        let is_missing =
            |variable: &&str| self.environment.get(variable).is_none() && !PRESETS.is_optional(name, variable);
        let missing: Vec<_> = named.into_iter().filter(is_missing).map(str::to_owned).collect();
        if !missing.is_empty() {
            State::NeedsEnv(missing)
        } else if entry["auth"] == "oauth" {
            State::Oauth
        } else {
            State::Ready
        }
    }

    fn is_installed(&mut self, command: &str) -> bool {
        *self
            .installed
            .entry(command.to_owned())
            .or_insert_with(|| self.environment.find_program(command, self.project).is_some())
    }
}

/// The guard is of no use without it. `None` also where the card says where to look for it.
fn command_behind_guard<'a>(summary: &'a EntrySummary, json: &str) -> Option<&'a str> {
    let command = summary.words.first().filter(|_| summary.guarded && summary.transport == Transport::Stdio)?;
    let looks_elsewhere = command.contains("${") || json.contains("\"CWD=") || json.contains("\"ENV.PATH=");
    if looks_elsewhere { None } else { Some(command) }
}

/// Each `${NAME}` anywhere in an entry's JSON.
fn variables_in(json: &str) -> impl Iterator<Item = &str> {
    let names = json.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    names.filter(|name| VariableName::parse(name).is_some())
}
