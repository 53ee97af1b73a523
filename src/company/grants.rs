//! Giving and taking access on many cards at once.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cards::{card_with_id, put_card};
use super::users::{SaveUser, UserEdit};
use super::{Change, Operation, Result};
use crate::access::editing::RowEdit;
use crate::card::{Card, CardId, Effect, Name, Row, Who};
use crate::store::StoredCard;

/// The edits are made on the cards as they are now, so another administrator's changes stay.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct EditAccess {
    pub rows: Vec<(CardId, RowEdit)>,
    /// Each user with the groups that they leave.
    pub leaves: Vec<(Name, Vec<Name>)>,
}

impl Operation for EditAccess {
    type Reply = ();

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let mut by_card: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (card, edit) in &self.rows {
            by_card.entry(*card).or_default().push(edit);
        }
        for (id, edits) in by_card {
            let (stored, tested) = (card_with_id(&change.tx, id)?, change.tx.tools(id)?.unwrap_or_default());
            let mut card = stored.card.clone();
            for edit in edits {
                edit.apply(&mut card.limits, &tested)?;
            }
            put_if_changed(change, &stored, card)?;
        }
        for (user, groups) in &self.leaves {
            let edit = UserEdit { leave: groups.clone(), ..UserEdit::default() };
            SaveUser { user: Some(user.clone()), edit }.apply(change)?;
        }
        Ok(())
    }
}

/// Makes these cards active, or inactive.
#[derive(Serialize, Deserialize)]
pub struct SwitchCards {
    pub ids: Vec<CardId>,
    pub active: bool,
}

impl Operation for SwitchCards {
    type Reply = ();

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        for id in &self.ids {
            let stored = card_with_id(&change.tx, *id)?;
            put_if_changed(change, &stored, Card { active: self.active, ..stored.card.clone() })?;
        }
        Ok(())
    }
}

/// Gives `user` the rows that name `model`, in the place of their own Include rows. Their Exclude rows stay.
pub(super) fn copy_rows(change: &mut Change<'_>, model: &Name, user: &Name) -> Result<()> {
    let (model, user) = (Who::user(model.clone()), Who::user(user.clone()));
    let mut cards = change.tx.cards_naming(&model)?;
    cards.extend(change.tx.cards_naming(&user)?);
    for stored in cards.into_iter().map(|stored| (stored.id, stored)).collect::<BTreeMap<_, _>>().values() {
        let mut card = stored.card.clone();
        let rows = &mut card.limits.rows;
        rows.retain(|row| row.who != user || row.effect == Effect::Exclude);
        for row in stored.card.limits.rows.iter().filter(|row| row.who == model) {
            if !rows.iter().any(|own| own.who == user && own.effect == row.effect && own.tools == row.tools) {
                rows.push(Row { who: user.clone(), id: None, ..row.clone() });
            }
        }
        put_if_changed(change, stored, card)?;
    }
    Ok(())
}

pub(super) fn drop_include_rows(change: &mut Change<'_>, who: &Who) -> Result<()> {
    for stored in change.tx.cards_naming(who)? {
        let mut card = stored.card.clone();
        card.limits.rows.retain(|row| row.who != *who || row.effect == Effect::Exclude);
        put_if_changed(change, &stored, card)?;
    }
    Ok(())
}

fn put_if_changed(change: &mut Change<'_>, stored: &StoredCard, card: Card) -> Result<()> {
    if card != stored.card {
        put_card(change, &card.into(), Some(stored.version()))?;
    }
    Ok(())
}
