//! The running window, and what its screens share.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use slint::{CloseRequestResponse, ComponentHandle, Model, VecModel};
use strum::{IntoStaticStr, VariantArray};

use super::grid::Grid;
use super::preferences::Preferences;
use super::view::{GridState, Grids, MainWindow, Message, Page, Pick, Shell, Theme, Tone};
use super::worker::Worker;
use super::{
    backups, calls, card, connection_test, dialogs, export, gateway, history, import, matrix, people, settings, states,
    targets, work,
};
use crate::card::Word;
use crate::company::settings::Settings;
use crate::desk::Desk;
use crate::i18n::{Language, Localize};
use crate::machine::Machine;
use crate::progress::Progress;
use crate::store::{Group, StoredCard, StoredUser};
use crate::system::System;
use crate::wording::Localized;

/// The first three are also numbered in `app.slint`.
#[derive(Clone, Copy, PartialEq, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum List {
    Servers,
    Users,
    Groups,
    Targets,
    States,
    History,
    Tools,
    Lookup,
    Memberships,
    Import,
    Tokens,
    Calls,
}

/// The database as it was last read.
#[derive(Default)]
pub(super) struct Data {
    pub version: i64,
    pub cards: Vec<StoredCard>,
    pub users: Vec<StoredUser>,
    pub groups: Vec<Group>,
    pub settings: Settings,
    pub stale_files: usize,
}

#[derive(Clone)]
pub struct App(Rc<Shared>);

pub struct Shared {
    window: MainWindow,
    pub(super) worker: Worker,
    _watcher: Option<notify::RecommendedWatcher>,
    pub(super) is_checking: Cell<bool>,
    pub(super) machine: Machine,
    pub(super) matrix: Rc<matrix::Rows>,
    pub(super) history: history::State,
    pub(super) import: import::State,
    pub(super) progress: Arc<Progress>,
    grids: Vec<Rc<Grid>>,
    grid_states: Rc<VecModel<GridState>>,
    pub(super) data: RefCell<Arc<Data>>,
    pub(super) language: Cell<Language>,
    pub(super) card: RefCell<card::Editor>,
    pub(super) person: RefCell<Option<people::Editing>>,
    pub(super) export: export::State,
    pub(super) calls: calls::State,
    pub(super) targets: targets::State,
    pub(super) states: states::State,
    pub(super) dialogs: dialogs::State,
}

impl std::ops::Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

/// Connects a global's callback to a closure that also gets the [`App`].
macro_rules! bind {
    ($app:expr, $global:ident.$setter:ident, |$own:ident $(, $argument:ident)*| $body:expr) => {{
        let weak = $app.downgrade();
        $app.global::<$global>().$setter(move |$($argument),*| {
            if let Some($own) = &$crate::gui::App::upgrade(&weak) {
                $body
            }
        });
    }};
}
pub(super) use bind;

pub(super) fn message(text: impl ToString, tone: Tone) -> Message {
    Message { text: text.to_string().into(), tone }
}

/// Windows' "Copy as path" puts quotes around it.
pub(super) fn typed_path(text: &str) -> PathBuf {
    text.trim().trim_matches('"').into()
}

/// Slint counts in signed numbers. A negative one becomes an index that nothing has.
pub(super) fn index(number: i32) -> usize {
    usize::try_from(number).unwrap_or(usize::MAX)
}

pub(super) fn number(index: usize) -> i32 {
    i32::try_from(index).unwrap_or(i32::MAX)
}

impl App {
    pub(super) fn new(desk: Desk, project: &Path, language: Language) -> Result<Self, slint::PlatformError> {
        let window = MainWindow::new()?;
        settings::speak(language);
        let database = desk.database().to_owned();
        let (machine, preferences) = (desk.machine().clone(), desk.window_state().ok().flatten());
        let weak = window.as_weak();
        let new_grid = |list: &List| Grid::new(list.word(), matches!(list, List::Memberships | List::Tools));
        let grids: Vec<_> = List::ALL.iter().map(new_grid).collect();
        let app = Self(Rc::new(Shared {
            _watcher: work::watch(&database, &window),
            is_checking: Cell::new(false),
            machine,
            matrix: Rc::default(),
            history: history::State::default(),
            import: import::State::default(),
            progress: desk.progress(),
            window,
            worker: Worker::start(desk, move || {
                _ = weak.upgrade_in_event_loop(|window| window.global::<Shell>().invoke_work_done());
            }),
            grid_states: Rc::new(grids.iter().map(Grid::view_state).collect()),
            grids,
            data: RefCell::default(),
            language: Cell::new(language),
            card: RefCell::default(),
            person: RefCell::default(),
            export: export::State::default(),
            calls: calls::State::default(),
            targets: targets::State::default(),
            states: states::State::default(),
            dialogs: dialogs::State::default(),
        }));
        app.bind_shell();
        app.bind_grids();
        card::bind(&app);
        people::bind(&app);
        export::bind(&app, project);
        targets::bind(&app);
        states::bind(&app, project);
        settings::bind(&app, &database);
        connection_test::bind(&app);
        matrix::bind(&app);
        history::bind(&app);
        import::bind(&app);
        gateway::bind(&app);
        backups::bind(&app);
        Preferences::apply(&app, preferences.as_deref());
        app.reload();
        app.show(Page::Servers);
        backups::back_up_daily(&app);
        Ok(app)
    }

