//! Bağlantıyı Sına, and the Araçlar tab that it fills.

use slint::SharedString;
use tokio::sync::oneshot;
use tr::tr;

use super::app::{List, bind, message};
use super::grid::{Record, badge, column, text};
use super::view::{CardFields, CardForm, Message, Tone};
use super::{App, card, card_messages, dialogs, matrix, people};
use crate::access::extent;
use crate::card::text::printable;
use crate::card::tools::{Tool, ToolChange, toggled};
use crate::card::{CardId, Connection, Name, SecretId};
use crate::company::tools::{AcceptTools, ConsentToCommand, KeepTools, ListTools, ToolReview};
use crate::desk::connection_test::ConnectionTest;
use crate::machine::browse;
use crate::wording::card::hint;
use crate::wording::text::each;
use crate::wording::{Localized, current_language};

#[derive(Default)]
pub struct State {
    pub tools: Option<Vec<Tool>>,
    /// The connection that they were read from, while they are not stored.
    pub unsaved_for: Option<Connection>,
    user: Option<Name>,
    /// Dropping it cancels the test.
    running: Option<oneshot::Sender<()>>,
    /// Tells the latest test's answer from an earlier one's.
    run_id: uuid::Uuid,
}

pub fn bind(app: &App) {
    app.global::<CardForm>().set_tools_grid(List::Tools as i32);
    bind!(app, CardForm.on_sign_in, |app| with_test(app, sign_in));
    bind!(app, CardForm.on_accept_tools, |app| accept(app));
    bind!(app, CardForm.on_pick_tools_user, |app| {
        let (columns, records) = people::user_list(app);
        dialogs::look_up(app, &tr!("Select a user"), columns, records, |app, names| {
            app.card.borrow_mut().test.user = names.first().and_then(|name| Name::login(name).ok());
            render(app);
        });
    });
}

pub fn open(app: &App, card: Option<CardId>) {
    let form = app.global::<CardForm>();
    form.set_testing(false);
    form.set_test_result(Message::default());
    app.change_grid(List::Tools, |grid| grid.reset([""; 0]));
    let Some(card) = card else { return };
    app.request(ListTools { card }, move |app, tools| {
        if app.card.borrow().id() == Some(card) {
            app.card.borrow_mut().test.tools = tools.ok().flatten();
            render(app);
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
            Ok(test) => run_with_consent(app, test, run),
            Err(error) => match error.problems() {
                Some(problems) => card_messages::show_problems(app, problems.to_vec()),
                None => dialogs::refusal(app, &error),
            },
        },
    );
}

fn run_with_consent(app: &App, test: ConnectionTest, run: fn(&App, ConnectionTest)) {
    let Some(command) = test.needs_consent.clone() else { return run(app, test) };
    let question = tr!(
        "This command came from a preset or a file, and will run on this computer with your rights:\n\n{}",
        printable(&command)
    );
    dialogs::ask(app, &tr!("Run the command?"), &question, &tr!("Run"), move |app| {
        app.request(ConsentToCommand { command }, |_, _| {});
        run(app, test);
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

fn accept(app: &App) {
    let Some((card, tools)) = app.card.borrow().id().zip(app.card.borrow().test.tools.clone()) else { return };
    app.apply_after_review(AcceptTools { card, tools }, None, |app, result| {
        app.conclude(&tr!("The tools are accepted as they are now."), result);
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
            render(app);
        },
    );
}

fn review(app: &App) -> ToolReview {
    let (editor, data) = (app.card.borrow(), app.data());
    let saved = data.cards.iter().find(|stored| Some(stored.id) == editor.id());
    ToolReview::new(&editor.draft, saved, editor.test.tools.as_deref())
}

pub fn render(app: &App) {
    let (form, editor, data) = (app.global::<CardForm>(), app.card.borrow(), app.data());
    let tools = editor.test.tools.as_deref().unwrap_or_default();
    let ToolReview { allowed: list, pins, warnings, can_accept } = review(app);
    form.set_signs_in(editor.draft.connection().is_ok_and(|connection| connection.options().oauth.is_some()));
    form.set_can_accept(can_accept && !form.get_read_only());
    form.set_tool_warnings(printable(&each(warnings, current_language()).join("\n")).as_ref().into());
    let user = data.users.iter().map(|stored| &stored.user).find(|user| Some(&user.name) == editor.test.user.as_ref());
    form.set_tools_user(user.map_or("", |user| user.name.as_str()).into());
    if form.get_tab() != card::TOOLS_TAB {
        return;
    }
    let typed = user.and_then(|_| editor.draft.check(|| SecretId(uuid::Uuid::nil())).ok());
    let record = |tool: &Tool| {
        let tagged = |label: String, tone| if label.is_empty() { text("") } else { badge(label, tone) };
        let answer = match (&typed, user) {
            (Some(typed), Some(user)) if tool.is_offered() => {
                Some(matrix::cell(extent(&typed.card, pins.as_ref(), user, Some(tool), data.settings.tool_use).0))
            }
            _ => None,
        };
        let cells = [
            text(printable(&tool.name)),
            tagged(hint(tool, current_language()), if tool.read_only { Tone::Good } else { Tone::Danger }),
            tagged(tool.change.localized(), if tool.change == ToolChange::Gone { Tone::Muted } else { Tone::Warning }),
            answer.map_or_else(|| text(""), |answer| badge(answer.text.into(), answer.tone)),
            text(printable(&tool.description)),
        ];
        Record::new(&tool.name, tool.is_on(list.as_ref()), cells)
    };
    let columns = vec![
        column(tr!("Tool"), 240.0),
        column(tr!("Hint"), 110.0),
        column(tr!("Difference"), 100.0),
        column(tr!("For the user"), 120.0),
        column(tr!("Description"), 200.0),
    ];
    let (records, ticked): (_, Vec<_>) = (
        tools.iter().map(record).collect(),
        tools.iter().filter(|tool| tool.is_on(list.as_ref())).map(|tool| tool.name.clone()).collect(),
    );
    drop(editor);
    app.change_grid(List::Tools, |grid| {
        grid.tick(ticked);
        grid.fill(columns, records);
    });
}

fn tool_called(app: &App, name: &str) -> Option<Tool> {
    app.card.borrow().test.tools.iter().flatten().find(|tool| tool.name == name).cloned()
}

pub fn show_detail(app: &App) {
    let tool = app.grid(List::Tools).current().and_then(|name| tool_called(app, &name));
    app.global::<CardForm>()
        .set_tool_detail(tool.map(|tool| printable(&tool.description).replace('\n', " ")).unwrap_or_default().into());
}

/// The ticks follow the list, so a click changes the list.
pub fn toggle(app: &App, name: Option<SharedString>) {
    let form = app.global::<CardForm>();
    let Some(tool) =
        name.and_then(|name| tool_called(app, &name)).filter(|tool| tool.is_offered() && !form.get_read_only())
    else {
        return;
    };
    let list =
        toggled(review(app).allowed.as_ref(), app.card.borrow().test.tools.as_deref().unwrap_or_default(), &tool);
    match list {
        Ok(list) => {
            form.set_fields(CardFields { allowed_tools: list.into(), ..form.get_fields() });
            form.invoke_edited();
        }
        Err(error) => app.set_status(error.localized(), Tone::Warning),
    }
}
