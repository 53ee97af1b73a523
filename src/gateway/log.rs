//! What the operator is told.

use crate::card::text::printable;
use crate::i18n::Language;

/// The line must already be cleared of secrets.
pub fn log(line: &str) {
    tracing::warn!("{}", printable(line));
}

/// What becomes of a server's standard error, and of what it writes that is no message.
#[derive(Clone, Copy)]
pub enum ServerOutput {
    Logged(Language),
    Dropped,
}
