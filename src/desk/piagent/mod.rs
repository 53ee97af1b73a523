//! All that is particular to piagent: how it layers its four files, its servers' states, its approvals and its extension.

mod approvals;
mod checks;
mod decisions;
mod extension;
mod inventory;
mod layers;
mod server;
mod state;

pub use approvals::{ApprovalState, digest};
pub use checks::PiagentTrouble;
pub(super) use checks::findings;
pub use decisions::{ApprovalChoice, Decided};
pub(super) use decisions::{Unapproved, apply_rules_to_import, unapproved};
pub use inventory::Inventory;
pub(super) use inventory::ambiguous;
pub use server::{Location, Origin, Precedence, Server};
pub use state::State;
