//! `mcpdesk add`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tr::tr;

use super::card_options::CardOptions;
use super::files::changed;
use super::{Context, Failure, Reply};
use crate::card::{Code, Connection, Draft, Field, Notice, Word};
use crate::desk::{At, Destination, Error, Saved};

#[derive(Args)]
#[command(override_usage = "mcpdesk add CODE [OPTIONS] (--url URL [--sse] | -- COMMAND [ARG]...)")]
#[command(group = clap::ArgGroup::new("server").args(["url", "command"]).required(true))]
pub struct Add {
    #[arg(help = tr!("The server's name in every file"))]
    code: String,
    #[arg(long, default_value = "global", help = tr!("The file to put it in; none keeps only the card"))]
    scope: At,
    #[arg(long, help = tr!("Overwrite a card or an entry of the same name; a card keeps its limits unless new ones are given"))]
    replace: bool,
    #[arg(long, value_name = "FILE", help = tr!("Write here instead of the scope's own place"))]
    config: Option<PathBuf>,
    #[command(flatten)]
    card: CardOptions,
}

impl Add {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let code = Code::parse(&self.code).map_err(|error| error.at(Field::Code))?;
        let existing = match context.desk.card(code.as_str(), &context.project) {
            Ok(stored) if !self.replace => return Err(Failure::CardExists(stored.card.code)),
            Err(Error::NoSuchCard { .. } | Error::CardOfOtherProject { .. }) => None,
            found => Some(found?),
        };
        let repository =
            self.scope.0.filter(|scope| scope.is_repository()).map(|_| context.project.display().to_string());
        let mut draft = Draft { code: self.code, project: repository.unwrap_or_default(), ..Draft::new_card() };
        if let Some(stored) = &existing {
            draft = draft.with_limits_of(Draft::from(&stored.card), self.card.names_users());
        }
        self.card.apply(&mut draft)?;
        if let Some(stored) = &existing {
            draft.keep_limits_in(&stored.card.connection);
        }
        let destination = self.scope.0.map(|scope| Destination {
            scope,
            project: context.project.clone(),
            out: self.config,
            replace: self.replace,
        });
        let outcome = context.desk.save_card(
            &draft,
            existing.as_ref().map(|stored| stored.version()),
            destination.as_ref(),
            context.mode,
        )?;

        let connection = &outcome.value.stored.card.connection;
        let (scope, target) = (self.scope.word(), connection.destination());
        let summary = match (connection, existing.is_some()) {
            _ if self.scope.0.is_none() => tr!("Saved the card {}.", code),
            (Connection::Local(_), false) => {
                tr!("Added local MCP server {} with command: {} in {} scope", code, target, scope)
            }
            (Connection::Local(_), true) => {
                tr!("Replaced local MCP server {} with command: {} in {} scope", code, target, scope)
            }
            (Connection::Remote(_), false) => {
                tr!("Added remote MCP server {} with URL: {} in {} scope", code, target, scope)
            }
            (Connection::Remote(_), true) => {
                tr!("Replaced remote MCP server {} with URL: {} in {} scope", code, target, scope)
            }
        };
        Ok(changed(context, &outcome, summary, json!({ "name": code.as_str(), "scope": scope })).warn(remarks(
            None,
            &draft,
            &outcome.value,
        )))
    }
}

/// What the form would say about a saved card, less what was so before.
pub fn remarks(before: Option<&Draft>, draft: &Draft, saved: &Saved) -> Vec<String> {
    let keyring =
        (saved.new_secrets > 0).then(|| tr!("The secret goes to the keyring; the card keeps only a reference to it."));
    let known = before.filter(|before| before.rows == draft.rows).map(Notice::of).unwrap_or_default();
    let notices = Notice::of(draft).into_iter().filter(|notice| !known.contains(notice));
    keyring.into_iter().chain(saved.notice()).chain(notices.map(|notice| notice.to_string())).collect()
}
