//! What the doctor can find, and its words for each.

use std::fmt;
use std::path::PathBuf;

use tr::tr;

use super::{CardReport, Error};
use crate::card::{CardId, Code, Scope, Word};
use crate::clients::{Drift, FileError, Lint, Status};
use crate::secrets::VaultError;

pub struct Finding {
    pub subject: Subject,
    pub trouble: Trouble,
    /// A command.
    pub remedy: Option<String>,
}

pub enum Subject {
    Entry {
        name: String,
        scope: Scope,
    },
    Card(CardId, Code),
    /// An entry in a file that is known by its path.
    Exported {
        name: String,
        file: PathBuf,
    },
    Path(PathBuf),
    /// Never translated.
    Other(&'static str),
}

pub enum Trouble {
    Entry(Lint),
    OverridesCard,
    OverridesCardInAdapter,
    /// With the folder that piagent reads now.
    LeftBehind(PathBuf),
    CopiedFromPlainPi,
    Unreadable(FileError),
    NotStrictJson,
    AdapterLooksElsewhere(PathBuf),
    ToolOriginErased,
    ImportsCodex,
    Stale(Option<FileError>),
    Drift(CardReport),
    DockerDown,
    KeyMissing(VaultError),
    NoBackupFolder,
    DamagedCard(Error),
    CommandHeld,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entry { name, scope } => write!(f, "{name} ({})", scope.word()),
            Self::Card(_, code) => code.fmt(f),
            Self::Exported { name, file } => write!(f, "{name} ({})", file.display()),
            Self::Path(path) => path.display().fmt(f),
            Self::Other(word) => f.write_str(word),
        }
    }
}

impl Trouble {
    /// Never translated.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Entry(Lint::HalfDisabled { .. } | Lint::DisabledForClaudeCode) => "disabled-yet-runs",
            Self::Entry(Lint::BearerNotSent) => "bearer-not-sent",
            Self::Entry(Lint::ListIgnored { .. }) => "list-ignored",
            Self::Entry(Lint::EmptyList | Lint::ListWidened { .. }) => "list-widened",
            Self::Entry(Lint::ApprovalIgnored) => "approval-ignored",
            Self::Entry(Lint::LiteralSecret) => "literal-secret",
            Self::OverridesCard | Self::OverridesCardInAdapter => "overrides-card",
            Self::LeftBehind(_) | Self::CopiedFromPlainPi => "left-behind",
            Self::Unreadable(_) | Self::NotStrictJson => "unreadable",
            Self::AdapterLooksElsewhere(_) => "not-read",
            Self::ToolOriginErased | Self::ImportsCodex => "blocks-all-calls",
            Self::Stale(_) => "stale",
            Self::Drift(CardReport { status: Some(Status::Conflict), .. }) => "conflict",
            Self::Drift(CardReport { status: Some(Status::Drift(Drift::Widened)), .. }) => "drift-widened",
            Self::Drift(_) => "drift",
            Self::DockerDown => "docker-down",
            Self::KeyMissing(_) => "key-missing",
            Self::NoBackupFolder => "no-backup-folder",
            Self::DamagedCard(_) => "card-damaged",
            Self::CommandHeld => "command-held",
        }
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Entry(lint) => lint.to_string(),
            Self::OverridesCard => tr!("It overrides the card of the same name in a lower scope, so the card's limits may not hold."),
            Self::OverridesCardInAdapter => tr!("pi-mcp-adapter lays this entry over the card of the same name, so the card's limits may not hold. Remove it from that file."),
            Self::LeftBehind(folder) => tr!("Only plain Pi reads it there. piagent now reads {}.", folder.display()),
            Self::CopiedFromPlainPi => tr!("mcpdesk keeps this card current in plain Pi's file. piagent reads this copy, which does not follow the card. Remove it from that file first."),
            Self::Unreadable(error) => error.fault.to_string(),
            Self::NotStrictJson => tr!("The file has a comment, a trailing comma or a byte order mark, so Claude Code and piagent cannot read it. Remove those."),
            Self::AdapterLooksElsewhere(path) => tr!("pi-mcp-adapter ignores XDG_CONFIG_HOME and reads {} instead. Link that to this file.", path.display()),
            Self::ToolOriginErased => tr!("toolPrefix is \"none\" while directTools is on, so piagent blocks every call. Remove one of the two."),
            Self::ImportsCodex => tr!("The file imports a Codex config, which piagent cannot read, so it blocks every call. Remove the import."),
            Self::Stale(Some(error)) => tr!("Out of date: {}", error.fault),
            Self::Stale(None) => tr!("The file is behind the cards."),
            Self::Drift(card) => card.explanation(),
            Self::KeyMissing(fault) => fault.to_string(),
            Self::NoBackupFolder => tr!("The backup folder is gone, so no backup is made. Bring it back, or choose another."),
            Self::DamagedCard(error) => error.to_string(),
            Self::CommandHeld => tr!("Its command came from a file, and the administrator has not yet agreed to run it. They do so by testing the card."),
            Self::DockerDown => tr!("Docker is installed, but does not answer. Start it."),
        })
    }
}

/// Where the servers that the gateway starts are not fully shut in.
pub enum Gap {
    FilesReadable,
    NoNewFolders,
    SharedFolder(PathBuf),
    ReadOnlyFolder(PathBuf),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::FilesReadable => tr!("This system cannot shut in the servers that the gateway starts. They can read its database, call log and backups, and each other's environment. Run a server that reads files or runs commands under another account, and give its card an address."),
            Self::NoNewFolders => tr!("This account may make no namespaces, so the gateway shuts its servers in with Landlock alone. They cannot make new files directly in the folders above the database and the backups."),
            Self::ReadOnlyFolder(folder) => tr!(
                "The backups share {} with other files. To keep them hidden, the gateway lets its servers make no new file directly in that folder. Use a folder of its own.",
                folder.display()
            ),
            Self::SharedFolder(folder) => tr!("The gateway keeps files in {}, where its servers work too. They can read those that appear there after they have started. Use a folder of its own.", folder.display()),
        })
    }
}
