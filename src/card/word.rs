//! Closed sets of values, each with a fixed word for files, flags and the database. A word is never translated.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantArray;

pub trait Word: Copy + PartialEq + 'static {
    const ALL: &'static [Self];

    fn word(self) -> &'static str;

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.word() == word)
    }
}

impl<T: VariantArray + Into<&'static str> + Copy + PartialEq> Word for T {
    const ALL: &'static [Self] = T::VARIANTS;

    fn word(self) -> &'static str {
        self.into()
    }
}

/// Reads a word on the command line, whose help and completions list them all.
pub fn one_of<T: Word + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let words = PossibleValuesParser::new(T::ALL.iter().map(|value| value.word()));
    words.try_map(|word| T::from_word(&word).ok_or(word))
}
