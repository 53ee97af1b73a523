//! Bağlantıyı Sına, and signing in to a server.
use tokio::sync::oneshot;
use tr::tr;

use super::app::{bind, message};
use super::view::{CardForm, Message, Tone};
use super::{App, card, card_messages, dialogs, tools};
use crate::card::text::printable;
use crate::card::tools::Tool;
use crate::card::{CardId, Connection};
use crate::company::tools::{ConsentToCommand, KeepTools, ListTools};
use crate::desk::connection_test::ConnectionTest;
use crate::machine::browse;
use crate::wording::Localized;

#[derive(Default)]
pub struct State {
    pub tools: Option<Vec<Tool>>,
    /// The connection that they were read from, while they are not stored.
    pub unsaved_for: Option<Connection>,
    /// Dropping it cancels the test.
    running: Option<oneshot::Sender<()>>,
    /// Tells the latest test's answer from an earlier one's.
    run_id: uuid::Uuid,
}

pub fn bind(app: &App) {
    bind!(app, CardForm.on_sign_in, |app| with_test(app, sign_in));
}

pub fn open(app: &App, card: Option<CardId>) {
    let form = app.global::<CardForm>();
    form.set_testing(false);
    form.set_test_result(Message::default());
    let Some(card) = card else { return };
    app.request(ListTools { card }, move |app, tools| {
        if app.card.borrow().id() == Some(card) {
            app.card.borrow_mut().test.tools = tools.ok().flatten();
            tools::render(app);
        }
    });
}

pub fn start_or_cancel(app: &App) {
    if app.card.borrow_mut().test.running.take().is_none() {
        with_test(app, run);
    }
}

fn with_test(app: &App, run: fn(&App, ConnectionTest)) {
    let (draft, saved) = (app.card.borrow().draft.clone(), app.card.borrow().id());
    app.read(
        move |desk| desk.test_of_draft(&draft, saved),
        move |app, test| match test {
            Ok(test) => with_consent(app, test.needs_consent.clone(), move |app| run(app, test)),
            Err(error) => match error.problems() {
                Some(problems) => card_messages::show_problems(app, problems.to_vec()),
                None => dialogs::refusal(app, &error),
            },
        },
    );
}

/// Goes on at once unless there is a `command` that nobody has yet agreed to run.
pub fn with_consent(app: &App, command: Option<String>, run: impl FnOnce(&App) + 'static) {
    let Some(command) = command else { return run(app) };
    let question = tr!(
        "This command came from a preset or a file, and will run on this computer with your rights:\n\n{}",
        printable(&command)
    );
    dialogs::ask(app, &tr!("Run the command?"), &question, &tr!("Run"), move |app| {
        app.request(ConsentToCommand { command }, |_, _| {});
        run(app);
    });
}

/// Runs `job` off the window's thread until it ends or is stopped. `then` gets its result, unless another card is open by then.
fn in_background<T: Send + 'static>(
    app: &App,
    meanwhile: String,
    job: impl FnOnce(oneshot::Receiver<()>) -> T + Send + 'static,
    then: impl FnOnce(&App, T) + 'static,
) {
    let (form, (running, cancel), run_id) = (app.global::<CardForm>(), oneshot::channel(), uuid::Uuid::new_v4());
    let state = &mut app.card.borrow_mut().test;
    (state.running, state.run_id) = (Some(running), run_id);
    form.set_testing(true);
    form.set_test_result(message(meanwhile, Tone::Accent));
    app.spawn(
        move || job(cancel),
        move |app, result| {
            if app.card.borrow().test.run_id == run_id {
                app.card.borrow_mut().test.running = None;
                app.global::<CardForm>().set_testing(false);
                then(app, result);
            }
        },
    );
}

fn sign_in(app: &App, test: ConnectionTest) {
    let environment = app.machine.environment.clone();
    let job = move |cancel| {
        test.sign_in(
            None,
            None,
            0,
            tr!("You can close this page and go back to mcpdesk."),
            |page| browse(page, &environment),
            cancel,
        )
    };
    in_background(app, tr!("Finish the sign-in in your browser."), job, |app, result| {
        app.global::<CardForm>().set_test_result(match result {
            Ok(()) => message(tr!("Signed in. The tokens are in the keyring."), Tone::Good),
            Err(error) => message(printable(&error.localized()), Tone::Danger),
        });
    });
}

fn run(app: &App, test: ConnectionTest) {
    let (saved, connection) = (test.card, app.card.borrow().draft.connection().ok());
    in_background(
        app,
        tr!("Connecting…"),
        move |cancel| test.run(cancel),
        move |app, result| {
            let form = app.global::<CardForm>();
            form.set_test_result(result.as_ref().map_or_else(
                |error| message(printable(&error.localized()), Tone::Danger),
                |found| message(printable(&found.localized()), Tone::Good),
            ));
            let Ok(found) = result else { return };
            if let Some(card) = saved {
                app.request(KeepTools { card, tools: found.tools.clone() }, |app, kept| {
                    if let Err(error) = kept {
                        dialogs::refusal(app, &error);
                    }
                });
            }
            let mut editor = app.card.borrow_mut();
            (editor.test.tools, editor.test.unsaved_for) = (Some(found.tools), connection.filter(|_| saved.is_none()));
            drop(editor);
            form.set_tab(card::TOOLS_TAB);
            app.focus_page();
            tools::render(app);
        },
    );
}
