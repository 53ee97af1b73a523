//! The operations that the window and the commands share. Each one validates, makes one
//! transaction with its history rows, and brings the exported files up to date.

mod approvals;
mod backups;
mod calls;
mod cards;
mod change;
mod comparison;
mod demo;
mod doctor;
mod error;
mod exclusions;
mod exports;
mod finding;
mod gateway;
mod groups;
mod history;
mod import;
mod inventory;
mod keyring;
mod offer;
mod order;
mod pi_extension;
mod pi_files;
mod plan;
mod presets;
mod report;

mod servers;
mod settings;
mod shifts;
mod take;
mod tokens;
mod trial;
mod undo;
mod users;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use approvals::Decided;
pub use backups::Restored;
pub use cards::{Destination, Saved};
pub use change::Outcome;
pub use doctor::Diagnosis;
pub use error::{Difference, Error};
pub use exports::{Cards, ExportRequest, TargetSummary};
pub use finding::{Finding, Trouble};
pub use gateway::Capacity;
pub use groups::GroupChange;
pub use history::{Deed, Event, RestoredCard, local_time};
pub use import::{
    CardImport, ConfigInput, Configs, DirectoryReading, DirectorySettings, ImportReport, Item, MatchBy, Step,
};
pub use inventory::{At, Inventory, Origin, Precedence, Server};
pub use presets::PresetReport;
pub use report::{CardReport, FileReport, LeftOut, Note, Whose, remarks_on_many};
pub use servers::{Place, Removal};
pub use settings::Settings;
pub use shifts::{AccessChange, Person};
pub use tokens::{Issued, USUAL_DAYS, day};
pub use trial::Trial;
pub use users::{SavedUser, UserChange};

use crate::machine::Machine;
use crate::progress::Progress;
use crate::secrets::Vault;
use crate::store::Store;
pub use crate::store::{
    BACKUP_FOLDER, CallFilter, Ending, Group, LoggedCall, Routing, StoredCard, StoredUser, SubjectKind, Token, TokenId,
    Version,
};

pub type Result<T> = std::result::Result<T, Error>;

/// Whether an operation takes effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Apply,
    /// Does all the work and reports it, then leaves the database, the keyring and every file as they were.
    DryRun,
}

pub struct Desk {
    store: Store,
    machine: Machine,
    vault: Arc<dyn Vault>,
    progress: Arc<Progress>,
}

impl Desk {
    pub fn open(database: &Path, machine: Machine, vault: Arc<dyn Vault>) -> Result<Self> {
        Ok(Self { store: Store::open(database)?, machine, vault, progress: Arc::default() })
    }

    pub fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Differs from its last value once another process has changed the database.
    pub fn outside_version(&self) -> Result<i64> {
        Ok(self.store.outside_version()?)
    }

    pub fn database(&self) -> &Path {
        self.store.path()
    }
}

/// A project is known by its real path, as in piagent.
pub fn project_folder(path: &Path) -> Result<PathBuf> {
    let real = dunce::canonicalize(path).ok().filter(|folder| folder.is_dir() && folder.to_str().is_some());
    real.ok_or_else(|| Error::NoSuchFolder(path.to_owned()))
}
