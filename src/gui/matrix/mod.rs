//! Yetki: users or groups against servers, or against one server's tools. A cell is worked out when it is shown.

mod changes;
mod draft;

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

pub use changes::{discard, has_changes, save};
use draft::{Column, Draft, Subject};
use slint::{SharedString, VecModel};
use tr::tr;

use super::app::{bind, index, message, number, update_model};
use super::dialogs::Choose;
use super::view::{Action, Matrix, MatrixAxis, MatrixCell, Message, Tone};
use super::{App, lookups, spreadsheet};
use crate::access::Extent;
use crate::access::editing::{Cell, Decider};
use crate::card::text::fold_loosely;
use crate::card::tools::Tool;
use crate::card::{CardId, Name, Who};
use crate::company::tools::ListTools;
use crate::roster::sheet::{self, Sheet};
use crate::wording::text::list;
use crate::wording::{Localized, current_language};

/// The rows, or the columns.
struct Axis<T> {
    items: Vec<T>,
    first: usize,
    fitting: usize,
    current: usize,
    titles: Rc<VecModel<SharedString>>,
}

impl<T> Default for Axis<T> {
    fn default() -> Self {
        Self { items: Vec::new(), first: 0, fitting: 8, current: 0, titles: Rc::default() }
    }
}

impl<T> Axis<T> {
    fn in_view(&self) -> Range<usize> {
        self.first..self.items.len().min(self.first + self.fitting)
    }

    fn scroll_to(&mut self, first: usize) {
        self.first = first.min(self.items.len().saturating_sub(self.fitting));
    }

    /// Also brings it into view.
    fn point_at(&mut self, at: usize) {
        self.current = at.min(self.items.len().saturating_sub(1));
        self.scroll_to(self.first.clamp((self.current + 1).saturating_sub(self.fitting), self.current));
    }

    fn show(&self, title: impl Fn(&T) -> String) -> MatrixAxis {
        update_model(&self.titles, self.items[self.in_view()].iter().map(|item| title(item).into()).collect());
        MatrixAxis {
            titles: self.titles.clone().into(),
            first: number(self.first),
            count: number(self.items.len()),
            current: number(self.current),
        }
    }
}

#[derive(Default)]
struct View {
    draft: Draft,
    rows: Axis<Subject>,
    columns: Axis<Column>,
    /// The card whose tools are the columns.
    server: Option<CardId>,
    /// The group whose members are the rows.
    group: Option<Name>,
}

impl View {
    fn current(&self) -> Option<(Subject, &Column)> {
        Some((*self.rows.items.get(self.rows.current)?, self.columns.items.get(self.columns.current)?))
    }
}

#[derive(Default)]
pub struct State {
    view: RefCell<View>,
    cells: Rc<VecModel<MatrixCell>>,
}

pub fn tone_of(extent: Extent) -> Tone {
    match extent {
        Extent::Nothing => Tone::Muted,
        Extent::SomeToolsAfterAsking | Extent::AfterAsking => Tone::Warning,
        Extent::SomeTools => Tone::Accent,
        Extent::Everything => Tone::Good,
    }
}

pub fn bind(app: &App) {
    app.global::<Matrix>().set_cells(app.matrix.cells.clone().into());
    bind!(app, Matrix.on_edited, |app| render(app));
    bind!(app, Matrix.on_toggle, |app| changes::toggle(app));
    bind!(app, Matrix.on_point, |app, row, column| change_view(app, |view| {
        view.rows.point_at(index(row.max(0)));
        view.columns.point_at(index(column.max(0)));
    }));
    bind!(app, Matrix.on_scroll, |app, row, column| change_view(app, |view| {
        view.rows.scroll_to(index(row.max(0)));
        view.columns.scroll_to(index(column.max(0)));
    }));
    bind!(app, Matrix.on_fit, |app, rows, columns| change_view(app, |view| {
        (view.rows.fitting, view.columns.fitting) = (index(rows), index(columns));
        view.rows.point_at(view.rows.current);
        view.columns.point_at(view.columns.current);
    }));
    bind!(app, Matrix.on_pick_group, |app| lookups::groups(
        app,
        &tr!("Only the members of"),
        Choose::One,
        |_| true,
        |app, mut groups| {
            app.matrix.view.borrow_mut().group = groups.pop().filter(|group| !group.is_everyone());
            render(app);
        }
    ));
}

