//! Keeping the keyring in step with the cards that refer to it.

use uuid::Uuid;

use super::import::DirectorySettings;
use super::{Company, Result};
use crate::card::credentials::Secret;
use crate::card::{Field, InputError, SecretId, VaultError};
use crate::secrets::seal;
use crate::store::StoredCard;

/// A typed secret, which a change refers to by its id.
pub struct NewSecret {
    pub field: Field,
    pub id: SecretId,
    pub secret: Secret,
    /// It is released only to this.
    pub destination: String,
}

/// Random ids. A copy gives the same ones again, so an operation that runs twice names the same secrets.
#[derive(Clone, Copy)]
pub struct SecretIds(u128);

impl SecretIds {
    pub fn random() -> Self {
        Self(Uuid::new_v4().as_u128())
    }

    pub fn next_id(&mut self) -> SecretId {
        self.0 = self.0.wrapping_add(1);
        SecretId(Uuid::from_u128(self.0))
    }
}

impl Company {
    /// Stores all of them, or none.
    pub fn store_secrets(&self, secrets: &[NewSecret]) -> Result<()> {
        for (count, NewSecret { field, id, secret, destination }) in secrets.iter().enumerate() {
            if let Err(cause) = seal(&*self.vault, *id, secret, destination) {
                self.delete_secrets(secrets[..count].iter().map(|stored| stored.id));
                return Err(InputError::SecretNotStored { cause }.at(*field).into());
            }
        }
        Ok(())
    }

    /// After a change has failed. One that the database may refer to after all is kept.
    pub fn take_back_secrets(&self, secrets: &[NewSecret]) {
        let is_used = |id: SecretId| -> Result<bool> {
            let tx = self.store.read()?;
            Ok(tx.secret_destination(id)?.is_some() || DirectorySettings::read(&tx)?.secret() == Some(id))
        };
        self.delete_secrets(secrets.iter().map(|new| new.id).filter(|id| matches!(is_used(*id), Ok(false))));
    }

    /// Gives up at the first failure: nothing refers to these any more, and a locked keyring makes each one wait.
    pub fn delete_secrets(&self, ids: impl IntoIterator<Item = SecretId>) {
        for id in ids {
            if self.vault.delete(id).is_err() {
                return;
            }
        }
    }

    /// The cards with a key that cannot be read here, each with the cause.
    pub fn missing_keys<'a>(&self, cards: &'a [StoredCard]) -> Vec<(&'a StoredCard, VaultError)> {
        let mut missing = Vec::new();
        // A locked keyring would make each key wait, so it is asked only once.
        let mut keyring_fault = None;
        for stored in cards {
            for (_, id) in stored.card.connection.secrets() {
                let Some(fault) = keyring_fault.clone().or_else(|| self.vault.read(id).err()) else { continue };
                if fault != VaultError::NotFound {
                    keyring_fault = Some(fault.clone());
                }
                missing.push((stored, fault));
                break;
            }
        }
        missing
    }
}
