//! The database as the gateway sees it: read again whenever it has changed, and empty when it cannot be read.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::names;
use crate::access::{Grant, UserLimits};
use crate::card::credentials::credential_variables;
use crate::card::{CardId, Code, Connection, Name, ToolUse, User, VariableName};
use crate::gateway::log::log;
use crate::i18n::{Language, Localize};
use crate::machine::Environment;
use crate::store::{Files, Identity, Store, StoreError, StoredCard, StoredUser, Token, Watch};

/// Finding that a database is damaged reads all of it, which must not happen at every call.
const BETWEEN_TRIES: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Principal {
    User(Identity),
    /// The person at this computer, who may not be a user yet.
    Login(Name),
}

/// Who a principal is now.
pub enum UserPolicy {
    User(StoredUser),
    /// Gets only the cards that are open to all.
    Guest(Name),
    Gone,
}

/// What a person's tool list depends on.
pub type View = Vec<(CardId, i64, UserLimits)>;

pub struct Policy {
    watch: Watch,
    /// Why the database could not be read, and when that was.
    failure: Option<(String, Instant)>,
    project: Option<PathBuf>,
    language: Language,
    pub files: Files,
    content: Content,
}

/// As it is by default, it gives nobody anything.
#[derive(Default)]
struct Content {
    /// In their order.
    cards: Vec<Arc<StoredCard>>,
    by_id: HashMap<CardId, usize>,
    by_code: HashMap<String, usize>,
    by_prefix: HashMap<String, usize>,
    tool_use: ToolUse,
    held_commands: HashSet<String>,
    people: HashMap<Principal, Arc<UserPolicy>>,
    tokens: HashMap<[u8; 32], Token>,
}

impl Content {
    /// A renamed card still answers to its old code, which is in files on other computers, until another card takes it.
    fn add_earlier_codes(&mut self, latest_first: Vec<(String, CardId)>) {
        let mut seen = HashSet::new();
        for (code, card) in latest_first {
            let key = Code::key_of(&code);
            if seen.insert(key.clone())
                && !self.by_code.contains_key(&key)
                && let Some(at) = self.by_id.get(&card)
            {
                self.by_code.insert(key, *at);
                self.by_prefix.entry(names::prefix(&code)).or_insert(*at);
            }
        }
    }
}

impl UserPolicy {
    pub fn user(&self) -> Option<&User> {
        if let Self::User(stored) = self { Some(&stored.user) } else { None }
    }

    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::User(stored) => Some(&stored.user.name),
            Self::Guest(name) => Some(name),
            Self::Gone => None,
        }
    }
}

impl Policy {
    /// Cards of a project are served only in that `project`.
    pub fn new(store: Store, project: Option<PathBuf>, language: Language) -> Result<Self, StoreError> {
        let (files, content) = Default::default();
        let mut policy = Self { watch: Watch::new(store), failure: None, project, language, files, content };
        policy.read()?;
        Ok(policy)
    }

    /// `None` when nothing has changed, and else the files as they were before.
    pub fn refresh(&mut self) -> Option<Files> {
        let is_try_due = self.failure.as_ref().is_some_and(|(_, tried)| tried.elapsed() >= BETWEEN_TRIES);
        if !is_try_due && self.watch.is_unchanged() {
            return None;
        }
        let (earlier_files, earlier_failure) = (self.files.clone(), self.failure.take());
        if let Err(error) = self.read() {
            let cause = error.localize(self.language);
            if earlier_failure.is_none_or(|(earlier, _)| earlier != cause) {
                log(&cause);
            }
            self.failure = Some((cause, Instant::now()));
        }
        Some(earlier_files)
    }

    pub fn is_readable(&self) -> bool {
        self.failure.is_none()
    }

