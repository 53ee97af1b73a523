//! Why an answer is what it is.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::card::{Row, ToolList};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    CardInactive,
    AwaitsUsers,
    UserInactive,
    OpenToAll,
    NotOpenToAll,
    NotIncluded,
    /// A row that lets the user in or takes something away.
    Row(Row),
    /// An Include row of the user's whose list lacks the tool.
    NotOnRow(Row),
    CardList(ToolList),
    NotOnCard(ToolList),
    NoToolLeft,
    NotAccepted,
    Unreadable,
    CardAsks,
    SettingAsks,
    CardNeverAsks,
    AssistantDecides,
}

impl Reason {
    /// A word for scripts, which is never translated.
    pub fn word(&self) -> &'static str {
        self.into()
    }
}
