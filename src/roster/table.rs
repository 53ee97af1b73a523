//! The cells of a CSV file or a workbook, as text.

use std::io::Cursor;
use std::sync::LazyLock;

use calamine::{DataRef, Reader, SheetVisible, Xlsx};
use regex::Regex;

use super::RosterError;
use super::columns::{Columns, HEADER_WITHIN};
use crate::card::text::{decode, fold, pattern};
use crate::progress::Progress;

const MOST_ROWS: usize = 1_000_000;

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    /// A date, a fraction or an error, whose typed text is lost.
    pub is_converted: bool,
}

/// A row has at least one cell that is not empty.
pub struct Row {
    /// This is the number that a spreadsheet shows.
    pub number: usize,
    pub cells: Vec<Cell>,
}

pub struct Table {
    pub rows: Vec<Row>,
    /// The last row of a text file that does not end in a line end.
    pub may_be_cut: bool,
}

pub fn read(bytes: &[u8], sheet: Option<&str>, progress: &Progress) -> Result<Table, RosterError> {
    progress.begin(0);
    if let Some(refusal) = other_format(bytes) {
        return Err(refusal);
    }
    if bytes.starts_with(b"PK") {
        return Ok(Table { rows: workbook(bytes, sheet, progress)?, may_be_cut: false });
    }
    let text = decode(bytes);
    if text.contains('\0') {
        return Err(RosterError::NotATable);
    }
    // The separator is the one under which most headings are known or, with none, under which there are most.
    let known = |separator: &u8| {
        let start: Vec<_> = records(&text, *separator).take(HEADER_WITHIN).collect();
        Columns::guess(&start)
            .map(|columns| (Columns::find(&start).map(|known| known.known()), start[columns.header].cells.len()))
    };
    let separator = (*b"|\t,;").into_iter().max_by_key(known).unwrap_or_default();
    // The parser lets an open quote run to the end, where it swallows this mark.
    const END: &str = "\0";
    let mut rows = Vec::new();
    for row in records(&format!("{text}\n{END}"), separator) {
        push(&mut rows, row, progress)?;
    }
    match rows.pop() {
        Some(last) if last.cells[0].text != END => Err(RosterError::UnclosedQuote(last.number)),
        _ => Ok(Table { rows, may_be_cut: !text.ends_with(['\n', '\r']) }),
    }
}

