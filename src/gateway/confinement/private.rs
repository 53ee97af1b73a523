//! Which entries of a folder are the gateway's.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::store::is_database;

/// A folder that holds files of the gateway's, and will get more.
pub struct Folder {
    pub path: PathBuf,
    pub private: Vec<PathBuf>,
    pub others: Vec<PathBuf>,
}

impl Folder {
    /// Those of the `families`, each before the ones inside it. For one that is missing, such as a share that is mounted
    /// later, it is the nearest above it.
    pub fn of(families: &[PathBuf]) -> io::Result<Vec<Self>> {
        let mut names: BTreeMap<PathBuf, Vec<&OsStr>> = BTreeMap::new();
        for family in families {
            if let Some(folder) = family.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok()) {
                names.entry(folder).or_default().extend(family.file_name());
            }
        }
        let mut folders = Vec::new();
        for (path, names) in names {
            let mut folder = Self { path, private: Vec::new(), others: Vec::new() };
            let entries = match fs::read_dir(&folder.path) {
                // A folder that only takes files in has none to keep in reach.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => None,
                entries => Some(entries?),
            };
            for entry in entries.into_iter().flatten() {
                let entry = entry?;
                // A backup may have been given any name.
                let is_private = names.iter().any(|name| is_named_after(&entry.file_name(), name))
                    || (entry.file_type()?.is_file() && is_database(&entry.path()));
                if is_private {
                    folder.private.push(entry.path());
                } else {
                    folder.others.push(entry.path());
                }
            }
            folders.push(folder);
        }
        Ok(folders)
    }

    /// Whether the server must be able to make new files in it.
    pub fn is_worked_in(&self) -> bool {
        let is =
            |other: Option<PathBuf>| other.and_then(|other| other.canonicalize().ok()).as_ref() == Some(&self.path);
        self.path == Path::new("/")
            || is(env::home_dir())
            || is(Some(env::temp_dir()))
            || (is(env::current_dir().ok()) && !self.others.is_empty())
    }
}

/// As `a.db-journal` and `a.db.calls` are after `a.db`.
fn is_named_after(name: &OsStr, family: &OsStr) -> bool {
    matches!(name.as_encoded_bytes().strip_prefix(family.as_encoded_bytes()), Some([] | [b'.' | b'-', ..]))
}
