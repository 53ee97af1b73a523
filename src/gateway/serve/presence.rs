//! How other processes see the running gateway, and stop it.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::ServeError;
use crate::machine::open_private;

/// Two files beside the database. The gateway holds a lock on one while it runs, and the other has its address; removing that asks it to stop.
pub struct Presence {
    lock: PathBuf,
    pub(super) address: PathBuf,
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
        std::fs::remove_file(&self.address)
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }

    pub(super) fn claim(&self) -> Result<File, ServeError> {
        let file = open_private(&self.lock, File::options().create(true))?;
        // Someone who is only looking holds it for a moment.
        let is_ours =
            (0..20).any(|_| file.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(10))).is_ok());
        if is_ours { Ok(self.ask_to_stop().map(|()| file)?) } else { Err(ServeError::Running) }
    }
}
