//! What became of a file and of each card in it, in words that both front ends use.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use similar::TextDiff;
use tr::tr;

use super::plan::Intent;
use crate::access::{Reason, Shift, ToolSet};
use crate::card::text::join;
use crate::card::{CardId, Name, VariableName};
use crate::clients::mask::masked_text;
use crate::clients::{Drift, FileFault, Kind, Obstacle, Route, Status};
use crate::store::Target;
use crate::system::System;

#[derive(Clone)]
pub struct FileReport {
    pub path: PathBuf,
    pub kind: Kind,
    pub whose: Whose,
    /// Asked for by name, rather than following another change.
    pub requested: bool,
    /// The cards that the request was about.
    pub subjects: Vec<CardId>,
    pub modified: bool,
    /// Why the file could not be brought up to date. It stays stale until it can.
    pub failure: Option<FileFault>,
    pub cards: Vec<CardReport>,
    pub notes: Vec<Note>,
    /// What the file's user gains and loses, by server.
    pub shifts: Vec<(Shift, String, ToolSet)>,
    /// These may hold other people's secrets, so they leave only masked.
    before: String,
    after: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CardReport {
    pub id: CardId,
    pub name: String,
    pub route: Result<Route, LeftOut>,
    /// `None` when the card neither is nor was in the file, or the file cannot be read.
    pub status: Option<Status>,
}

/// For the files of many users at once: how many there are, each note once, and why each card is left out of how many.
pub fn remarks_on_many(files: &[FileReport]) -> Vec<String> {
    let mut left_out: BTreeMap<_, usize> = BTreeMap::new();
    for card in files.iter().flat_map(|file| &file.cards).filter(|card| card.route.is_err()) {
        *left_out.entry((&card.name, card.explanation())).or_default() += 1;
    }
    let left_out = left_out
        .into_iter()
        .map(|((name, reason), count)| tr!("{} is left out of {} of the files. {}", name, count, reason));
    let notes: BTreeSet<_> = files.iter().flat_map(|file| &file.notes).map(Note::to_string).collect();
    let summary = tr!("Files: {}. With changes: {}.", files.len(), files.iter().filter(|file| file.modified).count());
    let empty = files.iter().filter(|file| file.cards.iter().all(|card| card.route.is_err())).count();
    let empty = (empty > 0).then(|| tr!("Files with no server, since no card gives their user one: {}.", empty));
    left_out.chain(empty).chain(notes).chain(files.iter().flat_map(FileReport::warnings)).chain([summary]).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub enum Whose {
    Anyone,
    User(Name),
    UnknownLogin(Name),
    DeletedUser,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LeftOut {
    Denied(Vec<Reason>),
    OtherProject(PathBuf),
    NeedsGuard(Vec<Obstacle>),
    NeedsVariables(Vec<VariableName>),
    TooLong,
    TakenOut,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    Launcher(String),
    KeyAsVariable { name: String, variable: VariableName },
    VariableNotPassed { name: String, variable: VariableName },

    NotStrictJson,
    NeedsApproval(Vec<String>),
    ApprovalVoided(String),
}

impl FileReport {
    pub(super) fn new(target: &Target, whose: Whose, intent: Option<&Intent>) -> Self {
        Self {
            path: target.path.clone(),
            kind: super::exports::kind_of(target),
            whose,
            requested: intent.is_some(),
            subjects: intent.and_then(|intent| intent.cards.clone()).unwrap_or_default(),
            modified: false,
            failure: None,
            cards: Vec::new(),
            notes: Vec::new(),
            shifts: Vec::new(),
            before: String::new(),
            after: None,
        }
    }

    pub(super) fn set_texts(&mut self, before: Option<&str>, after: Option<String>, modified: bool) {
        (self.before, self.after, self.modified) = (before.unwrap_or_default().to_owned(), after, modified);
    }

    /// `None` removes the file.
    pub(super) fn new_text(&self) -> Option<&str> {
        self.after.as_deref()
    }

    pub(super) fn fail(&mut self, fault: FileFault) {
        self.modified = false;
        self.failure = Some(fault);
        self.notes.clear();
        self.cards.iter_mut().for_each(|card| card.status = None);
    }

    /// The whole new file with the removed lines among it, each line marked `+`, `-` or with a space.
    pub fn preview(&self) -> Vec<(char, String)> {
        let dialect = self.kind.dialect();
        let (before, after) =
            (masked_text(&self.before, dialect), masked_text(self.new_text().unwrap_or_default(), dialect));
        let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&before, &after);
        let mark = |tag| match tag {
            similar::ChangeTag::Equal => ' ',
            similar::ChangeTag::Delete => '-',
            similar::ChangeTag::Insert => '+',
        };
        diff.iter_all_changes().map(|line| (mark(line.tag()), line.value().trim_end().to_owned())).collect()
    }

    /// Whether the file may give more than the cards do.
    pub fn is_unsafe(&self) -> bool {
        self.failure.is_some() || self.cards.iter().any(|card| card.status == Some(Status::Drift(Drift::Widened)))
    }

    /// Whether the file, once written, is exactly what the cards give.
    pub fn is_faithful(&self) -> bool {
        self.failure.is_none() && !self.cards.iter().any(CardReport::needs_attention)
    }

    /// What someone should read about this file, even after a change that was not about it.
    pub fn warnings(&self) -> Vec<String> {
        let cards = self.cards.iter().filter(|card| card.needs_attention() || card.status == Some(Status::Narrowed));
        let cards = cards.map(|card| format!("{} ({}): {}", card.name, self.path.display(), card.explanation()));
        let voided = self.notes.iter().filter(|note| matches!(note, Note::ApprovalVoided(_))).map(Note::to_string);
        self.stale_message().into_iter().chain(cards).chain(voided).collect()
    }

    /// `mcpdesk export` for this file, with these flags.
    pub fn command(&self, flags: &str) -> String {
        format!("mcpdesk export {flags} --out {}", System::CURRENT.shell_word(&self.path.to_string_lossy()))
    }

    pub fn stale_message(&self) -> Option<String> {
        self.failure.as_ref().map(|fault| tr!("Out of date: {}", fault.clone().at(&self.path)))
    }
}

impl fmt::Debug for FileReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, modified, failure, cards, notes, .. } = self;
        f.debug_tuple("FileReport").field(path).field(modified).field(failure).field(cards).field(notes).finish()
    }
}

