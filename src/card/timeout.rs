//! Zaman aşımı: how long one call may take.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::InputError;
use super::error::invalid_value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Timeout(u32);

impl Default for Timeout {
    fn default() -> Self {
        Self(60_000)
    }
}

impl Timeout {
    pub const LONGEST_MILLIS: u32 = 24 * 60 * 60 * 1000;

    /// Reads milliseconds, with or without thousands separators. Empty is no value.
    pub fn parse(text: &str) -> Result<Option<Self>, InputError> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(None);
        }
        let separator = text.chars().find(|c| matches!(c, '.' | ',' | ' ' | '\u{a0}')).unwrap_or('.');
        let groups: Vec<_> = text.split(separator).collect();
        let well_grouped = match groups.as_slice() {
            [_] => true,
            [first, rest @ ..] => {
                (1..=3).contains(&first.len()) && !first.starts_with('0') && rest.iter().all(|group| group.len() == 3)
            }
            [] => false,
        };
        match groups.concat().parse::<i64>() {
            Ok(millis) if millis <= 0 => Err(InputError::TimeoutNotPositive),
            Ok(millis) if well_grouped => Self::from_millis(millis).map(Some),
            _ => Err(InputError::BadTimeout),
        }
    }

    pub fn from_millis(millis: i64) -> Result<Self, InputError> {
        match u32::try_from(millis) {
            Ok(millis @ 1..=Timeout::LONGEST_MILLIS) => Ok(Self(millis)),
            _ if millis <= 0 => Err(InputError::TimeoutNotPositive),
            _ => Err(InputError::TimeoutTooLong { limit: Timeout::LONGEST_MILLIS }),
        }
    }

    pub fn millis(self) -> u32 {
        self.0
    }

    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0.into())
    }
}

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_millis(i64::deserialize(deserializer)?).map_err(invalid_value)
    }
}

impl fmt::Display for Timeout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_group_thousands_and_never_mark_a_fraction() {
        for text in ["60000", "60.000", "60,000", " 60 000 "] {
            assert_eq!(Timeout::parse(text), Ok(Some(Timeout(60_000))), "{text}");
        }
        for text in ["1.5", "0.500", "60.00", "1.000,000", "60s", "1234.000"] {
            assert_eq!(Timeout::parse(text), Err(InputError::BadTimeout), "{text}");
        }
        for text in ["0", "-5", "-60.000"] {
            assert_eq!(Timeout::parse(text), Err(InputError::TimeoutNotPositive), "{text}");
        }
        assert_eq!(Timeout::parse("86400001"), Err(InputError::TimeoutTooLong { limit: Timeout::LONGEST_MILLIS }));
        assert_eq!(Timeout::parse(" "), Ok(None));
    }
}
