//! What the doctor can find.

use std::path::PathBuf;

use crate::card::VaultError;
use crate::clients::{Drift, Status};
use crate::company;
use crate::desk::files::CardReport;
use crate::desk::piagent::PiagentTrouble;
use crate::file::FileError;

pub enum Trouble {
    Piagent(PiagentTrouble),
    Stale(Option<FileError>),
    Drift(CardReport),
    DockerDown,
    KeyMissing(VaultError),
    KeyOutdated,
    NoBackupFolder,
    DamagedCard(company::Error),
    CommandHeld,
}

impl Trouble {
    /// A word for scripts, which is never translated.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Piagent(trouble) => trouble.word(),
            Self::Stale(_) => "stale",
            Self::Drift(CardReport { status: Some(Status::Conflict), .. }) => "conflict",
            Self::Drift(CardReport { status: Some(Status::Drift(Drift::Widened)), .. }) => "drift-widened",
            Self::Drift(_) => "drift",
            Self::DockerDown => "docker-down",
            Self::KeyMissing(_) => "key-missing",
            Self::KeyOutdated => "key-outdated",
            Self::NoBackupFolder => "no-backup-folder",
            Self::DamagedCard(_) => "card-damaged",
            Self::CommandHeld => "command-held",
        }
    }
}

/// Where the servers that the gateway starts are not fully shut in.
pub enum Gap {
    FilesReadable,
    NoNewFolders,
    SharedFolder(PathBuf),
    ReadOnlyFolder(PathBuf),
}
