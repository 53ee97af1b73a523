//! The keys that cards share, and changing one for all of them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::cards::put_card;
use super::{Change, Company, Operation, Request, Result};
use crate::card::credentials::{Secret, credential_variables};
use crate::card::{
    Card, CardId, Checked, Code, Connection, Field, InputError, SecretId, Slot, VariableName, VaultError,
};
use crate::secrets::release;
use crate::store::StoredCard;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum KeySource {
    Variable(VariableName),
    /// The keyring's entries that hold it. It has one for each address or command.
    Keyring(Vec<SecretId>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    pub source: KeySource,
    pub cards: Vec<(CardId, Code)>,
}

/// What makes two cards' keys one.
#[derive(PartialEq, Eq, Hash)]
enum Sameness {
    Variable(VariableName),
    Value(String),
    /// Its value cannot be read.
    Entry(SecretId),
}

/// Each key once, also where it was typed on each card apart. It reads the keyring, which may wait for a person.
#[derive(Serialize, Deserialize)]
pub struct ListKeys;

impl Request for ListKeys {
    type Reply = Vec<Key>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let cards = company.store.read()?.cards()?;
        let mut keys: IndexMap<Sameness, Key> = IndexMap::new();
        // A locked keyring would make each key wait, so it is not asked again.
        let mut is_readable = true;
        for StoredCard { id: card_id, card, .. } in &cards {
            let mut add = |sameness, source: KeySource, entry: Option<SecretId>| {
                let key = keys.entry(sameness).or_insert(Key { source, cards: Vec::new() });
                if let (KeySource::Keyring(entries), Some(entry)) = (&mut key.source, entry)
                    && !entries.contains(&entry)
                {
                    entries.push(entry);
                }
                if key.cards.last().is_none_or(|(last, _)| last != card_id) {
                    key.cards.push((*card_id, card.code.clone()));
                }
            };
            for name in credential_variables(&card.connection, |name| company.environment.get(name.as_str())) {
                add(Sameness::Variable(name.clone()), KeySource::Variable(name.clone()), None);
            }
            for (_, id) in card.connection.secrets() {
                let read = is_readable.then(|| release(&*company.vault, id, &card.connection.secret_destination()));
                is_readable &= !matches!(read, Some(Err(VaultError::Locked | VaultError::Missing)));
                let sameness = match read {
                    Some(Ok(secret)) => Sameness::Value(secret.expose().to_owned()),
                    _ => Sameness::Entry(id),
                };
                add(sameness, KeySource::Keyring(Vec::new()), Some(id));
            }
        }
        Ok(keys.into_values().collect())
    }
}

/// Every card that holds one of these entries gets the new key. The reply is their codes.
#[derive(Serialize, Deserialize)]
pub struct ReplaceKey {
    pub entries: Vec<SecretId>,
    #[serde(with = "crate::card::credentials::exposed")]
    pub key: Secret,
}

impl Operation for ReplaceKey {
    type Reply = Vec<Code>;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let key = crate::card::one_line(self.key.expose()).map_err(|error| error.at(Field::Key))?;
        if key.is_empty() {
            return Err(InputError::Required.at(Field::Key).into());
        }
        let mut codes = Vec::new();
        for old in &self.entries {
            let new = change.secret_ids.next_id();
            let mut secrets = vec![(Field::Key, new, Secret::new(key))];
            for stored in change.tx.cards_with_secret(*old)? {
                let connection = stored.card.connection.with_secret_replaced(*old, new);
                // The first card stores the entry, and the others refer to it.
                let checked =
                    Checked { card: Card { connection, ..stored.card.clone() }, secrets: std::mem::take(&mut secrets) };
                codes.push(put_card(change, &checked, Some(stored.version()))?.card.code);
            }
        }
        Ok(codes)
    }
}

/// What becomes of the other cards that had a key, when one card is given a new one.
#[derive(Clone, Default, Serialize, Deserialize)]
pub enum OtherHolders {
    /// They keep the old key, and the doctor says so.
    #[default]
    Unasked,
    Keep,
    /// They get the new one too. These are the keys as [`ListKeys`] gave them.
    Follow(Vec<Key>),
}

/// Each entry of `old` in whose place a key has been typed, with that key.
pub fn replaced_keys<'a>(old: &Connection, new: &'a Checked) -> Vec<(SecretId, &'a Secret)> {
    let entries_in = |connection: &Connection, slot: Slot<'_>| -> Vec<SecretId> {
        let own = connection.templates().into_iter().filter(|(own, _)| *own == slot);
        own.flat_map(|(_, template)| template.secrets()).collect()
    };
    let mut replaced = Vec::new();
    for (slot, template) in old.templates() {
        for (before, now) in template.secrets().zip(entries_in(&new.card.connection, slot)) {
            let typed = new.secrets.iter().find(|(_, id, _)| *id == now);
            replaced.extend(typed.map(|(.., secret)| (before, secret)));
        }
    }
    replaced
}

/// For a card that has just been saved as `new`. Gives the cards that are left with its old key unasked.
pub(super) fn settle_other_holders(
    change: &mut Change<'_>,
    old: &Connection,
    new: &Checked,
    others: &OtherHolders,
) -> Result<Vec<Code>> {
    let mut left_behind = Vec::new();
    for (entry, secret) in replaced_keys(old, new) {
        match others {
            OtherHolders::Keep => {}
            OtherHolders::Unasked => {
                change.tx.mark_secret_outdated(entry)?;
                left_behind.extend(change.tx.cards_with_secret(entry)?.into_iter().map(|stored| stored.card.code));
            }
            OtherHolders::Follow(keys) => {
                for entries in keys.iter().filter_map(|key| key.entries_with(entry)) {
                    ReplaceKey { entries: entries.to_vec(), key: secret.clone() }.apply(change)?;
                }
            }
        }
    }
    Ok(left_behind)
}

impl Key {
    /// All of its entries, if this is one of them.
    pub fn entries_with(&self, entry: SecretId) -> Option<&[SecretId]> {
        match &self.source {
            KeySource::Keyring(entries) if entries.contains(&entry) => Some(entries),
            _ => None,
        }
    }
}
