//! The running servers: started when first needed, within a cap on processes, and stopped when idle.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use tokio::sync::mpsc::{self, UnboundedSender};

use super::running::{self, Start};
use super::{Abilities, Hub, LaneKey, SharedHub};
use crate::card::{CardId, Connection, Transport};
use crate::gateway::log::log;
use crate::gateway::upstream::{Purpose, UpstreamError};
use crate::gateway::wire::{self, FromServer, Id, Object};
use crate::gateway::{Explanation, Outgoing};
use crate::i18n::Localize;
use crate::secrets::Redactor;

/// A process that could not be started is not tried again for this long.
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum LinkKey {
    Own(LaneKey),
    /// With whether its assistants are modern.
    Shared(CardId, bool),
}

pub struct Link {
    /// Tells it from an earlier one of the same key, whose task may still be ending.
    serial: i64,
    pub connection: Connection,
    pub redactor: Redactor,
    /// What the server says of how to use it, cleared of secrets.
    pub instructions: Option<String>,
    /// `None` while it waits for room.
    sender: Option<UnboundedSender<Outgoing>>,
    /// Until the server has been greeted.
    queue: Option<Vec<(LaneKey, Outgoing)>>,
    /// Whose each open request is, when several lanes use the link.
    open: HashMap<Id, LaneKey>,
    lanes: HashSet<LaneKey>,
}

#[derive(Default)]
pub struct Tasks {
    pub running: usize,
    pub is_closed: bool,
    /// The serials of those that have a process.
    processes: HashSet<i64>,
    waiting: VecDeque<LinkKey>,
    pub failures: HashMap<LinkKey, (Instant, String)>,
}

pub enum Report {
    Ready {
        redactor: Redactor,
        instructions: Option<String>,
    },
    Message(String),
    Failed(Id, UpstreamError),
    /// Cleared of secrets.
    NotStarted(String),
    Lost(UpstreamError),
}

impl LinkKey {
    pub fn card(&self) -> CardId {
        let (Self::Own(LaneKey { card, .. }) | Self::Shared(card, _)) = self;
        *card
    }
}

impl Link {
    fn pass(&self, message: Outgoing) {
        _ = self.sender.as_ref().map(|sender| sender.send(message));
    }

    pub fn has_queued(&self, lane: &LaneKey) -> bool {
        self.queue.iter().flatten().any(|(own, _)| own == lane)
    }

    /// `last` are the cancellations of the lane's requests.
    pub fn leave(&mut self, lane: &LaneKey, last: &[Outgoing]) {
        self.lanes.remove(lane);
        self.open.retain(|_, own| own != lane);
        match &mut self.queue {
            Some(queue) => queue.retain(|(own, _)| own != lane),
            None => {
                for message in last {
                    self.pass(message.clone());
                }
            }
        }
    }
}

/// The least is the first to be closed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Idle {
    /// No lane uses the link any more.
    Unused,
    Since(Instant),
}

impl Hub {
    pub(super) fn send(&mut self, from: &LaneKey, message: Outgoing) {
        if let Some((id, refusal)) = self.header_mismatch(&message) {
            self.finish(&id, refusal, crate::store::CallOutcome::Error);
            if let Some(lane) = self.lanes.get_mut(from) {
                lane.relay.forget(&id);
            }
            return;
        }
        let Some(lane) = self.lanes.get(from) else { return };
        if !self.links.contains_key(&lane.link) {
            let Purpose::Request(id, _) = &message.purpose else { return };
            if let Some(cause) = self.failure_to_start(from) {
                return self.fail(from, &cause, |relay, now| relay.fail(id, &cause, now));
            }
            self.open_link(lane.link.clone(), lane.relay.grant().connection.clone());
        }
        let Some((lane, link)) = self.lanes.get(from).and_then(|lane| Some((lane, self.links.get_mut(&lane.link)?)))
        else {
            return;
        };
        if !link.lanes.contains(from) {
            link.lanes.insert(from.clone());
        }
        match (&message.purpose, &lane.link) {
            (Purpose::Request(id, _), LinkKey::Shared(..)) => _ = link.open.insert(id.clone(), from.clone()),
            (Purpose::Cancel(id), _) => _ = link.open.remove(id),
            _ => {}
        }
        match (&mut link.queue, &message.purpose) {
            (Some(queue), Purpose::Cancel(id)) => {
                queue.retain(|(_, queued)| !matches!(&queued.purpose, Purpose::Request(own, _) if own == id));
            }
            (Some(queue), _) => queue.push((from.clone(), message)),
            (None, _) => link.pass(message),
        }
    }

    /// `None` once the server may be tried again.
    fn failure_to_start(&self, lane: &LaneKey) -> Option<String> {
        if !self.policy.may_start(lane.card) {
            return Some(Explanation::CommandHeld.localize(self.setup.language));
        }
        let (at, cause) = self.tasks.failures.get(&self.lanes.get(lane)?.link)?;
        (at.elapsed() < PAUSE).then(|| cause.clone())
    }

