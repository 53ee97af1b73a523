//! People as a company already has them: in a table, or in its directory.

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

pub use directory::{Directory, DirectoryError};
pub use error::{CellFault, RosterError};
pub use rows::read_file;

use crate::card::Name;

/// What the source does not say is `None`, and stays as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Person {
    pub login: Name,
    /// The directory's own id for the account, which outlives a rename.
    pub guid: Option<String>,
    pub full_name: Option<String>,
    pub groups: Option<Vec<Name>>,
    pub active: Option<bool>,
    /// The row, or the entry's place in the directory.
    pub source: String,
}

/// No two people have the same login.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    pub people: Vec<Person>,
    /// Every group that the source knows.
    pub groups: HashSet<Name>,
    /// What a directory says about each of them, and about its other groups.
    pub directory_groups: Vec<DirectoryGroup>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct DirectoryGroup {
    pub name: Name,
    pub guid: Option<String>,
}
