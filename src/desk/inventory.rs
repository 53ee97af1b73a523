//! Every server that is visible from a project, ours or not, with its state.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use serde_json::Value;
use tr::tr;

use super::error::closest;
use super::offer::has_folder;
use super::{Desk, Error, Result, StoredCard};
use crate::access::{Grant, Limits};
use crate::card::{Card, CardId, Code, Scope, Transport, Word, arguments};
use crate::clients::approvals::{Approvals, Standing, digest};
use crate::clients::mask::{masked_entry, masked_words};
use crate::clients::{
    Dialect, Entry, Excerpt, Glance, Layers, Lint, Listed, State, StateReader, is_switched_off, scope_file,
};
use crate::system::System;

/// The scope of a card that is in no file.
pub const NO_SCOPE: &str = "none";

/// A scope or, with `None`, no file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct At(pub Option<Scope>);

impl Word for At {
    const ALL: &'static [Self] = &[
        Self(Some(Scope::Global)),
        Self(Some(Scope::PiGlobal)),
        Self(Some(Scope::Project)),
        Self(Some(Scope::PiProject)),
        Self(None),
    ];

    fn word(self) -> &'static str {
        self.0.map_or(NO_SCOPE, Scope::word)
    }
}

impl clap::ValueEnum for At {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.word().into())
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
    pub file: Option<Arc<Path>>,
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
    json: Excerpt,
}

pub struct Inventory {
    pub servers: Vec<Server>,
    /// Its entries have moved to `servers`.
    pub layers: Layers,
    pub(super) approvals: Approvals,
    pub(super) project: PathBuf,
}

impl Desk {
    /// Reads files and the database. Starts nothing and contacts nothing.
    pub fn inventory(&self, project: &Path) -> Result<Inventory> {
        let (machine, approvals, tx) = (&self.machine, Approvals::read(&self.machine), self.store.read()?);
        let mut states = StateReader::new(&machine.environment, &approvals, project);
        let mut layers = Layers::read(machine, project);
        let entries = std::mem::take(&mut layers.entries);
        let (mut cards, mut targets) = (tx.card_ids()?, Vec::new());
        let mut servers = Vec::with_capacity(entries.len() + cards.len());
        servers.extend(entries.into_iter().map(|listed| Server::listed(listed, &mut states)));
        rank(&mut servers);
        for scope in Scope::ALL {
            let Some((id, target)) = tx.target_at(&scope_file(*scope, machine, project))? else { continue };
            let mut origins = HashMap::with_capacity(servers.len());
            let own =
                servers.iter_mut().filter(|server| server.scope == Some(*scope) && server.origin == Origin::Foreign);
            origins.extend(own.map(|server| (server.name.as_str(), &mut server.origin)));
            tx.each_entry_name(id, |name, card| {
                if let Some(origin) = origins.get_mut(name) {
                    **origin = Origin::Card(card);
                    cards.remove(&card);
                }
            })?;
            targets.push(target);
        }
        let unfiled = if cards.is_empty() { Vec::new() } else { tx.cards_without_rows(&cards)? };
        for StoredCard { id, card, .. } in unfiled.into_iter().filter(|stored| stored.card.applies_in(Some(project))) {
            let is_taken =
                |scope| servers.iter().any(|other| other.scope == Some(scope) && other.name == card.code.as_str());
            let homes: Vec<_> = targets
                .iter()
                .filter(|target| {
                    !card.active
                        && !is_taken(target.scope)
                        && target.selection.holds(id)
                        && card.applies_in(target.project.as_deref())
                })
                .collect();
            let unfiled = Server::unfiled(id, card, &machine.program, &mut states);
            servers.extend(homes.iter().map(|target| Server {
                scope: Some(target.scope),
                file: Some(target.path.as_path().into()),
                ..unfiled.clone()
            }));
            servers.extend(homes.is_empty().then_some(unfiled));
        }
        servers.sort_by_key(|server| (server.scope.is_none(), server.scope));
        Ok(Inventory { servers, layers, approvals, project: project.to_owned() })
    }
}

