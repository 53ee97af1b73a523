//! Makes a greeted server look like a fresh one of the assistant's own era. It does no I/O.

use std::time::Instant;

use serde_json::{Value, json};

use super::eras::Bridge;
use super::subscriptions::Subscriptions;
use crate::gateway::Outgoing;
use crate::gateway::client::server_info;
use crate::gateway::upstream::{Event, Purpose, UpstreamError, speaks_of_session};
use crate::gateway::wire::{self, FromAssistant, Id};

pub enum Step {
    ToRelay(String),
    ToServer(Outgoing),
    /// The request with this id of the relay's will get no answer.
    Failed(Id, UpstreamError),
    Lost(UpstreamError),
}

impl Step {
    /// Whether a remote server has been replaced by one that does not speak the era in which it was greeted.
    pub fn shows_other_era(&self, was_modern: bool) -> bool {
        const SERVER_ERROR: i32 = -32000;
        match self {
            Self::ToRelay(line) => wire::error_in(line).is_some_and(|(code, cause)| match i32::try_from(code) {
                Ok(wire::UNSUPPORTED_VERSION) => true,
                Ok(SERVER_ERROR | wire::INVALID_REQUEST) => was_modern && speaks_of_session(&cause),
                _ => false,
            }),
            Self::Failed(_, UpstreamError::Status { status: 400, body, .. }) => was_modern && speaks_of_session(body),
            // It has refused a new session.
            Self::Failed(_, UpstreamError::Refused(_)) => true,
            _ => false,
        }
    }
}

pub struct Adapter {
    about: Value,
    /// What a modern server wants in each request.
    meta: Option<Value>,
    bridge: Option<Bridge>,
    subscriptions: Subscriptions,
    pub steps: Vec<Step>,
}

/// The answer to `initialize` or, for any other method, to `server/discover`.
pub fn introduction(about: &Value, request: &FromAssistant<'_>) -> Value {
    let mut capabilities = Some(about["capabilities"].clone()).filter(Value::is_object).unwrap_or_else(|| json!({}));
    // The cards change the list, whatever the server does.
    capabilities["tools"] = json!({ "listChanged": true });
    // A modern server need not name itself, and a legacy assistant rejects a handshake that names nobody.
    let mut server = server_info(about).as_object().cloned().unwrap_or_default();
    for key in ["name", "version"] {
        if !server.get(key).is_some_and(Value::is_string) {
            server.insert(key.to_owned(), "".into());
        }
    }
    let mut result = if request.method.as_deref() == Some(wire::INITIALIZE) {
        let asked = request.params().text("protocolVersion");
        let version =
            wire::LEGACY.into_iter().find(|version| asked.as_deref() == Some(version)).unwrap_or(wire::LEGACY[0]);
        json!({ "protocolVersion": version, "capabilities": capabilities, "serverInfo": server })
    } else {
        json!({ "resultType": "complete", "supportedVersions": [wire::MODERN], "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private", "_meta": { wire::META_SERVER: server } })
    };
    if let Some(instructions) = about["instructions"].as_str() {
        result["instructions"] = instructions.into();
    }
    result
}

impl Adapter {
    pub fn new(about: Value, meta: Option<Value>, assistant_is_modern: bool, is_shared: bool) -> Self {
        let bridge = (meta.is_some() != assistant_is_modern).then(|| Bridge::new(is_shared));
        let mut adapter = Self { about, meta, bridge, subscriptions: Subscriptions::default(), steps: Vec::new() };
        adapter.listen(json!({ "toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true }));
        adapter
    }

    /// A modern server tells only what it is asked to.
    fn listen(&mut self, kinds: Value) {
        if let Some(meta) = &self.meta {
            self.subscriptions.add(kinds, meta, &mut self.steps);
        }
    }

    /// When [`Adapter::listen_again`] is next due.
    pub fn wake(&self) -> Option<Instant> {
        self.subscriptions.wake()
    }

    pub fn listen_again(&mut self, now: Instant) {
        if let Some(meta) = &self.meta {
            self.subscriptions.reopen(meta, now, &mut self.steps);
        }
    }

    pub fn send(&mut self, message: Outgoing) {
        if let Purpose::Request(id, method) = &message.purpose
            && let Some(result) = self.answer_here(method, &message.line)
        {
            return self.steps.push(Step::ToRelay(wire::result(id, &result)));
        }
        match &mut self.bridge {
            Some(bridge) => bridge.send(message, self.meta.as_ref(), &mut self.steps),
            None => self.steps.push(Step::ToServer(message)),
        }
    }

    /// The handshake, which the server has had, and what a modern server has no method for.
    fn answer_here(&mut self, method: &str, line: &str) -> Option<Value> {
        match (method, &mut self.meta) {
            (wire::INITIALIZE | wire::DISCOVER, _) => {
                return Some(introduction(&self.about, &FromAssistant::parse(line)?));
            }
            (wire::SET_LEVEL, Some(meta)) => {
                meta[wire::META_LOG_LEVEL] = FromAssistant::parse(line)?.params().get("level")?;
            }
            (wire::SUBSCRIBE, Some(_)) => {
                let uri: String = FromAssistant::parse(line)?.params().get("uri")?;
                self.listen(json!({ "resourceSubscriptions": [uri] }));
            }
            _ => return None,
        }
        Some(json!({}))
    }

    pub fn receive(&mut self, event: Event, now: Instant) {
        if self.meta.is_some() && self.subscriptions.take(&event, now, &mut self.steps) {
            return;
        }
        match (event, &mut self.bridge) {
            (Event::Answer(_, line) | Event::Message(line), Some(bridge)) => {
                bridge.receive(line, self.meta.is_some(), &mut self.steps);
            }
            (Event::Answer(_, line) | Event::Message(line), None) => self.steps.push(Step::ToRelay(line)),
            (Event::Failed(id, error), bridge) => {
                let id = bridge.as_mut().and_then(|bridge| bridge.take(&id)).unwrap_or(id);
                self.steps.push(Step::Failed(id, error));
            }
            (Event::Lost(error), _) => self.steps.push(Step::Lost(error)),
        }
    }
}
