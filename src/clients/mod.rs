//! Assistants' files: where they are, what an entry looks like, and how ours are merged into them.

pub mod approvals;
mod backups;
mod dialect;
mod document;
mod entry;

mod glance;
mod guard_line;
mod json_text;
mod layers;
mod lint;
pub mod mask;
mod merge;
mod obstacle;
mod opencode;
mod outline;
mod own_keys;
pub mod pi_extension;
mod places;
pub mod reading;
pub mod source;
mod state;
mod toml_text;

pub use crate::file::{FileError, FileFault, LARGEST_MIB, Snapshot, Staged, read_bytes};
pub use backups::{Backups, hex_digest};
pub use dialect::Dialect;
pub use document::{Document, Edit};
pub use entry::{Entry, Route, variables_for_secrets};
pub use glance::Glance;
pub use guard_line::{GuardLine, GuardLineError};
pub use layers::{Layers, Listed};
pub use lint::{Lint, lint};
pub use merge::{Drift, Force, Merge, Status, carry_over, gives_no_more, is_switched_off, limits_in, merge, switched};
pub use obstacle::Obstacle;
pub use outline::Excerpt;
pub use places::{Kind, pi_folder, plain_pi_file, scope_file};
pub use reading::Reading;
pub use state::{State, StateReader};
