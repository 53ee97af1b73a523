//! Asking the person at the terminal.

use std::io::{IsTerminal, stdin};

use crate::card::text::printable;

/// False where there is nobody to ask.
pub fn is_agreed(question: &str) -> bool {
    if !stdin().is_terminal() {
        return false;
    }
    eprint!("{} ", printable(question));
    stdin()
        .lines()
        .next()
        .is_some_and(|answer| answer.is_ok_and(|answer| answer.trim().starts_with(['y', 'Y', 'e', 'E'])))
}
