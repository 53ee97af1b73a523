//! One list of all of a person's tools. Each lane keeps its part, so that listing starts a server only once.

use std::time::{Duration, Instant};

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::requests::Request;
use super::{Hub, Incoming, LaneKey, Peer, names};

use crate::gateway::log::log;
use crate::gateway::paging::{NEXT_CURSOR, Paging};
use crate::gateway::wire::{self, FromAssistant, FromServer, Id, Object};

/// A server that takes longer is left out, and announced when it is there.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Listed {
    exposed: String,
    real: String,
    /// Under its exposed name.
    definition: Box<RawValue>,
}

#[derive(Default)]
pub enum Shelf {
    #[default]
    Empty,
    /// Its server took too long, and is not waited for again until it has answered.
    Slow,
    Filling {
        tools: Vec<Listed>,
        paging: Paging,
        is_outdated: bool,
        is_missed: bool,
    },
    Full(Vec<Listed>),
}

pub struct Waiter {
    from: Incoming,
    pub id: Id,
    line: String,
    lanes: Vec<LaneKey>,
    until: Instant,
}

impl Waiter {
    pub fn peer(&self) -> &Peer {
        &self.from.peer
    }
}

impl Shelf {
    pub fn outdate(&mut self) {
        match self {
            Self::Filling { is_outdated, .. } => *is_outdated = true,
            _ => *self = Self::Empty,
        }
    }

    /// For a server that has been started again.
    pub fn forget(&mut self) {
        if let Self::Full(_) = self {
            *self = Self::Empty;
        }
    }

    fn tools(&self) -> &[Listed] {
        if let Self::Full(tools) = self { tools } else { &[] }
    }

    pub fn real_name(&self, exposed: &str) -> Option<&str> {
        self.tools().iter().find(|tool| tool.exposed == exposed).map(|tool| tool.real.as_str())
    }
}

pub(super) fn page(request: &Request<'_>, tools: Vec<&RawValue>) -> String {
    let mut result = Object::default();
    result.set("tools", &tools);
    if request.abilities.modern {
        [("resultType", json!("complete")), ("ttlMs", json!(0)), ("cacheScope", json!("private"))]
            .into_iter()
            .for_each(|(key, value)| result.set(key, &value));
    }
    wire::with_member(&wire::result(request.id, &Value::Null), "result", &result)
}

impl Hub {
    pub(super) fn list_all(&mut self, request: &Request<'_>) {
        if request.message.params().text("cursor").is_some() {
            return request.from.sink.answer(wire::error(
                Some(request.id),
                wire::INVALID_PARAMS,
                "Invalid params: no such cursor",
            ));
        }
        let mut lanes: Vec<_> = self.policy.cards().iter().map(|stored| request.lane(stored.id)).collect();
        lanes.retain(|key| self.lane(key).is_some());
        if self.must_wait(request, &lanes) {
            return;
        }
        for key in &lanes {
            if let Some(Shelf::Filling { is_missed, .. }) = self.lanes.get_mut(key).map(|lane| &mut lane.shelf) {
                *is_missed = true;
            }
        }
        let tools = lanes.iter().filter_map(|key| self.lanes.get(key)).flat_map(|lane| lane.shelf.tools());
        request.from.sink.answer(page(request, tools.map(|tool| &*tool.definition).collect()));
    }

    /// Has the lanes' lists read. If one is not there yet, the request is taken up again later.
    pub(super) fn must_wait(&mut self, request: &Request<'_>, lanes: &[LaneKey]) -> bool {
        if request.has_waited {
            return false;
        }
        for key in lanes {
            if let Some(shelf @ (Shelf::Empty | Shelf::Slow)) = self.lanes.get(key).map(|lane| &lane.shelf) {
                self.start_filling(key, Paging::default(), matches!(shelf, Shelf::Slow));
            }
        }
        let must_wait = self.is_filling(lanes);
        let waiter = || Waiter {
            from: request.from.clone(),
            id: request.id.clone(),
            line: request.line.to_owned(),
            lanes: lanes.to_vec(),
            until: Instant::now() + PATIENCE,
        };
        self.waiters.extend(must_wait.then(waiter));
        must_wait
    }

    fn start_filling(&mut self, key: &LaneKey, paging: Paging, is_missed: bool) {
        self.lanes
            .get_mut(key)
            .into_iter()
            .for_each(|lane| lane.shelf = Shelf::Filling { tools: Vec::new(), paging, is_outdated: false, is_missed });
        self.ask_ourselves(key, wire::LIST_TOOLS, json!({}));
    }

    fn is_filling(&self, lanes: &[LaneKey]) -> bool {
        lanes
            .iter()
            .filter_map(|key| self.lanes.get(key))
            .any(|lane| matches!(lane.shelf, Shelf::Filling { is_missed: false, .. }))
    }

    pub(super) fn resume_waiters(&mut self) {
        let now = Instant::now();
        let (due, waiting) = std::mem::take(&mut self.waiters)
            .into_iter()
            .partition(|waiter| waiter.until <= now || !self.is_filling(&waiter.lanes));
        self.waiters = waiting;
        for Waiter { from, line, .. } in due {
            FromAssistant::parse(&line).into_iter().for_each(|message| self.route(from.clone(), &message, &line, true));
        }
    }

    /// `answer` has passed the relay, and has only the tools that the person may use.
    pub(super) fn take_page(&mut self, key: &LaneKey, answer: &str) {
        let Some(lane) = self.lanes.get_mut(key) else { return };
        let Shelf::Filling { mut tools, mut paging, is_outdated, is_missed } = std::mem::take(&mut lane.shelf) else {
            return;
        };
        let Some(page) = FromServer::parse(answer).and_then(|message| message.result) else {
            let error = serde_json::from_str::<Value>(answer).unwrap_or_default();
            // A server with no tools is not asked again.
            if error["error"]["code"] == wire::METHOD_NOT_FOUND {
                lane.shelf = Shelf::Full(Vec::new());
            } else if is_missed {
                lane.shelf = Shelf::Slow;
            }
            log(error["error"]["message"].as_str().unwrap_or_default());
            return self.resume_waiters();
        };
        let prefix = names::prefix(lane.relay.grant().code.as_str());
        tools.extend(page.get::<Vec<Object<'_>>>("tools").into_iter().flatten().filter_map(|mut tool| {
            let real: String = tool.get("name")?;
            let exposed = names::exposed(&prefix, &real);
            tool.set("name", &exposed);
            Some(Listed { exposed, real, definition: to_raw_value(&tool).ok()? })
        }));
        match paging.turn(page.get(NEXT_CURSOR), tools.len()) {
            Err(error) => {
                lane.shelf = if is_missed { Shelf::Slow } else { Shelf::Empty };
                log(&error.to_string());
                self.resume_waiters();
            }
            Ok(_) if is_outdated => self.start_filling(key, paging.restarted(), is_missed),
            Ok(Some(cursor)) => {
                lane.shelf = Shelf::Filling { tools, paging, is_outdated, is_missed };
                self.ask_ourselves(key, wire::LIST_TOOLS, json!({ "cursor": cursor }));
            }
            Ok(None) => {
                let mut seen = std::collections::HashSet::new();
                tools.retain(|tool| seen.insert(tool.exposed.clone()));
                lane.shelf = Shelf::Full(tools);
                if is_missed {
                    self.tell_lane(key, wire::TOOLS_CHANGED, None);
                }
                self.resume_waiters();
            }
        }
    }
}
