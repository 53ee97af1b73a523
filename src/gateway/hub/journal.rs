//! Writing the call log off the call's path: a call only leaves a note, and a thread explains and stores it.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::policy::UserPolicy;
use crate::access::{Decision, decide};
use crate::card::ToolUse;
use crate::card::text::join;
use crate::gateway::Explanation;
use crate::gateway::log::log;
use crate::i18n::{Language, Localize};
use crate::store::{CallLog, CallOutcome, LoggedCall, StoredCard};

const INTERVAL: Duration = Duration::from_millis(250);
/// Past this many unwritten calls, new ones are dropped rather than held up.
const BACKLOG: usize = 100_000;
const LONGEST_NAME: usize = 128;

pub struct CallRecord {
    pub started: Instant,
    pub who: Arc<UserPolicy>,
    pub card: Option<Arc<StoredCard>>,
    /// Empty outside a call.
    pub tool: String,
    pub setting: ToolUse,
    /// What the rule does not explain. It quotes nothing that a server said after a call had reached it.
    pub cause: Option<String>,
}

type Notes = Arc<Mutex<Vec<(CallRecord, CallOutcome, Instant)>>>;

pub struct Journal {
    notes: Notes,
    writer: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Journal {
    pub fn start(calls: CallLog, language: Language) -> Self {
        let (notes, (stop, stopped)) = (Notes::default(), mpsc::channel());
        let unwritten = notes.clone();
        let writer = std::thread::spawn(move || {
            let mut is_running = true;
            while is_running {
                is_running = stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout);
                let batch = std::mem::take(&mut *unwritten.lock().unwrap_or_else(PoisonError::into_inner));
                if !batch.is_empty()
                    && let Err(error) = calls.append(batch.into_iter().map(|call| explained(call, language)))
                {
                    log(&error.localize(language));
                }
            }
        });
        Self { notes, writer: Some((stop, writer)) }
    }

    pub fn note(&self, mut entry: CallRecord, ending: CallOutcome) {
        entry.tool.truncate(entry.tool.floor_char_boundary(LONGEST_NAME));
        let mut notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        if notes.len() < BACKLOG {
            notes.push((entry, ending, Instant::now()));
        }
    }

    /// Returns once every note is stored.
    pub fn finish(&mut self) {
        if let Some((stop, writer)) = self.writer.take() {
            drop(stop);
            _ = writer.join();
        }
    }
}

fn explained(
    (CallRecord { started, who, card, tool, setting, cause }, outcome, ended): (CallRecord, CallOutcome, Instant),
    language: Language,
) -> LoggedCall {
    let answer = card
        .as_ref()
        .map(|stored| decide(&stored.card, who.user(), Some(tool.as_str()).filter(|tool| !tool.is_empty()), setting));
    let (decision, reason) = match answer {
        Some(answer) if outcome == CallOutcome::Failed => {
            (answer.decision, Explanation::ServerFailed.localize(language))
        }
        Some(answer) if answer.decision == Decision::Deny || outcome != CallOutcome::Denied => {
            (answer.decision, join(answer.reasons.iter().map(|reason| reason.localize(language)), " "))
        }
        Some(_) => (Decision::Deny, Explanation::ToolNotListed.localize(language)),
        None => (Decision::Deny, Explanation::NoSuchCard.localize(language)),
    };
    let now = jiff::Timestamp::now();
    LoggedCall {
        at: now.checked_sub(started.elapsed()).unwrap_or(now),
        user: who.name().map(ToString::to_string).unwrap_or_default(),
        identity: if let UserPolicy::User(stored) = &*who { Some(stored.identity) } else { None },
        server: card.map(|stored| stored.card.code.to_string()).unwrap_or_default(),
        tool,
        decision,
        reason: cause.unwrap_or(reason),
        duration: ended - started,
        outcome,
        tried_by: None,
    }
}
