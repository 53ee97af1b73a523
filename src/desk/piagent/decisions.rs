//! Deciding on the servers that a repository brings, in piagent's store.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::approvals::{Approvals, digest};
use super::{ApprovalState, Location, ambiguous};
use crate::card::Client;
use crate::clients::source::Source;
use crate::clients::{Document, scope_file, switched};
use crate::desk::{Desk, Error, Mode, Result};
use crate::machine::Machine;
use crate::store::{Target, Written};

#[derive(Clone, Debug)]
pub enum ApprovalChoice {
    /// With the digest that the person was shown, which the entry must still have.
    Approve {
        seen: Option<String>,
    },
    Reject,
}

#[derive(Debug)]
pub struct Decided {
    pub name: String,
    pub location: Location,
    /// What would run, masked.
    pub merged_entry: Value,
    pub digest: String,
    pub store: PathBuf,
}

impl Desk {
    pub fn decide_on(
        &self,
        name: &str,
        location: Option<Location>,
        verdict: &ApprovalChoice,
        project: &Path,
        mode: Mode,
    ) -> Result<Decided> {
        let _lock = self.store().lock_for_writing()?;
        let inventory = self.inventory(project)?;
        let mut found = inventory.called(name, location)?;
        found.retain(|server| server.needs_approval);
        let server = *found.last().ok_or_else(|| Error::NeedsNoApproval(name.to_owned()))?;
        // The store has one decision for each name.
        if found.iter().any(|other| other.entry != server.entry) {
            return Err(ambiguous(&found));
        }
        let decided = Decided {
            name: server.name.clone(),
            location: server.location(),
            merged_entry: inventory.merged_entry(&server.name),
            digest: digest(&server.entry),
            store: inventory.approvals.path.clone(),
        };
        if let ApprovalChoice::Approve { seen: Some(seen) } = verdict
            && *seen != decided.digest
        {
            return Err(Error::ChangedSinceShown(decided.name));
        }
        let is_approved = matches!(verdict, ApprovalChoice::Approve { .. });
        if let Some(text) = inventory.approvals.decide(project, &server.name, &server.entry, is_approved)?
            && mode == Mode::Apply
        {
            inventory.approvals.write(&text)?;
        }
        Ok(decided)
    }

    /// Forgets one decision or all of the project's. Gives the store, if it had any.
    pub fn reset_approvals(&self, name: Option<&str>, project: &Path, mode: Mode) -> Result<Option<PathBuf>> {
        let approvals = Approvals::read(&self.machine);
        let Some(text) = approvals.forget(project, name)? else { return Ok(None) };
        let store = approvals.path.clone();
        if mode == Mode::Apply {
            approvals.write(&text)?;
        }
        Ok(Some(store))
    }
}

/// The names of newly written entries that piagent will not use yet.
#[derive(Default)]
pub struct Unapproved {
    /// These were approved as they were before.
    pub voided: Vec<String>,
    pub waiting: Vec<String>,
}

/// piagent asks for approval only of the repository's files that it reads. `before` is the file as it was.
pub fn unapproved<'a>(
    machine: &Machine,
    target: &Target,
    before: &Document,
    entries: impl Iterator<Item = &'a Written>,
) -> Unapproved {
    let mut unapproved = Unapproved::default();
    let Some(project) = &target.project else { return unapproved };
    if scope_file(target.scope, machine, project) != target.path {
        return unapproved;
    }
    let approvals = Approvals::read(machine);
    for Written { name, entry, .. } in entries {
        let is_approved = |entry| approvals.state_of(project, name, entry) == ApprovalState::Approved;
        if is_approved(entry) {
            continue;
        }
        if before.server(name).is_some_and(is_approved) {
            unapproved.voided.push(name.clone());
        } else {
            unapproved.waiting.push(name.clone());
        }
    }
    unapproved
}

/// An entry that was rejected stays off, and a fragment overrides the entry of its name in a lower scope.
pub fn apply_rules_to_import(machine: &Machine, sources: &mut [Source]) {
    let approvals = Approvals::read(machine);
    let mut lower: HashMap<String, Value> = HashMap::new();
    let scopes = sources.iter_mut().filter(|source| source.kind.is_some_and(|kind| kind.client == Client::Piagent));
    for found in scopes.flat_map(|source| &mut source.entries).filter(|found| found.entry.is_object()) {
        let approval = found.project.as_ref().map(|project| approvals.state_of(project, &found.name, &found.entry));
        if let Some(base) =
            lower.get(&found.name).filter(|_| found.entry["command"].is_null() && found.entry["url"].is_null())
        {
            found.entry =
                [base, &found.entry].into_iter().filter_map(Value::as_object).flat_map(Clone::clone).collect();
        }
        lower.insert(found.name.clone(), found.entry.clone());
        if approval == Some(ApprovalState::Rejected) {
            found.entry = switched(&found.entry, false);
        }
    }
}
