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
use crate::company::keys::{ListKeys, OtherHolders};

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
    #[arg(long, help = tr!("Give a new key to every card that had the old one"))]
    all_cards: bool,
    #[arg(long, conflicts_with = "all_cards", help = tr!("Give a new key to this card alone; the others are to keep the old one"))]
    this_card: bool,
    #[command(flatten)]
    card: CardOptions,
}

impl Edit {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let other_holders = match (self.all_cards, self.this_card) {
            (true, _) => OtherHolders::Follow(context.request(&ListKeys)?),
            (_, true) => OtherHolders::Keep,
            _ => OtherHolders::Unasked,
        };
        let outcome = context.apply(&EditCard {
            other_holders,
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
