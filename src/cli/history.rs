//! `mcpdesk history` and `mcpdesk restore`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use tr::tr;

use super::files::changed;
use super::{Context, Failure, Reply};
use crate::card::FieldValue;
use crate::company::history::{Event, FieldChange, FindHistory, ListHistory};
use crate::company::restore::{FindVersion, RestoreCard};
use crate::store::HistoryScope;
use crate::wording::company::{event_heading, event_lines, notices_of_restore};
use crate::wording::{Localized, current_language};

#[derive(Args)]
pub struct History {
    #[arg(help = tr!("A card's code, or a user's or a group's name; without it, everything"))]
    code: Option<String>,
    #[arg(long, value_name = "N", default_value_t = 100, help = tr!("Show only the newest N changes"))]
    last: usize,
}

#[derive(Args)]
pub struct Restore {
    #[arg(required_unless_present = "from", help = tr!("The card's code"))]
    code: Option<String>,
    #[arg(long, value_name = "FILE", conflicts_with_all = ["code", "to"], help = tr!("Go back to this backup of the whole database, after showing what changes"))]
    from: Option<PathBuf>,
    #[arg(long, requires = "from", help = tr!("Restore the backup without asking"))]
    yes: bool,
    #[arg(long, value_name = "N", help = tr!("The number that history shows; by default the version before the last change or the deletion"))]
    to: Option<i64>,
}

impl History {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let scope = match self.code {
            Some(name) => context.request(&FindHistory { name, project: context.project.clone() })?,
            None => HistoryScope::Everything,
        };
        let events = context.request(&ListHistory::newest(scope, self.last))?.rows;
        Ok(context.reply(
            || events.iter().flat_map(to_lines).collect(),
            || json!({ "history": events.iter().map(to_json).collect::<Value>() }),
        ))
    }
}

pub fn to_lines(event: &Event) -> Vec<String> {
    let heading = event_heading(event, current_language());
    let mut lines = vec![format!("#{}  {}  {}  {heading}", event.number, event.at.localized(), event.actor)];
    lines.extend(event_lines(event, current_language()).iter().map(|line| format!("    {line}")));
    lines
}

pub fn to_json(event: &Event) -> Value {
    let text = |value: &Option<FieldValue>| value.as_ref().map(FieldValue::localized).unwrap_or_default();
    let change = |FieldChange { field, before, after }: &FieldChange| json!({ "field": field.localized(), "before": text(before), "after": text(after) });
    json!({
        "number": event.number, "at": event.at, "actor": event.actor, "kind": event.kind, "name": event.label,
        "action": event.action, "changes": event.changes.iter().map(change).collect::<Value>(),
    })
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        if let Some(file) = &self.from {
            return super::backup::restore(file, self.yes, context);
        }
        let version = context.request(&FindVersion {
            code: self.code.unwrap_or_default(),
            chosen: self.to,
            project: context.project.clone(),
        })?;
        let outcome = context.apply(&RestoreCard { version })?;
        let code = &outcome.value.stored.card.code;
        let summary = tr!("Restored the card {} to version {}.", code, version);
        let reply = changed(context, &outcome, summary, json!({ "name": code, "version": version }));
        Ok(reply.warn(notices_of_restore(&outcome.value, current_language())))
    }
}
