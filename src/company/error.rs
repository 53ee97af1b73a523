//! Why a request or an operation was refused. When one is, nothing has changed.

use std::path::PathBuf;

use derive_more::From;
use serde::{Deserialize, Serialize};

use crate::card::tools::TickError;
use crate::card::{Code, Field, FieldValue, Name, Problem, VaultError, Who};
use crate::progress::Cancelled;
use crate::roster::{DirectoryError, RosterError};
use crate::store::{SqlFault, StoreError};

#[derive(Debug, From, Serialize, Deserialize)]
pub enum Error {
    Invalid(Vec<Problem>),
    NoSuchCard {
        code: String,
        suggestion: Option<String>,
    },
    CardOfOtherProject {
        code: Code,
        project: PathBuf,
    },
    NoSuchWho {
        who: Who,
        suggestion: Option<String>,
    },
    NoSuchFolder(PathBuf),
    NamedOnCards {
        who: Who,
        cards: Vec<Code>,
    },
    BuiltInGroup,
    ChangedMeanwhile(Vec<Difference>),
    DeletedMeanwhile,
    DamagedCard {
        code: Code,
        cause: SqlFault,
    },
    NoEarlierVersion(String),
    NoSuchVersion(i64),
    NoActiveUser,
    InactiveUser(Name),
    NoSuchToken(i64),
    #[from]
    Cancelled(Cancelled),
    #[from]
    Roster(RosterError),
    #[from]
    Directory(DirectoryError),
    #[from]
    Keyring(VaultError),
    #[from]
    Store(StoreError),
    CardExists(Code),
    KeyForLocalServer,
    NoRowFor(Who),
    NoSuchParameter(String),
    #[from]
    Tick(TickError),
    /// The change to this record is not of a kind that can be undone.
    CannotUndo(String),
    ChangedSince(String),
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Invalid(vec![problem])
    }
}

/// A field whose saved value is not the one that was about to be saved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub field: Field,
    pub saved: FieldValue,
    pub yours: FieldValue,
}
