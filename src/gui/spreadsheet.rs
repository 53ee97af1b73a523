//! Excel'e Aktar. Text is written as text, so `007` keeps its zeros and `=1+1` is no formula.

use std::path::{Path, PathBuf};

use rust_xlsxwriter::{Format, Workbook, XlsxError};
use slint::SharedString;
use tr::tr;

use super::view::{Shell, Tone};
use super::{App, dialogs};

const LONGEST_CELL: usize = 32_767;

pub enum Cell {
    Text(SharedString),
    Number(f64),
}

pub struct Sheet {
    pub header: Vec<String>,
    pub rows: Box<dyn Iterator<Item = Vec<Cell>> + Send>,
}

pub fn offer(app: &App, name: &str, sheet: Sheet) {
    let file =
        app.machine.home.join(format!("mcpdesk-{name}-{}.xlsx", jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S")));
    dialogs::ask_for_text(
        app,
        &tr!("Export to Excel"),
        &tr!("The rows that are shown go to this file:"),
        &file.display().to_string(),
        &tr!("Export"),
        |app| {
            let typed = PathBuf::from(app.global::<Shell>().get_answer().trim());
            let path = if typed.extension().is_some_and(|extension| extension == "xlsx") {
                typed
            } else {
                typed.with_added_extension("xlsx")
            };
            app.aside(
                move || (write(&path, sheet), path),
                |app, (written, path)| match written {
                    Ok(()) => app.set_status(tr!("Written: {}", path.display()), Tone::Good),
                    Err(error) => dialogs::tell(
                        app,
                        &tr!("Nothing was changed"),
                        &tr!(
                            "{} could not be written: {}. Choose a new file in a folder that exists.",
                            path.display(),
                            error
                        ),
                    ),
                },
            );
        },
    );
}

/// Never over an existing file.
fn write(path: &Path, Sheet { header, rows }: Sheet) -> Result<(), XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet_with_constant_memory()?;
    let (as_text, bold) = (Format::new().set_num_format("@"), Format::new().set_num_format("@").set_bold());
    for (title, column) in header.iter().zip(0..) {
        sheet.write_string_with_format(0, column, title, &bold)?.set_column_width(column, 22)?;
    }
    sheet.set_freeze_panes(1, 1)?;
    for (cells, row) in rows.zip(1..) {
        for (cell, column) in cells.into_iter().zip(0..) {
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
    let mut beside = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
    workbook.save_to_writer(&mut beside)?;
    beside.persist_noclobber(path).map(drop).map_err(|error| error.error.into())
}
