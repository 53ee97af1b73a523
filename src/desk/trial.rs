//! Trying a tool: a real call under a user's limits, which is logged as a trial.

use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::oneshot;

use super::connection_test::ConnectionTest;
use super::{Desk, Result};
use crate::access::{Answer, Decision, Grant, Reason, UserLimits, decide};
use crate::card::schema::Arguments;
use crate::card::text::join;
use crate::card::{CardId, Draft, Name};
use crate::company::SecretIds;
use crate::company::cards::check;
use crate::company::users::find_user;
use crate::gateway::{Explanation, ProbeError, TrialAnswer, TrialCall};
use crate::i18n::{Language, Localize};
use crate::store::{CallLog, CallOutcome, LoggedCall, StoreError};

/// Getting ready uses the database. The run itself needs only the call log, and may be on any thread.
pub struct Trial {
    pub test: ConnectionTest,
    /// What the rule says of the call.
    pub answer: Answer,
    /// `None` when it is denied.
    call: Option<TrialCall>,
    entry: LoggedCall,
    log: CallLog,
    language: Language,
}

pub struct TrialRequest {
    /// The card as it is typed, saved or not.
    pub draft: Draft,
    pub saved: Option<CardId>,
    /// Without one, only the card's own limits apply.
    pub user: Option<Name>,
    pub tool: String,
    pub arguments: Arguments,
    /// Of the reason in the log.
    pub language: Language,
}

pub enum TrialOutcome {
    /// No server was started.
    Denied,
    NotReached(ProbeError),
    Answered(TrialAnswer),
}

impl Desk {
    pub fn trial(&self, request: TrialRequest) -> Result<Trial> {
        let TrialRequest { draft, saved, user, tool, arguments, language } = request;
        let test = self.test_of_draft(&draft, saved)?;
        let mut card = check(&draft, &mut SecretIds::random())?.card;
        let tx = self.store().read()?;
        let user = user.map(|name| find_user(&tx, &name)).transpose()?;
        if user.is_none() {
            card.limits.awaits_users = false;
            card.limits.all_users = true;
        }
        let mut answer = decide(&card, user.as_ref().map(|stored| &stored.user), Some(&tool), tx.tool_use()?);
        // With no user, it was opened to all only for this question.
        answer.reasons.retain(|reason| user.is_some() || !matches!(reason, Reason::OpenToAll));
        let entry = LoggedCall {
            at: Timestamp::now(),
            user: user.as_ref().map_or(&self.machine.login, |stored| &stored.user.name).to_string(),
            identity: user.map(|stored| stored.identity),
            server: card.code.to_string(),
            tool: tool.clone(),
            decision: answer.decision,
            reason: join(answer.reasons.iter().map(|reason| reason.localize(language)), " "),
            duration: Duration::ZERO,
            outcome: CallOutcome::Denied,
            tried_by: Some(self.machine.login.to_string()),
        };
        let call = answer.limits.clone().map(|limits| {
            // A card that is not saved with PIN=1 has nothing accepted.
            let limits = UserLimits { pins: limits.pins.map(|none| test.pins.clone().unwrap_or(none)), ..limits };
            let grant = Grant { code: card.code, connection: card.connection, limits };
            TrialCall { grant, tool, arguments, time_to_start: test.time_to_start(), language }
        });
        Ok(Trial { test, answer, call, entry, log: CallLog::beside(self.database())?, language })
    }
}

impl Trial {
    /// Whether an assistant's user would be asked first. Running it stands for their yes.
    pub fn asks(&self) -> bool {
        self.answer.decision == Decision::Ask
    }

    /// Also gives the error if the call could not be logged. Dropping the other end of `cancel` cancels.
    pub fn run(&self, cancel: oneshot::Receiver<()>) -> (TrialOutcome, Option<StoreError>) {
        let mut entry = LoggedCall { at: Timestamp::now(), ..self.entry.clone() };
        let make = |call: &TrialCall| {
            let (endpoint, redactor) = self.test.endpoint(None)?;
            call.make(endpoint, &redactor, cancel)
        };
        let outcome = match self.call.as_ref().map(make) {
            None => TrialOutcome::Denied,
            Some(Err(error)) => {
                let is_cancelled = matches!(error, ProbeError::Cancelled);
                entry.outcome = if is_cancelled { CallOutcome::Cancelled } else { CallOutcome::Failed };
                TrialOutcome::NotReached(error)
            }
            Some(Ok(answer)) => {
                (entry.outcome, entry.duration) = (answer.outcome, answer.elapsed);
                if answer.outcome == CallOutcome::Denied {
                    entry.decision = Decision::Deny;
                    entry.reason = Explanation::ToolNotListed.localize(self.language);
                }
                TrialOutcome::Answered(answer)
            }
        };
        (outcome, self.log.append([entry].into_iter()).err())
    }
}
