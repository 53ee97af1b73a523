//! Testing the connections of the selected cards, with the results in one table.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::oneshot;
use tr::tr;

use super::dialogs::Table;
use super::grid::{Record, badge, column, text};
use super::view::Tone;
use super::{App, dialogs};
use crate::card::{CardId, Draft};
use crate::company::tools::KeepTools;
use crate::desk::connection_test::ConnectionTest;
use crate::desk::{self, Desk};
use crate::gateway::{Probe, ProbeError};
use crate::machine::wait_for;
use crate::progress::Progress;
use crate::store::StoredCard;
use crate::wording::Localized;

const AT_ONCE: usize = 4;

pub fn run(app: &App, ids: Vec<CardId>) {
    let data = app.data();
    let test_all = move |desk: &Desk| {
        let cards: Vec<_> = ids.iter().filter_map(|id| data.card(*id)).collect();
        let tests: Vec<_> =
            cards.iter().map(|stored| desk.test_of_draft(&Draft::from(&stored.card), Some(stored.id))).collect();
        let found = run_side_by_side(&tests, &desk.progress());
        cards
            .into_iter()
            .zip(tests)
            .zip(found)
            .map(|((stored, test), found)| record(desk, stored, test, found))
            .collect()
    };
    app.read_while_busy(test_all, |app, records| {
        let columns = vec![column(tr!("Server"), 150.0), column(tr!("Outcome"), 120.0), column(tr!("Detail"), 900.0)];
        dialogs::show_table(
            app,
            dialogs::question(&tr!("Test the connection"), "", ""),
            Table { columns, records },
            None,
            |_| {},
        );
    });
}

type Found = Option<Result<Probe, ProbeError>>;

/// `None` for a test that was not run. Cancelling `progress` ends them all.
fn run_side_by_side(tests: &[desk::Result<ConnectionTest>], progress: &Progress) -> Vec<Found> {
    progress.begin(tests.len());
    let mut found: Vec<Found> = tests.iter().map(|_| None).collect();
    let (keep_running, cancels): (Vec<_>, Vec<_>) = tests.iter().map(|_| oneshot::channel()).unzip();
    let queue = Mutex::new(tests.iter().zip(cancels).zip(&mut found));
    let next = || queue.lock().ok()?.next();
    let work = || {
        while let Some(((test, cancel), found)) = next().filter(|_| progress.check().is_ok()) {
            *found = test.as_ref().ok().filter(|test| test.needs_consent.is_none()).map(|test| test.run(cancel));
            _ = progress.step();
        }
    };
    std::thread::scope(|scope| {
        let workers = [(); AT_ONCE].map(|()| scope.spawn(work));
        while !wait_for(Duration::from_secs(1), || {
            progress.check().is_err() || workers.iter().all(|worker| worker.is_finished())
        }) {}
        drop(keep_running);
    });
    found
}

fn record(desk: &Desk, stored: &StoredCard, test: desk::Result<ConnectionTest>, found: Found) -> Record {
    let (failed, not_run) = (badge(tr!("Failed"), Tone::Danger), badge(tr!("Not tested"), Tone::Muted));
    let (state, detail) = match (test, found) {
        (Err(error), _) => (failed, error.localized()),
        (_, Some(Ok(probe))) => match desk.request(&KeepTools { card: stored.id, tools: probe.tools.clone() }) {
            Ok(()) => (badge(tr!("Connected"), Tone::Good), probe.localized()),
            Err(error) => (failed, error.localized()),
        },
        (Ok(test), None) if test.needs_consent.is_some() => (
            not_run,
            tr!("Its command came from a preset or a file. Test it on its card, which shows the command first."),
        ),
        (_, None | Some(Err(ProbeError::Cancelled))) => (not_run, String::new()),
        (_, Some(Err(error))) => (failed, error.localized()),
    };
    Record::new(stored.id.0, true, [text(&stored.card.code), state, text(detail)])
}
