//! Taking turns to write, and noticing damage before anything is written over it.
//!
//! A check reads the whole file, so it runs only when the file's time is not the one that the lock file has noted.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rusqlite::ErrorCode;

use super::{Result, Store, StoreError};
use crate::machine::open_private;

/// Held from a change until its files are written, so that two processes never interleave them.
pub struct WriteLock {
    lock: File,
    database: PathBuf,
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        if let Some(time) = modified(&self.database) {
            _ = self.lock.set_modified(time);
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

impl Store {
    fn lock_file(&self) -> PathBuf {
        self.path.with_added_extension("lock")
    }

    pub fn lock_for_writing(&self) -> Result<WriteLock> {
        let lock = open_private(&self.lock_file(), File::options().create(true));
        let lock = lock.map_err(|error| self.cannot_open(&error))?;
        lock.lock().map_err(|error| self.cannot_open(&error))?;
        Ok(WriteLock { lock, database: self.path.clone() })
    }

    pub(super) fn is_locked_for_writing(&self) -> bool {
        File::open(self.lock_file()).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    pub(super) fn check_if_touched(&self) -> Result<()> {
        let time = modified(&self.path);
        if time != modified(&self.lock_file()) {
            self.check()?;
            if let (Ok(lock), Some(time)) = (File::options().write(true).open(self.lock_file()), time) {
                _ = lock.set_modified(time);
            }
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0)) {
            Ok(verdict) if verdict == "ok" => Ok(()),
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::DatabaseCorrupt) => Err(error.into()),
            _ => Err(StoreError::Damaged(self.path.clone())),
        }
    }
}
