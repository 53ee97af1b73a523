//! Assistants' files: where they are, what an entry looks like, and how ours are merged into them.

pub mod approvals;
mod backups;
mod document;
mod entry;
mod file;
mod guard_line;
mod layers;
mod lint;
pub mod mask;
mod merge;
mod own_keys;
pub mod pi_extension;
mod readers;
mod reading;
mod state;

pub use backups::{Backups, hex_digest};
pub use document::{Document, Edit};
pub use entry::{Entry, Obstacle, Route, variables_for_secrets};
pub use file::{FileError, FileFault, Snapshot, Staged};
pub use guard_line::{GuardLine, GuardLineError};
pub use layers::{Layers, Listed};
pub use lint::{Lint, lint};
pub use merge::{Drift, Force, Merge, Status, carry_over, gives_no_more, is_switched_off, merge, switched};
pub use readers::{Readers, scope_file};
pub use reading::{Reach, Reading};
pub use state::{State, StateReader, variables_in};
