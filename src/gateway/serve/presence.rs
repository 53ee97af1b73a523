//! How other processes see the running gateway, and stop it.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::GatewayError;
use crate::machine::{open_private, wait_for};

/// Two files beside the database. The gateway holds a lock on one while it runs, and the other has its address; removing that asks it to stop.
pub struct Presence {
    lock: PathBuf,
    pub address: PathBuf,
}

impl Presence {
    pub fn of(database: &Path) -> Self {
        Self { lock: database.with_added_extension("gateway-lock"), address: database.with_added_extension("gateway") }
    }

    pub fn is_running(&self) -> bool {
        File::open(&self.lock).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// `None` also while it starts or stops.
    pub fn url(&self) -> Option<String> {
        std::fs::read_to_string(&self.address).ok().filter(|url| !url.is_empty() && self.is_running())
    }

    pub fn ask_to_stop(&self) -> std::io::Result<()> {
        match std::fs::remove_file(&self.address) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }

    pub fn claim(&self) -> Result<File, GatewayError> {
        let file = open_private(&self.lock, File::options().create(true))?;
        // Someone who is only looking holds it for a moment.
        if !wait_for(Duration::from_millis(200), || file.try_lock().is_ok()) {
            return Err(GatewayError::Running);
        }
        self.ask_to_stop()?;
        Ok(file)
    }
}
