//! The list of exported files, with the state of each.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;

use tr::tr;

use super::app::{bind, message};
use super::grid::{Record, badge, column, count, number_column, text};
use super::lists::List;
use super::review::Review;
use super::view::{Action, ExportForm, Page, TargetAction, Tone};
use super::{App, dialogs, export, people};
use crate::card::text::join;
use crate::desk::export::TargetSummary;
use crate::desk::{Desk, Mode};
use crate::wording::files::file_warnings;
use crate::wording::{Localized, current_language};

const TAB: i32 = 1;

#[derive(Default)]
pub struct State(RefCell<Vec<TargetSummary>>);

pub fn bind(app: &App) {
    app.global::<ExportForm>().set_targets_grid(List::Targets as i32);
    bind!(app, ExportForm.on_act_on_target, |app, action| act_on_files(app, action));
}

pub fn is_shown(app: &App) -> bool {
    app.global::<ExportForm>().get_tab() == TAB
}

pub fn show(app: &App) {
    app.global::<ExportForm>().set_tab(TAB);
    app.show(Page::Export);
}

pub fn render(app: &App) {
    app.read(Desk::targets, |app, targets| {
        let targets = match targets {
            Ok(targets) => targets,
            Err(error) => return dialogs::refusal(app, &error),
        };
        let columns = vec![
            column(tr!("File"), 420.0),
            column(tr!("State"), 130.0),
            column(tr!("Assistant"), 220.0),
            number_column(tr!("Servers"), 90.0),
            column(tr!("For whom"), 160.0),
        ];
        let records = targets.iter().map(record).collect();
        app.targets.0.replace(targets);
        app.change_grid(List::Targets, |grid| grid.fill(columns, records));
    });
}

fn record(TargetSummary { report, .. }: &TargetSummary) -> Record {
    let state = match report {
        _ if report.failure.is_some() || report.modified => badge(tr!("Out of date"), Tone::Danger),
        _ if report.is_unsafe() => badge(tr!("Widened by hand"), Tone::Danger),
        _ if !report.is_faithful() => badge(tr!("Differs"), Tone::Warning),
        _ => badge(tr!("Up to date"), Tone::Good),
    };
    let servers = report.cards.iter().filter(|card| card.route.is_ok()).count();
    Record::new(
        report.path.display(),
        true,
        [
            text(report.path.display()),
            state,
            text(format!("{} ({})", report.kind.client.product_name(), report.kind.scope.localized())),
            count(servers),
            text(report.user.localized()),
        ],
    )
}

fn focused(app: &App) -> Option<TargetSummary> {
    let path = app.grid(List::Targets).focused()?;
    app.targets.0.borrow().iter().find(|target| target.report.path.as_os_str() == path.as_str()).cloned()
}

pub fn show_detail(app: &App) {
    let paths: HashSet<_> = selected(app).into_iter().collect();
    let has_drift =
        app.targets.0.borrow().iter().any(|target| target.report.has_drift() && paths.contains(&target.report.path));
    app.global::<ExportForm>().set_target_has_drift(has_drift);
    let warnings = focused(app).map(|target| file_warnings(&target.report, current_language())).unwrap_or_default();
    app.global::<ExportForm>().set_target_detail(message(join(warnings.iter().take(4), "\n"), Tone::Warning));
}

fn selected(app: &App) -> Vec<PathBuf> {
    app.grid(List::Targets).selection().iter().map(|key| key.as_str().into()).collect()
}

/// Taking and undoing are for one file at a time.
fn act_on_files(app: &App, action: TargetAction) {
    let paths = selected(app);
    let Some(first) = paths.first().cloned() else { return };
    let listed = people::few_of(&paths);
    let asking = |title: String, text: String| Review::asking(&title, &text, &tr!("Yes"));
    let review = match action {
        TargetAction::Refresh => Review::default(),
        TargetAction::Overwrite => asking(
            tr!("Overwrite hand edits"),
            tr!("The entries of {} will be written again from the cards. A backup is kept.", listed),
        ),
        TargetAction::Take => asking(
            tr!("Take the file's version"),
            tr!(
                "The cards will change to what {} says, for everyone who uses them, even where that gives more.",
                listed
            ),
        ),
        TargetAction::Undo => asking(
            tr!("Undo the last write"),
            tr!("{} will go back to how it was before the last write. The cards stay as they are.", listed),
        ),
    };
    let job = move |desk: &Desk, mode| match action {
        TargetAction::Refresh | TargetAction::Overwrite => {
            desk.refresh(&paths, action == TargetAction::Overwrite, mode)
        }
        TargetAction::Take => desk.take_from_file(&first, &[], mode).map(|outcome| outcome.map(drop)),
        TargetAction::Undo => desk.undo_write(&first, mode),
    };
    app.write_after_review(job, review, |app, result| app.conclude(&tr!("Done."), result));
}

pub fn act(app: &App, action: Action) {
    match (action, focused(app)) {
        (Action::Edit, Some(target)) => export::choose(app, &target.request),
        (Action::Delete, Some(_)) => {
            let paths = selected(app);
            let listed = people::few_of(&paths);
            let question = tr!(
                "{} will no longer follow the cards. The file stays as it is, with the access that it gives now.",
                listed
            );
            dialogs::ask(app, &tr!("Forget the file?"), &question, &tr!("Forget"), move |app| {
                app.write(
                    move |desk| desk.forget_targets(&paths, Mode::Apply),
                    move |app, result| app.conclude(&tr!("{} is no longer kept up to date.", listed), result),
                );
            });
        }
        _ => {}
    }
}
