//! What the card says beside its fields: mistakes, notices, and what will become of a secret.

use slint::{Model, ModelRc, VecModel};
use tr::tr;

use super::App;
use super::app::{Data, message, number};
use super::card::show_row;
use super::view::{CardForm, CardMessages, GuessRow, Message, Tone};
use crate::access::approval_of;
use crate::card::credentials::Guess;
use crate::card::text::join;
use crate::card::{
    CardId, Code, Draft, Field, InputError, Notice, Part, Problem, Template, Transport, WhoKind, arguments,
};
use crate::machine::Environment;
use crate::store::StoredCard;
use crate::wording::Localized;

fn tab_of(field: Field) -> usize {
    match field {
        Field::Parameters => 1,
        Field::AllUsers | Field::Rows | Field::Row(_) => 2,
        _ => 0,
    }
}

pub fn show_problems(app: &App, problems: Vec<Problem>) {
    app.card.borrow_mut().problems = problems;
    render(app);
    let Some(field) = app.card.borrow().problems.iter().map(|problem| problem.field).min() else { return };
    app.global::<CardForm>().set_tab(number(tab_of(field)));
    app.focus(match field {
        Field::Name => "name",
        Field::Address => "address",
        Field::Key => "key",
        Field::Command => "command",
        Field::Arguments => "arguments",
        Field::AllowedTools => "allowed-tools",
        Field::Timeout => "timeout",
        Field::Order => "order",
        Field::Note => "note",
        Field::Project => "project",
        _ => super::card::first_control(app),
    });
}

/// The API key speaks for itself, beside its field.
pub fn shown_guesses(draft: &Draft) -> Vec<Guess> {
    draft.guesses().into_iter().filter(|guess| guess.field != Field::Key).collect()
}

pub fn render(app: &App) {
    let form = app.global::<CardForm>();
    let editor = app.card.borrow();
    let (draft, problems) = (&editor.draft, &editor.problems);
    let data = app.data();
    let notices = Notice::of(draft, |who| match who.kind {
        WhoKind::User => [who.name.clone()].into(),
        WhoKind::Group => data.group(&who.name).into_iter().flat_map(|group| group.members.iter().cloned()).collect(),
    });
    let errors = |field| {
        join(problems.iter().filter(|problem| problem.field == field).map(|problem| problem.error.localized()), " ")
    };
    let beside = |field| match (
        errors(field),
        join(notices.iter().filter(|notice| notice.field() == field).map(Notice::localized), " "),
    ) {
        (errors, _) if !errors.is_empty() => message(errors, Tone::Danger),
        (_, notices) if !notices.is_empty() => message(notices, Tone::Warning),
        _ => Message::default(),
    };
    let or = |shown: Message, otherwise: Option<Message>| {
        if shown.text.is_empty() { otherwise.unwrap_or_default() } else { shown }
    };
    let bad_code = Code::parse(&draft.code).err().filter(|error| *error != InputError::Required);
    form.set_messages(CardMessages {
        code: or(beside(Field::Code), bad_code.as_ref().map(|error| message(error.localized(), Tone::Warning))),
        name: beside(Field::Name),
        address: beside(Field::Address),
        key: or(
            beside(Field::Key),
            key_message(&draft.key, &app.machine.environment)
                .map(|shown| with_sharers(shown, &draft.key, editor.id(), &data)),
        ),
        command: beside(Field::Command),
        arguments: or(beside(Field::Arguments), split_message(&draft.arguments)),
        allowed_tools: beside(Field::AllowedTools),
        approval: message(approval_of(draft.limits.approval, app.data().settings.tool_use).1.localized(), Tone::Muted),
        timeout: beside(Field::Timeout),
        order: beside(Field::Order),
        note: beside(Field::Note),
        project: beside(Field::Project),
        parameters: or(beside(Field::Parameters), variables_message(draft, &app.machine.environment)),
        rows: beside(Field::Rows),
    });
    form.set_offered_code(match bad_code {
        Some(InputError::BadCode { suggestion: Some(code) }) => code.as_str().into(),
        _ => "".into(),
    });
    form.set_tab_errors([0, 1, 2].map(|tab| problems.iter().any(|problem| tab_of(problem.field) == tab)).into());
    form.set_is_local(draft.transport == Transport::Stdio);
    form.set_key_is_secret(is_secret(&draft.key));
    form.set_key_is_saved(is_saved(&draft.key));
    form.set_nobody_included(notices.contains(&Notice::NobodyIncluded) || notices.contains(&Notice::AwaitsUsers));
    for (at, row) in draft.limits.rows.iter().enumerate() {
        show_row(&editor.rows, at, row, errors(Field::Row(at)).into());
    }
    show_guesses(&form, shown_guesses(draft).iter().map(|guess| guess_row(guess, draft)).collect());
    drop(editor);
    super::card_options::render(app);
    super::tools::render(app);
}