impl CardReport {
    pub fn needs_attention(&self) -> bool {
        matches!(self.status, Some(Status::Drift(_) | Status::Conflict))
    }

    /// Never translated.
    pub fn route_word(&self) -> &'static str {
        match self.route {
            Ok(Route::Direct) => "direct",
            Ok(Route::Gateway) => "gateway",
            Ok(Route::Guarded(_)) => "guarded",
            Err(_) => "left-out",
        }
    }

    /// Never translated.
    pub fn status_word(&self) -> Option<&'static str> {
        Some(match self.status? {
            Status::Current => "current",
            Status::Added => "added",
            Status::Updated => "updated",
            Status::Removed => "removed",
            Status::Narrowed => "narrowed",
            Status::Drift(Drift::Removed) => "drift-removed",
            Status::Drift(Drift::Edited) => "drift-edited",
            Status::Drift(Drift::Widened) => "drift-widened",
            Status::Conflict => "conflict",
        })
    }

    pub fn route_label(&self) -> String {
        match (&self.route, self.status) {
            (_, Some(Status::Conflict)) => tr!("conflict"),
            (_, Some(Status::Drift(_))) => tr!("drift"),
            (Ok(Route::Direct), _) => tr!("direct"),
            (Ok(Route::Gateway), _) => tr!("gateway"),
            (Ok(Route::Guarded(_)), _) => tr!("guarded"),
            (Err(_), _) => tr!("left out"),
        }
    }

    pub fn explanation(&self) -> String {
        match (&self.route, self.status) {
            (_, Some(Status::Conflict)) => tr!(
                "The file has an entry of this name that mcpdesk did not write. Rename the card, or remove that entry."
            ),
            (_, Some(Status::Drift(Drift::Removed))) => {
                tr!("The entry was removed by hand, and stays out until you overwrite hand edits.")
            }
            (_, Some(Status::Drift(Drift::Edited))) => {
                tr!("The entry was edited by hand, and stays so until you overwrite hand edits.")
            }
            (_, Some(Status::Drift(Drift::Widened))) => {
                tr!("The entry was edited by hand and may give more than the card does. Overwrite hand edits.")
            }
            (_, Some(Status::Narrowed)) => {
                tr!("The entry was edited by hand, and is rewritten because the card now gives less.")
            }
            (Ok(Route::Direct), _) => tr!("The assistant connects by itself."),
            (Ok(Route::Gateway), _) => {
                tr!("The gateway decides on every call. The user's token is read from MCPDESK_TOKEN.")
            }
            (Ok(Route::Guarded(obstacles)), _) => tr!("Goes through the guard because of {}.", join(obstacles, ", ")),
            (Err(LeftOut::Denied(reasons)), _) => join(reasons, " "),
            (Err(LeftOut::OtherProject(project)), _) => tr!("The card belongs to the project {}.", project.display()),
            (Err(LeftOut::NeedsGuard(obstacles)), _) => {
                tr!("Without the guard, some assistant that reads this file would not keep {}.", join(obstacles, ", "))
            }
            (Err(LeftOut::NeedsVariables(names)), _) => tr!(
                "This assistant passes no variable to a server, so {} would not arrive. Type the value on the card and export for yourself, or export on Windows, where the guard reads what setx has saved.",
                join(names, ", ")
            ),
            (Err(LeftOut::TooLong), _) => {
                tr!(
                    "Its limits make a command line longer than this system can start. Allow fewer tools, or export it through the gateway."
                )
            }
            (Err(LeftOut::TakenOut), _) => tr!("The card was deleted or taken out of this file."),
        }
    }
}

