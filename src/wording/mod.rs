//! How the facts of the lower layers read, in a language that the caller names. The front ends share these words.

pub mod access;
pub mod card;
mod catalog;
pub mod cause;
pub mod clients;
pub mod company;
pub mod desk;
pub mod files;
pub mod gateway;
pub mod imports;
pub mod piagent;
mod roster;
pub mod store;
mod system;
pub mod text;

pub use catalog::{Localized, current_language, set_language};