/// Row by row while their number stays, so that a check box keeps the keyboard.
fn show_guesses(form: &CardForm<'_>, guesses: Vec<GuessRow>) {
    let shown = form.get_guesses();
    if shown.iter().map(|row| row.plain).eq(guesses.iter().map(|row| row.plain)) {
        for (at, row) in guesses.into_iter().enumerate() {
            shown.set_row_data(at, row);
        }
    } else {
        form.set_guesses(ModelRc::new(VecModel::from(guesses)));
    }
}

fn guess_row(guess: &Guess, draft: &Draft) -> GuessRow {
    let (plain, place) = (draft.plain.contains(guess), format!("{} ({})", guess.field.localized(), guess.place));
    let text = match (plain, guess.movable) {
        (true, _) => tr!("{} looks like a secret, and is kept and exported as plain text.", place),
        (false, true) => {
            tr!("{} looks like a secret. It goes to the keyring, and the card keeps only a reference.", place)
        }
        (false, false) => tr!("{} looks like a secret, which cannot be kept there. Remove it.", place),
    };
    GuessRow { text: text.into(), plain }
}

/// A reference is shown as it is typed, even a mistyped one; all else is dots.
pub fn is_secret(key: &str) -> bool {
    match Template::parse_value(key.trim()) {
        Ok(key) => key.variables().count() < key.0.len(),
        Err(_) => !key.trim_start().starts_with(['@', '$']),
    }
}

pub fn is_saved(key: &str) -> bool {
    Template::parse_value(key.trim()).is_ok_and(|key| key.secrets().next().is_some())
}

fn split_message(line: &str) -> Option<Message> {
    match arguments::split(line) {
        Ok(words) if words.is_empty() => None,
        Ok(words) => {
            Some(message(tr!("Split as: {}", join(words.iter().map(|word| format!("[{word}]")), " ")), Tone::Accent))
        }
        Err(error) => Some(message(error.localized(), Tone::Warning)),
    }
}

fn variables_message(draft: &Draft, environment: &Environment) -> Option<Message> {
    let connection = draft.connection().ok()?;
    let unset =
        join(connection.required_variables().into_iter().filter(|name| environment.get(name.as_str()).is_none()), ", ");
    (!unset.is_empty()).then(|| message(tr!("These variables are not set on this computer: {}", unset), Tone::Warning))
}

fn key_message(typed: &str, environment: &Environment) -> Option<Message> {
    let key = Template::parse_value(typed.trim()).ok()?;
    let text = match key.variables().next() {
        Some((name, _)) if environment.get(name.as_str()).is_none() => {
            return Some(message(
                tr!("Read from the environment variable {}, which is not set on this computer.", name),
                Tone::Warning,
            ));
        }
        Some((name, _)) => tr!("Read from the environment variable {}, which is set on this computer.", name),
        None if is_saved(typed) => {
            tr!("The card refers to a saved key. Type it again if it has changed, or on a new computer.")
        }
        None if key.0.is_empty() => return None,
        None => tr!("This key goes to the keyring; the card keeps only a reference."),
    };
    Some(message(text, Tone::Accent))
}

/// Adds the other cards that refer to the same key.
fn with_sharers(shown: Message, typed: &str, own: Option<CardId>, data: &Data) -> Message {
    let Ok(Template(parts)) = Template::parse_value(typed.trim()) else { return shown };
    let is_shared = |part: &Part| !matches!(part, Part::Text(_)) && parts.contains(part);
    let uses_key = |stored: &&StoredCard| {
        Some(stored.id) != own
            && stored.card.connection.templates().iter().any(|(_, template)| template.0.iter().any(is_shared))
    };
    let others: Vec<_> = data.cards.iter().filter(uses_key).map(|stored| &stored.card.code).collect();
    if others.is_empty() {
        return shown;
    }
    message(
        format!("{} {}", shown.text, tr!("These cards use it too: {}.", super::people::some_of(&others, 5))),
        shown.tone,
    )
}
