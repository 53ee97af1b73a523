//! The card and its parts. Pure: text is parsed here into values that are valid, and nothing is read or written.

mod address;
pub mod arguments;
mod code;
mod connection;
pub mod credentials;
mod draft;
mod error;
mod folders;
mod name;
mod notice;
mod parameters;
pub mod presets;
mod template;
pub mod text;
mod timeout;
mod tool_list;
pub mod tools;

use std::path::{Path, PathBuf};

pub use address::{Address, is_exposed, is_loopback};
pub use code::Code;
pub use connection::{Connection, ConnectionText, DESTINATION_END, Local, Remote, Slot, Transport};
pub use draft::{Checked, Draft, RowDraft, one_line};
pub use error::{Field, InputError, Problem};
pub use name::Name;
pub use notice::Notice;
pub use parameters::{OAuth, Options, ParameterError, is_sendable_header};
pub use template::{KEYRING_PREFIX, Part, SecretId, Template, VariableName};
pub use timeout::Timeout;
pub use tool_list::ToolList;
use tr::tr;

/// The most bytes that one field holds.
pub const FIELD_LIMIT: usize = 64 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub code: Code,
    /// Empty stands for the code; see [`Card::title`].
    pub name: String,
    pub active: bool,
    pub connection: Connection,
    pub allowed_tools: Option<ToolList>,
    pub approval: Approval,
    pub timeout: Option<Timeout>,
    pub order: i32,
    pub note: String,
    pub project: Option<PathBuf>,
    pub all_users: bool,
    /// It was imported, and the administrator has not yet said who gets it. Until then it is only for this computer's files.
    pub awaits_users: bool,
    pub rows: Vec<Row>,
}

impl Card {
    pub fn title(&self) -> &str {
        if self.name.is_empty() { self.code.as_str() } else { &self.name }
    }

    /// An imported card for everyone. What its file denied is in Exclude rows, which Bütün kullanıcılar would ignore.
    pub fn opened_to_all(&self) -> Self {
        let mut card = Self { all_users: self.rows.is_empty(), awaits_users: false, ..self.clone() };
        if !card.all_users {
            card.rows.insert(0, Row { who: Who::everyone(), id: None, effect: Effect::Include, tools: None });
        }
        card
    }

    /// Whether the card may be used in `project`; `None` is outside any project.
    pub fn applies_in(&self, project: Option<&Path>) -> bool {
        self.project.is_none() || self.project.as_deref() == project
    }
}

/// A closed set of values, each with a fixed word for files, flags and the database.
pub trait Word: Copy + PartialEq + 'static {
    const ALL: &'static [Self];

    fn word(self) -> &'static str;

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.word() == word)
    }
}

/// Declares an enum with its [`Word`]s. The first variant is the default.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant),+
        }

        impl $crate::card::Word for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                <Self as $crate::card::Word>::ALL[0]
            }
        }

        impl clap::ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                <Self as $crate::card::Word>::ALL
            }

            fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
                Some($crate::card::Word::word(*self).into())
            }
        }
    };
}
pub(crate) use words;

words! {
    /// The card's Onay modu.
    Approval { Session = "session", Ask = "ask", Never = "never" }
}

words! {
    /// The Araç kullanımı setting, which [`Approval::Session`] follows.
    ToolUse { Assistant = "assistant", Ask = "ask" }
}

words! {
    Effect { Include = "include", Exclude = "exclude" }
}

words! {
    WhoKind { User = "user", Group = "group" }
}

impl Approval {
    pub fn label(self) -> String {
        match self {
            Self::Session => tr!("The session's tool setting"),
            Self::Ask => tr!("Ask for approval"),
            Self::Never => tr!("Run without approval"),
        }
    }
}

impl Effect {
    pub fn label(self) -> String {
        match self {
            Self::Include => tr!("Include"),
            Self::Exclude => tr!("Exclude"),
        }
    }
}

/// The user or group that a row names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Who {
    pub kind: WhoKind,
    pub name: Name,
}

impl Who {
    pub fn everyone() -> Self {
        Self { kind: WhoKind::Group, name: Name::everyone() }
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

    pub fn label(&self) -> String {
        match self.kind {
            WhoKind::User => tr!("user {}", self.name),
            WhoKind::Group => tr!("group {}", self.name),
        }
    }
}

/// One line of the Kullanıcılar tab.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub who: Who,
    /// Of the user or group, once the row has been saved. It decides who is meant, whoever has the name by now.
    pub id: Option<i64>,
    pub effect: Effect,
    pub tools: Option<ToolList>,
}

impl std::fmt::Display for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.effect.label(), self.who.label())?;
        self.tools.iter().try_for_each(|tools| write!(f, " ({tools})"))
    }
}

/// A user with the groups that they belong to. Herkes is implied.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct User {
    pub name: Name,
    pub full_name: String,
    pub groups: Vec<Name>,
    pub active: bool,
}

impl User {
    pub fn is(&self, who: &Who) -> bool {
        match who.kind {
            WhoKind::User => who.name == self.name,
            WhoKind::Group => who.name.is_everyone() || self.groups.contains(&who.name),
        }
    }
}

words! {
    /// The four files that piagent reads, from the lowest precedence to the highest.
    Scope { Global = "global", PiGlobal = "pi-global", Project = "project", PiProject = "pi-project" }
}

words! {
    /// The assistant that a file is for. Each but piagent has a personal file, the `global` scope, and most a `project` one.
    Client {
        Piagent = "piagent", ClaudeCode = "claude-code", ClaudeDesktop = "claude-desktop",
        Cursor = "cursor", VsCode = "vscode", Codex = "codex", Gemini = "gemini"
    }
}

impl Client {
    pub fn label(self) -> &'static str {
        match self {
            Self::Piagent => "piagent, Pi",
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }
}

impl Scope {
    /// Such a file gets committed, and needs approval in piagent.
    pub fn is_repository(self) -> bool {
        matches!(self, Self::Project | Self::PiProject)
    }
}

/// A card's identity, which outlives a rename and is never given to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct CardId(pub i64);
