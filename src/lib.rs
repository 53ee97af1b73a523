//! mcpdesk: MCP servers defined on cards, with who may use which tool, exported to assistants and enforced.
//!
//! Imports point down only; `docs/architecture.md` has the map.

pub mod access;
pub mod card;
pub mod cli;
pub mod clients;
pub mod company;
pub mod desk;
pub mod file;
pub mod gateway;
#[cfg(feature = "gui")]
pub mod gui;
pub mod i18n;
pub mod json;
pub mod machine;
pub mod progress;
pub mod roster;
pub mod secrets;
pub mod server;
pub mod store;
pub mod system;
pub mod trust;
pub mod wording;
