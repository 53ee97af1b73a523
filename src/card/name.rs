//! The names of users and groups, which compare without case.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::InputError;
use super::error::invalid_value;
use super::text::{fold, is_hidden, turkish_order};

const LONGEST: usize = 256;
const EVERYONE: &str = "Herkes";
const EVERYONE_KEY: &str = "herkes";

/// Cheap to clone: a group's name is in each of its members.
#[derive(Clone, Debug)]
pub struct Name {
    text: Arc<str>,
    key: Arc<str>,
}

impl Name {
    /// `FIRMA\ali` logs in as `ali`.
    pub fn login(text: &str) -> Result<Self, InputError> {
        Self::parse(text.rsplit('\\').next().unwrap_or(text))
    }

    /// `everyone` is Herkes.
    pub fn group(text: &str) -> Result<Self, InputError> {
        let name = Self::parse(text)?;
        Ok(if name.key() == "everyone" || name.is_everyone() { Self::everyone() } else { name })
    }

    pub fn everyone() -> Self {
        Self { text: EVERYONE.into(), key: EVERYONE_KEY.into() }
    }

    /// Equal to no one's name.
    pub fn nobody() -> Self {
        Self { text: Arc::default(), key: Arc::default() }
    }

    fn parse(text: &str) -> Result<Self, InputError> {
        let text = text.trim();
        if text.is_empty() {
            Err(InputError::Required)
        } else if text.contains(is_hidden) {
            Err(InputError::ControlCharacter)
        } else if text.chars().count() > LONGEST {
            Err(InputError::NameTooLong { limit: LONGEST })
        } else if text.contains('=') {
            // `=` ends the name in `--include WHO=LIST`.
            Err(InputError::EqualsInName)
        } else {
            Ok(Self { text: text.into(), key: fold(text).into() })
        }
    }

    pub fn is_everyone(&self) -> bool {
        self.key() == EVERYONE_KEY
    }

    /// What equal names share.
    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A name that every system takes for a plain file, and that no other name shares.
    pub fn as_file_name(&self) -> String {
        const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];
        let stem = self.key.split('.').next().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit());
        let is_unsafe = |at: usize, c: char| {
            r#"/\:*?"<>|%"#.contains(c) || (at == 0 && (c == '.' || c == '-' || DEVICES.contains(&stem)))
        };
        let spelt = self
            .text
            .char_indices()
            .map(|(at, c)| if is_unsafe(at, c) { format!("%{:02X}", u32::from(c)) } else { c.into() });
        spelt.collect()
    }

    pub fn turkish_order(&self, other: &Self) -> Ordering {
        turkish_order(&self.text, &other.text)
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl serde::Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> serde::Deserialize<'de> for Name {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(invalid_value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_cannot_leave_its_folder() {
        let file = |login| Name::login(login).unwrap().as_file_name();
        assert_eq!(["../a", "Şule.k", "COM1", "a%2Fb"].map(file), ["%2E.%2Fa", "Şule.k", "%43OM1", "a%252Fb"]);
    }

    #[test]
    fn a_domain_login_is_the_plain_one() {
        assert_eq!(Name::login(r"FIRMA\ALİ"), Name::login(" ali "));
        assert_eq!(Name::login(r"FIRMA\"), Err(InputError::Required));
        assert_eq!(Name::group("EVERYONE").unwrap().as_str(), "Herkes");
        assert_eq!(Name::login("a\u{200b}li"), Err(InputError::ControlCharacter));
    }
}
