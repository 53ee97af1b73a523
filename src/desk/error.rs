//! Why something on this computer was refused. When it is, nothing has changed.

use std::path::PathBuf;

use derive_more::From;

use super::piagent::Location;
use crate::card::{Client, Problem, Scope};
use crate::company;
use crate::file::FileError;
use crate::gateway::GatewayError;
use crate::progress::Cancelled;
use crate::store::StoreError;

#[derive(Debug, From)]
pub enum Error {
    #[from]
    Company(company::Error),
    NoSuchTarget(PathBuf),
    NameTaken {
        code: String,
        path: PathBuf,
    },
    NotInScope {
        name: String,
        scope: Location,
    },
    InSeveralScopes {
        name: String,
        scopes: Vec<&'static str>,
    },
    InOtherFiles {
        name: String,
        files: Vec<PathBuf>,
    },
    Imported {
        name: String,
        kind: &'static str,
        file: PathBuf,
    },
    NeedsNoApproval(String),
    ChangedSinceShown(String),
    NoSuchPreset {
        name: String,
        suggestion: Option<String>,
    },
    CannotTake(String),
    NothingToUndo(PathBuf),
    ChangedSinceWrite(PathBuf),
    UndoWouldWiden(String),
    ForeignExtension(PathBuf),
    NotApproved(String),
    CannotTest(String),
    NoSuchScope {
        client: Client,
        scope: Scope,
    },
    OtherClientsFile(PathBuf),
    BadGateway,
    GatewayFailed(String),
    BackupExists(PathBuf),
    #[from]
    Gateway(GatewayError),
    NotAdoptable,
    #[from]
    File(FileError),
}

impl Error {
    /// What is wrong with typed fields, if that is the cause.
    pub fn problems(&self) -> Option<&[Problem]> {
        match self {
            Self::Company(company::Error::Invalid(problems)) => Some(problems),
            _ => None,
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Company(error.into())
    }
}

impl From<Problem> for Error {
    fn from(error: Problem) -> Self {
        Self::Company(error.into())
    }
}

impl From<Cancelled> for Error {
    fn from(error: Cancelled) -> Self {
        Self::Company(error.into())
    }
}
