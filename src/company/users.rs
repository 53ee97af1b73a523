//! Adding, changing and deleting users.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::grants::{copy_rows, drop_include_rows};
use super::groups::find_group_name;
use super::tokens::revoke_all_of;
use super::{Change, Company, Error, Operation, Request, Result};
use crate::card::text::closest;
use crate::card::{Field, InputError, Name, Routing, User, VariableName, Who, WhoKind, one_line};
use crate::clients::{FileKind, Reading};
use crate::store::{Stage, StoredUser, Subject, Tx, UserId};

/// In Turkish order.
#[derive(Serialize, Deserialize)]
pub struct ListUsers;

impl Request for ListUsers {
    type Reply = Vec<StoredUser>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        Ok(company.store.read()?.users()?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct FindUser {
    pub name: Name,
}

impl Request for FindUser {
    type Reply = StoredUser;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        find_user(&company.store.read()?, &self.name)
    }
}

/// Only what is given changes, so two people's edits of one user do not overwrite each other.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UserEdit {
    pub login: Option<String>,
    pub full_name: Option<String>,
    pub active: Option<bool>,
    pub join: Vec<Name>,
    pub leave: Vec<Name>,
    /// Gives them this user's groups and rows, in the place of their own. Their Exclude rows stay.
    pub like: Option<Name>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedUser {
    pub user: User,
    /// The keys that the files of someone who has just left named. They may know these.
    pub keys_to_rotate: Vec<VariableName>,
    pub revoked_tokens: usize,
}

impl SavedUser {
    /// To be read before they are made inactive or deleted.
    pub(super) fn leaving(tx: &Tx<'_>, stored: &StoredUser) -> Result<Self> {
        let revoked_tokens = tx.tokens_of(stored.id)?.iter().filter(|token| token.is_valid()).count();
        Ok(Self { user: stored.user.clone(), keys_to_rotate: keys_in_files_of(tx, stored)?, revoked_tokens })
    }
}

#[derive(Serialize, Deserialize)]
pub struct SaveUser {
    /// `None` adds a user.
    pub user: Option<Name>,
    pub edit: UserEdit,
}

impl Operation for SaveUser {
    type Reply = SavedUser;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let before = match &self.user {
            Some(name) => Some(find_user(&change.tx, name)?),
            None => None,
        };
        let user = edited(&change.tx, before.as_ref(), &self.edit)?;
        let saved = match &before {
            Some(stored) if stored.user.active && !user.active => {
                SavedUser { user, ..SavedUser::leaving(&change.tx, stored)? }
            }
            _ => SavedUser { user, keys_to_rotate: Vec::new(), revoked_tokens: 0 },
        };
        let id = put_user(change, before.as_ref(), &saved.user)?;
        if let Some(model) = self.edit.like.as_ref().filter(|model| self.user.as_ref() != Some(model)) {
            copy_rows(change, model, &saved.user.name)?;
        }
        if self.edit.active == Some(false) {
            change.tx.keep_inactive(id)?;
        }
        Ok(saved)
    }
}

/// For someone who has left: they become inactive, and lose their tokens, groups and Include rows, so that making the
/// record active again gives none of it back. They stay in a group that an Exclude row names.
#[derive(Serialize, Deserialize)]
pub struct OffboardUser {
    pub name: Name,
}

impl Operation for OffboardUser {
    type Reply = SavedUser;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let (mut leave, excluded) = (find_user(&change.tx, &self.name)?.user.groups, change.tx.excluded_groups()?);
        leave.retain(|group| !excluded.contains(group));
        let edit = UserEdit { active: Some(false), leave, ..UserEdit::default() };
        let saved = SaveUser { user: Some(self.name.clone()), edit }.apply(change)?;
        drop_include_rows(change, &Who::user(self.name.clone()))?;
        Ok(saved)
    }
}

#[derive(Serialize, Deserialize)]
pub struct DeleteUsers {
    pub names: Vec<Name>,
}

impl Operation for DeleteUsers {
    type Reply = Vec<SavedUser>;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let mut deleted = Vec::new();
        for name in &self.names {
            let stored = find_user(&change.tx, name)?;
            refuse_if_named(&change.tx, Who::user(stored.user.name.clone()))?;
            deleted.push(SavedUser::leaving(&change.tx, &stored)?);
            change.tx.tie_targets_to(&stored.user.name, stored.id)?;
            change.tx.delete_user(stored.id)?;
            change.record(Subject::User(stored.id), stored.user.name.as_str(), Some(&stored.user), None)?;
        }
        Ok(deleted)
    }
}

