//! Geçmiş: on a card's tab and on its own screen.

use std::cell::RefCell;

use tr::tr;

use super::app::{List, bind};
use super::grid::{Record, badge, column, number_column, text};
use super::view::{CardForm, HistoryForm, Page, Tone};
use super::{App, dialogs};
use crate::card::text::printable;
use crate::desk::{self, Deed, Event, Outcome, RestoredCard, SubjectKind, local_time};

const MOST_SHOWN: usize = 5000;

#[derive(Default)]
pub struct State(RefCell<Vec<Event>>);

pub fn bind(app: &App) {
    app.global::<HistoryForm>().set_grid(List::History as i32);
    bind!(app, HistoryForm.on_restore, |app| restore(app));
}

pub fn render(app: &App) {
    let card = (app.page() == Page::Card).then(|| app.card.borrow().id());
    let read = move |desk: &crate::desk::Desk| {
        let events =
            if card == Some(None) { Vec::new() } else { desk.history(card.flatten(), MOST_SHOWN).unwrap_or_default() };
        (events.iter().map(record).collect(), events)
    };
    app.read(read, move |app, (records, events): (Vec<Record>, Vec<Event>)| {
        let by = |event: &Event| format!("{}, {}", event.actor, local_time(event.at));
        let info = events
            .last()
            .zip(events.first())
            .filter(|_| card.is_some())
            .map(|(first, last)| tr!("Record info – added: {} · last changed: {}", by(first), by(last)));
        app.global::<CardForm>().set_record_info(info.unwrap_or_default().into());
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
    let tone = match event.deed {
        Deed::Added => Tone::Good,
        Deed::Changed => Tone::Accent,
        Deed::Deleted => Tone::Danger,
    };
    let changes = if event.deed == Deed::Changed { event.lines().join(" · ") } else { String::new() };
    let cells = [
        text(event.number),
        text(local_time(event.at)),
        text(&event.actor),
        text(event.kind_label()),
        text(&event.label),
        badge(event.deed_label(), tone),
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
    form.set_detail(event.map(|event| event.lines().join("\n")).unwrap_or_default().into());
}

fn restore(app: &App) {
    let Some(Event { number, label, .. }) = focused(app).filter(|event| event.kind == SubjectKind::Card) else {
        return;
    };
    app.leave_then(move |app| {
        let question = tr!("The card {} goes back to version {}, with the access that it gave then. This is recorded too, and can be undone.", label, number);
        let conclude = move |app: &App, result: desk::Result<Outcome<RestoredCard>>| {
            if result.is_ok() && app.page() == Page::Card {
                app.show(Page::Servers);
            }
            let notices = result.as_ref().map(|outcome| outcome.value.notices()).unwrap_or_default();
            app.conclude(&tr!("Restored the card {} to version {}.", label, number), result);
            if !notices.is_empty() {
                dialogs::tell(app, &label, &notices.join("\n"));
            }
        };
        app.review(move |desk, mode| desk.restore(number, mode), conclude, move |app, shifts, apply| {
            let text = format!("{question}\n\n{}", printable(&shifts.join("\n")));
            dialogs::ask(app, &tr!("Restore this version"), text.trim_end(), &tr!("Restore"), apply);
        });
    });
}
