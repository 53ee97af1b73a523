//! Makes a greeted server look like a fresh one of the assistant's own era. It does no I/O.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::eras::Bridge;
use crate::gateway::Outgoing;
use crate::gateway::client::server_info;
use crate::gateway::relay::own_id;
use crate::gateway::upstream::Purpose;
use crate::gateway::wire::{self, FromAssistant, Id};

pub enum Step {
    ToRelay(String),
    ToServer(Outgoing),
}

pub struct Adapter {
    about: Value,
    /// What a modern server wants in each request.
    meta: Option<Value>,
    bridge: Option<Bridge>,
    /// The resources that a modern server has been asked to tell of.
    followed: HashSet<String>,
    pub steps: Vec<Step>,
}

/// The answer to `initialize` or, for any other method, to `server/discover`.
pub fn introduction(about: &Value, request: &FromAssistant<'_>) -> Value {
    let mut capabilities = Some(about["capabilities"].clone()).filter(Value::is_object).unwrap_or_else(|| json!({}));
    // The cards change the list, whatever the server does.
    capabilities["tools"] = json!({ "listChanged": true });
    let mut result = if request.method.as_deref() == Some(wire::INITIALIZE) {
        let asked = request.params().text("protocolVersion");
        let version =
            wire::LEGACY.into_iter().find(|version| asked.as_deref() == Some(version)).unwrap_or(wire::LEGACY[0]);
        json!({ "protocolVersion": version, "capabilities": capabilities, "serverInfo": server_info(about) })
    } else {
        json!({ "resultType": "complete", "supportedVersions": [wire::MODERN], "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private", "_meta": { wire::META_SERVER: server_info(about) } })
    };
    about.get("instructions").into_iter().for_each(|text| result["instructions"] = text.clone());
    result
}

impl Adapter {
    pub fn new(about: Value, meta: Option<Value>, assistant_is_modern: bool, is_shared: bool) -> Self {
        let bridge = (meta.is_some() != assistant_is_modern).then(|| Bridge::new(is_shared));
        let mut adapter = Self { about, meta, bridge, followed: HashSet::new(), steps: Vec::new() };
        adapter.listen(&json!({ "toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true }));
        adapter
    }

    /// A modern server tells only what it is asked to.
    fn listen(&mut self, kinds: &Value) {
        let request =
            |meta| Outgoing::request(&own_id(), wire::LISTEN, &json!({ "_meta": meta, "notifications": kinds }));
        self.steps.extend(self.meta.as_ref().map(request).map(Step::ToServer));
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
                meta[wire::META_LOG_LEVEL] = FromAssistant::parse(line)?.params().get("level")?
            }
            (wire::SUBSCRIBE, Some(_)) => {
                let uri: String = FromAssistant::parse(line)?.params().get("uri")?;
                if self.followed.insert(uri.clone()) {
                    self.listen(&json!({ "resourceSubscriptions": [uri] }));
                }
            }
            _ => return None,
        }
        Some(json!({}))
    }

    pub fn receive(&mut self, line: String) {
        match &mut self.bridge {
            Some(bridge) => bridge.receive(line, self.meta.is_some(), &mut self.steps),
            None => self.steps.push(Step::ToRelay(line)),
        }
    }

    /// The id under which the relay knows a request that failed.
    pub fn failed(&mut self, id: Id) -> Id {
        self.bridge.as_mut().and_then(|bridge| bridge.take(&id)).unwrap_or(id)
    }
}
