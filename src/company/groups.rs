//! Adding, changing and deleting groups.

use serde::{Deserialize, Serialize};

use super::users::{UserEdit, edited, find_user, put_user, refuse_if_named};
use super::{Change, Company, Error, Operation, Request, Result};
use crate::card::text::closest;
use crate::card::{Field, InputError, Name, Who};
use crate::store::{Group, Subject, Tx};

/// Herkes comes first.
#[derive(Serialize, Deserialize)]
pub struct ListGroups;

impl Request for ListGroups {
    type Reply = Vec<Group>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        Ok(company.store.read()?.groups()?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct FindGroup {
    pub name: Name,
}

impl Request for FindGroup {
    type Reply = Group;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        find_group(&company.store.read()?, &self.name)
    }
}

/// Only what is given changes.
#[derive(Default, Serialize, Deserialize)]
pub struct SaveGroup {
    /// `None` adds a group.
    pub group: Option<Name>,
    pub new_name: Option<String>,
    pub join: Vec<Name>,
    pub leave: Vec<Name>,
}

impl Operation for SaveGroup {
    type Reply = Name;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let before = match &self.group {
            Some(name) => Some(changeable_group(&change.tx, name)?),
            None => None,
        };
        let old_name = before.as_ref().map(|group| group.name.as_str());
        let typed = self.new_name.as_deref().or(old_name).unwrap_or_default();
        let name = Name::group(typed).map_err(|error| error.at(Field::GroupName))?;
        if let Some(other) = change.tx.group_name(&name)?
            && Some(other.as_str()) != old_name
        {
            return Err(InputError::DuplicateName { existing: other.to_string() }.at(Field::GroupName).into());
        }
        let id = change.tx.put_group(before.as_ref().map(|group| group.id), &name)?;
        change.record(Subject::Group(id), name.as_str(), old_name.as_ref(), Some(&name.as_str()))?;
        move_members(change, &self.join, &UserEdit { join: vec![name.clone()], ..UserEdit::default() })?;
        move_members(change, &self.leave, &UserEdit { leave: vec![name.clone()], ..UserEdit::default() })?;
        Ok(name)
    }
}

#[derive(Serialize, Deserialize)]
pub struct DeleteGroups {
    pub names: Vec<Name>,
}

impl Operation for DeleteGroups {
    type Reply = ();

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        for name in &self.names {
            let Group { id, name, members } = changeable_group(&change.tx, name)?;
            refuse_if_named(&change.tx, Who::group(name.clone()))?;
            move_members(change, &members, &UserEdit { leave: vec![name.clone()], ..UserEdit::default() })?;
            change.tx.delete_group(id)?;
            change.record(Subject::Group(id), name.as_str(), Some(&name.as_str()), None)?;
        }
        Ok(())
    }
}

/// Membership is a change to each user, and is in their history.
fn move_members(change: &mut Change<'_>, members: &[Name], edit: &UserEdit) -> Result<()> {
    for member in members {
        let before = find_user(&change.tx, member)?;
        let user = edited(&change.tx, Some(&before), edit)?;
        put_user(change, Some(&before), &user)?;
    }
    Ok(())
}

fn changeable_group(tx: &Tx<'_>, name: &Name) -> Result<Group> {
    if name.is_everyone() {
        return Err(Error::BuiltInGroup);
    }
    find_group(tx, name)
}

fn find_group(tx: &Tx<'_>, name: &Name) -> Result<Group> {
    match tx.group_called(name)? {
        Some(group) => Ok(group),
        None => Err(no_such_group(tx, name)?),
    }
}

pub(super) fn find_group_name(tx: &Tx<'_>, name: &Name) -> Result<Name> {
    match tx.group_name(name)? {
        Some(own_spelling) => Ok(own_spelling),
        None => Err(no_such_group(tx, name)?),
    }
}

fn no_such_group(tx: &Tx<'_>, name: &Name) -> Result<Error> {
    let suggestion = closest(name.as_str(), tx.groups()?.iter().map(|group| group.name.as_str()));
    Ok(Error::NoSuchWho { who: Who::group(name.clone()), suggestion })
}
