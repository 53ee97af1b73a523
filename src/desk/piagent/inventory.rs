//! Every server that is visible from a project, ours or not, with its state.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::approvals::{Approvals, digest};
use super::layers::Layers;
use super::server::{Origin, Precedence, Server};
use super::state::StateReader;
use super::{ApprovalState, Location};
use crate::card::text::closest;
use crate::card::{Card, CardId, Code, Scope, Word};
use crate::clients::mask::masked_entry;
use crate::clients::scope_file;
use crate::company;
use crate::desk::{Desk, Error, Result};
use crate::store::{StoredCard, Target};

pub struct Inventory {
    pub servers: Vec<Server>,
    /// Its entries have moved to `servers`.
    pub layers: Layers,
    pub(in crate::desk) approvals: Approvals,
    pub(super) project: PathBuf,
}

impl Desk {
    /// Reads files and the database. Starts nothing and contacts nothing.
    pub fn inventory(&self, project: &Path) -> Result<Inventory> {
        let (machine, tx) = (&self.machine, self.store().read()?);
        let approvals = Approvals::read(machine);
        let mut states = StateReader::new(&machine.environment, &approvals, project);
        let mut layers = Layers::read(machine, project);
        let mut servers: Vec<_> = layers.entries.drain(..).map(|listed| Server::listed(listed, &mut states)).collect();
        rank(&mut servers);

        let mut unfiled = tx.card_ids()?;
        let (mut targets, tool_use) = (Vec::new(), tx.tool_use()?);
        for &scope in Scope::ALL {
            let Some((id, target)) = tx.target_at(&scope_file(scope, machine, project))? else { continue };
            let ours = tx.entry_names(id)?;
            for server in
                servers.iter_mut().filter(|server| server.scope == Some(scope) && server.origin == Origin::Foreign)
            {
                if let Some(card) = ours.get(&server.name) {
                    server.origin = Origin::Card(*card);
                    unfiled.remove(card);
                }
            }
            targets.push(target);
        }
        for StoredCard { id, card, .. } in tx.cards_without_rows(&unfiled)? {
            if !card.applies_in(Some(project)) {
                continue;
            }
            let homes = homes_of_inactive(id, &card, &targets, &servers);
            let server = Server::unfiled(id, card, tool_use, &machine.program, &mut states);
            for target in &homes {
                servers.push(Server { scope: Some(target.scope), file: Some(target.path.clone()), ..server.clone() });
            }
            if homes.is_empty() {
                servers.push(server);
            }
        }
        servers.sort_by_key(|server| (server.scope.is_none(), server.scope));
        Ok(Inventory { servers, layers, approvals, project: project.to_owned() })
    }
}

/// The files in which an inactive card will stand when it is active again.
fn homes_of_inactive<'a>(id: CardId, card: &Card, targets: &'a [Target], servers: &[Server]) -> Vec<&'a Target> {
    if card.active {
        return Vec::new();
    }
    let is_taken = |scope| servers.iter().any(|other| other.scope == Some(scope) && other.name == card.code.as_str());
    targets
        .iter()
        .filter(|target| {
            !is_taken(target.scope) && target.selection.holds(id) && card.applies_in(target.project.as_deref())
        })
        .collect()
}

/// The last of a name wins.
fn rank(servers: &mut [Server]) {
    let mut winners: HashMap<String, usize> = HashMap::new();
    for at in (0..servers.len()).rev() {
        let winner = *winners.entry(servers[at].name.clone()).or_insert(at);
        if winner != at {
            servers[at].precedence = Precedence::OverriddenBy(servers[winner].scope.unwrap_or_default());
            servers[winner].precedence = Precedence::Wins;
        }
    }
}

impl Inventory {
    /// Those of that name, the winner last. Never empty.
    pub fn called(&self, name: &str, location: Option<Location>) -> Result<Vec<&Server>> {
        let in_scope =
            || self.servers.iter().filter(|server| location.is_none_or(|location| server.location() == location));
        let mut found: Vec<_> = in_scope().filter(|server| server.name == name).collect();
        if found.is_empty() {
            found.extend(in_scope().filter(|server| Code::key_of(&server.name) == Code::key_of(name)));
        }
        found.sort_by_key(|server| server.in_file);
        match location {
            _ if !found.is_empty() => Ok(found),
            Some(scope) if self.servers.iter().any(|server| server.name == name) => {
                Err(Error::NotInScope { name: name.to_owned(), scope })
            }
            _ => Err(company::Error::NoSuchCard {
                code: name.to_owned(),
                suggestion: closest(name, in_scope().map(|server| server.name.as_str())),
            }
            .into()),
        }
    }

    /// What the adapter would run under this name: the entries of all scopes merged key by key, masked.
    pub fn merged_entry(&self, name: &str) -> Value {
        let entries = self
            .servers
            .iter()
            .filter(|server| server.in_file && server.name == name)
            .filter_map(|server| server.entry.as_object().cloned());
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
                || self.servers.iter().any(|server| server.needs_approval && is_on(server.entry.get("directTools"))))
    }

    /// Whether piagent refuses every call, whatever each server's state.
    pub fn blocks_all_calls(&self) -> bool {
        self.erases_tool_origin() || !self.layers.importing_codex.is_empty()
    }

    /// The decision on it and its digest, if it needs one.
    pub fn approval(&self, server: &Server) -> Option<(ApprovalState, String)> {
        server
            .needs_approval
            .then(|| (self.approvals.state_of(&self.project, &server.name, &server.entry), digest(&server.entry)))
    }
}

pub fn ambiguous(found: &[&Server]) -> Error {
    Error::InSeveralScopes {
        name: found.first().map(|server| server.name.clone()).unwrap_or_default(),
        scopes: found.iter().map(|server| server.location().word()).collect(),
    }
}
