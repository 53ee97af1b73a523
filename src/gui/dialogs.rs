//! The boxes that any screen can open: a question, a message, a lookup, a folder chooser.

use std::cell::RefCell;
use std::path::PathBuf;

use slint::SharedString;
use tr::tr;

use super::grid::{Grid, Record};
use super::lists::List;
use super::view::{Action, GridColumn, Lookup, Modal, Question, Shell, TableForm, Tone};
use super::{App, commands};
use crate::i18n::Localize;
use crate::wording::Localized;

pub type Callback = Box<dyn FnOnce(&App)>;

/// Another way out of a question: its button, and what it does.
pub type Alternative = (String, Callback);

pub struct Table {
    pub columns: Vec<GridColumn>,
    pub records: Vec<Record>,
}

/// The open boxes, the topmost last. Only that one is shown.
#[derive(Default)]
pub struct State(RefCell<Vec<Open>>);

impl State {
    /// The control that gets the keyboard back when the topmost box closes.
    pub fn return_to(&self, control: SharedString) {
        if let Some(open) = self.0.borrow_mut().last_mut() {
            open.return_to = control;
        }
    }
}

struct Open {
    modal: Modal,
    question: Question,
    confirmed: Option<Callback>,
    alternative: Option<Callback>,
    return_to: SharedString,
}

fn open(
    app: &App,
    modal: Modal,
    mut question: Question,
    alternative: Option<Alternative>,
    confirmed: Option<Callback>,
) {
    let (button, alternative) = alternative.unzip();
    question.alternative = button.unwrap_or_default().into();
    app.dialogs.0.borrow_mut().push(Open { modal, question, confirmed, alternative, return_to: SharedString::new() });
    show_topmost(app);
}

/// For a box whose own binder answers its buttons.
pub fn open_form(app: &App, modal: Modal) {
    open(app, modal, Question::default(), None, None);
}

pub fn close(app: &App) {
    let closed = app.dialogs.0.borrow_mut().pop();
    show_topmost(app);
    if let Some(closed) = closed
        && !closed.return_to.is_empty()
    {
        app.focus(&closed.return_to);
    }
}

fn show_topmost(app: &App) {
    let (modal, question) =
        app.dialogs.0.borrow().last().map(|open| (open.modal, open.question.clone())).unwrap_or_default();
    app.global::<Shell>().set_modal(modal);
    let wants_text = question.wants_text;
    app.global::<Shell>().set_question(question);
    match modal {
        Modal::None => app.focus_page(),
        Modal::Lookup => app.focus("lookup-search"),
        Modal::Trial => app.focus("argument-0"),
        Modal::Question if wants_text => app.focus("answer"),
        // The safe answer has the keyboard.
        Modal::Question | Modal::Table | Modal::About => app.focus("dismiss"),
    }
    commands::render(app);
}

pub fn act(app: &App, action: Action) {
    if !matches!(action, Action::Save | Action::Alternative | Action::Cancel) {
        return;
    }
    let (confirmed, alternative) = app
        .dialogs
        .0
        .borrow_mut()
        .last_mut()
        .map(|open| (open.confirmed.take(), open.alternative.take()))
        .unwrap_or_default();
    close(app);
    match (action, confirmed, alternative) {
        (Action::Save, Some(confirmed), _) => confirmed(app),
        (Action::Alternative, _, Some(alternative)) => alternative(app),
        _ => {}
    }
    // Each may hold a row for every user.
    for (modal, list) in [(Modal::Lookup, List::Lookup), (Modal::Table, List::Table)] {
        if !app.dialogs.0.borrow().iter().any(|open| open.modal == modal) {
            app.change_grid(list, Grid::clear);
        }
    }
}

pub fn question(title: &str, text: &str, confirm: &str) -> Question {
    Question { title: title.into(), text: text.into(), confirm: confirm.into(), ..Question::default() }
}

pub fn ask(app: &App, title: &str, text: &str, confirm: &str, confirmed: impl FnOnce(&App) + 'static) {
    ask_with(app, title, text, confirm, None, confirmed);
}

