//! The one path by which anything changes: a transaction, then the files that it bears on.

use super::files::{FileReport, FileWork, Plan, with_files};
use super::{Desk, Error, Mode, Result};
use crate::clients::Status;
use crate::company::{Change, Effects, NewSecret, Reviewed, SecretIds};
use crate::file::FileFault;
use crate::store::{StoreError, Tx, WriteLock};

/// What an operation did, or in a dry run would do.
#[derive(Debug)]
pub struct Outcome<T = ()> {
    pub value: T,
    /// Its changes of access include those by the files, and the gains come first.
    pub effects: Effects,
    pub files: Vec<FileReport>,
    /// Why the day's backup is missing. That never stops a change, which may be taking access away.
    pub no_backup: Option<StoreError>,
}

impl<T> Outcome<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        let Self { value, effects, files, no_backup } = self;
        Outcome { value: convert(value), effects, files, no_backup }
    }
}

/// An operation that has passed every check, and is not yet committed.
struct Prepared<'a, T> {
    value: T,
    change: Reviewed<'a>,
    plans: Vec<Plan>,
    new_secrets: Vec<NewSecret>,
}

impl Desk {
    pub(super) fn change<T>(
        &self,
        mode: Mode,
        operation: impl Fn(&mut Change<'_>, &mut FileWork<'_>) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let secret_ids = SecretIds::random();
        let lock = self.store().lock_for_writing()?;
        let is_backup_due = self.is_backup_due(mode)?;
        let prepared = self.prepare(secret_ids, &operation)?;
        if mode == Mode::DryRun || prepared.new_secrets.is_empty() {
            return self.finish(prepared, mode, is_backup_due);
        }

        // The keyring may wait for a person, so it is asked with the database free, and only for a change that would pass.
        let Prepared { change, new_secrets, .. } = prepared;
        drop((change, lock));
        self.company.store_secrets(&new_secrets)?;
        let run_again = || {
            let _lock = self.store().lock_for_writing()?;
            self.finish(self.prepare(secret_ids, &operation)?, mode, is_backup_due)
        };
        run_again().inspect_err(|_| self.company.take_back_secrets(&new_secrets))
    }

    /// For an operation that took the lock earlier, to read what it is about to change. It brings no secret.
    pub(super) fn change_under<T>(
        &self,
        _lock: &WriteLock,
        mode: Mode,
        operation: impl FnOnce(&mut Change<'_>, &mut FileWork<'_>) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let is_backup_due = self.is_backup_due(mode)?;
        self.finish(self.prepare(SecretIds::random(), operation)?, mode, is_backup_due)
    }

    fn is_backup_due(&self, mode: Mode) -> Result<bool> {
        Ok(mode == Mode::Apply && self.store().is_daily_due()?)
    }

    fn prepare<T>(
        &self,
        secret_ids: SecretIds,
        operation: impl FnOnce(&mut Change<'_>, &mut FileWork<'_>) -> Result<T>,
    ) -> Result<Prepared<'_, T>> {
        let mut change = self.company.begin(secret_ids)?;
        let mut files = FileWork::new(&self.machine);
        let value = operation(&mut change, &mut files)?;
        let plans = files.into_plans(&change)?;
        for plan in plans.iter().filter(|plan| plan.report.requested) {
            refuse_if_unmet(&plan.report)?;
        }
        let new_secrets = std::mem::take(&mut change.new_secrets);
        Ok(Prepared { value, change: change.review()?, plans, new_secrets })
    }

    fn finish<T>(&self, prepared: Prepared<'_, T>, mode: Mode, is_backup_due: bool) -> Result<Outcome<T>> {
        let Prepared { value, change: Reviewed { tx, mut effects, retired_secrets }, mut plans, new_secrets: _ } =
            prepared;
        let no_backup = if is_backup_due && effects.changed { self.store().back_up_daily().err() } else { None };
        if let Some(damaged @ StoreError::Damaged(_)) = no_backup {
            return Err(damaged.into());
        }
        if mode == Mode::Apply {
            self.commit(tx, &mut plans)?;
            self.company.delete_secrets(retired_secrets);
        }
        let files: Vec<_> = plans.into_iter().map(|plan| plan.report).collect();
        effects.access = with_files(effects.access, &files);
        Ok(Outcome { value, effects, files, no_backup })
    }

    fn commit(&self, tx: Tx<'_>, plans: &mut [Plan]) -> Result<()> {
        let progress = &self.company.progress;
        progress.begin(2 * plans.len());
        let mut staged = Vec::new();
        for plan in plans.iter_mut() {
            progress.step()?;
            staged.push(plan.stage(&tx, &self.machine)?);
        }
        tx.commit()?;
        for (plan, staged) in plans.iter_mut().zip(staged) {
            // It is too late to cancel.
            _ = progress.step();
            if let Some(staged) = staged
                && let Err(fault) = staged.replace()
            {
                plan.report.fail(fault);
            }
        }
        // The change stands. Its files stay marked, and the next change finishes with them.
        if let Err(error) = self.settle(plans) {
            for plan in plans {
                plan.report.fail(FileFault::Io(error.cause()));
            }
        }
        Ok(())
    }

    fn settle(&self, plans: &[Plan]) -> crate::store::Result<()> {
        let tx = self.store().write()?;
        for plan in plans.iter().filter(|plan| plan.report.failure.is_none()) {
            plan.settle(&tx)?;
        }
        tx.commit()
    }
}

fn refuse_if_unmet(report: &FileReport) -> Result<()> {
    if let Some(fault) = &report.failure {
        return Err(fault.clone().at(&report.path).into());
    }
    for card in &report.cards {
        if report.subjects.contains(&card.id) && card.status == Some(Status::Conflict) {
            return Err(Error::NameTaken { code: card.name.clone(), path: report.path.clone() });
        }
    }
    Ok(())
}
