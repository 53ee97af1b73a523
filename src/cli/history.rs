//! `mcpdesk history` and `mcpdesk restore`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use tr::tr;

use super::files::changed;
use super::{Context, Failure, Reply};
use crate::desk::{Event, local_time};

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
        let mut events = self.code.map_or_else(
            || context.desk.history(None, self.last),
            |name| context.desk.history_of(&name, &context.project),
        )?;
        events.truncate(self.last);
        let lines = |event: &Event| {
            let heading = format!("#{}  {}  {}  {}", event.number, local_time(event.at), event.actor, event.heading());
            [heading].into_iter().chain(event.lines().into_iter().map(|line| format!("    {line}")))
        };
        let json = |event: &Event| {
            let changes: Value = event
                .changes
                .iter()
                .map(|[field, before, after]| json!({ "field": field, "before": before, "after": after }))
                .collect();
            json!({ "number": event.number, "at": event.at.to_string(), "actor": event.actor, "kind": event.kind, "name": event.label, "action": event.deed, "changes": changes })
        };
        Ok(context.reply(
            || events.iter().flat_map(lines).collect(),
            || json!({ "history": events.iter().map(json).collect::<Value>() }),
        ))
    }
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        if let Some(file) = &self.from {
            return super::backup::restore(file, self.yes, context);
        }
        let number = context.desk.version_of(&self.code.unwrap_or_default(), self.to, &context.project)?;
        let outcome = context.desk.restore(number, context.mode)?;
        let code = &outcome.value.stored.card.code;
        Ok(changed(
            context,
            &outcome,
            tr!("Restored the card {} to version {}.", code, number),
            json!({ "name": code.as_str(), "version": number }),
        )
        .warn(outcome.value.notices()))
    }
}
