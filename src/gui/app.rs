//! The running window, and what its screens share.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use slint::platform::{Key, WindowEvent};
use slint::winit_030::WinitWindowAccessor;
use slint::{CloseRequestResponse, ComponentHandle, Model, ModelRc, SharedString, VecModel};

use super::grid::Grid;
use super::lists::List;
use super::preferences::Preferences;
use super::view::{Command, CommandMenu, GridState, Grids, MainWindow, Message, Page, Shell, Theme, Tone};
use super::worker::Worker;
use super::{
    backups, card, card_options, commands, connection_test, dialogs, export, gateway, import, lists, matrix, pager,
    person, profile, settings, states, targets, tokens, tools, trial, work,
};
use crate::card::{CardId, Name, Who, WhoKind, Word};
use crate::company::settings::Settings;
use crate::desk::Desk;
use crate::i18n::{Language, Localize};
use crate::machine::Machine;
use crate::progress::Progress;
use crate::store::{Group, StoredCard, StoredUser};
use crate::system::System;
use crate::wording::Localized;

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
    pub(super) matrix: matrix::State,
    pub(super) pager: pager::State,
    pub(super) import: import::State,
    pub(super) progress: Arc<Progress>,
    pub(super) grids: Vec<Rc<Grid>>,
    pub(super) menus: Rc<VecModel<CommandMenu>>,
    pub(super) toolbar: Rc<VecModel<Command>>,
    pub(super) grid_states: Rc<VecModel<GridState>>,
    pub(super) data: RefCell<Arc<Data>>,
    pub(super) language: Cell<Language>,
    pub(super) card: RefCell<card::Editor>,
    pub(super) person: RefCell<Option<person::Editor>>,
    pub(super) profile: profile::State,
    pub(super) trial: trial::State,
    /// The rows in history of the last change, if it can be undone.
    pub(super) undoable: RefCell<Vec<i64>>,
    /// Where the administrator was going when they chose to save first.
    pub(super) after_save: RefCell<Option<dialogs::Callback>>,
    pub(super) export: export::State,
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

/// Row by row while their number stays, so that a control among them keeps the keyboard.
pub(super) fn update_model<T: Clone + PartialEq + 'static>(model: &VecModel<T>, rows: Vec<T>) {
    if model.row_count() != rows.len() {
        return model.set_vec(rows);
    }
    for (at, row) in rows.into_iter().enumerate() {
        if model.row_data(at).as_ref() != Some(&row) {
            model.set_row_data(at, row);
        }
    }
}

pub(super) fn strings(texts: impl IntoIterator<Item = impl Into<SharedString>>) -> ModelRc<SharedString> {
    ModelRc::new(texts.into_iter().map(Into::into).collect::<VecModel<_>>())
}

impl Data {
    pub fn card(&self, id: CardId) -> Option<&StoredCard> {
        self.cards.iter().find(|stored| stored.id == id)
    }

    pub fn user(&self, name: &Name) -> Option<&StoredUser> {
        self.users.iter().find(|stored| stored.user.name == *name)
    }

    pub fn group(&self, name: &Name) -> Option<&Group> {
        self.groups.iter().find(|group| group.name == *name)
    }

    pub fn id_of(&self, who: &Who) -> Option<i64> {
        match who.kind {
            WhoKind::User => Some(self.user(&who.name)?.id.0),
            WhoKind::Group => Some(self.group(&who.name)?.id.0),
        }
    }
}

impl App {
    pub(super) fn new(
        desk: Desk,
        reader: Desk,
        project: &Path,
        language: Language,
    ) -> Result<Self, slint::PlatformError> {
        let window = MainWindow::new()?;
        settings::speak(language);
        let database = desk.database().to_owned();
        let (machine, preferences) = (desk.machine().clone(), desk.window_state().ok().flatten());
        let weak = window.as_weak();
        let new_grid = |list: &List| Grid::new(list.word(), list.has_ticks());
        let grids: Vec<_> = List::ALL.iter().map(new_grid).collect();
        let app = Self(Rc::new(Shared {
            _watcher: work::watch(&database, &window),
            is_checking: Cell::new(false),
            machine,
            matrix: matrix::State::default(),
            pager: pager::State::new(reader.progress()),
            import: import::State::default(),
            progress: desk.progress(),
            window,
            worker: Worker::start(desk, reader, move || {
                _ = weak.upgrade_in_event_loop(|window| window.global::<Shell>().invoke_work_done());
            }),
            grid_states: Rc::new(grids.iter().map(Grid::view_state).collect()),
            grids,
            menus: Rc::default(),
            toolbar: Rc::default(),
            data: RefCell::default(),
            language: Cell::new(language),
            card: RefCell::default(),
            person: RefCell::default(),
            export: export::State::default(),
            profile: profile::State::default(),
            trial: trial::State::default(),
            undoable: RefCell::default(),
            after_save: RefCell::default(),
            targets: targets::State::default(),
            states: states::State::default(),
            dialogs: dialogs::State::default(),
        }));
        app.bind_shell();
        app.global::<Grids>().set_all(app.grid_states.clone().into());
        lists::bind(&app);
        card::bind(&app);
        card_options::bind(&app);
        tools::bind(&app);
        trial::bind(&app);
        commands::bind(&app);
        export::bind(&app, project);
        targets::bind(&app);
        states::bind(&app, project);
        settings::bind(&app, &database);
        connection_test::bind(&app);
        matrix::bind(&app);
        tokens::bind(&app);
        import::bind(&app);
        gateway::bind(&app);
        backups::bind(&app);
        Preferences::apply(&app, preferences.as_deref());
        app.reload();
        app.show(Page::Servers);
        backups::back_up_daily(&app);
        settings::keep_language(&app);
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
        bind!(self, Shell.on_focus_page, |app| app.focus_page());
        bind!(self, Shell.on_focus_next_field, |app| app.focus_next_field());
        let window = self.window.as_weak();
        self.global::<Shell>().on_is_window_active(move || {
            window
                .upgrade()
                .is_some_and(|window| window.window().with_winit_window(|own| own.has_focus()).unwrap_or(true))
        });
        let weak = self.downgrade();
        self.window.window().on_close_requested(move || {
            if let Some(app) = Self::upgrade(&weak) {
                app.quit();
            }
            CloseRequestResponse::KeepWindowShown
        });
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

    pub(super) fn focus(&self, control: &str) {
        self.global::<Shell>().set_focus_request(control.into());
    }

    /// As Tab does, but past the buttons.
    fn focus_next_field(&self) {
        const MOST_BUTTONS_IN_A_ROW: usize = 10;
        for _ in 0..MOST_BUTTONS_IN_A_ROW {
            self.global::<Shell>().set_is_on_button(false);
            self.window.window().dispatch_event(WindowEvent::KeyPressed { text: Key::Tab.into() });
            if !self.global::<Shell>().get_is_on_button() {
                break;
            }
        }
    }

    pub(super) fn show_error(&self, error: &impl Localize) {
        self.set_status(error.localized(), Tone::Danger);
    }

    pub(super) fn set_status(&self, text: impl ToString, tone: Tone) {
        self.global::<Shell>().set_status(message(text, tone));
    }
}
