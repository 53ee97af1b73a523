//! MCP on the wire. Messages travel as raw JSON, and are rebuilt only where a limit requires it.

mod approval;
mod catalog;
mod guard;
mod lines;
mod log;
mod mirror;
mod probe;
mod prompt;
mod relay;
mod sample;
mod stdio;
mod upstream;
mod wire;

pub use guard::{GuardError, run_guard};
pub use probe::{Probe, ProbeError, probe};
pub use prompt::{ALLOWED, Prompter, Question};
pub use relay::{Outbox, Relay};
pub use sample::Sample;
pub use upstream::Outgoing;

/// The most bytes in one message.
const MESSAGE_LIMIT: usize = 64 << 20;