    fn open_link(&mut self, key: LinkKey, connection: Connection) {
        let is_process = connection.transport() == Transport::Stdio;
        let (open, lanes, redactor, instructions) = Default::default();
        let link = Link {
            serial: self.number(),
            connection,
            redactor,
            instructions,
            sender: None,
            queue: Some(Vec::new()),
            open,
            lanes,
        };
        self.links.insert(key.clone(), link);
        if is_process {
            self.tasks.waiting.push_back(key);
            self.make_room();
        } else {
            self.start_link(key);
        }
    }

    /// Starts the servers that wait, and stops the longest idle ones for those that find no room.
    pub(super) fn make_room(&mut self) {
        self.tasks.waiting.retain(|key| self.links.get(key).is_some_and(|link| link.sender.is_none()));
        while self.tasks.processes.len() < self.setup.most_processes
            && let Some(key) = self.tasks.waiting.pop_front()
        {
            self.start_link(key);
        }
        if self.tasks.waiting.is_empty() {
            return;
        }
        let live: Vec<_> = self.links.iter().filter(|(_, link)| self.tasks.processes.contains(&link.serial)).collect();
        let lacking = self.tasks.waiting.len().saturating_sub(self.tasks.processes.len() - live.len());
        let mut idle: Vec<_> = live
            .into_iter()
            .filter(|(_, link)| link.queue.is_none())
            .filter_map(|(key, link)| Some((self.idleness(link)?, key.clone())))
            .collect();
        idle.sort_by_key(|(since, _)| *since);
        for (_, key) in idle.iter().take(lacking) {
            self.close_link(key);
        }
    }

    pub(super) fn lacks_room(&self) -> bool {
        !self.tasks.waiting.is_empty()
    }

    /// `None` while a call is open on it.
    fn idleness(&self, link: &Link) -> Option<Idle> {
        let mut idle = Idle::Unused;
        for lane in link.lanes.iter().filter_map(|key| self.lanes.get(key)) {
            if !lane.relay.is_idle() {
                return None;
            }
            idle = idle.max(Idle::Since(lane.used));
        }
        Some(idle)
    }

    fn start_link(&mut self, key: LinkKey) {
        let (user, abilities) = match &key {
            LinkKey::Own(lane) => (self.policy.sign_in_of(&lane.principal), lane.abilities.clone()),
            // Nothing says whose call such a server's question is about.
            LinkKey::Shared(_, modern) => (None, Abilities::of(None, *modern)),
        };
        let (Some(hub), Some(link), Some(stored)) =
            (self.own.upgrade(), self.links.get_mut(&key), self.policy.card(key.card()))
        else {
            return;
        };
        if link.sender.is_some() {
            return;
        }
        let (sender, outgoing) = mpsc::unbounded_channel();
        link.sender = Some(sender);
        self.tasks.running += 1;
        if link.connection.transport() == Transport::Stdio {
            self.tasks.processes.insert(link.serial);
        }
        let (hub, serial) = (SharedHub(hub), link.serial);
        let start = Start {
            connection: link.connection.with_preset_defaults(stored.card.code.as_str()),
            timeout: stored.card.limits.timeout.unwrap_or_default(),
            user,
            is_shared: matches!(key, LinkKey::Shared(..)),
            abilities,
            confinement: self.setup.confinement.clone().map(|mut confinement| {
                confinement.families.clone_from(&self.policy.files.families);
                confinement.former_families.clone_from(&self.policy.files.former_families);
                confinement
            }),
            // A company's gateway passes on none of its variables anyway.
            withheld: if self.setup.is_company {
                Vec::new()
            } else {
                self.policy.keys_of_others(&link.connection, &self.setup.environment)
            },
            setup: self.setup.clone(),
        };
        tokio::spawn(async move {
            running::run(start, outgoing, |report| hub.lock().take_report(&key, serial, report)).await;
            let mut hub = hub.lock();
            hub.tasks.running -= 1;
            hub.tasks.processes.remove(&serial);
            hub.make_room();
        });
    }

    /// Its task ends the server. The next one may have other tools.
    pub(super) fn close_link(&mut self, key: &LinkKey) {
        for lane in self.links.remove(key).into_iter().flat_map(|link| link.lanes) {
            if let Some(lane) = self.lanes.get_mut(&lane) {
                lane.relay.forget_tools();
            }
            self.questions.retain(|_, asked| asked.lane != lane || asked.original.is_none());
        }
    }

