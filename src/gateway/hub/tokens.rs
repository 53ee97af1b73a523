//! Whose a token is, and what happens once it is no longer valid.

use super::deliveries::Call;
use super::incidents::Incident;
use super::listing::Waiter;
use super::{Hub, Principal};
use crate::gateway::Explanation;
use crate::i18n::Localize;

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
        let Some(token) = self.policy.token(digest).cloned() else { return };
        let cause = match (token.revoked, token.is_valid()) {
            (true, _) => Explanation::TokenRevoked(token.id).localize(self.setup.language),
            (false, false) => Explanation::TokenExpired(token.id).localize(self.setup.language),
            (false, true) => Explanation::UserInactive.localize(self.setup.language),
        };
        self.note_incident(&Principal::User(token.identity), Incident::Token(token.id), Some(cause));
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
