//! The files that follow the cards: which of them a change bears on, what each should become, and what became of it.

mod access;
mod offer;
mod place;
mod plan;
mod report;
mod work;
mod writing;

pub(super) use access::with_files;
pub(super) use offer::Offer;
pub use place::PROGRAM;
pub(super) use place::{FilePlace, real_path};
pub(super) use plan::{Intent, Plan, Planner, entry_changes};
pub use report::{CardReport, FileNote, FileReport, FileUser, LeftOut};
pub(super) use work::FileWork;
