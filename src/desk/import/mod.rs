//! Imports: of cards from assistants' files, and of people from a table or a directory. Each is one change, with one kind of report.

mod adoption;
mod cards;
mod configs;
mod directory;
mod people;
mod proposal;
mod renames;
mod sync;

pub use cards::CardImport;
pub use configs::{ConfigInput, Configs};
pub use directory::{DirectoryReading, DirectorySettings};
use serde::Serialize;
pub use sync::MatchBy;
use tr::tr;

use crate::card::words;

words! {
    /// A `Refused` one is skipped for a fault in its source.
    Step { Add = "add", Change = "change", Skip = "skip", Refused = "refused" }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Item {
    pub action: Step,
    pub name: String,
    /// The file, or the row in it.
    pub source: String,
    pub reasons: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ImportReport {
    pub items: Vec<Item>,
    pub notes: Vec<String>,
}

impl Step {
    pub fn label(self) -> String {
        match self {
            Self::Add => tr!("add"),
            Self::Change => tr!("change"),
            Self::Skip => tr!("skip"),
            Self::Refused => tr!("cannot import"),
        }
    }
}

impl ImportReport {
    pub fn count(&self, action: Step) -> usize {
        self.items.iter().filter(|item| item.action == action).count()
    }

    pub fn summary(&self) -> String {
        let [added, changed, skipped, refused] =
            [Step::Add, Step::Change, Step::Skip, Step::Refused].map(|action| self.count(action));
        tr!("New: {}. Changed: {}. Skipped: {}.", added, changed, skipped + refused)
    }
}
