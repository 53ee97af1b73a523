//! Legacy sessions and modern subscriptions: who hears that a list or a resource has changed.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use super::requests::Request;
use super::{Abilities, Hub, Incoming, LaneKey, Peer, SessionId, Sink};
use crate::card::CardId;
use crate::gateway::wire::{self, Id};

const MOST_FOR_ONE_PERSON: usize = 64;
const MOST_RESOURCES: usize = 1000;
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);
pub const UPDATED: &str = "notifications/resources/updated";
pub const RESOURCES: &str = "resourceSubscriptions";
/// Each with its word in a subscription.
pub const LISTS: [(&str, &str); 3] = [
    (wire::TOOLS_CHANGED, "toolsListChanged"),
    ("notifications/prompts/list_changed", "promptsListChanged"),
    ("notifications/resources/list_changed", "resourcesListChanged"),
];

pub struct Listener {
    pub peer: Peer,
    pub abilities: Abilities,
    stream: Option<Sink>,
    /// What a subscription asked for. A session hears everything.
    kinds: Option<Map<String, Value>>,
    resources: HashSet<String>,
    used: Instant,
}

pub fn is_news(method: &str) -> bool {
    method == UPDATED || LISTS.iter().any(|(own, _)| *own == method)
}

impl Listener {
    fn is_listening(&self) -> bool {
        self.stream.as_ref().is_some_and(|stream| !stream.0.is_closed())
    }

    pub fn follow(&mut self, uri: String, follows: bool) {
        _ = if follows && self.resources.len() < MOST_RESOURCES {
            self.resources.insert(uri)
        } else {
            self.resources.remove(&uri)
        };
    }

    fn hear(&self, subscription: Option<&Id>, method: &str, uri: Option<&str>) {
        let is_wanted = match LISTS.iter().find(|(own, _)| *own == method) {
            Some((_, kind)) => self.kinds.as_ref().is_none_or(|kinds| kinds.contains_key(*kind)),
            None => uri.is_some_and(|uri| self.resources.contains(uri)),
        };
        let tag = subscription.map(|id| ("_meta", json!({ wire::META_SUBSCRIPTION: id })));
        let params: Value = uri.map(|uri| ("uri", json!(uri))).into_iter().chain(tag).collect();
        _ = self.stream.as_ref().filter(|_| is_wanted).map(|stream| stream.tell(wire::notification(method, &params)));
    }
}

impl Hub {
    fn add_listener(&mut self, subscription: Option<Id>, listener: Listener) {
        let principal = listener.peer.principal.clone();
        // By card, since there is no end to the names that no card has.
        let card = |peer: &Peer| Some(self.policy.card_called(peer.code.as_ref()?)?.id);
        let theirs = self
            .listeners
            .iter()
            .filter(|(_, other)| other.peer.principal == principal && card(&other.peer) == card(&listener.peer));
        if let Some(oldest) =
            theirs.clone().min_by_key(|(_, other)| other.used).filter(|_| theirs.count() >= MOST_FOR_ONE_PERSON)
        {
            self.listeners.remove(&oldest.0.clone());
        }
        if !self.views.contains_key(&principal) {
            self.views.insert(principal.clone(), self.policy.view(&principal));
        }
        self.listeners.insert((listener.peer.session, subscription), listener);
    }

    pub(super) fn open_session(&mut self, from: &Incoming, abilities: Abilities) {
        // Over HTTP, the assistant opens the stream by a request of its own.
        let stream = (!self.setup.is_company).then(|| from.sink.clone());
        self.add_listener(
            None,
            Listener {
                peer: from.peer.clone(),
                abilities,
                stream,
                kinds: None,
                resources: HashSet::new(),
                used: Instant::now(),
            },
        );
    }

    /// Only for the very token and endpoint that began it.
    pub(super) fn session(&mut self, peer: &Peer) -> Option<&mut Listener> {
        let session = self.listeners.get_mut(&(peer.session, None)).filter(|session| session.peer == *peer)?;
        session.used = Instant::now();
        Some(session)
    }

    pub fn has_session(&mut self, peer: &Peer) -> bool {
        self.session(peer).is_some()
    }

    pub fn open_stream(&mut self, peer: &Peer, stream: Sink) {
        if let Some(session) = self.session(peer) {
            session.stream = Some(stream.clone());
        }
    }

