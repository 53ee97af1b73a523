//! The one path by which anything changes: a transaction, then the files that it bears on.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::comparison::{Touched, compare};
use super::plan::{Intent, Plan, Planner};
use super::shifts::with_files;
use super::{AccessChange, Desk, Error, FileReport, Mode, Result};
use crate::card::{CardId, Connection, SecretId, Transport};
use crate::clients::{Backups, FileFault, Staged, Status, hex_digest};
use crate::machine::Machine;
use crate::progress::Progress;
use crate::store::{Audience, LastWrite, StoreError, Subject, Target, TargetId, Tx, Written};

/// What an operation did, or in a dry run would do.
#[derive(Debug)]
pub struct Outcome<T = ()> {
    pub value: T,
    /// Whether the database changed.
    pub changed: bool,
    pub files: Vec<FileReport>,
    /// Who gains and who loses which tools. The gains come first.
    pub access: Vec<AccessChange>,
    /// Commands from a file that the gateway starts from now on.
    pub released_commands: Vec<String>,
    pub revoked_tokens: usize,
    /// Why the day's backup is missing. That never stops a change, which may be taking access away.
    pub no_backup: Option<Error>,
}

impl<T> Outcome<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        let Self { value, changed, files, access, released_commands, revoked_tokens, no_backup } = self;
        Outcome { value: convert(value), changed, files, access, released_commands, revoked_tokens, no_backup }
    }
}

/// An operation under way.
pub(super) struct Change<'a> {
    pub tx: Tx<'a>,
    pub machine: &'a Machine,
    changed: bool,
    pub touched: Touched,
    released_commands: Vec<String>,
    requested: HashMap<TargetId, Intent>,
    /// How the targets that this operation redefines stood before it.
    pub earlier: HashMap<TargetId, Target>,
    ready: Option<Plan>,
    /// The deleted card that the next new one is to be.
    pub revived: Option<CardId>,
    /// To delete from the keyring once no card refers to them.
    pub retired_secrets: Vec<SecretId>,
    pub revoked_tokens: usize,
}

impl Change<'_> {
    /// Writes the history row and notes whose files may have to follow. Says whether anything differs.
    pub fn record<T: Serialize>(
        &mut self,
        subject: Subject,
        label: &str,
        before: Option<&T>,
        after: Option<&T>,
    ) -> Result<bool> {
        if !self.tx.record(&self.machine.login, subject, label, before, after)? {
            return Ok(false);
        }
        self.changed = true;
        match subject {
            Subject::Card(id) | Subject::Tools(id) => self.touched.cards.push(id),
            Subject::User(id) => _ = self.touched.users.insert(id),
            Subject::Setting => self.touched.settings = true,
            Subject::Group(_) | Subject::Token(_) | Subject::Target(_) => {}
        }
        Ok(true)
    }

    /// A command that nobody typed here is shown whole before a test first runs it. One from a file is also held back
    /// from the gateway.
    pub fn distrust(&self, connection: &Connection, is_from_file: bool) -> Result<()> {
        if connection.transport() == Transport::Stdio {
            self.tx.put_unvetted(&connection.destination(), is_from_file)?;
        }
        Ok(())
    }

    /// Saying who gets a card is also the word that the gateway may run its command.
    pub fn release_command(&mut self, connection: &Connection) -> Result<()> {
        if self.tx.release_command(&connection.destination())? {
            self.changed = true;
            self.released_commands.push(connection.destination());
        }
        Ok(())
    }

    /// Makes the operation stand or fall with this file.
    pub fn request(&mut self, target: TargetId, intent: Intent) {
        self.requested.insert(target, intent);
    }

    /// Has this file written as planned, whatever the cards say.
    pub fn follow(&mut self, plan: Plan) {
        self.ready = Some(plan);
    }

    /// Reads only the files whose entries are to change, or that are already behind.
    fn plans(&mut self, progress: &Progress) -> Result<Vec<Plan>> {
        if let Some(plan) = self.ready.take() {
            return Ok(vec![plan]);
        }
        let planner = Planner::new(&self.tx, self.machine)?;
        let stale: HashSet<_> = self.tx.stale_targets()?.into_iter().collect();
        let cards = self
            .touched
            .cards
            .iter()
            .map(|id| Ok((self.tx.card(*id)?, self.tx.entries_of_card(*id)?)))
            .collect::<Result<Vec<_>>>()?;
        let is_due = |id, target: &Target| -> Result<bool> {
            Ok(if self.requested.contains_key(&id) || stale.contains(&id) {
                true
            } else if self.bears_on_audience(target) {
                planner.recipient(target)?.is_behind(planner.cards()?, planner.written(id)?)
            } else {
                let bearing = cards.iter().filter(|(card, written)| {
                    written.contains_key(&id) || card.as_ref().is_some_and(|card| target.selection.holds(card.id))
                });
                let mut bearing = bearing.peekable();
                bearing.peek().is_some() && {
                    let recipient = planner.recipient(target)?;
                    bearing.any(|(card, written)| recipient.differs(card.as_ref(), written.get(&id)))
                }
            })
        };
        let mut plans = Vec::new();
        let targets = self.tx.targets()?;
        progress.begin(targets.len());
        for (id, target) in targets {
            progress.step()?;
            if is_due(id, &target)? {
                plans.push(planner.plan(id, target, self.requested.get(&id))?.without_unchanged());
            }
        }
        Ok(plans)
    }

    fn bears_on_audience(&self, target: &Target) -> bool {
        self.touched.settings
            || match target.audience {
                Audience::Anyone => false,
                Audience::User(id) => self.touched.users.contains(&id),
                Audience::Login(_) | Audience::Nobody => !self.touched.users.is_empty(),
            }
    }
}

