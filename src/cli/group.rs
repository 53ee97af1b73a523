//! `mcpdesk group`

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use tr::tr;

use super::files::changed;
use super::table::table;
use super::words::worded;
use super::{Context, Failure, Reply};
use crate::card::Name;
use crate::card::text::join;
use crate::company::groups::{DeleteGroups, ListGroups, SaveGroup};
use crate::store::Group;

#[derive(Subcommand)]
pub enum GroupCommand {
    #[command(about = tr!("Add a group"))]
    Add {
        #[arg(help = tr!("The group's name"))]
        group: String,
    },
    #[command(about = tr!("List the groups and their members"))]
    List,
    #[command(about = tr!("Show all about a group: members, servers and tools, tokens, files, calls and history"))]
    Get {
        #[arg(value_parser = worded(Name::group), help = tr!("The group's name"))]
        group: Name,
    },
    #[command(about = tr!("Delete a group that no card names"))]
    Remove {
        #[arg(value_parser = worded(Name::group), help = tr!("The group's name"))]
        group: Name,
    },
    #[command(about = tr!("Put users in a group"))]
    Join(Members),
    #[command(about = tr!("Take users out of a group"))]
    Leave(Members),
}

#[derive(Args)]
pub struct Members {
    #[arg(value_parser = worded(Name::group), help = tr!("The group's name"))]
    group: Name,
    #[arg(value_name = "USER", required = true, value_parser = worded(Name::login), help = tr!("The user's login name"))]
    users: Vec<Name>,
}

impl GroupCommand {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let save = match self {
            Self::List => return list(context),
            Self::Get { group } => return super::profile::of_group(group, context),
            Self::Remove { group } => {
                let outcome = context.apply(&DeleteGroups { names: vec![group.clone()] })?;
                return Ok(changed(context, &outcome, tr!("Deleted the group {}.", group), json!({ "name": group })));
            }
            Self::Add { group } => SaveGroup { new_name: Some(group), ..SaveGroup::default() },
            Self::Join(Members { group, users }) => {
                SaveGroup { group: Some(group), join: users, ..SaveGroup::default() }
            }
            Self::Leave(Members { group, users }) => {
                SaveGroup { group: Some(group), leave: users, ..SaveGroup::default() }
            }
        };
        let outcome = context.apply(&save)?;
        Ok(changed(context, &outcome, tr!("Saved the group {}.", outcome.value), json!({ "name": outcome.value })))
    }
}

fn list(context: &Context) -> Result<Reply, Failure> {
    let groups = context.request(&ListGroups)?;
    let rows = groups.iter().map(|group| {
        [group.name.to_string(), if group.name.is_everyone() { tr!("all users") } else { join(&group.members, ", ") }]
    });
    let to_json = |group: &Group| json!({ "name": group.name, "members": group.members });
    Ok(context.reply(
        || table([tr!("GROUP"), tr!("MEMBERS")], rows),
        || json!({ "groups": groups.iter().map(to_json).collect::<Value>() }),
    ))
}
