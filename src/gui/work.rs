//! How the window reads and changes the database, and tells what came of it.

use std::sync::Arc;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use slint::ComponentHandle;
use tr::tr;

use super::app::Data;
use super::review::Review;
use super::view::{MainWindow, Modal, Page, Shell, Tone};
use super::{App, dialogs};
use crate::company::cards::ListCards;
use crate::company::groups::ListGroups;
use crate::company::settings::ReadSettings;
use crate::company::undo::UndoChanges;
use crate::company::users::ListUsers;
use crate::company::{Operation, Request};
use crate::desk;
use crate::desk::{Desk, Mode, Outcome};
use crate::wording::current_language;
use crate::wording::files::file_warnings;
use crate::wording::text::{each, first_of};

impl Data {
    fn read(desk: &Desk) -> desk::Result<Self> {
        let version = desk.outside_version()?;
        Ok(Self {
            version,
            cards: desk.request(&ListCards)?,
            users: desk.request(&ListUsers)?,
            groups: desk.request(&ListGroups)?,
            settings: desk.request(&ReadSettings)?,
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
        self.worker.call(job, self.with_app(then));
    }

    /// For reading that may take long. It never holds up a change.
    pub(super) fn read_aside<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Desk) -> T + Send + 'static,
        then: impl FnOnce(&App, T) + 'static,
    ) {
        self.worker.call_aside(job, self.with_app(then));
    }

    pub(super) fn request<R: Request<Reply: Send> + Send + 'static>(
        &self,
        request: R,
        then: impl FnOnce(&App, desk::Result<R::Reply>) + 'static,
    ) {
        self.read(move |desk| desk.request(&request), then);
    }

    /// For an operation that widens nobody's access.
    pub(super) fn apply<O: Operation<Reply: Send> + Send + 'static>(
        &self,
        operation: O,
        then: impl FnOnce(&App, desk::Result<Outcome<O::Reply>>) + 'static,
    ) {
        self.write(move |desk| desk.apply(&operation, Mode::Apply), then);
    }

    /// A callback must not keep the window alive.
    fn with_app<T>(&self, then: impl FnOnce(&App, T) + 'static) -> impl FnOnce(T) + 'static {
        let weak = self.downgrade();
        move |result| {
            if let Some(app) = App::upgrade(&weak) {
                then(&app, result);
            }
        }
    }

    pub(super) fn spawn<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&App, T) + 'static,
    ) {
        self.worker.spawn(job, self.with_app(then));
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
                |app, data| {
                    if let Some(data) = data {
                        app.take_data(data);
                    }
                },
            );
        });
    }

    fn take_data(&self, data: desk::Result<Data>) {
        match data {
            Ok(data) => _ = self.data.replace(Arc::new(data)),
            Err(error) => dialogs::refusal(self, &error),
        }
        let (shell, has_no_cards) = (self.global::<Shell>(), self.data().cards.is_empty());
        let has_turned = shell.get_has_no_cards() != has_no_cards;
        shell.set_has_no_cards(has_no_cards);
        self.render();
        if has_turned && self.page() == Page::Servers && shell.get_modal() == Modal::None {
            self.focus_page();
        }
    }

    /// Says in the status line what a change did, and in a box what needs attention.
    pub(super) fn report<T>(&self, summary: &str, outcome: &Outcome<T>) {
        const MOST_NAMED: usize = 20;
        self.undoable.take();
        let modified = outcome.files.iter().filter(|file| file.modified);
        let language = current_language();
        let named = first_of(modified.map(|file| tr!("File modified: {}", file.path.display())), MOST_NAMED, language);
        self.set_status(format!("{summary} {}", named.join(" · ")), Tone::Good);
        let mut warnings = each(&outcome.no_backup, language);
        warnings.extend(outcome.files.iter().flat_map(|file| file_warnings(file, language)).take(MOST_NAMED));
        if !warnings.is_empty() {
            dialogs::tell(self, &tr!("Some files need attention"), &[warnings, named].concat().join("\n\n"));
        }
    }

    /// For a change to cards and users alone.
    pub(super) fn report_undoably<T>(&self, summary: &str, outcome: &Outcome<T>) {
        self.report(summary, outcome);
        self.undoable.replace(outcome.effects.history.clone());
    }

    pub(super) fn conclude_undoably<T>(&self, summary: &str, result: desk::Result<Outcome<T>>) {
        match result {
            Ok(outcome) => self.report_undoably(summary, &outcome),
            Err(error) => dialogs::refusal(self, &error),
        }
    }

    /// Not in a form, where Ctrl+Z is the text's own.
    pub(super) fn can_undo(&self) -> bool {
        let is_on_list =
            matches!(self.page(), Page::Servers | Page::Users | Page::Groups | Page::Matrix | Page::History);
        is_on_list && !self.undoable.borrow().is_empty()
    }

    pub(super) fn undo(&self, numbers: Vec<i64>) {
        let review =
            Review::asking(&tr!("Undo the change?"), &tr!("This is recorded too, and can be undone."), &tr!("Undo"));
        self.apply_undoably(UndoChanges { numbers }, review, tr!("The change is undone."));
    }

    pub(super) fn conclude<T>(&self, summary: &str, result: desk::Result<Outcome<T>>) {
        match result {
            Ok(outcome) => self.report(summary, &outcome),
            Err(error) => dialogs::refusal(self, &error),
        }
    }
}
