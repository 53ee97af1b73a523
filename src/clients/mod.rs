//! Assistants' files: where they are, what an entry looks like, and how ours are merged into them.

mod backups;
mod dialect;
mod document;
mod entry;
mod guard_line;
mod json_text;
mod lint;
pub mod mask;
mod merge;
mod obstacle;
mod opencode;
mod own_keys;
mod places;
pub mod reading;
pub mod source;
mod summary;
mod toml_text;

pub use backups::{Backups, hex_digest};
pub use dialect::Dialect;
pub use document::{Document, Edit, SERVERS};
pub use entry::{Entry, Route, variables_for_secrets};
pub use guard_line::{GuardLine, GuardLineError};
pub use lint::{Lint, lint};
pub use merge::{Drift, Force, Merge, Status, carry_over, gives_no_more, is_switched_off, limits_in, merge, switched};
pub use obstacle::{Obstacle, has_folder};
pub use places::{FileKind, pi_folder, plain_pi_file, scope_file};
pub use reading::Reading;
pub use summary::EntrySummary;

pub use crate::file::{FileError, FileFault, LARGEST_MIB, Snapshot, Staged, read_bytes};
