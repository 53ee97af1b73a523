//! What an operation asks of the files, and which other files have to follow it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{FilePlace, Intent, Plan, Planner};
use crate::card::Scope;
use crate::company::{Change, Touched};
use crate::desk::Result;
use crate::machine::Machine;
use crate::store::{Audience, Selection, StoredCard, Subject, Target, TargetId, Tx, Written};

pub struct FileWork<'a> {
    pub machine: &'a Machine,
    requested: HashMap<TargetId, Intent>,
    /// How the targets that this operation redefines stood before it.
    earlier: HashMap<TargetId, Target>,
    ready: Option<Plan>,
}

impl<'a> FileWork<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self { machine, requested: HashMap::new(), earlier: HashMap::new(), ready: None }
    }

    /// Makes the operation stand or fall with this file.
    pub fn request(&mut self, target: TargetId, intent: Intent) {
        let earlier = self.requested.remove(&target);
        self.requested.insert(target, earlier.into_iter().fold(intent, Intent::after));
    }

    /// Has this file written as planned, whatever the cards say.
    pub fn follow(&mut self, plan: Plan) {
        self.ready = Some(plan);
    }

    /// The file's target as it is stored, if it is one, and the target to start from.
    pub fn target_for(
        &self,
        tx: &Tx<'_>,
        scope: Scope,
        project: &Path,
        out: Option<&Path>,
    ) -> Result<(Option<Target>, Target)> {
        let place = FilePlace::of(self.machine, scope.into(), project, out)?;
        let before = tx.target_at(&place.path)?.map(|(_, target)| target);
        Ok((before.clone(), before.unwrap_or_else(|| place.target(self.machine))))
    }

    pub fn put_target(
        &mut self,
        change: &mut Change<'_>,
        before: Option<&Target>,
        target: &Target,
    ) -> Result<TargetId> {
        let id = change.tx.put_target(target)?;
        let empty = || Target { selection: Selection::nothing(), ..target.clone() };
        self.earlier.entry(id).or_insert_with(|| before.cloned().unwrap_or_else(empty));
        change.record(Subject::Target(id), &target.path.to_string_lossy(), before, Some(target))?;
        Ok(id)
    }

    pub fn into_plans(mut self, change: &Change<'_>) -> Result<Vec<Plan>> {
        let mut plans = match self.ready.take() {
            Some(plan) => vec![plan],
            None => self.plan_due_files(change)?,
        };
        for plan in &mut plans {
            plan.earlier_target = self.earlier.remove(&plan.id);
        }
        Ok(plans)
    }

    /// Reads only the files whose entries are to change, or that are already behind.
    fn plan_due_files(&self, Change { tx, touched, company, .. }: &Change<'_>) -> Result<Vec<Plan>> {
        let planner = Planner::new(tx, self.machine)?;
        let stale: HashSet<_> = tx.stale_targets()?.into_iter().collect();
        let mut touched_cards = Vec::new();
        for id in &touched.cards {
            touched_cards.push(TouchedCard { now: tx.card(*id)?, written: tx.entries_of_card(*id)? });
        }
        let targets = tx.targets()?;
        company.progress.begin(targets.len());
        let mut plans = Vec::new();
        for (id, target) in targets {
            company.progress.step()?;
            let is_due = if self.requested.contains_key(&id) || stale.contains(&id) {
                true
            } else if bears_on_audience(touched, &target) {
                planner.recipient(&target)?.is_behind(planner.cards()?, planner.written(id)?)
            } else {
                has_changed_entry(&planner, &touched_cards, id, &target)?
            };
            if is_due {
                plans.push(planner.plan(id, target, self.requested.get(&id))?.without_unchanged());
            }
        }
        Ok(plans)
    }
}

struct TouchedCard {
    /// `None` when it was deleted.
    now: Option<StoredCard>,
    written: HashMap<TargetId, Written>,
}

fn has_changed_entry(planner: &Planner<'_>, cards: &[TouchedCard], id: TargetId, target: &Target) -> Result<bool> {
    let is_held = |card: &&TouchedCard| {
        card.written.contains_key(&id) || card.now.as_ref().is_some_and(|now| target.selection.holds(now.id))
    };
    let held: Vec<_> = cards.iter().filter(is_held).collect();
    if held.is_empty() {
        return Ok(false);
    }
    let recipient = planner.recipient(target)?;
    Ok(held.iter().any(|card| recipient.differs(card.now.as_ref(), card.written.get(&id))))
}

fn bears_on_audience(touched: &Touched, target: &Target) -> bool {
    touched.settings
        || match target.audience {
            Audience::Anyone => false,
            Audience::User(id) => touched.users.contains(&id),
            Audience::Login(_) | Audience::Nobody => !touched.users.is_empty(),
        }
}
