//! Text with references in it: to environment variables, and to secrets in the keyring.

use std::fmt;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::InputError;
use super::credentials::MASK;
use super::error::invalid_value;

pub const KEYRING_PREFIX: &str = "keyring:";

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct VariableName(String);

impl VariableName {
    pub fn parse(text: &str) -> Option<Self> {
        let starts_well = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        (starts_well && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).then(|| Self(text.to_owned()))
    }

    /// A valid name made of `text`, in capitals.
    pub fn spelt_from(text: &str) -> Self {
        let capitals = deunicode::deunicode(text).to_ascii_uppercase();
        let name = capitals.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        Self::parse(&name).unwrap_or_else(|| Self(format!("_{name}")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for VariableName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).ok_or_else(|| invalid_value(InputError::BadVariableName))
    }
}

impl fmt::Display for VariableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The random name of a secret in the keyring. It tells nothing about the secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SecretId(pub Uuid);

impl fmt::Display for SecretId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.simple().fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    /// With a default, the variable is optional.
    Variable {
        name: VariableName,
        default: Option<String>,
    },
    Secret(SecretId),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template(pub Vec<Part>);

impl Template {
    /// Reads `${AD}`, `${AD:-default}` and `${keyring:ID}`. Before a `{`, `$$` is a literal `$`.
    pub fn parse(mut rest: &str) -> Result<Self, InputError> {
        let mut parts = Vec::new();
        let mut text = String::new();
        while let Some(at) = rest.find("${") {
            let before = rest[..at].trim_end_matches('$');
            let dollars = at + 1 - before.len();
            text.push_str(before);
            text.push_str(&"$".repeat(dollars / 2));
            rest = &rest[at + 2..];
            if dollars.is_multiple_of(2) {
                text.push('{');
                continue;
            }
            let (inside, after) = rest.split_once('}').ok_or(InputError::BadReference)?;
            if !text.is_empty() {
                parts.push(Part::Text(std::mem::take(&mut text)));
            }
            parts.push(reference(inside).ok_or(InputError::BadReference)?);
            rest = after;
        }
        text.push_str(rest);
        if !text.is_empty() {
            parts.push(Part::Text(text));
        }
        Ok(Self(parts))
    }

    /// Reads a key or a parameter's value, where the whole may also be `@AD`, and `@@` is a literal `@`.
    pub fn parse_value(text: &str) -> Result<Self, InputError> {
        match text.strip_prefix('@') {
            None => Self::parse(text),
            Some(rest) if rest.starts_with('@') => Self::parse(rest),
            Some(name) => VariableName::parse(name).map(Self::variable).ok_or(InputError::BadVariableName),
        }
    }

    pub fn variable(name: VariableName) -> Self {
        Self(vec![Part::Variable { name, default: None }])
    }

    /// The text that [`Template::parse_value`] reads back.
    pub fn to_value_text(&self) -> String {
        match self.0.as_slice() {
            [Part::Variable { name, default: None }] => format!("@{name}"),
            [Part::Text(text), ..] if text.starts_with('@') => format!("@{self}"),
            _ => self.to_string(),
        }
    }

    /// The variable's name, when the text is one reference and nothing else.
    pub fn whole_variable(&self) -> Option<&VariableName> {
        if let [Part::Variable { name, .. }] = self.0.as_slice() { Some(name) } else { None }
    }

    pub fn is_literal(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Text(_)))
    }

    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None })
    }

    pub fn secrets(&self) -> impl Iterator<Item = SecretId> {
        self.0.iter().filter_map(|part| if let Part::Secret(id) = part { Some(*id) } else { None })
    }

    /// The same, with each secret that `replace` has a part for replaced.
    pub fn with_secrets(&self, mut replace: impl FnMut(SecretId) -> Option<Part>) -> Self {
        let replaced = |part: &Part| match part {
            Part::Secret(id) => replace(*id).unwrap_or(Part::Secret(*id)),
            other => other.clone(),
        };
        self.0.iter().map(replaced).collect()
    }

    /// Each variable, and whether it is optional.
    pub fn variables(&self) -> impl Iterator<Item = (&VariableName, bool)> {
        self.0.iter().filter_map(|part| match part {
            Part::Variable { name, default } => Some((name, default.is_some())),
            _ => None,
        })
    }

    /// The text for people to read: nothing is escaped, and a secret is dots.
    pub fn masked(&self) -> String {
        let shown = self.0.iter().map(|part| match part {
            Part::Text(text) => text.clone(),
            Part::Secret(_) => MASK.to_owned(),
            variable => Self(vec![variable.clone()]).to_string(),
        });
        shown.collect()
    }
}

/// Joins neighbouring texts and drops empty ones, as [`Template::parse`] would.
impl FromIterator<Part> for Template {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        let mut joined = Vec::new();
        for part in parts {
            match (joined.last_mut(), part) {
                (_, Part::Text(text)) if text.is_empty() => {}
                (Some(Part::Text(before)), Part::Text(text)) => before.push_str(&text),
                (_, part) => joined.push(part),
            }
        }
        Self(joined)
    }
}

fn reference(inside: &str) -> Option<Part> {
    if let Some(id) = inside.strip_prefix(KEYRING_PREFIX).and_then(|id| Uuid::try_parse(id).ok()) {
        return Some(Part::Secret(SecretId(id)));
    }
    let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
    if default.is_some_and(|default| default.contains("${")) {
        return None;
    }
    Some(Part::Variable { name: VariableName::parse(name)?, default: default.map(str::to_owned) })
}

/// The text that [`Template::parse`] reads back.
impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.0.iter().enumerate() {
            match part {
                Part::Text(text) => {
                    let reference_follows = index + 1 < self.0.len();
                    for piece in text.split_inclusive('{') {
                        let (body, brace) = piece.strip_suffix('{').map_or((piece, ""), |body| (body, "{"));
                        let dollars = &body[body.trim_end_matches('$').len()..];
                        let doubled = if reference_follows || !brace.is_empty() { dollars } else { "" };
                        write!(f, "{body}{doubled}{brace}")?;
                    }
                }
                Part::Variable { name, default: None } => write!(f, "${{{name}}}")?,
                Part::Variable { name, default: Some(default) } => write!(f, "${{{name}:-{default}}}")?,
                Part::Secret(id) => write!(f, "${{{KEYRING_PREFIX}{id}}}")?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Part {
        Part::Text(text.to_owned())
    }

    #[test]
    fn an_at_sign_is_a_reference_only_in_a_value() {
        assert_eq!(Template::parse_value("@AD"), Template::parse("${AD}"));
        assert_eq!(Template::parse_value("@@AD").unwrap().0, [text("@AD")]);
        assert_eq!(Template::parse("@AD").unwrap().0, [text("@AD")]);
        assert_eq!(Template::parse_value("@API ANAHTARI"), Err(InputError::BadVariableName));
    }

    #[test]
    fn a_dollar_is_literal_unless_a_brace_follows() {
        assert_eq!(Template::parse("pa$$AD$").unwrap().0, [text("pa$$AD$")]);
        assert_eq!(Template::parse("$${1}").unwrap().0, [text("${1}")]);
        for broken in ["${AD", "${API ANAHTARI}", "${}", "${A:-${B}}"] {
            assert_eq!(Template::parse(broken), Err(InputError::BadReference), "{broken}");
        }
    }
}
