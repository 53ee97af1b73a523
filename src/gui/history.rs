//! Geçmiş: on its own screen, and on the card of a server, a user or a group.

use std::ops::Range;

use tr::tr;

use super::grid::{Record, badge, column, number, number_column, text, time};
use super::lists::List;
use super::pager::{PagedList, by_date, by_label};
use super::review::Review;
use super::view::{Action, HistoryForm, Page as Screen, Tone};
use super::{App, pager, person};
use crate::card::Word;
use crate::card::text::printable;
use crate::company::history::{CountHistory, Event, EventAction, ListHistory};
use crate::company::restore::{RestoreCard, RestoredCard};
use crate::desk::{self, Desk};
use crate::store::{HistoryColumn, HistoryScope, Match, Page, Search, SubjectKind};
use crate::wording::company::{event_label, event_lines, notices_of_restore};
use crate::wording::{Localized, current_language};

const LABEL: usize = 4;

impl PagedList for HistoryScope {
    type Column = HistoryColumn;
    const COLUMNS: &[HistoryColumn] = &[
        HistoryColumn::Number,
        HistoryColumn::Time,
        HistoryColumn::Actor,
        HistoryColumn::Kind,
        HistoryColumn::Label,
        HistoryColumn::Action,
        HistoryColumn::Values,
    ];

    fn matches(column: HistoryColumn, word: &str) -> Vec<Match<HistoryColumn>> {
        match column {
            HistoryColumn::Number => vec![Match::OneOf(column, vec![word.to_owned()])],
            HistoryColumn::Time => by_date(column, word),
            HistoryColumn::Kind => by_label::<_, SubjectKind>(column, word),
            HistoryColumn::Action => by_label::<_, EventAction>(column, word),
            HistoryColumn::Actor | HistoryColumn::Label | HistoryColumn::Values => {
                vec![Match::Contains(column, word.to_owned())]
            }
        }
    }

    fn is_searched(_: HistoryColumn) -> bool {
        true
    }

    fn page(&self, desk: &Desk, search: Search<HistoryColumn>, rows: Range<usize>) -> desk::Result<Page<Record>> {
        Ok(desk.request(&ListHistory { scope: *self, search, rows })?.map(|event| record(&event)))
    }

    fn count(&self, desk: &Desk, search: Search<HistoryColumn>) -> desk::Result<usize> {
        desk.request(&CountHistory { scope: *self, search })
    }
}

/// It is keyed by its kind and its number.
fn record(event: &Event) -> Record {
    let tone = match event.action {
        EventAction::Added => Tone::Good,
        EventAction::Changed => Tone::Accent,
        EventAction::Deleted => Tone::Danger,
    };
    let lines = event_lines(event, current_language());
    let cells = [
        number(event.number),
        time(event.at),
        text(&event.actor),
        text(event.kind.localized()),
        text(event_label(event, current_language())),
        badge(event.action.localized(), tone),
        text(if event.action == EventAction::Changed { lines.join(" · ") } else { String::new() }),
    ];
    Record::new(format!("{} {}", event.kind.word(), event.number), true, cells).with_detail(lines.join("\n"))
}

fn parse_key(key: &str) -> Option<(SubjectKind, i64)> {
    let (kind, number) = key.split_once(' ')?;
    Some((SubjectKind::from_word(kind)?, number.parse().ok()?))
}

fn list(app: &App) -> List {
    if app.page() == Screen::History { List::History } else { List::OwnHistory }
}

pub fn render(app: &App) {
    let (form, list) = (app.global::<HistoryForm>(), list(app));
    form.set_grid(list as i32);
    let scope = match app.page() {
        Screen::Card => app.card.borrow().id().map(|card| HistoryScope::Of(SubjectKind::Card, card.0)),
        Screen::Person => person::history_scope(app),
        _ if form.get_shows_all() => Some(HistoryScope::Everything),
        _ => Some(HistoryScope::Definitions),
    };
    let columns = vec![
        number_column(tr!("Version"), 76.0),
        column(tr!("Time"), 160.0),
        column(tr!("Changed by"), 110.0),
        column(tr!("Kind"), 84.0),
        column(tr!("Record"), 160.0),
        column(tr!("Action"), 110.0),
        column(tr!("Changes"), 200.0),
    ];
    app.change_grid(list, |grid| grid.set_columns(columns));
    // What is not saved yet has no history.
    if let Some(scope) = scope {
        pager::show(app, list, scope);
    }
}

/// The one selected row, if it is a card's.
fn version_to_restore(app: &App) -> Option<(i64, String)> {
    let grid = app.grid(list(app));
    let record = grid.current_record().filter(|record| grid.selection() == [record.key.clone()])?;
    let (_, number) = parse_key(&record.key).filter(|(kind, _)| *kind == SubjectKind::Card)?;
    Some((number, record.text(LABEL).to_owned()))
}

/// `None` unless each selected row is read, and is a card's or a user's.
fn numbers_to_undo(app: &App) -> Option<Vec<i64>> {
    let grid = app.grid(list(app));
    let selected = grid.selection().into_iter().filter_map(|key| parse_key(&key));
    let numbers: Vec<_> = selected
        .filter(|(kind, _)| matches!(kind, SubjectKind::Card | SubjectKind::User))
        .map(|(_, number)| number)
        .collect();
    (!numbers.is_empty() && numbers.len() == grid.selected_count()).then_some(numbers)
}

pub fn show_detail(app: &App) {
    let (form, record) = (app.global::<HistoryForm>(), app.grid(list(app)).current_record());
    form.set_can_restore(version_to_restore(app).is_some());
    form.set_can_undo(numbers_to_undo(app).is_some());
    form.set_detail(printable(&record.map(|record| record.detail).unwrap_or_default()).as_ref().into());
}

pub fn act(app: &App, action: Action) {
    match (action, version_to_restore(app), numbers_to_undo(app)) {
        (Action::Restore, Some((version, code)), _) => app.leave_then(move |app| restore(app, version, code)),
        (Action::Alternative, _, Some(numbers)) => app.undo(numbers),
        _ => {}
    }
}

fn restore(app: &App, version: i64, code: String) {
    let question = tr!(
        "The card {} goes back to version {}, with the access that it gave then. This is recorded too, and can be undone.",
        code,
        version
    );
    let review = Review::asking(&tr!("Restore this version"), &question, &tr!("Restore"))
        .noting(|restored: &RestoredCard| notices_of_restore(restored, current_language()));
    app.apply_after_review(RestoreCard { version }, review, move |app, result| {
        if result.is_ok() && app.page() == Screen::Card {
            app.show(Screen::Servers);
        }
        app.conclude_undoably(&tr!("Restored the card {} to version {}.", code, version), result);
    });
}
