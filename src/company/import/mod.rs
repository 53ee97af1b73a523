//! Importing people from a table or a directory, and the kind of report that every import gives.

mod directory;
mod people;
mod renames;
mod shapes;
mod sync;

pub use directory::{DirectoryReading, DirectorySettings, ReadDirectory, ReadDirectorySettings, SyncUsers};
pub use people::{ImportUsers, PeopleNote, PeopleRemark, PeopleReport};
use serde::{Deserialize, Serialize};
pub use shapes::ListTableShapes;
pub use sync::MatchBy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImportAction {
    Add,
    Change,
    Skip,
    /// It is skipped for a fault in its source.
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportItem<Source, Remark> {
    pub action: ImportAction,
    pub name: String,
    pub source: Source,
    pub reasons: Vec<Remark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportReport<Source, Remark, Note> {
    pub items: Vec<ImportItem<Source, Remark>>,
    pub notes: Vec<Note>,
}

impl<Source, Remark, Note> ImportReport<Source, Remark, Note> {
    pub fn count(&self, action: ImportAction) -> usize {
        self.items.iter().filter(|item| item.action == action).count()
    }
}
