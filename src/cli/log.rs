//! `mcpdesk log`

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use tr::tr;

use super::files::written;
use super::reply::Line;
use super::table::table;
use super::words::worded;
use super::{Context, Failure, Reply};
use crate::card::{Name, Who, Word, one_of};
use crate::company::calls::{CallFilter, CountCalls, ListCalls};
use crate::desk::Mode;
use crate::roster::sheet::{Cell, Sheet};
use crate::store::{CallColumn, CallOutcome, LoggedCall, Match, Search};
use crate::wording::store::call_reason;
use crate::wording::text::parse_day;
use crate::wording::{Localized, current_language};

#[derive(Args)]
pub struct Log {
    #[arg(long, value_name = "NAME", value_parser = worded(Name::login), help = tr!("Only this user's calls"))]
    user: Option<Name>,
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
    let local = text.parse::<DateTime>().ok().or_else(|| parse_day(text).map(DateTime::from));
    local
        .and_then(|time| TimeZone::system().to_timestamp(time).ok())
        .ok_or_else(|| tr!("Write the date as in 2027-01-31."))
}

impl Log {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let Self { user, server, tool, outcome, since, last, out } = self;
        let matches = [
            tool.map(|tool| Match::OneOf(CallColumn::Tool, vec![tool])),
            outcome.map(|outcome| Match::OneOf(CallColumn::Outcome, vec![outcome.word().to_owned()])),
            since.map(|since| Match::During(CallColumn::Time, since..Timestamp::MAX)),
        ];
        let search =
            Search { terms: matches.into_iter().flatten().map(|only| vec![only]).collect(), ..Search::default() };
        let filter = CallFilter { who: user.map(Who::user), server, search };
        if let Some(path) = out {
            return write(filter, last.unwrap_or(usize::MAX), &path, context);
        }
        let calls = context.request(&ListCalls { filter, rows: 0..last.unwrap_or(100) })?.rows;
        Ok(context.reply(|| to_table(&calls), || json!({ "calls": calls.iter().map(to_json).collect::<Value>() })))
    }
}

pub fn to_table(calls: &[LoggedCall]) -> Vec<Line> {
    let row = |call: &LoggedCall| {
        [
            call.at.localized(),
            call.user.clone(),
            call.server.clone(),
            call.tool.clone(),
            call.decision.word().to_owned(),
            call.outcome.word().to_owned(),
            call.duration.as_millis().to_string(),
            call_reason(call, current_language()),
        ]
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
    table(header, calls.iter().map(row))
}

pub fn to_json(call: &LoggedCall) -> Value {
    json!({
        "at": call.at.to_string(), "user": call.user, "server": call.server, "tool": call.tool, "decision": call.decision,
        "reason": call.reason, "milliseconds": call.duration.as_secs_f64() * 1000.0, "outcome": call.outcome,
        "tried_by": call.tried_by,
    })
}

fn write(mut filter: CallFilter, most: usize, path: &Path, context: &Context) -> Result<Reply, Failure> {
    filter.search.up_to = Some(context.request(&ListCalls { filter: filter.clone(), rows: 0..0 })?.up_to);
    let count = context.request(&CountCalls(filter.clone()))?.min(most);
    let row = |call: LoggedCall| {
        let reason = call_reason(&call, current_language());
        let LoggedCall { at, user, server, tool, decision, duration, outcome, .. } = call;
        let texts = [at.localized(), user, server, tool, decision.localized(), outcome.localized(), reason];
        texts.map(Cell::Text).into_iter().chain([Cell::Number(duration.as_millis() as f64)]).collect()
    };
    let read = |rows: Range<usize>| {
        let page = context.request(&ListCalls { filter: filter.clone(), rows: rows.start..rows.end.min(count) });
        Ok(Some(page.map_err(|failure| failure.message())?.map(row).rows).filter(|rows| !rows.is_empty()))
    };
    let header = [
        tr!("Time"),
        tr!("User"),
        tr!("Server"),
        tr!("Tool"),
        tr!("Decision"),
        tr!("Outcome"),
        tr!("Reason"),
        "ms".to_owned(),
    ];
    if context.mode == Mode::Apply {
        Sheet::paged(header.into(), read).write(path).map_err(crate::company::Error::from)?;
    }
    Ok(context.reply(|| vec![written(path, context.mode)], || json!({ "ok": true, "count": count })))
}
