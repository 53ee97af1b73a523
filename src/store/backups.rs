//! Copies of the whole database: to a named file, or dated and capped in the backup folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Result, Store, StoreError, Tx};
use crate::machine::create_private_folder;

pub const BACKUP_FOLDER: &str = "backup-folder";
const KEPT: usize = 30;
const DAILY: &str = "daily";

pub fn usual_backup_folder(database: &Path) -> PathBuf {
    database.with_added_extension("backups")
}

fn failed(path: &Path, cause: impl ToString) -> StoreError {
    StoreError::NoBackup { path: path.to_owned(), cause: cause.to_string() }
}

impl Tx<'_> {
    fn chosen_backup_folder(&self) -> Result<Option<PathBuf>> {
        Ok(self.setting(BACKUP_FOLDER)?.filter(|folder| !folder.is_empty()).map(PathBuf::from))
    }

    /// The chosen folder, if this computer does not have it.
    pub fn lost_backup_folder(&self) -> Result<Option<PathBuf>> {
        Ok(self.chosen_backup_folder()?.filter(|folder| !folder.is_dir()))
    }
}

impl Store {
    /// The file appears whole or not at all, and never replaces another.
    pub fn back_up_to(&self, path: &Path) -> Result<()> {
        self.check()?;
        let folder = path.parent().unwrap_or(path);
        let copy = tempfile::Builder::new()
            .prefix(".mcpdesk-")
            .tempfile_in(folder)
            .map_err(|error| failed(path, error.kind()))?;
        crate::system::restrict_to_owner(copy.path()).map_err(|error| failed(path, error))?;
        self.connection
            .execute("VACUUM INTO ?1", [copy.path().to_string_lossy()])
            .map_err(|error| failed(path, error))?;
        copy.as_file().sync_all().map_err(|error| failed(path, error))?;
        copy.persist_noclobber(path).map(drop).map_err(|error| failed(path, error.error))
    }

    /// The backup folder, and how the names of this database's backups begin.
    fn backup_place(&self) -> Result<(PathBuf, String)> {
        let tx = self.read()?;
        let prefix = format!("mcpdesk-{}-", tx.setting("id")?.unwrap_or_default());
        Ok((tx.chosen_backup_folder()?.unwrap_or_else(|| usual_backup_folder(&self.path)), prefix))
    }

    /// What this database's backups are named after, in their folder.
    pub(super) fn backup_family(&self) -> Result<PathBuf> {
        let (folder, prefix) = self.backup_place()?;
        Ok(folder.join(prefix.trim_end_matches('-')))
    }

    /// The same in each folder that was chosen before.
    pub(super) fn former_backup_families(&self) -> Result<Vec<PathBuf>> {
        let (present, prefix) = self.backup_place()?;
        let sql = "SELECT DISTINCT after ->> '$' FROM history
            WHERE subject = 'setting' AND subject_id IS NULL AND label = ?1 AND after ->> '$' <> ''";
        let folders = self.read()?.all(sql, [BACKUP_FOLDER], |row| row.get::<_, String>(0).map(PathBuf::from))?;
        let former = folders.into_iter().filter(|folder| *folder != present);
        Ok(former.map(|folder| folder.join(prefix.trim_end_matches('-'))).collect())
    }

    pub fn usual_backup_folder(&self) -> PathBuf {
        usual_backup_folder(&self.path)
    }

    pub fn backup_folder(&self) -> Result<PathBuf> {
        Ok(self.backup_place()?.0)
    }

    /// The oldest comes first.
    pub fn backups(&self) -> Result<Vec<PathBuf>> {
        let (folder, prefix) = self.backup_place()?;
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        let is_ours = |name: &str| name.starts_with(&prefix) && name.ends_with(".db");
        let mut ours: Vec<_> =
            files.filter(|file| file.file_name().to_str().is_some_and(is_ours)).map(|file| file.path()).collect();
        ours.sort();
        Ok(ours)
    }

    pub fn back_up(&self, occasion: &str) -> Result<PathBuf> {
        let (folder, prefix) = self.backup_place()?;
        // A chosen folder that is missing may be a disk that is not mounted.
        if folder == usual_backup_folder(&self.path) {
            create_private_folder(&folder).map_err(|error: io::Error| failed(&folder, error))?;
        }
        let path =
            folder.join(format!("{prefix}{}-{occasion}.db", jiff::ZonedDateTime::now().strftime("%Y-%m-%d-%H%M%S%3f")));
        // Each occasion has its own cap, so that many restores push out no daily one.
        let mut oldest = self.backups()?;
        oldest.retain(|old| is_of(old, occasion));
        oldest.truncate(oldest.len().saturating_sub(KEPT - 1));
        self.back_up_to(&path)?;
        for old in oldest {
            _ = fs::remove_file(old);
        }
        Ok(path)
    }

    /// False when there is one of today's, or nothing to lose yet.
    pub fn is_daily_due(&self) -> Result<bool> {
        let today = format!("{}{}", self.backup_place()?.1, jiff::ZonedDateTime::now().date());
        let is_todays = |path: &PathBuf| is_of(path, DAILY) && path.to_string_lossy().contains(&today);
        Ok(!self.backups()?.iter().any(is_todays) && self.read()?.has_history()?)
    }

    /// Through a connection of its own, which does not see a change that is under way.
    pub fn back_up_daily(&self) -> Result<()> {
        self.as_committed()?.back_up(DAILY).map(drop)
    }
}

fn is_of(backup: &Path, occasion: &str) -> bool {
    backup.to_string_lossy().ends_with(&format!("-{occasion}.db"))
}

#[cfg(test)]
mod tests {
    use super::super::migrations;
    use super::*;

    #[test]
    fn a_migration_is_preceded_by_a_backup_and_waits_for_one() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("a.db")).unwrap();
        let steps = [migrations::DATABASE, &["DROP TABLE tokens"]].concat();
        fs::write(store.backup_folder().unwrap(), "in the way").unwrap();
        assert!(matches!(store.migrate(&steps), Err(StoreError::NoBackup { .. })));
        fs::remove_file(store.backup_folder().unwrap()).unwrap();
        store.migrate(&steps).unwrap();
        assert!(store.read().unwrap().tokens().is_err());
        assert_eq!(Store::open(&store.backups().unwrap()[0]).unwrap().read().unwrap().tokens().unwrap(), []);
    }
}
