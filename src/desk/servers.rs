//! Switching and removing a server by its name, whether it is a card or someone else's entry.

use std::fmt;
use std::path::{Path, PathBuf};

use tr::tr;

use super::cards::{delete_card, put_card};
use super::change::Change;
use super::exports::{put_target, target_for};
use super::inventory::{NO_SCOPE, Origin, Server, ambiguous};
use super::plan::Intent;
use super::{At, Desk, Error, Mode, Outcome, Result};
use crate::card::text::join;
use crate::card::{Card, CardId, Checked, Scope};
use crate::clients::{Edit, Force, is_switched_off, switched};
use crate::store::{TargetId, Written};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// Wherever it is, if that is one place.
    Only,
    In(At),
    Everywhere,
}

#[derive(Debug, PartialEq)]
pub struct Removal {
    pub name: String,
    pub scopes: Vec<&'static str>,
    pub card_deleted: bool,
}

impl fmt::Display for Removal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scopes = join(self.scopes.iter().filter(|scope| **scope != NO_SCOPE), ", ");
        let removed = (!scopes.is_empty()).then(|| tr!("Removed MCP server {} from {} scope", self.name, scopes));
        f.write_str(&join(
            removed.into_iter().chain(self.card_deleted.then(|| tr!("Deleted the card {}.", self.name))),
            "\n",
        ))
    }
}

impl Desk {
    /// A card is switched as a whole. Of someone else's entry, only the two keys change.
    pub fn switch(
        &self,
        name: &str,
        scope: Option<At>,
        on: bool,
        project: &Path,
        mode: Mode,
    ) -> Result<Outcome<Server>> {
        let _turn = self.store.take_turn()?;
        let inventory = self.inventory(project)?;
        let found = inventory.called(name, scope)?;
        let server = found[found.len() - 1];
        if found.len() > 1 && (server.card().is_none() || found.iter().any(|other| other.origin != server.origin)) {
            return Err(ambiguous(&found));
        }
        self.change_in_turn(mode, |change| {
            let Some(id) = server.card() else {
                edit_entry(change, server, project, Edit::Put(server.name.clone(), switched(&server.entry(), on)))?;
                return Ok(server.clone());
            };
            let stored = change.tx.card(id)?.ok_or(Error::DeletedMeanwhile)?;
            put_card(
                change,
                &Checked { card: Card { active: on, ..stored.card.clone() }, secrets: Vec::new() },
                Some(stored.version()),
            )?;
            // piagent, or a person, may have switched our entry off in the file.
            for off in found.iter().filter(|server| on && is_switched_off(&server.entry())) {
                let target =
                    edit_entry(change, off, project, Edit::Put(off.name.clone(), switched(&off.entry(), true)))?;
                if let Some(written) = change.tx.entries_of_card(id)?.remove(&target) {
                    change.tx.put_entry(
                        target,
                        false,
                        &Written { entry: switched(&written.entry, true), ..written },
                    )?;
                }
            }
            Ok(server.clone())
        })
    }

    /// Takes the entry out of its file for good, and deletes a card that no file holds any more.
    pub fn remove(&self, name: &str, place: Place, project: &Path, mode: Mode) -> Result<Outcome<Removal>> {
        let _turn = self.store.take_turn()?;
        let inventory = self.inventory(project)?;
        let found = inventory.called(name, if let Place::In(scope) = place { Some(scope) } else { None })?;
        if found.len() > 1 && place != Place::Everywhere {
            return Err(ambiguous(&found));
        }
        let outcome = self.change_in_turn(mode, |change| {
            let mut cards = Vec::new();
            for server in &found {
                match (server.card(), server.scope) {
                    (None, _) => _ = edit_entry(change, server, project, Edit::Remove(server.name.clone()))?,
                    (Some(id), Some(scope)) => take_out(change, id, scope, project)?,
                    (Some(_), None) => {}
                }
                cards.extend(server.card().filter(|id| !cards.contains(id)));
            }
            let mut card_deleted = false;
            for id in cards {
                let holders = holders(change, id)?;
                if place == Place::Everywhere || holders.is_empty() {
                    delete_card(change, id)?;
                    card_deleted = true;
                } else if found.iter().all(|server| server.scope.is_none()) {
                    return Err(Error::InOtherFiles { name: name.to_owned(), files: holders });
                }
            }
            Ok(Removal {
                name: found[0].name.clone(),
                scopes: found.iter().map(|server| server.scope_word()).collect(),
                card_deleted,
            })
        })?;
        // An approval must not wait for the next entry of that name. A store that cannot be read holds none.
        if found.iter().any(|server| server.needs_approval) && inventory.approvals.fault().is_none() {
            self.reset_approvals(Some(&found[0].name), project, mode)?;
        }
        Ok(outcome)
    }
}

fn edit_entry(change: &mut Change<'_>, server: &Server, project: &Path, edit: Edit) -> Result<TargetId> {
    if let Origin::Imported(kind) = server.origin {
        return Err(Error::Imported {
            name: server.name.clone(),
            kind,
            file: server.file.as_deref().map(Path::to_owned).unwrap_or_default(),
        });
    }
    let (before, target) = target_for(change, server.scope.unwrap_or_default(), project, None)?;
    let id = put_target(change, before.as_ref(), &target)?;
    change.request(id, Intent { edits: vec![edit], ..Intent::about(Vec::new(), Force::Nothing) });
    Ok(id)
}

fn take_out(change: &mut Change<'_>, card: CardId, scope: Scope, project: &Path) -> Result<()> {
    let (before, mut target) = target_for(change, scope, project, None)?;
    target.selection.set(card, false);
    let id = put_target(change, before.as_ref(), &target)?;
    change.request(id, Intent::about(vec![card], Force::Drift));
    Ok(())
}

/// The files that have the card, or will once it is active again.
fn holders(change: &Change<'_>, id: CardId) -> Result<Vec<PathBuf>> {
    let (card, written) = (change.tx.card(id)?.ok_or(Error::DeletedMeanwhile)?.card, change.tx.entries_of_card(id)?);
    let targets = change
        .tx
        .targets()?
        .into_iter()
        .filter(|(_, target)| target.selection.holds(id) && card.applies_in(target.project.as_deref()));
    Ok(targets
        .filter(|(target, _)| !card.active || written.contains_key(target))
        .map(|(_, target)| target.path)
        .collect())
}
