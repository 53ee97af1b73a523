//! What became of a file, and of each card in it.

use std::fmt;
use std::path::PathBuf;

use similar::TextDiff;

use super::Intent;
use crate::access::{ChangeKind, Reason, ToolSet};
use crate::card::{CardId, Name, VariableName};
use crate::clients::mask::masked_text;
use crate::clients::{Drift, FileFault, FileKind, Obstacle, Route, Status};
use crate::store::Target;
use crate::system::System;

#[derive(Clone)]
pub struct FileReport {
    pub path: PathBuf,
    pub kind: FileKind,
    pub user: FileUser,
    /// Asked for by name, rather than following another change.
    pub requested: bool,
    /// The cards that the request was about.
    pub subjects: Vec<CardId>,
    pub modified: bool,
    /// Why the file could not be brought up to date. It stays stale until it can.
    pub failure: Option<FileFault>,
    pub cards: Vec<CardReport>,
    pub notes: Vec<FileNote>,
    /// What the file's user gains and loses, by server.
    pub access_changes: Vec<(ChangeKind, String, ToolSet)>,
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

#[derive(Clone, Debug, PartialEq)]
pub enum FileUser {
    Anyone,
    User(Name),
    UnknownLogin(Name),
    Deleted,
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
pub enum FileNote {
    Launcher(String),
    KeyAsVariable { name: String, variable: VariableName },
    VariableNotPassed { name: String, variable: VariableName },

    NotStrictJson,
    NeedsApproval(Vec<String>),
    ApprovalVoided(String),
}

impl FileReport {
    pub(in crate::desk) fn new(target: &Target, user: FileUser, intent: Option<&Intent>) -> Self {
        Self {
            path: target.path.clone(),
            kind: FileKind::of_target(target),
            user,
            requested: intent.is_some(),
            subjects: intent.and_then(|intent| intent.cards.clone()).unwrap_or_default(),
            modified: false,
            failure: None,
            cards: Vec::new(),
            notes: Vec::new(),
            access_changes: Vec::new(),
            before: String::new(),
            after: None,
        }
    }

    pub(in crate::desk) fn set_texts(&mut self, before: Option<&str>, after: Option<String>, modified: bool) {
        (self.before, self.after, self.modified) = (before.unwrap_or_default().to_owned(), after, modified);
    }

    /// `None` removes the file.
    pub(in crate::desk) fn new_text(&self) -> Option<&str> {
        self.after.as_deref()
    }

    pub(in crate::desk) fn fail(&mut self, fault: FileFault) {
        self.modified = false;
        self.failure = Some(fault);
        self.notes.clear();
        for card in &mut self.cards {
            card.status = None;
        }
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

    pub fn has_drift(&self) -> bool {
        self.cards.iter().any(|card| matches!(card.status, Some(Status::Drift(_))))
    }

    /// Whether the file, once written, is exactly what the cards give.
    pub fn is_faithful(&self) -> bool {
        self.failure.is_none() && !self.cards.iter().any(CardReport::needs_attention)
    }

    /// `mcpdesk export` for this file, with these flags.
    pub fn command(&self, flags: &str) -> String {
        format!("mcpdesk export {flags} --out {}", System::CURRENT.shell_word(&self.path.to_string_lossy()))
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
}

impl FileNote {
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
