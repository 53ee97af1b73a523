//! Where secrets live, the keyring and the environment, and how they get to a server and nowhere else.

mod endpoint;
mod escapes;
mod keyring;
mod named;
mod pieces;
mod redacted;
mod redactor;
mod search;
mod vault;

pub use endpoint::{Endpoint, Host, ProcessEndpoint, RemoteEndpoint, ResolveError, resolve};
pub use named::NamedSecret;
pub use redacted::Redacted;
pub use redactor::{Content, Redactor};
pub use vault::{MemoryVault, Vault, release, seal};

pub use self::keyring::OsKeyring;
pub use crate::card::VaultError;
