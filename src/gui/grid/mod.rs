//! The model behind the one grid: its columns, how it is sorted and narrowed, and its rows, which are made as they are shown.

mod record;
mod rows;

use std::cell::{Cell, Ref, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

pub use record::{Record, badge, column, count, day, number, number_column, state_badge, text, time};
pub use rows::PAGE;
use rows::Rows;
use serde::{Deserialize, Serialize};
use slint::{Model, ModelNotify, ModelRc, ModelTracker, SharedString, VecModel};
use tr::tr;

use super::app::{self, update_model};
use super::view::{GridColumn, GridRow, GridState, Pick};
use crate::wording::Localized;
use crate::wording::text::Count;

const NARROWEST: f32 = 40.0;

/// What is remembered from one run to the next. Widths and filters go by column.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub widths: Vec<f32>,
    /// A column, and whether it is descending.
    pub sort: Option<(usize, bool)>,
    /// Empty while the row of filters is hidden.
    pub filters: Vec<String>,
    pub active: Option<bool>,
}

pub struct Grid {
    name: &'static str,
    /// The selection is data, shown as ticks, and stays when a search hides it.
    has_ticks: Cell<bool>,
    columns: Rc<VecModel<GridColumn>>,
    layout: RefCell<Layout>,
    search: RefCell<SharedString>,
    rows: RefCell<Rows>,
    /// The record to make current once the grid is filled with it.
    awaited: RefCell<Option<SharedString>>,
    is_reading: Cell<bool>,
    /// Asks for a page that has come into view.
    read_page: RefCell<Box<dyn Fn(usize)>>,
    notify: ModelNotify,
}

impl Model for Grid {
    type Data = GridRow;

    fn row_count(&self) -> usize {
        self.rows.borrow().len()
    }

    fn row_data(&self, row: usize) -> Option<GridRow> {
        let rows = self.rows.borrow();
        let record = rows.at(row);
        if rows.lacks_page_of(row) {
            self.read_page.borrow()(row / PAGE);
        }
        Some(GridRow {
            cells: record.map(|record| record.shown_cells().as_slice().into()).unwrap_or_default(),
            selected: rows.is_selected(row),
            dimmed: record.is_some_and(|record| !record.active),
        })
    }

    fn model_tracker(&self) -> &dyn ModelTracker {
        &self.notify
    }
}

impl Grid {
    pub fn new(name: &'static str, has_ticks: bool) -> Rc<Self> {
        Rc::new(Self {
            name,
            has_ticks: has_ticks.into(),
            columns: Rc::default(),
            layout: RefCell::default(),
            search: RefCell::default(),
            rows: RefCell::default(),
            awaited: RefCell::default(),
            is_reading: Cell::default(),
            read_page: RefCell::new(Box::new(|_| {})),
            notify: ModelNotify::default(),
        })
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn view_state(self: &Rc<Self>) -> GridState {
        let (rows, layout) = (self.rows.borrow(), self.layout.borrow());
        let mut edges = vec![0.0];
        for column in self.columns.iter() {
            edges.push(edges[edges.len() - 1] + column.width);
        }
        GridState {
            name: self.name.into(),
            columns: self.columns.clone().into(),
            edges: edges.as_slice().into(),
            rows: ModelRc::from(self.clone()),
            ticks: self.has_ticks.get(),
            current: rows.current().map_or(-1, app::number),
            selected: app::number(rows.selected_count()),
            is_narrowed: self.is_narrowed(),
            is_reading: self.is_reading.get(),
            count: self.count_text().into(),
            sort_column: layout.sort.map_or(-1, |(column, _)| app::number(column)),
            descending: layout.sort.is_some_and(|(_, descending)| descending),
            search: self.search.borrow().clone(),
            shows_filters: !layout.filters.is_empty(),
            state_filter: layout.active.map_or(0, |active| if active { 1 } else { 2 }),
        }
    }

    fn is_narrowed(&self) -> bool {
        let layout = self.layout.borrow();
        layout.active.is_some()
            || !self.search.borrow().is_empty()
            || layout.filters.iter().any(|text| !text.is_empty())
    }

    fn count_text(&self) -> String {
        let rows = self.rows.borrow();
        let [shown, total, selected] =
            [rows.len(), rows.total(), rows.selected_count()].map(|count| Count(count).localized());
        let records = match rows.len() {
            _ if self.is_reading.get() => tr!("Searching…"),
            count if count < rows.total() => tr!("{} of {} records", shown, total),
            1 => tr!("1 record"),
            _ => tr!("{} records", shown),
        };
        if self.has_ticks.get() || rows.selected_count() > 1 {
            format!("{records} · {}", tr!("{} selected", selected))
        } else {
            records
        }
    }

    pub fn layout(&self) -> Ref<'_, Layout> {
        self.layout.borrow()
    }

