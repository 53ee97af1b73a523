//! İçe Aktar: a preview of one of the three imports, and applying exactly what was read for it.

use std::cell::RefCell;
use std::sync::Arc;

use tr::tr;

use super::app::{List, bind, message, typed_path};
use super::grid::{Record, badge, column, text};
use super::view::{Action, DirectoryFields, ExportForm, ImportForm, Message, Page, Tone};
use super::{App, card_messages, dialogs};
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
use crate::wording::imports::{WordedReport, import_summary, worded_report};
use crate::wording::{Localized, current_language};

pub const CONFIGS_TAB: i32 = 0;
pub const USERS_TAB: i32 = 1;

/// An import whose source has been read.
type Prepared = Arc<dyn Fn(&Desk, Mode) -> desk::Result<Outcome<WordedReport>> + Send + Sync>;

type Reader = Box<dyn FnOnce(&Desk) -> desk::Result<Prepared> + Send>;

#[derive(Default)]
pub struct State {
    prepared: RefCell<Option<Prepared>>,
    items: RefCell<Vec<ImportItem<String, String>>>,
}

pub fn bind(app: &App) {
    app.global::<ImportForm>().set_grid(List::Import as i32);
    bind!(app, ImportForm.on_edited, |app| forget(app));
    bind!(app, ImportForm.on_browse, |app| dialogs::choose_file(app, |app, file| {
        let (form, file) = (app.global::<ImportForm>(), file.display().to_string().into());
        match form.get_tab() {
            CONFIGS_TAB => form.set_config_file(file),
            USERS_TAB => form.set_user_file(file),
            _ => return form.set_directory(DirectoryFields { authority: file, ..form.get_directory() }),
        }
        preview(app);
    }));
}

pub fn show(app: &App, tab: i32) {
    app.global::<ImportForm>().set_tab(tab);
    app.show(Page::Import);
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
    forget(app);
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
        let cells = [
            text(printable(&item.name)),
            badge(item.action.localized(), tone),
            text(&item.source),
            text(printable(&item.reasons.join(" "))),
        ];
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
            Box::new(move |desk| {
                let configs = desk.read_configs(&input, None, &project_folder(&folder)?)?;
                Ok(Arc::new(move |desk, mode| desk.import_cards(&configs, options, mode).map(in_words)))
            })
        }
        USERS_TAB => {
            let (file, sheet, keep_groups) =
                (typed_path(&form.get_user_file()), form.get_sheet(), form.get_keep_groups());
            Box::new(move |desk| {
                let roster = desk.read_user_file(&file, Some(sheet.trim()).filter(|name| !name.is_empty()))?;
                let import = ImportUsers { roster, keep_groups };
                Ok(Arc::new(move |desk, mode| desk.apply(&import, mode).map(in_words)))
            })
        }
        _ => {
            let DirectoryFields { url, base, account, password, filter, authority } = form.get_directory();
            let [url, base, account, password, filter, authority] =
                [url, base, account, password, filter, authority].map(Into::into);
            let typed = DirectorySettings { url, base, account, password, filter, authority };
            Box::new(move |desk| {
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
    message(
        printable(&join([import_summary(report, current_language())].iter().chain(report.notes.iter().take(3)), " ")),
        tone,
    )
}

fn preview(app: &App) {
    let read = reader(app);
    let job = move |desk: &Desk| read(desk).and_then(|prepared| Ok((prepared(desk, Mode::DryRun)?.value, prepared)));
    app.read_while_busy(job, |app, result| match result {
        Ok((report, prepared)) => {
            let summary = summary(&report, Tone::Accent);
            show_report(app, Some(prepared), report.items, summary);
        }
        Err(error) => show_report(app, None, Vec::new(), message(printable(&error.localized()), Tone::Danger)),
    });
}

pub fn act(app: &App, action: Action) {
    let prepared = app.import.prepared.borrow().clone();
    match (action, prepared) {
        (Action::Save, Some(prepared)) => app.write_after_review(
            move |desk, mode| prepared(desk, mode),
            None,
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
