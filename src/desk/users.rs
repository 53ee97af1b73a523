//! Adding, changing and deleting users.

use std::collections::BTreeSet;

use tr::tr;

use super::change::Change;
use super::error::closest;
use super::exports::kind_of;
use super::groups::find_group_name;
use super::{Desk, Error, Mode, Outcome, Result};
use crate::card::text::join;
use crate::card::{Field, InputError, Name, User, VariableName, Who, WhoKind, one_line};
use crate::clients::Reading;
use crate::store::{Routing, StoredUser, Subject, Tx, UserId};

/// Only what is given changes, so two people's edits of one user do not overwrite each other.
#[derive(Clone, Debug, Default)]
pub struct UserChange {
    pub login: Option<String>,
    pub full_name: Option<String>,
    pub active: Option<bool>,
    pub join: Vec<Name>,
    pub leave: Vec<Name>,
}

#[derive(Debug)]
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

    pub fn advice(&self) -> impl Iterator<Item = String> + use<> {
        let (name, keys) = (&self.user.name, join(&self.keys_to_rotate, ", "));
        let tokens = (self.revoked_tokens > 0)
            .then(|| tr!("The tokens of {} are revoked for good. If they come back, issue a new one.", name));
        tokens.into_iter().chain(
            (!keys.is_empty()).then(|| tr!("The files of {} named these keys; consider changing them: {}", name, keys)),
        )
    }
}

impl Desk {
    pub fn users(&self) -> Result<Vec<StoredUser>> {
        Ok(self.store.read()?.users()?)
    }

    pub fn user(&self, name: &Name) -> Result<StoredUser> {
        find_user(&self.store.read()?, name)
    }

    /// Changes the user called `name` or, with none, adds one.
    pub fn save_user(&self, name: Option<&Name>, edit: &UserChange, mode: Mode) -> Result<Outcome<SavedUser>> {
        self.change(mode, |change| {
            let before = name.map(|name| find_user(&change.tx, name)).transpose()?;
            let user = edited(&change.tx, before.as_ref(), edit)?;
            let leaving = before.as_ref().filter(|before| before.user.active && !user.active);
            let left = leaving.map(|stored| SavedUser::leaving(&change.tx, stored)).transpose()?;
            let id = put_user(change, before.as_ref(), &user)?;
            if edit.active == Some(false) {
                change.tx.keep_inactive(id)?;
            }
            let (keys_to_rotate, revoked_tokens) =
                left.map(|left| (left.keys_to_rotate, left.revoked_tokens)).unwrap_or_default();
            Ok(SavedUser { user, keys_to_rotate, revoked_tokens })
        })
    }

    pub fn delete_users(&self, names: &[Name], mode: Mode) -> Result<Outcome<Vec<SavedUser>>> {
        let delete = |change: &mut Change<'_>, name| {
            let stored = find_user(&change.tx, name)?;
            refuse_if_named(&change.tx, Who { kind: WhoKind::User, name: stored.user.name.clone() })?;
            let left = SavedUser::leaving(&change.tx, &stored)?;
            change.tx.tie_targets_to(&stored.user.name, stored.id)?;
            change.tx.delete_user(stored.id)?;
            change.record(Subject::User(stored.id), stored.user.name.as_str(), Some(&stored.user), None)?;
            Ok(left)
        };
        self.change(mode, |change| names.iter().map(|name| delete(change, name)).collect())
    }
}

pub(super) fn find_user(tx: &Tx<'_>, name: &Name) -> Result<StoredUser> {
    if let Some(stored) = tx.user_called(name)? {
        return Ok(stored);
    }
    let suggestion = closest(name.as_str(), tx.users()?.iter().map(|stored| stored.user.name.as_str()));
    Err(Error::NoSuchWho { who: Who { kind: WhoKind::User, name: name.clone() }, suggestion })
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
        super::tokens::revoke_all_of(change, leaving.id)?;
    }
    let id = change.tx.put_user(before.map(|stored| stored.id), user)?;
    change.record(Subject::User(id), user.name.as_str(), before.map(|stored| &stored.user), Some(user))?;
    Ok(id)
}

pub(super) fn edited(tx: &Tx<'_>, before: Option<&StoredUser>, edit: &UserChange) -> Result<User> {
    let old = before.map(|stored| &stored.user);
    let login = edit.login.as_deref().or(old.map(|user| user.name.as_str())).unwrap_or_default();
    let name = Name::login(login).map_err(|error| error.at(Field::Login))?;
    if let Some(other) = tx.user_called(&name)?.filter(|other| before.is_none_or(|own| own.id != other.id)) {
        return Err(InputError::DuplicateName { existing: other.user.name.to_string() }.at(Field::Login).into());
    }
    let full_name = edit.full_name.as_deref().or(old.map(|user| user.full_name.as_str())).unwrap_or_default();
    let full_name = one_line(full_name).map_err(|error| error.at(Field::FullName))?.to_owned();
    let mut groups = old.map(|user| user.groups.clone()).unwrap_or_default();
    for group in edit.join.iter().filter(|group| !group.is_everyone()) {
        let group = find_group_name(tx, group)?;
        groups.extend((!groups.contains(&group)).then_some(group));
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
        for written in tx.entries(id, false)? {
            let reading = Reading::exact(&written.entry, kind_of(&target).dialect());
            keys.extend(reading.iter().flat_map(|reading| reading.connection.required_variables()).cloned());
        }
    }
    Ok(keys.into_iter().collect())
}
