//! Following the database from a process that runs for months, whatever becomes of its file: a commit, a copy over
//! it, another file in its place, or a switch to a write-ahead log.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Result, Store, StoreError, Tx};

/// From the header's journal mode to its count of commits.
const HEADER_AT: u64 = 18;
const HEADER_LENGTH: usize = 10;
const WRITE_AHEAD: u8 = 2;
/// The start of the log's index, with its count of commits and the checksum of the last.
const INDEX_HEADER_LENGTH: usize = 48;

pub struct Watch {
    path: PathBuf,
    access: Access,
    /// Closing it would drop SQLite's locks on its file, so that is done only once the file is replaced.
    header: Option<(FileId, File)>,
    seen: Option<Stamp>,
}

enum Access {
    Unreadable,
    Open(Store),
    /// A connection keeps a write-ahead log alive, and SQLite would lay that over any file that takes the database's place.
    ForEachRead,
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
    /// With a write-ahead log, a commit changes only the log and its index.
    index_header: Option<[u8; INDEX_HEADER_LENGTH]>,
}

/// The files that hold the company's data.
#[derive(Clone, Default, PartialEq)]
pub struct Files {
    /// Each stands for itself and for those that are named after it.
    pub families: Vec<PathBuf>,
    /// The same for the backups in folders that were chosen earlier, where no more will come.
    pub former_families: Vec<PathBuf>,
    database: FileId,
    has_write_ahead_log: bool,
}

impl Watch {
    pub fn new(store: Store) -> Self {
        Self { path: store.named, access: Access::Unreadable, header: None, seen: None }
    }

    /// Whether the database is surely as it was at the last [`Watch::reopen`].
    pub fn is_unchanged(&mut self) -> bool {
        self.stamp().is_ok_and(|stamp| self.seen == Some(stamp))
    }

    /// A new connection, since the old one may have another file, or pages from before a copy over it.
    pub fn reopen(&mut self) -> Result<Files> {
        self.access = Access::Unreadable;
        // Taken first, so that a change from now on is seen the next time.
        let stamp =
            self.stamp().map_err(|error| StoreError::Open { path: self.path.clone(), cause: error.to_string() })?;
        let stamp = self.seen.insert(stamp);
        let store = Store::reopen(&self.path)?;
        let files = Files {
            families: vec![store.path.clone(), store.backup_family()?],
            former_families: store.former_backup_families()?,
            database: stamp.file,
            has_write_ahead_log: stamp.has_write_ahead_log(),
        };
        self.access = if files.has_write_ahead_log { Access::ForEachRead } else { Access::Open(store) };
        Ok(files)
    }

    pub fn read<T>(&self, query: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        match &self.access {
            Access::Unreadable => Err(StoreError::NotOurs(self.path.clone())),
            Access::Open(store) => query(&store.read()?),
            Access::ForEachRead => query(&Store::connect(self.path.clone())?.read()?),
        }
    }

    fn stamp(&mut self) -> io::Result<Stamp> {
        let metadata = fs::metadata(&self.path)?;
        let (file, status_changed) = identify(&metadata);
        let opened = match &mut self.header {
            Some((own, opened)) if *own == file => opened,
            other => &mut other.insert((file, File::open(&self.path)?)).1,
        };
        let mut header = [0; HEADER_LENGTH];
        opened.seek(SeekFrom::Start(HEADER_AT))?;
        opened.read_exact(&mut header)?;
        let (length, modified) = (metadata.len(), metadata.modified().ok());
        let mut stamp = Stamp { file, length, modified, status_changed, header, index_header: None };
        if stamp.has_write_ahead_log() {
            stamp.index_header = index_header(&self.path)?;
        }
        Ok(stamp)
    }
}

/// `None` while no program has the database open.
fn index_header(database: &Path) -> io::Result<Option<[u8; INDEX_HEADER_LENGTH]>> {
    let mut index = dunce::canonicalize(database)?.into_os_string();
    index.push("-shm");
    let mut header = [0; INDEX_HEADER_LENGTH];
    match File::open(index).and_then(|mut index| index.read_exact(&mut header)) {
        Ok(()) => Ok(Some(header)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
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
