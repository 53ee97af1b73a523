//! A secret that is found by what it is for, with no database, and that may be longer than one keyring entry.

use std::sync::Arc;

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{Vault, VaultError};
use crate::card::SecretId;
use crate::card::credentials::Secret;

/// In bytes, which are never fewer than the units of UTF-16 that Windows counts.
const PIECE: usize = 1200;
const MORE: char = '+';
const LAST: char = '.';

#[derive(Clone)]
pub struct NamedSecret {
    vault: Arc<dyn Vault>,
    purpose: String,
}

impl NamedSecret {
    pub(super) fn new(vault: Arc<dyn Vault>, purpose: String) -> Self {
        Self { vault, purpose }
    }

    fn id(&self, piece: usize) -> SecretId {
        SecretId(Uuid::from_slice(&Sha256::digest(format!("{piece} {}", self.purpose))[..16]).unwrap_or_default())
    }

    pub fn read(&self) -> Result<Option<Secret>, VaultError> {
        let mut whole = String::new();
        for number in 0.. {
            let piece = match self.vault.read(self.id(number)) {
                Err(VaultError::NotFound) => return Ok(None),
                piece => piece?,
            };
            whole.extend(piece.expose().chars().skip(1));
            if !piece.expose().starts_with(MORE) {
                break;
            }
        }
        Ok(Some(Secret::new(whole)))
    }

    pub fn write(&self, secret: &Secret) -> Result<(), VaultError> {
        let (mut pieces, mut rest) = (Vec::new(), secret.expose());
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE));
            pieces.push(format!("{}{piece}", if rest.is_empty() { LAST } else { MORE }));
        }
        // The first piece last, so that a reader never finds a start without its end.
        for (number, piece) in pieces.into_iter().enumerate().rev() {
            self.vault.write(self.id(number), Secret::new(piece))?;
        }
        Ok(())
    }

    pub fn delete(&self) -> Result<(), VaultError> {
        for number in 0.. {
            match self.vault.delete(self.id(number)) {
                Err(VaultError::NotFound) => break,
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// See [`Vault::take_turn`].
    pub fn take_turn(&self) -> Option<std::fs::File> {
        self.vault.take_turn(self.id(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::MemoryVault;

    #[test]
    fn a_shorter_secret_leaves_nothing_of_a_longer_one() {
        let named = NamedSecret::new(Arc::new(MemoryVault::default()), "a".to_owned());
        assert_eq!(named.read(), Ok(None));
        for length in [3 * PIECE + 1, PIECE, 1] {
            let secret = Secret::new("ş".repeat(length));
            named.write(&secret).unwrap();
            assert_eq!(named.read(), Ok(Some(secret)));
        }
    }
}
