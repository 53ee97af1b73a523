//! Whose a token is, and what happens once it is no longer valid.

use std::time::{Duration, Instant};

use tr::tr;

use super::deliveries::Call;
use super::journal::Entry;
use super::listing::Waiter;
use super::{Hub, Principal};
use crate::store::Ending;

/// A PC that keeps trying must not push the calls out of the log.
const BETWEEN_NOTES: Duration = Duration::from_secs(3600);

impl Hub {
    /// The user whose token this is.
    pub fn authenticate(&mut self, token: &[u8; 32]) -> Option<Principal> {
        self.follow_database();
        let holder = self.policy.holder(token);
        if holder.is_none() {
            self.note_refusal(token);
        }
        holder.map(Principal::User)
    }

    /// Only of a token that was issued here: anyone can make up others.
    fn note_refusal(&mut self, digest: &[u8; 32]) {
        let (Some(token), now) = (self.policy.token(digest).cloned(), Instant::now()) else { return };
        if self.refusals.get(&token.id).is_some_and(|noted| now - *noted < BETWEEN_NOTES) {
            return;
        }
        self.refusals.insert(token.id, now);
        let cause = match (token.revoked, token.is_valid()) {
            (true, _) => tr!("Token {} was used after it was revoked.", token.id.0),
            (false, false) => tr!("Token {} has expired. Issue a new one.", token.id.0),
            (false, true) => tr!("The user is inactive."),
        };
        let (who, setting) = (self.policy.standing(&Principal::User(token.user)), self.policy.tool_use);
        let entry = Entry { started: now, who, card: None, tool: String::new(), setting, failure: Some(cause) };
        self.journal.note(entry, Ending::Denied);
    }

    pub(super) fn end_revoked(&mut self) {
        let peers =
            self.listeners.values().map(|listener| &listener.peer).chain(self.calls.values().filter_map(Call::peer));
        let shown: Vec<_> = peers
            .chain(self.waiters.iter().map(Waiter::peer))
            .filter_map(|peer| Some((peer.session, peer.token?)))
            .collect();
        for (session, token) in shown {
            if self.policy.holder(&token).is_none() {
                self.hang_up(session);
            }
        }
    }
}
