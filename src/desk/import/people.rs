//! Bringing the users and groups in line with a roster. Nobody is ever deleted.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use tr::tr;

use super::{ImportReport, Item, Step};
use crate::card::text::{first_of, join};
use crate::card::{Field, Name, User};
use crate::desk::change::Change;
use crate::desk::users::put_user;
use crate::desk::{Desk, Mode, Outcome, Result, SavedUser, StoredUser};
use crate::progress::Progress;
use crate::roster::sheet::Sheet;
use crate::roster::{Person, Roster, read_file};
use crate::store::{Subject, UserId};

impl Desk {
    pub fn read_user_file(&self, path: &Path, sheet: Option<&str>) -> Result<Roster> {
        let (users, groups) = (self.plain_users()?, self.store.read()?.group_names()?);
        Ok(read_file(path, sheet, &users, &groups, &self.progress)?)
    }

    /// A user's cell of groups is all of their groups, unless `keep_groups`.
    pub fn import_users(&self, roster: &Roster, keep_groups: bool, mode: Mode) -> Result<Outcome<ImportReport>> {
        self.change(mode, |change| {
            let mut merger = Merger::new(change, roster, &self.progress)?;
            for person in &roster.people {
                // The file may be older than their leaving.
                merger.take(person, false, |_| !keep_groups)?;
            }
            Ok(merger.into_report())
        })
    }

    pub fn export_users(&self, path: &Path, mode: Mode) -> Result<usize> {
        let users = self.plain_users()?;
        let count = users.len();
        if mode == Mode::Apply {
            Sheet::of_users(users).write(path)?;
        }
        Ok(count)
    }

    fn plain_users(&self) -> Result<Vec<User>> {
        Ok(self.users()?.into_iter().map(|stored| stored.user).collect())
    }
}

pub(super) struct Merger<'a, 'c> {
    pub change: &'a mut Change<'c>,
    report: ImportReport,
    returning: Vec<String>,
    /// Inactive here, and active in the roster.
    kept_inactive: Vec<String>,
    /// Those whom the roster has not named so far.
    pub others: HashMap<Name, StoredUser>,
    groups: HashSet<Name>,
    /// An Exclude row names them and the roster does not. Nobody leaves these, since that would give them more.
    kept: HashSet<Name>,
    progress: &'a Progress,
}

impl<'a, 'c> Merger<'a, 'c> {
    /// Adds the groups that the roster has and the database lacks.
    pub fn new(change: &'a mut Change<'c>, roster: &Roster, progress: &'a Progress) -> Result<Self> {
        let (mut groups, mut report) =
            (change.tx.group_names()?, ImportReport { items: Vec::new(), notes: roster.notes.clone() });
        let mut without_members: Vec<_> = roster.groups.iter().collect();
        without_members.sort_by(|a, b| a.turkish_order(b));
        let joined = roster
            .people
            .iter()
            .flat_map(|person| person.groups.iter().flatten().map(|group| (group, &*person.source)));
        for (group, source) in joined.chain(without_members.into_iter().map(|group| (group, ""))) {
            if !groups.contains(group) {
                let id = change.tx.put_group(None, group)?;
                change.record(Subject::Group(id), group.as_str(), None, Some(group))?;
                groups.insert(group.clone());
                report.items.push(Item {
                    action: Step::Add,
                    name: group.to_string(),
                    source: source.to_owned(),
                    reasons: vec![tr!("A new group.")],
                });
            }
        }
        report.notes.extend((!report.items.is_empty()).then(|| tr!("Groups among the new: {}.", report.items.len())));
        let others = change.tx.users()?.into_iter().map(|stored| (stored.user.name.clone(), stored)).collect();
        progress.begin(roster.people.len());
        let kept = &change.tx.excluded_groups()? - &roster.groups;
        Ok(Self { change, report, returning: Vec::new(), kept_inactive: Vec::new(), others, groups, kept, progress })
    }

    /// Who comes back, and who does not, must not be lost among the rows.
    pub fn into_report(mut self) -> ImportReport {
        const MOST_NAMED: usize = 20;
        if !self.kept_inactive.is_empty() {
            let names = first_of(self.kept_inactive, MOST_NAMED).join(", ");
            self.report
                .notes
                .insert(0, tr!("These users were made inactive, and stay so until you make them active: {}.", names));
        }
        if !self.returning.is_empty() {
            let names = first_of(self.returning, MOST_NAMED).join(", ");
            self.report.notes.insert(0, tr!("These inactive users become active again: {}.", names));
        }
        self.report
    }

    pub fn take(&mut self, person: &Person, may_return: bool, may_leave: impl Fn(&Name) -> bool) -> Result<UserId> {
        self.progress.step()?;
        let before = self.others.remove(&person.login);
        let new = User { name: person.login.clone(), full_name: String::new(), groups: Vec::new(), active: true };
        let mut user = before.as_ref().map_or(new, |stored| stored.user.clone());
        user.full_name = person.full_name.clone().unwrap_or(user.full_name);
        match person.active {
            Some(true) if !user.active && !may_return => self.kept_inactive.push(user.name.to_string()),
            Some(active) => user.active = active,
            None => {}
        }
        if let Some(named) = &person.groups {
            user.groups.retain(|group| !may_leave(group) || self.kept.contains(group));
            user.groups.extend(
                named.iter().filter(|group| !group.is_everyone()).filter_map(|group| self.groups.get(group)).cloned(),
            );
            user.groups.sort_by(Name::turkish_order);
            user.groups.dedup();
        }
        let (action, mut reasons) = match &before {
            None => (Step::Add, differences(&User { active: true, groups: Vec::new(), ..user.clone() }, &user)),
            Some(stored) if stored.user == user => (Step::Skip, vec![tr!("Already the same.")]),
            Some(stored) => (Step::Change, differences(&stored.user, &user)),
        };
        if let Some(leaving) = before.as_ref().filter(|stored| stored.user.active && !user.active) {
            reasons.extend(SavedUser::leaving(&self.change.tx, leaving)?.advice());
        }
        if before.as_ref().is_some_and(|stored| !stored.user.active && user.active) {
            self.returning.push(user.name.to_string());
        }
        self.report.items.push(Item { action, name: user.name.to_string(), source: person.source.clone(), reasons });
        match &before {
            Some(stored) if action == Step::Skip => Ok(stored.id),
            before => put_user(self.change, before.as_ref(), &user),
        }
    }
}

fn differences(old: &User, new: &User) -> Vec<String> {
    let missing = |from: &User, of: &User| {
        Some(join(of.groups.iter().filter(|group| !from.groups.contains(group)), ", "))
            .filter(|names| !names.is_empty())
    };
    let state = if new.active { tr!("Becomes active.") } else { tr!("Becomes inactive.") };
    let differences = [
        (old.full_name != new.full_name)
            .then(|| format!("{}: {} → {}.", Field::FullName.label(), old.full_name, new.full_name)),
        missing(old, new).map(|groups| tr!("Joins: {}.", groups)),
        missing(new, old).map(|groups| tr!("Leaves: {}.", groups)),
        (old.active != new.active).then_some(state),
    ];
    differences.into_iter().flatten().collect()
}
