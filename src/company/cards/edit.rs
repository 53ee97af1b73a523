//! Adding and changing a card by naming some of its fields.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{SaveCard, Saved, find_card};
use crate::card::{CardEdit, Code, Draft, Field, Notice, Who};
use crate::company::keys::OtherHolders;
use crate::company::users::names_under;
use crate::company::{Change, Error, Operation, Result};

#[derive(Serialize, Deserialize)]
pub struct AddCard {
    pub code: String,
    pub project: PathBuf,
    /// Whether the card is only for `project`.
    pub belongs_to_project: bool,
    /// Overwrite a card of this code. It keeps its limits unless new ones are given.
    pub replace: bool,
    pub edit: CardEdit,
}

impl Operation for AddCard {
    type Reply = Saved;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let code = Code::parse(&self.code).map_err(|error| error.at(Field::Code))?;
        let existing = match find_card(&change.tx, code.as_str(), &self.project) {
            Ok(stored) if self.replace => Some(stored),
            Ok(stored) => return Err(Error::CardExists(stored.card.code)),
            Err(Error::NoSuchCard { .. } | Error::CardOfOtherProject { .. }) => None,
            Err(other) => return Err(other),
        };
        let mut draft = Draft { code: self.code.clone(), ..Draft::new_card() };
        if let Some(stored) = &existing {
            let old = Draft::from(&stored.card);
            draft.active = old.active;
            draft.project = old.project;
            draft.limits = old.limits.inherited(self.edit.names_users());
        } else if self.belongs_to_project {
            draft.project = self.project.display().to_string();
        }
        self.edit.apply(&mut draft).map_err(|_| Error::KeyForLocalServer)?;
        if let Some(stored) = &existing {
            draft.keep_limits_in(&stored.card.connection);
        }
        SaveCard::new(draft, existing.map(|stored| stored.version())).apply(change)
    }
}

/// Its reply has only the notices that are new.
#[derive(Serialize, Deserialize)]
pub struct EditCard {
    pub code: String,
    pub project: PathBuf,
    pub new_code: Option<String>,
    pub open_to_all: bool,
    pub drop_rows_of: Vec<Who>,
    pub unset_parameters: Vec<String>,
    pub other_holders: OtherHolders,
    pub edit: CardEdit,
}

impl Operation for EditCard {
    type Reply = Saved;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let stored = find_card(&change.tx, &self.code, &self.project)?;
        let before = Draft::for_editing(&stored.card);
        let mut draft = before.clone();
        if let Some(code) = &self.new_code {
            draft.code.clone_from(code);
        }
        draft.limits.all_users |= self.open_to_all;
        for who in &self.drop_rows_of {
            let dropped = draft.limits.rows.extract_if(.., |row| row.who().as_ref() == Ok(who)).count();
            if dropped == 0 {
                return Err(Error::NoRowFor(who.clone()));
            }
        }
        for name in &self.unset_parameters {
            if !draft.set_parameter(name, None) {
                return Err(Error::NoSuchParameter(name.clone()));
            }
        }
        self.edit.apply(&mut draft).map_err(|_| Error::KeyForLocalServer)?;
        let known_notices = if draft.limits.rows == before.limits.rows {
            Notice::of(&before, |who| names_under(&change.tx, who))
        } else {
            Vec::new()
        };
        let save =
            SaveCard { other_holders: self.other_holders.clone(), ..SaveCard::new(draft, Some(stored.version())) };
        let mut saved = save.apply(change)?;
        saved.notices.retain(|notice| !known_notices.contains(notice));
        Ok(saved)
    }
}
