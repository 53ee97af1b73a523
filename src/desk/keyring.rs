//! Keeping the keyring in step with the cards that refer to it.

use super::change::Change;
use super::{Desk, Mode, Outcome, Result, StoredCard};
use crate::card::{Checked, InputError, SecretId};
use crate::secrets::{VaultError, seal};

impl Desk {
    /// Runs an operation that saves these cards. Their secrets are stored first, and taken back if it fails.
    pub(super) fn change_with_secrets<T>(
        &self,
        cards: &[Checked],
        mode: Mode,
        operation: impl Fn(&mut Change<'_>) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let secrets =
            cards.iter().flat_map(|checked| checked.secrets.iter().map(move |secret| (&checked.card, secret)));
        if mode == Mode::DryRun || secrets.clone().next().is_none() {
            return self.change(mode, operation);
        }
        // The keyring may wait for a person, so it is asked with the database free, and only for a change that would pass.
        self.change(Mode::DryRun, &operation)?;
        let mut stored = Vec::new();
        let sealed = secrets.into_iter().try_for_each(|(card, (field, id, secret))| {
            let sealed = seal(&*self.vault, *id, secret, &card.connection.secret_destination());
            sealed
                .map(|()| stored.push(*id))
                .map_err(|error| InputError::SecretNotStored { cause: error.to_string() }.at(*field).into())
        });
        let is_unregistered =
            |id: &SecretId| matches!(self.store.read().and_then(|tx| tx.secret_destination(*id)), Ok(None));
        sealed
            .and_then(|()| self.change(mode, operation))
            .inspect_err(|_| self.delete_secrets(stored.into_iter().filter(is_unregistered)))
    }

    /// The cards with a key that cannot be read here, each with the cause.
    pub(super) fn missing_keys<'a>(&self, cards: &'a [StoredCard]) -> Vec<(&'a StoredCard, VaultError)> {
        // A locked keyring would make each key wait.
        let mut silence = None;
        let mut fault_of = |id| {
            let fault = silence.clone().or_else(|| self.vault.read(id).err());
            silence = fault.clone().filter(|fault| *fault != VaultError::NotFound);
            fault
        };
        let missing = cards.iter().filter_map(|stored| {
            Some((stored, stored.card.connection.secrets().into_iter().find_map(|(_, id)| fault_of(id))?))
        });
        missing.collect()
    }

    /// Gives up at the first failure: nothing refers to these any more, and a locked keyring makes each one wait.
    pub(super) fn delete_secrets(&self, mut ids: impl Iterator<Item = SecretId>) {
        _ = ids.try_for_each(|id| self.vault.delete(id));
    }
}
