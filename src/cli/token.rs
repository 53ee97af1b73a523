//! `mcpdesk token`

use clap::Subcommand;
use serde_json::{Value, json};
use tr::tr;

use super::files::{changed, dry_run_notice};
use super::table::table;
use super::{Context, Failure, Reply};
use crate::card::{Name, Who, WhoKind};
use crate::desk::{Issued, Mode, Token, TokenId, USUAL_DAYS, day};

#[derive(Subcommand)]
pub enum TokenCommand {
    #[command(about = tr!("Print a new token, which is never shown again. For several users, a line of name and token each"))]
    #[command(group = clap::ArgGroup::new("whom").args(["users", "group", "all"]).required(true).multiple(true))]
    Issue {
        #[arg(value_name = "USER", value_parser = Name::login, help = tr!("The user's login name"))]
        users: Vec<Name>,
        #[arg(long, value_parser = Name::group, help = tr!("For each active member of this group"))]
        group: Vec<Name>,
        #[arg(long, help = tr!("For each active user"))]
        all: bool,
        #[arg(long, value_name = "N", default_value_t = USUAL_DAYS,  help = tr!("How many days it is valid"))]
        days: std::num::NonZeroU16,
    },
    #[command(about = tr!("List the tokens, without their text"))]
    List,
    #[command(about = tr!("Revoke tokens; the next call with one is refused"))]
    #[command(group = clap::ArgGroup::new("which").args(["users", "id"]).required(true).multiple(true))]
    Revoke {
        #[arg(value_name = "USER", value_parser = Name::login, help = tr!("All of this user's"))]
        users: Vec<Name>,
        #[arg(long, value_name = "N", help = tr!("The one that the list shows under this number"))]
        id: Vec<i64>,
    },
}

impl TokenCommand {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        match self {
            Self::Issue { users, group, all, days } => {
                let is_single = users.len() == 1 && group.is_empty() && !all;
                let who = |kind| move |name| Who { kind, name };
                let whom = users.into_iter().map(who(WhoKind::User)).chain(group.into_iter().map(who(WhoKind::Group)));
                let issued = context
                    .desk
                    .issue_tokens(&whom.chain(all.then(Who::everyone)).collect::<Vec<_>>(), days, context.mode)?
                    .value;
                // A dry run's tokens are good for nothing.
                let text = |issued: &Issued| {
                    if context.mode == Mode::Apply { issued.token.expose().to_owned() } else { String::new() }
                };
                let line = |issued: &Issued| {
                    if is_single { text(issued) } else { format!("{}\t{}", issued.user, text(issued)) }
                };
                let json = |issued: &Issued| json!({ "id": issued.id, "user": issued.user, "token": text(issued), "expires": issued.expires.to_string() });
                let reply = context.reply(
                    || issued.iter().map(line).collect(),
                    || json!({ "ok": true, "tokens": issued.iter().map(json).collect::<Value>() }),
                );
                Ok(reply.warn(dry_run_notice(context.mode)))
            }
            Self::List => {
                let tokens = context.desk.tokens()?;
                let row = |token: &Token| {
                    [
                        token.id.0.to_string(),
                        token.login.to_string(),
                        day(token.issued),
                        day(token.expires),
                        token.state_word().to_owned(),
                    ]
                };
                let json = |token: &Token| json!({ "id": token.id, "user": token.login, "issued": token.issued.to_string(), "expires": token.expires.to_string(), "state": token.state_word() });
                let header = ["#".to_owned(), tr!("USER"), tr!("ISSUED"), tr!("EXPIRES"), tr!("STATE")];
                Ok(context.reply(
                    || table(header, tokens.iter().map(row)),
                    || json!({ "tokens": tokens.iter().map(json).collect::<Value>() }),
                ))
            }
            Self::Revoke { users, id } => {
                let outcome = context.desk.revoke_tokens(
                    &id.into_iter().map(TokenId).collect::<Vec<_>>(),
                    &users,
                    context.mode,
                )?;
                Ok(changed(
                    context,
                    &outcome,
                    tr!("Tokens revoked: {}.", outcome.value),
                    json!({ "revoked": outcome.value }),
                ))
            }
        }
    }
}
