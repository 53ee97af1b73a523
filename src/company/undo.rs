//! Taking back changes to cards and users, by their rows in history.

use serde::{Deserialize, Serialize};

use super::cards::delete_card;
use super::restore::restore_draft;
use super::users::{DeleteUsers, SaveUser, UserEdit};
use super::{Change, Error, Operation, Result};
use crate::card::{CardId, Draft, User, Who, WhoKind};
use crate::store::{HistoryRow, SubjectKind, UserId};

/// Refused when a record has changed again since, so nobody's later work is lost. A revoked token stays revoked.
#[derive(Serialize, Deserialize)]
pub struct UndoChanges {
    pub numbers: Vec<i64>,
}

impl Operation for UndoChanges {
    type Reply = ();

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let mut numbers = self.numbers.clone();
        numbers.sort_unstable();
        for number in numbers.into_iter().rev() {
            let row = change.tx.history_row(number)?.ok_or(Error::NoSuchVersion(number))?;
            match (row.kind, row.subject_id) {
                (SubjectKind::Card, Some(id)) => undo_on_card(change, CardId(id), &row)?,
                (SubjectKind::User, Some(id)) => undo_on_user(change, UserId(id), &row)?,
                // It came with the user's own row.
                (SubjectKind::Token, _) if row.after.is_none() && self.numbers.len() > 1 => {}
                _ => return Err(Error::CannotUndo(row.label)),
            }
        }
        Ok(())
    }
}

fn states<T: serde::de::DeserializeOwned>(row: &HistoryRow) -> Result<[Option<T>; 2]> {
    let read = |json: &Option<String>| {
        json.as_deref().map(serde_json::from_str).transpose().map_err(|_| Error::CannotUndo(row.label.clone()))
    };
    Ok([read(&row.before)?, read(&row.after)?])
}

fn undo_on_card(change: &mut Change<'_>, id: CardId, row: &HistoryRow) -> Result<()> {
    let [before, after] = states::<Draft>(row)?;
    let now = change.tx.card(id)?.map(|stored| Draft::from(&stored.card));
    if now.as_ref().map(Draft::fields) != after.as_ref().map(Draft::fields) {
        return Err(Error::ChangedSince(row.label.clone()));
    }
    match before {
        Some(draft) => restore_draft(change, id, draft, row.number).map(drop),
        None => delete_card(change, id),
    }
}

fn undo_on_user(change: &mut Change<'_>, id: UserId, row: &HistoryRow) -> Result<()> {
    let [before, Some(after)] = states::<User>(row)? else { return Err(Error::CannotUndo(row.label.clone())) };
    if change.tx.user(id)?.is_none_or(|now| now.user != after) {
        return Err(Error::ChangedSince(row.label.clone()));
    }
    let Some(User { name, full_name, groups, active }) = before else {
        return DeleteUsers { names: vec![after.name] }.apply(change).map(drop);
    };
    let (mut join, mut leave) = (Vec::new(), after.groups.clone());
    leave.retain(|group| !groups.contains(group));
    for group in groups.into_iter().filter(|group| !after.groups.contains(group)) {
        // Another group may have its name by now.
        let id = change.tx.id_called_at(WhoKind::Group, group.as_str(), row.number)?;
        let found = change.tx.identify(&Who::group(group.clone()), id)?;
        join.push(found.ok_or_else(|| Error::ChangedSince(group.to_string()))?.1.name);
    }
    let edit = UserEdit {
        login: Some(name.to_string()),
        full_name: Some(full_name),
        active: (active != after.active).then_some(active),
        leave,
        join,
        like: None,
    };
    SaveUser { user: Some(after.name), edit }.apply(change).map(drop)
}
