//! The model behind the one grid: its records, their order, the search and the selection. Rows are made as they are shown.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use slint::{Model, ModelNotify, ModelRc, ModelTracker, SharedString, VecModel};
use tr::tr;

use super::app::number;
use super::view::{GridCell, GridColumn, GridRow, GridState, Pick, Tone};
use crate::card::text::{fold_loosely, turkish_order};
use crate::roster::sheet::{Cell, Sheet};

/// One row's data. It is known by its key, never by its place.
#[derive(Clone)]
pub struct Record {
    key: SharedString,
    cells: Vec<GridCell>,
    active: bool,
    searchable: String,
}

impl Record {
    pub fn new(key: impl ToString, active: bool, cells: impl IntoIterator<Item = GridCell>) -> Self {
        let cells: Vec<_> = cells.into_iter().collect();
        let searchable = cells.iter().map(|cell| fold_loosely(&cell.text) + "\n").collect();
        Self { key: key.to_string().into(), cells, active, searchable }
    }

    /// `search` is folded already.
    pub fn has_words(&self, search: &str) -> bool {
        search.split_whitespace().all(|word| self.searchable.contains(word))
    }

    pub fn sheet_row(&self, columns: &[GridColumn]) -> Vec<Cell> {
        let cell = |(cell, column): (&GridCell, &GridColumn)| match cell.text.parse() {
            Ok(number) if column.numeric => Cell::Number(number),
            _ => Cell::Text(cell.text.to_string()),
        };
        self.cells.iter().zip(columns).map(cell).collect()
    }
}

pub fn text(text: impl ToString) -> GridCell {
    badge(text.to_string().replace(char::is_control, " "), Tone::Plain)
}

pub fn badge(text: String, tone: Tone) -> GridCell {
    GridCell { text: text.into(), tone }
}

pub fn state_badge(active: bool) -> GridCell {
    if active { badge(tr!("Active"), Tone::Good) } else { badge(tr!("Inactive"), Tone::Muted) }
}

pub fn column(title: String, width: f32) -> GridColumn {
    GridColumn { title: title.into(), width, numeric: false }
}

pub fn number_column(title: String, width: f32) -> GridColumn {
    GridColumn { numeric: true, ..column(title, width) }
}

#[derive(Default)]
struct State {
    records: Vec<Record>,
    /// Indices of all records, in the order shown.
    order: Vec<usize>,
    visible: Vec<usize>,
    selected: HashSet<SharedString>,
    current: Option<SharedString>,
    /// Where a selection with Shift starts.
    anchor: usize,
    sort: Option<(usize, bool)>,
    search: SharedString,
    active: Option<bool>,
}

pub struct Grid {
    name: &'static str,
    ticks: bool,
    columns: Rc<VecModel<GridColumn>>,
    /// From the last run, until the columns are first filled.
    remembered: RefCell<Vec<f32>>,
    state: RefCell<State>,
    notify: ModelNotify,
}

impl Model for Grid {
    type Data = GridRow;

    fn row_count(&self) -> usize {
        self.state.borrow().visible.len()
    }

    fn row_data(&self, row: usize) -> Option<GridRow> {
        let state = self.state.borrow();
        let record = state.at(row)?;
        Some(GridRow {
            cells: record.cells.as_slice().into(),
            selected: state.selected.contains(&record.key),
            dimmed: !record.active,
        })
    }

    fn model_tracker(&self) -> &dyn ModelTracker {
        &self.notify
    }
}

impl State {
    fn at(&self, row: usize) -> Option<&Record> {
        self.records.get(*self.visible.get(row)?)
    }

    fn shown(&self) -> impl Iterator<Item = &Record> {
        self.visible.iter().map(|index| &self.records[*index])
    }

    fn current_row(&self) -> Option<usize> {
        self.shown().position(|record| Some(&record.key) == self.current.as_ref())
    }
}

