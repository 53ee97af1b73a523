//! MCP on the wire. Messages travel as raw JSON, and are rebuilt only where a limit requires it.

mod approval;
mod backoff;
mod catalog;
mod client;
mod confinement;
mod definition;
mod guard;
mod hub;
mod lines;
mod log;
mod mirror;
mod network;
mod oauth;
mod paging;
mod probe;
mod prompt;
mod relay;
mod sample;
mod serve;
mod stdio;
mod upstream;
mod wire;

pub use confinement::{Confinement, Means};
pub use guard::{GuardError, run_guard};
pub use hub::Principal;
pub use oauth::{Login, SignInError, log_in};
pub use probe::{Probe, ProbeError, probe};
pub use prompt::{ALLOWED, Prompter, Question};
pub use relay::{Delivery, Outbox, Relay};
pub use sample::Sample;
pub use serve::{HttpOptions, Presence, Serve, ServeError, serve_http, serve_stdio};
pub use upstream::Outgoing;

/// The most bytes in one message.
const MESSAGE_LIMIT: usize = 64 << 20;
