//! All of a person's servers as one: their tools in one list, and their instructions in one text.

use std::time::{Duration, Instant};

use serde_json::json;

use super::adapter::introduction;
use super::requests::Request;
use super::tool_cache::Progress;
use super::{Hub, Incoming, LaneKey, Peer, names};
use crate::card::Transport;
use crate::gateway::Explanation;
use crate::gateway::client::ourselves;
use crate::gateway::log::log;
use crate::gateway::wire::{self, FromAssistant, FromServer, Id, Object};
use crate::i18n::Localize;

/// A server that takes longer is left out, and announced when it is there.
pub const TIME_TO_LIST: Duration = Duration::from_secs(15);
/// Codex gives up on a handshake after ten seconds.
const TIME_TO_INTRODUCE: Duration = Duration::from_secs(7);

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

impl Hub {
    /// One for each card that gives the person something, in the cards' order.
    pub(super) fn lanes_for(&mut self, request: &Request<'_>) -> Vec<LaneKey> {
        let mut lanes: Vec<_> = self.policy.cards().iter().map(|stored| request.lane(stored.id)).collect();
        lanes.retain(|key| self.lane(key).is_some());
        lanes
    }

    /// The handshake is an assistant's only chance to hear the instructions, so it waits for the servers as a list does.
    pub(super) fn introduce_all(&mut self, request: &Request<'_>) {
        let lanes = self.lanes_for(request);
        if self.must_wait(request, &lanes, TIME_TO_INTRODUCE) {
            return;
        }
        let mut sections = Vec::new();
        for lane in lanes.iter().filter_map(|key| self.lanes.get(key)) {
            let has_tools = lane.tool_cache.definitions().next().is_some();
            if let Some(text) =
                lane.tool_cache.instructions.as_ref().filter(|text| has_tools && !text.trim().is_empty())
            {
                let start = names::exposed(&names::prefix(lane.relay.grant().code.as_str()), "");
                sections.push(format!(
                    "{}\n{text}",
                    Explanation::AboutToolsWithPrefix(start.clone()).localize(self.setup.language)
                ));
            }
        }
        let capabilities = if request.abilities.modern {
            json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } })
        } else {
            json!({ "tasks": { "cancel": {}, "requests": { "tools": { "call": {} } } } })
        };
        let instructions = (!sections.is_empty()).then(|| sections.join("\n\n"));
        let about = json!({ "serverInfo": ourselves(), "capabilities": capabilities, "instructions": instructions });
        request.answer(&introduction(&about, request.message));
    }

    pub(super) fn list_all(&mut self, request: &Request<'_>) {
        if request.message.params().text("cursor").is_some_and(|cursor| !cursor.is_empty()) {
            let refusal = wire::error(Some(request.id), wire::INVALID_PARAMS, "Invalid params: no such cursor");
            return request.from.sink.answer(refusal);
        }
        let lanes = self.lanes_for(request);
        if self.must_wait(request, &lanes, TIME_TO_LIST) {
            return;
        }
        for key in &lanes {
            if let Some(lane) = self.lanes.get_mut(key) {
                lane.tool_cache.stop_waiting();
            }
        }
        let lanes = lanes.iter().filter_map(|key| self.lanes.get(key));
        let tools: Vec<_> = lanes.flat_map(|lane| lane.tool_cache.definitions()).collect();
        request.from.sink.answer(wire::tools(request.id, request.abilities.modern, &tools));
    }

    /// Has the lanes' lists read. If one is not there yet, the request is taken up again later.
    pub(super) fn must_wait(&mut self, request: &Request<'_>, lanes: &[LaneKey], longest: Duration) -> bool {
        if request.has_waited {
            return false;
        }
        let now = Instant::now();
        for key in lanes {
            if self.lanes.get_mut(key).is_some_and(|lane| lane.tool_cache.begin_listing_if_due(now)) {
                self.ask_ourselves(key, wire::LIST_TOOLS, json!({}));
            }
        }
        let must_wait = self.is_any_awaited(lanes);
        if must_wait {
            let (from, id, line) = (request.from.clone(), request.id.clone(), request.line.to_owned());
            self.waiters.push(Waiter { from, id, line, lanes: lanes.to_vec(), until: now + longest });
        }
        must_wait
    }

    fn is_any_awaited(&self, lanes: &[LaneKey]) -> bool {
        lanes.iter().filter_map(|key| self.lanes.get(key)).any(|lane| lane.tool_cache.is_awaited())
    }

    pub(super) fn resume_waiters(&mut self) {
        let now = Instant::now();
        let (due, waiting) = std::mem::take(&mut self.waiters)
            .into_iter()
            .partition(|waiter| waiter.until <= now || !self.is_any_awaited(&waiter.lanes));
        self.waiters = waiting;
        for Waiter { from, line, .. } in due {
            if let Some(message) = FromAssistant::parse(&line) {
                self.route(from, &message, &line, true);
            }
        }
    }

    /// `answer` has passed the relay, and has only the tools that the person may use.
    pub(super) fn take_page(&mut self, key: &LaneKey, answer: &str) {
        let Some(lane) = self.lanes.get_mut(key) else { return };
        if let Some(link) = self.links.get(&lane.link) {
            lane.tool_cache.instructions.clone_from(&link.instructions);
        }
        // A server with no tools has an empty list.
        let page = FromServer::parse(answer).and_then(|message| message.result);
        let page = page.or_else(|| wire::is_no_such_method(answer).then(Object::default));
        let grant = lane.relay.grant();
        let is_remote = grant.connection.transport() != Transport::Stdio;
        let progress = match page {
            Some(page) => lane
                .tool_cache
                .take_page(&page, grant.code.as_str(), is_remote)
                .map_err(|error| error.localize(self.setup.language)),
            None => Err(wire::error_in(answer).unwrap_or_default().1),
        };
        match progress {
            Ok(Progress::NextPage(None)) => return self.ask_ourselves(key, wire::LIST_TOOLS, json!({})),
            Ok(Progress::NextPage(Some(cursor))) => {
                return self.ask_ourselves(key, wire::LIST_TOOLS, json!({ "cursor": cursor }));
            }
            Ok(Progress::Done { is_news: true }) => self.tell_lane(key, wire::TOOLS_CHANGED, None),
            Ok(Progress::Done { is_news: false }) => {}
            Err(cause) => {
                lane.tool_cache.fail();
                log(&cause);
            }
        }
        self.resume_waiters();
    }
}
