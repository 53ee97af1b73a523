//! Adding, changing and deleting groups.

use super::change::Change;
use super::error::closest;
use super::users::{edited, find_user, put_user, refuse_if_named};
use super::{Desk, Error, Mode, Outcome, Result, UserChange};
use crate::card::{Field, InputError, Name, Who, WhoKind};
use crate::store::{Group, Subject, Tx};

/// Only what is given changes.
#[derive(Clone, Debug, Default)]
pub struct GroupChange {
    pub name: Option<String>,
    pub join: Vec<Name>,
    pub leave: Vec<Name>,
}

impl Desk {
    pub fn groups(&self) -> Result<Vec<Group>> {
        Ok(self.store.read()?.groups()?)
    }

    /// Changes the group called `name` or, with none, adds one.
    pub fn save_group(&self, name: Option<&Name>, edit: &GroupChange, mode: Mode) -> Result<Outcome<Name>> {
        self.change(mode, |change| {
            let before = name.map(|name| own_group(&change.tx, name)).transpose()?;
            let old_name = before.as_ref().map(|group| group.name.as_str());
            let name = Name::group(edit.name.as_deref().or(old_name).unwrap_or_default())
                .map_err(|error| error.at(Field::GroupName))?;
            if let Some(other) = change.tx.group_name(&name)?.filter(|other| Some(other.as_str()) != old_name) {
                return Err(InputError::DuplicateName { existing: other.to_string() }.at(Field::GroupName).into());
            }
            let id = change.tx.put_group(before.as_ref().map(|group| group.id), &name)?;
            change.record(Subject::Group(id), name.as_str(), old_name.as_ref(), Some(&name.as_str()))?;
            move_members(change, &edit.join, &UserChange { join: vec![name.clone()], ..UserChange::default() })?;
            move_members(change, &edit.leave, &UserChange { leave: vec![name.clone()], ..UserChange::default() })?;
            Ok(name)
        })
    }

    pub fn delete_groups(&self, names: &[Name], mode: Mode) -> Result<Outcome> {
        let delete = |change: &mut Change<'_>, name| {
            let Group { id, name, members } = own_group(&change.tx, name)?;
            refuse_if_named(&change.tx, Who { kind: WhoKind::Group, name: name.clone() })?;
            move_members(change, &members, &UserChange { leave: vec![name.clone()], ..UserChange::default() })?;
            change.tx.delete_group(id)?;
            change.record(Subject::Group(id), name.as_str(), Some(&name.as_str()), None).map(drop)
        };
        self.change(mode, |change| names.iter().try_for_each(|name| delete(change, name)))
    }
}

/// Membership is a change to each user, and is in their history.
fn move_members(change: &mut Change<'_>, members: &[Name], edit: &UserChange) -> Result<()> {
    for member in members {
        let before = find_user(&change.tx, member)?;
        let user = edited(&change.tx, Some(&before), edit)?;
        put_user(change, Some(&before), &user)?;
    }
    Ok(())
}

/// A group that may be changed.
fn own_group(tx: &Tx<'_>, name: &Name) -> Result<Group> {
    if name.is_everyone() {
        return Err(Error::BuiltInGroup);
    }
    tx.group_called(name)?.map_or_else(|| Err(no_such_group(tx, name)?), Ok)
}

pub(super) fn find_group_name(tx: &Tx<'_>, name: &Name) -> Result<Name> {
    tx.group_name(name)?.map_or_else(|| Err(no_such_group(tx, name)?), Ok)
}

fn no_such_group(tx: &Tx<'_>, name: &Name) -> Result<Error> {
    let suggestion = closest(name.as_str(), tx.groups()?.iter().map(|group| group.name.as_str()));
    Ok(Error::NoSuchWho { who: Who { kind: WhoKind::Group, name: name.clone() }, suggestion })
}
