//! The settings that hold for the whole database.

use super::{Desk, Mode, Outcome, Result};
use crate::card::{ToolUse, Word};
use crate::i18n::Language;
use crate::store::{Subject, Tx};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    pub tool_use: ToolUse,
    /// `None` follows the system.
    pub language: Option<Language>,
}

impl Settings {
    pub const TOOL_USE: &str = crate::store::TOOL_USE;
    pub const LANGUAGE: &str = "lang";
    pub const SYSTEM_LANGUAGE: &str = "system";

    pub(super) fn read(tx: &Tx<'_>) -> Result<Self> {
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

impl Desk {
    pub fn settings(&self) -> Result<Settings> {
        Settings::read(&self.store.read()?)
    }

    /// How the window was left. It is no one's access, so it has no history.
    pub fn window_state(&self) -> Result<Option<String>> {
        Ok(self.store.read()?.setting("window")?)
    }

    pub fn keep_window_state(&self, state: &str) -> Result<()> {
        let (_turn, tx) = (self.store.take_turn()?, self.store.write()?);
        tx.put_setting("window", state)?;
        Ok(tx.commit()?)
    }

    pub fn change_settings(&self, edit: impl FnOnce(&mut Settings), mode: Mode) -> Result<Outcome<Settings>> {
        self.change(mode, |change| {
            let before = Settings::read(&change.tx)?;
            let mut after = before;
            edit(&mut after);
            for ((name, old), (_, new)) in before.words().into_iter().zip(after.words()) {
                if change.record(Subject::Setting, name, Some(&old), Some(&new))? {
                    change.tx.put_setting(name, new)?;
                }
            }
            Ok(after)
        })
    }
}
