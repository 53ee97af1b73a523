//! From an assistant: each request is answered here, or handed to the lane that it is for.

use serde_json::{Value, json};

use super::deliveries::{Asker, Call};
use super::incidents::Incident;
use super::journal::CallRecord;
use super::listing::TIME_TO_LIST;
use super::{Abilities, Hub, LaneKey, LinkKey, Peer, Principal, Sink, names};
use crate::card::CardId;
use crate::gateway::Explanation;
use crate::gateway::wire::{self, FromAssistant, Id, Object};
use crate::i18n::Localize;
use crate::store::CallOutcome;

const LEGACY_ONLY: [&str; 5] = [wire::INITIALIZE, wire::PING, wire::SET_LEVEL, wire::SUBSCRIBE, wire::UNSUBSCRIBE];

/// What comes with a message.
#[derive(Clone)]
pub struct Incoming {
    pub peer: Peer,
    pub sink: Sink,
    /// The `Mcp-Param-` headers of a modern request over HTTP, by their names in lower case.
    pub headers: Option<Vec<(String, String)>>,
}

/// A request being dealt with.
pub(super) struct Request<'a> {
    pub from: Incoming,
    pub id: &'a Id,
    pub method: &'a str,
    pub message: &'a FromAssistant<'a>,
    pub line: &'a str,
    pub abilities: Abilities,
    /// It has waited for the servers' lists already.
    pub has_waited: bool,
}

impl Request<'_> {
    pub fn lane(&self, card: CardId) -> LaneKey {
        LaneKey { principal: self.from.peer.principal.clone(), card, abilities: self.abilities.clone() }
    }

    pub fn answer(&self, result: &Value) {
        self.from.sink.answer(wire::result(self.id, result));
    }
}

/// Which servers the address of a request stands for.
#[derive(Clone, Copy, PartialEq)]
enum Addressee {
    /// At `/mcp`, a tool's prefix names its server.
    All,
    /// At `/mcp/CODE`, this is the card with that code, if there is one.
    One(Option<CardId>),
}

impl Hub {
    pub fn receive(&mut self, from: Incoming, message: &FromAssistant<'_>, line: &str) {
        self.follow_database();
        // It may have been revoked while the body came.
        if from
            .peer
            .token
            .is_some_and(|token| self.policy.holder(&token).map(Principal::User).as_ref() != Some(&from.peer.principal))
        {
            return from.sink.answer(wire::error(
                message.id.as_ref(),
                wire::INVALID_REQUEST,
                "The token is no longer valid",
            ));
        }
        self.route(from, message, line, false);
    }

    pub(super) fn route(&mut self, from: Incoming, message: &FromAssistant<'_>, line: &str, has_waited: bool) {
        let (id, method) = match (&message.id, message.method.as_deref()) {
            (Some(id), Some(method)) => (id, method),
            (Some(id), None) => return self.take_response(&from.peer, id, line),
            (None, Some(wire::CANCELLED)) => {
                let Some(id) = message.params().get::<Id>("requestId") else { return };
                self.listeners.remove(&(from.peer.session, Some(id.clone())));
                return self.cancel_where(|peer, own| peer.session == from.peer.session && *own == id);
            }
            (None, _) => return,
        };
        match self.abilities(&from, id, method, message) {
            Ok(abilities) => self.dispatch(Request { from, id, method, message, line, abilities, has_waited }),
            Err(refusal) => from.sink.answer(refusal),
        }
    }

    /// A modern request carries them, and a legacy one has them from its session's handshake.
    fn abilities(
        &mut self,
        from: &Incoming,
        id: &Id,
        method: &str,
        message: &FromAssistant<'_>,
    ) -> Result<Abilities, String> {
        let meta = message.meta();
        match (
            meta.get::<Value>(wire::META_VERSION),
            meta.get::<Value>(wire::META_CAPABILITIES).filter(Value::is_object),
        ) {
            (None, _) if method == wire::INITIALIZE => {
                let abilities = Abilities::of(message.params().get("capabilities"), false);
                self.open_session(from, abilities.clone());
                Ok(abilities)
            }
            (None, _) => Ok(self.session(&from.peer).map(|listener| listener.abilities.clone()).unwrap_or_default()),
            (Some(version), _) if version != wire::MODERN => {
                let error = json!({ "code": wire::UNSUPPORTED_VERSION, "message": "Unsupported protocol version", "data": { "supported": [wire::MODERN], "requested": version } });
                Err(json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string())
            }
            (_, None) => Err(wire::no_capabilities(Some(id))),
            _ if LEGACY_ONLY.contains(&method) => Err(wire::no_such_method(id)),
            (_, capabilities) => Ok(Abilities::of(capabilities, true)),
        }
    }

    fn dispatch(&mut self, request: Request<'_>) {
        let addressee = match &request.from.peer.code {
            Some(code) => Addressee::One(self.policy.card_called(code).map(|stored| stored.id)),
            None => Addressee::All,
        };
        match (request.method, addressee) {
            (wire::PING, _) => request.answer(&json!({})),
            (wire::LISTEN, _) if request.abilities.modern => self.listen(&request),
            (wire::CALL_TOOL, _) => self.call_tool(&request, addressee),
            (_, Addressee::One(card)) => self.ask_server(&request, card),
            (wire::INITIALIZE | wire::DISCOVER, _) => self.introduce_all(&request),
            (method, _) if method.starts_with("tasks/") && method != "tasks/list" => self.ask_about_task(&request),
            (wire::LIST_TOOLS, _) => self.list_all(&request),
            _ => request.from.sink.answer(wire::no_such_method(request.id)),
        }
    }

