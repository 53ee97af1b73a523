//! Deciding on the servers that a repository brings, in piagent's store.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::inventory::ambiguous;
use super::{At, Desk, Error, Mode, Result};
use crate::clients::approvals::{Approvals, digest};

#[derive(Debug)]
pub struct Decided {
    pub name: String,
    pub scope: &'static str,
    /// What would run, masked.
    pub merged_entry: Value,
    pub digest: String,
    pub store: PathBuf,
}

impl Desk {
    /// With `seen`, only if the entry still has the digest that the person was shown.
    pub fn decide_on(
        &self,
        name: &str,
        scope: Option<At>,
        approved: bool,
        seen: Option<&str>,
        project: &Path,
        mode: Mode,
    ) -> Result<Decided> {
        let _turn = self.store.take_turn()?;
        let inventory = self.inventory(project)?;
        let mut found = inventory.called(name, scope)?;
        found.retain(|server| server.needs_approval);
        let server = *found.last().ok_or_else(|| Error::NeedsNoApproval(name.to_owned()))?;
        // The store has one decision for each name.
        if found.iter().any(|other| other.entry() != server.entry()) {
            return Err(ambiguous(&found));
        }
        let decided = Decided {
            name: server.name.clone(),
            scope: server.scope_word(),
            merged_entry: inventory.merged_entry(&server.name),
            digest: digest(&server.entry()),
            store: inventory.approvals.path.clone(),
        };
        if seen.is_some_and(|seen| seen != decided.digest) {
            return Err(Error::ChangedSinceShown(decided.name));
        }
        let text = inventory.approvals.decide(project, &server.name, &server.entry(), approved)?;
        write(inventory.approvals, text, mode)?;
        Ok(decided)
    }

    /// Forgets one decision or all of the project's. Gives the store, if it had any.
    pub fn reset_approvals(&self, name: Option<&str>, project: &Path, mode: Mode) -> Result<Option<PathBuf>> {
        let approvals = Approvals::read(&self.machine);
        let text = approvals.forget(project, name)?;
        let changed = text.as_ref().map(|_| approvals.path.clone());
        write(approvals, text, mode).map(|()| changed)
    }
}

fn write(approvals: Approvals, text: Option<String>, mode: Mode) -> Result<()> {
    Ok(text.filter(|_| mode == Mode::Apply).map_or(Ok(()), |text| approvals.write(&text))?)
}
