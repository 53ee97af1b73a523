//! Telling what a change did to the exported files.

use std::path::Path;

use serde_json::{Value, json};
use tr::tr;

use super::{Context, Reply};
use crate::access::Reach;
use crate::card::Word;
use crate::clients::Status;
use crate::company::AccessChange;
use crate::desk::files::{CardReport, FileNote, FileReport};
use crate::desk::{Mode, Outcome};
use crate::file::FileFault;
use crate::store::StoreError;
use crate::wording::access::access_lines;
use crate::wording::files::{route_label, stale_message};
use crate::wording::text::each;
use crate::wording::{Localized, current_language};

/// The reply of a command that writes: its own summary and JSON fields, then each file.
pub fn changed<T>(context: &Context, outcome: &Outcome<T>, summary: String, fields: Value) -> Reply {
    let lines = || {
        let did_something = outcome.effects.changed || outcome.files.iter().any(|file| file.modified || file.requested);
        let mut lines = vec![if did_something { summary } else { tr!("Nothing changed.") }];
        lines.extend(outcome.files.iter().flat_map(|file| describe(file, context.mode, false)));
        lines
    };
    with_files(context, outcome, lines, fields)
}

/// After the command's own lines come who gains and loses, and whether it was a dry run.
pub fn with_files<T>(
    context: &Context,
    outcome: &Outcome<T>,
    lines: impl FnOnce() -> Vec<String>,
    mut fields: Value,
) -> Reply {
    let is_unsafe = outcome.files.iter().any(FileReport::is_unsafe);
    let lines = || {
        let mut lines = lines();
        lines.extend(access_lines(&outcome.effects, Some(&context.desk.machine().login), current_language()));
        lines.extend(dry_run_notice(context.mode));
        lines
    };
    let json = || {
        fields["gains"] = access_json(outcome, true);
        fields["losses"] = access_json(outcome, false);
        fields["ok"] = (!is_unsafe).into();
        fields["changed"] = outcome.effects.changed.into();
        fields["dry_run"] = (context.is_dry_run()).into();
        fields["files"] = outcome.files.iter().map(|file| to_json(file, context.mode)).collect();
        fields
    };
    let stale = outcome.files.iter().filter_map(|file| stale_message(file, current_language()));
    let no_backup = outcome.no_backup.as_ref().map(StoreError::localized);
    context.reply(lines, json).warn(stale).warn(no_backup).finding_if(is_unsafe)
}

pub fn file_line(path: &Path, modified: bool, mode: Mode) -> String {
    match (modified, mode) {
        (true, Mode::Apply) => tr!("File modified: {}", path.display()),
        (true, Mode::DryRun) => tr!("File to be modified: {}", path.display()),
        (false, _) => tr!("File unchanged: {}", path.display()),
    }
}

pub fn dry_run_notice(mode: Mode) -> Option<String> {
    (mode == Mode::DryRun).then(|| tr!("This was a dry run; nothing was changed."))
}

/// With `every_card`, also the cards whose entries are simply as they should be.
pub fn describe(file: &FileReport, mode: Mode, every_card: bool) -> Vec<String> {
    let is_news = |card: &&CardReport| {
        let left_out_just_now = file.subjects.contains(&card.id) && card.route.is_err();
        every_card
            || left_out_just_now
            || card.needs_attention()
            || matches!(card.status, Some(Status::Removed | Status::Narrowed))
    };
    let cards: Vec<_> = file
        .cards
        .iter()
        .filter(is_news)
        .map(|card| format!("  {}: {}. {}", card.name, route_label(card, current_language()), card.localized()))
        .collect();
    if !file.modified && (file.failure.is_some() || (!file.requested && cards.is_empty())) {
        return Vec::new();
    }
    let mut lines = vec![file_line(&file.path, file.modified, mode)];
    lines.extend(cards);
    lines.extend(file.notes.iter().filter(|note| file.requested || note.is_news()).map(FileNote::localized));
    if file.has_drift() {
        lines.push(tr!(
            "To overwrite the hand edits: {}\nTo take them into the cards: {}",
            file.command("--refresh --force"),
            file.command("--take")
        ));
    }
    if mode == Mode::DryRun && file.modified {
        lines.extend(diff(file));
    }
    lines
}

/// The changed lines, with a few around them.
fn diff(file: &FileReport) -> Vec<String> {
    const AROUND: usize = 3;
    let lines = file.preview();
    let is_near_change = |at: &usize| {
        lines[at.saturating_sub(AROUND)..lines.len().min(at + AROUND + 1)].iter().any(|(mark, _)| *mark != ' ')
    };
    (0..lines.len()).filter(is_near_change).map(|at| format!("{} {}", lines[at].0, lines[at].1)).collect()
}

/// The gains, or else the losses.
pub fn access_json<T>(outcome: &Outcome<T>, of_gains: bool) -> Value {
    let to_json = |change: &AccessChange| {
        let AccessChange { server, tools, reach, people, count, kind: _ } = change;
        json!({
            "server": server, "tools": tools.names, "except": tools.except, "reach": reach.as_ref().map(Reach::localized),
            "users": each(people, current_language()), "count": count,
        })
    };
    outcome.effects.access.iter().filter(|change| change.kind.is_gain() == of_gains).map(to_json).collect()
}

fn to_json(file: &FileReport, mode: Mode) -> Value {
    let card = |card: &CardReport| json!({ "name": card.name, "route": card.route_word(), "status": card.status_word(), "reason": card.localized() });
    let mut fields = json!({
        "path": file.path.to_string_lossy(),
        "client": file.kind.client.word(),
        "scope": file.kind.scope.word(),
        "modified": file.modified,
        "error": file.failure.as_ref().map(FileFault::localized),
        "servers": file.cards.iter().map(card).collect::<Value>(),
        "notes": each(&file.notes, current_language()),
    });
    if mode == Mode::DryRun {
        fields["diff"] = diff(file).into();
    }
    fields
}

pub fn written(file: &Path, mode: Mode) -> String {
    dry_run_notice(mode).unwrap_or_else(|| tr!("Written: {}", file.display()))
}
