//! Working out what a target's file should become. Nothing is written here.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::offer::Recipient;
use super::{CardReport, FileNote, FileReport, LeftOut, Offer};
use crate::access::{ChangeKind, ToolSet, UserLimits, changes_between};
use crate::card::{CardId, ToolUse};
use crate::clients::{
    Document, Edit, FileFault, Force, Merge, Route, Snapshot, Status, gives_no_more, limits_in, merge,
};
use crate::desk::Result;
use crate::desk::piagent::{Unapproved, unapproved};
use crate::machine::Machine;
use crate::store::{Selection, Stage, StoredCard, Target, TargetId, Tx, Written};

/// Why a file was asked for by name.
#[derive(Clone, Debug, Default)]
pub struct Intent {
    pub force: Force,
    /// The cards that the request, and its force, are about. `None` is the whole file.
    pub cards: Option<Vec<CardId>>,
    /// Made first, as if by hand.
    pub edits: Vec<Edit>,
}

impl Intent {
    pub fn about(cards: Vec<CardId>, force: Force) -> Self {
        Self { force, cards: Some(cards), edits: Vec::new() }
    }

    /// Both, for one change that asks for a file twice.
    pub fn after(self, earlier: Self) -> Self {
        Self {
            force: self.force.max(earlier.force),
            cards: earlier.cards.zip(self.cards).map(|(earlier, own)| [earlier, own].concat()),
            edits: [earlier.edits, self.edits].concat(),
        }
    }
}

pub struct Plan {
    pub id: TargetId,
    pub target: Target,
    /// How the target stood before this change, if that redefined it.
    pub earlier_target: Option<Target>,
    pub report: FileReport,
    pub file: Option<Snapshot>,
    pub before: HashMap<CardId, Written>,
    pub after: Vec<Written>,
    /// The cards whose interrupted write is found in the file. `before` has them as they are there.
    pub arrived: Vec<CardId>,
}

impl Plan {
    /// A change may hold the plans of ten thousand files, and needs only what differs.
    pub fn without_unchanged(mut self) -> Self {
        let is_unchanged =
            |entry: &mut Written| !self.arrived.contains(&entry.card) && self.before.get(&entry.card) == Some(entry);
        for entry in self.after.extract_if(.., is_unchanged).collect::<Vec<_>>() {
            self.before.remove(&entry.card);
        }
        self.before.shrink_to_fit();
        self.after.shrink_to_fit();
        self
    }

    pub fn new_entries(&self) -> impl Iterator<Item = &Written> {
        self.after.iter().filter(|entry| self.before.get(&entry.card) != Some(entry))
    }

    pub fn dropped_cards(&self) -> impl Iterator<Item = CardId> {
        let kept: HashSet<_> = self.after.iter().map(|entry| entry.card).collect();
        self.before.keys().copied().filter(move |card| !kept.contains(card))
    }
}

pub struct Planner<'a> {
    pub tx: &'a Tx<'a>,
    machine: &'a Machine,
    tool_use: ToolUse,
    cards: OnceCell<Vec<StoredCard>>,
}

impl<'a> Planner<'a> {
    pub fn new(tx: &'a Tx<'a>, machine: &'a Machine) -> Result<Self> {
        Ok(Self { tx, machine, tool_use: tx.tool_use()?, cards: OnceCell::new() })
    }

    pub fn cards(&self) -> Result<&[StoredCard]> {
        if let Some(cards) = self.cards.get() {
            return Ok(cards);
        }
        let cards = self.tx.cards()?;
        Ok(self.cards.get_or_init(|| cards))
    }

