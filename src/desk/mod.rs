//! This computer: the assistants' files, which follow every change to the company, its backups and its gateway.
//!
//! `change` is the one path that writes the database and those files. `piagent` writes its own file of approvals.

pub mod backups;
mod cards;
mod change;
pub mod connection_test;
mod demo;
pub mod doctor;
mod error;
pub mod export;
pub mod files;
pub mod finding;
pub mod gateway;
pub mod import;
pub mod piagent;
pub mod presets;
pub mod servers;
pub mod trial;

use std::path::Path;
use std::sync::Arc;

pub use cards::Destination;
pub use change::Outcome;
pub use error::Error;

use crate::company::{Company, Operation, Request};
use crate::i18n::Language;
use crate::machine::Machine;
use crate::progress::Progress;
use crate::secrets::Vault;
use crate::store::Store;

pub type Result<T> = std::result::Result<T, Error>;

const WINDOW_STATE: &str = "window";
const WINDOW_LANGUAGE: &str = "window-lang";

/// Whether an operation takes effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Apply,
    /// Does all the work and reports it, then leaves the database, the keyring and every file as they were.
    DryRun,
}

pub struct Desk {
    company: Company,
    machine: Machine,
}

impl Desk {
    pub fn open(database: &Path, machine: Machine, vault: Arc<dyn Vault>) -> Result<Self> {
        let company = Company {
            store: Store::open(database)?,
            vault,
            actor: machine.login.clone(),
            environment: machine.environment.clone(),
            progress: Arc::default(),
        };
        Ok(Self { company, machine })
    }

    /// A second desk on the same database, for long reading on another thread. Cancelling its progress ends a read.
    pub fn reader(&self) -> Result<Self> {
        let mut reader = Self::open(self.database(), self.machine.clone(), self.company.vault.clone())?;
        reader.company.store.stop_when_cancelled(reader.progress())?;
        Ok(reader)
    }

    /// This and [`Desk::apply`] are a front end's only ways to the company.
    pub fn request<R: Request>(&self, request: &R) -> Result<R::Reply> {
        Ok(request.answer(&self.company)?)
    }

    pub fn apply<O: Operation>(&self, operation: &O, mode: Mode) -> Result<Outcome<O::Reply>> {
        self.change(mode, |change, _| Ok(operation.apply(change)?))
    }

    pub fn progress(&self) -> Arc<Progress> {
        self.company.progress.clone()
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    pub fn database(&self) -> &Path {
        self.store().path()
    }

    /// Differs from its last value once another process has changed the database.
    pub fn outside_version(&self) -> Result<i64> {
        Ok(self.store().outside_version()?)
    }

    /// How the window was left. It is no one's access, so it has no history.
    pub fn window_state(&self) -> Result<Option<String>> {
        Ok(self.store().read()?.setting(WINDOW_STATE)?)
    }

    pub fn keep_window_state(&self, state: &str) -> Result<()> {
        Ok(self.company.note(|tx| tx.put_setting(WINDOW_STATE, state))?)
    }

    /// The language that the window last spoke. A service has no reader of its own to go by.
    pub fn window_language(&self) -> Result<Option<Language>> {
        Ok(self.store().read()?.setting(WINDOW_LANGUAGE)?.and_then(|tag| Language::from_tag(&tag)))
    }

    pub fn keep_window_language(&self, language: Language) -> Result<()> {
        if self.window_language()? != Some(language) {
            self.company.note(|tx| tx.put_setting(WINDOW_LANGUAGE, language.tag()))?;
        }
        Ok(())
    }

    fn store(&self) -> &Store {
        &self.company.store
    }
}
