//! Cards, people, tokens and history. All that a front end can ask of them is a [`Request`] or an [`Operation`], whose
//! fields and whose reply are plain data.

pub mod calls;
pub mod cards;
mod change;
mod comparison;
mod error;
mod exclusions;
pub mod grants;
pub mod groups;
pub mod history;
pub mod import;
mod keyring;
pub mod keys;
pub mod order;
pub mod profile;
pub mod restore;
pub mod settings;
pub mod snapshot;
pub mod tokens;
pub mod tools;
pub mod undo;
pub mod users;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use change::{Change, CommandSource, Effects, Reviewed, Touched};
pub use comparison::{AccessChange, Beneficiary, SameBy};
pub use error::{Difference, Error};
pub use keyring::{NewSecret, SecretIds};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::card::Name;
use crate::machine::Environment;
use crate::progress::Progress;
use crate::secrets::Vault;
use crate::store::{Store, Tx};

pub type Result<T> = std::result::Result<T, Error>;

/// Reads, or notes something that is nobody's access. It has no history, and no file follows it.
pub trait Request: Serialize + DeserializeOwned {
    type Reply: Serialize + DeserializeOwned;

    fn answer(&self, company: &Company) -> Result<Self::Reply>;
}

/// Changes the company inside one transaction. It may run more than once, of which at most one is committed.
pub trait Operation: Serialize + DeserializeOwned {
    type Reply: Serialize + DeserializeOwned;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply>;
}

/// All of them, as one change.
impl<O: Operation> Operation for Vec<O> {
    type Reply = Vec<O::Reply>;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        self.iter().map(|operation| operation.apply(change)).collect()
    }
}

pub struct Company {
    pub store: Store,
    pub vault: Arc<dyn Vault>,
    /// Whom history names.
    pub actor: Name,
    pub environment: Environment,
    pub progress: Arc<Progress>,
}

impl Company {
    /// Writes something that has no history.
    pub fn note(&self, write: impl FnOnce(&Tx<'_>) -> crate::store::Result<()>) -> Result<()> {
        let _lock = self.store.lock_for_writing()?;
        let tx = self.store.write()?;
        write(&tx)?;
        Ok(tx.commit()?)
    }
}

/// A project is known by its real path, as in piagent.
pub fn project_folder(path: &Path) -> Result<PathBuf> {
    match dunce::canonicalize(path) {
        Ok(folder) if folder.is_dir() && folder.to_str().is_some() => Ok(folder),
        _ => Err(Error::NoSuchFolder(path.to_owned())),
    }
}
