//! From a lane to the one assistant that a line is for, under that assistant's own ids.

use serde_json::{Value, json};

use super::incidents::Incident;
use super::journal::CallRecord;
use super::{Hub, Incoming, LaneKey, Peer, SessionId, Sink};
use crate::gateway::mirror::unwrapped;
use crate::gateway::relay::About;
use crate::gateway::upstream::Purpose;
use crate::gateway::wire::{self, Id, Object};
use crate::gateway::{Delivery, Outgoing, Question};
use crate::store::CallOutcome;

pub struct Call {
    pub lane: LaneKey,
    /// `None` for the hub's own request.
    pub asker: Option<Asker>,
    pub is_page: bool,
}

pub struct Asker {
    pub from: Incoming,
    pub id: Id,
    /// A later request has a higher one.
    pub number: i64,
    pub progress: Option<Value>,
    pub wants_logs: bool,
    /// Its result must say who may keep it.
    pub is_cached: bool,
    /// For the log, and as it was called.
    pub tool: Option<(CallRecord, String)>,
}

/// A question that waits for its answer.
pub struct Asked {
    pub lane: LaneKey,
    /// The only one that may answer; `None` is our own window.
    to: Option<(SessionId, Sink)>,
    /// The server's id for it, when it is not the relay's own.
    pub original: Option<Id>,
}

impl Call {
    pub fn peer(&self) -> Option<&Peer> {
        Some(&self.asker.as_ref()?.from.peer)
    }
}

impl Hub {
    pub(super) fn deliver(&mut self, lane: &LaneKey, Delivery { line, about }: Delivery) {
        match about {
            About::Answer(id, ending) => {
                self.finish(&id, line, ending);
                if self.lacks_room() {
                    self.make_room();
                }
            }
            About::Question { call, question } => {
                let from = self.calls.get(&call).and_then(|call| call.asker.as_ref()).map(|asker| asker.from.clone());
                self.ask(lane, from.map(|from| (from.peer.session, from.sink)), question, None, line);
            }
            About::Void(question) => self.withdraw(&question),
            About::Request(id, method) if method == wire::PING => {
                self.drive(lane, |relay, now| relay.take(wire::result(&id, &json!({})), now));
            }
            About::Request(id, _) => {
                let (question, to) = (Id::own(), self.audience(lane, |_| true).filter(|_| !lane.abilities.modern));
                let line = wire::with_member(&line, "id", &question);
                self.ask(lane, to, question, Some(id), line);
            }
            About::Notice(method) => self.pass_notice(lane, &method, line),
            About::Nothing => {}
        }
    }

    pub(super) fn finish(&mut self, id: &Id, line: String, ending: CallOutcome) {
        let Some(call) = self.calls.remove(id) else { return };
        let cause = self.cause_of(&call.lane, ending);
        if ending == CallOutcome::Failed && call.asker.as_ref().is_none_or(|asker| asker.tool.is_none()) {
            self.note_incident(&call.lane.principal, Incident::Failed(call.lane.card), cause.clone());
        }
        let Some(Asker { from, id: own, is_cached, tool, .. }) = call.asker else {
            return if call.is_page {
                self.take_page(&call.lane, &line);
            };
        };
        from.sink.answer(match &tool {
            Some((_, name)) if ending == CallOutcome::Denied => wire::unknown_tool(&own, name),
            _ if is_cached && ending == CallOutcome::Done => wire::with_member(&made_private(&line), "id", &own),
            _ if own == *id => line,
            _ => wire::with_member(&line, "id", &own),
        });
        if let Some((entry, _)) = tool {
            self.journal.note(CallRecord { cause, ..entry }, ending);
        }
    }

    pub(super) fn cancel_where(&mut self, is_meant: impl Fn(&Peer, &Id) -> bool) {
        self.waiters.retain(|waiter| !is_meant(waiter.peer(), &waiter.id));
        let is_it =
            |_: &Id, call: &mut Call| call.asker.as_ref().is_some_and(|asker| is_meant(&asker.from.peer, &asker.id));
        for (id, call) in self.calls.extract_if(is_it).collect::<Vec<_>>() {
            if let Some((entry, _)) = call.asker.and_then(|asker| asker.tool) {
                self.journal.note(entry, CallOutcome::Cancelled);
            }
            self.drive(&call.lane, |relay, _| relay.cancel(&id));
        }
    }

