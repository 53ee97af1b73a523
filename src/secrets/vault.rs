//! Typed secrets, each tied to the address or command that it was saved for.

use std::collections::HashMap;
use std::fs::File;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::Engine;
use sha2::{Digest, Sha256};

use crate::card::credentials::Secret;
use crate::card::{DESTINATION_END, SecretId, VaultError};

pub trait Vault: Send + Sync {
    fn write(&self, id: SecretId, content: Secret) -> Result<(), VaultError>;
    fn read(&self, id: SecretId) -> Result<Secret, VaultError>;
    fn delete(&self, id: SecretId) -> Result<(), VaultError>;

    /// Waits until no other process is renewing this secret, and holds them off while the file is open.
    fn take_turn(&self, _id: SecretId) -> Option<File> {
        None
    }
}

/// The destination is kept in the keyring itself: the guard has no database, and its arguments are anyone's to write.
fn label(destination: &str) -> String {
    format!("{}:", base64::engine::general_purpose::STANDARD_NO_PAD.encode(Sha256::digest(destination)))
}

pub fn seal(vault: &dyn Vault, id: SecretId, secret: &Secret, destination: &str) -> Result<(), VaultError> {
    vault.write(id, Secret::new(label(destination) + secret.expose()))
}

pub fn release(vault: &dyn Vault, id: SecretId, destination: &str) -> Result<Secret, VaultError> {
    let stored = vault.read(id)?;
    let saved_for = |destination| stored.expose().strip_prefix(&label(destination)).map(Secret::new);
    if let Some(secret) = saved_for(destination) {
        return Ok(secret);
    }
    // 0.1.0 saved a secret for the command alone. Its first use ties it to the rest.
    let secret = destination.split_once(DESTINATION_END).and_then(|(command, _)| saved_for(command));
    let secret = secret.ok_or(VaultError::OtherDestination)?;
    seal(vault, id, &secret, destination)?;
    Ok(secret)
}

/// Secrets that last as long as it does: those of a card that is tested before it is saved, or of the demo.
#[derive(Default)]
pub struct MemoryVault {
    entries: Mutex<HashMap<SecretId, Secret>>,
    /// The vault that has all other secrets, and the ids of those that stay here.
    behind: Option<(Arc<dyn Vault>, Vec<SecretId>)>,
}

impl MemoryVault {
    /// Holds `own`, and leaves every other secret to `behind`.
    pub fn over(behind: Arc<dyn Vault>, own: impl Iterator<Item = SecretId>) -> Self {
        Self { behind: Some((behind, own.collect())), ..Self::default() }
    }

    fn behind(&self, id: SecretId) -> Option<&dyn Vault> {
        self.behind.as_ref().filter(|(_, own)| !own.contains(&id)).map(|(behind, _)| &**behind)
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<SecretId, Secret>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Vault for MemoryVault {
    fn write(&self, id: SecretId, content: Secret) -> Result<(), VaultError> {
        match self.behind(id) {
            Some(behind) => return behind.write(id, content),
            None => self.entries().insert(id, content),
        };
        Ok(())
    }

    fn read(&self, id: SecretId) -> Result<Secret, VaultError> {
        match self.behind(id) {
            Some(behind) => behind.read(id),
            None => self.entries().get(&id).cloned().ok_or(VaultError::NotFound),
        }
    }

    fn delete(&self, id: SecretId) -> Result<(), VaultError> {
        self.entries().remove(&id).map(drop).ok_or(VaultError::NotFound)
    }

    fn take_turn(&self, id: SecretId) -> Option<File> {
        self.behind(id)?.take_turn(id)
    }
}
