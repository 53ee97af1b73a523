//! `mcpdesk group`

use clap::{Args, Subcommand};
use serde_json::json;
use tr::tr;

use super::files::changed;
use super::table::table;
use super::{Context, Failure, Reply};
use crate::card::Name;
use crate::card::text::join;
use crate::desk::GroupChange;

#[derive(Subcommand)]
pub enum GroupCommand {
    #[command(about = tr!("Add a group"))]
    Add {
        #[arg(help = tr!("The group's name"))]
        group: String,
    },
    #[command(about = tr!("List the groups and their members"))]
    List,
    #[command(about = tr!("Delete a group that no card names"))]
    Remove {
        #[arg(value_parser = Name::group, help = tr!("The group's name"))]
        group: Name,
    },
    #[command(about = tr!("Put users in a group"))]
    Join(Members),
    #[command(about = tr!("Take users out of a group"))]
    Leave(Members),
}

#[derive(Args)]
pub struct Members {
    #[arg(value_parser = Name::group, help = tr!("The group's name"))]
    group: Name,
    #[arg(value_name = "USER", required = true, value_parser = Name::login, help = tr!("The user's login name"))]
    users: Vec<Name>,
}

impl GroupCommand {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let (group, change) = match self {
            Self::List => return list(context),
            Self::Remove { group } => {
                let outcome = context.desk.delete_groups(std::slice::from_ref(&group), context.mode)?;
                return Ok(changed(context, &outcome, tr!("Deleted the group {}.", group), json!({ "name": group })));
            }
            Self::Add { group } => (None, GroupChange { name: Some(group), ..GroupChange::default() }),
            Self::Join(Members { group, users }) => {
                (Some(group), GroupChange { join: users, ..GroupChange::default() })
            }
            Self::Leave(Members { group, users }) => {
                (Some(group), GroupChange { leave: users, ..GroupChange::default() })
            }
        };
        let outcome = context.desk.save_group(group.as_ref(), &change, context.mode)?;
        Ok(changed(context, &outcome, tr!("Saved the group {}.", outcome.value), json!({ "name": outcome.value })))
    }
}

fn list(context: &Context) -> Result<Reply, Failure> {
    let groups = context.desk.groups()?;
    let rows = groups.iter().map(|group| {
        [group.name.to_string(), if group.name.is_everyone() { tr!("all users") } else { join(&group.members, ", ") }]
    });
    Ok(context.reply(|| table([tr!("GROUP"), tr!("MEMBERS")], rows), || json!({ "groups": groups })))
}