    /// The refusal of a modern request whose headers do not repeat the arguments that its tool marks.
    pub(super) fn header_mismatch(&self, message: &Outgoing) -> Option<(Id, String)> {
        let (Purpose::Request(id, _), false) = (&message.purpose, message.headers.is_empty()) else { return None };
        let shown = self.calls.get(id)?.asker.as_ref()?.from.headers.as_ref()?;
        let is_shown = |(name, value): &&(String, String)| {
            shown.iter().any(|(own, shown)| own.eq_ignore_ascii_case(name) && unwrapped(shown) == unwrapped(value))
        };
        let (name, _) = message.headers.iter().find(|header| !is_shown(header))?;
        Some((id.clone(), wire::error(Some(id), wire::HEADER_MISMATCH, &format!("Header mismatch: {name}"))))
    }

    /// Where what a server says unasked goes: to the person's newest request on the lane, or else to a session of theirs that listens.
    fn audience(&self, lane: &LaneKey, is_fit: impl Fn(&Asker) -> bool) -> Option<(SessionId, Sink)> {
        let askers = self.calls.values().filter(|call| call.lane == *lane).filter_map(|call| call.asker.as_ref());
        let newest = askers.filter(|asker| is_fit(asker)).max_by_key(|asker| asker.number);
        newest.map(|asker| (asker.from.peer.session, asker.from.sink.clone())).or_else(|| self.session_on(lane))
    }

    fn ask(&mut self, lane: &LaneKey, to: Option<(SessionId, Sink)>, question: Id, original: Option<Id>, line: String) {
        match to.filter(|(_, sink)| sink.tell(line)) {
            Some(to) => _ = self.questions.insert(question, Asked { lane: lane.clone(), to: Some(to), original }),
            None => self.drive(lane, |relay, now| relay.take(wire::no_such_method(&original.unwrap_or(question)), now)),
        }
    }

    fn withdraw(&mut self, question: &Id) {
        if let Some((_, sink)) = self.questions.remove(question).and_then(|asked| asked.to) {
            sink.tell(wire::cancellation(question, "cancelled"));
        }
    }

    pub(super) fn take_response(&mut self, peer: &Peer, id: &Id, line: &str) {
        let is_theirs = self
            .questions
            .get(id)
            .and_then(|asked| asked.to.as_ref())
            .is_some_and(|(session, _)| *session == peer.session);
        let Some(Asked { lane, original, .. }) = is_theirs.then(|| self.questions.remove(id)).flatten() else { return };
        self.drive(&lane, |relay, now| relay.take(wire::with_member(line, "id", original.as_ref().unwrap_or(id)), now));
    }

    pub(super) fn ask_in_window(&mut self, lane: &LaneKey, id: Id, question: Option<Question>) {
        _ = match question {
            Some(_) => self.questions.insert(id.clone(), Asked { lane: lane.clone(), to: None, original: None }),
            None => self.questions.remove(&id),
        };
        _ = self.setup.window.as_ref().map(|window| window.send((id, question)));
    }

    pub fn take_windows_answer(&mut self, question: &Id, allowed: bool) {
        self.follow_database();
        if let Some(asked) = self.questions.remove(question) {
            self.drive(&asked.lane, |relay, now| relay.take_answer(question, allowed, now));
        }
    }

    fn pass_notice(&mut self, lane: &LaneKey, method: &str, line: String) {
        let Some(message) = Object::parse(&line) else { return };
        let mut params: Object<'_> = message.get("params").unwrap_or_default();
        match method {
            wire::PROGRESS => {
                let call =
                    params.get("progressToken").and_then(|id| self.calls.get(&id)).filter(|call| call.lane == *lane);
                let Some(Asker { from, progress: Some(token), .. }) = call.and_then(|call| call.asker.as_ref()) else {
                    return;
                };
                params.set("progressToken", token);
                from.sink.tell(wire::notification(method, &params));
            }
            wire::CANCELLED => {
                let original = params.get::<Id>("requestId");
                let question = self
                    .questions
                    .iter()
                    .find(|(_, asked)| asked.lane == *lane && asked.original.is_some() && asked.original == original);
                if let Some(question) = question.map(|(id, _)| id.clone()) {
                    self.withdraw(&question);
                }
            }
            _ if super::listeners::is_news(method) => self.spread(lane, method, params.text("uri").as_deref()),
            _ if method.starts_with("notifications/subscriptions/") => {}
            _ => _ = self.audience(lane, |asker| asker.wants_logs).map(|(_, sink)| sink.tell(line.clone())),
        }
    }
}

/// What one person was given must not be served to another, nor outlast a change to their card.
fn made_private(answer: &str) -> String {
    let message = Object::parse(answer).unwrap_or_default();
    let mut result: Object<'_> = message.get("result").unwrap_or_default();
    result.set("cacheScope", &"private");
    result.set("ttlMs", &0);
    wire::with_member(answer, "result", &result)
}
