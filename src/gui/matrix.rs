//! Yetki: users or groups against servers, or against one server's tools. A cell is worked out when it is shown.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use slint::{Model, ModelNotify, ModelRc, ModelTracker, SharedString, VecModel};
use tr::tr;

use super::app::{Data, bind, index, message, number};
use super::view::{Action, Matrix, MatrixRow, Message, Tone};
use super::{App, spreadsheet};
use crate::access::{Extent, Reason, extent};
use crate::card::text::{fold_loosely, printable};
use crate::card::tools::Tool;
use crate::card::{CardId, User};
use crate::company::tools::ListTools;
use crate::roster::sheet::{Cell, Sheet};
use crate::wording::text::each;
use crate::wording::{Localized, current_language};

/// What the matrix is of. It can be sent to the thread that writes a spreadsheet.
#[derive(Clone, Default)]
struct Content {
    data: Arc<Data>,
    of_groups: bool,
    rows: Vec<usize>,
    columns: Vec<Column>,
}

/// A card, by its place in the data, with one of its tools or as a whole.
#[derive(Clone)]
struct Column {
    card: usize,
    tool: Option<Tool>,
}

#[derive(Default)]
struct View {
    content: Content,
    first: usize,
    fitting: usize,
    /// The card whose tools are the columns.
    server: Option<(CardId, Vec<Tool>)>,
}

#[derive(Default)]
pub struct Rows(RefCell<View>, ModelNotify);

pub fn cell(extent: Extent) -> Message {
    let tone = match extent {
        Extent::Nothing => Tone::Muted,
        Extent::SomeToolsAfterAsking | Extent::AfterAsking => Tone::Warning,
        Extent::SomeTools => Tone::Accent,
        Extent::Everything => Tone::Good,
    };
    message(extent.localized(), tone)
}

impl Content {
    fn name(&self, row: usize) -> String {
        match self.data.users.get(row).filter(|_| !self.of_groups) {
            Some(stored) if stored.user.full_name.is_empty() => stored.user.name.to_string(),
            Some(stored) => format!("{} ({})", stored.user.name, stored.user.full_name),
            None => self.data.groups[row].name.to_string(),
        }
    }

    fn title(&self, Column { card, tool }: &Column) -> String {
        printable(tool.as_ref().map_or(self.data.cards[*card].card.code.as_str(), |tool| &tool.name)).into_owned()
    }

    /// How much the user or group of this row gets, and why.
    fn answer(&self, row: usize, Column { card, tool }: &Column) -> (Extent, Vec<Reason>) {
        let user = if self.of_groups {
            &User::member_of(self.data.groups[row].name.clone())
        } else {
            &self.data.users[row].user
        };
        let stored = &self.data.cards[*card];
        extent(&stored.card, stored.pins(), user, tool.as_ref(), self.data.settings.tool_use)
    }

    fn cell(&self, row: usize, column: &Column) -> Message {
        cell(self.answer(row, column).0)
    }
}

impl View {
    fn shown(&self) -> impl Iterator<Item = &Column> {
        self.content.columns.iter().skip(self.first).take(self.fitting)
    }
}

impl Model for Rows {
    type Data = MatrixRow;

    fn row_count(&self) -> usize {
        self.0.borrow().content.rows.len()
    }

    fn row_data(&self, at: usize) -> Option<MatrixRow> {
        let view = self.0.borrow();
        let row = *view.content.rows.get(at)?;
        Some(MatrixRow {
            name: view.content.name(row).into(),
            cells: ModelRc::new(view.shown().map(|column| view.content.cell(row, column)).collect::<VecModel<_>>()),
        })
    }

    fn model_tracker(&self) -> &dyn ModelTracker {
        &self.1
    }
}

pub fn bind(app: &App) {
    app.matrix.0.borrow_mut().fitting = 8;
    app.global::<Matrix>().set_rows(ModelRc::from(Rc::clone(&app.matrix)));
    bind!(app, Matrix.on_edited, |app| render(app));
    bind!(app, Matrix.on_point, |app, row, column| point(app, row, column));
    bind!(app, Matrix.on_scroll, |app, first| scroll(app, index(first)));
    bind!(app, Matrix.on_fit, |app, columns| {
        if std::mem::replace(&mut app.matrix.0.borrow_mut().fitting, index(columns)) != index(columns) {
            scroll(app, index(app.global::<Matrix>().get_first_column()));
        }
    });
}

