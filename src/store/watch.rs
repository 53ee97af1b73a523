//! Following the database from a process that runs for months, whatever becomes of its file: a commit, a copy over
//! it, another file in its place, or a switch to a write-ahead log.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::SystemTime;

use super::{Result, Store, StoreError, Tx};

/// From the header's journal mode to its count of commits.
const HEADER_AT: u64 = 18;
const HEADER_LENGTH: usize = 10;
const WRITE_AHEAD: u8 = 2;

pub struct Watch {
    store: Store,
    /// Closing it would drop SQLite's locks on its file, so that is done only once the file is replaced.
    header: Option<(FileId, File)>,
    seen: Option<Stamp>,
    /// False while `store` may be another file than the database.
    is_open: bool,
}

/// Tells a file from another that has taken its name. Windows lets none take the name of an open database.
#[derive(Clone, Copy, Default, PartialEq)]
struct FileId {
    device: u64,
    inode: u64,
}

/// All that shows a change, read with a few system calls and no lock.
#[derive(PartialEq)]
struct Stamp {
    file: FileId,
    length: u64,
    modified: Option<SystemTime>,
    /// A copy can keep the time of modification, but not this one.
    status_changed: (i64, i64),
    header: [u8; HEADER_LENGTH],
    /// With a write-ahead log, a commit leaves the file as it is, and only SQLite can tell.
    data_version: Option<i64>,
}

/// The files that hold the company's data.
#[derive(Clone, Default, PartialEq)]
pub struct Files {
    /// Each stands for itself and for those that are named after it.
    pub families: Vec<PathBuf>,
    database: FileId,
    has_write_ahead_log: bool,
}

impl Watch {
    pub fn new(store: Store) -> Self {
        Self { store, header: None, seen: None, is_open: false }
    }

    /// Whether the database is surely as it was at the last [`Watch::reopen`].
    pub fn is_unchanged(&mut self) -> bool {
        let Ok(mut stamp) = self.stamp() else { return false };
        if stamp.has_write_ahead_log() {
            stamp.data_version = self.store.outside_version().ok();
        }
        self.seen == Some(stamp)
    }

    /// A new connection, since the old one may have another file, or pages from before a copy over it.
    pub fn reopen(&mut self) -> Result<Files> {
        self.is_open = false;
        // Taken first, so that a change from now on is seen the next time.
        let stamp = self.stamp().map_err(|error| self.store.cannot_open(&error))?;
        let stamp = self.seen.insert(stamp);
        self.store = Store::reopen(&self.store.named)?;
        if stamp.has_write_ahead_log() {
            stamp.data_version = Some(self.store.outside_version()?);
        }
        let families = vec![self.store.path.clone(), self.store.backup_family()?];
        self.is_open = true;
        Ok(Files { families, database: stamp.file, has_write_ahead_log: stamp.has_write_ahead_log() })
    }

    pub fn read(&self) -> Result<Tx<'_>> {
        if self.is_open { self.store.read() } else { Err(StoreError::NotOurs(self.store.named.clone())) }
    }

    fn stamp(&mut self) -> io::Result<Stamp> {
        let metadata = fs::metadata(&self.store.named)?;
        let (file, status_changed) = identify(&metadata);
        let opened = match &mut self.header {
            Some((own, opened)) if *own == file => opened,
            other => &mut other.insert((file, File::open(&self.store.named)?)).1,
        };
        let mut header = [0; HEADER_LENGTH];
        opened.seek(SeekFrom::Start(HEADER_AT))?;
        opened.read_exact(&mut header)?;
        let (length, modified) = (metadata.len(), metadata.modified().ok());
        Ok(Stamp { file, length, modified, status_changed, header, data_version: None })
    }
}

impl Stamp {
    fn has_write_ahead_log(&self) -> bool {
        self.header[0] == WRITE_AHEAD
    }
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn identify(metadata: &Metadata) -> (FileId, (i64, i64)) {
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            (FileId { device: metadata.dev(), inode: metadata.ino() }, (metadata.ctime(), metadata.ctime_nsec()))
        }
        _ => Default::default(),
    }
}
