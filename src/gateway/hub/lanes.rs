//! One person's use of one card: a relay, kept in step with the database.

use std::time::{Duration, Instant};

use super::tool_cache::ToolCache;
use super::{Abilities, Hub, LinkKey, Principal};
use crate::card::{CardId, Connection};
use crate::gateway::log::log;
use crate::gateway::{Explanation, Relay};
use crate::i18n::Localize;
use crate::secrets::Redactor;
use crate::store::CallOutcome;

/// After this, even its list of tools is forgotten.
const KEPT_FOR: Duration = Duration::from_secs(8 * 60 * 60);
/// Of one person on one card. Each kind of assistant has a lane, and there is no end to what one may say of itself.
const MOST_KINDS: usize = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LaneKey {
    pub principal: Principal,
    pub card: CardId,
    pub abilities: Abilities,
}

pub struct Lane {
    pub relay: Relay,
    pub link: LinkKey,
    pub tool_cache: ToolCache,
    pub used: Instant,
    /// For the log, while requests are being failed.
    pub fault: Option<String>,
}

impl Hub {
    /// `None` when the card gives this person nothing.
    pub(super) fn lane(&mut self, key: &LaneKey) -> Option<&mut Lane> {
        if !self.lanes.contains_key(key) {
            let grant = self.policy.grant(&key.principal, key.card).filter(|_| !self.tasks.is_closed)?;
            self.make_room_for_lane(key);
            let is_shared = grant.connection.options().shared && self.setup.is_company;
            let link =
                if is_shared { LinkKey::Shared(key.card, key.abilities.modern) } else { LinkKey::Own(key.clone()) };
            let redactor = self.links.get(&link).map_or_else(Redactor::default, |link| link.redactor.clone());
            let mut relay = Relay::new(grant, redactor, self.setup.language);
            (relay.assistant_can_ask, relay.has_window) = (key.abilities.can_ask, self.setup.window.is_some());
            relay.always_mirrors =
                self.setup.is_company || relay.grant().connection.transport() == crate::card::Transport::Http;
            self.lanes.insert(
                key.clone(),
                Lane { relay, link, tool_cache: ToolCache::default(), used: Instant::now(), fault: None },
            );
        }
        self.lanes.get_mut(key)
    }

    fn make_room_for_lane(&mut self, new: &LaneKey) {
        let siblings = self.lanes.iter().filter(|(key, _)| key.card == new.card && key.principal == new.principal);
        let siblings: Vec<_> = siblings.map(|(key, lane)| (lane.used, key)).collect();
        if siblings.len() >= MOST_KINDS
            && let Some(oldest) = siblings.into_iter().min_by_key(|(used, _)| *used).map(|(_, key)| key.clone())
        {
            self.drop_lane(&oldest, &Explanation::TooManyKindsOfAssistant.localize(self.setup.language));
        }
    }

    /// Lets the lane's relay act, and carries out what it then wants sent.
    pub(super) fn drive(&mut self, key: &LaneKey, act: impl FnOnce(&mut Relay, Instant)) {
        let Some(lane) = self.lanes.get_mut(key) else { return };
        lane.used = Instant::now();
        act(&mut lane.relay, lane.used);
        let (out, wake) = (std::mem::take(&mut lane.relay.out), lane.relay.wake());
        if let Some(wake) = wake {
            self.wake_by(wake);
        }
        for task in &out.begun_tasks {
            self.claim_task(key, task);
        }
        for remark in &out.remarks {
            log(remark);
        }
        for message in out.to_server {
            self.send(key, message);
        }
        for (id, question) in out.to_window {
            self.ask_in_window(key, id, question);
        }
        for delivery in out.to_assistant {
            self.deliver(key, delivery);
        }
    }

    /// A server that several lanes reach may give an id again, as after a restart. It is then no longer the earlier owner's.
    fn claim_task(&mut self, owner: &LaneKey, task: &str) {
        let address = |lane: &Lane| match &lane.relay.grant().connection {
            Connection::Remote(remote) => Some(remote.address.clone()),
            Connection::Local(_) => None,
        };
        let Some((link, server)) = self.lanes.get(owner).map(|lane| (lane.link.clone(), address(lane))) else { return };
        for (key, lane) in &mut self.lanes {
            if key != owner && (lane.link == link || (server.is_some() && address(lane) == server)) {
                lane.relay.forget_task(task);
            }
        }
    }

