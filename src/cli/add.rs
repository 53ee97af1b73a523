//! `mcpdesk add`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tr::tr;

use super::card_options::CardOptions;
use super::files::changed;
use super::{Context, Failure, Reply};
use crate::card::text::join;
use crate::card::{Card, Connection, Notice, Scope, Word, one_of};
use crate::company::cards::{AddCard, Saved};
use crate::desk::Destination;
use crate::desk::piagent::Location;
use crate::wording::company::idle_exclusions;
use crate::wording::{Localized, current_language};

#[derive(Args)]
#[command(override_usage = "mcpdesk add CODE [OPTIONS] (--url URL [--sse] | -- COMMAND [ARG]...)")]
#[command(group = clap::ArgGroup::new("server").args(["url", "command"]).required(true))]
pub struct Add {
    #[arg(help = tr!("The server's name in every file"))]
    code: String,
    #[arg(long, default_value = "global", value_parser = one_of::<Location>(), help = tr!("The file to put it in; none keeps only the card"))]
    scope: Location,
    #[arg(long, help = tr!("Overwrite a card or an entry of the same name; a card keeps its limits unless new ones are given"))]
    replace: bool,
    #[arg(long, value_name = "FILE", help = tr!("Write here instead of the scope's own place"))]
    config: Option<PathBuf>,
    #[command(flatten)]
    card: CardOptions,
}

impl Add {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let scope = self.scope.scope();
        let add = AddCard {
            code: self.code,
            project: context.project.clone(),
            belongs_to_project: scope.is_some_and(Scope::is_repository),
            replace: self.replace,
            edit: self.card.into_edit()?,
        };
        let destination = scope.map(|scope| Destination {
            scope,
            project: context.project.clone(),
            out: self.config,
            replace: self.replace,
        });
        let outcome = context.desk.save_card_into(&add, destination.as_ref(), context.mode)?;

        let Card { code, connection, .. } = &outcome.value.stored.card;
        let (word, target) = (self.scope.word(), connection.destination());
        let summary = match (connection, outcome.value.is_new) {
            _ if scope.is_none() => tr!("Saved the card {}.", code),
            (Connection::Local(_), true) => {
                tr!("Added local MCP server {} with command: {} in {} scope", code, target, word)
            }
            (Connection::Local(_), false) => {
                tr!("Replaced local MCP server {} with command: {} in {} scope", code, target, word)
            }
            (Connection::Remote(_), true) => {
                tr!("Added remote MCP server {} with URL: {} in {} scope", code, target, word)
            }
            (Connection::Remote(_), false) => {
                tr!("Replaced remote MCP server {} with URL: {} in {} scope", code, target, word)
            }
        };
        Ok(changed(context, &outcome, summary, json!({ "name": code, "scope": word })).warn(remarks(&outcome.value)))
    }
}

/// What the form would say about a saved card.
pub fn remarks(saved: &Saved) -> Vec<String> {
    let mut remarks = Vec::new();
    if saved.new_secrets > 0 {
        remarks.push(tr!("The secret goes to the keyring; the card keeps only a reference to it."));
    }
    if !saved.left_with_old_key.is_empty() {
        remarks.push(tr!(
            "These cards still have the old key: {}. With edit --all-cards, one change gives the new key to all.",
            join(&saved.left_with_old_key, ", ")
        ));
    }
    remarks.extend(idle_exclusions(saved, current_language()));
    remarks.extend(saved.notices.iter().map(Notice::localized));
    remarks
}
