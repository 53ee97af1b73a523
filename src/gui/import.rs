//! İçe Aktar: a preview of one of the three imports, and applying exactly what was read for it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use slint::{Model, VecModel};
use tr::tr;

use super::app::{bind, index, message, strings, typed_path, update_model};
use super::card::position;
use super::grid::{Record, badge, column, text};
use super::lists::List;
use super::review::Review;
use super::view::{Action, DirectoryFields, ExportForm, FileColumn, ImportForm, Message, Page, Tone};
use super::{App, card_messages, dialogs};
use crate::card::Word;
use crate::card::text::{join, printable};
use crate::company::import::{
    DirectorySettings, ImportAction, ImportItem, ImportReport, ImportUsers, MatchBy, ReadDirectory,
    ReadDirectorySettings, SyncUsers,
};
use crate::company::project_folder;
use crate::desk;
use crate::desk::import::{CardImport, ConfigInput};
use crate::desk::{Desk, Mode, Outcome};
use crate::i18n::Localize;
use crate::roster::{ColumnName, ColumnUse, PreviewColumn, TableOptions, TablePreview, column_letters};
use crate::wording::imports::{WordedReport, import_summary, worded_report};
use crate::wording::text::first_of;
use crate::wording::{Localized, current_language};

pub const CONFIGS_TAB: i32 = 0;
pub const USERS_TAB: i32 = 1;

/// An import whose source has been read.
type Prepared = Arc<dyn Fn(&Desk, Mode) -> desk::Result<Outcome<WordedReport>> + Send + Sync>;

/// It gives a table's first rows as soon as it has them, since a table that is refused needs them most.
type Reader = Box<dyn FnOnce(&Desk, &mut TablePreview) -> desk::Result<Prepared> + Send>;

#[derive(Default)]
pub struct State {
    prepared: RefCell<Option<Prepared>>,
    items: RefCell<Vec<ImportItem<String, String>>>,
    /// What the administrator has said of the file's columns.
    assigned: RefCell<Vec<(ColumnName, ColumnUse)>>,
    columns: Rc<VecModel<FileColumn>>,
}

pub fn bind(app: &App) {
    app.global::<ImportForm>().set_grid(List::Import as i32);
    app.global::<ImportForm>().set_columns(app.import.columns.clone().into());
    bind!(app, ImportForm.on_edited, |app| forget(app));
    bind!(app, ImportForm.on_file_edited, |app| forget_file(app));
    bind!(app, ImportForm.on_assign, |app, column, choice| {
        let (name, mut assigned) = (ColumnName::Index(index(column)), app.import.assigned.borrow_mut());
        assigned.retain(|(own, _)| *own != name);
        assigned.extend(ColumnUse::ALL.get(index(choice - 1)).map(|usage| (name, *usage)));
        drop(assigned);
        preview(app);
    });
    bind!(app, ImportForm.on_browse, |app| dialogs::choose_file(app, |app, file| {
        let (form, file) = (app.global::<ImportForm>(), file.display().to_string().into());
        match form.get_tab() {
            CONFIGS_TAB => form.set_config_file(file),
            USERS_TAB => form.set_user_file(file),
            _ => return form.set_directory(DirectoryFields { authority: file, ..form.get_directory() }),
        }
        forget_file(app);
        preview(app);
    }));
}

pub fn show(app: &App, tab: i32) {
    app.global::<ImportForm>().set_tab(tab);
    app.show(Page::Import);
}

/// Goes straight to what the assistants' files on this computer would give.
pub fn find_on_this_computer(app: &App) {
    app.global::<ImportForm>().set_config_file("".into());
    show(app, CONFIGS_TAB);
    preview(app);
}

pub fn first_control(app: &App) -> &'static str {
    match app.global::<ImportForm>().get_tab() {
        CONFIGS_TAB => "import-file",
        USERS_TAB => "import-users",
        _ => "directory-url",
    }
}

