//! One server as piagent sees it from a project.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::layers::Listed;
use super::state::{State, StateReader};
use crate::access::{Grant, UserLimits, approval_of};
use crate::card::{Card, CardId, CardLimits, Code, Scope, ToolUse, Transport, VariableName, Word};
use crate::clients::mask::{masked_entry, masked_words};
use crate::clients::{Dialect, Entry, EntrySummary, Lint, has_folder, is_switched_off};
use crate::system::System;

/// Where a server is: in a scope's file, or only on its card.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    In(Scope),
    NoFile,
}

impl Location {
    pub fn scope(self) -> Option<Scope> {
        match self {
            Self::In(scope) => Some(scope),
            Self::NoFile => None,
        }
    }
}

impl Word for Location {
    const ALL: &'static [Self] = &[
        Self::In(Scope::Global),
        Self::In(Scope::PiGlobal),
        Self::In(Scope::Project),
        Self::In(Scope::PiProject),
        Self::NoFile,
    ];

    fn word(self) -> &'static str {
        self.scope().map_or("none", Scope::word)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Card(CardId),
    Foreign,
    Imported(&'static str),
}

/// How an entry stands to others of its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precedence {
    Alone,
    Wins,
    OverriddenBy(Scope),
}

#[derive(Clone)]
pub struct Server {
    pub name: String,
    /// An inactive card is shown where it will be when it is active again.
    pub scope: Option<Scope>,
    pub file: Option<PathBuf>,
    pub origin: Origin,
    pub state: State,
    pub precedence: Precedence,
    pub transport: Transport,
    /// The address or command line, masked.
    pub target: String,
    pub guarded: bool,
    pub needs_approval: bool,
    /// False for a card's own rendering, which no file holds.
    pub(super) in_file: bool,
    /// May hold someone's secret.
    pub(in crate::desk) entry: Value,
}

impl Server {
    pub(super) fn listed(listed: Listed, states: &mut StateReader<'_>) -> Self {
        let summary = EntrySummary::of(&listed.entry);
        Self {
            state: states.state(&listed, &summary),
            origin: listed.imported_from.map_or(Origin::Foreign, Origin::Imported),
            precedence: Precedence::Alone,
            transport: summary.transport,
            target: masked_words(&summary.words),
            guarded: summary.guarded,
            needs_approval: listed.needs_approval(),
            in_file: true,
            name: listed.name,
            scope: Some(listed.scope),
            file: Some(listed.file),
            entry: listed.entry,
        }
    }

    /// A card that no file holds, as it would stand in one.
    pub(super) fn unfiled(
        id: CardId,
        card: Card,
        setting: ToolUse,
        program: &Path,
        states: &mut StateReader<'_>,
    ) -> Self {
        let Card { code, connection, limits, active, project, .. } = card;
        // It is for nobody in particular, so what depends on a person is left out.
        let CardLimits { allowed_tools, timeout, approval, all_users: _, awaits_users: _, rows: _ } = limits;
        let has_folder = has_folder(&connection, project.as_deref());
        let (approval, _) = approval_of(approval, setting);
        let limits = UserLimits { allowed: allowed_tools, approval, timeout, has_folder, ..UserLimits::NONE };
        let grant = Grant { code, connection, limits };
        let entry = Entry::safest(&grant, &Dialect::ADAPTER, &program.to_string_lossy()).json;
        let listed = Listed {
            name: grant.code.to_string(),
            scope: Scope::Global,
            file: program.to_owned(),
            imported_from: None,
            entry,
        };
        let server = Self::listed(listed, states);
        Self {
            origin: Origin::Card(id),
            scope: None,
            file: None,
            in_file: false,
            state: if active { server.state } else { State::Disabled },
            ..server
        }
    }

    pub fn card(&self) -> Option<CardId> {
        if let Origin::Card(id) = self.origin { Some(id) } else { None }
    }

    pub fn location(&self) -> Location {
        self.scope.map_or(Location::NoFile, Location::In)
    }

    pub fn is_switched_off(&self) -> bool {
        self.state == State::Disabled || is_switched_off(&self.entry)
    }

    pub fn masked_entry(&self) -> Value {
        masked_entry(&self.entry)
    }

    /// Claude Code reads the project's file too, and knows no switch in it.
    pub fn warning_when_disabled(&self) -> Option<Lint> {
        (self.origin == Origin::Foreign && self.scope == Some(Scope::Project)).then_some(Lint::DisabledForClaudeCode)
    }

    /// `mcpdesk VERB NAME --scope SCOPE`, safe to paste into a shell.
    pub(super) fn command(&self, verb: &str) -> String {
        let name =
            if Code::parse(&self.name).is_ok_and(|code| code.as_str() == self.name) { &self.name } else { "NAME" };
        let scope = self
            .scope
            .filter(|_| self.card().is_none() || self.precedence != Precedence::Alone)
            .map(|scope| ["--scope", scope.word()]);
        crate::card::arguments::join(["mcpdesk", verb, name].into_iter().chain(scope.into_iter().flatten()))
    }

    /// The command that mends its state, where one does.
    pub fn remedy(&self) -> Option<String> {
        match &self.state {
            State::Disabled if !matches!(self.origin, Origin::Imported(_)) => Some(self.command("enable")),
            State::Rejected | State::ApprovalChanged | State::PendingApproval => Some(self.command("approve")),
            State::NeedsEnv(names) => {
                let name = names.iter().find_map(|name| VariableName::parse(name))?;
                Some(System::CURRENT.command_to_set(name.as_str()))
            }
            State::NeedsCommand(_) if self.card().is_some() => {
                Some(format!("mcpdesk edit {} -- COMMAND...", self.name))
            }
            _ => None,
        }
    }
}
