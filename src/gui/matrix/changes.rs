//! Changing cells of the matrix, and saving what has gathered as one change.

use tr::tr;

use super::change_view;
use super::draft::CellName;
use crate::access::editing::{Toggle, Way};
use crate::card::CardId;
use crate::gui::dialogs::{self, Choose, Table};
use crate::gui::grid::{Record, column, text};
use crate::gui::review::Review;
use crate::gui::view::{Lookup, Shell, Tone};
use crate::gui::{App, card};
use crate::wording::text::list;
use crate::wording::{Localized, current_language};

pub fn has_changes(app: &App) -> bool {
    app.matrix.view.borrow().draft.change_count() > 0
}

pub fn discard(app: &App) {
    app.matrix.view.borrow_mut().draft.discard();
}

pub(super) fn toggle(app: &App) {
    let mut view = app.matrix.view.borrow_mut();
    let Some((subject, column)) = view.current().map(|(subject, column)| (subject, column.clone())) else { return };
    if app.global::<Shell>().get_busy() {
        return;
    }
    app.set_status("", Tone::Plain);
    let cell = view.draft.name_of(subject, &column);
    if view.draft.take_back(&cell) {
        drop(view);
        return change_view(app, |_| {});
    }
    let (toggle, (_, reasons)) = view.draft.with_cell(subject, &column, |cell, _| (cell.toggle(), cell.answer()));
    let title = format!("{} – {}", view.draft.title(subject), view.draft.column_title(&column));
    let card = view.draft.data.cards[column.card].id;
    drop(view);
    match toggle {
        Toggle::Direct(way) => change_view(app, |view| view.draft.add(cell, way)),
        Toggle::Choice(ways) => {
            offer(app, &title, ways, cell, card);
            app.global::<Lookup>().set_text(list(reasons, " ", current_language()).into());
        }
    }
}

fn offer(app: &App, title: &str, ways: Vec<Way>, cell: CellName, card: CardId) {
    let labels = ways.iter().map(Localized::localized).chain([tr!("Open the server's card")]);
    let records = labels.enumerate().map(|(at, label)| Record::new(at, true, [text(label)])).collect();
    let table = Table { columns: vec![column(tr!("How to change it"), 560.0)], records };
    dialogs::look_up(app, title, Choose::One, table, move |app, chosen| {
        match chosen.first().and_then(|at| ways.into_iter().nth(at.parse().ok()?)) {
            Some(way) => change_view(app, |view| view.draft.add(cell, way)),
            None => app.leave_then(move |app| card::open_users_of(app, card)),
        }
    });
}

pub fn save(app: &App) {
    if !has_changes(app) {
        return;
    }
    let operation = app.matrix.view.borrow().draft.operation();
    app.apply_after_review(operation, Review::default(), |app, result| {
        let is_saved = result.is_ok();
        app.conclude_undoably(&tr!("The access is saved."), result);
        if is_saved {
            discard(app);
            app.go_on();
        }
    });
}
