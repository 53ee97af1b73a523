//! Users and groups, and the rows that name them on a card.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::{InputError, Name, ToolList, Word};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Effect {
    #[default]
    Include,
    Exclude,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum WhoKind {
    #[default]
    User,
    Group,
}

/// The user or group that a row names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Who {
    pub kind: WhoKind,
    pub name: Name,
}

impl Who {
    pub fn everyone() -> Self {
        Self { kind: WhoKind::Group, name: Name::everyone() }
    }

    pub fn user(name: Name) -> Self {
        Self { kind: WhoKind::User, name }
    }

    pub fn group(name: Name) -> Self {
        Self { kind: WhoKind::Group, name }
    }

    pub fn new(kind: WhoKind, name: &str) -> Result<Self, InputError> {
        let name = match kind {
            WhoKind::User => Name::login(name)?,
            WhoKind::Group => Name::group(name)?,
        };
        Ok(Self { kind, name })
    }

    /// Reads `user:NAME` or `group:NAME`.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let (kind, name) = text.split_once(':').ok_or(InputError::BadWho)?;
        Self::new(WhoKind::from_word(kind).ok_or(InputError::BadWho)?, name)
    }
}

/// One line of the Kullanıcılar tab.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub who: Who,
    /// Of the user or group, once the row has been saved. It decides who is meant, whoever has the name by now.
    pub id: Option<i64>,
    pub effect: Effect,
    pub tools: Option<ToolList>,
}

/// A user with the groups that they belong to. Herkes is implied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub name: Name,
    pub full_name: String,
    pub groups: Vec<Name>,
    pub active: bool,
}

impl User {
    /// Stands for a group: someone who is in that group alone, and whom no row names.
    pub fn member_of(group: Name) -> Self {
        Self { name: Name::nobody(), full_name: String::new(), groups: vec![group], active: true }
    }

    pub fn is(&self, who: &Who) -> bool {
        match who.kind {
            WhoKind::User => who.name == self.name,
            WhoKind::Group => who.name.is_everyone() || self.groups.contains(&who.name),
        }
    }
}
