//! Geçmiş: on a card's tab and on its own screen.

use std::cell::RefCell;

use tr::tr;

use super::app::{List, bind};
use super::grid::{Record, badge, column, number_column, text};
use super::view::{CardForm, HistoryForm, Page, Tone};
use super::{App, dialogs};
use crate::card::text::printable;
use crate::company::history::{Event, EventAction, ListHistory};
use crate::company::restore::{RestoreCard, RestoredCard};
use crate::desk;
use crate::desk::{Desk, Outcome};
use crate::store::SubjectKind;
use crate::wording::company::{event_lines, notices_of_restore};
use crate::wording::text::local_time;
use crate::wording::{Localized, current_language};

const MOST_SHOWN: usize = 5000;

#[derive(Default)]
pub struct State(RefCell<Vec<Event>>);

pub fn bind(app: &App) {
    app.global::<HistoryForm>().set_grid(List::History as i32);
    bind!(app, HistoryForm.on_restore, |app| restore(app));
}

pub fn render(app: &App) {
    let is_of_card = app.page() == Page::Card;
    let request = match app.card.borrow().id() {
        _ if !is_of_card => Some(ListHistory { card: None, most: MOST_SHOWN }),
        Some(card) => Some(ListHistory { card: Some(card), most: MOST_SHOWN }),
        // A card that is not saved yet has no history.
        None => None,
    };
    let read = move |desk: &Desk| {
        let events = request.and_then(|request| desk.request(&request).ok()).unwrap_or_default();
        (events.iter().map(record).collect(), events)
    };
    app.read(read, move |app, (records, events): (Vec<Record>, Vec<Event>)| {
        let by = |event: &Event| format!("{}, {}", event.actor, local_time(event.at));
        let info = match (events.last(), events.first()) {
            (Some(first), Some(last)) if is_of_card => {
                tr!("Record info – added: {} · last changed: {}", by(first), by(last))
            }
            _ => String::new(),
        };
        app.global::<CardForm>().set_record_info(info.into());
        app.history.0.replace(events);
        let columns = vec![
            number_column(tr!("Version"), 76.0),
            column(tr!("Time"), 168.0),
            column(tr!("Changed by"), 110.0),
            column(tr!("Kind"), 84.0),
            column(tr!("Record"), 160.0),
            column(tr!("Action"), 110.0),
            column(tr!("Changes"), 200.0),
        ];
        app.change_grid(List::History, |grid| grid.fill(columns, records));
    });
}

fn record(event: &Event) -> Record {
    let tone = match event.action {
        EventAction::Added => Tone::Good,
        EventAction::Changed => Tone::Accent,
        EventAction::Deleted => Tone::Danger,
    };
    let changes = if event.action == EventAction::Changed {
        event_lines(event, current_language()).join(" · ")
    } else {
        String::new()
    };
    let cells = [
        text(event.number),
        text(local_time(event.at)),
        text(&event.actor),
        text(event.kind.localized()),
        text(&event.label),
        badge(event.action.localized(), tone),
        text(changes),
    ];
    Record::new(event.number, true, cells)
}

fn focused(app: &App) -> Option<Event> {
    let number = app.grid(List::History).focused()?.parse::<i64>().ok()?;
    app.history.0.borrow().iter().find(|event| event.number == number).cloned()
}

pub fn show_detail(app: &App) {
    let (form, event) = (app.global::<HistoryForm>(), focused(app));
    form.set_can_restore(event.as_ref().is_some_and(|event| event.kind == SubjectKind::Card));
    form.set_detail(event.map(|event| event_lines(&event, current_language()).join("\n")).unwrap_or_default().into());
}

fn restore(app: &App) {
    let Some(Event { number, label, .. }) = focused(app).filter(|event| event.kind == SubjectKind::Card) else {
        return;
    };
    app.leave_then(move |app| review_restore(app, number, label));
}

fn review_restore(app: &App, version: i64, code: String) {
    let question = tr!(
        "The card {} goes back to version {}, with the access that it gave then. This is recorded too, and can be undone.",
        code,
        version
    );
    let conclude = move |app: &App, result: desk::Result<Outcome<RestoredCard>>| {
        if result.is_ok() && app.page() == Page::Card {
            app.show(Page::Servers);
        }
        let notices =
            result.as_ref().map(|outcome| notices_of_restore(&outcome.value, current_language())).unwrap_or_default();
        app.conclude(&tr!("Restored the card {} to version {}.", code, version), result);
        if !notices.is_empty() {
            dialogs::tell(app, &code, &notices.join("\n"));
        }
    };
    app.review(
        move |desk, mode| desk.apply(&RestoreCard { version }, mode),
        conclude,
        move |app, changes, apply| {
            let text = format!("{question}\n\n{}", printable(&changes.join("\n")));
            dialogs::ask(app, &tr!("Restore this version"), text.trim_end(), &tr!("Restore"), apply);
        },
    );
}
