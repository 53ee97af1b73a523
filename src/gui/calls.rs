//! The gateway's call log.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use slint::{ModelRc, SharedString, VecModel};
use tr::tr;

use super::app::{List, index};
use super::grid::{Record, badge, column, number_column, text};
use super::view::{GatewayForm, GridColumn, Tone};
use super::{App, dialogs, spreadsheet};
use crate::card::Word;
use crate::card::text::printable;
use crate::company::calls::{CallPage, ListCalls};
use crate::desk;
use crate::desk::Desk;
use crate::roster::sheet::Sheet;
use crate::store::{CallFilter, CallOutcome, LoggedCall};
use crate::wording::Localized;
use crate::wording::text::local_time;

const MOST_SHOWN: usize = 10_000;
const REASON: usize = 7;

#[derive(Default)]
pub struct State {
    /// Counts the readings asked for, so that one that is already outdated stops.
    latest: Arc<AtomicUsize>,
}

fn record(at: usize, call: &LoggedCall) -> Record {
    let tone = match call.outcome {
        CallOutcome::Done => Tone::Good,
        CallOutcome::Denied => Tone::Danger,
        CallOutcome::Asked | CallOutcome::Cancelled => Tone::Muted,
        _ => Tone::Warning,
    };
    let cells = [
        text(local_time(call.at)),
        text(&call.user),
        text(&call.server),
        text(printable(&call.tool)),
        text(call.decision.localized()),
        badge(call.outcome.localized(), tone),
        text(call.duration.as_millis()),
        text(&call.reason),
    ];
    Record::new(at, true, cells)
}

pub fn render(app: &App) {
    let form = app.global::<GatewayForm>();
    let outcomes = [tr!("All")].into_iter().chain(CallOutcome::ALL.iter().map(|outcome| outcome.localized()));
    form.set_outcomes(ModelRc::new(outcomes.map(SharedString::from).collect::<VecModel<_>>()));
    read(app);
}

/// The search goes through the whole log, of which the grid holds only a part.
pub fn read(app: &App) {
    let (query, latest) = (Query::of(app), app.calls.latest.clone());
    let own = latest.fetch_add(1, Ordering::Relaxed) + 1;
    let is_outdated = move || latest.load(Ordering::Relaxed) != own;
    let job = move |desk: &Desk| {
        let found = query.run(desk, |found| found > MOST_SHOWN || is_outdated());
        (!is_outdated()).then_some(found)
    };
    app.read(job, |app, found| {
        let Some(found) = found else { return };
        let mut records = found.inspect_err(|error| app.show_error(error)).unwrap_or_default();
        let is_cut = records.len() > MOST_SHOWN;
        records.truncate(MOST_SHOWN);
        let notice = tr!(
            "Only the newest {} of these calls are listed. The search and Export to Excel cover the whole log.",
            MOST_SHOWN
        );
        app.global::<GatewayForm>().set_calls_notice(if is_cut { notice.into() } else { SharedString::new() });
        app.change_grid(List::Calls, |grid| grid.fill(columns(), records));
    });
}

/// Every call that matches, listed or not.
pub fn offer_spreadsheet(app: &App) {
    let query = Query::of(app);
    app.read_while_busy(
        move |desk| query.run(desk, |_| false),
        |app, found| match found {
            Ok(records) => {
                let columns = columns();
                let header = columns.iter().map(|column| column.title.to_string()).collect();
                let rows = Box::new(records.into_iter().map(move |record| record.sheet_row(&columns)));
                spreadsheet::offer(app, app.grid(List::Calls).name(), Sheet { header, rows });
            }
            Err(error) => dialogs::refusal(app, &error),
        },
    );
}

struct Query {
    filter: CallFilter,
    search: String,
}

impl Query {
    fn of(app: &App) -> Self {
        let outcome = CallOutcome::ALL.get(index(app.global::<GatewayForm>().get_outcome() - 1)).copied();
        Self { filter: CallFilter { outcome, ..CallFilter::default() }, search: app.grid(List::Calls).folded_search() }
    }

    /// `is_enough` gets how many have been found.
    fn run(&self, desk: &Desk, is_enough: impl Fn(usize) -> bool) -> desk::Result<Vec<Record>> {
        const PAGE: usize = 2000;
        let mut request = ListCalls { filter: self.filter.clone(), older_than: None, most: PAGE };
        let mut records = Vec::new();
        loop {
            let CallPage { calls, next } = desk.request(&request)?;
            for call in &calls {
                let record = record(records.len(), call);
                if record.has_words(&self.search) {
                    records.push(record);
                }
            }
            if next.is_none() || is_enough(records.len()) {
                return Ok(records);
            }
            request.older_than = next;
        }
    }
}

fn columns() -> Vec<GridColumn> {
    vec![
        column(tr!("Time"), 160.0),
        column(tr!("User"), 100.0),
        column(tr!("Server"), 110.0),
        column(tr!("Tool"), 140.0),
        column(tr!("Decision"), 80.0),
        column(tr!("Outcome"), 125.0),
        number_column("ms".to_owned(), 55.0),
        column(tr!("Reason"), 160.0),
    ]
}

pub fn show_detail(app: &App) {
    app.global::<GatewayForm>().set_call_detail(app.grid(List::Calls).current_cell(REASON).unwrap_or_default());
}
