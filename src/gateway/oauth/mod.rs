//! Servers that sign in with OAuth. rmcp speaks the protocol; the tokens live in the keyring.

mod login;

pub use login::{Login, log_in};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, OAuthClientConfig, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tr::tr;
use url::Url;

use crate::card::credentials::Secret;
use crate::secrets::{Locker, VaultError};

/// A token is renewed this many seconds before it runs out.
const MARGIN: i64 = 30;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SignInError {
    #[error("{}", tr!("The server wants a sign-in. Run mcpdesk login for it, or choose Sign in on its card."))]
    Needed,
    #[error("{}", tr!("The server wants more rights than the sign-in has: {}. Run mcpdesk login for it again.", _0))]
    MoreScopes(String),
    #[error("{}", tr!("The sign-in failed: {}", _0))]
    Failed(String),
    #[error("{}", tr!("The sign-in was not finished in the browser. Try again."))]
    Unfinished,
    #[error("{}", tr!("The card does not sign in with OAuth. Give it an address, and the parameter OAUTH=1."))]
    NotOAuth,
    #[error(transparent)]
    Keyring(#[from] VaultError),
}

impl From<AuthError> for SignInError {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_) => Self::Needed,
            other => Self::Failed(other.to_string()),
        }
    }
}

/// What the keyring holds.
#[derive(Clone, Serialize, Deserialize)]
struct Kept {
    credentials: StoredCredentials,
    client_secret: Option<String>,
    /// Those that the server has asked for since, for the next sign-in.
    more_scopes: Vec<String>,
}

impl Kept {
    async fn read(locker: &Locker) -> Result<Option<Self>, SignInError> {
        let locker = locker.clone();
        let secret = tokio::task::spawn_blocking(move || locker.read()).await.unwrap_or(Err(VaultError::Locked))?;
        Ok(secret.and_then(|secret| serde_json::from_str(secret.expose()).ok()))
    }

    async fn write(&self, locker: &Locker) -> Result<(), SignInError> {
        let (locker, secret) = (locker.clone(), Secret::new(serde_json::to_string(self).unwrap_or_default()));
        Ok(tokio::task::spawn_blocking(move || locker.write(&secret)).await.unwrap_or(Err(VaultError::Locked))?)
    }

    /// `None` when it is about to run out.
    fn token(&self) -> Option<Secret> {
        let response = serde_json::to_value(&self.credentials.token_response).ok()?;
        let age =
            jiff::Timestamp::now().as_second() - self.credentials.token_received_at.unwrap_or_default().cast_signed();
        let is_fresh = response["expires_in"].as_i64().is_none_or(|life| age < life - MARGIN.min(life / 2));
        response["access_token"].as_str().filter(|_| is_fresh).map(Secret::new)
    }
}

/// An intranet server may name an intranet issuer; a public one may not.
async fn manager(url: &Url, store: &InMemoryCredentialStore) -> Result<AuthorizationManager, AuthError> {
    let is_private = |address: std::net::SocketAddr| match address.ip() {
        std::net::IpAddr::V4(ip) => ip.is_private() || ip.is_loopback(),
        std::net::IpAddr::V6(ip) => ip.is_unique_local() || ip.is_loopback(),
    };
    let addresses = tokio::net::lookup_host(format!("{}:0", url.host_str().unwrap_or_default())).await;
    let mut manager = if addresses.is_ok_and(|mut addresses| addresses.all(is_private)) {
        AuthorizationManager::new_allowing_private_addresses(url.clone()).await?
    } else {
        AuthorizationManager::new(url.clone()).await?
    };
    manager.set_credential_store(store.clone());
    Ok(manager)
}

/// One connection's use of a sign-in.
pub struct Bearer {
    url: Url,
    locker: Locker,
    kept: Mutex<Option<Kept>>,
}

impl Bearer {
    pub fn new(url: Url, locker: Locker) -> Self {
        Self { url, locker, kept: Mutex::default() }
    }

    /// `None` before any sign-in. `refused` is a token that the server has just turned down.
    pub async fn token(&self, refused: Option<&Secret>) -> Result<Option<Secret>, SignInError> {
        let mut kept = self.kept.lock().await;
        let usable = |kept: &Option<Kept>| kept.as_ref()?.token().filter(|token| Some(token) != refused);
        if usable(&kept).is_none() {
            // Another process may have renewed it, and a refresh token is often good only once.
            *kept = Kept::read(&self.locker).await?;
        }
        if usable(&kept).is_none()
            && let Some(old) = kept.as_mut()
        {
            old.credentials = self.renewed(old).await?;
            old.write(&self.locker).await?;
        }
        Ok(kept.as_ref().and_then(Kept::token))
    }

    async fn renewed(&self, old: &Kept) -> Result<StoredCredentials, SignInError> {
        let store = InMemoryCredentialStore::new();
        store.save(old.credentials.clone()).await?;
        let mut manager = manager(&self.url, &store).await?;
        if !manager.initialize_from_store().await? {
            return Err(SignInError::Needed);
        }
        if let Some(secret) = &old.client_secret {
            manager.configure_client(
                OAuthClientConfig::new(&old.credentials.client_id, self.url.as_str()).with_client_secret(secret),
            )?;
        }
        manager.refresh_token().await?;
        store.load().await?.ok_or(SignInError::Needed)
    }

    /// Remembers them for the next sign-in.
    pub async fn lacks(&self, scopes: &str) -> SignInError {
        if let Ok(Some(mut kept)) = Kept::read(&self.locker).await {
            kept.more_scopes = scopes.split_whitespace().map(str::to_owned).collect();
            _ = kept.write(&self.locker).await;
        }
        SignInError::MoreScopes(scopes.to_owned())
    }
}
