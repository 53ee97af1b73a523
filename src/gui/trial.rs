//! Bağlantıyı Sına, and the Araçlar tab that it fills.

use slint::SharedString;
use tokio::sync::oneshot;
use tr::tr;

use super::app::{List, bind, message};
use super::grid::{Record, badge, column, text};
use super::view::{CardFields, CardForm, Message, Tone};
use super::{App, card, card_messages, dialogs, matrix, people};
use crate::access::decide;
use crate::card::text::{join, printable};
use crate::card::tools::{Tool, ToolChange, toggled, warnings, withheld};
use crate::card::{CardId, Name, SecretId, ToolList};
use crate::desk::{Error, Trial};
use crate::machine::browse;

#[derive(Default)]
pub struct State {
    pub tools: Option<Vec<Tool>>,
    /// The connection that they were read from, while they are not stored.
    pub unsaved_for: Option<crate::card::Connection>,
    user: Option<Name>,
    /// Dropping it cancels the test.
    running: Option<oneshot::Sender<()>>,
    /// Tells the latest test's answer from an earlier one's.
    ticket: uuid::Uuid,
}

pub fn bind(app: &App) {
    app.global::<CardForm>().set_tools_grid(List::Tools as i32);
    bind!(app, CardForm.on_sign_in, |app| with_trial(app, sign_in));
    bind!(app, CardForm.on_accept_tools, |app| accept(app));
    bind!(app, CardForm.on_pick_tools_user, |app| {
        let (columns, records) = people::user_list(app);
        dialogs::look_up(app, &tr!("Select a user"), columns, records, |app, names| {
            app.card.borrow_mut().trial.user = names.first().and_then(|name| Name::login(name).ok());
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
    app.read(
        move |desk| desk.tools(card),
        move |app, tools| {
            if app.card.borrow().id() == Some(card) {
                app.card.borrow_mut().trial.tools = tools.ok().flatten();
                render(app);
            }
        },
    );
}

pub fn start_or_cancel(app: &App) {
    if app.card.borrow_mut().trial.running.take().is_none() {
        with_trial(app, run);
    }
}

fn with_trial(app: &App, run: fn(&App, Trial)) {
    let (draft, saved) = (app.card.borrow().draft.clone(), app.card.borrow().id());
    app.read(move |desk| desk.trial(&draft, saved), move |app, trial| match trial {
        Ok(trial) => match trial.needs_consent.clone() {
            None => run(app, trial),
            Some(command) => {
                let question = tr!("This command came from a preset or a file, and will run on this computer with your rights:\n\n{}", printable(&command));
                dialogs::ask(app, &tr!("Run the command?"), &question, &tr!("Run"), move |app| {
                    app.read(move |desk| desk.consent_to(&command), |_, _| {});
                    run(app, trial);
                });
            }
        },
        Err(Error::Invalid(problems)) => card_messages::show_problems(app, problems),
        Err(error) => dialogs::refusal(app, &error),
    });
}

/// Runs `job` off the window's thread until it ends or is stopped. `then` gets its result, unless another card is open by then.
fn in_background<T: Send + 'static>(
    app: &App,
    meanwhile: String,
    job: impl FnOnce(oneshot::Receiver<()>) -> T + Send + 'static,
    then: impl FnOnce(&App, T) + 'static,
) {
    let (form, (running, cancel), ticket) = (app.global::<CardForm>(), oneshot::channel(), uuid::Uuid::new_v4());
    let state = &mut app.card.borrow_mut().trial;
    (state.running, state.ticket) = (Some(running), ticket);
    form.set_testing(true);
    form.set_test_result(message(meanwhile, Tone::Accent));
    app.aside(
        move || job(cancel),
        move |app, result| {
            if app.card.borrow().trial.ticket == ticket {
                app.card.borrow_mut().trial.running = None;
                app.global::<CardForm>().set_testing(false);
                then(app, result);
            }
        },
    );
}

fn sign_in(app: &App, trial: Trial) {
    let environment = app.machine.environment.clone();
    let job = move |cancel| trial.sign_in(None, None, 0, |page| browse(page, &environment), cancel);
    in_background(app, tr!("Finish the sign-in in your browser."), job, |app, result| {
        app.global::<CardForm>().set_test_result(match result {
            Ok(()) => message(tr!("Signed in. The tokens are in the keyring."), Tone::Good),
            Err(error) => message(printable(&error.to_string()), Tone::Danger),
        });
    });
}

fn accept(app: &App) {
    let Some((card, tools)) = app.card.borrow().id().zip(app.card.borrow().trial.tools.clone()) else { return };
    app.write_after_review(
        move |desk, mode| desk.accept_tools(card, &tools, mode),
        None,
        |app, result| app.conclude(&tr!("The tools are accepted as they are now."), result),
    );
}

fn run(app: &App, trial: Trial) {
    let (saved, connection) = (trial.card, app.card.borrow().draft.connection().ok());
    in_background(
        app,
        tr!("Connecting…"),
        move |cancel| trial.run(cancel),
        move |app, result| {
            let form = app.global::<CardForm>();
            form.set_test_result(result.as_ref().map_or_else(
                |error| message(printable(&error.to_string()), Tone::Danger),
                |found| message(printable(&found.summary()), Tone::Good),
            ));
            let Ok(found) = result else { return };
            if let Some((card, tools)) = saved.zip(Some(found.tools.clone())) {
                app.read(
                    move |desk| desk.keep_tools(card, &tools),
                    |app, kept| kept.unwrap_or_else(|error| dialogs::refusal(app, &error)),
                );
            }
            let mut editor = app.card.borrow_mut();
            (editor.trial.tools, editor.trial.unsaved_for) =
                (Some(found.tools), connection.filter(|_| saved.is_none()));
            drop(editor);
            form.set_tab(card::TOOLS_TAB);
            app.focus_page();
            render(app);
        },
    );
}

fn list_of(app: &App) -> Option<ToolList> {
    Some(app.card.borrow().draft.allowed_tools.as_str()).filter(|text| !text.trim().is_empty()).map(ToolList::stored)
}

pub fn render(app: &App) {
    let (form, editor, data, list) = (app.global::<CardForm>(), app.card.borrow(), app.data(), list_of(app));
    let tools = editor.trial.tools.as_deref().unwrap_or_default();
    let warnings = editor.trial.tools.as_ref().map(|tools| warnings(tools, list.as_ref())).unwrap_or_default();
    let options = editor.draft.connection().map(|connection| connection.options().clone()).unwrap_or_default();
    let accepted =
        data.cards.iter().find(|stored| Some(stored.id) == editor.id()).map(|stored| stored.accepted.clone());
    let pins = options.pin.then(|| accepted.clone().unwrap_or_default());
    let held = withheld(tools, pins.as_ref());
    form.set_signs_in(options.oauth.is_some());
    form.set_can_accept(held.is_some() && accepted.is_some() && !form.get_read_only());
    form.set_tool_warnings(printable(&join(held.into_iter().chain(warnings), "\n")).as_ref().into());
    let user = data.users.iter().map(|stored| &stored.user).find(|user| Some(&user.name) == editor.trial.user.as_ref());
    form.set_tools_user(user.map_or("", |user| user.name.as_str()).into());
    if form.get_tab() != card::TOOLS_TAB {
        return;
    }
    let typed = user.and_then(|_| editor.draft.check(|| SecretId(uuid::Uuid::nil())).ok());
    let record = |tool: &Tool| {
        let tagged = |label: String, tone| if label.is_empty() { text("") } else { badge(label, tone) };
        let answer = typed.as_ref().filter(|_| tool.is_offered()).map(|typed| {
            matrix::cell(
                &decide(&typed.card, user, Some(&tool.name), data.settings.tool_use).under(pins.as_ref(), Some(tool)),
                true,
            )
        });
        let cells = [
            text(printable(&tool.name)),
            tagged(tool.hint(), if tool.read_only { Tone::Good } else { Tone::Danger }),
            tagged(tool.change.label(), if tool.change == ToolChange::Gone { Tone::Muted } else { Tone::Warning }),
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
    app.card.borrow().trial.tools.iter().flatten().find(|tool| tool.name == name).cloned()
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
    let list = toggled(list_of(app).as_ref(), app.card.borrow().trial.tools.as_deref().unwrap_or_default(), &tool);
    match list {
        Ok(list) => {
            form.set_fields(CardFields { allowed_tools: list.into(), ..form.get_fields() });
            form.invoke_edited();
        }
        Err(error) => app.set_status(error, Tone::Warning),
    }
}
