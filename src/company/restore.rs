//! Bringing a card back to an earlier version.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::cards::{check, write_card};
use super::history::subject_called;
use super::{Change, Company, Error, Operation, Request, Result};
use crate::card::{CardId, Connection, Draft, Effect, LimitsDraft, Part, RowDraft, Who, WhoKind};
use crate::store::{HistoryRow, StoredCard, SubjectKind, Tx};

/// The version that `restore CODE` means: the `chosen` one, or else a deleted card's last, or a living card's one before this.
#[derive(Serialize, Deserialize)]
pub struct FindVersion {
    pub code: String,
    pub chosen: Option<i64>,
    pub project: PathBuf,
}

impl Request for FindVersion {
    type Reply = i64;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let tx = company.store.read()?;
        let (kind, id) = subject_called(&tx, &self.code, &self.project, &[SubjectKind::Card])?;
        let mut numbers = tx.history_of(kind, id)?.into_iter().map(|row| row.number);
        match self.chosen {
            Some(chosen) => numbers.find(|number| *number == chosen).ok_or(Error::NoSuchVersion(chosen)),
            None => numbers.nth(1).ok_or_else(|| Error::NoEarlierVersion(self.code.clone())),
        }
    }
}

/// The card as that change left it or, for a deletion, as it found it. Restoring is itself history.
#[derive(Serialize, Deserialize)]
pub struct RestoreCard {
    pub version: i64,
}

impl Operation for RestoreCard {
    type Reply = RestoredCard;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let (id, draft) = card_at(&change.tx, self.version)?.ok_or(Error::NoSuchVersion(self.version))?;
        restore_draft(change, id, draft, self.version)
    }
}

/// Writes the card as history row `number` has it.
pub(super) fn restore_draft(
    change: &mut Change<'_>,
    id: CardId,
    mut draft: Draft,
    number: i64,
) -> Result<RestoredCard> {
    draft.plain = draft.guesses().into_iter().collect();
    let gone = take_rows_of_deleted(&change.tx, &mut draft.limits, number)?;
    // Those who were in such a group would gain by the row's absence.
    let is_deactivated =
        draft.active && gone.iter().any(|row| row.kind == WhoKind::Group && row.effect == Effect::Exclude);
    draft.active &= !is_deactivated;

    let mut checked = check(&draft, &mut change.secret_ids)?;
    let current = change.tx.card(id)?;
    if let Some(current) = &current {
        checked.card.connection = with_current_secrets(&checked.card.connection, &current.card.connection);
    }
    let stored = write_card(change, &checked, Some(id), current.as_ref())?;
    Ok(RestoredCard { stored, deleted: gone.iter().filter_map(|row| row.who().ok()).collect(), is_deactivated })
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RestoredCard {
    pub stored: StoredCard,
    /// The version had rows for these, who have been deleted since.
    pub deleted: Vec<Who>,
    pub is_deactivated: bool,
}

fn card_at(tx: &Tx<'_>, version: i64) -> Result<Option<(CardId, Draft)>> {
    let Some(HistoryRow { kind: SubjectKind::Card, subject_id: Some(id), before, after, .. }) =
        tx.history_row(version)?
    else {
        return Ok(None);
    };
    let draft = after.or(before).and_then(|json| serde_json::from_str(&json).ok());
    Ok(draft.map(|draft| (CardId(id), draft)))
}

/// Ties each row of version `number` to whom it named then, and takes out the rows of those who are no more.
fn take_rows_of_deleted(tx: &Tx<'_>, limits: &mut LimitsDraft, number: i64) -> Result<Vec<RowDraft>> {
    // Only the rows refer to something that may be gone. A new limit must be judged here.
    let LimitsDraft { rows, allowed_tools: _, approval: _, timeout: _, all_users: _, awaits_users: _ } = limits;
    let mut gone = Vec::new();
    for mut row in std::mem::take(rows) {
        if row.id.is_none() {
            row.id = tx.id_called_at(row.kind, &row.name, number)?;
        }
        match row.who() {
            Ok(who) if row.id.is_some() && tx.identify(&who, row.id)?.is_none() => gone.push(row),
            _ => rows.push(row),
        }
    }
    Ok(gone)
}

/// A key that was replaced is gone from the keyring, and must not come back.
fn with_current_secrets(old: &Connection, current: &Connection) -> Connection {
    old.map(|slot, template| {
        let mut now = current
            .templates()
            .into_iter()
            .filter(|(own, _)| *own == slot && old.secret_destination() == current.secret_destination())
            .flat_map(|(_, template)| template.secrets());
        template.with_secrets(|_| now.next().map(Part::Secret))
    })
}
