//! MCP on the wire. Messages travel as raw JSON, and are rebuilt only where a limit requires it.

mod approval;
mod backoff;
mod catalog;
mod client;
mod confinement;
mod definition;
mod explanation;
mod guard;
pub mod hub;
pub mod lines;
mod log;
pub mod mirror;
mod network;
mod oauth;
mod paging;
mod probe;
mod prompt;
mod relay;
mod sample;
mod serve;
pub mod stdio;
mod trial;
mod upstream;
pub mod wire;

pub use client::Fault;
pub use confinement::{Confinement, Means};
pub use explanation::Explanation;
pub use guard::{GuardError, run_guard};
pub use hub::Principal;
pub use oauth::{Login, SignInError, log_in};
pub use paging::{MOST_TOOLS, TooManyTools};
pub use probe::{Probe, ProbeError, probe};
pub use prompt::{ALLOWED, Prompter, Question};
pub use relay::{Delivery, Outbox, Relay};
pub use sample::Sample;
pub use serve::{Capacity, Gateway, GatewayError, HttpOptions, Presence, Served, serve_stdio};
pub use trial::{TrialAnswer, TrialCall};
pub use upstream::{Outgoing, UpstreamError};

/// The most bytes in one message.
pub const MESSAGE_LIMIT: usize = 64 << 20;
