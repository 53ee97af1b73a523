//! The hub's own subscriptions at a modern server. One that ends, as at a redeploy, is opened again. It does no I/O.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::adapter::Step;
use super::listeners::{LISTS, RESOURCES, UPDATED};
use crate::gateway::Outgoing;
use crate::gateway::backoff::Backoff;
use crate::gateway::upstream::Event;
use crate::gateway::wire::{self, Id, Object};

/// One that lasted this long was not refused, and is opened again soon.
const STEADY: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Subscriptions(Vec<Subscription>);

struct Subscription {
    kinds: Value,
    state: State,
    backoff: Backoff,
    /// Something may have changed while it was closed.
    has_gap: bool,
}

enum State {
    Open { id: Id, since: Instant },
    Closed { until: Instant },
}

impl Subscriptions {
    pub fn add(&mut self, kinds: Value, meta: &Value, steps: &mut Vec<Step>) {
        if self.0.iter().all(|known| known.kinds != kinds) {
            let state = open(&kinds, meta, Instant::now(), steps);
            self.0.push(Subscription { kinds, state, backoff: Backoff::default(), has_gap: false });
        }
    }

    pub fn wake(&self) -> Option<Instant> {
        let due = |subscription: &Subscription| match subscription.state {
            State::Closed { until } => Some(until),
            State::Open { .. } => None,
        };
        self.0.iter().filter_map(due).min()
    }

    pub fn reopen(&mut self, meta: &Value, now: Instant, steps: &mut Vec<Step>) {
        for subscription in &mut self.0 {
            if matches!(subscription.state, State::Closed { until } if until <= now) {
                subscription.state = open(&subscription.kinds, meta, now, steps);
            }
        }
    }

    /// Says whether the event was the end of one of these.
    pub fn take(&mut self, event: &Event, now: Instant, steps: &mut Vec<Step>) -> bool {
        let (ended, is_unsupported) = match event {
            Event::Answer(id, line) => (id, wire::is_no_such_method(line)),
            Event::Failed(id, _) => (id, false),
            Event::Message(line) => {
                self.tell_of_gaps(line, steps);
                return false;
            }
            Event::Lost(_) => return false,
        };
        let is_it = |subscription: &Subscription| matches!(&subscription.state, State::Open { id, .. } if id == ended);
        let Some(at) = self.0.iter().position(is_it) else { return false };
        let subscription = &mut self.0[at];
        if matches!(subscription.state, State::Open { since, .. } if now - since >= STEADY) {
            subscription.backoff = Backoff::default();
        }
        subscription.state = State::Closed { until: now + subscription.backoff.next_pause() };
        subscription.has_gap = true;
        if is_unsupported {
            self.0.remove(at);
        }
        true
    }

    /// Once the server listens again, all that it could have told of meanwhile counts as changed.
    fn tell_of_gaps(&mut self, line: &str, steps: &mut Vec<Step>) {
        let is_reopened =
            |subscription: &Subscription| subscription.has_gap && matches!(subscription.state, State::Open { .. });
        let is_acknowledgement =
            || Object::parse(line).is_some_and(|message| message.value("method") == wire::ACKNOWLEDGED);
        if !self.0.iter().any(is_reopened) || !is_acknowledgement() {
            return;
        }
        for subscription in self.0.iter_mut().filter(|subscription| is_reopened(subscription)) {
            subscription.has_gap = false;
            for (method, _) in LISTS.iter().filter(|(_, kind)| subscription.kinds[kind] == true) {
                steps.push(Step::ToRelay(wire::notification(method, &Object::EMPTY)));
            }
            for uri in subscription.kinds[RESOURCES].as_array().into_iter().flatten() {
                steps.push(Step::ToRelay(wire::notification(UPDATED, &json!({ "uri": uri }))));
            }
        }
    }
}

fn open(kinds: &Value, meta: &Value, now: Instant, steps: &mut Vec<Step>) -> State {
    let id = Id::own();
    steps.push(Step::ToServer(Outgoing::request(&id, wire::LISTEN, &json!({ "_meta": meta, "notifications": kinds }))));
    State::Open { id, since: now }
}
