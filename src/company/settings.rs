//! The settings that hold for the whole database.

use serde::{Deserialize, Serialize};

use super::{Change, Company, Operation, Request, Result};
use crate::card::{ToolUse, Word};
use crate::i18n::Language;
use crate::store::{Subject, Tx};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub tool_use: ToolUse,
    /// `None` follows the system.
    pub language: Option<Language>,
}

impl Settings {
    pub const TOOL_USE: &str = crate::store::TOOL_USE;
    pub const LANGUAGE: &str = "lang";
    pub const SYSTEM_LANGUAGE: &str = "system";

    pub fn read(tx: &Tx<'_>) -> Result<Self> {
        Ok(Self {
            tool_use: tx.tool_use()?,
            language: tx.setting(Self::LANGUAGE)?.and_then(|tag| Language::from_tag(&tag)),
        })
    }

    pub fn words(self) -> [(&'static str, &'static str); 2] {
        [
            (Self::TOOL_USE, self.tool_use.word()),
            (Self::LANGUAGE, self.language.map_or(Self::SYSTEM_LANGUAGE, Language::tag)),
        ]
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadSettings;

impl Request for ReadSettings {
    type Reply = Settings;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        Settings::read(&company.store.read()?)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum ChangeSetting {
    ToolUse(ToolUse),
    Language(Option<Language>),
}

impl Operation for ChangeSetting {
    type Reply = ();

    fn apply(&self, change: &mut Change<'_>) -> Result<()> {
        let before = Settings::read(&change.tx)?;
        let after = match *self {
            Self::ToolUse(tool_use) => Settings { tool_use, ..before },
            Self::Language(language) => Settings { language, ..before },
        };
        for ((name, old), (_, new)) in before.words().into_iter().zip(after.words()) {
            if change.record(Subject::Setting, name, Some(&old), Some(&new))? {
                change.tx.put_setting(name, new)?;
            }
        }
        Ok(())
    }
}
