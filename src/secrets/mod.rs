//! Where secrets live, the keyring and the environment, and how they get to a server and nowhere else.

mod endpoint;
mod escapes;
mod locker;
mod pieces;
mod redactor;
mod search;
mod vault;

pub use endpoint::{Endpoint, ProcessEndpoint, RemoteEndpoint, ResolveError, resolve};
pub use locker::Locker;
pub use redactor::{Content, Redactor};
pub use vault::{MemoryVault, OsKeyring, Vault, VaultError, release, seal};