/// On entering and on leaving the screen, which takes typed secrets out of memory.
pub fn reset(app: &App) {
    app.global::<ImportForm>().set_snippet("".into());
    forget_file(app);
    load_directory(app);
}

fn load_directory(app: &App) {
    app.request(ReadDirectorySettings, |app, settings| {
        let DirectorySettings { url, base, account, password, filter, authority } = settings.unwrap_or_default();
        let [url, base, account, password, filter, authority] =
            [url, base, account, password, filter, authority].map(slint::SharedString::from);
        let form = app.global::<ImportForm>();
        describe_password(&form, &password);
        form.set_directory(DirectoryFields { url, base, account, password, filter, authority });
    });
}

fn describe_password(form: &ImportForm<'_>, password: &str) {
    form.set_password_is_secret(card_messages::is_secret(password));
    form.set_password_is_saved(card_messages::is_saved(password));
}

fn forget_file(app: &App) {
    app.import.assigned.take();
    app.import.columns.clear();
    forget(app);
}

/// A preview holds only for the choices that it was made with.
fn forget(app: &App) {
    let form = app.global::<ImportForm>();
    describe_password(&form, &form.get_directory().password);
    show_report(app, None, Vec::new(), Message::default());
}

fn show_report(app: &App, prepared: Option<Prepared>, items: Vec<ImportItem<String, String>>, summary: Message) {
    let form = app.global::<ImportForm>();
    form.set_can_apply(prepared.is_some());
    form.set_summary(summary);
    app.import.prepared.replace(prepared);
    app.import.items.replace(items);
    render(app);
}

pub fn render(app: &App) {
    let record = |(at, item): (usize, &ImportItem<String, String>)| {
        let tone = match item.action {
            ImportAction::Add => Tone::Good,
            ImportAction::Change => Tone::Accent,
            ImportAction::Skip => Tone::Muted,
            ImportAction::Refused => Tone::Danger,
        };
        let cells =
            [text(&item.name), badge(item.action.localized(), tone), text(&item.source), text(item.reasons.join(" "))];
        Record::new(at, item.action != ImportAction::Skip, cells)
    };
    let columns = vec![
        column(tr!("Record"), 190.0),
        column(tr!("Action"), 120.0),
        column(tr!("Origin"), 300.0),
        column(tr!("Detail"), 200.0),
    ];
    let records = app.import.items.borrow().iter().enumerate().map(record).collect();
    app.change_grid(List::Import, |grid| grid.fill(columns, records));
}

pub fn show_detail(app: &App) {
    const MOST_CHARACTERS: usize = 500;
    let (at, items) =
        (app.grid(List::Import).focused().and_then(|key| key.parse::<usize>().ok()), app.import.items.borrow());
    let reasons = at.and_then(|at| items.get(at)).map(|item| item.reasons.join(" ")).unwrap_or_default();
    app.global::<ImportForm>().set_detail(printable(&reasons).chars().take(MOST_CHARACTERS).collect::<String>().into());
}

