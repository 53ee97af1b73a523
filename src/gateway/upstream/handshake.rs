//! What a legacy session was set up with, kept to set up another when the server has forgotten it.
//! An assistant on stdio knows of no session, so that is ours to do.

use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::ids::FIRST_ALIAS;
use super::reading::Arrival;
use crate::gateway::wire::{self, FromAssistant, Id, Object};

const MOST_SETTINGS: usize = 1000;

#[derive(Default)]
pub struct Handshake(Mutex<Recorded>);

#[derive(Default)]
struct Recorded {
    initialize: Option<Box<RawValue>>,
    /// The log level and each subscription, by method and resource.
    settings: IndexMap<(&'static str, String), Box<RawValue>>,
    requests_made: i64,
    is_notice_due: bool,
}

impl Recorded {
    /// Nobody else waits for its id, so its answer goes no further than the transport.
    fn request(&mut self, method: &str, params: &impl serde::Serialize) -> (Id, String) {
        self.requests_made += 1;
        let id = Id::Number(FIRST_ALIAS - self.requests_made);
        let line = wire::request(&id, method, params);
        (id, line)
    }
}

impl Handshake {
    pub fn record(&self, message: &FromAssistant<'_>) {
        let Some(method @ (wire::INITIALIZE | wire::SET_LEVEL | wire::SUBSCRIBE | wire::UNSUBSCRIBE)) =
            message.method.as_deref()
        else {
            return;
        };
        let Ok(params) = serde_json::value::to_raw_value(message.params()) else { return };
        let (mut recorded, uri) = (self.recorded(), message.params().get("uri").unwrap_or_default());
        match method {
            wire::INITIALIZE => recorded.initialize = Some(params),
            wire::UNSUBSCRIBE => _ = recorded.settings.shift_remove(&(wire::SUBSCRIBE, uri)),
            _ if recorded.settings.len() >= MOST_SETTINGS => {}
            wire::SUBSCRIBE => _ = recorded.settings.insert((wire::SUBSCRIBE, uri), params),
            _ => _ = recorded.settings.insert((wire::SET_LEVEL, uri), params),
        }
    }

    pub fn initialize(&self) -> Option<(Id, String)> {
        let mut recorded = self.recorded();
        let params = recorded.initialize.clone()?;
        Some(recorded.request(wire::INITIALIZE, &params))
    }

    pub fn settings(&self) -> Vec<String> {
        let mut recorded = self.recorded();
        let settings = recorded.settings.clone();
        settings.iter().map(|((method, _), params)| recorded.request(method, params).1).collect()
    }

    /// A request with no parameters, for learning whether a session is alive.
    pub fn probe(&self, method: &str) -> (Id, String) {
        self.recorded().request(method, &Object::EMPTY)
    }

    pub fn note_renewal(&self) {
        self.recorded().is_notice_due = true;
    }

    /// A server that has started again may be another version. This is told only once the new session has worked:
    /// otherwise the list that the assistant then asks for would begin yet another.
    pub fn take_notice(&self) -> Option<Arrival> {
        let is_due = std::mem::take(&mut self.recorded().is_notice_due);
        is_due.then(|| Arrival::Message(wire::notification(wire::TOOLS_CHANGED, &Object::EMPTY)))
    }

    fn recorded(&self) -> MutexGuard<'_, Recorded> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