    /// Anything but a call, for one server.
    fn ask_server(&mut self, request: &Request<'_>, card: Option<CardId>) {
        let lane = card.map(|card| request.lane(card));
        let Some((is_shared, lane)) =
            lane.and_then(|key| Some((matches!(self.lane(&key)?.link, LinkKey::Shared(..)), key)))
        else {
            self.note_incident(&request.from.peer.principal, Incident::Withheld(card), None);
            if request.method == wire::LIST_TOOLS {
                return request.from.sink.answer(wire::tools(request.id, request.abilities.modern, &[]));
            }
            // The same for a server that is not there and one that is not theirs.
            return request.from.sink.answer(wire::error(
                Some(request.id),
                wire::INVALID_REQUEST,
                &Explanation::NoSuchServer.localize(self.setup.language),
            ));
        };
        if let (wire::SUBSCRIBE | wire::UNSUBSCRIBE, Some(uri), Some(session)) =
            (request.method, request.message.params().get::<String>("uri"), self.session(&request.from.peer))
        {
            session.follow(uri, request.method == wire::SUBSCRIBE);
        }
        match request.method {
            // Another session may still want these from the same server.
            wire::UNSUBSCRIBE => request.answer(&json!({})),
            wire::SET_LEVEL if is_shared => request.answer(&json!({})),
            _ => self.forward(request, &lane, request.message.params().clone(), None),
        }
    }

    /// Among all of a person's servers, the one at which they began the task.
    fn ask_about_task(&mut self, request: &Request<'_>) {
        let params = request.message.params();
        let mut lanes = self.lanes_for(request);
        lanes.retain(|key| self.lanes.get(key).is_some_and(|lane| lane.relay.has_task(params)));
        match lanes.as_slice() {
            [] => request.from.sink.answer(wire::no_such_task(request.id)),
            [lane] => self.forward(request, lane, params.clone(), None),
            _ => {
                let cause = Explanation::AmbiguousTask.localize(self.setup.language);
                request.from.sink.answer(wire::error(Some(request.id), wire::INVALID_PARAMS, &cause));
            }
        }
    }

    fn call_tool(&mut self, request: &Request<'_>, addressee: Addressee) {
        let name = request.message.params().get::<String>("name").unwrap_or_default();
        let (card, mut tool) = match (addressee, names::split(&name)) {
            (Addressee::One(card), _) => (card, name.clone()),
            (Addressee::All, Some((prefix, tool))) => {
                (self.policy.card_with_prefix(prefix).map(|stored| stored.id), tool.to_owned())
            }
            (Addressee::All, None) => (None, name.clone()),
        };
        let mut lane = card.map(|card| request.lane(card)).filter(|key| self.lane(key).is_some());
        if let Some(key) = lane.clone().filter(|_| addressee == Addressee::All && names::may_be_shortened(&tool)) {
            let is_listed = self.lanes.get(&key).is_some_and(|lane| lane.tool_cache.real_name(&name).is_some());
            if !is_listed && self.must_wait(request, std::slice::from_ref(&key), TIME_TO_LIST) {
                return;
            }
            match self.lanes.get(&key).and_then(|lane| lane.tool_cache.real_name(&name)) {
                Some(real) => tool = real.to_owned(),
                None => lane = None,
            }
        }
        let mut params = request.message.params().clone();
        params.set("name", &tool);
        let entry = self.entry(&request.from.peer.principal, card, tool);
        match lane {
            Some(lane) => self.forward(request, &lane, params, Some((entry, name))),
            None => {
                self.journal.note(entry, CallOutcome::Denied);
                request.from.sink.answer(wire::unknown_tool(request.id, &name));
            }
        }
    }

    /// Among many assistants, ids and progress tokens are made unique first.
    fn forward(
        &mut self,
        request: &Request<'_>,
        lane: &LaneKey,
        mut params: Object<'_>,
        tool: Option<(CallRecord, String)>,
    ) {
        let number = self.number();
        let id = if self.setup.is_company { Id::Number(number) } else { request.id.clone() };
        if self.calls.contains_key(&id) {
            return request.from.sink.answer(wire::id_in_use());
        }
        let mut meta = request.message.meta();
        let (progress, wants_logs) =
            (meta.get::<Value>("progressToken"), !request.abilities.modern || meta.raw(wire::META_LOG_LEVEL).is_some());
        if progress.is_some() {
            meta.set("progressToken", &id);
            params.set("_meta", &meta);
        }
        let is_cached =
            request.abilities.modern && (request.method.ends_with("/list") || request.method == "resources/read");
        let asker =
            Asker { from: request.from.clone(), id: request.id.clone(), number, progress, wants_logs, is_cached, tool };
        self.calls.insert(id.clone(), Call { lane: lane.clone(), asker: Some(asker), is_page: false });
        self.drive(lane, |relay, now| relay.take(wire::request(&id, request.method, &params), now));
    }

    /// A request of the hub's own, in the lane's era unless it is a subscription.
    pub(super) fn ask_ourselves(&mut self, lane: &LaneKey, method: &str, mut params: Value) {
        if lane.abilities.modern && method != wire::SUBSCRIBE {
            params["_meta"] =
                json!({ wire::META_VERSION: wire::MODERN, wire::META_CAPABILITIES: lane.abilities.capabilities() });
        }
        let id = Id::own();
        self.calls.insert(id.clone(), Call { lane: lane.clone(), asker: None, is_page: method == wire::LIST_TOOLS });
        self.drive(lane, |relay, now| relay.take(wire::request(&id, method, &params), now));
    }
}
