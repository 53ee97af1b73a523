//! Servers that sign in with OAuth. rmcp speaks the protocol; the tokens live in the keyring.

mod issuer;
mod login;

use std::fs::File;
use std::sync::Arc;

use derive_more::From;
pub use login::{Login, log_in};
use rmcp::transport::auth::{
    AuthError, CredentialStore, InMemoryCredentialStore, OAuthClientConfig, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use url::Url;

use super::UpstreamError;
use super::network::Network;
use crate::card::credentials::Secret;
use crate::secrets::{NamedSecret, ResolveError, VaultError};

/// A token is renewed this many seconds before it runs out.
const RENEWAL_MARGIN_SECONDS: i64 = 30;

#[derive(Clone, Debug, PartialEq, From)]
pub enum SignInError {
    Needed,
    MoreScopes(String),
    Failed(String),
    Unfinished,
    NotOAuth,
    IssuerNotAllowed,
    PageNotEncrypted,
    Server(Box<UpstreamError>),
    #[from]
    Resolve(ResolveError),
    #[from]
    Keyring(VaultError),
}

impl From<AuthError> for SignInError {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_) => Self::Needed,
            other => Self::Failed(other.to_string()),
        }
    }
}

impl From<UpstreamError> for SignInError {
    fn from(error: UpstreamError) -> Self {
        Self::Server(error.into())
    }
}

fn failed(cause: impl ToString) -> SignInError {
    SignInError::Failed(cause.to_string())
}

/// What the keyring holds.
#[derive(Clone, Serialize, Deserialize)]
struct SavedSignIn {
    credentials: StoredCredentials,
    client_secret: Option<String>,
    /// Those that the server has asked for since, for the next sign-in.
    more_scopes: Vec<String>,
}

impl SavedSignIn {
    async fn read(tokens: &NamedSecret) -> Result<Option<Self>, SignInError> {
        let tokens = tokens.clone();
        let secret = tokio::task::spawn_blocking(move || tokens.read()).await.unwrap_or(Err(VaultError::Locked))?;
        Ok(secret.and_then(|secret| serde_json::from_str(secret.expose()).ok()))
    }

    async fn write(&self, tokens: &NamedSecret) -> Result<(), SignInError> {
        let (tokens, secret) = (tokens.clone(), Secret::new(serde_json::to_string(self).unwrap_or_default()));
        Ok(tokio::task::spawn_blocking(move || tokens.write(&secret)).await.unwrap_or(Err(VaultError::Locked))?)
    }

    /// `None` when it is about to run out.
    fn token(&self) -> Option<Secret> {
        let response = serde_json::to_value(&self.credentials.token_response).ok()?;
        let age =
            jiff::Timestamp::now().as_second() - self.credentials.token_received_at.unwrap_or_default().cast_signed();
        let is_fresh =
            response["expires_in"].as_i64().is_none_or(|life| age < life - RENEWAL_MARGIN_SECONDS.min(life / 2));
        response["access_token"].as_str().filter(|_| is_fresh).map(Secret::new)
    }
}

/// One connection's use of a sign-in.
#[derive(Clone)]
pub struct Bearer {
    url: Url,
    network: Network,
    tokens: NamedSecret,
    saved: Arc<Mutex<Option<SavedSignIn>>>,
}

impl Bearer {
    pub fn new(url: Url, network: Network, tokens: NamedSecret) -> Self {
        Self { url, network, tokens, saved: Arc::default() }
    }

    /// `None` before any sign-in. `refused` is a token that the server has just turned down.
    pub async fn token(&self, refused: Option<&Secret>) -> Result<Option<Secret>, SignInError> {
        let (mut saved, refused) = (self.saved.clone().lock_owned().await, refused.cloned());
        let usable =
            move |saved: &Option<SavedSignIn>| saved.as_ref()?.token().filter(|token| Some(token) != refused.as_ref());
        if let Some(token) = usable(&saved) {
            return Ok(Some(token));
        }
        let bearer = self.clone();
        // In a task of its own, so that a cancelled call does not lose the new token after the old one is spent.
        let renewal = tokio::spawn(async move {
            let _turn = bearer.take_turn().await;
            *saved = SavedSignIn::read(&bearer.tokens).await?;
            if usable(&saved).is_none()
                && let Some(old) = saved.as_mut()
            {
                old.credentials = bearer.renewed(old).await?;
                old.write(&bearer.tokens).await?;
            }
            Ok(saved.as_ref().and_then(SavedSignIn::token))
        });
        renewal.await.map_err(failed)?
    }

    /// A refresh token is often good only once, so one process renews it and the others find the new one.
    async fn take_turn(&self) -> Option<File> {
        let tokens = self.tokens.clone();
        tokio::task::spawn_blocking(move || tokens.take_turn()).await.ok()?
    }

    async fn renewed(&self, old: &SavedSignIn) -> Result<StoredCredentials, SignInError> {
        let store = InMemoryCredentialStore::new();
        store.save(old.credentials.clone()).await?;
        let mut manager = issuer::manager(&self.url, &self.network, None, &store).await?;
        if !manager.initialize_from_store().await? {
            return Err(SignInError::Needed);
        }
        if let Some(secret) = &old.client_secret {
            manager.configure_client(
                OAuthClientConfig::new(&old.credentials.client_id, self.url.as_str()).with_client_secret(secret),
            )?;
        }
        match manager.refresh_token().await {
            // Some issuers, such as Microsoft Entra, want the scopes named again.
            Err(AuthError::TokenRefreshFailed(_)) if !old.credentials.granted_scopes.is_empty() => {
                manager.set_refresh_scopes(old.credentials.granted_scopes.clone());
                manager.refresh_token().await?
            }
            outcome => outcome?,
        };
        store.load().await?.ok_or(SignInError::Needed)
    }

    /// Remembers them for the next sign-in.
    pub async fn lacks(&self, scopes: &str) -> SignInError {
        let _turn = self.take_turn().await;
        if let Ok(Some(mut saved)) = SavedSignIn::read(&self.tokens).await {
            saved.more_scopes = scopes.split_whitespace().map(str::to_owned).collect();
            _ = saved.write(&self.tokens).await;
        }
        SignInError::MoreScopes(scopes.to_owned())
    }
}
