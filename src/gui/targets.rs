//! The list of exported files, with the state of each.

use std::cell::RefCell;
use std::path::PathBuf;

use tr::tr;

use super::app::{List, bind, message};
use super::grid::{Record, badge, column, number_column, text};
use super::view::{Action, ExportForm, Page, TargetAction, Tone};
use super::{App, dialogs, export};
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
    bind!(app, ExportForm.on_act_on_target, |app, action| {
        if let Some(target) = focused(app) {
            act_on_file(app, action, target.report.path);
        }
    });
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
            column(tr!("Scope"), 170.0),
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
        [text(report.path.display()), state, text(report.kind.label()), text(servers), text(report.user.localized())],
    )
}

fn focused(app: &App) -> Option<TargetSummary> {
    let path = app.grid(List::Targets).focused()?;
    app.targets.0.borrow().iter().find(|target| target.report.path.as_os_str() == path.as_str()).cloned()
}

pub fn show_detail(app: &App) {
    let has_drift = focused(app).is_some_and(|target| target.report.has_drift());
    app.global::<ExportForm>().set_target_has_drift(has_drift);
    let warnings = focused(app).map(|target| file_warnings(&target.report, current_language())).unwrap_or_default();
    app.global::<ExportForm>().set_target_detail(message(join(warnings.iter().take(4), "\n"), Tone::Warning));
}

fn act_on_file(app: &App, action: TargetAction, path: PathBuf) {
    let question = match action {
        TargetAction::Refresh => None,
        TargetAction::Overwrite => Some((
            tr!("Overwrite hand edits"),
            tr!("The entries of {} will be written again from the cards. A backup is kept.", path.display()),
        )),
        TargetAction::Take => Some((
            tr!("Take the file's version"),
            tr!(
                "The cards will change to what {} says, for everyone who uses them, even where that gives more.",
                path.display()
            ),
        )),
        TargetAction::Undo => Some((
            tr!("Undo the last write"),
            tr!("{} will go back to how it was before the last write. The cards stay as they are.", path.display()),
        )),
    };
    let job = move |desk: &Desk, mode| match action {
        TargetAction::Refresh | TargetAction::Overwrite => desk.refresh(&path, action == TargetAction::Overwrite, mode),
        TargetAction::Take => desk.take_from_file(&path, &[], mode).map(|outcome| outcome.map(drop)),
        TargetAction::Undo => desk.undo_write(&path, mode),
    };
    let run = |app: &App| app.write_after_review(job, None, |app, result| app.conclude(&tr!("Done."), result));
    match question {
        Some((title, text)) => dialogs::ask(app, &title, &text, &tr!("Yes"), run),
        None => run(app),
    }
}

pub fn act(app: &App, action: Action) {
    match (action, focused(app)) {
        (Action::Edit, Some(target)) => export::choose(app, &target.request),
        (Action::Delete, Some(target)) => {
            let path = target.report.path;
            let question = tr!(
                "{} will no longer follow the cards. The file stays as it is, with the access that it gives now.",
                path.display()
            );
            dialogs::ask(app, &tr!("Forget the file?"), &question, &tr!("Forget"), |app| {
                let summary = tr!("{} is no longer kept up to date.", path.display());
                app.write(
                    move |desk| desk.forget_target(&path, Mode::Apply),
                    move |app, result| app.conclude(&summary, result),
                );
            });
        }
        _ => {}
    }
}
