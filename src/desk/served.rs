//! Who would gain and who would lose through the gateway, for the review before a save.

use std::collections::{HashMap, HashSet};

use super::{Result, Shift};
use crate::access::Limits;
use crate::card::{CardId, Name, ToolUse, User};
use crate::store::{StoredCard, Token, Tx, UserId};

/// What the gateway goes by, for the people who have a token.
pub(super) struct Served {
    cards: HashMap<CardId, StoredCard>,
    users: HashMap<UserId, User>,
    setting: ToolUse,
}

impl Served {
    /// `None` when nobody has a token.
    pub fn read(tx: &Tx<'_>) -> Result<Option<Self>> {
        let holders: HashSet<_> =
            tx.tokens()?.iter().filter(|token| Token::is_valid(token)).map(|token| token.user).collect();
        if holders.is_empty() {
            return Ok(None);
        }
        let users = tx
            .users()?
            .into_iter()
            .filter(|stored| holders.contains(&stored.id))
            .map(|stored| (stored.id, stored.user))
            .collect();
        let cards = tx
            .cards()?
            .into_iter()
            .filter(|stored| stored.card.project.is_none())
            .map(|stored| (stored.id, stored))
            .collect();
        Ok(Some(Self { cards, users, setting: tx.tool_use()? }))
    }

    fn limits(&self, user: UserId, card: CardId) -> Option<Limits> {
        Some(self.cards.get(&card)?.grant(Some(self.users.get(&user)?), self.setting).ok()?.limits)
    }

    /// Each with the server and the person.
    pub fn shifts_to(&self, after: Option<&Self>) -> Vec<(Shift, String, Name)> {
        let nobody = Self { cards: HashMap::new(), users: HashMap::new(), setting: self.setting };
        let after = after.unwrap_or(&nobody);
        let cards: HashMap<_, _> = self.cards.iter().chain(&after.cards).collect();
        let changed: HashMap<_, _> = cards
            .iter()
            .filter(|(id, _)| self.cards.get(id) != after.cards.get(id))
            .map(|(id, stored)| (*id, *stored))
            .collect();
        let mut shifts = Vec::new();
        for (id, user) in &self.users {
            let is_same = after.users.get(id) == Some(user) && self.setting == after.setting;
            for (card, stored) in if is_same { &changed } else { &cards } {
                let found = Shift::between(
                    self.limits(*id, **card).as_ref(),
                    after.limits(*id, **card).as_ref(),
                    |narrow, wide| wide.covers(narrow),
                );
                shifts.extend(found.into_iter().map(|shift| (shift, stored.card.code.to_string(), user.name.clone())));
            }
        }
        shifts
    }
}
