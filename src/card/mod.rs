//! The card and its parts. Pure: text is parsed here into values that are valid, and nothing is read or written.

mod address;
pub mod arguments;
mod code;
mod connection;
pub mod credentials;
mod draft;
mod edit;
mod error;
mod files;
mod folders;
mod limits;
mod name;
mod notice;
mod parameters;
mod people;
pub mod presets;
pub mod schema;
mod template;
pub mod text;
mod timeout;
mod tool_list;
pub mod tools;
mod word;

use std::path::{Path, PathBuf};

pub use address::{Address, is_exposed, is_loopback};
pub use code::Code;
pub use connection::{Connection, ConnectionText, DESTINATION_END, Local, Remote, Slot, Transport};
pub use draft::{Checked, Draft, FieldValue, one_line};
pub use edit::{CardEdit, KeyForLocalServer, NewServer};
pub use error::{Field, InputError, Problem, VaultError};
pub use files::{Client, Routing, Scope};
pub use limits::{Approval, CardLimits, LimitsDraft, RowDraft, ToolUse};
pub use name::Name;
pub use notice::Notice;
pub use parameters::{OAuth, Options, ParameterError, is_sendable_header};
pub use people::{Effect, Row, User, Who, WhoKind};
use serde::{Deserialize, Serialize};
pub use template::{KEYRING_PREFIX, Part, SecretId, Template, VariableName};
pub use timeout::Timeout;
pub use tool_list::ToolList;
pub use word::{Word, one_of};

/// The most bytes that one field holds.
pub const FIELD_LIMIT: usize = 64 * 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub code: Code,
    /// Empty stands for the code; see [`Card::title`].
    pub name: String,
    pub active: bool,
    pub connection: Connection,
    pub limits: CardLimits,
    pub order: i32,
    pub note: String,
    pub project: Option<PathBuf>,
}

impl Card {
    pub fn title(&self) -> &str {
        if self.name.is_empty() { self.code.as_str() } else { &self.name }
    }

    /// See [`CardLimits::open_to_all`].
    pub fn opened_to_all(&self) -> Self {
        let mut card = self.clone();
        card.limits.open_to_all();
        card
    }

    /// Whether the card may be used in `project`; `None` is outside any project.
    pub fn applies_in(&self, project: Option<&Path>) -> bool {
        self.project.is_none() || self.project.as_deref() == project
    }
}

/// A card's identity, which outlives a rename and is never given to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CardId(pub i64);