impl Grid {
    pub fn new(name: &'static str, ticks: bool) -> Rc<Self> {
        Rc::new(Self {
            name,
            ticks,
            columns: Rc::default(),
            remembered: RefCell::default(),
            state: RefCell::default(),
            notify: ModelNotify::default(),
        })
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn view_state(self: &Rc<Self>) -> GridState {
        let state = self.state.borrow();
        GridState {
            name: self.name.into(),
            columns: self.columns.clone().into(),
            rows: ModelRc::from(self.clone()),
            ticks: self.ticks,
            current: state.current_row().map_or(-1, number),
            selected: number(state.selected.len()),
            total: number(state.records.len()),
            sort_column: state.sort.map_or(-1, |(column, _)| number(column)),
            descending: state.sort.is_some_and(|(_, descending)| descending),
            search: state.search.clone(),
            filter: state.active.map_or(0, |active| if active { 1 } else { 2 }),
        }
    }

    /// New content under the same search, order, selection and column widths.
    pub fn fill(&self, columns: Vec<GridColumn>, records: Vec<Record>) {
        let widths = self.widths().into_iter().map(Some).chain(std::iter::repeat(None));
        let columns: Vec<_> = columns
            .into_iter()
            .zip(widths)
            .map(|(new, width)| GridColumn { width: width.unwrap_or(new.width), ..new })
            .collect();
        self.columns.set_vec(columns);
        self.state.borrow_mut().records = records;
        self.arrange();
    }

    pub fn widths(&self) -> Vec<f32> {
        if self.columns.row_count() == 0 {
            self.remembered.borrow().clone()
        } else {
            self.columns.iter().map(|column| column.width).collect()
        }
    }

    pub fn remember_widths(&self, widths: Vec<f32>) {
        self.remembered.replace(widths);
    }

    pub fn tick(&self, keys: Vec<String>) {
        self.state.borrow_mut().selected = keys.into_iter().map(Into::into).collect();
    }

    pub fn current(&self) -> Option<SharedString> {
        self.state.borrow().current.clone()
    }

    pub fn current_cell(&self, column: usize) -> Option<SharedString> {
        let state = self.state.borrow();
        Some(state.at(state.current_row()?)?.cells.get(column)?.text.clone())
    }

    /// The rows that are shown, in their order.
    pub fn sheet(&self) -> Sheet {
        let columns: Vec<_> = self.columns.iter().collect();
        let rows: Vec<_> = self.state.borrow().shown().map(|record| record.sheet_row(&columns)).collect();
        Sheet {
            header: self.columns.iter().map(|column| column.title.into()).collect(),
            rows: Box::new(rows.into_iter()),
        }
    }

    /// Starts afresh, for a box that is opened again.
    pub fn reset(&self, selected: impl IntoIterator<Item = impl ToString>) {
        self.columns.clear();
        self.remembered.take();
        self.state.replace(State {
            selected: selected.into_iter().map(|key| key.to_string().into()).collect(),
            ..State::default()
        });
    }

    /// Ascending, then descending, then as the records came.
    pub fn sort_by(&self, column: usize) {
        let before = self.state.borrow().sort;
        self.state.borrow_mut().sort = match before {
            Some((sorted, descending)) if sorted == column => (!descending).then_some((column, true)),
            _ => Some((column, false)),
        };
        self.arrange();
    }

    /// As [`Record::has_words`] takes it.
    pub fn folded_search(&self) -> String {
        fold_loosely(&self.state.borrow().search)
    }

    pub fn search(&self, text: SharedString) {
        self.state.borrow_mut().search = text;
        self.narrow();
    }

    pub fn show_only(&self, active: Option<bool>) {
        self.state.borrow_mut().active = active;
        self.narrow();
    }

    fn arrange(&self) {
        let mut state = self.state.borrow_mut();
        let mut order: Vec<_> = (0..state.records.len()).collect();
        if let Some((column, descending)) = state.sort {
            let numeric = self.columns.row_data(column).is_some_and(|column| column.numeric);
            let cell = |index: usize| state.records[index].cells.get(column).map_or("", |cell| cell.text.as_str());
            order.sort_by(|a, b| {
                let (a, b) = if descending { (cell(*b), cell(*a)) } else { (cell(*a), cell(*b)) };
                if numeric { a.parse::<i64>().ok().cmp(&b.parse().ok()) } else { turkish_order(a, b) }
            });
        }
        state.order = order;
        drop(state);
        self.narrow();
    }

    fn narrow(&self) {
        let mut borrowed = self.state.borrow_mut();
        let state = &mut *borrowed;
        let search = fold_loosely(&state.search);
        let matches =
            |record: &Record| state.active.is_none_or(|active| active == record.active) && record.has_words(&search);
        state.visible = state.order.iter().copied().filter(|index| matches(&state.records[*index])).collect();
        if state.current_row().is_none() {
            state.current = state.at(0).map(|record| record.key.clone());
        }
        state.anchor = state.current_row().unwrap_or_default();
        // An action must never reach a row that cannot be seen. Ticks are data, and stay.
        if !self.ticks {
            let kept: HashSet<_> =
                state.shown().map(|record| &record.key).filter(|key| state.selected.contains(*key)).cloned().collect();
            state.selected = if kept.is_empty() { state.current.iter().cloned().collect() } else { kept };
        }
        drop(borrowed);
        self.notify.reset();
    }

    pub fn pick(&self, row: usize, how: Pick) {
        self.change_selection(|state| {
            let Some(key) = state.at(row).map(|record| record.key.clone()) else { return };
            match how {
                Pick::Only => state.selected = HashSet::from([key.clone()]),
                Pick::Toggle if !state.selected.remove(&key) => _ = state.selected.insert(key.clone()),
                Pick::Extend => {
                    let rows = state.anchor.min(row)..=state.anchor.max(row);
                    state.selected = rows.filter_map(|row| Some(state.at(row)?.key.clone())).collect();
                }
                Pick::Toggle | Pick::Pass => {}
            }
            state.anchor = if how == Pick::Extend { state.anchor } else { row };
            state.current = Some(key);
        });
    }

    pub fn pick_current(&self, how: Pick) {
        let row = self.state.borrow().current_row();
        if let Some(row) = row {
            self.pick(row, how);
        }
    }

    pub fn pick_all(&self) {
        self.change_selection(|state| {
            state.selected.extend(state.shown().map(|record| record.key.clone()).collect::<Vec<_>>());
        });
    }

    /// Makes this the one selected record, now or once the grid is filled with it.
    pub fn point_at(&self, key: impl ToString) {
        let key = SharedString::from(key.to_string());
        self.change_selection(|state| (state.selected, state.current) = (HashSet::from([key.clone()]), Some(key)));
    }

    fn change_selection(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.borrow_mut();
        let before = state.selected.clone();
        change(&mut state);
        let differs = |record: &Record| before.contains(&record.key) != state.selected.contains(&record.key);
        let changed: Vec<_> =
            state.shown().enumerate().filter(|(_, record)| differs(record)).map(|(row, _)| row).collect();
        drop(state);
        for row in changed {
            self.notify.row_changed(row);
        }
    }

    /// The selected keys, in the order shown.
    pub fn selection(&self) -> Vec<SharedString> {
        let state = self.state.borrow();
        state
            .order
            .iter()
            .map(|index| &state.records[*index].key)
            .filter(|key| state.selected.contains(*key))
            .cloned()
            .collect()
    }

    /// The key that an action on one record is for.
    pub fn focused(&self) -> Option<SharedString> {
        let current = self.state.borrow().current.clone();
        current.filter(|key| self.state.borrow().selected.contains(key)).or_else(|| self.selection().into_iter().next())
    }
}