    pub fn set_layout(&self, layout: Layout) {
        self.layout.replace(layout);
    }

    pub fn search_text(&self) -> SharedString {
        self.search.borrow().clone()
    }

    pub fn columns(&self) -> Vec<GridColumn> {
        self.columns.iter().collect()
    }

    pub fn set_columns(&self, mut columns: Vec<GridColumn>) {
        let mut layout = self.layout.borrow_mut();
        // What was kept for other columns would land on the wrong ones.
        if layout.widths.len() != columns.len() {
            *layout = Layout { widths: columns.iter().map(|column| column.width).collect(), ..Layout::default() };
        }
        for (at, column) in columns.iter_mut().enumerate() {
            column.width = layout.widths[at];
            column.filter = layout.filters.get(at).map(Into::into).unwrap_or_default();
        }
        update_model(&self.columns, columns);
    }

    /// New content under the same search, order, selection and column widths.
    pub fn fill(&self, columns: Vec<GridColumn>, records: Vec<Record>) {
        self.set_columns(columns);
        let (current, selected) = match self.awaited.take() {
            Some(key) => (Some(key.clone()), vec![key]),
            None => (self.current(), self.selection()),
        };
        let mut rows = Rows::held(records);
        rows.select_keys(&selected.into_iter().collect());
        rows.sort(&self.layout.borrow());
        self.rows.replace(rows);
        self.narrow(current.as_ref());
    }

    /// For a box or a card that is opened anew. The widths stay.
    pub fn clear(&self) {
        let widths = self.layout.take().widths;
        self.layout.replace(Layout { widths, ..Layout::default() });
        self.search.take();
        self.rows.take();
        self.notify.reset();
    }

    /// For a box whose columns differ from one opening to the next.
    pub fn reset(&self, has_ticks: bool) {
        self.clear();
        self.layout.take();
        self.has_ticks.set(has_ticks);
    }

    pub fn set_reading(&self, is_reading: bool) {
        self.is_reading.set(is_reading);
    }

    /// Until [`Grid::set_count`], the first page is all that it has.
    pub fn fill_paged(&self, first_page: Vec<Record>, read_page: impl Fn(usize) + 'static) {
        self.rows.replace(Rows::paged(first_page));
        *self.read_page.borrow_mut() = Box::new(read_page);
        self.notify.reset();
    }

    pub fn set_count(&self, count: usize) {
        self.change_rows(|rows| rows.set_count(count));
    }

    /// With `None`, the page was passed over, and is asked for again if it is still in view.
    pub fn put_page(&self, page: usize, records: Option<Vec<Record>>) {
        self.change_rows(|rows| {
            if let Some(records) = records {
                rows.put_page(page, records);
            }
        });
    }

    fn change_rows(&self, change: impl FnOnce(&mut Rows)) {
        change(&mut self.rows.borrow_mut());
        self.notify.reset();
    }

    pub fn resize(&self, column: usize, width: f32) {
        if let Some(own) = self.layout.borrow_mut().widths.get_mut(column) {
            *own = width.max(NARROWEST);
        }
        self.set_columns(self.columns());
    }

