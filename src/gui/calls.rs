//! The gateway's call log: whole, or of one user or group.

use std::ops::Range;

use tr::tr;

use super::app::{index, strings};
use super::grid::{Record, badge, column, count, number_column, text, time};
use super::lists::List;
use super::pager::{PagedList, by_date, by_label};
use super::view::{CallsForm, Page as Screen, Tone};
use super::{App, pager, person};
use crate::access::Decision;
use crate::card::text::printable;
use crate::card::{Who, Word};
use crate::company::calls::{CallFilter, CountCalls, ListCalls};
use crate::desk::{self, Desk};
use crate::store::{CallColumn, CallOutcome, LoggedCall, Match, Page, Search};
use crate::wording::store::call_reason;
use crate::wording::{Localized, current_language};

struct Calls {
    who: Option<Who>,
    outcome: Option<CallOutcome>,
}

impl Calls {
    fn filter(&self, mut search: Search<CallColumn>) -> CallFilter {
        search.terms.extend(
            self.outcome.map(|outcome| vec![Match::OneOf(CallColumn::Outcome, vec![outcome.word().to_owned()])]),
        );
        CallFilter { who: self.who.clone(), server: None, search }
    }
}

impl PagedList for Calls {
    type Column = CallColumn;
    const COLUMNS: &[CallColumn] = &[
        CallColumn::Time,
        CallColumn::User,
        CallColumn::Server,
        CallColumn::Tool,
        CallColumn::Decision,
        CallColumn::Outcome,
        CallColumn::Milliseconds,
        CallColumn::Reason,
    ];

    fn matches(column: CallColumn, word: &str) -> Vec<Match<CallColumn>> {
        match column {
            CallColumn::Time => by_date(column, word),
            CallColumn::Decision => by_label::<_, Decision>(column, word),
            CallColumn::Outcome => by_label::<_, CallOutcome>(column, word),
            _ => vec![Match::Contains(column, word.to_owned())],
        }
    }

    fn is_searched(column: CallColumn) -> bool {
        column != CallColumn::Milliseconds
    }

    fn page(&self, desk: &Desk, search: Search<CallColumn>, rows: Range<usize>) -> desk::Result<Page<Record>> {
        Ok(desk.request(&ListCalls { filter: self.filter(search), rows })?.map(record))
    }

    fn count(&self, desk: &Desk, search: Search<CallColumn>) -> desk::Result<usize> {
        desk.request(&CountCalls(self.filter(search)))
    }
}

fn record(call: LoggedCall) -> Record {
    let tone = match call.outcome {
        CallOutcome::Done => Tone::Good,
        CallOutcome::Denied => Tone::Danger,
        CallOutcome::Asked | CallOutcome::Cancelled => Tone::Muted,
        _ => Tone::Warning,
    };
    let reason = call_reason(&call, current_language());
    let cells = [
        time(call.at),
        text(call.user),
        text(call.server),
        text(call.tool),
        text(call.decision.localized()),
        badge(call.outcome.localized(), tone),
        count(usize::try_from(call.duration.as_millis()).unwrap_or(usize::MAX)),
        text(&reason),
    ];
    Record::new("", true, cells).with_detail(reason)
}

fn list(app: &App) -> List {
    if app.page() == Screen::Person { List::OwnCalls } else { List::Calls }
}

pub fn render(app: &App) {
    let (form, list) = (app.global::<CallsForm>(), list(app));
    form.set_grid(list as i32);
    form.set_outcomes(strings([tr!("All")].into_iter().chain(CallOutcome::ALL.iter().map(Localized::localized))));
    app.grid(list).set_columns(vec![
        column(tr!("Time"), 160.0),
        column(tr!("User"), 100.0),
        column(tr!("Server"), 110.0),
        column(tr!("Tool"), 140.0),
        column(tr!("Decision"), 80.0),
        column(tr!("Outcome"), 125.0),
        number_column("ms".to_owned(), 60.0),
        column(tr!("Reason"), 160.0),
    ]);
    let outcome = CallOutcome::ALL.get(index(form.get_outcome() - 1)).copied();
    pager::show(app, list, Calls { who: person::who(app), outcome });
}

pub fn show_detail(app: &App) {
    let detail = app.grid(list(app)).current_record().map(|record| record.detail).unwrap_or_default();
    app.global::<CallsForm>().set_detail(printable(&detail).as_ref().into());
}
