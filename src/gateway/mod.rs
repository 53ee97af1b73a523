//! MCP on the wire. Messages travel as raw JSON, and are rebuilt only where a limit requires it.

mod approval;
mod catalog;
mod guard;
mod lines;
mod log;
mod mirror;
mod relay;
mod stdio;
mod upstream;
mod wire;

pub use guard::{GuardError, run_guard};
pub use relay::{Outbox, Relay};
pub use upstream::Outgoing;

/// The most bytes in one message.
const MESSAGE_LIMIT: usize = 64 << 20;
