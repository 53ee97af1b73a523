//! Writing a table for a spreadsheet. Text stays text, so `=1+1` is no formula, and in a workbook `007` keeps its zeros.

use std::error::Error;
use std::io::{Seek, Write};
use std::ops::Range;
use std::path::Path;

use rust_xlsxwriter::{Format, Workbook};

use super::{RosterError, groups};
use crate::card::text::printable;
use crate::card::{Field, User};
use crate::i18n::{Language, Localize};

const LONGEST_CELL: usize = 32_767;

pub enum Cell {
    Text(String),
    Number(f64),
}

pub struct Sheet<'a> {
    header: Vec<String>,
    /// An error, which is in words already, leaves no file.
    rows: Box<dyn Iterator<Item = Result<Vec<Cell>, String>> + 'a>,
}

pub(super) fn starts_formula(c: char) -> bool {
    "=+-@\t\r".contains(c)
}

impl<'a> Sheet<'a> {
    pub fn new(header: Vec<String>, rows: impl IntoIterator<Item = Vec<Cell>> + 'a) -> Self {
        Self { header, rows: Box::new(rows.into_iter().map(Ok)) }
    }

    /// `read` gives the rows of a range, and is asked until it gives `None`. Only one page is held at a time.
    pub fn paged(
        header: Vec<String>,
        mut read: impl FnMut(Range<usize>) -> Result<Option<Vec<Vec<Cell>>>, String> + 'a,
    ) -> Self {
        const PAGE: usize = 20_000;
        let pages = (0..).map_while(move |page| read(page * PAGE..(page + 1) * PAGE).transpose());
        let rows = pages.flat_map(|page| match page {
            Ok(rows) => rows.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
        Self { header, rows: Box::new(rows) }
    }

    /// The import reads this sheet back.
    pub fn of_users(users: Vec<User>, language: Language) -> Self {
        let row = move |User { name, full_name, groups, active }| {
            [name.to_string(), full_name, groups::cell(&groups), active.localize(language)].map(Cell::Text).into()
        };
        let header =
            [Field::Login, Field::FullName, Field::Groups, Field::Active].map(|field| field.localize(language)).into();
        Self::new(header, users.into_iter().map(row))
    }

    /// Writes CSV when the name ends so, and else a workbook. It never replaces a file.
    pub fn write(self, path: &Path) -> Result<(), RosterError> {
        let harmless = |cell| match cell {
            Cell::Text(text) => Cell::Text(printable(&text).into_owned()),
            number => number,
        };
        let sheet =
            Self { rows: Box::new(self.rows.map(move |row| Ok(row?.into_iter().map(harmless).collect()))), ..self };
        let write = || -> Result<(), Box<dyn Error>> {
            let folder = std::path::absolute(path)?.parent().unwrap_or(path).canonicalize()?;
            let mut beside = tempfile::NamedTempFile::new_in(folder)?;
            if is_csv(path) { sheet.write_csv(&mut beside) } else { sheet.write_workbook(&mut beside) }?;
            Ok(beside.persist_noclobber(path).map(drop).map_err(|error| error.error)?)
        };
        write().map_err(|error| RosterError::NotWritten(error.to_string()))
    }

    /// As Turkish Excel opens it: with a byte order mark, and semicolons.
    fn write_csv(self, file: &mut impl Write) -> Result<(), Box<dyn Error>> {
        file.write_all("\u{feff}".as_bytes())?;
        let mut writer = csv::WriterBuilder::new().delimiter(b';').terminator(csv::Terminator::CRLF).from_writer(file);
        writer.write_record(self.header)?;
        for cells in self.rows {
            writer.write_record(cells?.into_iter().map(|cell| match cell {
                Cell::Text(text) if text.starts_with(starts_formula) => format!("'{text}"),
                Cell::Text(text) => text,
                Cell::Number(number) => number.to_string(),
            }))?;
        }
        Ok(writer.flush()?)
    }

    fn write_workbook(self, file: &mut (impl Write + Seek + Send)) -> Result<(), Box<dyn Error>> {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet_with_constant_memory()?;
        let (as_text, bold) = (Format::new().set_num_format("@"), Format::new().set_num_format("@").set_bold());
        for (title, column) in self.header.iter().zip(0..) {
            sheet.write_string_with_format(0, column, title, &bold)?.set_column_width(column, 22)?;
        }
        sheet.set_freeze_panes(1, 1)?;
        for (cells, row) in self.rows.zip(1..) {
            for (cell, column) in cells?.into_iter().zip(0..) {
                match cell {
                    Cell::Text(text) => sheet.write_string_with_format(
                        row,
                        column,
                        &text[..text.floor_char_boundary(LONGEST_CELL)],
                        &as_text,
                    )?,
                    Cell::Number(number) => sheet.write_number(row, column, number)?,
                };
            }
        }
        Ok(workbook.save_to_writer(file)?)
    }
}

pub fn is_csv(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
}
