//! A grid's rows, all held or read a page at a time, and which of them are selected.

use std::collections::{HashMap, HashSet};

use slint::SharedString;

use super::{Layout, Record};
use crate::card::text::fold_loosely;
use crate::gui::view::Pick;

pub const PAGE: usize = 200;

enum Content {
    Held {
        records: Vec<Record>,
        /// The indices of all records in their order, and of those that are shown.
        order: Vec<usize>,
        shown: Vec<usize>,
    },
    /// A record's index is its row.
    Paged { count: usize, pages: HashMap<usize, Vec<Record>> },
}

pub struct Rows {
    content: Content,
    /// By the record's index.
    selected: Vec<bool>,
    current: usize,
    /// The row where a selection with Shift starts.
    anchor: usize,
}

impl Default for Rows {
    fn default() -> Self {
        Self::held(Vec::new())
    }
}

impl Rows {
    /// None is shown before [`Rows::sort`] and [`Rows::narrow`].
    pub fn held(records: Vec<Record>) -> Self {
        let selected = vec![false; records.len()];
        Self {
            content: Content::Held { records, order: Vec::new(), shown: Vec::new() },
            selected,
            current: 0,
            anchor: 0,
        }
    }

    pub fn paged(first_page: Vec<Record>) -> Self {
        let (count, pages) = (first_page.len(), HashMap::from([(0, first_page)]));
        let selected = (0..count).map(|row| row == 0).collect();
        Self { content: Content::Paged { count, pages }, selected, current: 0, anchor: 0 }
    }

    pub fn is_paged(&self) -> bool {
        matches!(self.content, Content::Paged { .. })
    }

    /// Of the rows that are shown.
    pub fn len(&self) -> usize {
        match &self.content {
            Content::Held { shown, .. } => shown.len(),
            Content::Paged { count, .. } => *count,
        }
    }

    /// With those that a search hides, where they are known.
    pub fn total(&self) -> usize {
        self.selected.len()
    }

    fn index(&self, row: usize) -> Option<usize> {
        match &self.content {
            Content::Held { shown, .. } => shown.get(row).copied(),
            Content::Paged { count, .. } => (row < *count).then_some(row),
        }
    }

    /// `None` also while its page is not read.
    pub fn at(&self, row: usize) -> Option<&Record> {
        match &self.content {
            Content::Held { records, shown, .. } => records.get(*shown.get(row)?),
            Content::Paged { pages, .. } => pages.get(&(row / PAGE))?.get(row % PAGE),
        }
    }

    pub fn lacks_page_of(&self, row: usize) -> bool {
        matches!(&self.content, Content::Paged { count, pages } if row < *count && !pages.contains_key(&(row / PAGE)))
    }

    pub fn current(&self) -> Option<usize> {
        (self.current < self.len()).then_some(self.current)
    }

    pub fn is_selected(&self, row: usize) -> bool {
        self.index(row).is_some_and(|index| self.selected[index])
    }

    pub fn selected_count(&self) -> usize {
        self.selected.iter().filter(|is_selected| **is_selected).count()
    }

    /// In their order, with those that a search hides. Of a paged grid, only those that are read.
    pub fn selection(&self) -> Vec<&Record> {
        match &self.content {
            Content::Held { records, order, .. } => {
                order.iter().filter(|index| self.selected[**index]).map(|index| &records[*index]).collect()
            }
            Content::Paged { count, .. } => {
                (0..*count).filter(|row| self.selected[*row]).filter_map(|row| self.at(row)).collect()
            }
        }
    }

    pub fn set_count(&mut self, all: usize) {
        if let Content::Paged { count, .. } = &mut self.content {
            *count = all;
            self.selected.resize(all, false);
        }
    }

    /// Only the pages around this one, and that of the current row, are kept.
    pub fn put_page(&mut self, page: usize, records: Vec<Record>) {
        const KEPT_AROUND: usize = 4;
        if let Content::Paged { pages, .. } = &mut self.content {
            pages.retain(|other, _| other.abs_diff(page) <= KEPT_AROUND || *other == self.current / PAGE);
            pages.insert(page, records);
        }
    }

    pub fn sort(&mut self, layout: &Layout) {
        let Content::Held { records, order, .. } = &mut self.content else { return };
        *order = (0..records.len()).collect();
        if let Some((column, is_descending)) = layout.sort {
            order.sort_by(|a, b| {
                let (a, b) = if is_descending { (b, a) } else { (a, b) };
                records[*a].compare(&records[*b], column)
            });
        }
    }

    /// Shows the records that match. The current row becomes that of `current`, or else the first.
    pub fn narrow(&mut self, layout: &Layout, search: &str, current: Option<&SharedString>) {
        let Content::Held { records, order, shown } = &mut self.content else { return };
        let (search, filters): (_, Vec<_>) =
            (fold_loosely(search), layout.filters.iter().map(|text| fold_loosely(text)).collect());
        let matches = |record: &Record| {
            layout.active.is_none_or(|active| active == record.active)
                && record.has_words(&search, None)
                && filters.iter().enumerate().all(|(column, words)| record.has_words(words, Some(column)))
        };
        *shown = order.iter().copied().filter(|index| matches(&records[*index])).collect();
        self.current = shown.iter().position(|index| Some(&records[*index].key) == current).unwrap_or(0);
        self.anchor = self.current;
    }

    /// An action must never reach a row that cannot be seen.
    pub fn select_only_shown(&mut self) {
        let mut kept: Vec<_> = (0..self.len()).filter(|row| self.is_selected(*row)).collect();
        if kept.is_empty() {
            kept.push(self.current);
        }
        self.select_rows(kept);
    }

    pub fn select_keys(&mut self, keys: &HashSet<SharedString>) {
        if let Content::Held { records, .. } = &self.content {
            self.selected = records.iter().map(|record| keys.contains(&record.key)).collect();
        }
    }

    fn select_rows(&mut self, rows: impl IntoIterator<Item = usize>) {
        self.selected.fill(false);
        self.add_rows(rows);
    }

    pub fn add_rows(&mut self, rows: impl IntoIterator<Item = usize>) {
        for row in rows {
            if let Some(index) = self.index(row) {
                self.selected[index] = true;
            }
        }
    }

    pub fn pick(&mut self, row: usize, how: Pick) {
        let Some(index) = self.index(row) else { return };
        match how {
            Pick::Only => self.select_rows([row]),
            Pick::Toggle => self.selected[index] = !self.selected[index],
            Pick::Extend => self.select_rows(self.anchor.min(row)..=self.anchor.max(row)),
            Pick::Pass => {}
        }
        self.current = row;
        if how != Pick::Extend {
            self.anchor = row;
        }
    }
}
