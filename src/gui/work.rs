//! How the window reads and changes the database, and tells what came of it.

use std::sync::Arc;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use slint::ComponentHandle;
use tr::tr;

use super::app::Data;
use super::view::{MainWindow, Shell, Tone};
use super::{App, dialogs};
use crate::card::text::{first_of, join, printable};
use crate::desk::{self, Desk, FileReport, Mode, Outcome};

/// Another way out of the review: its button, and what it does.
pub type Alternative = (String, fn(&App));

impl Data {
    fn read(desk: &Desk) -> desk::Result<Self> {
        let version = desk.outside_version()?;
        Ok(Self {
            version,
            cards: desk.cards()?,
            users: desk.users()?,
            groups: desk.groups()?,
            settings: desk.settings()?,
            stale_files: desk.stale_files()?,
        })
    }
}

/// Wakes the window when the database's file is written. Nothing runs in between.
pub fn watch(database: &std::path::Path, window: &MainWindow) -> Option<RecommendedWatcher> {
    let (weak, file) = (window.as_weak(), database.to_owned());
    let on_event = move |event: notify::Result<notify::Event>| {
        if event.is_ok_and(|event| event.kind.is_modify() && event.paths.contains(&file)) {
            _ = weak.upgrade_in_event_loop(|window| window.global::<Shell>().invoke_database_touched());
        }
    };
    // On Windows the watcher would open each new file, and so keep SQLite's journal from being deleted at a commit.
    let writes = notify::Config::default().with_event_kinds(EventKindMask::MODIFY_DATA);
    let mut watcher = RecommendedWatcher::new(on_event, writes).ok()?;
    watcher.watch(database.parent()?, RecursiveMode::NonRecursive).ok().map(|()| watcher)
}

impl App {
    pub(super) fn read<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Desk) -> T + Send + 'static,
        then: impl FnOnce(&App, T) + 'static,
    ) {
        self.worker.call(job, then);
    }

    pub(super) fn aside<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&App, T) + 'static,
    ) {
        self.worker.aside(job, then);
    }

    /// The window takes no other action meanwhile. After a second it shows how far the job is, and offers to cancel it.
    pub(super) fn read_while_busy<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Desk) -> T + Send + 'static,
        then: impl FnOnce(&App, T) + 'static,
    ) {
        self.global::<Shell>().set_busy(true);
        self.read(job, |app, result| {
            app.global::<Shell>().set_busy(false);
            app.progress.set_cancelled(false);
            then(app, result);
        });
    }

    /// Runs one change at a time, and reads the database again after it.
    pub(super) fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Desk) -> T + Send + 'static,
        then: impl FnOnce(&App, T) + 'static,
    ) {
        self.read_while_busy(
            move |desk| (job(desk), Data::read(desk)),
            |app, (result, data)| {
                then(app, result);
                app.take_data(data);
            },
        );
    }

    /// Tries the change first. If other people would gain or lose by it, shows who and asks.
    pub(super) fn write_after_review<T: Send + 'static>(
        &self,
        job: impl Fn(&Desk, Mode) -> desk::Result<Outcome<T>> + Send + 'static,
        alternative: Option<Alternative>,
        then: impl FnOnce(&App, desk::Result<Outcome<T>>) + 'static,
    ) {
        self.review(job, then, move |app, shifts, apply| {
            if shifts.is_empty() {
                return apply(app);
            }
            let title = tr!("This changes what other people get");
            dialogs::ask_with(app, &title, &printable(&shifts.join("\n")), &tr!("Save"), alternative, apply);
        });
    }

    /// Tries the job without saving. `ask` gets who would gain and lose what, and the step that saves.
    pub(super) fn review<T: Send + 'static>(
        &self,
        job: impl Fn(&Desk, Mode) -> desk::Result<Outcome<T>> + Send + 'static,
        then: impl FnOnce(&App, desk::Result<Outcome<T>>) + 'static,
        ask: impl FnOnce(&App, Vec<String>, Box<dyn FnOnce(&App)>) + 'static,
    ) {
        let trial = move |desk: &Desk| {
            (job(desk, Mode::DryRun).map(|outcome| outcome.review_of_access(Some(&desk.machine().login))), job)
        };
        self.read_while_busy(trial, move |app, (shifts, job)| match shifts {
            Ok(shifts) => ask(app, shifts, Box::new(move |app| app.write(move |desk| job(desk, Mode::Apply), then))),
            Err(error) => app.write(|_| Err(error), then),
        });
    }

    pub(super) fn reload(&self) {
        self.read(Data::read, Self::take_data);
    }

    pub(super) fn reload_if_changed_outside(&self) {
        if self.is_checking.replace(true) {
            return;
        }
        // One commit is many writes, and the read waits for its end.
        self.read(Desk::outside_version, |app, _| {
            app.is_checking.set(false);
            let known = app.data().version;
            app.read(
                move |desk| (desk.outside_version().ok() != Some(known)).then(|| Data::read(desk)),
                |app, data| data.into_iter().for_each(|data| app.take_data(data)),
            );
        });
    }

    fn take_data(&self, data: desk::Result<Data>) {
        match data {
            Ok(data) => _ = self.data.replace(Arc::new(data)),
            Err(error) => dialogs::refusal(self, &error),
        }
        self.global::<Shell>().set_loaded(true);
        self.render();
    }

    /// Says in the status line what a change did, and in a box what needs attention.
    pub(super) fn report<T>(&self, summary: &str, outcome: &Outcome<T>) {
        const MOST_NAMED: usize = 20;
        let modified = outcome.files.iter().filter(|file| file.modified);
        let named = first_of(modified.map(|file| tr!("File modified: {}", file.path.display())), MOST_NAMED);
        let no_backup = outcome.no_backup.iter().map(ToString::to_string);
        let mut warnings = no_backup.chain(outcome.files.iter().flat_map(FileReport::warnings)).peekable();
        self.set_status(format!("{summary} {}", named.join(" · ")), Tone::Good);
        if warnings.peek().is_some() {
            dialogs::tell(
                self,
                &tr!("Some files need attention"),
                &join(warnings.take(MOST_NAMED).chain(named), "\n\n"),
            );
        }
    }

    pub(super) fn conclude<T>(&self, summary: &str, result: desk::Result<Outcome<T>>) {
        match result {
            Ok(outcome) => self.report(summary, &outcome),
            Err(error) => dialogs::refusal(self, &error),
        }
    }
}
