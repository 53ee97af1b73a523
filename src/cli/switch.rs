//! `mcpdesk enable`, `disable` and `remove`

use clap::Args;
use serde_json::json;
use tr::tr;

use super::files::changed;
use super::list::Named;
use super::{Context, Failure, Reply};
use crate::card::Word;
use crate::clients::Lint;
use crate::desk::servers::{Removal, RemoveFrom};
use crate::wording::Localized;

#[derive(Args)]
pub struct Remove {
    #[command(flatten)]
    server: Named,
    #[arg(long, conflicts_with = "scope", help = tr!("Take it out of every file, and delete its card"))]
    everywhere: bool,
}

pub fn switch(Named { code, scope }: Named, on: bool, context: &Context) -> Result<Reply, Failure> {
    let outcome = context.desk.switch(&[(code, scope)], on, &context.project, context.mode)?;
    let server = &outcome.value[0];
    let summary = match (server.card(), on) {
        (Some(_), true) => tr!("Enabled MCP server {}", server.name),
        (Some(_), false) => {
            tr!("Disabled MCP server {}. Its card is kept, and is out of every file until it is enabled.", server.name)
        }
        (None, true) => tr!("Enabled MCP server {} in {} scope", server.name, server.location().word()),
        (None, false) => tr!("Disabled MCP server {} in {} scope", server.name, server.location().word()),
    };
    Ok(changed(context, &outcome, summary, json!({ "name": server.name, "enabled": on }))
        .warn(server.warning_when_disabled().filter(|_| !on).as_ref().map(Lint::localized)))
}

impl Remove {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let from = match self.server.scope {
            Some(location) => RemoveFrom::One(location),
            None if self.everywhere => RemoveFrom::Everywhere,
            None => RemoveFrom::ItsOnlyPlace,
        };
        let outcome = context.desk.remove(&[(self.server.code, from)], &context.project, context.mode)?;
        let outcome = outcome.map(|mut removals| removals.remove(0));
        let Removal { name, locations, card_deleted } = &outcome.value;
        let scopes: Vec<_> = locations.iter().map(|location| location.word()).collect();
        Ok(changed(
            context,
            &outcome,
            outcome.value.localized(),
            json!({ "name": name, "scopes": scopes, "card_deleted": card_deleted }),
        ))
    }
}
