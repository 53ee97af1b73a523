//! `mcpdesk enable`, `disable` and `remove`

use clap::Args;
use serde_json::json;
use tr::tr;

use super::files::changed;
use super::list::Named;
use super::{Context, Failure, Reply};
use crate::desk::{Place, Removal};

#[derive(Args)]
pub struct Remove {
    #[command(flatten)]
    server: Named,
    #[arg(long, conflicts_with = "scope", help = tr!("Take it out of every file, and delete its card"))]
    everywhere: bool,
}

pub fn switch(Named { code, scope }: Named, on: bool, context: &Context) -> Result<Reply, Failure> {
    let outcome = context.desk.switch(&code, scope, on, &context.project, context.mode)?;
    let server = &outcome.value;
    let summary = match (server.card(), on) {
        (Some(_), true) => tr!("Enabled MCP server {}", server.name),
        (Some(_), false) => {
            tr!("Disabled MCP server {}. Its card is kept, and is out of every file until it is enabled.", server.name)
        }
        (None, true) => tr!("Enabled MCP server {} in {} scope", server.name, server.scope_word()),
        (None, false) => tr!("Disabled MCP server {} in {} scope", server.name, server.scope_word()),
    };
    Ok(changed(context, &outcome, summary, json!({ "name": server.name, "enabled": on }))
        .warn(server.warning_when_disabled().filter(|_| !on)))
}

impl Remove {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let place = self.server.scope.map_or(if self.everywhere { Place::Everywhere } else { Place::Only }, Place::In);
        let outcome = context.desk.remove(&self.server.code, place, &context.project, context.mode)?;
        let Removal { name, scopes, card_deleted } = &outcome.value;
        Ok(changed(
            context,
            &outcome,
            outcome.value.to_string(),
            json!({ "name": name, "scopes": scopes, "card_deleted": card_deleted }),
        ))
    }
}
