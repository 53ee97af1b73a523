//! The boxes that any screen can open: a question, a message, a lookup, a folder chooser.

use std::cell::RefCell;
use std::path::PathBuf;

use slint::SharedString;
use tr::tr;

use super::App;
use super::app::List;
use super::grid::Record;
use super::view::{Action, GridColumn, Lookup, Modal, Question, Shell, Tone};
use crate::desk::Error;

type Sequel = Box<dyn FnOnce(&App)>;

/// The open boxes, the topmost last. Only that one is shown.
#[derive(Default)]
pub struct State(RefCell<Vec<Open>>);

struct Open {
    modal: Modal,
    question: Question,
    confirmed: Option<Sequel>,
}

fn open(app: &App, modal: Modal, question: Question, confirmed: Option<Sequel>) {
    app.dialogs.0.borrow_mut().push(Open { modal, question, confirmed });
    show_topmost(app);
}

/// For a box whose own binder answers its buttons.
pub fn open_form(app: &App, modal: Modal) {
    open(app, modal, Question::default(), None);
}

pub fn close(app: &App) {
    app.dialogs.0.borrow_mut().pop();
    show_topmost(app);
}

fn show_topmost(app: &App) {
    let (modal, question) =
        app.dialogs.0.borrow().last().map(|open| (open.modal, open.question.clone())).unwrap_or_default();
    app.global::<Shell>().set_modal(modal);
    app.global::<Shell>().set_question(question);
    match modal {
        Modal::None => app.focus_page(),
        Modal::Lookup => app.focus("lookup-search"),
        Modal::Person => app.focus("person-name"),
        // The safe answer has the keyboard.
        Modal::Question | Modal::About => app.focus("dismiss"),
    }
}

pub fn act(app: &App, action: Action) {
    if matches!(action, Action::Save | Action::Cancel) {
        let confirmed = app.dialogs.0.borrow_mut().last_mut().and_then(|open| open.confirmed.take());
        close(app);
        confirmed.filter(|_| action == Action::Save).into_iter().for_each(|confirmed| confirmed(app));
    }
}

pub fn ask(app: &App, title: &str, text: &str, confirm: &str, confirmed: impl FnOnce(&App) + 'static) {
    open(
        app,
        Modal::Question,
        Question { title: title.into(), text: text.into(), confirm: confirm.into() },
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

pub fn refusal(app: &App, error: &Error) {
    tell(app, &tr!("Nothing was changed"), &error.to_string());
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
    let choosing = rfd::AsyncFileDialog::new().set_directory(start).pick_folder();
    let app = app.clone();
    _ = slint::spawn_local(async move {
        match choosing.await {
            Some(folder) => chosen(&app, folder.path().to_owned()),
            None => app.set_status(tr!("No folder was chosen. You can also type its path."), Tone::Muted),
        }
    });
}
