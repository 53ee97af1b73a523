//! Copies of a config file from before each write: owner-only, outside any repository, and capped.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::machine::{Machine, create_private_folder, open_private};

const KEPT: usize = 10;

pub struct Backups {
    folder: PathBuf,
}

pub fn hex_digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Backups {
    pub fn of(file: &Path, machine: &Machine) -> Self {
        let name = hex_digest(file.as_os_str().as_encoded_bytes());
        Self { folder: machine.file_backups().join(&name[..16]) }
    }

    /// Gives the copy's path.
    pub fn add(&self, text: &str) -> io::Result<PathBuf> {
        create_private_folder(&self.folder)?;
        let numbers =
            fs::read_dir(&self.folder)?.filter_map(|file| file.ok()?.path().file_stem()?.to_str()?.parse::<u64>().ok());
        let mut numbers: Vec<_> = numbers.collect();
        numbers.sort_unstable();
        let path = |number: u64| self.folder.join(format!("{number:06}.json"));
        let copy = path(numbers.last().map_or(1, |last| last + 1));
        let mut file = open_private(&copy, fs::File::options().create_new(true))?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        for old in numbers.iter().rev().skip(KEPT - 1) {
            fs::remove_file(path(*old))?;
        }
        Ok(copy)
    }
}
