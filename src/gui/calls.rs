//! The gateway's call log.

use slint::{ModelRc, SharedString, VecModel};
use tr::tr;

use super::App;
use super::app::{List, index};
use super::grid::{Record, badge, column, number_column, text};
use super::view::{GatewayForm, Tone};
use crate::card::Word;
use crate::card::text::printable;
use crate::desk::{CallFilter, Desk, Ending, LoggedCall, local_time};

const MOST_SHOWN: usize = 10_000;
const REASON: usize = 7;

fn record((at, call): (usize, &LoggedCall)) -> Record {
    let tone = match call.outcome {
        Ending::Done => Tone::Good,
        Ending::Denied => Tone::Danger,
        Ending::Asked | Ending::Cancelled => Tone::Muted,
        _ => Tone::Warning,
    };
    let cells = [
        text(local_time(call.at)),
        text(&call.user),
        text(&call.server),
        text(printable(&call.tool)),
        text(call.decision.label()),
        badge(call.outcome.label(), tone),
        text(call.duration.as_millis()),
        text(&call.reason),
    ];
    Record::new(at, true, cells)
}

pub fn render(app: &App) {
    let form = app.global::<GatewayForm>();
    let outcomes = [tr!("All")].into_iter().chain(Ending::ALL.iter().map(|ending| ending.label()));
    form.set_outcomes(ModelRc::new(outcomes.map(SharedString::from).collect::<VecModel<_>>()));
    let filter =
        CallFilter { outcome: Ending::ALL.get(index(form.get_outcome() - 1)).copied(), ..CallFilter::default() };
    let read =
        move |desk: &Desk| desk.calls(&filter, MOST_SHOWN).map(|calls| calls.iter().enumerate().map(record).collect());
    app.read(read, |app, records| {
        let columns = vec![
            column(tr!("Time"), 160.0),
            column(tr!("User"), 100.0),
            column(tr!("Server"), 110.0),
            column(tr!("Tool"), 140.0),
            column(tr!("Decision"), 80.0),
            column(tr!("Outcome"), 125.0),
            number_column("ms".to_owned(), 55.0),
            column(tr!("Reason"), 160.0),
        ];
        let records = records.map_err(|error| app.set_status(error, Tone::Danger)).unwrap_or_default();
        app.change_grid(List::Calls, |grid| grid.fill(columns, records));
    });
}

pub fn show_detail(app: &App) {
    app.global::<GatewayForm>().set_call_detail(app.grid(List::Calls).current_cell(REASON).unwrap_or_default());
}
