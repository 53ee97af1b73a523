//! The one path by which anything changes: a transaction, then the files that it bears on.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::plan::{Intent, Plan, Planner};
use super::{Desk, Error, FileReport, Mode, Result};
use crate::card::CardId;
use crate::clients::{Backups, FileFault, Staged, Status};
use crate::machine::Machine;
use crate::store::{Audience, Subject, Target, TargetId, Tx, UserId};

/// What an operation did, or in a dry run would do.
#[derive(Debug)]
pub struct Outcome<T = ()> {
    pub value: T,
    /// Whether the database changed.
    pub changed: bool,
    pub files: Vec<FileReport>,
}

impl<T> Outcome<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome { value: convert(self.value), changed: self.changed, files: self.files }
    }
}

/// An operation under way.
pub(super) struct Change<'a> {
    pub tx: Tx<'a>,
    pub machine: &'a Machine,
    changed: bool,
    cards: Vec<CardId>,
    users: HashSet<UserId>,
    everything: bool,
    requested: HashMap<TargetId, Intent>,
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
            Subject::Card(id) => self.cards.push(id),
            Subject::User(id) => _ = self.users.insert(id),
            Subject::Setting => self.everything = true,
            Subject::Group(_) | Subject::Target(_) => {}
        }
        Ok(true)
    }

    /// Makes the operation stand or fall with this file.
    pub fn request(&mut self, target: TargetId, intent: Intent) {
        self.requested.insert(target, intent);
    }

    /// Reads only the files whose entries are to change, or that are already behind.
    fn plans(&self) -> Result<Vec<Plan>> {
        let planner = Planner::new(&self.tx, self.machine)?;
        let stale: HashSet<_> = self.tx.stale_targets()?.into_iter().collect();
        let cards = self
            .cards
            .iter()
            .map(|id| Ok((self.tx.card(*id)?, self.tx.entries_of_card(*id)?)))
            .collect::<Result<Vec<_>>>()?;
        let mut plans = Vec::new();
        for (id, target) in self.tx.targets()? {
            let mut due = self.requested.contains_key(&id) || stale.contains(&id);
            if !due && self.bears_on_audience(&target) {
                due = planner.is_behind(id, &target)?;
            }
            for (card, written) in &cards {
                due = due || planner.wanted_entry(&target, card.as_ref())?.as_ref() != written.get(&id);
            }
            if due {
                plans.push(planner.plan(id, target, self.requested.get(&id))?);
            }
        }
        Ok(plans)
    }

    fn bears_on_audience(&self, target: &Target) -> bool {
        self.everything
            || match target.audience {
                Audience::Anyone => false,
                Audience::User(id) => self.users.contains(&id),
                Audience::Login(_) | Audience::Nobody => !self.users.is_empty(),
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
        let mut change = Change {
            tx: self.store.write()?,
            machine: &self.machine,
            changed: false,
            cards: Vec::new(),
            users: HashSet::new(),
            everything: false,
            requested: HashMap::new(),
        };
        let value = operation(&mut change)?;
        let mut plans = change.plans()?;
        for plan in &plans {
            change.requested.get(&plan.id).map_or(Ok(()), |intent| refuse_if_unmet(plan, intent))?;
        }
        let Change { tx, changed, .. } = change;
        if mode == Mode::Apply {
            let staged = plans.iter_mut().map(|plan| self.prepare(&tx, plan)).collect::<Result<Vec<_>>>()?;
            tx.commit()?;
            for (plan, staged) in plans.iter_mut().zip(staged) {
                staged.map_or(Ok(()), Staged::replace).unwrap_or_else(|fault| plan.report.fail(fault));
            }
            self.settle(&plans)?;
        }
        Ok(Outcome { value, changed, files: plans.into_iter().map(|plan| plan.report).collect() })
    }

    /// All that can fail short of the rename. The target is marked first, so that after a crash the next change finishes the job.
    fn prepare(&self, tx: &Tx<'_>, plan: &mut Plan) -> Result<Option<Staged>> {
        tx.set_stale(plan.id, true)?;
        for entry in plan.new_entries() {
            tx.put_entry(plan.id, true, entry)?;
        }
        let Some(file) = plan.file.as_ref().filter(|_| plan.report.modified) else { return Ok(None) };
        let staged = file.stage(plan.report.new_text(), 0o666).and_then(|staged| {
            let backup = file.text().map(|text| Backups::of(&plan.report.path, &self.machine).add(text));
            backup.transpose().map(|_| staged).map_err(|error| FileFault::NoBackup(error.to_string()))
        });
        match staged {
            Err(fault) if plan.report.requested => Err(fault.at(&plan.report.path).into()),
            staged => Ok(staged.map_err(|fault| plan.report.fail(fault)).ok()),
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

fn refuse_if_unmet(plan: &Plan, intent: &Intent) -> Result<()> {
    let report = &plan.report;
    if let Some(fault) = &report.failure {
        return Err(fault.clone().at(&report.path).into());
    }
    let clash = report.cards.iter().find(|card| intent.card == Some(card.id) && card.status == Some(Status::Conflict));
    clash.map_or(Ok(()), |card| Err(Error::NameTaken { code: card.name.clone(), path: report.path.clone() }))
}
