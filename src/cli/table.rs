//! Columns padded to their widest cell, which stays on its line.

use std::borrow::Cow;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::reply::Line;
use crate::card::text::{is_hidden, printable};

const GAP: usize = 2;

pub fn table<const N: usize>(header: [String; N], rows: impl IntoIterator<Item = [String; N]>) -> Vec<Line> {
    let rows: Vec<_> = rows.into_iter().collect();
    columns(&header, rows.iter().map(|row| row.each_ref().map(Cow::from)), |_, _| Style::new())
}

/// `style` gets a row's and a column's index. The rows are gone through twice, which is quicker than keeping their cells.
pub fn columns<'a, const N: usize>(
    header: &'a [String; N],
    rows: impl Iterator<Item = [Cow<'a, str>; N]> + Clone,
    style: impl Fn(usize, usize) -> Style,
) -> Vec<Line> {
    let rows = [header.each_ref().map(Cow::from)].into_iter().chain(rows);
    let (mut widths, mut count) = ([0; N], 0);
    for row in rows.clone() {
        widths.iter_mut().zip(&row).for_each(|(widest, cell)| *widest = shown(cell).1.max(*widest));
        count += 1;
    }
    let blanks = " ".repeat(widths.iter().max().unwrap_or(&0) + GAP);
    let mut table = Line::with_capacity(count * (widths.iter().sum::<usize>() + N * GAP));
    for (at, row) in rows.enumerate() {
        let last = row.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
        table.push(Style::new(), if at > 0 { "\n" } else { "" });
        for (column, (cell, width)) in row[..=last].iter().map(|cell| shown(cell)).enumerate() {
            table.push(at.checked_sub(1).map_or(Style::new().bold(), |row| style(row, column)), &cell);
            table.push(Style::new(), &blanks[..if column == last { 0 } else { widths[column] + GAP - width }]);
        }
    }
    vec![table]
}

/// With its width.
fn shown(cell: &str) -> (Cow<'_, str>, usize) {
    // Without an early exit, many bytes are checked at once.
    if cell.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte)) {
        return (cell.into(), cell.len());
    }
    if !cell.contains(is_hidden) {
        return (cell.into(), cell.width());
    }
    let text = printable(cell).replace(['\n', '\t'], " ");
    let width = text.width();
    (text.into(), width)
}
