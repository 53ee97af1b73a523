//! The boxes that any screen can open: a question, a message, a lookup, a folder chooser.

use std::cell::RefCell;
use std::path::PathBuf;

use slint::SharedString;
use tr::tr;

use super::App;
use super::app::List;
use super::grid::Record;
use super::view::{Action, GridColumn, Lookup, Modal, Question, Shell, Tone};
use super::work::Alternative;
use crate::i18n::Localize;
use crate::wording::Localized;

type Callback = Box<dyn FnOnce(&App)>;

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
    alternative: Option<fn(&App)>,
    return_to: SharedString,
}

fn open(app: &App, modal: Modal, question: Question, confirmed: Option<Callback>) {
    app.dialogs.0.borrow_mut().push(Open {
        modal,
        question,
        confirmed,
        alternative: None,
        return_to: SharedString::new(),
    });
    show_topmost(app);
}

/// For a box whose own binder answers its buttons.
pub fn open_form(app: &App, modal: Modal) {
    open(app, modal, Question::default(), None);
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
        Modal::Person => app.focus("person-name"),
        Modal::Question if wants_text => app.focus("answer"),
        // The safe answer has the keyboard.
        Modal::Question | Modal::About => app.focus("dismiss"),
    }
}

pub fn act(app: &App, action: Action) {
    if !matches!(action, Action::Save | Action::Alternative | Action::Cancel) {
        return;
    }
    let (confirmed, alternative) =
        app.dialogs.0.borrow_mut().last_mut().map(|open| (open.confirmed.take(), open.alternative)).unwrap_or_default();
    close(app);
    match (action, confirmed, alternative) {
        (Action::Save, Some(confirmed), _) => confirmed(app),
        (Action::Alternative, _, Some(alternative)) => alternative(app),
        _ => {}
    }
}

fn question(title: &str, text: &str, confirm: &str) -> Question {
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
    let (button, alternative) = alternative.unzip();
    open(
        app,
        Modal::Question,
        Question { alternative: button.unwrap_or_default().into(), ..question(title, text, confirm) },
        Some(Box::new(confirmed)),
    );
    if let Some(open) = app.dialogs.0.borrow_mut().last_mut() {
        open.alternative = alternative;
    }
}

/// What was typed is in `Shell.answer`.
pub fn ask_for_text(
    app: &App,
    title: &str,
    text: &str,
    offered: &str,
    confirm: &str,
    confirmed: impl FnOnce(&App) + 'static,
) {
    app.global::<Shell>().set_answer(offered.into());
    open(
        app,
        Modal::Question,
        Question { wants_text: true, ..question(title, text, confirm) },
        Some(Box::new(confirmed)),
    );
}

pub fn ask_to_discard(app: &App, confirmed: impl FnOnce(&App) + 'static) {
    ask(
        app,
        &tr!("Unsaved changes"),
        &tr!("Your changes are not saved. Discard them?"),
        &tr!("Discard changes"),
        confirmed,
    );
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

/// `chosen` gets the keys of the selected records.
pub fn look_up(
    app: &App,
    title: &str,
    columns: Vec<GridColumn>,
    records: Vec<Record>,
    chosen: impl FnOnce(&App, Vec<SharedString>) + 'static,
) {
    let lookup = app.global::<Lookup>();
    lookup.set_title(title.into());
    lookup.set_grid(List::Lookup as i32);
    lookup.set_choices(Default::default());
    lookup.set_chosen(0);
    lookup.set_option("".into());
    lookup.set_option_checked(false);
    app.change_grid(List::Lookup, |grid| {
        grid.reset([""; 0]);
        grid.fill(columns, records);
    });
    open(
        app,
        Modal::Lookup,
        Question::default(),
        Some(Box::new(|app| chosen(app, app.grid(List::Lookup).selection()))),
    );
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