    /// Ascending, then descending, then as the records came.
    pub fn sort_by(&self, column: usize) {
        let (before, current) = (self.layout.borrow().sort, self.current());
        self.layout.borrow_mut().sort = match before {
            Some((sorted, descending)) if sorted == column => (!descending).then_some((column, true)),
            _ => Some((column, false)),
        };
        self.rows.borrow_mut().sort(&self.layout.borrow());
        self.narrow(current.as_ref());
    }

    pub fn search(&self, text: SharedString) {
        self.search.replace(text);
        self.narrow(self.current().as_ref());
    }

    pub fn filter(&self, column: usize, text: &str) {
        self.change_layout(|layout| {
            if let Some(filter) = layout.filters.get_mut(column) {
                text.clone_into(filter);
            }
        });
    }

    pub fn show_filters(&self, is_shown: bool) {
        self.change_layout(|layout| {
            layout.filters.resize(if is_shown { layout.widths.len() } else { 0 }, String::new());
        });
    }

    pub fn show_only(&self, active: Option<bool>) {
        self.change_layout(|layout| layout.active = active);
    }

    fn change_layout(&self, change: impl FnOnce(&mut Layout)) {
        change(&mut self.layout.borrow_mut());
        self.set_columns(self.columns());
        self.narrow(self.current().as_ref());
    }

    fn narrow(&self, current: Option<&SharedString>) {
        self.change_rows(|rows| {
            rows.narrow(&self.layout.borrow(), &self.search.borrow(), current);
            if !self.has_ticks.get() && !rows.is_paged() {
                rows.select_only_shown();
            }
        });
    }

    pub fn tick(&self, keys: impl IntoIterator<Item = impl ToString>) {
        let keys: HashSet<_> = keys.into_iter().map(|key| key.to_string().into()).collect();
        self.change_rows(|rows| rows.select_keys(&keys));
    }

    pub fn pick(&self, row: usize, how: Pick) {
        self.change_rows(|rows| rows.pick(row, how));
    }

    pub fn pick_all(&self) {
        self.change_rows(|rows| rows.add_rows(0..rows.len()));
    }

    /// Makes this the one selected record when the grid is next filled.
    pub fn point_at(&self, key: impl ToString) {
        self.awaited.replace(Some(key.to_string().into()));
    }

    pub fn current_record(&self) -> Option<Record> {
        let rows = self.rows.borrow();
        rows.at(rows.current()?).cloned()
    }

    pub fn current(&self) -> Option<SharedString> {
        Some(self.current_record()?.key)
    }

    /// The selected keys, in the order shown. Of a paged grid, only those that are read.
    pub fn selection(&self) -> Vec<SharedString> {
        self.rows.borrow().selection().into_iter().map(|record| record.key.clone()).collect()
    }

    /// The key that an action on one record is for.
    pub fn focused(&self) -> Option<SharedString> {
        let rows = self.rows.borrow();
        if rows.current().is_some_and(|row| rows.is_selected(row)) {
            self.current()
        } else {
            self.selection().into_iter().next()
        }
    }

    /// For each row that is shown, whether an action on the list is for it: the selected if there are several, or else all.
    pub fn meant_rows(&self) -> Vec<bool> {
        let rows = self.rows.borrow();
        let is_all = self.has_ticks.get() || rows.selected_count() <= 1;
        (0..rows.len()).map(|row| is_all || rows.is_selected(row)).collect()
    }

    /// Those of a grid that holds all its records.
    pub fn meant_records(&self) -> Vec<Record> {
        let (meant, rows) = (self.meant_rows(), self.rows.borrow());
        (0..rows.len()).filter(|row| meant[*row]).filter_map(|row| rows.at(row).cloned()).collect()
    }

    pub fn selected_count(&self) -> usize {
        self.rows.borrow().selected_count()
    }
}