/// Chooses the rows and the columns anew.
pub fn render(app: &App) {
    let form = app.global::<Matrix>();
    change_view(app, |view| {
        let who = view.rows.items.get(view.rows.current).map(|subject| view.draft.who(*subject));
        let column = view.columns.items.get(view.columns.current).map(|column| view.draft.column_name(column));
        if view.draft.set_data(app.data()) {
            let dropped = tr!("Someone else has changed a card or a user. Your unsaved changes to those are dropped.");
            app.set_status(dropped, Tone::Warning);
        }
        view.columns.items = columns_of(view, &fold_loosely(form.get_column_search().trim()));
        let is_current = |own: &Column| Some(view.draft.column_name(own)) == column;
        view.columns.point_at(view.columns.items.iter().position(is_current).unwrap_or(view.columns.current));
        view.rows.items = rows_of(view, &form);
        let is_current = |subject: &Subject| Some(view.draft.who(*subject)) == who;
        view.rows.point_at(view.rows.items.iter().position(is_current).unwrap_or(0));
    });
}

fn columns_of(View { draft, server, .. }: &View, search: &str) -> Vec<Column> {
    let cards = &draft.data.cards;
    let mut columns: Vec<_> =
        match server.and_then(|id| Some((cards.iter().position(|stored| stored.id == id)?, draft.tested.get(&id)?))) {
            Some((card, tools)) => tools.iter().map(|tool| Column { card, tool: Some(tool.clone()) }).collect(),
            None => (0..cards.len()).map(|card| Column { card, tool: None }).collect(),
        };
    columns.retain(|column| search.is_empty() || fold_loosely(&draft.column_title(column)).contains(search));
    columns
}

fn rows_of(View { draft, columns, group, .. }: &View, form: &Matrix<'_>) -> Vec<Subject> {
    let (data, group) = (&draft.data, group.clone().map_or_else(Who::everyone, Who::group));
    let mut rows: Vec<_> = match form.get_kind() {
        0 => (0..data.users.len()).filter(|at| data.users[*at].user.is(&group)).map(Subject::User).collect(),
        _ => (0..data.groups.len()).map(Subject::Group).collect(),
    };
    let search = fold_loosely(form.get_row_search().trim());
    rows.retain(|subject| search.is_empty() || fold_loosely(&draft.title(*subject)).contains(&search));
    match (form.get_filter(), columns.items.get(columns.current)) {
        (choice @ (1 | 2), Some(column)) => {
            rows.retain(|subject| {
                draft.with_cell(*subject, column, |cell, _| cell.answer().0 != Extent::Nothing) == (choice == 1)
            });
        }
        (3, _) => draft.keep_changed(&mut rows),
        _ => {}
    }
    rows
}

fn change_view(app: &App, change: impl FnOnce(&mut View)) {
    let (form, mut view) = (app.global::<Matrix>(), app.matrix.view.borrow_mut());
    change(&mut view);
    let View { draft, rows, columns, server, group } = &*view;
    let mut cells = Vec::new();
    for subject in &rows.items[rows.in_view()] {
        cells.extend(
            columns.items[columns.in_view()].iter().map(|column| draft.with_cell(*subject, column, shown_cell)),
        );
    }
    update_model(&app.matrix.cells, cells);
    form.set_rows(rows.show(|subject| draft.title(*subject)));
    form.set_columns(columns.show(|column| draft.column_title(column)));
    form.set_server(server.and_then(|id| draft.data.card(id)).map_or("", |stored| stored.card.code.as_str()).into());
    form.set_group(group.as_ref().map_or("", Name::as_str).into());
    form.set_pending(number(draft.change_count()));
    form.set_explanation(explanation(&view));
}

