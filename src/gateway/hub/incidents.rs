//! Logging what goes wrong outside a tool call: a refused token, a server that is withheld or does not start.

use std::time::{Duration, Instant};

use super::journal::CallRecord;
use super::{Hub, Principal};
use crate::card::CardId;
use crate::store::{CallOutcome, TokenId};

/// A PC that keeps trying must not push the calls out of the log.
const BETWEEN_NOTES: Duration = Duration::from_secs(10 * 60);

#[derive(PartialEq, Eq, Hash)]
pub enum Incident {
    Token(TokenId),
    /// `None` when no card has the name.
    Withheld(Option<CardId>),
    Failed(CardId),
}

impl Hub {
    pub(super) fn note_incident(&mut self, principal: &Principal, incident: Incident, cause: Option<String>) {
        let (card, ending) = match incident {
            Incident::Token(_) => (None, CallOutcome::Denied),
            Incident::Withheld(card) => (card, CallOutcome::Denied),
            Incident::Failed(card) => (Some(card), CallOutcome::Failed),
        };
        let (key, now) = ((principal.clone(), incident), Instant::now());
        if self.incidents.get(&key).is_none_or(|noted| now - *noted >= BETWEEN_NOTES) {
            self.incidents.insert(key, now);
            let entry = self.entry(principal, card, String::new());
            self.journal.note(CallRecord { cause, ..entry }, ending);
        }
    }

    pub(super) fn entry(&mut self, principal: &Principal, card: Option<CardId>, tool: String) -> CallRecord {
        let (who, card) = (self.policy.standing(principal), card.and_then(|card| self.policy.card(card)).cloned());
        CallRecord { started: Instant::now(), who, card, tool, setting: self.policy.tool_use(), cause: None }
    }
}
