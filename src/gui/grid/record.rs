//! What a grid is filled with: columns, and records of cells.

use std::cell::OnceCell;
use std::cmp::Ordering;

use jiff::Timestamp;
use slint::SharedString;
use tr::tr;

use crate::card::text::{fold_loosely, is_hidden, printable, turkish_order};
use crate::gui::view::{GridCell, GridColumn, Tone};
use crate::roster::sheet;
use crate::wording::Localized;
use crate::wording::text::{Count, local_day};

#[derive(Clone, Default)]
pub struct Cell {
    text: SharedString,
    tone: Tone,
    /// What it sorts by, where its text would not do.
    value: Option<i64>,
}

/// One row's data. It is known by its key, never by its place.
#[derive(Clone)]
pub struct Record {
    pub key: SharedString,
    pub active: bool,
    /// For the box under the grid.
    pub detail: String,
    cells: Vec<Cell>,
    /// The cells, a line each, without case or accents. Made at the first search.
    folded: OnceCell<String>,
}

impl Record {
    pub fn new(key: impl ToString, active: bool, cells: impl IntoIterator<Item = Cell>) -> Self {
        let (key, cells) = (key.to_string().into(), cells.into_iter().collect());
        Self { key, active, detail: String::new(), cells, folded: OnceCell::new() }
    }

    pub fn with_detail(self, detail: String) -> Self {
        Self { detail, ..self }
    }

    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.text)
    }

    /// In one column, or in any. `words` are folded already.
    pub(super) fn has_words(&self, words: &str, column: Option<usize>) -> bool {
        words.split_whitespace().all(|word| {
            let folded =
                self.folded.get_or_init(|| self.cells.iter().map(|cell| fold_loosely(&cell.text) + "\n").collect());
            match column {
                Some(column) => folded.lines().nth(column).is_some_and(|cell| cell.contains(word)),
                None => folded.contains(word),
            }
        })
    }

    pub(super) fn compare(&self, other: &Self, column: usize) -> Ordering {
        let value = |record: &Self| record.cells.get(column).and_then(|cell| cell.value);
        match (value(self), value(other)) {
            (None, None) => turkish_order(self.text(column), other.text(column)),
            (own, other) => own.cmp(&other),
        }
    }

    pub(super) fn shown_cells(&self) -> Vec<GridCell> {
        self.cells.iter().map(|cell| GridCell { text: cell.text.clone(), tone: cell.tone }).collect()
    }

    pub fn sheet_row(&self, columns: &[GridColumn]) -> Vec<sheet::Cell> {
        let cell = |(cell, column): (&Cell, &GridColumn)| match cell.value {
            Some(number) if column.numeric => sheet::Cell::Number(number as f64),
            _ => sheet::Cell::Text(cell.text.to_string()),
        };
        self.cells.iter().zip(columns).map(cell).collect()
    }
}

pub fn text(text: impl ToString) -> Cell {
    let mut text = text.to_string();
    if text.contains(is_hidden) {
        text = printable(&text).replace(['\n', '\t'], " ");
    }
    Cell { text: text.into(), ..Cell::default() }
}

/// With no text, an empty cell.
pub fn badge(label: String, tone: Tone) -> Cell {
    if label.is_empty() { Cell::default() } else { Cell { tone, ..text(label) } }
}

pub fn state_badge(active: bool) -> Cell {
    if active { badge(tr!("Active"), Tone::Good) } else { badge(tr!("Inactive"), Tone::Muted) }
}

/// An id or a place, as it is typed.
pub fn number(value: i64) -> Cell {
    Cell { value: Some(value), ..text(value) }
}

pub fn count(count: usize) -> Cell {
    Cell { value: i64::try_from(count).ok(), ..text(Count(count).localized()) }
}

pub fn time(time: Timestamp) -> Cell {
    Cell { value: Some(time.as_millisecond()), ..text(time.localized()) }
}

pub fn day(time: Timestamp) -> Cell {
    Cell { value: Some(time.as_millisecond()), ..text(local_day(time).localized()) }
}

pub fn column(title: String, width: f32) -> GridColumn {
    GridColumn { title: title.into(), width, ..GridColumn::default() }
}

pub fn number_column(title: String, width: f32) -> GridColumn {
    GridColumn { numeric: true, ..column(title, width) }
}
