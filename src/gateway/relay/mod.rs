//! The engine between one assistant and one server. It does no I/O: lines and the time go in, lines come out.

mod replies;
mod requests;
mod tasks;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::Value;
use tasks::Tasks;

use super::approval::{Call, Tickets};
use super::catalog::ToolCatalog;
use super::paging::Paging;
use super::wire::{self, Id};
use super::{Explanation, Outgoing, Question};
use crate::access::Grant;
use crate::card::Transport;
use crate::i18n::{Language, Localize};
use crate::secrets::Redactor;
use crate::store::CallOutcome;

/// A line for the assistant, with what a gateway needs to route it without reading it again.
pub struct Delivery {
    pub line: String,
    pub about: About,
}

pub enum About {
    Answer(Id, CallOutcome),
    /// Our own question about a call.
    Question {
        call: Id,
        question: Id,
    },
    /// That question no longer needs an answer.
    Void(Id),
    /// The server's, with its method.
    Request(Id, String),
    Notice(String),
    /// An answer to a message whose id is not known.
    Nothing,
}

/// What the relay wants sent.
#[derive(Default)]
pub struct Outbox {
    pub to_assistant: Vec<Delivery>,
    pub to_server: Vec<Outgoing>,
    /// To ask in our own window or, with `None`, to close.
    pub to_window: Vec<(Id, Option<Question>)>,
    /// For the log, already cleared of secrets.
    pub remarks: Vec<String>,
    /// By the server's ids, which no other relay to that server may keep.
    pub begun_tasks: Vec<String>,
}

impl Outbox {
    fn deliver(&mut self, about: About, line: String) {
        self.to_assistant.push(Delivery { line, about });
    }
}

pub struct Relay {
    grant: Grant,
    pub redactor: Redactor,
    language: Language,
    catalog: ToolCatalog,
    tickets: Tickets,
    tasks: Tasks,
    /// From a legacy assistant's handshake.
    pub assistant_can_ask: bool,
    /// In a gateway, either side may be a modern one over HTTP, whatever the other is.
    pub always_mirrors: bool,
    pub has_window: bool,
    open: HashMap<Id, OpenRequest>,
    lookup: Option<Lookup>,
    /// The assistant's own listing, as far as it has got.
    listing: Paging,
    /// The progress tokens of requests that were given up, whose notifications must stop.
    silenced: Vec<Value>,
    /// No deadline is earlier. It is not moved when a request ends, so that a busy relay seldom resets its timer.
    wake: Option<Instant>,
    pub out: Outbox,
}

/// A request of the assistant's that has no answer yet.
struct OpenRequest {
    state: RequestState,
    subject: Subject,
    modern: bool,
    progress_token: Option<Value>,
    deadline: Option<Instant>,
}

enum Subject {
    Tool(String),
    /// A page of the tool list, by its cursor.
    Page(Option<Value>),
    Other,
}

impl OpenRequest {
    fn tool(&self) -> Option<&str> {
        if let Subject::Tool(name) = &self.subject { Some(name) } else { None }
    }
}

enum RequestState {
    /// With the server. An approved call is remembered in case the server asks something of its own.
    Sent { approved: Option<Box<Call>> },
    /// Waiting for the lookup.
    Held { line: String, approved: bool },
    /// Waiting for a person.
    Asked { line: String, question: Id, in_window: bool },
}

/// The relay's own reading of the tool list. Under a list, only a tool that the server has listed is called:
/// an unknown tool then answers like a hidden one, and no other spelling of a hidden name gets through.
struct Lookup {
    id: Id,
    meta: Option<Value>,
    found: ToolCatalog,
    paging: Paging,
    waiting: Vec<Id>,
}

impl Relay {
    pub fn new(grant: Grant, redactor: Redactor, language: Language) -> Self {
        Self {
            grant,
            redactor,
            language,
            catalog: ToolCatalog::default(),
            tickets: Tickets::default(),
            tasks: Tasks::default(),
            assistant_can_ask: false,
            always_mirrors: false,
            has_window: false,
            open: HashMap::new(),
            lookup: None,
            listing: Paging::default(),
            silenced: Vec::new(),
            wake: None,
            out: Outbox::default(),
        }
    }

    /// When [`Relay::expire`] is next due.
    pub fn wake(&self) -> Option<Instant> {
        self.wake
    }

    pub fn grant(&self) -> &Grant {
        &self.grant
    }

    /// Calls that wait for the tool list or for a person are decided again when they go on.
    pub fn regrant(&mut self, grant: Grant) {
        self.grant = grant;
        self.forget_tools();
    }

    /// For when the server may have other tools than it listed.
    pub fn forget_tools(&mut self) {
        self.catalog = ToolCatalog::default();
    }

    pub fn forget_task(&mut self, id: &str) {
        self.tasks.forget(id);
    }

    pub fn has_task(&self, params: &wire::Object<'_>) -> bool {
        self.tasks.holds(params, &self.grant.limits)
    }

