//! Working out what a target's file should become. Nothing is written here.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::report::{CardReport, FileReport, LeftOut, Note, Whose};
use super::{Result, Settings};
use crate::access::{Grant, Reason, decide};
use crate::card::{CardId, ToolUse, User, VariableName};
use crate::clients::approvals::{Approvals, Standing};
use crate::clients::{Document, Entry, FileFault, Force, Merge, Route, Snapshot, Status, merge, variables_for_secrets};
use crate::machine::Machine;
use crate::store::{Audience, Routing, StoredCard, Target, TargetId, Tx, Written};

/// Why a file was asked for by name.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Intent {
    pub force: Force,
    /// The one card that the request, and its force, are about.
    pub card: Option<CardId>,
}

pub(super) struct Plan {
    pub id: TargetId,
    pub report: FileReport,
    pub file: Option<Snapshot>,
    before: HashMap<CardId, Written>,
    after: Vec<Written>,
}

impl Plan {
    pub fn new_entries(&self) -> impl Iterator<Item = &Written> {
        self.after.iter().filter(|entry| self.before.get(&entry.card) != Some(entry))
    }

    pub fn dropped_cards(&self) -> impl Iterator<Item = CardId> {
        let kept: HashSet<_> = self.after.iter().map(|entry| entry.card).collect();
        self.before.keys().copied().filter(move |card| !kept.contains(card))
    }
}

/// A card as one target gets it.
struct Offer {
    written: Written,
    route: Route,
    /// The variables that stand in for its keyring secrets.
    variables: Vec<VariableName>,
}

/// Who a target is for, as the database has them now.
struct Reader {
    whose: Whose,
    user: Option<User>,
}

pub(super) struct Planner<'a> {
    tx: &'a Tx<'a>,
    machine: &'a Machine,
    tool_use: ToolUse,
    cards: OnceCell<Vec<StoredCard>>,
}

impl<'a> Planner<'a> {
    pub fn new(tx: &'a Tx<'a>, machine: &'a Machine) -> Result<Self> {
        Ok(Self { tx, machine, tool_use: Settings::read(tx)?.tool_use, cards: OnceCell::new() })
    }

    fn cards(&self) -> Result<&[StoredCard]> {
        if let Some(cards) = self.cards.get() {
            return Ok(cards);
        }
        let cards = self.tx.cards()?;
        Ok(self.cards.get_or_init(|| cards))
    }

    fn reader(&self, target: &Target) -> Result<Reader> {
        let (stored, otherwise) = match &target.audience {
            Audience::Anyone => (None, Whose::Anyone),
            Audience::Login(login) => (self.tx.user_called(login)?, Whose::UnknownLogin(login.clone())),
            Audience::User(id) => (self.tx.user(*id)?, Whose::DeletedUser),
            Audience::Nobody => (None, Whose::DeletedUser),
        };
        let user = stored.map(|stored| stored.user);
        Ok(Reader { whose: user.as_ref().map_or(otherwise, |user| Whose::User(user.name.clone())), user })
    }

    fn offer(&self, target: &Target, reader: &Reader, stored: &StoredCard) -> std::result::Result<Offer, LeftOut> {
        let card = &stored.card;
        if !card.applies_in(target.project.as_deref()) {
            return Err(LeftOut::OtherProject(card.project.clone().unwrap_or_default()));
        }
        if reader.whose == Whose::DeletedUser {
            return Err(LeftOut::Denied(vec![Reason::UserInactive]));
        }
        let answer = decide(card, reader.user.as_ref(), None, self.tool_use);
        let limits = answer.limits.ok_or(LeftOut::Denied(answer.reasons))?;
        let (connection, variables) = if target.has_keyring {
            (card.connection.clone(), Vec::new())
        } else {
            variables_for_secrets(&card.code, &card.connection)
        };
        let grant = Grant { code: card.code.clone(), connection, timeout: card.timeout, limits };
        let entry = match target.routing {
            Routing::Auto => Entry::safest(&grant, target.scope.into(), &target.launcher),
            Routing::Direct => Entry::unguarded(&grant, target.scope.into()).map_err(LeftOut::NeedsGuard)?,
        };
        let written = Written { card: stored.id, name: card.code.to_string(), order: card.order, entry: entry.json };
        Ok(Offer { written, route: entry.route, variables })
    }

    pub fn wanted_entry(&self, target: &Target, card: Option<&StoredCard>) -> Result<Option<Written>> {
        let Some(card) = card.filter(|card| target.selection.holds(card.id)) else { return Ok(None) };
        Ok(self.offer(target, &self.reader(target)?, card).ok().map(|offer| offer.written))
    }

    fn written(&self, id: TargetId) -> Result<HashMap<CardId, Written>> {
        Ok(self.tx.entries(id, false)?.into_iter().map(|entry| (entry.card, entry)).collect())
    }

    /// Whether the cards now give something other than what was written. The file is not read.
    pub fn is_behind(&self, id: TargetId, target: &Target) -> Result<bool> {
        let reader = self.reader(target)?;
        let cards = self.cards()?.iter().filter(|card| target.selection.holds(card.id));
        let wanted = cards.filter_map(|card| Some((card.id, self.offer(target, &reader, card).ok()?.written)));
        Ok(wanted.collect::<HashMap<_, _>>() != self.written(id)?)
    }

