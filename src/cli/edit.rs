//! `mcpdesk edit`

use clap::Args;
use serde_json::json;
use tr::tr;

use super::add::remarks;
use super::card_options::CardOptions;
use super::files::changed;
use super::{Context, Failure, Reply};
use crate::card::{Draft, Who};

#[derive(Args)]
pub struct Edit {
    #[arg(help = tr!("The card's code"))]
    code: String,
    #[arg(long, value_name = "CODE", help = tr!("Give the card another code"))]
    rename: Option<String>,
    #[arg(long, value_name = "WHO", value_parser = Who::parse, help = tr!("Remove the rows of user:NAME or group:NAME"))]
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
        let stored = context.desk.card(&self.code, &context.project)?;
        let before = Draft::for_editing(&stored.card);
        let mut draft = before.clone();
        draft.code = self.rename.unwrap_or(draft.code);
        draft.all_users |= self.all_users;
        for who in self.drop {
            if draft.rows.extract_if(.., |row| row.who().as_ref() == Ok(&who)).count() == 0 {
                return Err(Failure::NothingToMatch { flag: "--drop", value: who.name.to_string() });
            }
        }
        for name in self.unset {
            if !draft.set_parameter(&name, None) {
                return Err(Failure::NothingToMatch { flag: "--unset", value: name });
            }
        }
        self.card.apply(&mut draft)?;
        let outcome = context.desk.save_card(&draft, Some(stored.version()), None, context.mode)?;
        let code = &outcome.value.stored.card.code;
        let summary = tr!("Saved the card {}.", code);
        Ok(changed(context, &outcome, summary, json!({ "name": code.as_str() })).warn(remarks(
            Some(&before),
            &draft,
            &outcome.value,
        )))
    }
}
