//! The languages that mcpdesk speaks. No layer below the front ends has a language of its own: it returns facts, and
//! `wording` says how each reads.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
pub enum Language {
    #[strum(serialize = "tr")]
    Turkish,
    #[strum(serialize = "en")]
    English,
}

impl Language {
    pub fn tag(self) -> &'static str {
        self.into()
    }

    /// Reads `tr`, `tr-TR` and `tr_TR.UTF-8` alike.
    pub fn from_tag(tag: &str) -> Option<Self> {
        let language = tag.split(['-', '_', '.']).next()?;
        Self::VARIANTS.iter().copied().find(|known| known.tag() == language)
    }

    pub fn of_system() -> Option<Self> {
        Self::from_tag(&sys_locale::get_locale()?)
    }
}

/// A fact that can be put into words for a reader.
pub trait Localize {
    fn localize(&self, language: Language) -> String;
}
