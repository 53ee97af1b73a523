//! The window. Each screen has a Slint view, a global and a binder here; none holds a rule.

mod app;
mod approval;
mod backups;
mod calls;
mod card;
mod card_messages;
mod card_options;
mod commands;
mod connection_test;
mod dialogs;
mod export;
mod gateway;
mod grid;
mod help;
mod history;
mod import;
mod keys;
mod libraries;
mod lists;
mod lookups;
mod matrix;
mod navigation;
mod pager;
mod people;
mod person;
mod preferences;
mod presets;
mod profile;
mod review;
mod server_tests;
mod servers;
mod settings;
mod spreadsheet;
mod states;
mod targets;
mod tokens;
mod tools;
mod trial;
mod work;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;

pub use app::App;
pub use approval::ask;
use derive_more::From;
use mcpdesk_ui as view;
use slint::fontique_011::fontique::GenericFamily;
use slint::fontique_011::shared_collection;
use slint::{ComponentHandle, PlatformError};
use tr::tr;
pub use view::MainWindow;

use crate::company::project_folder;
use crate::company::settings::ReadSettings;
use crate::desk;
use crate::desk::Desk;
use crate::i18n::Language;
use crate::machine::{Environment, Machine};
use crate::secrets::{MemoryVault, Vault};
use crate::wording::Localized;

pub struct Start {
    pub database: PathBuf,
    /// The folder that the export screen offers first.
    pub project: PathBuf,
    /// Wins over the saved choice.
    pub language: Option<Language>,
    pub machine: Machine,
    pub vault: Arc<dyn Vault>,
}

#[derive(Debug, From)]
pub enum WindowError {
    NoDisplay,
    MissingLibraries(Vec<&'static str>),
    NoRefreshRate,
    NoFont,
    #[from]
    Platform(PlatformError),
    NoFolder(std::io::Error),
    #[from]
    Desk(desk::Error),
}

pub fn run(start: Start) -> Result<(), WindowError> {
    prepare(&start.machine.environment)?;
    #[cfg(windows)]
    crate::system::windows::close_own_console();
    let language = start.language;
    match open(start) {
        Ok(app) => {
            app.window().run()?;
            // A save that is under way finishes before the process ends.
            app.wait_until_idle();
            Ok(())
        }
        Err(WindowError::Desk(error)) => {
            let window = view::FailureWindow::new()?;
            settings::speak(window_language(language));
            window.set_cause(error.localized().into());
            window.on_dismissed(|| _ = slint::quit_event_loop());
            window.run()?;
            Err(error.into())
        }
        Err(other) => Err(other),
    }
}

/// Rules out what the toolkit would panic on.
fn prepare(environment: &Environment) -> Result<(), WindowError> {
    let checked = libraries::check(environment).and_then(|()| {
        slint::BackendSelector::new().select()?;
        let has_font = shared_collection().generic_families(GenericFamily::SansSerif).next().is_some();
        if has_font { Ok(()) } else { Err(WindowError::NoFont) }
    });
    // Started from an icon, the program has no console to say it in.
    if let Err(error) = &checked
        && cfg!(windows)
    {
        let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("mcpdesk");
        dialog.set_description(error.message()).show();
    }
    checked
}

/// Nothing outside its temporary folder is touched, the keyring included, and the folder goes when the window closes.
pub fn demo(machine: Machine, language: Option<Language>) -> Result<(), WindowError> {
    let folder = tempfile::Builder::new().prefix("mcpdesk-demo-").tempdir().map_err(WindowError::NoFolder)?;
    let project = project_folder(folder.path()).map_err(desk::Error::from)?;
    let (machine, vault) = (machine.at_home(&project), Arc::new(MemoryVault::default()));
    let database = machine.default_database();
    Desk::open(&database, machine.clone(), vault.clone())?.fill_with_samples(&project)?;
    run(Start { database, project, language, machine, vault })
}

/// The window on its database, not yet shown.
pub fn open(Start { database, project, language, machine, vault }: Start) -> Result<App, WindowError> {
    let desk = Desk::open(&database, machine, vault)?;
    let language = window_language(language.or(desk.request(&ReadSettings)?.language));
    let reader = desk.reader()?;
    Ok(App::new(desk, reader, &project, language)?)
}

fn window_language(chosen: Option<Language>) -> Language {
    chosen.or_else(Language::of_system).unwrap_or(Language::Turkish)
}

impl WindowError {
    pub fn message(&self) -> String {
        match self {
            Self::NoDisplay => {
                tr!("There is no desktop to open the window on. See mcpdesk --help for the commands, which need none.")
            }
            Self::MissingLibraries(packages) => tr!(
                "The window needs libraries that this system lacks. On Debian or Ubuntu: sudo apt install {}",
                packages.join(" ")
            ),
            Self::NoRefreshRate => tr!(
                "This display reports a refresh rate of 0 Hz, and the window cannot be drawn on it. Choose a rate in the display's settings, or use the commands."
            ),
            Self::NoFont => tr!(
                "This system has no font, so the window can show no text. Install one. On Debian or Ubuntu: sudo apt install fonts-dejavu-core"
            ),
            Self::Platform(error) => tr!("The window could not be opened: {}", error),
            Self::NoFolder(error) => tr!("A temporary folder could not be made: {}", error.localized()),
            Self::Desk(error) => error.localized(),
        }
    }
}
