//! The open card: between the form and a [`Draft`], and saving it.

use std::rc::Rc;

use slint::{Model, ModelRc, SharedString, VecModel};
use tr::tr;

use super::app::{bind, index, number, strings};
use super::dialogs::Callback;
use super::lists::List;
use super::review::Review;
use super::view::{AccessRow, Action, CardFields, CardForm, Page, Tone};
use super::{App, card_messages, connection_test, dialogs, history, keys, lookups, trial};
use crate::card::{
    Approval, CardId, Draft, Effect, LimitsDraft, Name, Problem, RowDraft, Transport, Who, WhoKind, Word,
};
use crate::company::cards::SaveCard;
use crate::company::history::ListHistory;
use crate::desk::Desk;
use crate::store::{HistoryColumn, HistoryScope, Order, Search, SubjectKind, Version};
use crate::wording::company::idle_exclusions;
use crate::wording::{Localized, current_language};

#[derive(Default)]
pub struct Editor {
    /// As the form shows it now.
    pub draft: Draft,
    opened: Draft,
    version: Option<Version>,
    /// Of the last save, less those whose field has been changed since.
    pub problems: Vec<Problem>,
    pub rows: Rc<VecModel<AccessRow>>,
    pub test: connection_test::State,
    /// Whose limits the tools are shown and tried under.
    pub tools_user: Option<Name>,
}

impl Editor {
    pub fn id(&self) -> Option<CardId> {
        self.version.map(|version| version.id)
    }
}

const USERS_TAB: i32 = 2;
pub const TOOLS_TAB: i32 = 3;
const HISTORY_TAB: i32 = 4;

pub fn position<T: Word>(value: T) -> i32 {
    T::ALL.iter().position(|known| *known == value).map_or(0, number)
}

pub fn chosen<T: Word + Default>(position: i32) -> T {
    T::ALL.get(index(position)).copied().unwrap_or_default()
}

pub fn labels<T: Word>(label: impl Fn(T) -> String) -> ModelRc<SharedString> {
    strings(T::ALL.iter().map(|value| label(*value)))
}

pub fn bind(app: &App) {
    app.global::<CardForm>().set_rows(app.card.borrow().rows.clone().into());
    bind!(app, CardForm.on_edited, |app| edit(app, |draft| read_fields(app.global::<CardForm>().get_fields(), draft)));
    bind!(app, CardForm.on_add_rows, |app, effect| add_rows(app, chosen(effect)));
    bind!(app, CardForm.on_change_row, |app, row, effect, tools| {
        edit(app, |draft| {
            if let Some(row) = draft.limits.rows.get_mut(index(row)) {
                row.effect = chosen(effect);
                row.tools = tools.to_string();
            }
        });
    });
    bind!(app, CardForm.on_remove_row, |app, row| edit_rows(app, |rows| _ = rows.remove(index(row))));
    bind!(app, CardForm.on_include_everyone, |app| {
        edit_rows(app, |rows| rows.insert(0, RowDraft::new(&Who::everyone(), Effect::Include, String::new())));
    });
    bind!(app, CardForm.on_mark_plain, |app, guess, plain| {
        edit(app, |draft| {
            let Some(guess) = card_messages::shown_guesses(draft).into_iter().nth(index(guess)) else { return };
            app.card.borrow_mut().problems.retain(|problem| problem.field != guess.field);
            if plain {
                draft.plain.insert(guess);
            } else {
                draft.plain.remove(&guess);
            }
        });
    });
    bind!(app, CardForm.on_browse_project, |app| {
        dialogs::choose_folder(app, &app.global::<CardForm>().get_fields().project, |app, folder| {
            change_fields(app, |fields| fields.project = folder.display().to_string().into());
        });
    });
}

pub fn open(app: &App, draft: Draft, version: Option<Version>, read_only: bool) {
    let form = app.global::<CardForm>();
    form.set_read_only(read_only);
    form.set_record_info("".into());
    form.set_tab(0);
    form.set_fields(to_fields(&draft));
    let rows = app.card.borrow().rows.clone();
    rows.clear();
    app.card.replace(Editor {
        opened: draft.clone(),
        draft,
        version,
        problems: Vec::new(),
        rows,
        test: connection_test::State::default(),
        tools_user: None,
    });
    for list in [List::Tools, List::OwnHistory] {
        app.change_grid(list, |grid| grid.clear());
    }
    connection_test::open(app, version.map(|version| version.id));
    show_record_info(app);
    app.set_status("", Tone::Plain);
    app.show(Page::Card);
}