    /// Like [`Hub::drive`], for an `act` that fails requests.
    pub(super) fn fail(&mut self, key: &LaneKey, logged: &str, act: impl FnOnce(&mut Relay, Instant)) {
        let Some(lane) = self.lanes.get_mut(key) else { return };
        let outer = lane.fault.replace(lane.relay.redactor.clear(logged));
        self.drive(key, act);
        if let Some(lane) = self.lanes.get_mut(key) {
            lane.fault = outer;
        }
    }

    /// Why a request of the lane has ended so, where the rule does not say.
    pub(super) fn cause_of(&self, key: &LaneKey, ending: CallOutcome) -> Option<String> {
        let Lane { relay, fault, .. } = self.lanes.get(key)?;
        match ending {
            CallOutcome::Failed => fault.clone(),
            CallOutcome::Declined if !relay.assistant_can_ask && !relay.has_window => {
                Some(Explanation::HiddenSinceItAsks.localize(self.setup.language))
            }
            _ => None,
        }
    }

    pub(super) fn drop_lane(&mut self, key: &LaneKey, cause: &str) {
        // Out of the table first, so that nothing that follows from its failures can use it.
        let Some(mut lane) = self.lanes.remove(key) else { return };
        lane.relay.cancel_all(cause);
        let out = std::mem::take(&mut lane.relay.out);
        match &lane.link {
            LinkKey::Own(_) => self.close_link(&lane.link),
            LinkKey::Shared(..) => {
                if let Some(link) = self.links.get_mut(&lane.link) {
                    link.leave(key, &out.to_server);
                }
            }
        }
        for (id, question) in out.to_window {
            self.ask_in_window(key, id, question);
        }
        for delivery in out.to_assistant {
            self.deliver(key, delivery);
        }
        self.questions.retain(|_, asked| asked.lane != *key);
    }

    pub(super) fn regrant_lanes(&mut self) {
        let is_outdated = |key: &&LinkKey| {
            self.policy
                .card(key.card())
                .is_none_or(|stored| !stored.card.active || stored.card.connection != self.links[*key].connection)
        };
        let outdated: Vec<_> = self.links.keys().filter(is_outdated).cloned().collect();
        for key in self.lanes.keys().cloned().collect::<Vec<_>>() {
            let (grant, Some(lane)) = (self.policy.grant(&key.principal, key.card), self.lanes.get_mut(&key)) else {
                continue;
            };
            // A call that waits for its server to start was decided under the old limits.
            let has_queue = self.links.get(&lane.link).is_some_and(|link| link.has_queued(&key));
            match grant {
                Some(grant) if grant == *lane.relay.grant() => {}
                Some(grant) if grant.connection == lane.relay.grant().connection && !has_queue => {
                    lane.relay.regrant(grant);
                    lane.tool_cache.withdraw();
                }
                _ => self.drop_lane(&key, &Explanation::CardChanged.localize(self.setup.language)),
            }
        }
        for link in &outdated {
            self.close_link(link);
        }
    }

    pub(super) fn expire_lanes(&mut self, now: Instant) {
        self.lanes.retain(|_, lane| {
            now - lane.used < KEPT_FOR || !lane.relay.is_idle() || self.links.contains_key(&lane.link)
        });
        let wakes: Vec<_> =
            self.lanes.iter().filter_map(|(key, lane)| Some((key.clone(), lane.relay.wake()?))).collect();
        for (key, wake) in wakes {
            match self.lanes.get(&key).map(|lane| lane.used).filter(|_| wake <= now) {
                Some(used) => {
                    self.drive(&key, Relay::expire);
                    // A timer is no use of the server.
                    if let Some(lane) = self.lanes.get_mut(&key) {
                        lane.used = used;
                    }
                }
                None => self.next_tick = self.next_tick.min(wake),
            }
        }
    }
}