fn shown_cell(cell: &Cell<'_>, saved: Option<&Cell<'_>>) -> MatrixCell {
    let answer = cell.answer();
    let decider = cell.decider(&answer);
    let (text, tone) = match decider {
        Decider::Exclusion => (tr!("Excluded"), Tone::Danger),
        _ => (answer.0.localized(), tone_of(answer.0)),
    };
    MatrixCell {
        text: text.into(),
        tone,
        is_by_group: decider == Decider::Group,
        is_changed: saved.is_some_and(|saved| cell.differs_from(saved)),
    }
}

fn explanation(view: &View) -> Message {
    let Some((subject, column)) = view.current() else {
        let is_untested = view.server.is_some_and(|id| view.draft.tested.get(&id).is_none_or(Vec::is_empty));
        return if is_untested {
            message(tr!("This server's tools are not known yet. Open its card and test the connection."), Tone::Warning)
        } else {
            message(
                tr!("There is nothing to show. The matrix needs a server and a user that match the search."),
                Tone::Muted,
            )
        };
    };
    let (answer, decider) =
        view.draft.with_cell(subject, column, |cell, _| (cell.answer(), cell.decider(&cell.answer())));
    let advice = match decider {
        Decider::Group => tr!("A group decides this. Space offers the ways to change it."),
        Decider::Exclusion => tr!("An Exclude row decides this. Space offers the ways to change it."),
        Decider::OwnRow | Decider::Card => tr!("Space or a click changes it."),
    };
    let mut reasons = list(&answer.1, " ", current_language());
    if matches!(subject, Subject::Group(_)) {
        reasons = format!("{reasons} {}", tr!("This is for someone who is in this group alone."));
    }
    let (who, what) = (view.draft.title(subject), view.draft.column_title(column));
    message(format!("{who} – {what}: {}. {advice}\n{reasons}", answer.0.localized()), Tone::Plain)
}

fn show_tools_of(app: &App, card: CardId) {
    app.request(ListTools { card }, move |app, tools| {
        let mut tools = tools.ok().flatten().unwrap_or_default();
        tools.retain(Tool::is_offered);
        let mut view = app.matrix.view.borrow_mut();
        view.draft.tested.insert(card, tools);
        (view.server, view.columns.current) = (Some(card), 0);
        drop(view);
        app.global::<Matrix>().set_column_search("".into());
        render(app);
    });
}

fn show_servers(app: &App) {
    let mut view = app.matrix.view.borrow_mut();
    let Some(left) = view.server.take() else { return };
    view.columns.current = view.draft.data.cards.iter().position(|stored| stored.id == left).unwrap_or(0);
    drop(view);
    app.global::<Matrix>().set_column_search("".into());
    render(app);
}

/// With the changes that are not saved yet, as it is shown.
fn offer_spreadsheet(app: &App) {
    let view = app.matrix.view.borrow();
    let (draft, rows, columns) = (view.draft.clone(), view.rows.items.clone(), view.columns.items.clone());
    let kind = if app.global::<Matrix>().get_kind() == 0 { tr!("User") } else { tr!("Group") };
    let header = [kind].into_iter().chain(columns.iter().map(|column| draft.column_title(column))).collect();
    spreadsheet::offer(app, "access", move |_, path| {
        let row = |subject: &Subject| {
            let cells =
                columns.iter().map(|column| draft.with_cell(*subject, column, |cell, _| cell.answer().0.localized()));
            [draft.title(*subject)].into_iter().chain(cells).map(sheet::Cell::Text).collect()
        };
        Sheet::new(header, rows.iter().map(row)).write(path)
    });
}

pub fn act(app: &App, action: Action) {
    match action {
        Action::Edit => {
            let view = app.matrix.view.borrow();
            if let Some(Column { card, tool: None }) = view.columns.items.get(view.columns.current) {
                show_tools_of(app, view.draft.data.cards[*card].id);
            }
        }
        Action::Cancel => show_servers(app),
        Action::Save => save(app),
        Action::Alternative => {
            discard(app);
            render(app);
            app.focus_page();
        }
        Action::Excel => offer_spreadsheet(app),
        _ => {}
    }
}