impl fmt::Display for Whose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Anyone => tr!("anyone (only cards open to all)"),
            Self::User(name) => name.to_string(),
            Self::UnknownLogin(name) => tr!("{} (not a user; only cards open to all)", name),
            Self::DeletedUser => tr!("a deleted user"),
        })
    }
}

impl Note {
    /// Whether it comes from this change, rather than holding for the file all along.
    pub fn is_news(&self) -> bool {
        matches!(
            self,
            Self::KeyAsVariable { .. }
                | Self::VariableNotPassed { .. }
                | Self::NeedsApproval(_)
                | Self::ApprovalVoided(_)
        )
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Launcher(command) if command == super::exports::PROGRAM => {
                tr!("Guarded entries start mcpdesk, which must be on PATH where the file is used.")
            }
            Self::Launcher(command) => tr!("mcpdesk is not on PATH, so guarded entries start {}", command),
            Self::KeyAsVariable { name, variable } => tr!("The key of {} stays in this keyring. Where the file is used, set the variable {} to it.", name, variable),
            Self::VariableNotPassed { name, variable } => tr!("{} needs the variable {}, which this assistant's file cannot hand over. On Windows, save it with setx. Elsewhere, type the key on the card.", name, variable),
            Self::NotStrictJson => tr!("The file has a comment or a trailing comma. It is kept, but some assistants cannot read such a file."),
            Self::NeedsApproval(names) => {
                tr!("piagent uses a repository's server only once it is approved: {}", join(names.iter().map(|name| format!("mcpdesk approve {name}")), "; "))
            }
            Self::ApprovalVoided(name) => tr!("{} changed, so its approval in piagent no longer holds: {}", name, format!("mcpdesk approve {name}")),
        })
    }
}
