//! Before a change is saved: a table of who gains and who loses which tools.

use tr::tr;

use super::dialogs::{Alternative, Table};
use super::grid::{Record, badge, column, text};
use super::view::{Question, Tone};
use super::{App, dialogs};
use crate::card::Name;
use crate::card::text::{printable, turkish_order};
use crate::company::{AccessChange, Effects, Operation};
use crate::desk::{self, Desk, Mode, Outcome};
use crate::wording::access::review_notes;
use crate::wording::text::Count;
use crate::wording::{Localized, current_language};

/// How a change is put to the administrator. By default, only if it changes what other people get.
pub struct Review<T> {
    /// With a question, it is always asked.
    question: Option<Question>,
    alternative: Option<Alternative>,
    /// What to say under the table, from what the change would give.
    notes: fn(&T) -> Vec<String>,
}

impl<T> Default for Review<T> {
    fn default() -> Self {
        Self { question: None, alternative: None, notes: |_| Vec::new() }
    }
}

impl<T> Review<T> {
    pub fn asking(title: &str, text: &str, confirm: &str) -> Self {
        Self { question: Some(dialogs::question(title, text, confirm)), ..Self::default() }
    }

    pub fn or_else(self, alternative: Option<Alternative>) -> Self {
        Self { alternative, ..self }
    }

    pub fn noting(self, notes: fn(&T) -> Vec<String>) -> Self {
        Self { notes, ..self }
    }
}

/// One row for each person and change. Past a number that nobody reads, a change says how many more it touches.
fn records(effects: &Effects, own: &Name) -> Vec<Record> {
    const MOST_ROWS: usize = 20_000;
    const FEWEST_NAMED: usize = 10;
    let changes: Vec<_> = effects.access_of_others(Some(own)).collect();
    let is_short = changes.iter().map(|change| change.people.len()).sum::<usize>() <= MOST_ROWS;
    let most_named = if is_short { MOST_ROWS } else { (MOST_ROWS / changes.len()).max(FEWEST_NAMED) };
    let mut records = Vec::new();
    for AccessChange { kind, server, tools, reach, people, count } in changes {
        let tools = match reach {
            Some(reach) => format!("{} – {}", tools.localized(), reach.localized()),
            None => tools.localized(),
        };
        let what = [
            text(server),
            badge(kind.localized(), if kind.is_gain() { Tone::Warning } else { Tone::Muted }),
            text(tools),
        ];
        let mut names: Vec<_> = people.iter().take(most_named).map(Localized::localized).collect();
        if *count > names.len() {
            names.push(tr!("and {} more", Count(count - names.len()).localized()));
        }
        for name in names {
            records.push(Record::new(records.len(), true, [text(name)].into_iter().chain(what.clone())));
        }
    }
    records.sort_by(|one, other| turkish_order(one.text(0), other.text(0)));
    records
}

fn ask(
    app: &App,
    question: Question,
    records: Vec<Record>,
    alternative: Option<Alternative>,
    save: impl FnOnce(&App) + 'static,
) {
    if records.is_empty() {
        let text = format!("{}\n\n{}", question.text, question.notes);
        return dialogs::ask_with(app, &question.title, text.trim(), &question.confirm, alternative, save);
    }
    let columns = vec![
        column(tr!("User"), 170.0),
        column(tr!("Server"), 140.0),
        column(tr!("Change of access"), 160.0),
        column(tr!("Tools"), 300.0),
    ];
    dialogs::show_table(app, question, Table { columns, records }, alternative, save);
}

impl App {
    pub(super) fn apply_after_review<O: Operation<Reply: Send> + Send + 'static>(
        &self,
        operation: O,
        review: Review<O::Reply>,
        then: impl FnOnce(&App, desk::Result<Outcome<O::Reply>>) + 'static,
    ) {
        self.write_after_review(move |desk, mode| desk.apply(&operation, mode), review, then);
    }

    /// For a change to cards or users that needs no more than a word in the status line, and can be undone.
    pub(super) fn apply_undoably<O: Operation<Reply: Send> + Send + 'static>(
        &self,
        operation: O,
        review: Review<O::Reply>,
        summary: String,
    ) {
        self.apply_after_review(operation, review, move |app, result| app.conclude_undoably(&summary, result));
    }

    /// Tries the job without saving, and asks as `review` says.
    pub(super) fn write_after_review<T: Send + 'static>(
        &self,
        job: impl Fn(&Desk, Mode) -> desk::Result<Outcome<T>> + Send + 'static,
        Review { question, alternative, notes }: Review<T>,
        then: impl FnOnce(&App, desk::Result<Outcome<T>>) + 'static,
    ) {
        let dry_run = move |desk: &Desk| {
            let describe = |Outcome { value, effects, .. }: Outcome<T>| {
                let notes = [review_notes(&effects, current_language()), notes(&value)].concat().join("\n");
                (records(&effects, &desk.machine().login), printable(&notes).into_owned())
            };
            (desk.outside_version().ok(), job(desk, Mode::DryRun).map(describe), job)
        };
        self.read_while_busy(dry_run, move |app, (version, tried, job)| {
            let (records, text_of_notes) = match tried {
                Ok(described) => described,
                Err(error) => return app.write(|_| Err(error), then),
            };
            if question.is_none() && records.is_empty() && text_of_notes.is_empty() {
                return app.write(move |desk| job(desk, Mode::Apply), then);
            }
            let usual = || dialogs::question(&tr!("This changes what other people get"), "", &tr!("Save"));
            let question = Question { notes: text_of_notes.into(), ..question.unwrap_or_else(usual) };
            let changed = tr!("Someone else has changed the database meanwhile. Look again before you save.");
            let again = Review::asking(&question.title, &changed, &question.confirm).noting(notes);
            let save = move |app: &App| app.write_as_reviewed(job, version, again, then);
            ask(app, question, records, alternative, save);
        });
    }

    /// A review holds only for the `version` of the database that it was made from.
    fn write_as_reviewed<T: Send + 'static>(
        &self,
        job: impl Fn(&Desk, Mode) -> desk::Result<Outcome<T>> + Send + 'static,
        version: Option<i64>,
        again: Review<T>,
        then: impl FnOnce(&App, desk::Result<Outcome<T>>) + 'static,
    ) {
        self.read_while_busy(Desk::outside_version, move |app, now| {
            if version.is_some() && now.ok() == version {
                app.write(move |desk| job(desk, Mode::Apply), then);
            } else {
                app.write_after_review(job, again, then);
            }
        });
    }
}
