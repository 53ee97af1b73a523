//! Reading the files that cards and users are imported from, and importing cards as one change.

mod adoption;
mod cards;
mod configs;
mod proposal;
mod users;

use std::path::PathBuf;

pub use cards::CardImport;
pub use configs::{ConfigInput, Configs};

use super::files::LeftOut;
use crate::card::{Field, VariableName};
use crate::clients::reading::{Remark, Unreadable};
use crate::company::import::ImportReport;
use crate::file::FileFault;

pub type CardsReport = ImportReport<ConfigSource, CardRemark, CardsNote>;

/// The file that an entry came from, or `-` for a snippet.
#[derive(Clone, Debug, PartialEq)]
pub struct ConfigSource(pub String);

/// About one entry.
#[derive(Clone, Debug)]
pub enum CardRemark {
    UnreadableFile(FileFault),
    Unreadable(Unreadable),
    WrittenByMcpdesk,
    FoundBefore,
    NamedThere(String),
    BelongsToProject(PathBuf),
    AlreadyTheSame,
    Differs(Vec<Field>),
    /// The card was edited here or came from elsewhere, and replacing was not asked for.
    DiffersAndKept(Vec<Field>),
    Reading(Remark),
    SecretToKeyring {
        place: String,
    },
    SecretAsVariable {
        place: String,
        variable: VariableName,
    },
    ListsShareNothing,
    Adopted,
    NotAdopted(AdoptionObstacle),
}

#[derive(Clone, Debug)]
pub enum AdoptionObstacle {
    OutsideOwnKey,
    SecretInUnknownKey,
    LeftOut(LeftOut),
}

/// About the import as a whole.
#[derive(Clone, Debug)]
pub enum CardsNote {
    NoServerIn(ConfigSource),
    NoFileFound,
    CardsAwaitUsers,
}
