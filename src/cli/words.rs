//! Flags whose value is one of a closed set of words.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::card::{InputError, Word};
use crate::wording::Localized;

pub fn one_of<T: Word + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let words = PossibleValuesParser::new(T::ALL.iter().map(|value| value.word()));
    words.try_map(|word| T::from_word(&word).ok_or(word))
}

/// For a parser of the lower layers, whose error clap must be able to print.
pub fn worded<T>(parse: fn(&str) -> Result<T, InputError>) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| parse(text).map_err(|error| error.localized())
}