    pub fn is_idle(&self) -> bool {
        self.open.is_empty()
    }

    /// For a request that never reached the server.
    pub fn forget(&mut self, id: &Id) {
        self.open.remove(id);
    }

    pub fn cancel(&mut self, id: &Id) {
        self.give_up(id, "cancelled");
    }

    pub fn awaits_server(&self) -> bool {
        self.open.values().any(|open| !matches!(open.state, RequestState::Asked { .. }))
    }

    pub fn language(&self) -> Language {
        self.language
    }

    pub fn expire(&mut self, now: Instant) {
        let is_late = |open: &OpenRequest| open.deadline.is_some_and(|deadline| deadline <= now);
        let late: Vec<_> = self.open.iter().filter(|(_, open)| is_late(open)).map(|(id, _)| id.clone()).collect();
        for id in late {
            let Some(open) = self.give_up(&id, "timeout") else { continue };
            let cause = match open.state {
                RequestState::Asked { .. } => Explanation::QuestionUnanswered.localize(self.language),
                _ if open.tool().is_some() => {
                    Explanation::CallTimedOut(self.grant.limits.timeout.unwrap_or_default()).localize(self.language)
                }
                _ => Explanation::RequestTimedOut.localize(self.language),
            };
            self.answer_failure(&id, &open, CallOutcome::TimedOut, &cause);
        }
        self.wake = self.open.values().filter_map(|open| open.deadline).min();
    }

    /// The request cannot be answered by the server.
    pub fn fail(&mut self, id: &Id, cause: &str, now: Instant) {
        if self.lookup.as_ref().is_some_and(|lookup| lookup.id == *id) {
            self.finish_lookup(Err(cause.to_owned()), now);
        } else if let Some(open) = self.open.remove(id) {
            self.answer_failure(id, &open, CallOutcome::Failed, cause);
        }
    }

    /// Like [`Relay::fail_all`], for a server that goes on, and is told to stop.
    pub fn cancel_all(&mut self, cause: &str) {
        for id in self.open.keys().cloned().collect::<Vec<_>>() {
            if let Some(open) = self.give_up(&id, "cancelled") {
                self.answer_failure(&id, &open, CallOutcome::Cancelled, cause);
            }
        }
    }

    /// The server is gone.
    pub fn fail_all(&mut self, cause: &str) {
        self.lookup = None;
        for (id, open) in std::mem::take(&mut self.open) {
            self.void_question(&open.state, "server gone");
            self.answer_failure(&id, &open, CallOutcome::Failed, cause);
        }
    }

    fn void_question(&mut self, state: &RequestState, reason: &str) {
        match state {
            RequestState::Asked { question, in_window: true, .. } => self.out.to_window.push((question.clone(), None)),
            RequestState::Asked { question, .. } => {
                self.out.deliver(About::Void(question.clone()), wire::cancellation(question, reason));
            }
            RequestState::Sent { .. } | RequestState::Held { .. } => {}
        }
    }

    fn answer_failure(&mut self, id: &Id, open: &OpenRequest, ending: CallOutcome, cause: &str) {
        let text = format!("{}: {}", self.grant.code, self.redactor.clear(cause));
        let answer = if open.tool().is_some() {
            wire::tool_failure(id, open.modern, &text)
        } else {
            wire::error(Some(id), wire::INTERNAL_ERROR, &text)
        };
        self.out.deliver(About::Answer(id.clone(), ending), answer);
    }

    /// Ends a request here, and tells whoever was working on it.
    fn give_up(&mut self, id: &Id, reason: &str) -> Option<OpenRequest> {
        const MOST_SILENCED: usize = 256;
        let open = self.open.remove(id)?;
        match &open.state {
            RequestState::Sent { .. } => self.out.to_server.push(Outgoing::cancellation(id, reason)),
            RequestState::Asked { .. } => self.void_question(&open.state, reason),
            RequestState::Held { .. } => {
                if let Some(lookup) = &mut self.lookup {
                    lookup.waiting.retain(|waiting| waiting != id);
                }
                // A lookup that nobody waits for may never end, and would hold every later call.
                self.lookup.take_if(|lookup| lookup.waiting.is_empty());
            }
        }
        self.silenced.drain(..self.silenced.len().saturating_sub(MOST_SILENCED));
        self.silenced.extend(open.progress_token.clone());
        Some(open)
    }

    fn keep_open(&mut self, id: Id, mut open: OpenRequest, timeout: Option<Duration>, now: Instant) {
        open.deadline = timeout.map(|timeout| now + timeout);
        self.wake = self.wake.into_iter().chain(open.deadline).min();
        self.open.insert(id, open);
    }

    /// Whether a request of this era repeats arguments in headers.
    fn mirrors(&self, modern: bool) -> bool {
        self.always_mirrors || (modern && self.grant.connection.transport() == Transport::Http)
    }
}
