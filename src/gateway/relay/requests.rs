//! From the assistant to the server: each message is checked, and each call decided.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{About, Lookup, OpenRequest, Relay, RequestState, Subject};
use crate::access::{Decision, Grant, UserLimits};
use crate::card::Timeout;
use crate::gateway::approval::{Call, ELICIT, Redeemed, can_ask, is_accepted};
use crate::gateway::catalog::{ToolCatalog, hide_other_subscriptions, is_tool_business};
use crate::gateway::paging::Paging;
use crate::gateway::upstream::Purpose;
use crate::gateway::wire::{self, FromAssistant, Id, Object};
use crate::gateway::{Explanation, Outgoing, Question};
use crate::i18n::Localize;
use crate::store::CallOutcome;

/// How far a call has come.
#[derive(Clone, Copy, Default)]
pub(super) struct Passed {
    pub lookup: bool,
    pub question: bool,
}

/// What is to become of a request.
enum Action {
    /// It goes to the server, rewritten if it had to be changed.
    Send {
        rewritten: Option<String>,
        headers: Vec<(String, String)>,
        approved: Option<Box<Call>>,
    },
    Answer(CallOutcome, String),
    /// It waits for the tool list.
    Hold {
        approved: bool,
    },
    Ask(Value),
    AskInWindow(Question),
}

impl Action {
    const SEND: Self = Self::Send { rewritten: None, headers: Vec::new(), approved: None };
}

impl Relay {
    /// Takes a line from the assistant that is known to be text.
    pub fn take(&mut self, line: String, now: Instant) {
        self.handle(line, Passed::default(), now);
    }

    pub fn from_assistant(&mut self, line: Vec<u8>, now: Instant) {
        match String::from_utf8(line) {
            Ok(line) => self.take(line, now),
            Err(_) => self.out.deliver(About::Nothing, wire::not_utf8()),
        }
    }

    pub fn refuse_long_message(&mut self) {
        self.out.deliver(About::Nothing, wire::too_long(self.language));
    }

    pub(super) fn handle(&mut self, line: String, passed: Passed, now: Instant) {
        let Some(message) = FromAssistant::parse(&line) else {
            if let Some(answer) = wire::refusal(&line) {
                self.out.deliver(About::Nothing, answer);
            }
            return;
        };
        if let Some(params) = without_roots(&message) {
            return self.handle(wire::with_member(&line, "params", &params), passed, now);
        }
        match (message.id.clone(), message.method.clone()) {
            (Some(id), Some(_)) if self.open.contains_key(&id) => {
                self.out.deliver(About::Nothing, wire::id_in_use());
            }
            (Some(id), Some(method)) => {
                let meta = message.meta();
                let modern = meta.raw(wire::META_VERSION).is_some();
                let open = OpenRequest {
                    state: RequestState::Sent { approved: None },
                    subject: match method.as_str() {
                        wire::CALL_TOOL => Subject::Tool(message.params().get("name").unwrap_or_default()),
                        wire::LIST_TOOLS => Subject::Page(message.params().get("cursor").flatten()),
                        _ => Subject::Other,
                    },
                    modern,
                    progress_token: meta.get("progressToken"),
                    deadline: None,
                };
                self.silenced.retain(|token| Some(token) != open.progress_token.as_ref());
                let action = if !self.tasks.admits(&method, &message, &self.grant.limits) {
                    Action::Answer(CallOutcome::Denied, wire::no_such_task(&id))
                } else if open.tool().is_some() {
                    self.decide_call(&id, &message, &line, passed, now)
                } else {
                    self.decide_other(&id, &method, &message, &line)
                };
                if matches!(action, Action::Hold { .. }) {
                    self.join_lookup(&id, &meta);
                }
                self.carry_out(action, id, open, &method, line, now);
            }
            (None, Some(method)) if method == wire::CANCELLED => {
                if let Some(id) = message.params().get("requestId") {
                    self.cancel(&id);
                }
            }
            // Some servers would run a call that has no id, though nobody could be asked about it.
            (None, Some(method)) if !method.starts_with("notifications/") => {}
            (None, Some(_)) => self.out.to_server.push(Outgoing::plain(line)),
            (Some(id), None) if id.is_own() => self.take_answer(&id, is_accepted(message.result), now),
            (_, None) => self.out.to_server.push(Outgoing::plain(line)),
        }
    }

