//! Undoing the last write to a file.

use std::path::Path;

use crate::clients::{Document, FileFault, Force, Snapshot, gives_no_more, hex_digest, limits_in};
use crate::company::Change;
use crate::desk::files::{FileReport, Intent, Offer, Plan, Planner, entry_changes};
use crate::desk::{Desk, Error, Mode, Outcome, Result};
use crate::machine::Machine;
use crate::store::LastWrite;

impl Desk {
    /// The file gets its earlier bytes back; the cards stay as they are. Undoing again redoes.
    pub fn undo_write(&self, path: &Path, mode: Mode) -> Result<Outcome> {
        self.change(mode, |change, files| {
            let nothing = || Error::NothingToUndo(path.to_owned());
            let (id, target) = change.tx.target_at(path)?.ok_or_else(nothing)?;
            let LastWrite { digest, backup, target: earlier, entries } =
                change.tx.last_write(id)?.ok_or_else(nothing)?;
            let file = Snapshot::read(path, target.project.as_deref()).map_err(|fault| fault.at(path))?;
            if hex_digest(file.text().unwrap_or_default()) != digest {
                return Err(Error::ChangedSinceWrite(path.to_owned()));
            }
            let text = backup
                .map(|backup| std::fs::read_to_string(&backup).map_err(|error| FileFault::from(error).at(&backup)))
                .transpose()?;
            files.put_target(change, Some(&target), &earlier)?;

            let planner = Planner::new(&change.tx, &self.machine)?;
            let before = planner.written(id)?;
            let mut after = before.clone();
            for (card, entry) in entries {
                match entry {
                    Some(entry) => after.insert(card, entry),
                    None => after.remove(&card),
                };
            }
            let mut report = FileReport::new(
                &earlier,
                planner.recipient(&earlier)?.file_user,
                Some(&Intent::about(Vec::new(), Force::Nothing)),
            );
            report.set_texts(file.text(), text, true);
            for returning in after.values().filter(|entry| !entry.withdrawn) {
                report.access_changes.extend(entry_changes(
                    before.get(&returning.card),
                    returning,
                    &limits_in(&returning.entry),
                ));
            }
            let plan = Plan {
                id,
                target: earlier,
                earlier_target: None,
                report,
                file: Some(file),
                arrived: Vec::new(),
                before,
                after: after.into_values().collect(),
            };
            refuse_if_wider(change, &self.machine, &plan)?;
            files.follow(plan);
            Ok(())
        })
    }
}

fn refuse_if_wider(change: &Change<'_>, machine: &Machine, plan: &Plan) -> Result<()> {
    let document = Document::parse(plan.report.new_text().unwrap_or_default(), plan.report.kind.dialect())
        .map_err(|fault| fault.at(&plan.target.path))?;
    let recipient = Planner::new(&change.tx, machine)?.recipient(&plan.target)?;
    for old in &plan.after {
        let Some(entry) = document.server(&old.name) else { continue };
        let offer = change.tx.card(old.card)?.and_then(|card| recipient.offer(&card, Some(old)).ok());
        if !offer.is_some_and(|Offer { written, .. }| gives_no_more(entry, &written.entry)) {
            return Err(Error::UndoWouldWiden(old.name.clone()));
        }
    }
    Ok(())
}
