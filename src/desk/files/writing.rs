//! Carrying a plan out, in two steps between which the transaction is committed and the file is renamed into place.

use std::path::PathBuf;

use super::Plan;
use crate::clients::{Backups, hex_digest};
use crate::desk::Result;
use crate::file::{FileFault, Snapshot, Staged};
use crate::machine::Machine;
use crate::store::{LastWrite, Stage, Tx, Written};

impl Plan {
    /// Does all that can fail short of the rename. The target is marked first, so that after a crash the next change finishes the job.
    pub fn stage(&mut self, tx: &Tx<'_>, machine: &Machine) -> Result<Option<Staged>> {
        self.mark_pending(tx)?;
        let Some(file) = self.file.as_ref().filter(|_| self.report.modified) else { return Ok(None) };
        let (staged, backup) = match self.write_beside(file, machine) {
            Ok(written) => written,
            Err(fault) if self.report.requested => return Err(fault.at(&self.report.path).into()),
            Err(fault) => {
                self.report.fail(fault);
                return Ok(None);
            }
        };
        let changed_cards = self.new_entries().map(|entry| entry.card).chain(self.dropped_cards());
        let last_write = LastWrite {
            digest: hex_digest(self.report.new_text().unwrap_or_default()),
            backup,
            target: self.earlier_target.as_ref().unwrap_or(&self.target).clone(),
            entries: changed_cards.map(|card| (card, self.before.get(&card).cloned())).collect(),
        };
        tx.put_last_write(self.id, &last_write)?;
        Ok(Some(staged))
    }

    /// Records that the file now is as planned.
    pub fn settle(&self, tx: &Tx<'_>) -> crate::store::Result<()> {
        for card in self.dropped_cards() {
            tx.delete_entry(self.id, card)?;
        }
        for entry in self.new_entries() {
            tx.put_entry(self.id, Stage::Settled, entry)?;
        }
        tx.clear_pending(self.id)?;
        tx.set_stale(self.id, false)
    }

    fn mark_pending(&self, tx: &Tx<'_>) -> Result<()> {
        tx.set_stale(self.id, true)?;
        for card in &self.arrived {
            match self.before.get(card) {
                Some(entry) => tx.put_entry(self.id, Stage::Settled, entry)?,
                None => tx.delete_entry(self.id, *card)?,
            }
        }
        for entry in self.new_entries() {
            tx.put_entry(self.id, Stage::Pending, entry)?;
        }
        for old in self.dropped_cards().filter_map(|card| self.before.get(&card)) {
            tx.put_entry(self.id, Stage::Pending, &Written { entry: serde_json::Value::Null, ..old.clone() })?;
        }
        Ok(())
    }

    /// Also gives the backup of the file as it is, if there is one.
    fn write_beside(
        &self,
        file: &Snapshot,
        machine: &Machine,
    ) -> std::result::Result<(Staged, Option<PathBuf>), FileFault> {
        let staged = match self.report.new_text() {
            Some(text) => file.stage(text, 0o666)?,
            None => file.stage_removal(),
        };
        let Some(old_text) = file.text() else { return Ok((staged, None)) };
        let backup = Backups::of(&self.report.path, machine).add(old_text);
        Ok((staged, Some(backup.map_err(|error| FileFault::NoBackup(error.to_string()))?)))
    }
}