    pub fn recipient<'t>(&self, target: &'t Target) -> Result<Recipient<'t>> {
        Recipient::of(self.tx, target, self.tool_use, self.machine)
    }

    pub fn written(&self, id: TargetId) -> Result<HashMap<CardId, Written>> {
        Ok(self.tx.entries(id, Stage::Settled)?.into_iter().map(|entry| (entry.card, entry)).collect())
    }

    pub fn plan(&self, id: TargetId, target: Target, intent: Option<&Intent>) -> Result<Plan> {
        let (recipient, before) = (self.recipient(&target)?, self.written(id)?);
        let mut report = FileReport::new(&target, recipient.file_user.clone(), intent);
        let mut wanted = Vec::new();
        let has_all = matches!(target.selection, Selection::AllBut(_));
        for stored in self.cards()?.iter().filter(|card| has_all || target.selection.holds(card.id)) {
            let old = before.get(&stored.id);
            let route = match recipient.offer(stored, old) {
                Ok(offer) => {
                    note_offer(&mut report, &offer, old);
                    wanted.push(offer.written);
                    Ok(offer.route)
                }
                Err(cause) => Err(cause),
            };
            report.cards.push(CardReport { id: stored.id, name: stored.card.code.to_string(), route, status: None });
        }
        let listed: HashSet<_> = report.cards.iter().map(|card| card.id).collect();
        let mut gone: Vec<_> = before.values().filter(|old| !listed.contains(&old.card)).collect();
        gone.sort_by_key(|old| &old.name);
        for old in gone {
            report.cards.push(CardReport {
                id: old.card,
                name: old.name.clone(),
                route: Err(LeftOut::TakenOut),
                status: None,
            });
        }
        let kept: HashSet<_> = wanted.iter().map(|new| new.card).collect();
        for old in before.values().filter(|old| !old.withdrawn && !kept.contains(&old.card)) {
            report.access_changes.push((ChangeKind::LosesServer, old.name.clone(), ToolSet::default()));
        }

        let (arrived, after) = Default::default();
        let mut plan = Plan { id, target, earlier_target: None, report, file: None, arrived, before, after };
        let pending = self.tx.entries(id, Stage::Pending)?;
        if let Err(fault) = self.merge_into_file(&mut plan, &wanted, pending, intent) {
            plan.report.fail(fault);
            plan.after = self.tx.entries(id, Stage::Settled)?;
        }
        plan.report.cards.retain(|card| listed.contains(&card.id) || card.status.is_some());
        Ok(plan)
    }

    fn merge_into_file(
        &self,
        plan: &mut Plan,
        wanted: &[Written],
        pending: Vec<Written>,
        intent: Option<&Intent>,
    ) -> std::result::Result<(), FileFault> {
        let file = Snapshot::read(&plan.target.path, plan.target.project.as_deref())?;
        let dialect = plan.report.kind.dialect();
        let mut document = Document::parse(file.text().unwrap_or_default(), dialect)?;
        if let Some(Intent { edits, .. }) = intent.filter(|intent| !intent.edits.is_empty()) {
            document = Document::parse(&document.edited(edits, &[])?, dialect)?;
        }
        let is_missing = file.text().is_none();
        let stays_missing = is_missing && intent.is_none() && pending.is_empty();
        if is_missing && intent.is_none() && !file.folder_exists() {
            return Err(FileFault::FolderGone);
        }
        // An interrupted write got as far as the file exactly where the file shows it.
        for entry in
            pending.into_iter().filter(|entry| *document.server(&entry.name).unwrap_or(&Value::Null) == entry.entry)
        {
            plan.arrived.push(entry.card);
            if entry.entry.is_null() {
                plan.before.remove(&entry.card);
            } else {
                plan.before.insert(entry.card, entry);
            }
        }
        let mut written: HashMap<_, _> = plan.before.iter().map(|(card, entry)| (*card, entry)).collect();
        if stays_missing {
            written.extend(wanted.iter().map(|entry| (entry.card, entry)));
        }
        let force = |card| match intent {
            // Asking for a whole file that is not there is asking to have it back.
            Some(Intent { cards: None, .. }) if is_missing => Force::Drift,
            Some(intent) if intent.cards.as_ref().is_none_or(|cards| cards.contains(&card)) => intent.force,
            _ => Force::Nothing,
        };
        let merged = merge(&document, written.into_values(), wanted, force);
        let order: Vec<_> = merged.written.iter().map(|entry| entry.name.as_str()).collect();
        let text = document.edited(&merged.edits, &order)?;
        let modified = !stays_missing && file.text().is_none_or(|old| old.trim_start_matches('\u{feff}') != text);
        if modified {
            file.check_writable()?;
        }
        for card in &mut plan.report.cards {
            card.status = merged.statuses.get(&card.id).copied();
        }
        self.add_notes(&mut plan.report, &plan.target, &document, &merged);
        plan.report.set_texts(file.text(), Some(text), modified);
        plan.after = merged.written;
        plan.file = Some(file);
        Ok(())
    }

    fn add_notes(&self, report: &mut FileReport, target: &Target, document: &Document, merged: &Merge) {
        if report.cards.iter().any(|card| matches!(card.route, Ok(Route::Guarded(_)))) {
            report.notes.push(FileNote::Launcher(target.launcher.clone()));
        }
        if !document.is_strict {
            report.notes.push(FileNote::NotStrictJson);
        }
        let is_new = |written: &&Written| {
            matches!(merged.statuses.get(&written.card), Some(Status::Added | Status::Updated | Status::Narrowed))
        };
        let Unapproved { voided, waiting } =
            unapproved(self.machine, target, document, merged.written.iter().filter(is_new));
        report.notes.extend(voided.into_iter().map(FileNote::ApprovalVoided));
        if !waiting.is_empty() {
            report.notes.push(FileNote::NeedsApproval(waiting));
        }
    }
}

fn note_offer(
    report: &mut FileReport,
    Offer { written, limits, variables, unpassed, route: _ }: &Offer,
    old: Option<&Written>,
) {
    for variable in unpassed {
        report.notes.push(FileNote::VariableNotPassed { name: written.name.clone(), variable: variable.clone() });
    }
    for variable in variables {
        report.notes.push(FileNote::KeyAsVariable { name: written.name.clone(), variable: variable.clone() });
    }
    report.access_changes.extend(entry_changes(old, written, limits));
}

/// What a file's user gains and loses when one entry becomes `new`, which gives `limits`.
pub fn entry_changes(old: Option<&Written>, new: &Written, limits: &UserLimits) -> Vec<(ChangeKind, String, ToolSet)> {
    let everything = || changes_between(None, Some(limits), &[]);
    let Some(old) = old.filter(|old| !old.withdrawn) else {
        return everything().into_iter().map(|(kind, tools)| (kind, new.name.clone(), tools)).collect();
    };
    if old.entry == new.entry {
        return Vec::new();
    }
    let by_guard = changes_between(Some(&limits_in(&old.entry)), Some(&limits_in(&new.entry)), &[]);
    let mut changes = Vec::new();
    for (kind, wider, narrower) in [(ChangeKind::GainsMore, new, old), (ChangeKind::LosesSome, old, new)] {
        if !gives_no_more(&wider.entry, &narrower.entry) {
            // Limits in a reader's own keys tell only that there is a difference.
            let found = by_guard.iter().find(|(own, _)| *own == kind).cloned().or_else(|| everything().pop());
            changes.push((kind, new.name.clone(), found.map(|(_, tools)| tools).unwrap_or_default()));
        }
    }
    changes
}
