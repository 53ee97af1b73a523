//! Which request an answer is for. Some servers take only numbers for ids, and some answer `2` with `"2"`.

use std::collections::HashMap;

use super::{Outgoing, Purpose};
use crate::gateway::wire::{self, Id};

/// Far above the numbers that an assistant counts up to, and within 32 bits.
pub const FIRST_ALIAS: i64 = 1 << 30;

/// An assistant's id goes to the server as it is. One of our own, or one that could be taken for another, gets a number.
#[derive(Default)]
pub struct Ids {
    /// By what the server sees, without its type.
    open: HashMap<Id, Id>,
    aliases_given: i64,
}

impl Ids {
    /// The message as the server gets it.
    pub fn outgoing(&mut self, mut message: Outgoing) -> Outgoing {
        match &mut message.purpose {
            Purpose::Request(id, _) => {
                let senders = id.clone();
                while id.is_own() || self.open.contains_key(&id.untyped()) {
                    *id = Id::Number(FIRST_ALIAS + self.aliases_given);
                    self.aliases_given += 1;
                }
                if *id != senders {
                    message.line = wire::with_member(&message.line, "id", id);
                }
                self.open.insert(id.untyped(), senders);
            }
            Purpose::Cancel(id) => {
                let seen = self.open.extract_if(|_, senders| senders == id).next().map(|(seen, _)| seen);
                if let Some(alias) = seen.filter(|seen| *seen != id.untyped()) {
                    message.line = wire::cancellation(&alias, "cancelled");
                    *id = alias;
                }
            }
            Purpose::Other => {}
        }
        message
    }

    /// The sender's id for the request that has ended. `None` when no such request is open.
    pub fn close(&mut self, seen: &Id) -> Option<Id> {
        self.open.remove(&seen.untyped())
    }
}
