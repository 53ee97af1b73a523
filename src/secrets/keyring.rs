//! The operating system's keyring.

use std::fs::File;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::{NamedSecret, Vault, VaultError};
use crate::card::SecretId;
use crate::card::credentials::Secret;
use crate::machine::{create_private_folder, data_folder, wait_for};

const SERVICE: &str = "mcpdesk";
/// For a service, whose keyring nobody is there to unlock.
const SWITCH_VARIABLE: &str = "MCPDESK_KEYRING";
/// A locked keyring blocks on its prompt; this is the time to answer it.
const TIME_TO_UNLOCK: Duration = Duration::from_secs(25);
/// Windows keeps 2,560 bytes of UTF-16 in an entry.
const LONGEST_ENTRY: usize = 1280;
/// Stands in an entry for a secret that is kept in pieces.
const IN_PIECES: &str = "(in pieces)";

/// Takes a secret of any length.
pub struct OsKeyring(Arc<dyn Vault>);

impl Default for OsKeyring {
    fn default() -> Self {
        Self(Arc::new(Entries))
    }
}

impl OsKeyring {
    fn pieces_of(&self, id: SecretId) -> NamedSecret {
        NamedSecret::new(self.0.clone(), format!("pieces of {id}"))
    }
}

impl Vault for OsKeyring {
    fn write(&self, id: SecretId, content: Secret) -> Result<(), VaultError> {
        if content.expose().encode_utf16().count() <= LONGEST_ENTRY {
            return self.0.write(id, content);
        }
        self.pieces_of(id).write(&content)?;
        self.0.write(id, Secret::new(IN_PIECES))
    }

    fn read(&self, id: SecretId) -> Result<Secret, VaultError> {
        match self.0.read(id)? {
            entry if entry.expose() == IN_PIECES => self.pieces_of(id).read()?.ok_or(VaultError::NotFound),
            entry => Ok(entry),
        }
    }

    fn delete(&self, id: SecretId) -> Result<(), VaultError> {
        self.pieces_of(id).delete()?;
        self.0.delete(id)
    }

    fn take_turn(&self, id: SecretId) -> Option<File> {
        // Longer than a renewal can take. A process that hangs must not stop the others for good.
        const LONGEST_TURN: Duration = Duration::from_secs(120);
        let folder = data_folder()?.join("locks");
        create_private_folder(&folder).ok()?;
        let lock = File::create(folder.join(id.to_string())).ok()?;
        wait_for(LONGEST_TURN, || lock.try_lock().is_ok()).then_some(lock)
    }
}

/// One entry for each secret.
struct Entries;

impl Entries {
    /// Runs on a thread of its own, which can be left behind if the keyring never answers.
    fn with_entry<T: Send + 'static>(
        id: SecretId,
        action: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
    ) -> Result<T, VaultError> {
        if std::env::var_os(SWITCH_VARIABLE).is_some_and(|value| value == "off") {
            return Err(VaultError::Missing);
        }
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(keyring::Entry::new(SERVICE, &id.to_string()).and_then(action)).is_ok());
        receiver.recv_timeout(TIME_TO_UNLOCK).map_err(|_| VaultError::Locked)?.map_err(|error| match error {
            keyring::Error::NoDefaultStore => VaultError::Missing,
            keyring::Error::NoStorageAccess(_) => VaultError::Locked,
            keyring::Error::NoEntry => VaultError::NotFound,
            other => VaultError::Refused(other.to_string()),
        })
    }
}

impl Vault for Entries {
    fn write(&self, id: SecretId, content: Secret) -> Result<(), VaultError> {
        Self::with_entry(id, move |entry| entry.set_password(content.expose()))
    }

    fn read(&self, id: SecretId) -> Result<Secret, VaultError> {
        Self::with_entry(id, |entry| entry.get_password().map(Secret::new))
    }

    fn delete(&self, id: SecretId) -> Result<(), VaultError> {
        Self::with_entry(id, |entry| entry.delete_credential())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::MemoryVault;

    /// Refuses what Credential Manager does.
    #[derive(Default)]
    struct Small(MemoryVault);

    impl Vault for Small {
        fn write(&self, id: SecretId, content: Secret) -> Result<(), VaultError> {
            assert!(content.expose().encode_utf16().count() * 2 <= 2560);
            self.0.write(id, content)
        }

        fn read(&self, id: SecretId) -> Result<Secret, VaultError> {
            self.0.read(id)
        }

        fn delete(&self, id: SecretId) -> Result<(), VaultError> {
            self.0.delete(id)
        }
    }

    #[test]
    fn a_long_key_fits_and_leaves_no_piece_behind() {
        let (keyring, id) = (OsKeyring(Arc::new(Small::default())), SecretId(uuid::Uuid::nil()));
        for key in ["a".repeat(LONGEST_ENTRY), "ş".repeat(LONGEST_ENTRY + 1), "🔑".repeat(3000)] {
            keyring.write(id, Secret::new(&key)).unwrap();
            assert_eq!(keyring.read(id), Ok(Secret::new(key)));
            keyring.delete(id).unwrap();
            assert_eq!((keyring.read(id), keyring.pieces_of(id).read()), (Err(VaultError::NotFound), Ok(None)));
        }
    }
}
