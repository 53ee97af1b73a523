//! Flags whose value is one of a closed set of words.

use crate::card::InputError;
use crate::wording::Localized;

/// For a parser of the lower layers, whose error clap must be able to print.
pub fn worded<T>(parse: fn(&str) -> Result<T, InputError>) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| parse(text).map_err(|error| error.localized())
}
