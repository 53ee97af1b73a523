//! Telling in one system call whether the database has changed, since the gateway asks before every call.

use std::fs::File;
use std::mem::ManuallyDrop;

use super::{Result, Store};

/// Where SQLite's header counts the commits. It does so in every mode but the write-ahead log's.
const COUNTER_AT: u64 = 24;

/// The file is never closed: that would drop this process's locks on it.
pub struct Watch(ManuallyDrop<File>);

impl Store {
    pub fn watch(&self) -> Result<Watch> {
        File::open(&self.path).map(|file| Watch(ManuallyDrop::new(file))).map_err(|error| self.cannot_open(&error))
    }
}

impl Watch {
    /// Read inside a transaction, it belongs to what that transaction sees.
    pub fn commits(&self) -> Option<[u8; 4]> {
        let mut counter = [0; 4];
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(&*self.0, &mut counter, COUNTER_AT);
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(&*self.0, &mut counter, COUNTER_AT);
        (read.ok() == Some(counter.len())).then_some(counter)
    }
}
