//! Asking the person at the terminal.

use std::io::{IsTerminal, stdin};

use tr::tr;

use super::Context;
use super::failure::Failure;
use crate::card::text::printable;
use crate::company::tools::ConsentToCommand;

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

pub fn get_consent_to_command(command: String, is_given: bool, context: &Context) -> Result<(), Failure> {
    let question = tr!("This command came from elsewhere, and will run with your rights:\n{}\nRun it? [y/N]", command);
    if is_given || is_agreed(&question) {
        context.request(&ConsentToCommand { command })
    } else {
        Err(Failure::NoConsent(command))
    }
}
