//! Trying a tool from its card: a form made from its schema, and a real call under a chosen user's limits.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::Value;
use slint::{Model, VecModel};
use tokio::sync::oneshot;
use tr::tr;

use super::app::{bind, index, message, strings};
use super::view::{Action, Message, Modal, Tone, TrialField, TrialForm};
use super::{App, connection_test, dialogs, tools};
use crate::access::Answer;
use crate::card::schema::{Argument, ArgumentError, ArgumentKind, Arguments};
use crate::card::text::printable;
use crate::card::tools::Tool;
use crate::desk::trial::{Trial, TrialOutcome, TrialRequest};
use crate::store::CallOutcome;
use crate::wording::text::list;
use crate::wording::{Localized, current_language};

/// A text box is slow with more. `mcpdesk call` prints it all.
const LONGEST_RESULT: usize = 20_000;

#[derive(Default)]
pub struct State {
    tool: RefCell<Tool>,
    fields: Rc<VecModel<TrialField>>,
    /// Dropping it cancels the call.
    running: RefCell<Option<oneshot::Sender<()>>>,
}

pub fn bind(app: &App) {
    app.global::<TrialForm>().set_fields(app.trial.fields.clone().into());
    bind!(app, TrialForm.on_pick_user, |app| tools::pick_user(app, |app| {
        tools::render(app);
        show_decision(app);
    }));
    bind!(app, TrialForm.on_edit, |app, at, text, chosen| {
        if let Some(field) = app.trial.fields.row_data(index(at)) {
            app.trial.fields.set_row_data(index(at), TrialField { text, chosen, message: Message::default(), ..field });
        }
    });
}

pub fn open(app: &App) {
    let Some(tool) = tools::current(app).filter(Tool::is_offered) else { return };
    let form = app.global::<TrialForm>();
    form.set_title(tr!("Try {}", printable(&tool.name)).into());
    form.set_description(printable(&tool.description).replace('\n', " ").into());
    form.set_result("".into());
    form.set_is_running(false);
    form.set_outcome(message(
        tr!("The call is real: the server does what the tool says. It is logged as a trial."),
        Tone::Warning,
    ));
    let mut fields: Vec<_> = tool.arguments.iter().map(field_for).collect();
    if fields.is_empty() {
        let hint = tr!("The tool names no argument. Leave this empty, or write a JSON object.");
        fields.push(TrialField { label: tr!("Arguments").into(), hint: hint.into(), ..TrialField::default() });
    }
    app.trial.fields.set_vec(fields);
    app.trial.tool.replace(tool);
    show_decision(app);
    dialogs::open_form(app, Modal::Trial);
}

/// The values of a field that is a choice, after the first choice, which leaves it out.
fn choices_of(argument: &Argument) -> Vec<Value> {
    match &argument.kind {
        ArgumentKind::Flag => vec![true.into(), false.into()],
        ArgumentKind::Choice(values) => values.clone(),
        _ => Vec::new(),
    }
}

fn field_for(argument: &Argument) -> TrialField {
    let kind = match argument.kind {
        ArgumentKind::Integer => tr!("A whole number."),
        ArgumentKind::Number => tr!("A number."),
        ArgumentKind::Json => "JSON.".to_owned(),
        ArgumentKind::Text | ArgumentKind::Flag | ArgumentKind::Choice(_) => String::new(),
    };
    let label = |value: &Value| match value {
        Value::Bool(flag) => flag.localized(),
        Value::String(text) => printable(text).into_owned(),
        other => other.to_string(),
    };
    let mut choices: Vec<_> = choices_of(argument).iter().map(label).collect();
    if !choices.is_empty() {
        choices.insert(0, tr!("(empty)"));
    }
    TrialField {
        label: format!("{}{}", printable(&argument.name), if argument.is_required { " *" } else { "" }).into(),
        hint: format!("{kind} {}", printable(&argument.description)).trim().into(),
        choices: strings(choices),
        ..TrialField::default()
    }
}

/// `None` after marking what is wrong.
fn typed_arguments(app: &App) -> Option<Arguments> {
    let (tool, fields) = (app.trial.tool.borrow(), &app.trial.fields);
    let typed = |(argument, field): (&Argument, TrialField)| match choices_of(argument).get(index(field.chosen - 1)) {
        Some(value) => value.to_string(),
        None => field.text.into(),
    };
    let read = if tool.arguments.is_empty() {
        Arguments::parse(&fields.row_data(0)?.text).map_err(|mistake| vec![(0, mistake)])
    } else {
        Arguments::from_form(&tool.arguments, &tool.arguments.iter().zip(fields.iter()).map(typed).collect::<Vec<_>>())
    };
    let mark = |mistakes: &Vec<(usize, ArgumentError)>| {
        for (at, mistake) in mistakes.iter().rev() {
            let field = fields.row_data(*at).unwrap_or_default();
            fields.set_row_data(*at, TrialField { message: message(mistake.localized(), Tone::Danger), ..field });
            app.focus(&format!("argument-{at}"));
        }
    };
    read.inspect_err(mark).ok()
}