pub fn find_user(tx: &Tx<'_>, name: &Name) -> Result<StoredUser> {
    if let Some(stored) = tx.user_called(name)? {
        return Ok(stored);
    }
    let suggestion = closest(name.as_str(), tx.users()?.iter().map(|stored| stored.user.name.as_str()));
    Err(Error::NoSuchWho { who: Who::user(name.clone()), suggestion })
}

pub(super) fn refuse_if_named(tx: &Tx<'_>, who: Who) -> Result<()> {
    let cards: Vec<_> = tx.cards_naming(&who)?.into_iter().map(|stored| stored.card.code).collect();
    if cards.is_empty() { Ok(()) } else { Err(Error::NamedOnCards { who, cards }) }
}

pub(super) fn put_user(change: &mut Change<'_>, before: Option<&StoredUser>, user: &User) -> Result<UserId> {
    if let Some(renamed) = before.filter(|stored| stored.user.name != user.name) {
        change.tx.tie_targets_to(&renamed.user.name, renamed.id)?;
    }
    if let Some(leaving) = before.filter(|_| !user.active) {
        revoke_all_of(change, leaving.id)?;
    }
    let id = change.tx.put_user(before.map(|stored| stored.id), user)?;
    change.record(Subject::User(id), user.name.as_str(), before.map(|stored| &stored.user), Some(user))?;
    Ok(id)
}

pub(super) fn edited(tx: &Tx<'_>, before: Option<&StoredUser>, edit: &UserEdit) -> Result<User> {
    let old = before.map(|stored| &stored.user);
    let login = edit.login.as_deref().or(old.map(|user| user.name.as_str())).unwrap_or_default();
    let name = Name::login(login).map_err(|error| error.at(Field::Login))?;
    if let Some(other) = tx.user_called(&name)?.filter(|other| before.is_none_or(|own| own.id != other.id)) {
        return Err(InputError::DuplicateName { existing: other.user.name.to_string() }.at(Field::Login).into());
    }
    let full_name = edit.full_name.as_deref().or(old.map(|user| user.full_name.as_str())).unwrap_or_default();
    let full_name = one_line(full_name).map_err(|error| error.at(Field::FullName))?.to_owned();
    let mut groups = old.map(|user| user.groups.clone()).unwrap_or_default();
    if let Some(model) = &edit.like {
        let (theirs, excluded) = (find_user(tx, model)?.user.groups, tx.excluded_groups()?);
        groups.retain(|group| excluded.contains(group) && !theirs.contains(group));
        groups.extend(theirs);
    }
    for group in edit.join.iter().filter(|group| !group.is_everyone()) {
        let group = find_group_name(tx, group)?;
        if !groups.contains(&group) {
            groups.push(group);
        }
    }
    for group in &edit.leave {
        if find_group_name(tx, group)?.is_everyone() {
            return Err(Error::BuiltInGroup);
        }
        groups.retain(|own| own != group);
    }
    groups.sort_by(Name::turkish_order);
    Ok(User { name, full_name, groups, active: edit.active.or(old.map(|user| user.active)).unwrap_or(true) })
}

fn keys_in_files_of(tx: &Tx<'_>, stored: &StoredUser) -> Result<Vec<VariableName>> {
    let mut keys = BTreeSet::new();
    // A file for the gateway names only the user's own token, which is revoked.
    let targets = tx.targets_of(stored.id, &stored.user.name)?.into_iter();
    for (id, target) in targets.filter(|(_, target)| !matches!(target.routing, Routing::Via(_))) {
        for written in tx.entries(id, Stage::Settled)? {
            let reading = Reading::exact(&written.entry, FileKind::of_target(&target).dialect());
            keys.extend(reading.iter().flat_map(|reading| reading.connection.required_variables()).cloned());
        }
    }
    Ok(keys.into_iter().collect())
}

/// The users that a row for `who` is about, for a notice. Empty when they cannot be read.
pub(super) fn names_under(tx: &Tx<'_>, who: &Who) -> HashSet<Name> {
    match who.kind {
        WhoKind::User => HashSet::from([who.name.clone()]),
        WhoKind::Group => tx.group_called(&who.name).into_iter().flatten().flat_map(|group| group.members).collect(),
    }
}