fn reader(app: &App) -> Reader {
    let form = app.global::<ImportForm>();
    match form.get_tab() {
        CONFIGS_TAB => {
            let (options, folder) = (
                CardImport { replace: form.get_replace(), adopt: form.get_adopt(), all_users: form.get_all_users() },
                typed_path(&app.global::<ExportForm>().get_folder()),
            );
            let input = match (form.get_snippet().trim(), form.get_config_file().trim()) {
                ("", "") => ConfigInput::Discover,
                ("", file) => ConfigInput::File(typed_path(file)),
                (snippet, _) => ConfigInput::Snippet(snippet.to_owned()),
            };
            Box::new(move |desk, _| {
                let configs = desk.read_configs(&input, None, &project_folder(&folder)?)?;
                Ok(Arc::new(move |desk, mode| desk.import_cards(&configs, options, mode).map(in_words)))
            })
        }
        USERS_TAB => {
            let (file, keep_groups) = (typed_path(&form.get_user_file()), form.get_keep_groups());
            let options = TableOptions {
                sheet: Some(form.get_sheet().trim().to_owned()).filter(|name| !name.is_empty()),
                columns: app.import.assigned.borrow().clone(),
                has_no_header: form.get_has_no_header(),
            };
            Box::new(move |desk, first_rows| {
                let table = desk.open_user_table(&file, &options)?;
                *first_rows = table.preview();
                let roster = desk.read_users_in(&table)?;
                let import = ImportUsers { roster, keep_groups };
                Ok(Arc::new(move |desk, mode| desk.apply(&import, mode).map(in_words)))
            })
        }
        _ => {
            let DirectoryFields { url, base, account, password, filter, authority } = form.get_directory();
            let [url, base, account, password, filter, authority] =
                [url, base, account, password, filter, authority].map(Into::into);
            let typed = DirectorySettings { url, base, account, password, filter, authority };
            Box::new(move |desk, _| {
                let sync = SyncUsers { reading: desk.request(&ReadDirectory { typed })?, match_by: MatchBy::Guid };
                Ok(Arc::new(move |desk, mode| desk.apply(&sync, mode).map(in_words)))
            })
        }
    }
}

fn in_words(outcome: Outcome<ImportReport<impl Localize, impl Localize, impl Localize>>) -> Outcome<WordedReport> {
    outcome.map(|report| worded_report(&report, current_language()))
}

fn summary(report: &WordedReport, tone: Tone) -> Message {
    let tone = if report.count(ImportAction::Refused) > 0 { Tone::Warning } else { tone };
    let notes = first_of(&report.notes, 3, current_language());
    message(printable(&join([import_summary(report, current_language())].iter().chain(&notes), "\n")), tone)
}

fn preview(app: &App) {
    let read = reader(app);
    let job = move |desk: &Desk| {
        let mut first_rows = TablePreview::default();
        let result =
            read(desk, &mut first_rows).and_then(|prepared| Ok((prepared(desk, Mode::DryRun)?.value, prepared)));
        (result, first_rows)
    };
    let assigned = app.import.assigned.borrow().clone();
    app.read_while_busy(job, move |app, (result, first_rows)| {
        // A later choice has its own preview on the way.
        if *app.import.assigned.borrow() != assigned {
            return forget(app);
        }
        show_first_rows(app, &first_rows);
        match result {
            Ok((report, prepared)) => {
                let summary = summary(&report, Tone::Accent);
                show_report(app, Some(prepared), report.items, summary);
            }
            Err(error) => show_report(app, None, Vec::new(), message(printable(&error.localized()), Tone::Danger)),
        }
    });
}

fn show_first_rows(app: &App, preview: &TablePreview) {
    let column = |(at, PreviewColumn { heading, cells, usage }): (usize, &PreviewColumn)| FileColumn {
        heading: format!("{}  {}", column_letters(at), printable(heading)).into(),
        cells: strings(cells.iter().map(|cell| printable(cell).replace('\n', " "))),
        usage: usage.map_or(0, |usage| position(usage) + 1),
    };
    let uses = [tr!("Not read")].into_iter().chain(ColumnUse::ALL.iter().map(Localized::localized));
    if app.import.columns.row_count() == 0 {
        app.global::<ImportForm>().set_uses(strings(uses));
    }
    update_model(&app.import.columns, preview.columns.iter().enumerate().map(column).collect());
}

pub fn act(app: &App, action: Action) {
    let prepared = app.import.prepared.borrow().clone();
    match (action, prepared) {
        (Action::Save, Some(prepared)) => app.write_after_review(
            move |desk, mode| prepared(desk, mode),
            Review::default(),
            |app, result| {
                if let Ok(Outcome { value: report, .. }) = &result {
                    show_report(app, None, report.items.clone(), summary(report, Tone::Good));
                    load_directory(app);
                }
                app.conclude(&tr!("Imported."), result);
            },
        ),
        (Action::Save | Action::Test, _) => preview(app),
        _ => {}
    }
}
