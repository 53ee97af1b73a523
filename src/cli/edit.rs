//! `mcpdesk edit`

use clap::Args;
use serde_json::json;
use tr::tr;

use super::add::remarks;
use super::card_options::CardOptions;
use super::files::changed;
use super::words::worded;
use super::{Context, Failure, Reply};
use crate::card::Who;
use crate::company::cards::EditCard;

#[derive(Args)]
pub struct Edit {
    #[arg(help = tr!("The card's code"))]
    code: String,
    #[arg(long, value_name = "CODE", help = tr!("Give the card another code"))]
    rename: Option<String>,
    #[arg(long, value_name = "WHO", value_parser = worded(Who::parse), help = tr!("Remove the rows of user:NAME or group:NAME"))]
    drop: Vec<Who>,
    #[arg(long, conflicts_with_all = ["include", "exclude"], help = tr!("Open the card to all users; its rows are kept but ignored"))]
    all_users: bool,
    #[arg(long, value_name = "NAME", help = tr!("Remove a parameter line, such as ENV.DEBUG"))]
    unset: Vec<String>,
    #[command(flatten)]
    card: CardOptions,
}

impl Edit {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let outcome = context.apply(&EditCard {
            code: self.code,
            project: context.project.clone(),
            new_code: self.rename,
            open_to_all: self.all_users,
            drop_rows_of: self.drop,
            unset_parameters: self.unset,
            edit: self.card.into_edit()?,
        })?;
        let code = &outcome.value.stored.card.code;
        Ok(changed(context, &outcome, tr!("Saved the card {}.", code), json!({ "name": code }))
            .warn(remarks(&outcome.value)))
    }
}
