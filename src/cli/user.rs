//! `mcpdesk user`

use clap::{Args, Subcommand};
use serde_json::json;
use tr::tr;

use super::files::changed;
use super::roster::{ExportUsers, ImportUsers, SyncUsers};
use super::table::table;
use super::words::worded;
use super::{Context, Failure, Reply};
use crate::card::Name;
use crate::card::text::join;
use crate::company::users::{DeleteUsers, ListUsers, OffboardUser, SaveUser, SavedUser, UserEdit};
use crate::desk::Outcome;
use crate::wording::company::advice_on_leaver;
use crate::wording::current_language;

#[derive(Subcommand)]
pub enum UserCommand {
    #[command(about = tr!("Add a user"))]
    Add {
        #[arg(value_name = "NAME", help = tr!("The user's login name"))]
        login: String,
        #[command(flatten)]
        details: Details,
    },
    #[command(about = tr!("List the users"))]
    List,
    #[command(about = tr!("Show all about a user: groups, servers and tools with the reasons, tokens, files, calls and history"))]
    Get(Login),
    #[command(about = tr!("Change a user"))]
    Edit {
        #[command(flatten)]
        user: Login,
        #[command(flatten)]
        details: Details,
        #[arg(long, value_name = "GROUP", value_parser = worded(Name::group), help = tr!("Take the user out of this group"))]
        leave: Vec<Name>,
        #[arg(long, value_name = "NAME", help = tr!("Give the user another login name"))]
        rename: Option<String>,
    },
    #[command(about = tr!("Make a user active"))]
    Enable(Login),
    #[command(about = tr!("Make a user inactive, which takes every server away"))]
    Disable(Login),
    #[command(about = tr!("For someone who has left: make them inactive, and take away their tokens, groups and Include rows"))]
    Offboard(Login),
    #[command(about = tr!("Delete a user that no card names"))]
    Remove(Login),
    #[command(about = tr!("Add and update users and groups from Excel or CSV"))]
    Import(ImportUsers),
    #[command(about = tr!("Write the users to a file that import reads"))]
    Export(ExportUsers),
    #[command(about = tr!("Add and update users and groups from LDAP or Active Directory; the flags are remembered"))]
    Sync(SyncUsers),
}

#[derive(Args)]
pub struct Login {
    #[arg(value_name = "NAME", value_parser = worded(Name::login), help = tr!("The user's login name"))]
    login: Name,
}

#[derive(Args)]
pub struct Details {
    #[arg(long, value_name = "TEXT", help = tr!("The user's full name"))]
    name: Option<String>,
    #[arg(long, value_parser = worded(Name::group), help = tr!("Put the user in this group"))]
    group: Vec<Name>,
    #[arg(long, value_name = "NAME", value_parser = worded(Name::login), help = tr!("Give the same groups and rows as this user has, in the place of their own"))]
    like: Option<Name>,
}

impl From<Details> for UserEdit {
    fn from(details: Details) -> Self {
        Self { full_name: details.name, join: details.group, like: details.like, ..Self::default() }
    }
}

impl UserCommand {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let switch = |active| UserEdit { active: Some(active), ..UserEdit::default() };
        let (user, edit) = match self {
            Self::List => return list(context),
            Self::Get(user) => return super::profile::of_user(user.login, context),
            Self::Offboard(user) => {
                let outcome = context.apply(&OffboardUser { name: user.login })?;
                return Ok(reply(context, &outcome, tr!("Saved the user {}.", outcome.value.user.name)));
            }
            Self::Import(import) => return import.run(context),
            Self::Export(export) => return export.run(context),
            Self::Sync(sync) => return sync.run(context),
            Self::Remove(user) => {
                let outcome = context.apply(&DeleteUsers { names: vec![user.login] })?;
                let outcome = outcome.map(|mut users| users.remove(0));
                return Ok(reply(context, &outcome, tr!("Deleted the user {}.", outcome.value.user.name)));
            }
            Self::Add { login, details } => (None, UserEdit { login: Some(login), ..details.into() }),
            Self::Edit { user, details, leave, rename } => {
                (Some(user.login), UserEdit { login: rename, leave, ..details.into() })
            }
            Self::Enable(user) => (Some(user.login), switch(true)),
            Self::Disable(user) => (Some(user.login), switch(false)),
        };
        let outcome = context.apply(&SaveUser { user, edit })?;
        Ok(reply(context, &outcome, tr!("Saved the user {}.", outcome.value.user.name)))
    }
}

fn reply(context: &Context, outcome: &Outcome<SavedUser>, summary: String) -> Reply {
    let saved = &outcome.value;
    let summary = join([summary].into_iter().chain(advice_on_leaver(saved, current_language())), "\n");
    changed(
        context,
        outcome,
        summary,
        json!({ "user": saved.user, "keys_to_rotate": saved.keys_to_rotate, "revoked_tokens": saved.revoked_tokens }),
    )
}

fn list(context: &Context) -> Result<Reply, Failure> {
    let users: Vec<_> = context.request(&ListUsers)?.into_iter().map(|stored| stored.user).collect();
    let rows = users.iter().map(|user| {
        [
            user.name.to_string(),
            user.full_name.clone(),
            join(&user.groups, ", "),
            if user.active { "active" } else { "inactive" }.to_owned(),
        ]
    });
    Ok(context.reply(
        || table([tr!("USER"), tr!("FULL NAME"), tr!("GROUPS"), tr!("STATE")], rows),
        || json!({ "users": users }),
    ))
}
