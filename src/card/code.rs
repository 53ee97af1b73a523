//! Sunucu kodu: the server's name in every file.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::InputError;
use super::error::invalid_value;

const LONGEST: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Code(String);

fn is_code_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

impl Code {
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let text = text.trim();
        if text.is_empty() {
            return Err(InputError::Required);
        }
        let starts_well = text.starts_with(|c: char| c.is_ascii_alphanumeric());
        if starts_well && text.len() <= LONGEST && text.chars().all(is_code_char) {
            return Ok(Self(text.to_owned()));
        }
        // A secret pasted into the wrong field must not come back as a suggestion.
        Err(InputError::BadCode {
            suggestion: Self::nearest(text).filter(|_| super::credentials::embedded(text).is_empty()),
        })
    }

    /// The valid code closest to `text`: `DOSYA_PAYLASIM` for `DOSYA PAYLAŞIM`.
    pub fn nearest(text: &str) -> Option<Self> {
        let ascii = deunicode::deunicode(text);
        let words: Vec<_> = ascii.split(|c| !is_code_char(c)).filter(|word| !word.is_empty()).collect();
        let code: String = words.join("_").trim_start_matches(['-', '_']).chars().take(LONGEST).collect();
        (!code.is_empty()).then_some(Self(code))
    }

    /// The nearest code to any name, with a number after it from the second on.
    pub fn numbered(name: &str, number: usize) -> Self {
        let nearest =
            Self::parse(name).ok().or_else(|| Self::nearest(name)).map_or_else(|| "server".to_owned(), |code| code.0);
        let suffix = if number > 1 { format!("-{number}") } else { String::new() };
        Self(nearest.chars().take(LONGEST - suffix.len()).chain(suffix.chars()).collect())
    }

    /// What two names share when assistants take them for one server.
    pub fn key_of(name: &str) -> String {
        name.to_ascii_lowercase().replace('-', "_")
    }

    pub fn key(&self) -> String {
        Self::key_of(&self.0)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(invalid_value)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_code_gets_the_nearest_good_one() {
        for (typed, offered) in [("DOSYA PAYLAŞIM", "DOSYA_PAYLASIM"), ("_iç.ağ", "ic_ag"), ("İzin", "Izin")] {
            assert_eq!(Code::parse(typed), Err(InputError::BadCode { suggestion: Code::parse(offered).ok() }));
        }
        assert_eq!(Code::parse("..."), Err(InputError::BadCode { suggestion: None }));
        assert!(Code::parse(&"a".repeat(64)).is_ok());
        assert!(Code::parse(&"a".repeat(65)).is_err());
    }
}
