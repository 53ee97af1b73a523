//! `mcpdesk log`

use std::path::PathBuf;

use clap::Args;
use jiff::Timestamp;
use serde_json::{Value, json};
use tr::tr;

use super::files::written;
use super::table::table;
use super::{Context, Failure, Reply};
use crate::card::{Word, one_of};
use crate::company::calls::ListCalls;
use crate::desk::Mode;
use crate::roster::sheet::{Cell, Sheet};
use crate::store::{CallFilter, CallOutcome, LoggedCall};
use crate::wording::Localized;
use crate::wording::text::local_time;

#[derive(Args)]
pub struct Log {
    #[arg(long, value_name = "NAME", help = tr!("Only this user's calls"))]
    user: Option<String>,
    #[arg(long, value_name = "CODE", help = tr!("Only the calls to this server"))]
    server: Option<String>,
    #[arg(long, value_name = "NAME", help = tr!("Only the calls of this tool"))]
    tool: Option<String>,
    #[arg(long, value_parser = one_of::<CallOutcome>(), help = tr!("Only the calls that ended so"))]
    outcome: Option<CallOutcome>,
    #[arg(long, value_name = "DATE", value_parser = moment, help = tr!("Only from this local time on, as in 2027-01-31 or 2027-01-31T09:00"))]
    since: Option<Timestamp>,
    #[arg(long, value_name = "N", help = tr!("Only the newest N calls; 100 unless they go to a file"))]
    last: Option<usize>,
    #[arg(long, value_name = "FILE", help = tr!("A new .xlsx or .csv file"))]
    out: Option<PathBuf>,
}

fn moment(text: &str) -> Result<Timestamp, String> {
    let local = text.parse::<jiff::civil::DateTime>().and_then(|time| jiff::tz::TimeZone::system().to_timestamp(time));
    local.map_err(|_| tr!("Write the date as in 2027-01-31."))
}

impl Log {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let Self { user, server, tool, outcome, since, last, out } = self;
        let most = last.unwrap_or(if out.is_some() { usize::MAX } else { 100 });
        let calls = context
            .request(&ListCalls { filter: CallFilter { user, server, tool, outcome, since }, older_than: None, most })?
            .calls;
        if let Some(path) = out {
            let count = calls.len();
            if context.mode == Mode::Apply {
                sheet_of(calls).write(&path).map_err(crate::company::Error::from)?;
            }
            return Ok(context.reply(|| vec![written(&path, context.mode)], || json!({ "ok": true, "count": count })));
        }
        let row = |call: &LoggedCall| {
            let LoggedCall { user, server, tool, reason, .. } = call.clone();
            [
                local_time(call.at),
                user,
                server,
                tool,
                call.decision.word().to_owned(),
                call.outcome.word().to_owned(),
                call.duration.as_millis().to_string(),
                reason,
            ]
        };
        let json = |call: &LoggedCall| {
            json!({
                "at": call.at.to_string(), "user": call.user, "server": call.server, "tool": call.tool, "decision": call.decision,
                "reason": call.reason, "milliseconds": call.duration.as_secs_f64() * 1000.0, "outcome": call.outcome,
            })
        };
        let header = [
            tr!("TIME"),
            tr!("USER"),
            tr!("SERVER"),
            tr!("TOOL"),
            tr!("DECISION"),
            tr!("OUTCOME"),
            "MS".to_owned(),
            tr!("REASON"),
        ];
        Ok(context.reply(
            || table(header, calls.iter().map(row)),
            || json!({ "calls": calls.iter().map(json).collect::<Value>() }),
        ))
    }
}

fn sheet_of(calls: Vec<LoggedCall>) -> Sheet {
    let row = |LoggedCall { at, user, server, tool, decision, reason, duration, outcome, identity: _ }| {
        let texts =
            [local_time(at), user, server, tool, decision.localized(), outcome.localized(), reason].map(Cell::Text);
        texts.into_iter().chain([Cell::Number(duration.as_millis() as f64)]).collect()
    };
    let header = vec![
        tr!("Time"),
        tr!("User"),
        tr!("Server"),
        tr!("Tool"),
        tr!("Decision"),
        tr!("Outcome"),
        tr!("Reason"),
        "ms".to_owned(),
    ];
    Sheet { header, rows: Box::new(calls.into_iter().map(row)) }
}