fn with_trial(app: &App, arguments: Arguments, then: impl FnOnce(&App, Trial) + 'static) {
    let editor = app.card.borrow();
    let (draft, saved, user) = (editor.draft.clone(), editor.id(), editor.tools_user.clone());
    let request = TrialRequest {
        draft,
        saved,
        user,
        tool: app.trial.tool.borrow().name.clone(),
        arguments,
        language: current_language(),
    };
    app.read(
        move |desk| desk.trial(request),
        |app, trial| match trial {
            Ok(trial) => then(app, trial),
            Err(error) => app.global::<TrialForm>().set_outcome(message(error.localized(), Tone::Danger)),
        },
    );
}

fn decision(Answer { decision, reasons, limits }: &Answer) -> Message {
    let text = format!("{}. {}", decision.localized(), list(reasons, " ", current_language()));
    message(printable(&text), if limits.is_some() { Tone::Muted } else { Tone::Danger })
}

fn show_decision(app: &App) {
    let user = app
        .card
        .borrow()
        .tools_user
        .as_ref()
        .map_or_else(|| tr!("Nobody: only the card's own limits"), ToString::to_string);
    app.global::<TrialForm>().set_user(user.into());
    with_trial(app, Arguments::default(), |app, trial| app.global::<TrialForm>().set_decision(decision(&trial.answer)));
}

pub fn act(app: &App, action: Action) {
    match action {
        Action::Cancel => {
            app.trial.running.take();
            dialogs::close(app);
        }
        Action::Save if app.global::<TrialForm>().get_is_running() => _ = app.trial.running.take(),
        Action::Save => {
            if let Some(arguments) = typed_arguments(app) {
                let question =
                    tr!("The card asks before each call. Make this one?\n\n{}", printable(arguments.as_json()));
                with_trial(app, arguments, |app, trial| ask_and_run(app, trial, question));
            }
        }
        _ => {}
    }
}

fn ask_and_run(app: &App, trial: Trial, question: String) {
    let command = trial.test.needs_consent.clone().filter(|_| trial.answer.limits.is_some());
    connection_test::with_consent(app, command, move |app| {
        if trial.asks() {
            dialogs::ask(app, &tr!("Approval request"), &question, &tr!("Allow"), |app| run(app, trial));
        } else {
            run(app, trial);
        }
    });
}

fn run(app: &App, trial: Trial) {
    let (form, (running, cancel)) = (app.global::<TrialForm>(), oneshot::channel());
    // A key that repeats must not make the call twice.
    if form.get_is_running() {
        return;
    }
    app.trial.running.replace(Some(running));
    form.set_is_running(true);
    form.set_result("".into());
    form.set_outcome(message(tr!("Connecting…"), Tone::Accent));
    let (title, denial) = (form.get_title(), decision(&trial.answer));
    app.spawn(
        move || trial.run(cancel),
        move |app, (outcome, unlogged)| {
            let form = app.global::<TrialForm>();
            if let Some(error) = unlogged {
                app.show_error(&error);
            }
            if form.get_title() != title {
                return;
            }
            form.set_is_running(false);
            form.set_outcome(match outcome {
                TrialOutcome::Denied => denial,
                TrialOutcome::NotReached(error) => message(printable(&error.localized()), Tone::Danger),
                TrialOutcome::Answered(answer) => {
                    form.set_result(shortened(&answer.localized()).into());
                    let text =
                        tr!("The call ended in {} ms: {}.", answer.elapsed.as_millis(), answer.outcome.localized());
                    message(text, if answer.outcome == CallOutcome::Done { Tone::Good } else { Tone::Danger })
                }
            });
        },
    );
}

fn shortened(result: &str) -> String {
    let (shown, rest) = result.split_at(result.floor_char_boundary(LONGEST_RESULT));
    let notice =
        if rest.is_empty() { String::new() } else { tr!("The rest is not shown. mcpdesk call prints it all.") };
    format!("{}\n{notice}", printable(shown)).trim_end().to_owned()
}
