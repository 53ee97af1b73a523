//! Backing the database up, and going back to a backup.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Desk, Error, Mode, Outcome, Result};
use crate::card::Code;
use crate::company;
use crate::company::history::Event;
use crate::company::snapshot::CompanySnapshot;
use crate::company::{Change, SameBy, project_folder};
use crate::store::{AttachedBackup, BACKUP_FOLDER, Subject, Tx};

/// What going back to a backup does.
#[derive(Debug, Default)]
pub struct RestoredBackup {
    /// There was something here, which a person must agree to lose.
    pub replaces: bool,
    pub cards: usize,
    pub users: usize,
    pub last_change: Option<jiff::Timestamp>,
    /// Empty unless it replaces something.
    pub changes: Vec<Event>,
    /// Valid in the backup, and unknown here.
    pub returning_tokens: usize,
    /// The cards whose keys are not in this computer's keyring.
    pub keys_to_retype: Vec<Code>,
    pub unset_variables: BTreeSet<String>,
    /// Exported files that this computer does not have.
    pub forgotten_files: Vec<PathBuf>,
    /// Of what was here.
    pub backup: Option<PathBuf>,
}

impl Desk {
    /// Without a `file`, to the backup folder.
    pub fn back_up(&self, file: Option<&Path>, mode: Mode) -> Result<PathBuf> {
        let Some(file) = file else {
            return Ok(match mode {
                Mode::Apply => self.store().back_up("manual")?,
                Mode::DryRun => self.store().backup_folder()?,
            });
        };
        let file = std::path::absolute(file).map_err(|_| company::Error::NoSuchFolder(file.to_owned()))?;
        if file.symlink_metadata().is_ok() {
            return Err(Error::BackupExists(file));
        }
        if mode == Mode::Apply {
            self.store().back_up_to(&file)?;
        }
        Ok(file)
    }

    /// Does nothing when there is one of today's.
    pub fn back_up_daily(&self) -> crate::store::Result<()> {
        if self.store().is_daily_due()? {
            self.store().back_up_daily()?;
        }
        Ok(())
    }

    /// The folder, and the newest backup in it.
    pub fn backup_folder(&self) -> Result<(PathBuf, Option<PathBuf>)> {
        Ok((self.store().backup_folder()?, self.store().backups()?.pop()))
    }

    /// An empty path is the usual folder, beside the database.
    pub fn choose_backup_folder(&self, folder: &Path, mode: Mode) -> Result<Outcome> {
        let is_usual = folder.as_os_str().is_empty() || folder == self.store().usual_backup_folder();
        let folder = if is_usual { PathBuf::new() } else { project_folder(folder)? };
        let folder = folder.to_string_lossy().into_owned();
        let mut outcome = self.change(mode, |change, _| {
            let before = change.tx.setting(BACKUP_FOLDER)?.unwrap_or_default();
            change.record(Subject::Setting, BACKUP_FOLDER, Some(&before), Some(&folder))?;
            Ok(change.tx.put_setting(BACKUP_FOLDER, &folder)?)
        })?;
        if mode == Mode::Apply {
            outcome.no_backup = self.back_up_daily().err();
        }
        Ok(outcome)
    }

    /// One change like any other: the exported files and the gateway follow it.
    pub fn restore_from(&self, file: &Path, mode: Mode) -> Result<Outcome<RestoredBackup>> {
        let lock = self.store().lock_for_writing()?;
        let source = self.store().attach(file)?;
        let mut restored = RestoredBackup {
            replaces: has_content(&self.store().read()?)?,
            last_change: source.last_change,
            ..RestoredBackup::default()
        };
        if restored.replaces && mode == Mode::Apply {
            restored.backup = Some(self.store().back_up("before-restore")?);
        }
        let outcome = self.change_under(&lock, mode, |change, _| {
            take_over(change, &source, &mut restored)?;
            change.record(Subject::Setting, "restore", None, Some(&file.to_string_lossy()))?;
            Ok(change.tx.cards()?)
        })?;
        drop((source, lock));

        Ok(outcome.map(|cards| {
            let variables = cards.iter().flat_map(|stored| stored.card.connection.required_variables());
            let unset = variables.filter(|name| self.machine.environment.get(name.as_str()).is_none());
            let without_key = self.company.missing_keys(&cards).into_iter();
            RestoredBackup {
                cards: cards.len(),
                unset_variables: unset.map(ToString::to_string).collect(),
                keys_to_retype: without_key.map(|(stored, _)| stored.card.code.clone()).collect(),
                ..restored
            }
        }))
    }
}

fn has_content(tx: &Tx<'_>) -> Result<bool> {
    Ok(!tx.card_ids()?.is_empty() || !tx.users()?.is_empty())
}

fn take_over(change: &mut Change<'_>, source: &AttachedBackup<'_>, restored: &mut RestoredBackup) -> Result<()> {
    let before = CompanySnapshot::take(&change.tx, if source.is_ancestor { SameBy::Id } else { SameBy::Name })?;
    change.tx.take_over(source)?;
    restored.users = change.tx.users()?.len();
    if restored.replaces {
        restored.changes = before.record_differences(change)?;
    }
    if source.is_ancestor {
        return Ok(());
    }
    restored.returning_tokens = change.tx.tokens()?.iter().filter(|token| token.is_valid()).count();
    for (id, target) in change.tx.targets()? {
        if !target.path.exists() {
            change.tx.delete_target(id)?;
            restored.forgotten_files.push(target.path);
        }
    }
    // The other machine's folder would leave this one without backups.
    if change.tx.lost_backup_folder()?.is_some() {
        change.tx.put_setting(BACKUP_FOLDER, "")?;
    }
    Ok(())
}
