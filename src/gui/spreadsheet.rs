//! Excel'e Aktar: asking where, and writing off the window's thread.

use tr::tr;

use super::app::typed_path;
use super::view::{Shell, Tone};
use super::{App, dialogs};
use crate::roster::sheet::{Sheet, is_csv};

pub fn offer(app: &App, name: &str, sheet: Sheet) {
    offer_then(app, name, sheet, |_| {});
}

pub fn offer_then(app: &App, name: &str, sheet: Sheet, saved: fn(&App)) {
    let file =
        app.machine.home.join(format!("mcpdesk-{name}-{}.xlsx", jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S")));
    let (title, question) = (tr!("Export to Excel"), tr!("The rows that are shown go to this file:"));
    dialogs::ask_for_text(app, &title, &question, &file.display().to_string(), &tr!("Export"), move |app| {
        let typed = typed_path(&app.global::<Shell>().get_answer());
        let has_extension = is_csv(&typed) || typed.extension().is_some_and(|extension| extension == "xlsx");
        let path = if has_extension { typed } else { typed.with_added_extension("xlsx") };
        app.spawn(
            move || sheet.write(&path).map(|()| path),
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
