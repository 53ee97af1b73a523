//! The database as the gateway sees it: read again whenever it has changed, and empty when it cannot be read.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::names;
use crate::access::{Grant, Limits};
use crate::card::{CardId, Code, Name, ToolUse, User};
use crate::gateway::log::log;
use crate::store::{Store, StoreError, StoredCard, Token, UserId, Watch};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Principal {
    User(UserId),
    /// The person at this computer, who may not be a user yet.
    Login(Name),
}

/// Who a principal is now.
pub enum Standing {
    User(User),
    /// Gets only the cards that are open to all.
    Guest(Name),
    Gone,
}

/// What a person's tool list depends on.
pub type View = Vec<(CardId, i64, Limits)>;

pub struct Policy {
    store: Store,
    watch: Watch,
    seen: Option<[u8; 4]>,
    project: Option<PathBuf>,
    /// In their order.
    pub cards: Vec<Arc<StoredCard>>,
    by_id: HashMap<CardId, usize>,
    by_code: HashMap<String, usize>,
    by_prefix: HashMap<String, usize>,
    pub tool_use: ToolUse,
    people: HashMap<Principal, Arc<Standing>>,
    tokens: HashMap<[u8; 32], Token>,
}

impl Standing {
    pub fn user(&self) -> Option<&User> {
        if let Self::User(user) = self { Some(user) } else { None }
    }

    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::User(User { name, .. }) | Self::Guest(name) => Some(name),
            Self::Gone => None,
        }
    }
}

impl Policy {
    /// Cards of a project are served only in that `project`.
    pub fn new(store: Store, project: Option<PathBuf>) -> Result<Self, StoreError> {
        let [by_code, by_prefix] = Default::default();
        let (watch, cards, by_id, people, tokens) =
            (store.watch()?, Vec::new(), HashMap::new(), HashMap::new(), HashMap::new());
        let mut policy = Self {
            store,
            watch,
            seen: None,
            project,
            cards,
            by_id,
            by_code,
            by_prefix,
            tool_use: ToolUse::Ask,
            people,
            tokens,
        };
        policy.read()?;
        Ok(policy)
    }

    /// Says whether anything may have changed.
    pub fn refresh(&mut self) -> bool {
        let has_changed = self.seen.is_none() || self.watch.commits() != self.seen;
        if has_changed {
            self.read().unwrap_or_else(|error| log(&error.to_string()));
        }
        has_changed
    }

    fn read(&mut self) -> Result<(), StoreError> {
        (self.seen, self.cards, self.by_id, self.by_code, self.by_prefix, self.people, self.tokens) =
            Default::default();
        let tx = self.store.read()?;
        self.tool_use = tx.tool_use()?;
        self.cards = tx
            .cards()?
            .into_iter()
            .filter(|stored| stored.card.applies_in(self.project.as_deref()))
            .map(Arc::new)
            .collect();
        self.seen = self.watch.commits();
        for (at, stored) in self.cards.iter().enumerate() {
            self.by_id.insert(stored.id, at);
            self.by_code.insert(stored.card.code.key(), at);
            self.by_prefix.entry(names::prefix(stored.card.code.as_str())).or_insert(at);
        }
        Ok(())
    }

    pub fn card(&self, id: CardId) -> Option<&Arc<StoredCard>> {
        self.cards.get(*self.by_id.get(&id)?)
    }

    pub fn card_called(&self, code: &str) -> Option<&Arc<StoredCard>> {
        self.cards.get(*self.by_code.get(&Code::key_of(code))?)
    }

    pub fn card_with_prefix(&self, prefix: &str) -> Option<&Arc<StoredCard>> {
        self.cards.get(*self.by_prefix.get(prefix)?)
    }

    pub fn standing(&mut self, principal: &Principal) -> Arc<Standing> {
        if let Some(known) = self.people.get(principal) {
            return known.clone();
        }
        let found = self.store.read().and_then(|tx| match principal {
            Principal::User(id) => Ok(tx.user(*id)?.map_or(Standing::Gone, |stored| Standing::User(stored.user))),
            Principal::Login(login) => Ok(tx
                .user_called(login)?
                .map_or_else(|| Standing::Guest(login.clone()), |stored| Standing::User(stored.user))),
        });
        found.map_or(Arc::new(Standing::Gone), |standing| {
            self.people.entry(principal.clone()).or_insert(standing.into()).clone()
        })
    }

    /// Never `None` for a user, which would be this computer's own sign-in.
    pub fn sign_in_of(&mut self, principal: &Principal) -> Option<String> {
        let Principal::User(id) = principal else { return None };
        Some(id.sign_in(self.standing(principal).name().unwrap_or(&Name::nobody())))
    }

    pub fn grant(&mut self, principal: &Principal, card: CardId) -> Option<Grant> {
        let standing = self.standing(principal);
        standing.name()?;
        self.card(card)?.grant(standing.user(), self.tool_use).ok()
    }

    pub fn view(&mut self, principal: &Principal) -> View {
        let cards = self.cards.clone().into_iter();
        cards
            .filter_map(|stored| Some((stored.id, stored.revision, self.grant(principal, stored.id)?.limits)))
            .collect()
    }

    /// Valid or not.
    pub fn token(&mut self, digest: &[u8; 32]) -> Option<&Token> {
        if !self.tokens.contains_key(digest) {
            self.tokens.insert(*digest, self.store.read().and_then(|tx| tx.token_by_digest(digest)).ok()??);
        }
        self.tokens.get(digest)
    }

    /// The active user whose valid token this is.
    pub fn holder(&mut self, digest: &[u8; 32]) -> Option<UserId> {
        let user = self.token(digest).filter(|token| token.is_valid())?.user;
        self.standing(&Principal::User(user)).user()?.active.then_some(user)
    }
}