    fn bind_shell(&self) {
        self.global::<Theme>().set_code_font(System::CURRENT.code_font().into());
        self.global::<Shell>().set_version(env!("CARGO_PKG_VERSION").into());
        bind!(self, Shell.on_work_done, |app| app.worker.deliver_finished());
        bind!(self, Shell.on_database_touched, |app| app.reload_if_changed_outside());
        bind!(self, Shell.on_look_at_progress, |app| {
            app.global::<Shell>().set_progress_text(app.progress.localized().into());
            app.global::<Shell>().set_progress(app.progress.fraction().unwrap_or(-1.0));
        });

        bind!(self, Shell.on_act, |app, action| app.act(action));
        bind!(self, Shell.on_go, |app, page| app.leave_then(move |app| app.show(page)));
        bind!(self, Shell.on_show_stale, |app| app.leave_then(targets::show));
        bind!(self, Shell.on_show_about, |app| dialogs::about(app));
        bind!(self, Shell.on_quit, |app| app.quit());
        let weak = self.downgrade();
        self.window.window().on_close_requested(move || {
            if let Some(app) = Self::upgrade(&weak) {
                app.quit();
            }
            CloseRequestResponse::KeepWindowShown
        });
    }

    fn bind_grids(&self) {
        self.global::<Grids>().set_all(self.grid_states.clone().into());
        bind!(self, Grids.on_pick, |app, at, row, how| {
            let ticks_tool = at == List::Tools as i32 && how == Pick::Toggle;
            app.change_grid_at(index(at), |grid| grid.pick(index(row), if ticks_tool { Pick::Pass } else { how }));
            if ticks_tool {
                connection_test::toggle(app, app.grid(List::Tools).current());
            }
        });
        bind!(self, Grids.on_pick_all, |app, at| {
            if at != List::Tools as i32 {
                app.change_grid_at(index(at), Grid::pick_all);
            }
        });
        bind!(self, Grids.on_sort, |app, grid, column| app
            .change_grid_at(index(grid), |grid| grid.sort_by(index(column))));
        bind!(self, Grids.on_search, |app, grid, text| {
            app.change_grid_at(index(grid), |grid| grid.search(text));
            if index(grid) == List::Calls as usize {
                calls::read(app);
            }
        });
        bind!(self, Grids.on_filter, |app, grid, choice| app
            .change_grid_at(index(grid), |grid| grid.show_only((choice > 0).then_some(choice == 1))));
    }

    pub fn window(&self) -> &MainWindow {
        &self.window
    }

    /// Blocks until all background work is done and shown.
    pub fn wait_until_idle(&self) {
        self.worker.wait_until_idle();
    }

    pub(super) fn downgrade(&self) -> Weak<Shared> {
        Rc::downgrade(&self.0)
    }

    pub(super) fn upgrade(weak: &Weak<Shared>) -> Option<Self> {
        weak.upgrade().map(Self)
    }

    pub(super) fn global<'a, G: slint::Global<'a, MainWindow>>(&'a self) -> G {
        self.window.global()
    }

    pub(super) fn data(&self) -> Arc<Data> {
        self.data.borrow().clone()
    }

    pub(super) fn grid(&self, list: List) -> &Grid {
        &self.grids[list as usize]
    }

    pub(super) fn grids(&self) -> impl Iterator<Item = &Grid> {
        self.grids.iter().map(Rc::as_ref)
    }

    pub(super) fn change_grid(&self, list: List, change: impl FnOnce(&Grid)) {
        self.change_grid_at(list as usize, change);
    }

    fn change_grid_at(&self, at: usize, change: impl FnOnce(&Grid)) {
        let Some(grid) = self.grids.get(at) else { return };
        change(grid);
        self.grid_states.set_row_data(at, grid.view_state());
        match List::ALL[at] {
            List::Targets => targets::show_detail(self),
            List::States => states::show_detail(self),
            List::History => history::show_detail(self),
            List::Tools => connection_test::show_detail(self),
            List::Import => import::show_detail(self),
            List::Calls => calls::show_detail(self),
            List::Servers | List::Users | List::Groups | List::Lookup | List::Memberships | List::Tokens => {}
        }
    }

    pub(super) fn focus(&self, control: &str) {
        self.global::<Shell>().set_focus_request(control.into());
    }

    pub(super) fn show_error(&self, error: &impl Localize) {
        self.set_status(error.localized(), Tone::Danger);
    }

    pub(super) fn set_status(&self, text: impl ToString, tone: Tone) {
        self.global::<Shell>().set_status(message(text, tone));
    }
}