    pub(super) fn listen(&mut self, request: &Request<'_>) {
        let (peer, mut kinds) =
            (&request.from.peer, request.message.params().get::<Map<_, _>>("notifications").unwrap_or_default());
        let card =
            peer.code.as_ref().and_then(|code| self.policy.card_called(code)).map(|stored| request.lane(stored.id));
        let offers_more =
            card.as_ref().and_then(|key| self.lane(key)).is_some_and(|lane| !lane.relay.grant().limits.has_lists());
        let is_known = |kind: &str, wanted: &Value| {
            (kind == RESOURCES && wanted.is_array()) || (*wanted == true && LISTS.iter().any(|(_, own)| *own == kind))
        };
        kinds.retain(|kind, wanted| is_known(kind, wanted) && (offers_more || kind == LISTS[0].1));
        let resources = kinds
            .get(RESOURCES)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .take(MOST_RESOURCES)
            .map(str::to_owned)
            .collect();
        let acknowledgement = json!({ "_meta": { wire::META_SUBSCRIPTION: request.id }, "notifications": kinds });
        request.from.sink.tell(wire::notification(wire::ACKNOWLEDGED, &acknowledgement));
        let stream = Some(request.from.sink.clone());
        self.add_listener(
            Some(request.id.clone()),
            Listener {
                peer: peer.clone(),
                abilities: request.abilities.clone(),
                stream,
                kinds: Some(kinds),
                resources,
                used: Instant::now(),
            },
        );
        if let Some(lane) = &card {
            self.subscribe_again(lane);
        }
    }

    /// Whether the listener has this very server as its endpoint or, with `None`, all of them.
    fn is_for(&self, listener: &Listener, card: CardId) -> Option<bool> {
        listener.peer.code.as_ref().map(|code| self.policy.card_called(code).is_some_and(|stored| stored.id == card))
    }

    fn on_lane<'a>(&'a self, lane: &'a LaneKey) -> impl Iterator<Item = (&'a Option<Id>, &'a Listener)> {
        let theirs = self
            .listeners
            .iter()
            .filter(|(_, listener)| listener.peer.principal == lane.principal && listener.abilities == lane.abilities);
        theirs
            .filter(|(_, listener)| self.is_for(listener, lane.card) != Some(false))
            .map(|((_, id), listener)| (id, listener))
    }

    pub(super) fn session_on(&self, lane: &LaneKey) -> Option<(SessionId, Sink)> {
        let sessions =
            self.on_lane(lane).filter(|(subscription, session)| subscription.is_none() && session.stream.is_some());
        let (_, session) = sessions.max_by_key(|(_, session)| session.used)?;
        Some((session.peer.session, session.stream.clone()?))
    }

    pub(super) fn follows_resources(&self, lane: &LaneKey) -> bool {
        self.on_lane(lane).any(|(_, listener)| !listener.resources.is_empty() && listener.is_listening())
    }

    /// A server that has just started knows of no subscription.
    pub(super) fn subscribe_again(&mut self, lane: &LaneKey) {
        let uris: HashSet<_> = self.on_lane(lane).flat_map(|(_, listener)| listener.resources.clone()).collect();
        for uri in uris {
            self.ask_ourselves(lane, wire::SUBSCRIBE, json!({ "uri": uri }));
        }
    }

    pub(super) fn spread(&mut self, lane: &LaneKey, method: &str, uri: Option<&str>) {
        if let Some(lane) = self.lanes.get_mut(lane).filter(|_| method == wire::TOOLS_CHANGED) {
            lane.tool_cache.outdate();
        }
        self.tell_lane(lane, method, uri);
    }

    pub(super) fn tell_lane(&self, lane: &LaneKey, method: &str, uri: Option<&str>) {
        let concerned =
            self.on_lane(lane).filter(|(_, listener)| listener.peer.code.is_some() || method == wire::TOOLS_CHANGED);
        for (subscription, listener) in concerned {
            listener.hear(subscription.as_ref(), method, uri);
        }
    }

    pub(super) fn announce_changes(&mut self) {
        let listening: HashSet<_> = self.listeners.values().map(|listener| listener.peer.principal.clone()).collect();
        let views: HashMap<_, _> =
            listening.into_iter().map(|principal| (principal.clone(), self.policy.view(&principal))).collect();
        for ((_, subscription), listener) in &self.listeners {
            let card =
                listener.peer.code.as_ref().and_then(|code| self.policy.card_called(code)).map(|stored| stored.id);
            let [before, now] = [&self.views, &views].map(|views| {
                views
                    .get(&listener.peer.principal)
                    .into_iter()
                    .flatten()
                    .filter(|(id, ..)| card.is_none_or(|card| card == *id))
            });
            if before.ne(now) {
                listener.hear(subscription.as_ref(), wire::TOOLS_CHANGED, None);
            }
        }
        self.views = views;
    }

    pub(super) fn forget_idle_sessions(&mut self, now: Instant) {
        self.listeners.retain(|_, listener| listener.is_listening() || now - listener.used < KEPT_FOR);
    }
}