/// The other forms that directories and spreadsheets save users in.
fn other_format(bytes: &[u8]) -> Option<RosterError> {
    static FORMATS: LazyLock<[(&str, Regex); 5]> = LazyLock::new(|| {
        let starts = [
            ("JSON", r#"^\s*(?:\{\s*"|\[\s*\{)"#),
            ("XML/HTML", r"(?i)^\s*<(?:\?xml|!doctype|html|table|objs)"),
            ("PDF", r"^%PDF-"),
            ("OpenDocument", r"(?s)^PK.*mimetypeapplication/vnd\.oasis"),
            ("LDIF", r"^(?:(?:#.*|version: 1)?\r?\n)*dn::? "),
        ];
        starts.map(|(name, start)| (name, pattern(start)))
    });
    static SCREEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*(?:\w+ +: .*\r?\n\w+ +: |\w+(?: +\w+)+ *\r?\n-+ +-)"));
    let start = decode(&bytes[..bytes.len().min(4096)]);
    if let Some((name, _)) = FORMATS.iter().find(|(_, pattern)| pattern.is_match(&start)) {
        return Some(RosterError::OtherFormat((*name).to_owned()));
    }
    SCREEN.is_match(&start).then_some(RosterError::ScreenText)
}

fn push(rows: &mut Vec<Row>, row: Row, progress: &Progress) -> Result<(), RosterError> {
    if rows.len() > MOST_ROWS + 1 {
        return Err(RosterError::TooManyRows(MOST_ROWS));
    }
    rows.push(row);
    Ok(progress.step()?)
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    // The parser passes over empty lines, which a spreadsheet counts.
    let mut number = 0;
    let rows = reader.into_records().flatten().map(move |record| {
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let line_ends = &text[start..text.len() - text[start..].trim_start_matches(['\r', '\n']).len()];
        let ends_earlier_line = text[..start].ends_with('\r') && line_ends.starts_with('\n');
        number += 1 + line_ends.replace("\r\n", "\n").len() - usize::from(ends_earlier_line);
        let cells = record.iter().map(|text| Cell { text: as_typed(text), is_converted: false }).collect();
        Row { number, cells }
    });
    rows.filter(|row| row.cells.iter().any(|cell| !cell.text.is_empty()))
}

/// Without what keeps a spreadsheet from changing the text, or what csvde makes of letters beyond ASCII.
fn as_typed(text: &str) -> String {
    let text = text.trim();
    let hexadecimal = text.strip_prefix("X'").and_then(|rest| hex::decode(rest.strip_suffix('\'')?).ok());
    let formula = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    let escaped = text
        .strip_prefix('\'')
        .filter(|rest| rest.starts_with(|c: char| super::sheet::starts_formula(c) || c.is_ascii_digit()));
    hexadecimal
        .and_then(|bytes| String::from_utf8(bytes).ok())
        .unwrap_or_else(|| formula.or(escaped).unwrap_or(text).to_owned())
}

fn workbook(bytes: &[u8], wanted: Option<&str>, progress: &Progress) -> Result<Vec<Row>, RosterError> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|_| RosterError::NotATable)?;
    let is_wanted = |sheet: &&calamine::Sheet| {
        sheet.typ == calamine::SheetType::WorkSheet
            && wanted.map_or(sheet.visible == SheetVisible::Visible, |name| fold(name) == fold(&sheet.name))
    };
    let names: Vec<_> = workbook.sheets_metadata().iter().filter(is_wanted).map(|sheet| sheet.name.clone()).collect();
    if let Some(name) = wanted.filter(|_| names.is_empty()) {
        return Err(RosterError::NoSuchSheet(name.to_owned()));
    }
    let mut sheets = Vec::new();
    for name in names {
        let rows = sheet(&mut workbook, &name, progress)?;
        if !rows.is_empty() {
            sheets.push((name, rows));
        }
    }
    if sheets.iter().any(|(_, rows)| Columns::find(rows).is_some()) {
        sheets.retain(|(_, rows)| Columns::find(rows).is_some());
    }
    if sheets.len() > 1 {
        return Err(RosterError::SeveralSheets(sheets.into_iter().map(|(name, _)| name).collect()));
    }
    sheets.pop().map(|(_, rows)| rows).ok_or(RosterError::NoHeader)
}

/// Cell by cell: the library's whole-sheet reader fills in the rectangle around the furthest cell.
fn sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str, progress: &Progress) -> Result<Vec<Row>, RosterError> {
    const MOST_COLUMNS: u32 = 1024;
    let mut cells = workbook.worksheet_cells_reader(name).map_err(|_| RosterError::NotATable)?;
    let mut rows: Vec<Row> = Vec::new();
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(|_| RosterError::NotATable)? {
        let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
        // The format 000 shows 7 as 007.
        let width = format
            .map(|format| &format.format_code)
            .filter(|code| code.bytes().all(|digit| digit == b'0'))
            .map_or(0, String::len);
        let (text, is_converted) = match cell.get_value() {
            DataRef::String(text) => (text.trim().to_owned(), false),
            DataRef::SharedString(text) => (text.trim().to_owned(), false),
            DataRef::Int(number) => (format!("{number:0width$}"), false),
            DataRef::Float(number) => (format!("{number:0width$}"), number.fract() != 0.0 || number.abs() >= 1e15),
            DataRef::Bool(flag) => (flag.to_string(), false),
            DataRef::Empty => continue,
            _ => ("#".to_owned(), true),
        };
        let (row, column) = cell.get_position();
        if text.is_empty() || column >= MOST_COLUMNS {
            continue;
        }
        let number = row as usize + 1;
        if rows.last().is_none_or(|last| last.number != number) {
            push(&mut rows, Row { number, cells: Vec::new() }, progress)?;
        }
        if let Some(Row { cells, .. }) = rows.last_mut() {
            cells.resize(cells.len().max(column as usize + 1), Cell::default());
            cells[column as usize] = Cell { text, is_converted };
        }
    }
    Ok(rows)
}
