//! Excel'e Aktar: asking where, and writing off the window's thread.

use std::path::Path;

use tr::tr;

use super::app::typed_path;
use super::grid::Record;
use super::lists::List;
use super::view::Tone;
use super::{App, dialogs};
use crate::desk::Desk;
use crate::roster::RosterError;
use crate::roster::sheet::{Sheet, is_csv};
use crate::wording::Localized;

/// The selected rows if there are several, and else all that match, read yet or not.
pub fn offer_list(app: &App, list: List) {
    let grid = app.grid(list);
    let columns = grid.columns();
    let header = columns.iter().map(|column| column.title.to_string()).collect();
    let Some(read_rows) = app.pager.rows_of(list) else {
        let rows: Vec<_> = grid.meant_records().iter().map(|record| record.sheet_row(&columns)).collect();
        return offer(app, grid.name(), move |_, path| Sheet::new(header, rows).write(path));
    };
    let meant = (grid.selected_count() > 1).then(|| grid.meant_rows());
    let write = move |desk: &Desk, path: &Path| {
        desk.progress().begin(0);
        let read = |rows: std::ops::Range<usize>| {
            desk.progress().check().map_err(|cancelled| cancelled.localized())?;
            let records = read_rows(desk, rows.clone()).map_err(|error| error.localized())?;
            let is_meant =
                |(row, _): &(usize, &Record)| meant.as_ref().is_none_or(|meant| meant.get(*row) == Some(&true));
            let kept = rows.zip(&records).filter(is_meant).map(|(_, record)| record.sheet_row(&columns));
            Ok((!records.is_empty()).then(|| kept.collect()))
        };
        Sheet::paged(header, read).write(path)
    };
    offer(app, grid.name(), write);
}

pub fn offer(app: &App, name: &str, write: impl FnOnce(&Desk, &Path) -> Result<(), RosterError> + Send + 'static) {
    offer_then(app, name, write, |_| {});
}

pub fn offer_then(
    app: &App,
    name: &str,
    write: impl FnOnce(&Desk, &Path) -> Result<(), RosterError> + Send + 'static,
    saved: fn(&App),
) {
    let file =
        app.machine.home.join(format!("mcpdesk-{name}-{}.xlsx", jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S")));
    let text = tr!("The selected rows or, unless there are several, all that match go to this file:");
    let question = dialogs::question(&tr!("Export to Excel"), &text, &tr!("Export"));
    dialogs::ask_for_text(app, question, &file.display().to_string(), move |app, typed| {
        let typed = typed_path(&typed);
        let has_extension = is_csv(&typed) || typed.extension().is_some_and(|extension| extension == "xlsx");
        let path = if has_extension { typed } else { typed.with_added_extension("xlsx") };
        app.read_while_busy(
            move |desk| write(desk, &path).map(|()| path),
            move |app, written| match written {
                Ok(path) => {
                    saved(app);
                    app.set_status(tr!("Written: {}", path.display()), Tone::Good);
                }
                Err(error) => dialogs::refusal(app, &error),
            },
        );
    });
}
