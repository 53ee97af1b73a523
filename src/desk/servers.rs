//! Switching and removing a server by its name, whether it is a card or someone else's entry.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::files::{FileWork, Intent};
use super::piagent::{Location, Origin, Server, ambiguous};
use super::{Desk, Error, Mode, Outcome, Result};
use crate::card::{Card, CardId, Scope};
use crate::clients::{Edit, Force, is_switched_off, switched};
use crate::company::Change;
use crate::company::cards::{card_with_id, delete_card, put_card};
use crate::store::{Stage, TargetId, Tx};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RemoveFrom {
    /// Wherever it is, if that is one place.
    ItsOnlyPlace,
    One(Location),
    Everywhere,
}

#[derive(Debug, PartialEq)]
pub struct Removal {
    pub name: String,
    pub locations: Vec<Location>,
    pub card_deleted: bool,
}

impl Desk {
    /// A card is switched as a whole. Of someone else's entry, only the two keys change.
    pub fn switch(
        &self,
        named: &[(String, Option<Location>)],
        on: bool,
        project: &Path,
        mode: Mode,
    ) -> Result<Outcome<Vec<Server>>> {
        let lock = self.store().lock_for_writing()?;
        let inventory = self.inventory(project)?;
        self.change_under(&lock, mode, |change, files| {
            let mut servers = Vec::new();
            for (name, location) in named {
                servers.push(switch(change, files, &inventory.called(name, *location)?, on, project)?);
            }
            Ok(servers)
        })
    }

    /// Takes each entry out of its file for good, and deletes a card that no file holds any more.
    pub fn remove(&self, named: &[(String, RemoveFrom)], project: &Path, mode: Mode) -> Result<Outcome<Vec<Removal>>> {
        let lock = self.store().lock_for_writing()?;
        let inventory = self.inventory(project)?;
        let mut had_approval = Vec::new();
        let outcome = self.change_under(&lock, mode, |change, files| {
            let mut removals = Vec::new();
            for (name, from) in named {
                let found = inventory
                    .called(name, if let RemoveFrom::One(location) = from { Some(*location) } else { None })?;
                removals.push(remove(change, files, &found, *from, project)?);
                had_approval.extend(found.iter().find(|server| server.needs_approval).map(|server| &server.name));
            }
            Ok(removals)
        })?;
        // An approval must not wait for the next entry of that name. A store that cannot be read holds none.
        for name in had_approval.into_iter().filter(|_| inventory.approvals.fault().is_none()) {
            self.reset_approvals(Some(name), project, mode)?;
        }
        Ok(outcome)
    }
}

/// `found` are the servers of one name, the winner last.
fn switch(
    change: &mut Change<'_>,
    files: &mut FileWork<'_>,
    found: &[&Server],
    on: bool,
    project: &Path,
) -> Result<Server> {
    let server = found[found.len() - 1];
    if found.len() > 1 && (server.card().is_none() || found.iter().any(|other| other.origin != server.origin)) {
        return Err(ambiguous(found));
    }
    let switch_entry = |server: &Server| Edit::Put(server.name.clone(), switched(&server.entry, on));
    let Some(id) = server.card() else {
        edit_entry(change, files, server, project, switch_entry(server))?;
        return Ok(server.clone());
    };
    let stored = card_with_id(&change.tx, id)?;
    put_card(change, &Card { active: on, ..stored.card.clone() }.into(), Some(stored.version()))?;
    // piagent, or a person, may have switched our entry off in the file.
    for off in found.iter().filter(|server| on && is_switched_off(&server.entry)) {
        let target = edit_entry(change, files, off, project, switch_entry(off))?;
        if let Some(mut written) = change.tx.entries_of_card(id)?.remove(&target) {
            written.entry = switched(&written.entry, true);
            change.tx.put_entry(target, Stage::Settled, &written)?;
        }
    }
    Ok(server.clone())
}

fn remove(
    change: &mut Change<'_>,
    files: &mut FileWork<'_>,
    found: &[&Server],
    from: RemoveFrom,
    project: &Path,
) -> Result<Removal> {
    if found.len() > 1 && from != RemoveFrom::Everywhere {
        return Err(ambiguous(found));
    }
    for server in found {
        match (server.card(), server.scope) {
            (None, _) => _ = edit_entry(change, files, server, project, Edit::Remove(server.name.clone()))?,
            (Some(id), Some(scope)) => take_out_of_file(change, files, id, scope, project)?,
            (Some(_), None) => {}
        }
    }
    let (name, mut card_deleted) = (found[0].name.clone(), false);
    for id in found.iter().filter_map(|server| server.card()).collect::<BTreeSet<_>>() {
        let holders = holders(&change.tx, id)?;
        if from == RemoveFrom::Everywhere || holders.is_empty() {
            delete_card(change, id)?;
            card_deleted = true;
        } else if found.iter().all(|server| server.scope.is_none()) {
            return Err(Error::InOtherFiles { name, files: holders });
        }
    }
    Ok(Removal { name, locations: found.iter().map(|server| server.location()).collect(), card_deleted })
}

fn edit_entry(
    change: &mut Change<'_>,
    files: &mut FileWork<'_>,
    server: &Server,
    project: &Path,
    edit: Edit,
) -> Result<TargetId> {
    if let Origin::Imported(kind) = server.origin {
        return Err(Error::Imported { name: server.name.clone(), kind, file: server.file.clone().unwrap_or_default() });
    }
    let (before, target) = files.target_for(&change.tx, server.scope.unwrap_or_default(), project, None)?;
    let id = files.put_target(change, before.as_ref(), &target)?;
    files.request(id, Intent { edits: vec![edit], ..Intent::about(Vec::new(), Force::Nothing) });
    Ok(id)
}

fn take_out_of_file(
    change: &mut Change<'_>,
    files: &mut FileWork<'_>,
    card: CardId,
    scope: Scope,
    project: &Path,
) -> Result<()> {
    let (before, mut target) = files.target_for(&change.tx, scope, project, None)?;
    target.selection.set(card, false);
    let id = files.put_target(change, before.as_ref(), &target)?;
    files.request(id, Intent::about(vec![card], Force::Drift));
    Ok(())
}

/// The files that have the card, or will once it is active again.
fn holders(tx: &Tx<'_>, id: CardId) -> Result<Vec<PathBuf>> {
    let (card, written) = (card_with_id(tx, id)?.card, tx.entries_of_card(id)?);
    let mut holders = Vec::new();
    for (target_id, target) in tx.targets()? {
        let may_hold = target.selection.holds(id) && card.applies_in(target.project.as_deref());
        if may_hold && (!card.active || written.contains_key(&target_id)) {
            holders.push(target.path);
        }
    }
    Ok(holders)
}