    fn read(&mut self) -> Result<(), StoreError> {
        self.content = Content::default();
        self.files = self.watch.reopen()?;
        let (tool_use, held_commands, cards, codes) =
            self.watch.read(|tx| Ok((tx.tool_use()?, tx.held_commands()?, tx.cards()?, tx.codes_ever_used()?)))?;
        let mut content = Content { tool_use, held_commands, ..Content::default() };
        let served = cards.into_iter().filter(|stored| stored.card.applies_in(self.project.as_deref()));
        for (at, stored) in served.enumerate() {
            content.by_id.insert(stored.id, at);
            content.by_code.insert(stored.card.code.key(), at);
            content.by_prefix.entry(names::prefix(stored.card.code.as_str())).or_insert(at);
            content.cards.push(Arc::new(stored));
        }
        content.add_earlier_codes(codes);
        self.content = content;
        Ok(())
    }

    pub fn tool_use(&self) -> ToolUse {
        self.content.tool_use
    }

    pub fn cards(&self) -> &[Arc<StoredCard>] {
        &self.content.cards
    }

    pub fn card(&self, id: CardId) -> Option<&Arc<StoredCard>> {
        self.cards().get(*self.content.by_id.get(&id)?)
    }

    pub fn card_called(&self, code: &str) -> Option<&Arc<StoredCard>> {
        self.cards().get(*self.content.by_code.get(&Code::key_of(code))?)
    }

    pub fn card_with_prefix(&self, prefix: &str) -> Option<&Arc<StoredCard>> {
        self.cards().get(*self.content.by_prefix.get(prefix)?)
    }

    /// False for a command that a file has brought and that the administrator has not agreed to.
    pub fn may_start(&self, card: CardId) -> bool {
        self.card(card)
            .is_some_and(|stored| !self.content.held_commands.contains(&stored.card.connection.destination()))
    }

    /// The variables that hold a card's key, less those that `own` names.
    pub fn keys_of_others(&self, own: &Connection, environment: &Environment) -> Vec<VariableName> {
        let mut keys = Vec::new();
        for stored in self.cards() {
            let names = credential_variables(&stored.card.connection, |name| environment.get(name.as_str()));
            keys.extend(names.into_iter().filter(|name| !own.variables().contains(name)).cloned());
        }
        keys
    }

    pub fn standing(&mut self, principal: &Principal) -> Arc<UserPolicy> {
        if let Some(known) = self.content.people.get(principal) {
            return known.clone();
        }
        let found = self.watch.read(|tx| match principal {
            Principal::User(identity) => Ok(tx.user_with(*identity)?.map_or(UserPolicy::Gone, UserPolicy::User)),
            Principal::Login(login) => {
                Ok(tx.user_called(login)?.map_or_else(|| UserPolicy::Guest(login.clone()), UserPolicy::User))
            }
        });
        found.map_or(Arc::new(UserPolicy::Gone), |standing| {
            self.content.people.entry(principal.clone()).or_insert(standing.into()).clone()
        })
    }

    /// Never `None` for a user, which would be this computer's own sign-in.
    pub fn sign_in_of(&mut self, principal: &Principal) -> Option<String> {
        let Principal::User(_) = principal else { return None };
        match &*self.standing(principal) {
            UserPolicy::User(stored) => Some(stored.id.sign_in(&stored.user.name)),
            UserPolicy::Guest(_) | UserPolicy::Gone => Some("nobody".to_owned()),
        }
    }

    pub fn grant(&mut self, principal: &Principal, card: CardId) -> Option<Grant> {
        let standing = self.standing(principal);
        standing.name()?;
        self.card(card)?.grant(standing.user(), self.tool_use()).ok()
    }

    pub fn view(&mut self, principal: &Principal) -> View {
        let cards = self.content.cards.clone().into_iter();
        cards
            .filter_map(|stored| Some((stored.id, stored.revision, self.grant(principal, stored.id)?.limits)))
            .collect()
    }

    /// Valid or not.
    pub fn token(&mut self, digest: &[u8; 32]) -> Option<&Token> {
        if !self.content.tokens.contains_key(digest) {
            self.content.tokens.insert(*digest, self.watch.read(|tx| tx.token_by_digest(digest)).ok()??);
        }
        self.content.tokens.get(digest)
    }

    /// The active user whose valid token this is.
    pub fn holder(&mut self, digest: &[u8; 32]) -> Option<Identity> {
        let user = self.token(digest).filter(|token| token.is_valid())?.identity;
        self.standing(&Principal::User(user)).user()?.active.then_some(user)
    }
}
