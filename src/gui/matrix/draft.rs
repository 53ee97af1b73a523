//! The company as the matrix shows it: what is saved, under the changes that have gathered.

use std::collections::HashMap;
use std::sync::Arc;

use crate::access::editing::{Cell, Way};
use crate::card::text::printable;
use crate::card::tools::Tool;
use crate::card::{Card, CardId, Name, User, Who};
use crate::company::grants::EditAccess;
use crate::gui::app::Data;
use crate::store::StoredCard;

/// A user or a group, by its place in the data.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    User(usize),
    Group(usize),
}

/// A card, by its place in the data, with one of its tools or as a whole.
#[derive(Clone)]
pub struct Column {
    pub card: usize,
    pub tool: Option<Tool>,
}

/// Names a cell whatever becomes of the data.
#[derive(Clone, PartialEq)]
pub struct CellName {
    who: Who,
    card: CardId,
    tool: Option<String>,
}

/// It can be sent to the thread that writes a spreadsheet.
#[derive(Clone, Default)]
pub struct Draft {
    pub data: Arc<Data>,
    /// Of the cards whose tools have been looked at.
    pub tested: HashMap<CardId, Vec<Tool>>,
    changes: Vec<(CellName, Way)>,
    /// What the changes make of cards and of users.
    cards: HashMap<CardId, Card>,
    users: HashMap<Name, User>,
}

impl Draft {
    /// Drops each change whose card or people are no longer what it was chosen for, and says whether there was one.
    pub fn set_data(&mut self, data: Arc<Data>) -> bool {
        let old = std::mem::replace(&mut self.data, data);
        let is_outdated = |(cell, way): &mut (CellName, Way)| {
            let leaves: Vec<_> = way.leaves.iter().cloned().map(Who::group).collect();
            let mut whom = way.rows.iter().map(|edit| &edit.who).chain(&leaves).chain([&cell.who]);
            let version = |data: &Data| data.card(cell.card).map(StoredCard::version);
            let groups = |data: &Data| data.user(&cell.who.name).map(|stored| stored.user.groups.clone());
            version(&old) != version(&self.data)
                || groups(&old) != groups(&self.data)
                || whom.any(|who| old.id_of(who) != self.data.id_of(who))
        };
        let has_dropped = self.changes.extract_if(.., is_outdated).count() > 0;
        self.apply_changes();
        has_dropped
    }

    pub fn who(&self, subject: Subject) -> Who {
        match subject {
            Subject::User(at) => Who::user(self.data.users[at].user.name.clone()),
            Subject::Group(at) => Who::group(self.data.groups[at].name.clone()),
        }
    }

    pub fn change_count(&self) -> usize {
        self.changes.len()
    }

    pub fn discard(&mut self) {
        self.changes.clear();
        self.apply_changes();
    }

    pub fn add(&mut self, cell: CellName, way: Way) {
        self.changes.push((cell, way));
        self.apply_changes();
    }

    /// Says whether the cell had been changed.
    pub fn take_back(&mut self, cell: &CellName) -> bool {
        let had_change = self.changes.extract_if(.., |(changed, _)| changed == cell).count() > 0;
        self.apply_changes();
        had_change
    }

    fn apply_changes(&mut self) {
        let (mut cards, mut users) = (HashMap::new(), HashMap::new());
        for (CellName { who, card: id, .. }, way) in &self.changes {
            if let Some(stored) = self.data.card(*id).filter(|_| !way.rows.is_empty()) {
                let card = cards.entry(*id).or_insert_with(|| stored.card.clone());
                for edit in &way.rows {
                    // It was tried when it was chosen, and saving reports one that no longer works.
                    _ = edit.apply(&mut card.limits, self.tools_of(*id));
                }
                card.limits.settle_users();
            }
            if let Some(stored) = self.data.user(&who.name).filter(|_| !way.leaves.is_empty()) {
                let user = users.entry(who.name.clone()).or_insert_with(|| stored.user.clone());
                user.groups.retain(|group| !way.leaves.contains(group));
            }
        }
        (self.cards, self.users) = (cards, users);
    }

    pub fn operation(&self) -> EditAccess {
        let mut edit = EditAccess::default();
        for (CellName { who, card, .. }, Way { rows, leaves }) in &self.changes {
            edit.rows.extend(rows.iter().map(|row| (*card, row.clone())));
            if !leaves.is_empty() {
                edit.leaves.push((who.name.clone(), leaves.clone()));
            }
        }
        edit
    }

    fn tools_of(&self, card: CardId) -> &[Tool] {
        self.tested.get(&card).map_or(&[], Vec::as_slice)
    }

    fn saved_user(&self, subject: Subject) -> User {
        match subject {
            Subject::User(at) => self.data.users[at].user.clone(),
            Subject::Group(at) => User::member_of(self.data.groups[at].name.clone()),
        }
    }

    pub fn title(&self, subject: Subject) -> String {
        match subject {
            Subject::User(at) => match &self.data.users[at].user {
                User { name, full_name, .. } if full_name.is_empty() => name.to_string(),
                User { name, full_name, .. } => format!("{name} ({full_name})"),
            },
            Subject::Group(at) => self.data.groups[at].name.to_string(),
        }
    }

    pub fn column_title(&self, Column { card, tool }: &Column) -> String {
        printable(tool.as_ref().map_or(self.data.cards[*card].card.code.as_str(), |tool| &tool.name)).into_owned()
    }

    pub fn name_of(&self, subject: Subject, column: &Column) -> CellName {
        let (card, tool) = self.column_name(column);
        CellName { who: self.who(subject), card, tool }
    }

    pub fn column_name(&self, Column { card, tool }: &Column) -> (CardId, Option<String>) {
        (self.data.cards[*card].id, tool.as_ref().map(|tool| tool.name.clone()))
    }

    /// Looks at the cell as it is with the changes, and as it is saved if they bear on its card or its user.
    pub fn with_cell<T>(
        &self,
        subject: Subject,
        column: &Column,
        look: impl FnOnce(&Cell<'_>, Option<&Cell<'_>>) -> T,
    ) -> T {
        let (stored, who, user) = (&self.data.cards[column.card], self.who(subject), self.saved_user(subject));
        let saved = Cell {
            card: &stored.card,
            pins: stored.pins(),
            who: &who,
            user: &user,
            tool: column.tool.as_ref(),
            tested: self.tools_of(stored.id),
            setting: self.data.settings.tool_use,
        };
        match (self.cards.get(&stored.id), self.users.get(&user.name)) {
            (None, None) => look(&saved, None),
            (card, changed) => {
                look(&Cell { card: card.unwrap_or(saved.card), user: changed.unwrap_or(&user), ..saved }, Some(&saved))
            }
        }
    }

    /// Keeps those to whom the changes make a difference.
    pub fn keep_changed(&self, subjects: &mut Vec<Subject>) {
        let edited = (0..self.data.cards.len()).filter(|card| self.cards.contains_key(&self.data.cards[*card].id));
        let columns: Vec<_> = edited.map(|card| Column { card, tool: None }).collect();
        let differs = |now: &Cell<'_>, saved: Option<&Cell<'_>>| saved.is_some_and(|saved| now.differs_from(saved));
        subjects.retain(|subject| {
            self.users.contains_key(&self.who(*subject).name)
                || columns.iter().any(|column| self.with_cell(*subject, column, differs))
        });
    }
}