    pub(super) fn stop_idle_links(&mut self, now: Instant) {
        self.tasks.failures.retain(|_, (at, _)| now - *at < PAUSE);
        let is_due = |link: &Link| {
            let is_idle = match self.idleness(link) {
                Some(Idle::Unused) => true,
                Some(Idle::Since(since)) => now - since >= self.setup.idle,
                None => false,
            };
            is_idle && !link.lanes.iter().any(|lane| self.follows_resources(lane))
        };
        let due: Vec<_> = self.links.iter().filter(|(_, link)| is_due(link)).map(|(key, _)| key.clone()).collect();
        for key in &due {
            self.close_link(key);
        }
        self.make_room();
    }

    fn take_report(&mut self, key: &LinkKey, serial: i64, report: Report) {
        let Some(link) = self.links.get_mut(key).filter(|link| link.serial == serial) else { return };
        match (report, key) {
            (Report::Message(line), LinkKey::Own(lane)) => self.drive(lane, |relay, now| relay.from_server(line, now)),
            (Report::Message(line), LinkKey::Shared(..)) => self.share_out(key, line),
            (Report::Failed(id, error), _) => {
                let lane = if let LinkKey::Own(lane) = key { Some(lane.clone()) } else { link.open.remove(&id) };
                if let Some(lane) = lane {
                    let language = self.setup.language;
                    self.fail(&lane, &error.unquoted().localize(language), |relay, now| {
                        relay.fail(&id, &error.localize(language), now);
                    });
                }
            }
            (Report::Ready { redactor, instructions }, _) => {
                for lane in self.lanes.values_mut().filter(|lane| lane.link == *key) {
                    lane.relay.redactor = redactor.clone();
                    lane.tool_cache.doubt();
                }
                link.redactor = redactor;
                link.instructions = instructions;
                // What waited must still be allowed.
                self.follow_database();
                let Some(link) = self.links.get_mut(key).filter(|link| link.serial == serial) else { return };
                for (_, message) in link.queue.take().into_iter().flatten() {
                    link.pass(message);
                }
                for lane in &link.lanes.clone() {
                    self.subscribe_again(lane);
                }
            }
            (Report::NotStarted(cause), _) => {
                if link.connection.transport() == Transport::Stdio {
                    self.tasks.failures.insert(key.clone(), (Instant::now(), cause.clone()));
                }
                self.lose_link(key, &cause, &cause);
            }
            (Report::Lost(error), LinkKey::Own(_)) => self.lose_link(
                key,
                &error.localize(self.setup.language),
                &error.unquoted().localize(self.setup.language),
            ),
            // A shared server's last words may be about anyone's call.
            (Report::Lost(error), LinkKey::Shared(..)) => {
                log(&link.redactor.clear(&error.localize(self.setup.language)));
                self.lose_link(
                    key,
                    &UpstreamError::Closed.localize(self.setup.language),
                    &error.unquoted().localize(self.setup.language),
                );
            }
        }
    }

    /// A running server has hidden from it only the files that were there when it started.
    pub(super) fn stop_processes(&mut self) {
        let processes = self.links.iter().filter(|(_, link)| link.connection.transport() == Transport::Stdio);
        let cause = Explanation::FilesMoved.localize(self.setup.language);
        for key in processes.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.lose_link(&key, &cause, &cause);
        }
    }

    fn lose_link(&mut self, key: &LinkKey, told: &str, logged: &str) {
        let lanes = self.links.get(key).map(|link| link.lanes.clone()).unwrap_or_default();
        self.close_link(key);
        for lane in lanes {
            self.fail(&lane, logged, |relay, _| relay.fail_all(told));
        }
    }

    /// A shared server's message goes to the one lane that it answers, or to all if it is news for all. Anything else could be about anyone.
    fn share_out(&mut self, key: &LinkKey, line: String) {
        let (Some(link), Some(message)) = (self.links.get_mut(key), FromServer::parse(&line)) else { return };
        let lanes: Vec<_> = match (message.id, message.method.as_deref()) {
            (Some(id), None) => link.open.remove(&id).into_iter().collect(),
            (Some(id), Some(method)) => return link.pass(Outgoing::plain(wire::answer_unattended(&id, method))),
            (None, Some(wire::PROGRESS)) => {
                let token = message.params.and_then(|params| Object::parse(params.get())?.get("progressToken"));
                token.and_then(|id| link.open.get(&id)).cloned().into_iter().collect()
            }
            (None, Some(method)) if super::listeners::is_news(method) => link.lanes.iter().cloned().collect(),
            // Each relay lets through only those about its own tasks.
            (None, Some(method)) if method.starts_with("notifications/tasks") => link.lanes.iter().cloned().collect(),
            (None, _) => Vec::new(),
        };
        match lanes.as_slice() {
            [lane] => self.drive(lane, |relay, now| relay.from_server(line, now)),
            lanes => {
                for lane in lanes {
                    self.drive(lane, |relay, now| relay.from_server(line.clone(), now));
                }
            }
        }
    }
}
