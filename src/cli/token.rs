//! `mcpdesk token`

use clap::Subcommand;
use serde_json::{Value, json};
use tr::tr;

use super::files::{changed, dry_run_notice};
use super::reply::Line;
use super::table::table;
use super::words::worded;
use super::{Context, Failure, Reply};
use crate::card::{Name, Who, WhoKind};
use crate::company::tokens::{IssueTokens, Issued, ListTokens, RevokeTokens, USUAL_DAYS};
use crate::store::{Token, TokenId};
use crate::wording::Localized;
use crate::wording::text::local_day;

#[derive(Subcommand)]
pub enum TokenCommand {
    #[command(about = tr!("Print a new token, which is never shown again. For several users, a line of name and token each"))]
    #[command(group = clap::ArgGroup::new("whom").args(["users", "group", "all"]).required(true).multiple(true))]
    Issue {
        #[arg(value_name = "USER", value_parser = worded(Name::login), help = tr!("The user's login name"))]
        users: Vec<Name>,
        #[arg(long, value_parser = worded(Name::group), help = tr!("For each active member of this group"))]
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
        #[arg(value_name = "USER", value_parser = worded(Name::login), help = tr!("All of this user's"))]
        users: Vec<Name>,
        #[arg(long, value_name = "N", help = tr!("The one that the list shows under this number"))]
        id: Vec<i64>,
    },
}

impl TokenCommand {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        match self {
            Self::Issue { users, group, all, days } => {
                let mut whom: Vec<_> = users.into_iter().map(|name| Who { kind: WhoKind::User, name }).collect();
                whom.extend(group.into_iter().map(|name| Who { kind: WhoKind::Group, name }));
                if all {
                    whom.push(Who::everyone());
                }
                issue(&IssueTokens { whom, days }, context)
            }
            Self::List => list(context),
            Self::Revoke { users, id } => {
                let outcome = context.apply(&RevokeTokens { ids: id.into_iter().map(TokenId).collect(), users })?;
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

fn issue(request: &IssueTokens, context: &Context) -> Result<Reply, Failure> {
    let issued = context.apply(request)?.value;
    let is_for_one_user = matches!(request.whom[..], [Who { kind: WhoKind::User, .. }]);
    // A dry run's tokens are good for nothing.
    let text = |issued: &Issued| if context.is_dry_run() { String::new() } else { issued.token.expose().to_owned() };
    let line =
        |issued: &Issued| if is_for_one_user { text(issued) } else { format!("{}\t{}", issued.user, text(issued)) };
    let to_json = |issued: &Issued| json!({ "id": issued.id, "user": issued.user, "token": text(issued), "expires": issued.expires });
    let reply = context.reply(
        || issued.iter().map(line).collect(),
        || json!({ "ok": true, "tokens": issued.iter().map(to_json).collect::<Value>() }),
    );
    Ok(reply.warn(dry_run_notice(context.mode)))
}

fn list(context: &Context) -> Result<Reply, Failure> {
    let tokens = context.request(&ListTokens)?;
    Ok(context.reply(|| to_table(&tokens), || json!({ "tokens": tokens.iter().map(to_json).collect::<Value>() })))
}

pub fn to_table(tokens: &[Token]) -> Vec<Line> {
    let row = |token: &Token| {
        let [issued, expires] = [token.issued, token.expires].map(|time| local_day(time).localized());
        [token.id.0.to_string(), token.login.to_string(), issued, expires, token.state_word().to_owned()]
    };
    table(["#".to_owned(), tr!("USER"), tr!("ISSUED"), tr!("EXPIRES"), tr!("STATE")], tokens.iter().map(row))
}

pub fn to_json(token: &Token) -> Value {
    json!({ "id": token.id, "user": token.login, "issued": token.issued, "expires": token.expires, "state": token.state_word() })
}