    fn decide_other(&mut self, id: &Id, method: &str, message: &FromAssistant<'_>, line: &str) -> Action {
        if method == wire::INITIALIZE {
            self.assistant_can_ask = can_ask(message.params().get("capabilities"));
        }
        if !self.grant.limits.has_lists() {
            return Action::SEND;
        }
        if !is_tool_business(method) {
            return Action::Answer(CallOutcome::Denied, wire::no_such_method(id));
        }
        let rewritten = (method == wire::LISTEN).then(|| {
            let mut params = message.params().clone();
            hide_other_subscriptions(&mut params);
            wire::with_member(line, "params", &params)
        });
        Action::Send { rewritten, headers: Vec::new(), approved: None }
    }

    fn decide_call(
        &mut self,
        id: &Id,
        message: &FromAssistant<'_>,
        line: &str,
        passed: Passed,
        now: Instant,
    ) -> Action {
        let invalid =
            |text: &str| Action::Answer(CallOutcome::Error, wire::error(Some(id), wire::INVALID_PARAMS, text));
        let Some(tool) = message.params().get::<String>("name") else { return invalid("Invalid params: no tool name") };
        let modern = message.modern_version().is_some();
        // Each limit is enforced: the lists and the approval by `decide`, the timeout in `timeout_for`, and a folder by
        // `without_roots`. A new one must be enforced too before this compiles.
        let UserLimits { pins, allowed: _, included: _, excluded: _, approval: _, timeout: _, has_folder: _ } =
            &self.grant.limits;
        let (has_lists, is_listed) = (self.grant.limits.has_lists(), self.catalog.has(&tool));
        let decision = self.grant.limits.decide(&tool);
        // A server need not say that a pinned tool has changed.
        let is_in_doubt = !is_listed || pins.is_some();
        if decision != Decision::Deny && is_in_doubt && !passed.lookup && (has_lists || self.mirrors(modern)) {
            return Action::Hold { approved: passed.question };
        }
        if decision == Decision::Deny || (has_lists && !is_listed) {
            return Action::Answer(CallOutcome::Denied, wire::unknown_tool(id, &tool));
        }
        let headers = self.catalog.headers_for(&tool, message.params());
        if decision != Decision::Ask {
            return Action::Send { rewritten: None, headers, approved: None };
        }

        let Some(call) = Call::read(tool, message.params().raw("arguments")) else {
            return invalid("Invalid params: the arguments repeat a key, or cannot be read");
        };
        let refuse = |code, cause: String| {
            Action::Answer(CallOutcome::Declined, wire::tool_failure(id, modern, &format!("{code}: {cause}")))
        };
        let code = &self.grant.code;
        if passed.question {
            return Action::Send { rewritten: None, headers, approved: modern.then(|| call.into()) };
        }
        let has_window = self.has_window;
        let otherwise = |call: &Call| {
            if has_window {
                Action::AskInWindow(call.question(code))
            } else {
                refuse(code, Explanation::CannotAsk.localize(self.language))
            }
        };
        if !modern {
            return if self.assistant_can_ask {
                Action::Ask(call.elicitation(code, self.language))
            } else {
                otherwise(&call)
            };
        }
        let mut params = message.params().clone();
        match self.tickets.redeem(&call, &mut params, now) {
            Redeemed::Approved => Action::Send {
                rewritten: Some(wire::with_member(line, "params", &params)),
                headers,
                approved: Some(call.into()),
            },
            Redeemed::Declined => refuse(code, Explanation::Declined.localize(self.language)),
            Redeemed::NotAsked if can_ask(message.meta().get(wire::META_CAPABILITIES)) => {
                Action::Answer(CallOutcome::Asked, wire::result(id, &self.tickets.ask(call, code, self.language, now)))
            }
            Redeemed::NotAsked => otherwise(&call),
        }
    }

