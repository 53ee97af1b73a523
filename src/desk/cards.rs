//! Adding a card to one of piagent's files in the change that makes it.

use std::path::PathBuf;

use super::files::{FileWork, Intent};
use super::{Desk, Mode, Outcome, Result};
use crate::card::{CardId, Scope};
use crate::clients::Force;
use crate::company::cards::Saved;
use crate::company::{Change, Operation};

/// The scope's file that a new card also goes into.
#[derive(Clone, Debug)]
pub struct Destination {
    pub scope: Scope,
    pub project: PathBuf,
    /// Another place for the file than the scope's own.
    pub out: Option<PathBuf>,
    /// Overwrite an entry of the same name, whoever wrote it.
    pub replace: bool,
}

impl Desk {
    pub fn save_card_into(
        &self,
        save: &impl Operation<Reply = Saved>,
        into: Option<&Destination>,
        mode: Mode,
    ) -> Result<Outcome<Saved>> {
        self.change(mode, |change, files| {
            let saved = save.apply(change)?;
            if let Some(into) = into {
                into.add(change, files, vec![saved.stored.id])?;
            }
            Ok(saved)
        })
    }
}

impl Destination {
    pub(super) fn add(&self, change: &mut Change<'_>, files: &mut FileWork<'_>, cards: Vec<CardId>) -> Result<()> {
        let (before, mut target) = files.target_for(&change.tx, self.scope, &self.project, self.out.as_deref())?;
        for card in &cards {
            target.selection.set(*card, true);
        }
        let id = files.put_target(change, before.as_ref(), &target)?;
        files.request(id, Intent::about(cards, if self.replace { Force::Foreign } else { Force::Nothing }));
        Ok(())
    }
}
