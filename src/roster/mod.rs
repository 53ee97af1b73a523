//! People as a company already has them: in a table, or in its directory.

mod assignment;
mod columns;
mod directory;
mod entries;
mod entry;
mod error;
pub mod groups;
mod rows;
pub mod sheet;
mod states;
mod table;

use std::collections::HashSet;

pub use assignment::{ColumnName, ColumnUse, PreviewColumn, TableOptions, TablePreview, TableShape, column_letters};
pub use directory::{Directory, DirectoryError};
pub use error::{CellFault, RosterError, Shortfall};
pub use rows::UserTable;
use serde::{Deserialize, Serialize};

use crate::card::Name;

/// What the source does not say is `None`, and stays as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Person {
    pub login: Name,
    /// The directory's own id for the account, which outlives a rename.
    pub guid: Option<String>,
    pub full_name: Option<String>,
    pub groups: Option<Vec<Name>>,
    pub active: Option<bool>,
    pub source: RosterSource,
}

/// No two people have the same login.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Roster {
    pub people: Vec<Person>,
    /// Every group that the source knows.
    pub groups: HashSet<Name>,
    /// What a directory says about each of them, and about its other groups.
    pub directory_groups: Vec<DirectoryGroup>,
    pub notes: Vec<RosterNote>,
    /// For a table whose columns were assigned by hand.
    pub shape: Option<TableShape>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DirectoryGroup {
    pub name: Name,
    pub guid: Option<String>,
}

/// Where a person or a group was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RosterSource {
    Row(usize),
    /// A distinguished name.
    Entry(String),
    Directory,
    GoneFromDirectory,
    /// A group that nobody is in.
    Unplaced,
}

/// What was passed over, or read in a way that the administrator should know of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RosterNote {
    RowPassedOver(usize),
    GarbledNames(usize),
    UnjoinedGroups,
    RememberedColumns,
    UnreadColumns(Vec<String>),
    /// The directory does not show whether these accounts are disabled.
    StatesHidden(Vec<String>),
    Unnamed(Vec<String>),
    OnOtherServers(Vec<String>),
}