    fn carry_out(&mut self, action: Action, id: Id, open: OpenRequest, method: &str, line: String, now: Instant) {
        let (state, timeout) = match action {
            Action::Answer(ending, answer) => return self.out.deliver(About::Answer(id, ending), answer),
            Action::Hold { approved } => (RequestState::Held { line, approved }, self.timeout_for(method)),
            Action::Ask(params) => {
                let question = Id::own();
                self.out.deliver(
                    About::Question { call: id.clone(), question: question.clone() },
                    wire::request(&question, ELICIT, &params),
                );
                (RequestState::Asked { line, question, in_window: false }, Some(Grant::TIME_TO_ANSWER))
            }
            Action::AskInWindow(shown) => {
                let question = Id::own();
                self.out.to_window.push((question.clone(), Some(shown)));
                (RequestState::Asked { line, question, in_window: true }, Some(Grant::TIME_TO_ANSWER))
            }
            Action::Send { rewritten, headers, approved } => {
                self.out.to_server.push(Outgoing {
                    line: rewritten.unwrap_or(line),
                    headers,
                    purpose: Purpose::Request(id.clone(), method.to_owned()),
                });
                (RequestState::Sent { approved }, self.timeout_for(method))
            }
        };
        self.keep_open(id, OpenRequest { state, ..open }, timeout, now);
    }

    fn timeout_for(&self, method: &str) -> Option<Duration> {
        let timeout = self.grant.limits.timeout.unwrap_or_default().duration();
        match method {
            wire::CALL_TOOL | "resources/read" | "prompts/get" => Some(timeout),
            // These last as long as the assistant wants; `initialize` must not be cancelled.
            wire::INITIALIZE | wire::LISTEN | "tasks/result" => None,
            // A short timeout for calls must not fail a server that is slow to start.
            _ => Some(timeout.max(Timeout::default().duration())),
        }
    }

    pub fn take_answer(&mut self, answered: &Id, accepted: bool, now: Instant) {
        let is_asked = |_: &Id, open: &mut OpenRequest| matches!(&open.state, RequestState::Asked { question, .. } if question == answered);
        let Some((id, open)) = self.open.extract_if(is_asked).next() else { return };
        match open.state {
            RequestState::Asked { line, .. } if accepted => {
                self.handle(line, Passed { lookup: false, question: true }, now);
            }
            _ => self.answer_failure(&id, &open, CallOutcome::Declined, &Explanation::Declined.localize(self.language)),
        }
    }

    fn join_lookup(&mut self, call: &Id, meta: &Object<'_>) {
        if let Some(lookup) = &mut self.lookup {
            return lookup.waiting.push(call.clone());
        }
        // A modern server wants these two with every request.
        let meta = meta.get::<Value>(wire::META_VERSION).map(|version| {
            let mut required = json!({ wire::META_VERSION: version });
            if let Some(capabilities) = meta.get(wire::META_CAPABILITIES) {
                required[wire::META_CAPABILITIES] = capabilities;
            }
            required
        });
        self.ask_for_page(Lookup {
            id: Id::own(),
            meta,
            found: ToolCatalog::default(),
            paging: Paging::default(),
            waiting: vec![call.clone()],
        });
    }

    pub(super) fn ask_for_page(&mut self, lookup: Lookup) {
        let mut params = json!({});
        if let Some(meta) = &lookup.meta {
            params["_meta"] = meta.clone();
        }
        if let Some(cursor) = &lookup.paging.cursor {
            params["cursor"] = cursor.clone();
        }
        let id = Id::own();
        self.out.to_server.push(Outgoing::request(&id, wire::LIST_TOOLS, &params));
        self.lookup = Some(Lookup { id, ..lookup });
    }
}

/// `None` when none are offered. A server such as the file system's would serve the assistant's roots in place of the card's folders.
fn without_roots<'a>(message: &FromAssistant<'a>) -> Option<Object<'a>> {
    let rootless = |holder: &Object<'_>, key| {
        let mut offered: Object<'_> = holder.get(key).filter(|offered: &Object<'_>| offered.raw("roots").is_some())?;
        offered.remove("roots");
        serde_json::value::to_raw_value(&offered).ok()
    };
    let (key, value) = if message.method.as_deref() == Some(wire::INITIALIZE) {
        ("capabilities", rootless(message.params(), "capabilities")?)
    } else {
        let mut meta = message.meta();
        let offered = rootless(&meta, wire::META_CAPABILITIES)?;
        meta.set(wire::META_CAPABILITIES, &offered);
        ("_meta", serde_json::value::to_raw_value(&meta).ok()?)
    };
    let mut params = message.params().clone();
    params.set(key, &value);
    Some(params)
}
