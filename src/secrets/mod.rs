//! Where secrets live, the keyring and the environment, and how they get to a server and nowhere else.

mod endpoint;
mod escapes;
mod keyring;
mod locker;
mod pieces;
mod redactor;
mod search;
mod vault;

pub use self::keyring::OsKeyring;
pub use endpoint::{Endpoint, Host, ProcessEndpoint, RemoteEndpoint, ResolveError, resolve};
pub use locker::Locker;
pub use redactor::{Content, Redactor};
pub use vault::{MemoryVault, Vault, VaultError, release, seal};