impl Desk {
    pub(super) fn change<T>(
        &self,
        mode: Mode,
        operation: impl FnOnce(&mut Change<'_>) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let _turn = self.store.take_turn()?;
        self.change_in_turn(mode, operation)
    }

    /// For an operation that took its turn earlier, to read what it is about to change.
    pub(super) fn change_in_turn<T>(
        &self,
        mode: Mode,
        operation: impl FnOnce(&mut Change<'_>) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let is_backup_due = mode == Mode::Apply && self.store.is_daily_due()?;
        let mut change = Change {
            tx: self.store.write()?,
            machine: &self.machine,
            changed: false,
            touched: Touched::default(),
            released_commands: Vec::new(),
            requested: HashMap::new(),
            earlier: HashMap::new(),
            ready: None,
            revived: None,
            retired_secrets: Vec::new(),
            revoked_tokens: 0,
        };
        let value = operation(&mut change)?;
        let by_cards = if change.changed {
            compare([&self.store.as_committed()?.read()?, &change.tx], &change.touched)?
        } else {
            Vec::new()
        };
        let mut plans = change.plans(&self.progress)?;
        plans.iter().filter(|plan| plan.report.requested).try_for_each(|plan| refuse_if_unmet(&plan.report))?;
        let Change { tx, changed, earlier, retired_secrets, released_commands, revoked_tokens, .. } = change;
        let no_backup = match (is_backup_due && changed).then(|| self.store.back_up_daily()) {
            Some(Err(damaged @ StoreError::Damaged(_))) => return Err(damaged.into()),
            backup => backup.and_then(|backup| backup.err()).map(Error::from),
        };
        if mode == Mode::Apply {
            self.progress.begin(2 * plans.len());
            let staged = plans
                .iter_mut()
                .map(|plan| {
                    self.progress.step()?;
                    self.prepare(&tx, earlier.get(&plan.id), plan)
                })
                .collect::<Result<Vec<_>>>()?;
            tx.commit()?;
            for (plan, staged) in plans.iter_mut().zip(staged) {
                // It is too late to cancel.
                _ = self.progress.step();
                staged.map_or(Ok(()), Staged::replace).unwrap_or_else(|fault| plan.report.fail(fault));
            }
            // The change stands. Its files stay marked, and the next change finishes with them.
            if let Err(error) = self.settle(&plans) {
                plans.iter_mut().for_each(|plan| plan.report.fail(FileFault::Io(error.to_string())));
            }
            self.delete_secrets(retired_secrets.into_iter());
        }
        let files: Vec<_> = plans.into_iter().map(|plan| plan.report).collect();
        Ok(Outcome {
            value,
            changed,
            access: with_files(by_cards, &files),
            files,
            released_commands,
            revoked_tokens,
            no_backup,
        })
    }

    /// All that can fail short of the rename. The target is marked first, so that after a crash the next change finishes the job.
    fn prepare(&self, tx: &Tx<'_>, earlier: Option<&Target>, plan: &mut Plan) -> Result<Option<Staged>> {
        tx.set_stale(plan.id, true)?;
        for card in &plan.arrived {
            plan.before
                .get(card)
                .map_or_else(|| tx.delete_entry(plan.id, *card), |entry| tx.put_entry(plan.id, false, entry))?;
        }
        for entry in plan.new_entries() {
            tx.put_entry(plan.id, true, entry)?;
        }
        for old in plan.dropped_cards().filter_map(|card| plan.before.get(&card)) {
            tx.put_entry(plan.id, true, &Written { entry: serde_json::Value::Null, ..old.clone() })?;
        }
        let Some(file) = plan.file.as_ref().filter(|_| plan.report.modified) else { return Ok(None) };
        let text = plan.report.new_text();
        let staged = text.map_or_else(|| Ok(file.stage_removal()), |text| file.stage(text, 0o666)).and_then(|staged| {
            let backup = file.text().map(|text| Backups::of(&plan.report.path, &self.machine).add(text));
            Ok((staged, backup.transpose().map_err(|error| FileFault::NoBackup(error.to_string()))?))
        });
        match staged {
            Ok((staged, backup)) => {
                let cards = plan.new_entries().map(|entry| entry.card).chain(plan.dropped_cards());
                let entries = cards.map(|card| (card, plan.before.get(&card).cloned())).collect();
                let (digest, target) = (hex_digest(text.unwrap_or_default()), earlier.unwrap_or(&plan.target).clone());
                tx.put_last_write(plan.id, &LastWrite { digest, backup, target, entries })?;
                Ok(Some(staged))
            }
            Err(fault) if plan.report.requested => Err(fault.at(&plan.report.path).into()),
            Err(fault) => {
                plan.report.fail(fault);
                Ok(None)
            }
        }
    }

    fn settle(&self, plans: &[Plan]) -> Result<()> {
        let tx = self.store.write()?;
        for plan in plans.iter().filter(|plan| plan.report.failure.is_none()) {
            for card in plan.dropped_cards() {
                tx.delete_entry(plan.id, card)?;
            }
            for entry in plan.new_entries() {
                tx.put_entry(plan.id, false, entry)?;
            }
            tx.clear_pending(plan.id)?;
            tx.set_stale(plan.id, false)?;
        }
        Ok(tx.commit()?)
    }
}

fn refuse_if_unmet(report: &FileReport) -> Result<()> {
    if let Some(fault) = &report.failure {
        return Err(fault.clone().at(&report.path).into());
    }
    let clash =
        report.cards.iter().find(|card| report.subjects.contains(&card.id) && card.status == Some(Status::Conflict));
    clash.map_or(Ok(()), |card| Err(Error::NameTaken { code: card.name.clone(), path: report.path.clone() }))
}
