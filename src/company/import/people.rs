//! Bringing the users and groups in line with a roster. Nobody is ever deleted.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{ImportAction, ImportItem, ImportReport};
use crate::card::{Code, Name, User};
use crate::company::users::{SavedUser, put_user};
use crate::company::{Change, Operation, Result};
use crate::roster::{Person, Roster, RosterNote, RosterSource};
use crate::store::{StoredUser, Subject, UserId};

pub type PeopleReport = ImportReport<RosterSource, PeopleRemark, PeopleNote>;

/// About one user or group.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PeopleRemark {
    NewGroup,
    AlreadyTheSame,
    FullName {
        before: String,
        after: String,
    },
    Joins(Vec<Name>),
    Leaves(Vec<Name>),
    BecomesActive,
    BecomesInactive,
    /// What a leaver leaves behind.
    Left(SavedUser),
    RenamedFrom(Name),
    /// The name is now another's in the directory. The rows on these cards stay with its earlier holder.
    NameReused {
        name: Name,
        earlier_holder: Name,
        cards: Vec<Code>,
    },
}

/// About the import as a whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PeopleNote {
    Returning(Vec<Name>),
    /// These are inactive here, and active in the roster.
    KeptInactive(Vec<Name>),
    Roster(RosterNote),
    NewGroups(usize),
}

#[derive(Serialize, Deserialize)]
pub struct ImportUsers {
    pub roster: Roster,
    /// Otherwise a user's cell of groups is all of their groups.
    pub keep_groups: bool,
}

impl Operation for ImportUsers {
    type Reply = PeopleReport;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        if let Some(shape) = &self.roster.shape {
            super::shapes::remember(&change.tx, shape)?;
        }
        let mut merger = Merger::new(change, &self.roster)?;
        for person in &self.roster.people {
            // The file may be older than their leaving.
            merger.take(person, false, |_| !self.keep_groups)?;
        }
        Ok(merger.into_report())
    }
}

pub(super) struct Merger<'a, 'c> {
    pub change: &'a mut Change<'c>,
    report: PeopleReport,
    returning: Vec<Name>,
    kept_inactive: Vec<Name>,
    /// Those whom the roster has not named so far.
    pub others: HashMap<Name, StoredUser>,
    groups: HashSet<Name>,
    /// An Exclude row names these groups and the roster does not. Nobody leaves them, since that would give them more.
    kept_groups: HashSet<Name>,
}

impl<'a, 'c> Merger<'a, 'c> {
    /// Adds the groups that the roster has and the database lacks.
    pub fn new(change: &'a mut Change<'c>, roster: &Roster) -> Result<Self> {
        change.company.progress.begin(roster.people.len());
        let mut merger = Self {
            report: PeopleReport {
                items: Vec::new(),
                notes: roster.notes.iter().cloned().map(PeopleNote::Roster).collect(),
            },
            returning: Vec::new(),
            kept_inactive: Vec::new(),
            others: change.tx.users()?.into_iter().map(|stored| (stored.user.name.clone(), stored)).collect(),
            groups: change.tx.group_names()?,
            kept_groups: &change.tx.excluded_groups()? - &roster.groups,
            change,
        };
        for person in &roster.people {
            for group in person.groups.iter().flatten() {
                merger.add_group(group, &person.source)?;
            }
        }
        let mut all_groups: Vec<_> = roster.groups.iter().collect();
        all_groups.sort_by(|a, b| a.turkish_order(b));
        for group in all_groups {
            merger.add_group(group, &RosterSource::Unplaced)?;
        }
        if !merger.report.items.is_empty() {
            merger.report.notes.push(PeopleNote::NewGroups(merger.report.items.len()));
        }
        Ok(merger)
    }

    fn add_group(&mut self, group: &Name, source: &RosterSource) -> Result<()> {
        if self.groups.contains(group) {
            return Ok(());
        }
        let id = self.change.tx.put_group(None, group)?;
        self.change.record(Subject::Group(id), group.as_str(), None, Some(group))?;
        self.groups.insert(group.clone());
        self.report.items.push(ImportItem {
            action: ImportAction::Add,
            name: group.to_string(),
            source: source.clone(),
            reasons: vec![PeopleRemark::NewGroup],
        });
        Ok(())
    }

    /// Who comes back, and who does not, must not be lost among the rows.
    pub fn into_report(mut self) -> PeopleReport {
        if !self.kept_inactive.is_empty() {
            self.report.notes.insert(0, PeopleNote::KeptInactive(self.kept_inactive));
        }
        if !self.returning.is_empty() {
            self.report.notes.insert(0, PeopleNote::Returning(self.returning));
        }
        self.report
    }

    pub fn take(&mut self, person: &Person, may_return: bool, may_leave: impl Fn(&Name) -> bool) -> Result<UserId> {
        self.change.company.progress.step()?;
        let before = self.others.remove(&person.login);
        let mut user = match &before {
            Some(stored) => stored.user.clone(),
            None => User { name: person.login.clone(), full_name: String::new(), groups: Vec::new(), active: true },
        };
        if let Some(full_name) = &person.full_name {
            user.full_name.clone_from(full_name);
        }
        match person.active {
            Some(true) if !user.active && !may_return => self.kept_inactive.push(user.name.clone()),
            Some(active) => user.active = active,
            None => {}
        }
        if let Some(named) = &person.groups {
            user.groups.retain(|group| !may_leave(group) || self.kept_groups.contains(group));
            let named = named.iter().filter(|group| !group.is_everyone());
            user.groups.extend(named.filter_map(|group| self.groups.get(group)).cloned());
            user.groups.sort_by(Name::turkish_order);
            user.groups.dedup();
        }
        let (action, mut reasons) = match &before {
            None => (ImportAction::Add, differences(&User { active: true, groups: Vec::new(), ..user.clone() }, &user)),
            Some(stored) if stored.user == user => (ImportAction::Skip, vec![PeopleRemark::AlreadyTheSame]),
            Some(stored) => (ImportAction::Change, differences(&stored.user, &user)),
        };
        match &before {
            Some(stored) if stored.user.active && !user.active => {
                reasons.push(PeopleRemark::Left(SavedUser::leaving(&self.change.tx, stored)?));
            }
            Some(stored) if !stored.user.active && user.active => self.returning.push(user.name.clone()),
            _ => {}
        }
        self.report.items.push(ImportItem {
            action,
            name: user.name.to_string(),
            source: person.source.clone(),
            reasons,
        });
        match &before {
            Some(stored) if action == ImportAction::Skip => Ok(stored.id),
            before => put_user(self.change, before.as_ref(), &user),
        }
    }
}

fn differences(old: &User, new: &User) -> Vec<PeopleRemark> {
    let only_in = |user: &User, other: &User| -> Vec<Name> {
        user.groups.iter().filter(|group| !other.groups.contains(group)).cloned().collect()
    };
    let (joined, left) = (only_in(new, old), only_in(old, new));
    let mut remarks = Vec::new();
    if old.full_name != new.full_name {
        remarks.push(PeopleRemark::FullName { before: old.full_name.clone(), after: new.full_name.clone() });
    }
    if !joined.is_empty() {
        remarks.push(PeopleRemark::Joins(joined));
    }
    if !left.is_empty() {
        remarks.push(PeopleRemark::Leaves(left));
    }
    if old.active != new.active {
        remarks.push(if new.active { PeopleRemark::BecomesActive } else { PeopleRemark::BecomesInactive });
    }
    remarks
}