pub fn open_users_of(app: &App, id: CardId) {
    if let Some(stored) = app.data().card(id) {
        open(app, Draft::for_editing(&stored.card), Some(stored.version()), false);
        app.global::<CardForm>().set_tab(USERS_TAB);
        app.focus_page();
    }
}

fn show_record_info(app: &App) {
    let Some(id) = app.card.borrow().id() else { return };
    let read = move |desk: &Desk| {
        [false, true].map(|is_descending| {
            let search =
                Search { order: Some(Order { column: HistoryColumn::Number, is_descending }), ..Search::default() };
            let request = ListHistory { scope: HistoryScope::Of(SubjectKind::Card, id.0), search, rows: 0..1 };
            let event = desk.request(&request).ok()?.rows.pop()?;
            Some(format!("{}, {}", event.actor, event.at.localized()))
        })
    };
    app.read(read, move |app, ends| {
        if let [Some(first), Some(last)] = ends
            && app.card.borrow().id() == Some(id)
        {
            app.global::<CardForm>()
                .set_record_info(tr!("Record info – added: {} · last changed: {}", first, last).into());
        }
    });
}

/// For a control that writes another field.
pub fn change_fields(app: &App, change: impl FnOnce(&mut CardFields)) {
    let form = app.global::<CardForm>();
    let mut fields = form.get_fields();
    change(&mut fields);
    form.set_fields(fields);
    form.invoke_edited();
}

pub fn close(app: &App) {
    app.global::<CardForm>().set_fields(CardFields::default());
    let rows = app.card.borrow().rows.clone();
    app.card.replace(Editor { rows, ..Editor::default() });
}

pub fn list_of_tab(app: &App) -> Option<List> {
    [(TOOLS_TAB, List::Tools), (HISTORY_TAB, List::OwnHistory)]
        .into_iter()
        .find(|(tab, _)| *tab == app.global::<CardForm>().get_tab())
        .map(|(_, list)| list)
}

fn to_fields(draft: &Draft) -> CardFields {
    CardFields {
        code: (&draft.code).into(),
        name: (&draft.name).into(),
        active: draft.active,
        transport: position(draft.transport),
        address: (&draft.address).into(),
        key: (&draft.key).into(),
        command: (&draft.command).into(),
        arguments: (&draft.arguments).into(),
        allowed_tools: (&draft.limits.allowed_tools).into(),
        approval: position(draft.limits.approval),
        timeout: (&draft.limits.timeout).into(),
        order: (&draft.order).into(),
        note: (&draft.note).into(),
        project: (&draft.project).into(),
        parameters: (&draft.parameters).into(),
        all_users: draft.limits.all_users,
    }
}

fn read_fields(fields: CardFields, draft: &mut Draft) {
    *draft = Draft {
        code: fields.code.into(),
        name: fields.name.into(),
        active: fields.active,
        transport: chosen(fields.transport),
        address: fields.address.into(),
        key: fields.key.into(),
        command: fields.command.into(),
        arguments: fields.arguments.into(),
        limits: LimitsDraft {
            allowed_tools: fields.allowed_tools.into(),
            approval: chosen(fields.approval),
            timeout: fields.timeout.into(),
            all_users: fields.all_users,
            awaits_users: draft.limits.awaits_users,
            rows: std::mem::take(&mut draft.limits.rows),
        },
        order: fields.order.into(),
        note: fields.note.into(),
        project: fields.project.into(),
        parameters: fields.parameters.into(),
        plain: std::mem::take(&mut draft.plain),
    };
}

fn edit(app: &App, change: impl FnOnce(&mut Draft)) {
    let mut draft = app.card.borrow().draft.clone();
    change(&mut draft);
    let mut editor = app.card.borrow_mut();
    let changed = draft.differing_fields(&editor.draft);
    editor.problems.retain(|problem| !changed.contains(&problem.field));
    editor.draft = draft;
    if editor.problems.is_empty() {
        app.set_status("", Tone::Plain);
    }
    drop(editor);
    card_messages::render(app);
}

/// The rows' controls keep their own text, so they are made anew when rows come or go.
fn edit_rows(app: &App, change: impl FnOnce(&mut Vec<RowDraft>)) {
    app.card.borrow().rows.clear();
    edit(app, |draft| change(&mut draft.limits.rows));
    app.focus("add-row-0");
}

