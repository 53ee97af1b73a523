//! Assistants' files: where they are, what an entry looks like, and how ours are merged into them.

pub mod approvals;
mod backups;
mod document;
mod entry;
mod file;
mod guard_line;
pub mod mask;
mod merge;
mod own_keys;
mod readers;

pub use backups::Backups;
pub use document::{Document, Edit};
pub use entry::{Entry, Obstacle, Route, variables_for_secrets};
pub use file::{FileError, FileFault, Snapshot, Staged};
pub use guard_line::{GuardLine, GuardLineError};
pub use merge::{Drift, Force, Merge, Status, merge};
pub use readers::{Readers, scope_file};