pub fn ask_with(
    app: &App,
    title: &str,
    text: &str,
    confirm: &str,
    alternative: Option<Alternative>,
    confirmed: impl FnOnce(&App) + 'static,
) {
    open(app, Modal::Question, question(title, text, confirm), alternative, Some(Box::new(confirmed)));
}

pub fn show_table(
    app: &App,
    question: Question,
    table: Table,
    alternative: Option<Alternative>,
    confirmed: impl FnOnce(&App) + 'static,
) {
    app.global::<TableForm>().set_grid(List::Table as i32);
    app.change_grid(List::Table, |grid| {
        grid.reset(false);
        grid.fill(table.columns, table.records);
    });
    open(app, Modal::Table, question, alternative, Some(Box::new(confirmed)));
}

/// `confirmed` gets what was typed.
pub fn ask_for_text(
    app: &App,
    question: Question,
    offered: &str,
    confirmed: impl FnOnce(&App, SharedString) + 'static,
) {
    app.global::<Shell>().set_answer(offered.into());
    let take_answer = |app: &App| {
        let typed = app.global::<Shell>().get_answer();
        app.global::<Shell>().set_answer(SharedString::new());
        confirmed(app, typed);
    };
    open(app, Modal::Question, Question { wants_text: true, ..question }, None, Some(Box::new(take_answer)));
}

pub fn tell(app: &App, title: &str, text: &str) {
    ask(app, title, text, "", |_| {});
}

pub fn refusal(app: &App, error: &impl Localize) {
    tell(app, &tr!("Nothing was changed"), &error.localized());
}

pub fn about(app: &App) {
    open_form(app, Modal::About);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Choose {
    One,
    /// Those that are ticked or, with none, the current one.
    Several,
}

/// `chosen` gets the keys of the records, and is not called with none.
pub fn look_up(
    app: &App,
    title: &str,
    choose: Choose,
    table: Table,
    chosen: impl FnOnce(&App, Vec<SharedString>) + 'static,
) {
    let lookup = app.global::<Lookup>();
    lookup.set_title(title.trim_end_matches('…').into());
    lookup.set_text(match choose {
        Choose::One => SharedString::new(),
        Choose::Several => tr!("Enter takes the current row. For several, tick each with Ins or a click first.").into(),
    });
    lookup.set_grid(List::Lookup as i32);
    lookup.set_choices(Default::default());
    lookup.set_chosen(0);
    lookup.set_option("".into());
    lookup.set_option_checked(false);
    app.change_grid(List::Lookup, |grid| {
        grid.reset(choose == Choose::Several);
        grid.fill(table.columns, table.records);
    });
    let confirmed = move |app: &App| {
        let grid = app.grid(List::Lookup);
        let mut keys = if choose == Choose::Several { grid.selection() } else { Vec::new() };
        if keys.is_empty() {
            keys.extend(grid.current());
        }
        if !keys.is_empty() {
            chosen(app, keys);
        }
    };
    open(app, Modal::Lookup, Question::default(), None, Some(Box::new(confirmed)));
}

/// The system's chooser, which some Linux desktops lack; a path can always be typed instead.
pub fn choose_folder(app: &App, start: &str, chosen: impl FnOnce(&App, PathBuf) + 'static) {
    choose(app, rfd::AsyncFileDialog::new().set_directory(start).pick_folder(), chosen);
}

pub fn choose_file(app: &App, chosen: impl FnOnce(&App, PathBuf) + 'static) {
    choose(app, rfd::AsyncFileDialog::new().pick_file(), chosen);
}

fn choose(
    app: &App,
    choosing: impl Future<Output = Option<rfd::FileHandle>> + 'static,
    chosen: impl FnOnce(&App, PathBuf) + 'static,
) {
    let app = app.clone();
    _ = slint::spawn_local(async move {
        match choosing.await {
            Some(handle) => chosen(&app, handle.path().to_owned()),
            None => app.set_status(tr!("Nothing was chosen. You can also type the path."), Tone::Muted),
        }
    });
}
