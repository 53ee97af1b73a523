//! `mcpdesk call`

use clap::Args;
use serde_json::json;
use serde_json::value::RawValue;
use tr::tr;

use super::consent::{get_consent_to_command, is_agreed};
use super::words::worded;
use super::{Context, Failure, Reply};
use crate::card::schema::Arguments;
use crate::card::{Draft, Name};
use crate::company::cards::FindCard;
use crate::desk::trial::{TrialOutcome, TrialRequest};
use crate::store::CallOutcome;
use crate::wording::text::each;
use crate::wording::{Localized, current_language};

#[derive(Args)]
pub struct Call {
    #[arg(help = tr!("The card's code"))]
    code: String,
    #[arg(help = tr!("The tool's name"))]
    tool: String,
    #[arg(long, value_name = "JSON", help = tr!("The tool's arguments, as a JSON object"))]
    args: Option<String>,
    #[arg(long, value_name = "NAME", value_parser = worded(Name::login), help = tr!("Under this user's limits; without it, under the card's own"))]
    user: Option<Name>,
    #[arg(long, help = tr!("Approve a call that the card asks about, and run a command that came from a preset or a file"))]
    yes: bool,
}

/// The result stays as the server wrote it: reading it would round long numbers.
#[derive(serde::Serialize, serde::Deserialize, Default)]
struct Message<'a> {
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(serde::Serialize)]
struct Answered<'a> {
    ok: bool,
    outcome: CallOutcome,
    #[serde(flatten)]
    message: Message<'a>,
}

impl Call {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        if context.is_dry_run() {
            return Err(Failure::NoDryRun);
        }
        let Self { code, tool, args, user, yes } = self;
        let arguments = Arguments::parse(args.as_deref().unwrap_or_default()).map_err(Failure::Arguments)?;
        let question = tr!("The card asks before each call. Call {} with {}? [y/N]", tool, arguments.as_json());
        let stored = context.request(&FindCard { code, project: context.project.clone() })?;
        let (draft, saved) = (Draft::for_editing(&stored.card), Some(stored.id));
        let trial =
            context.desk.trial(TrialRequest { draft, saved, user, tool, arguments, language: current_language() })?;
        if let Some(command) = trial.test.needs_consent.clone().filter(|_| trial.answer.limits.is_some()) {
            get_consent_to_command(command, yes, context)?;
        }
        if trial.asks() && !yes && !is_agreed(&question) {
            return Err(Failure::CallNotApproved);
        }

        let (_keep_running, cancel) = tokio::sync::oneshot::channel();
        let (outcome, unlogged) = trial.run(cancel);
        let failed = |outcome: CallOutcome, causes: Vec<String>| {
            let json = || json!({ "ok": false, "outcome": outcome, "error": { "message": causes.join(" ") } });
            context.reply(Vec::<String>::new, json).warn(causes.clone()).finding_if(true)
        };
        let reply = match outcome {
            TrialOutcome::Denied => failed(CallOutcome::Denied, each(&trial.answer.reasons, current_language())),
            TrialOutcome::NotReached(error) => failed(CallOutcome::Failed, vec![error.localized()]),
            TrialOutcome::Answered(answer) => {
                let (ok, outcome) = (answer.outcome == CallOutcome::Done, answer.outcome);
                let message = serde_json::from_str(&answer.message).unwrap_or_default();
                let json = serde_json::to_string_pretty(&Answered { ok, outcome, message }).unwrap_or_default();
                Reply::lines(vec![if context.json { json } else { answer.localized() }]).finding_if(!ok)
            }
        };
        Ok(reply.warn(unlogged.map(|error| error.localized())))
    }
}