pub fn render(app: &App) {
    let (form, data) = (app.global::<Matrix>(), app.data());
    let mut view = app.matrix.0.borrow_mut();
    let server = view
        .server
        .as_ref()
        .and_then(|(id, tools)| Some((data.cards.iter().position(|stored| stored.id == *id)?, tools)));
    form.set_server(server.map_or("", |(at, _)| data.cards[at].card.code.as_str()).into());
    let columns = match server {
        Some((card, tools)) => tools.iter().map(|tool| Column { card, tool: Some(tool.clone()) }).collect(),
        None => (0..data.cards.len()).map(|card| Column { card, tool: None }).collect(),
    };
    let of_groups = form.get_kind() == 1;
    let mut content = Content {
        rows: (0..if of_groups { data.groups.len() } else { data.users.len() }).collect(),
        data,
        of_groups,
        columns,
    };
    let (row_search, column_search) =
        (fold_loosely(form.get_row_search().trim()), fold_loosely(form.get_column_search().trim()));
    content.rows = content
        .rows
        .iter()
        .copied()
        .filter(|row| row_search.is_empty() || fold_loosely(&content.name(*row)).contains(&row_search))
        .collect();
    content.columns = content
        .columns
        .iter()
        .filter(|column| column_search.is_empty() || fold_loosely(&content.title(column)).contains(&column_search))
        .cloned()
        .collect();
    form.set_column_count(number(content.columns.len()));
    view.content = content;
    drop(view);
    scroll(app, index(form.get_first_column()));
    point(app, form.get_row(), form.get_column());
}

fn scroll(app: &App, first: usize) {
    let (form, mut view) = (app.global::<Matrix>(), app.matrix.0.borrow_mut());
    view.first = first.min(view.content.columns.len().saturating_sub(view.fitting));
    form.set_first_column(number(view.first));
    form.set_titles(ModelRc::new(
        view.shown().map(|column| SharedString::from(view.content.title(column))).collect::<VecModel<_>>(),
    ));
    drop(view);
    app.matrix.1.reset();
}

fn point(app: &App, row: i32, column: i32) {
    let (form, view) = (app.global::<Matrix>(), app.matrix.0.borrow());
    let within = |at: i32, count: usize| index(at.max(0)).min(count.saturating_sub(1));
    let content = &view.content;
    let (row, column) = (within(row, content.rows.len()), within(column, content.columns.len()));
    form.set_row(number(row));
    form.set_column(number(column));
    form.set_explanation(match content.rows.get(row).zip(content.columns.get(column)) {
        Some((row, column)) => {
            let mut reasons = each(content.answer(*row, column).1, current_language());
            if content.of_groups {
                reasons.push(tr!("This is for someone who is in this group alone."));
            }
            let reasons = reasons.join(" · ");
            message(
                format!(
                    "{} – {}: {}\n{reasons}",
                    content.name(*row),
                    content.title(column),
                    content.cell(*row, column).text
                ),
                Tone::Plain,
            )
        }
        None if view.server.as_ref().is_some_and(|(_, tools)| tools.is_empty()) => {
            message(tr!("This server's tools are not known yet. Open its card and test the connection."), Tone::Warning)
        }
        None => message(
            tr!("There is nothing to show. The matrix needs a server and a user that match the search."),
            Tone::Muted,
        ),
    });
    let first = view.first.clamp((column + 1).saturating_sub(view.fitting), column);
    let has_moved = first != view.first;
    drop(view);
    if has_moved {
        scroll(app, first);
    }
}

pub fn act(app: &App, action: Action) {
    let form = app.global::<Matrix>();
    let content = app.matrix.0.borrow().content.clone();
    let show = |app: &App, server| {
        app.matrix.0.borrow_mut().server = server;
        app.global::<Matrix>().set_column_search("".into());
        app.global::<Matrix>().set_column(0);
        render(app);
    };
    match (action, content.columns.get(index(form.get_column()))) {
        (Action::Edit, Some(Column { card, tool: None })) => {
            let id = content.data.cards[*card].id;
            app.request(ListTools { card: id }, move |app, tools| {
                let mut tools = tools.ok().flatten().unwrap_or_default();
                tools.retain(Tool::is_offered);
                show(app, Some((id, tools)));
            });
        }
        (Action::Cancel, _) if !form.get_server().is_empty() => show(app, None),
        (Action::Excel, _) => {
            let header = [if content.of_groups { tr!("Group") } else { tr!("User") }]
                .into_iter()
                .chain(content.columns.iter().map(|column| content.title(column)))
                .collect();
            let rows = (0..content.rows.len()).map(move |at| {
                let cells = content.columns.iter().map(|column| content.cell(content.rows[at], column).text.into());
                [content.name(content.rows[at])].into_iter().chain(cells).map(Cell::Text).collect()
            });
            spreadsheet::offer(app, "access", Sheet { header, rows: Box::new(rows) });
        }
        _ => {}
    }
}