fn add_rows(app: &App, effect: Effect) {
    lookups::users_and_groups(app, &tr!("Add rows: {}", effect.localized()), move |app, whom| {
        let first_new = app.card.borrow().draft.limits.rows.len();
        edit_rows(app, |rows| {
            for row in whom.iter().map(|who| RowDraft::new(who, effect, String::new())) {
                if !row.is_among(&rows[..first_new]) {
                    rows.push(row);
                }
            }
        });
        if first_new < app.card.borrow().draft.limits.rows.len() {
            app.global::<CardForm>().set_new_row(number(first_new));
            app.focus("new-row");
        }
    });
}

pub fn render(app: &App) {
    let form = app.global::<CardForm>();
    let editor = app.card.borrow();
    form.set_title(if editor.version.is_some() {
        editor.opened.code.as_str().into()
    } else {
        tr!("New server").into()
    });
    form.set_transports(labels(|value: Transport| value.localized()));
    form.set_approvals(labels(|value: Approval| value.localized()));
    form.set_effects(labels(|value: Effect| value.localized()));
    let is_outdated =
        editor.version.is_some_and(|opened| !app.data().cards.iter().any(|stored| stored.version() == opened));
    if is_outdated {
        app.set_status(tr!("Someone else has changed or deleted this card since you opened it."), Tone::Warning);
    }
    drop(editor);
    card_messages::render(app);
    if form.get_tab() == HISTORY_TAB {
        history::render(app);
    }
}

pub fn show_row(rows: &VecModel<AccessRow>, at: usize, row: &RowDraft, error: SharedString) {
    let kind = if row.kind == WhoKind::User { tr!("User") } else { tr!("Group") };
    let shown = AccessRow {
        kind: kind.into(),
        name: (&row.name).into(),
        effect: position(row.effect),
        tools: (&row.tools).into(),
        error,
    };
    if at < rows.row_count() { rows.set_row_data(at, shown) } else { rows.push(shown) }
}

pub fn first_control(app: &App) -> &'static str {
    ["code", "parameters", "all-users", "tools", "own-history"]
        .get(index(app.global::<CardForm>().get_tab()))
        .unwrap_or(&"code")
}

pub fn has_changes(app: &App) -> bool {
    let editor = app.card.borrow();
    editor.draft != editor.opened
}

pub fn act(app: &App, action: Action) {
    match action {
        Action::Save if !app.global::<CardForm>().get_read_only() => save(app),
        Action::Test => connection_test::start_or_cancel(app),
        Action::TryTool => trial::open(app),
        Action::Cancel => app.leave_then(|app| app.show(Page::Servers)),
        _ => {}
    }
}

pub fn save(app: &App) {
    let editor = app.card.borrow();
    let is_tested_as_typed =
        editor.test.unsaved_for.is_some() && editor.test.unsaved_for == editor.draft.connection().ok();
    let tested = if is_tested_as_typed { editor.test.tools.clone() } else { None };
    let save = SaveCard { tested, ..SaveCard::new(editor.draft.clone(), editor.version) };
    drop(editor);
    keys::settle_then(app, save, review_and_save);
}

fn review_and_save(app: &App, operation: SaveCard) {
    let save_inactive: Callback = Box::new(|app| {
        change_fields(app, |fields| fields.active = false);
        save(app);
    });
    let review = Review::default().or_else(operation.draft.active.then(|| (tr!("Save as inactive"), save_inactive)));
    app.apply_after_review(operation, review, |app, result| match result {
        Ok(outcome) => {
            let stored = &outcome.value.stored;
            app.show(Page::Servers);
            app.grid(List::Servers).point_at(stored.id.0);
            let summary = tr!("Saved the card {}.", stored.card.code);
            // A key that was replaced is gone from the keyring.
            if outcome.value.new_secrets == 0 {
                app.report_undoably(&summary, &outcome);
            } else {
                app.report(&summary, &outcome);
            }
            if let Some(notice) = idle_exclusions(&outcome.value, current_language()) {
                dialogs::tell(app, stored.card.code.as_str(), &notice);
            }
            app.go_on();
        }
        Err(error) => match error.problems() {
            Some(problems) => {
                app.set_status(tr!("The card was not saved. Correct the marked fields."), Tone::Danger);
                card_messages::show_problems(app, problems.to_vec());
            }
            None => dialogs::refusal(app, &error),
        },
    });
}
