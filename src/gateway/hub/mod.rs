//! Many assistants and many servers around the relay. The hub routes; every decision is the relay's.
//!
//! A *lane* is one person's use of one card, and has a relay. A *link* is one running server: a lane's own, or
//! the one that all lanes of a shared card use. A *listener* is where an assistant hears what it did not ask for.

mod abilities;
mod adapter;
mod deliveries;
mod eras;
mod incidents;
mod journal;
mod lanes;
mod links;
mod listeners;
mod listing;
mod names;
mod policy;
mod requests;
mod running;
mod subscriptions;
mod tokens;
mod tool_cache;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use abilities::Abilities;
use deliveries::{Asked, Call};
use journal::Journal;
use lanes::{Lane, LaneKey};
use links::{Link, LinkKey};
use listeners::Listener;
use listing::Waiter;
pub use policy::{Policy, Principal};
pub use requests::Incoming;
use tokio::sync::{Notify, mpsc};

use super::wire::Id;
use super::{Confinement, Explanation, Question};
use crate::i18n::{Language, Localize};
use crate::machine::Environment;
use crate::secrets::Vault;
use crate::store::CallLog;

/// How soon a change is noticed while no call comes.
const TICK: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionId(pub uuid::Uuid);

/// Who is talking, on which connection.
#[derive(Clone, PartialEq)]
pub struct Peer {
    pub principal: Principal,
    /// The digest of the token that they showed.
    pub token: Option<[u8; 32]>,
    /// One server under its own names, or else all of theirs.
    pub code: Option<String>,
    pub session: SessionId,
}

pub struct Sent {
    pub line: String,
    pub is_answer: bool,
}

/// Where an assistant's lines go.
#[derive(Clone)]
pub struct Sink(mpsc::Sender<Sent>);

impl Sink {
    const ROOM: usize = 1 << 16;
    /// An assistant that does not read loses notifications past this many, and no answer.
    const NOTICES: usize = 256;

    pub fn new() -> (Self, mpsc::Receiver<Sent>) {
        let (sender, receiver) = mpsc::channel(Self::ROOM);
        (Self(sender), receiver)
    }

    pub fn answer(&self, line: String) {
        _ = self.0.try_send(Sent { line, is_answer: true });
    }

    fn tell(&self, line: String) -> bool {
        Self::ROOM - self.0.capacity() < Self::NOTICES && self.0.try_send(Sent { line, is_answer: false }).is_ok()
    }
}

pub struct Setup {
    pub environment: Environment,
    pub vault: Arc<dyn Vault>,
    /// Serves many people at once, rather than the one at this computer.
    pub is_company: bool,
    /// The one in which assistants, the operator and the call log are told.
    pub language: Language,
    pub most_processes: usize,
    pub idle: Duration,
    /// `None` where servers run with all that the gateway's account can reach.
    pub confinement: Option<Confinement>,
    /// For questions in our own window, where there is one.
    pub window: Option<mpsc::UnboundedSender<(Id, Option<Question>)>>,
}

pub struct Hub {
    own: Weak<Mutex<Hub>>,
    setup: Arc<Setup>,
    policy: Policy,
    journal: Journal,
    lanes: HashMap<LaneKey, Lane>,
    links: HashMap<LinkKey, Link>,
    /// Each request that a lane has, by the id that the server sees.
    calls: HashMap<Id, Call>,
    questions: HashMap<Id, Asked>,
    listeners: HashMap<(SessionId, Option<Id>), Listener>,
    waiters: Vec<Waiter>,
    views: HashMap<Principal, policy::View>,
    /// When each was last logged.
    incidents: HashMap<(Principal, incidents::Incident), Instant>,
    tasks: links::Tasks,
    last_number: i64,
    next_tick: Instant,
    alarm: Arc<Notify>,
}

/// All tasks share one thread, so the lock is never waited for.
#[derive(Clone)]
pub struct SharedHub(Arc<Mutex<Hub>>);

impl SharedHub {
    pub fn start(policy: Policy, calls: CallLog, setup: Setup) -> Self {
        let alarm = Arc::new(Notify::new());
        let hub = Self(Arc::new_cyclic(|own| {
            Mutex::new(Hub {
                own: own.clone(),
                journal: Journal::start(calls, setup.language),
                setup: Arc::new(setup),
                policy,
                lanes: HashMap::new(),
                links: HashMap::new(),
                calls: HashMap::new(),
                questions: HashMap::new(),
                listeners: HashMap::new(),
                waiters: Vec::new(),
                views: HashMap::new(),
                incidents: HashMap::new(),
                tasks: links::Tasks::default(),
                last_number: 0,
                next_tick: Instant::now(),
                alarm: alarm.clone(),
            })
        }));
        let ticking = hub.clone();
        tokio::spawn(async move {
            loop {
                let next = ticking.lock().tick();
                _ = tokio::time::timeout_at(next.into(), alarm.notified()).await;
            }
        });
        hub
    }

    pub fn lock(&self) -> MutexGuard<'_, Hub> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets the calls under way end for a while. Returns when every server is gone and the log is written.
    pub async fn shut_down(&self, grace: Duration) {
        _ = tokio::time::timeout(
            grace,
            self.until(|hub| hub.waiters.is_empty() && !hub.lanes.values().any(|lane| lane.relay.awaits_server())),
        )
        .await;
        {
            let mut hub = self.lock();
            hub.tasks.is_closed = true;
            let cause = Explanation::Stopping.localize(hub.setup.language);
            for lane in hub.lanes.keys().cloned().collect::<Vec<_>>() {
                hub.drop_lane(&lane, &cause);
            }
            for link in hub.links.keys().cloned().collect::<Vec<_>>() {
                hub.close_link(&link);
            }
            hub.listeners.clear();
        }
        self.until(|hub| hub.tasks.running == 0).await;
        self.lock().journal.finish();
    }

    async fn until(&self, is_done: impl Fn(&Hub) -> bool) {
        loop {
            let was_done = is_done(&self.lock());
            // Once more either way, so that the last answers are written.
            tokio::time::sleep(Duration::from_millis(10)).await;
            if was_done {
                return;
            }
        }
    }
}

impl Hub {
    fn follow_database(&mut self) {
        let Some(earlier_files) = self.policy.refresh() else { return };
        // The change may be what mends them.
        self.tasks.failures.clear();
        self.end_revoked();
        self.regrant_lanes();
        if self.setup.confinement.is_some() && earlier_files != self.policy.files {
            self.stop_processes();
        }
        self.announce_changes();
    }

    /// While the database cannot be read, nobody gets anything.
    pub fn has_policy(&mut self) -> bool {
        self.follow_database();
        self.policy.is_readable()
    }

    /// Ends a session, with all that it has asked for.
    pub fn hang_up(&mut self, session: SessionId) {
        self.listeners.retain(|(own, _), _| *own != session);
        self.cancel_where(|peer, _| peer.session == session);
    }

    /// Gives the time of the next.
    fn tick(&mut self) -> Instant {
        let now = Instant::now();
        self.next_tick = now + TICK;
        self.follow_database();
        self.end_revoked();
        self.expire_lanes(now);
        self.resume_waiters();
        self.stop_idle_links(now);
        self.forget_idle_sessions(now);
        self.next_tick
    }

    fn wake_by(&mut self, time: Instant) {
        if time < self.next_tick {
            self.next_tick = time;
            self.alarm.notify_one();
        }
    }

    fn number(&mut self) -> i64 {
        self.last_number += 1;
        self.last_number
    }
}