    pub fn plan(&self, id: TargetId, target: Target, intent: Option<&Intent>) -> Result<Plan> {
        let reader = self.reader(&target)?;
        let before = self.written(id)?;
        let mut report = FileReport::new(&target, reader.whose.clone(), intent);
        let mut wanted = Vec::new();
        for stored in self.cards()?.iter().filter(|card| target.selection.holds(card.id)) {
            let route = self.offer(&target, &reader, stored).map(|Offer { written, route, variables }| {
                report.notes.extend(
                    variables.into_iter().map(|variable| Note::KeyAsVariable { name: written.name.clone(), variable }),
                );
                wanted.push(written);
                route
            });
            report.cards.push(CardReport { id: stored.id, name: stored.card.code.to_string(), route, status: None });
        }
        let listed: HashSet<_> = report.cards.iter().map(|card| card.id).collect();
        let mut gone: Vec<_> = before.values().filter(|old| !listed.contains(&old.card)).collect();
        gone.sort_by_key(|old| &old.name);
        let gone = gone.into_iter().map(|old| CardReport {
            id: old.card,
            name: old.name.clone(),
            route: Err(LeftOut::TakenOut),
            status: None,
        });
        report.cards.extend(gone);

        let mut plan = Plan { id, report, file: None, after: before.values().cloned().collect(), before };
        let pending = self.tx.entries(id, true)?;
        self.merge_into_file(&mut plan, &target, &wanted, pending, intent)
            .unwrap_or_else(|fault| plan.report.fail(fault));
        plan.report.cards.retain(|card| card.route != Err(LeftOut::TakenOut) || card.status.is_some());
        Ok(plan)
    }

    fn merge_into_file(
        &self,
        plan: &mut Plan,
        target: &Target,
        wanted: &[Written],
        pending: Vec<Written>,
        intent: Option<&Intent>,
    ) -> std::result::Result<(), FileFault> {
        let file = Snapshot::read(&target.path, target.project.as_deref())?;
        let document = Document::parse(file.text().unwrap_or_default())?;
        let is_missing = file.text().is_none();
        let stays_missing = is_missing && intent.is_none() && pending.is_empty();
        if is_missing && intent.is_none() && !file.folder_exists() {
            return Err(FileFault::FolderGone);
        }
        let mut written = plan.before.clone();
        // An interrupted write got as far as the file exactly where the file shows it.
        written.extend(
            pending
                .into_iter()
                .filter(|entry| document.server(&entry.name) == Some(&entry.entry))
                .map(|entry| (entry.card, entry)),
        );
        if stays_missing {
            written.extend(wanted.iter().map(|entry| (entry.card, entry.clone())));
        }
        let force = |card| match intent {
            // Asking for a whole file that is not there is asking to have it back.
            Some(Intent { card: None, .. }) if is_missing => Force::Drift,
            Some(intent) if intent.card.is_none_or(|only| only == card) => intent.force,
            _ => Force::Nothing,
        };
        let merged = merge(&document, &written.into_values().collect::<Vec<_>>(), wanted, force);
        let order: Vec<_> = merged.written.iter().map(|entry| entry.name.as_str()).collect();
        let text = document.edited(&merged.edits, &order)?;
        let modified = !stays_missing && file.text().is_none_or(|old| old.trim_start_matches('\u{feff}') != text);
        if modified {
            file.check_writable()?;
        }
        plan.report.cards.iter_mut().for_each(|card| card.status = merged.statuses.get(&card.id).copied());
        self.add_notes(&mut plan.report, target, &document, &merged);
        plan.report.set_texts(file.text(), text, modified);
        plan.after = merged.written;
        plan.file = Some(file);
        Ok(())
    }

    fn add_notes(&self, report: &mut FileReport, target: &Target, document: &Document, merged: &Merge) {
        if report.cards.iter().any(|card| matches!(card.route, Ok(Route::Guarded(_)))) {
            report.notes.push(Note::Launcher(target.launcher.clone()));
        }
        report.notes.extend(
            merged
                .written
                .iter()
                .any(|entry| entry.entry.get("includeTools").is_some())
                .then_some(Note::ListsLeftToReaders),
        );
        report.notes.extend((!document.is_strict()).then_some(Note::NotStrictJson));
        let Some(project) = &target.project else { return };
        let approvals = Approvals::read(self.machine);
        let mut waiting = Vec::new();
        for Written { card, name, entry, .. } in &merged.written {
            if !matches!(merged.statuses.get(card), Some(Status::Added | Status::Updated | Status::Narrowed)) {
                continue;
            }
            let was_approved =
                document.server(name).is_some_and(|old| approvals.standing(project, name, old) == Standing::Approved);
            match approvals.standing(project, name, entry) {
                Standing::Approved => {}
                _ if was_approved => report.notes.push(Note::ApprovalVoided(name.clone())),
                _ => waiting.push(name.clone()),
            }
        }
        report.notes.extend((!waiting.is_empty()).then_some(Note::NeedsApproval(waiting)));
    }
}
