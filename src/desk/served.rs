//! Who would gain and who would lose by the cards themselves, for the review before a save or a restore.

use std::collections::{HashMap, HashSet};

use super::{Result, Shift};
use crate::access::Limits;
use crate::card::tools::Pins;
use crate::card::{Card, Name, ToolUse, User};
use crate::store::{StoredCard, StoredUser, Tx};

/// What makes a card or a person the same before and after.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Identity {
    Id,
    Name,
}

impl Identity {
    pub fn of(self, id: i64, name: &Name) -> String {
        match self {
            Self::Id => format!("{id:012}"),
            Self::Name => name.key().to_owned(),
        }
    }

    pub fn of_card(self, StoredCard { id, card, .. }: &StoredCard) -> String {
        match self {
            Self::Id => format!("{:012}", id.0),
            Self::Name => format!("{} {:?}", card.code.key(), card.project),
        }
    }
}

#[derive(Default)]
pub(super) struct Served {
    cards: HashMap<String, StoredCard>,
    users: HashMap<String, User>,
    setting: ToolUse,
}

impl Served {
    fn new(tx: &Tx<'_>, users: Vec<StoredUser>, identity: Identity) -> Result<Self> {
        Ok(Self {
            cards: tx.cards()?.into_iter().map(|stored| (identity.of_card(&stored), stored)).collect(),
            users: users.into_iter().map(|stored| (identity.of(stored.id.0, &stored.user.name), stored.user)).collect(),
            setting: tx.tool_use()?,
        })
    }

    pub fn of_everyone(tx: &Tx<'_>, identity: Identity) -> Result<Self> {
        Self::new(tx, tx.users()?, identity)
    }

    /// What the gateway goes by, for the people who have a token. `None` when nobody has one.
    pub fn of_token_holders(tx: &Tx<'_>) -> Result<Option<Self>> {
        let holders: HashSet<_> =
            tx.tokens()?.iter().filter(|token| token.is_valid()).map(|token| token.user).collect();
        if holders.is_empty() {
            return Ok(None);
        }
        let users = tx.users()?.into_iter().filter(|stored| holders.contains(&stored.id)).collect();
        let mut served = Self::new(tx, users, Identity::Id)?;
        served.cards.retain(|_, stored| stored.card.project.is_none());
        Ok(Some(served))
    }

    fn limits(&self, user: &str, card: &str) -> Option<Limits> {
        Some(self.cards.get(card)?.grant(Some(self.users.get(user)?), self.setting).ok()?.limits)
    }

    fn rules(&self, card: &str) -> Option<(&Card, &Pins)> {
        self.cards.get(card).map(|stored| (&stored.card, &stored.accepted))
    }

    /// Each with the server and the person.
    pub fn shifts_to(&self, after: &Self) -> Vec<(Shift, String, Name)> {
        let cards: HashMap<_, _> = self.cards.iter().chain(&after.cards).collect();
        let mut changed = cards.clone();
        changed.retain(|key, _| self.rules(key) != after.rules(key));
        let mut shifts = Vec::new();
        for (id, user) in self.users.iter().chain(&after.users).collect::<HashMap<_, _>>() {
            let is_same = after.users.get(id) == self.users.get(id) && self.setting == after.setting;
            for (card, stored) in if is_same { &changed } else { &cards } {
                let (old, new) = (self.limits(id, card), after.limits(id, card));
                let found = Shift::between(old.as_ref(), new.as_ref(), |narrow, wide| wide.covers(narrow));
                shifts.extend(found.into_iter().map(|shift| (shift, stored.card.code.to_string(), user.name.clone())));
            }
        }
        shifts
    }
}
