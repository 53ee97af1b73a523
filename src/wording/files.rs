//! What became of an exported file, and of each card in it.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog::say;
use super::text::{each, list};
use crate::card::text::join;
use crate::clients::{Drift, Route, Status};
use crate::desk::files::{CardReport, FileNote, FileReport, FileUser, LeftOut, PROGRAM};
use crate::i18n::{Language, Localize};

pub fn route_label(card: &CardReport, language: Language) -> String {
    match (&card.route, card.status) {
        (_, Some(Status::Conflict)) => say!(language, "conflict"),
        (_, Some(Status::Drift(_))) => say!(language, "drift"),
        (Ok(Route::Direct), _) => say!(language, "direct"),
        (Ok(Route::Gateway), _) => say!(language, "gateway"),
        (Ok(Route::Guarded(_)), _) => say!(language, "guarded"),
        (Err(_), _) => say!(language, "left out"),
    }
}

impl Localize for CardReport {
    fn localize(&self, language: Language) -> String {
        match (&self.route, self.status) {
            (_, Some(Status::Conflict)) => say!(
                language,
                "The file has an entry of this name that mcpdesk did not write. Rename the card, or remove that entry."
            ),
            (_, Some(Status::Drift(Drift::Removed))) => {
                say!(language, "The entry was removed by hand, and stays out until you overwrite hand edits.")
            }
            (_, Some(Status::Drift(Drift::Edited))) => {
                say!(language, "The entry was edited by hand, and stays so until you overwrite hand edits.")
            }
            (_, Some(Status::Drift(Drift::Widened))) => {
                say!(
                    language,
                    "The entry was edited by hand and may give more than the card does. Overwrite hand edits."
                )
            }
            (_, Some(Status::Narrowed)) => {
                say!(language, "The entry was edited by hand, and is rewritten because the card now gives less.")
            }
            (Ok(Route::Direct), _) => say!(language, "The assistant connects by itself."),
            (Ok(Route::Gateway), _) => {
                say!(language, "The gateway decides on every call. The user's token is read from MCPDESK_TOKEN.")
            }
            (Ok(Route::Guarded(obstacles)), _) => {
                say!(language, "Goes through the guard because of {}.", list(obstacles, ", ", language))
            }
            (Err(cause), _) => cause.localize(language),
        }
    }
}

impl Localize for FileUser {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Anyone => say!(language, "anyone (only cards open to all)"),
            Self::User(name) => name.to_string(),
            Self::UnknownLogin(name) => say!(language, "{} (not a user; only cards open to all)", name),
            Self::Deleted => say!(language, "a deleted user"),
        }
    }
}

impl Localize for FileNote {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Launcher(command) if command == PROGRAM => {
                say!(language, "Guarded entries start mcpdesk, which must be on PATH where the file is used.")
            }
            Self::Launcher(command) => say!(language, "mcpdesk is not on PATH, so guarded entries start {}", command),
            Self::KeyAsVariable { name, variable } => say!(
                language,
                "The key of {} stays in this keyring. Where the file is used, set the variable {} to it.",
                name,
                variable
            ),
            Self::VariableNotPassed { name, variable } => say!(
                language,
                "{} needs the variable {}, which this assistant's file cannot hand over. On Windows, save it with setx. Elsewhere, type the key on the card.",
                name,
                variable
            ),
            Self::NotStrictJson => say!(
                language,
                "The file has a comment or a trailing comma. It is kept, but some assistants cannot read such a file."
            ),
            Self::NeedsApproval(names) => {
                say!(
                    language,
                    "piagent uses a repository's server only once it is approved: {}",
                    join(names.iter().map(|name| format!("mcpdesk approve {name}")), "; ")
                )
            }
            Self::ApprovalVoided(name) => say!(
                language,
                "{} changed, so its approval in piagent no longer holds: {}",
                name,
                format!("mcpdesk approve {name}")
            ),
        }
    }
}

/// What someone should read about this file, even after a change that was not about it.
pub fn file_warnings(file: &FileReport, language: Language) -> Vec<String> {
    let mut warnings = Vec::from_iter(stale_message(file, language));
    for card in &file.cards {
        if card.needs_attention() || card.status == Some(Status::Narrowed) {
            warnings.push(format!("{} ({}): {}", card.name, file.path.display(), card.localize(language)));
        }
    }
    warnings.extend(each(file.notes.iter().filter(|note| matches!(note, FileNote::ApprovalVoided(_))), language));
    warnings
}

pub fn stale_message(file: &FileReport, language: Language) -> Option<String> {
    let error = file.failure.clone()?.at(&file.path);
    Some(say!(language, "Out of date: {}", error))
}

/// For the files of many users at once: how many there are, each note once, and why each card is left out of how many.
pub fn remarks_on_many(files: &[FileReport], language: Language) -> Vec<String> {
    let mut left_out: BTreeMap<_, usize> = BTreeMap::new();
    for card in files.iter().flat_map(|file| &file.cards).filter(|card| card.route.is_err()) {
        *left_out.entry((&card.name, card.localize(language))).or_default() += 1;
    }
    let mut remarks = Vec::new();
    for ((name, reason), count) in left_out {
        remarks.push(say!(language, "{} is left out of {} of the files. {}", name, count, reason));
    }
    let empty = files.iter().filter(|file| file.cards.iter().all(|card| card.route.is_err())).count();
    if empty > 0 {
        remarks.push(say!(language, "Files with no server, since no card gives their user one: {}.", empty));
    }
    remarks.extend(BTreeSet::from_iter(each(files.iter().flat_map(|file| &file.notes), language)));
    remarks.extend(files.iter().flat_map(|file| file_warnings(file, language)));
    remarks.push(say!(
        language,
        "Files: {}. With changes: {}.",
        files.len(),
        files.iter().filter(|file| file.modified).count()
    ));
    remarks
}

impl Localize for LeftOut {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Denied(reasons) => list(reasons, " ", language),
            Self::OtherProject(project) => say!(language, "The card belongs to the project {}.", project.display()),
            Self::NeedsGuard(obstacles) => {
                say!(
                    language,
                    "Without the guard, some assistant that reads this file would not keep {}.",
                    list(obstacles, ", ", language)
                )
            }
            Self::NeedsVariables(names) => say!(
                language,
                "This assistant passes no variable to a server, so {} would not arrive. Type the value on the card and export for yourself, or export on Windows, where the guard reads what setx has saved.",
                list(names, ", ", language)
            ),
            Self::TooLong => {
                say!(
                    language,
                    "Its limits make a command line longer than this system can start. Allow fewer tools, or export it through the gateway."
                )
            }
            Self::TakenOut => say!(language, "The card was deleted or taken out of this file."),
        }
    }
}
