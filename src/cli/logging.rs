//! Where the guard and the gateway tell the operator what goes wrong. Standard output belongs to the protocol.

use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

/// An assistant that never reads the lines holds nothing up: past a backlog they are dropped. Dropping the guard writes the last.
pub fn log_to_standard_error() -> WorkerGuard {
    const BACKLOG: usize = 1024;
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(BACKLOG).finish(std::io::stderr());
    let lines = fmt::layer().with_writer(writer).without_time().with_level(false).with_target(false);
    // A library's events may hold a header, or an address with a key in it.
    let only_ours = Targets::new().with_target("mcpdesk", Level::INFO);
    _ = tracing_subscriber::registry().with(lines).with(only_ours).try_init();
    guard
}