/// The last of a name wins.
fn rank(servers: &mut [Server]) {
    let mut places: HashMap<&str, (usize, usize)> = HashMap::with_capacity(servers.len());
    for (at, server) in servers.iter().enumerate() {
        places.entry(&server.name).or_insert((at, at)).1 = at;
    }
    let shared = places.into_values().filter(|(first, last)| first != last);
    for (first, last) in shared.collect::<Vec<_>>() {
        let (name, scope) = (servers[last].name.clone(), servers[last].scope.unwrap_or_default());
        servers[first..last]
            .iter_mut()
            .filter(|server| server.name == name)
            .for_each(|server| server.precedence = Precedence::OverriddenBy(scope));
        servers[last].precedence = Precedence::Wins;
    }
}

impl Server {
    fn listed(listed: Listed, states: &mut StateReader<'_>) -> Self {
        let glance = Glance::at(&listed.entry);
        Self {
            state: states.state(&listed, &glance),
            origin: listed.imported_from.map_or(Origin::Foreign, Origin::Imported),
            precedence: Precedence::Alone,
            transport: glance.transport,
            target: masked_words(&glance.words),
            guarded: glance.guarded,
            needs_approval: listed.needs_approval(),
            in_file: true,
            name: listed.name,
            scope: Some(listed.scope),
            file: Some(listed.file),
            json: listed.entry,
        }
    }

    /// Not masked.
    pub(super) fn entry(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    fn unfiled(id: CardId, card: Card, program: &Path, states: &mut StateReader<'_>) -> Self {
        let Card { code, connection, timeout, allowed_tools, active, project, .. } = card;
        let limits =
            Limits { allowed: allowed_tools, has_folder: has_folder(&connection, project.as_deref()), ..Limits::NONE };
        let grant = Grant { code, connection, timeout, limits };
        let entry = Entry::safest(&grant, &Dialect::ADAPTER, &program.to_string_lossy()).json;
        let entry = serde_json::to_string(&entry).unwrap_or_default().into();
        let listed = Listed {
            name: grant.code.to_string(),
            scope: Scope::Global,
            file: program.into(),
            imported_from: None,
            entry,
        };
        let server = Self::listed(listed, states);
        Self {
            origin: Origin::Card(id),
            scope: None,
            file: None,
            in_file: false,
            state: if active { server.state.clone() } else { State::Disabled },
            ..server
        }
    }

    pub fn card(&self) -> Option<CardId> {
        if let Origin::Card(id) = self.origin { Some(id) } else { None }
    }

    pub fn is_switched_off(&self) -> bool {
        self.state == State::Disabled || is_switched_off(&self.entry())
    }

    pub fn scope_word(&self) -> &'static str {
        At(self.scope).word()
    }

    pub fn masked_entry(&self) -> Value {
        masked_entry(&self.entry())
    }

    /// Whose it is, and which of its name counts. Empty for a card that stands alone.
    pub fn remarks(&self) -> Vec<String> {
        let origin = match self.origin {
            Origin::Card(_) => None,
            Origin::Foreign => Some(tr!("foreign")),
            Origin::Imported(kind) => Some(tr!("imported from {}", kind)),
        };
        let precedence = match self.precedence {
            Precedence::Alone => None,
            Precedence::Wins => Some(tr!("wins")),
            Precedence::OverriddenBy(scope) => Some(tr!("overridden by {}", scope.word())),
        };
        origin.into_iter().chain(precedence).collect()
    }

    pub fn warning_when_disabled(&self) -> Option<String> {
        (self.origin == Origin::Foreign && self.scope == Some(Scope::Project))
            .then(|| Lint::DisabledForClaudeCode.to_string())
    }

