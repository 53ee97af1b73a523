//! Columns padded to their widest cell, which stays on its line.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::reply::Line;
use crate::card::text::{is_hidden, printable};

const GAP: usize = 2;

struct Cell {
    text: String,
    width: usize,
}

impl Cell {
    fn new(mut text: String) -> Self {
        if text.contains(is_hidden) {
            text = printable(&text).replace(['\n', '\t'], " ");
        }
        Self { width: text.width(), text }
    }
}

pub fn table<const N: usize>(header: [String; N], rows: impl IntoIterator<Item = [String; N]>) -> Vec<Line> {
    styled_table(header, rows, |_, _| Style::new())
}

/// `style` gets a row's and a column's index.
pub fn styled_table<const N: usize>(
    header: [String; N],
    rows: impl IntoIterator<Item = [String; N]>,
    style: impl Fn(usize, usize) -> Style,
) -> Vec<Line> {
    let rows: Vec<_> = [header].into_iter().chain(rows).map(|row| row.map(Cell::new)).collect();
    let widths: [usize; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].width).max().unwrap_or(0));
    let spaces = " ".repeat(widths.iter().max().unwrap_or(&0) + GAP);
    let mut lines = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        let last = row.iter().rposition(|cell| !cell.text.is_empty()).unwrap_or(0);
        let mut line = Line::default();
        for (column, cell) in row[..=last].iter().enumerate() {
            line.push(if at == 0 { Style::new().bold() } else { style(at - 1, column) }, &cell.text);
            if column < last {
                line.push(Style::new(), &spaces[..widths[column] + GAP - cell.width]);
            }
        }
        lines.push(line);
    }
    lines
}