    /// `mcpdesk VERB NAME --scope SCOPE`, safe to paste into a shell.
    pub(super) fn command(&self, verb: &str) -> String {
        let name =
            if Code::parse(&self.name).is_ok_and(|code| code.as_str() == self.name) { &self.name } else { "NAME" };
        let scope = self
            .scope
            .filter(|_| self.card().is_none() || self.precedence != Precedence::Alone)
            .map(|scope| ["--scope", scope.word()]);
        arguments::join(["mcpdesk", verb, name].into_iter().chain(scope.into_iter().flatten()))
    }

    /// The command that mends its state, where one does.
    pub fn remedy(&self) -> Option<String> {
        match &self.state {
            State::Disabled if !matches!(self.origin, Origin::Imported(_)) => Some(self.command("enable")),
            State::Rejected | State::ApprovalChanged | State::PendingApproval => Some(self.command("approve")),
            State::NeedsEnv(names) => {
                let name = names.iter().find_map(|name| crate::card::VariableName::parse(name))?;
                Some(System::CURRENT.command_to_set(name.as_str()))
            }
            State::NeedsCommand(_) if self.card().is_some() => {
                Some(format!("mcpdesk edit {} -- COMMAND...", self.name))
            }
            _ => None,
        }
    }
}

impl Inventory {
    /// Those of that name, the winner last. Never empty.
    pub fn called(&self, name: &str, scope: Option<At>) -> Result<Vec<&Server>> {
        let in_scope = || self.servers.iter().filter(|server| scope.is_none_or(|At(scope)| server.scope == scope));
        let mut found: Vec<_> = in_scope().filter(|server| server.name == name).collect();
        if found.is_empty() {
            found.extend(in_scope().filter(|server| Code::key_of(&server.name) == Code::key_of(name)));
        }
        found.sort_by_key(|server| server.in_file);
        match scope {
            _ if !found.is_empty() => Ok(found),
            Some(scope) if self.servers.iter().any(|server| server.name == name) => {
                Err(Error::NotInScope { name: name.to_owned(), scope })
            }
            _ => Err(Error::NoSuchCard {
                code: name.to_owned(),
                suggestion: closest(name, in_scope().map(|server| server.name.as_str())),
            }),
        }
    }

    /// What the adapter would run under this name: the entries of all scopes merged key by key, masked.
    pub fn merged_entry(&self, name: &str) -> Value {
        let entries = self
            .servers
            .iter()
            .filter(|server| server.in_file && server.name == name)
            .filter_map(|server| serde_json::from_str::<serde_json::Map<_, _>>(&server.json).ok());
        masked_entry(&entries.flatten().collect())
    }

    /// With no server's name before a tool's, piagent cannot check an approval.
    pub(super) fn erases_tool_origin(&self) -> bool {
        let is_on = |value: Option<&Value>| {
            value.is_some_and(|value| *value == true || value.as_array().is_some_and(|tools| !tools.is_empty()))
        };
        let settings = &self.layers.settings;
        settings.get("toolPrefix").is_some_and(|prefix| prefix == "none")
            && (is_on(settings.get("directTools"))
                || self.servers.iter().any(|server| server.needs_approval && is_on(server.entry().get("directTools"))))
    }

    /// Whether piagent refuses every call, whatever each server's state.
    pub fn blocks_all_calls(&self) -> bool {
        self.erases_tool_origin() || !self.layers.importing_codex.is_empty()
    }

    /// The decision on it and its digest, if it needs one.
    pub fn approval(&self, server: &Server) -> Option<(Standing, String)> {
        server
            .needs_approval
            .then(|| (self.approvals.standing(&self.project, &server.name, || server.entry()), digest(&server.entry())))
    }
}

pub(super) fn ambiguous(found: &[&Server]) -> Error {
    Error::InSeveralScopes {
        name: found.first().map(|server| server.name.clone()).unwrap_or_default(),
        scopes: found.iter().map(|server| server.scope_word()).collect(),
    }
}
