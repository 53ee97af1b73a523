//! Signing in through the browser, which comes back to a port on loopback.

use std::time::Duration;

use http_body_util::Full;
use hyper::header::CONTENT_TYPE;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rmcp::transport::auth::{AuthorizationRequest, AuthorizationSession, CredentialStore, InMemoryCredentialStore};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use url::Url;

use super::{SavedSignIn, SignInError, failed, issuer};
use crate::card::credentials::Secret;
use crate::card::{OAuth, is_exposed};
use crate::gateway::upstream::UpstreamError;
use crate::gateway::upstream::web::{Web, challenge_in};
use crate::gateway::wire;
use crate::secrets::{NamedSecret, Redactor, RemoteEndpoint};

const TIME_TO_SIGN_IN: Duration = Duration::from_secs(5 * 60);
const CALLBACK: &str = "/callback";

pub struct Login {
    pub oauth: OAuth,
    /// Of a client that was registered beforehand.
    pub client_secret: Option<Secret>,
    /// For such a client's fixed redirect address; 0 takes any.
    pub port: u16,
    /// What the browser shows when it has come back.
    pub last_page: String,
}

/// Blocks until the tokens are in the keyring. `browse` gets the page to open. Dropping the other end of `cancel` cancels.
pub fn log_in(
    mut endpoint: RemoteEndpoint,
    login: &Login,
    browse: impl FnOnce(&Url),
    cancel: oneshot::Receiver<()>,
) -> Result<(), SignInError> {
    let tokens = endpoint.sign_in.take().ok_or(SignInError::NotOAuth)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = sign_in(endpoint, &tokens, login, browse) => outcome,
            _ = tokio::time::timeout(TIME_TO_SIGN_IN, cancel) => Err(SignInError::Unfinished),
        }
    });
    runtime.shutdown_background();
    outcome
}

/// What the server says to a caller with no token names its issuer and the scopes to ask for.
async fn challenge(web: &Web) -> Result<Option<String>, SignInError> {
    let request = web.post(&web.url, wire::request(&wire::Id::Number(0), wire::LIST_TOOLS, &serde_json::json!({})));
    match web.send(request, true).await {
        Ok(response) => Ok(challenge_in(&response).map(str::to_owned)),
        // Its metadata may still be found.
        Err(UpstreamError::Redirected { .. } | UpstreamError::OtherOrigin(_)) => Ok(None),
        Err(error) => Err(SignInError::Server(Box::new(error))),
    }
}

async fn sign_in(
    endpoint: RemoteEndpoint,
    tokens: &NamedSecret,
    login: &Login,
    browse: impl FnOnce(&Url),
) -> Result<(), SignInError> {
    let (earlier, store) = (SavedSignIn::read(tokens).await?, InMemoryCredentialStore::new());
    let web = Web::new(endpoint, &Redactor::default()).map_err(|error| SignInError::Server(Box::new(error)))?;
    let mut manager = issuer::manager(&web.url, &web.network, challenge(&web).await?.as_deref(), &store).await?;
    let mut scopes = if login.oauth.scopes.is_empty() {
        manager.select_initial_scopes(&[]).await
    } else {
        login.oauth.scopes.clone()
    };
    // Scopes written on the card are all that may be asked for.
    if let Some(earlier) = earlier.filter(|earlier| !earlier.more_scopes.is_empty() && login.oauth.scopes.is_empty()) {
        scopes.extend(earlier.credentials.granted_scopes.into_iter().chain(earlier.more_scopes));
        scopes.sort();
        scopes.dedup();
    }
    let listener = TcpListener::bind(("127.0.0.1", login.port)).await.map_err(failed)?;
    let origin = format!("http://{}", listener.local_addr().map_err(failed)?);
    let redirect = format!("{origin}{CALLBACK}");
    let (client_id, client_secret) = match &login.oauth.client_id {
        Some(id) => (id.clone(), login.client_secret.as_ref().map(|secret| secret.expose().to_owned())),
        None => {
            let client = manager
                .register_client("mcpdesk", &redirect, &scopes.iter().map(String::as_str).collect::<Vec<_>>())
                .await?;
            (client.client_id, client.client_secret)
        }
    };
    let request = AuthorizationRequest::new(redirect).with_scopes(scopes).with_preregistered_client(client_id);
    let request = client_secret.iter().fold(request, AuthorizationRequest::with_client_secret);
    let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)?;
    let page = Url::parse(&session.auth_url)
        .ok()
        .filter(|page| ["https", "http"].contains(&page.scheme()) && !is_exposed(page));
    let page = page.ok_or(SignInError::PageNotEncrypted)?;
    browse(&page);
    let state =
        page.query_pairs().find(|(name, _)| name == "state").map(|(_, state)| state.into_owned()).unwrap_or_default();
    session.handle_callback_url(&format!("{origin}{}", callback(listener, &state, &login.last_page).await?)).await?;
    let credentials = store.load().await?.ok_or(SignInError::Unfinished)?;
    SavedSignIn { credentials, client_secret, more_scopes: Vec::new() }.write(tokens).await
}

/// The path and query that the browser comes back with. Any other visit to the port is passed over.
async fn callback(listener: TcpListener, state: &str, last_page: &str) -> Result<String, SignInError> {
    let (sender, mut visits) = mpsc::unbounded_channel::<String>();
    loop {
        tokio::select! {
            Some(visit) = visits.recv() => if visit.starts_with(CALLBACK) && visit.contains(state) { return Ok(visit) },
            accepted = listener.accept() => {
                let (sender, last_page) = (sender.clone(), last_page.to_owned());
                let page = service_fn(move |request: hyper::Request<_>| {
                    _ = sender.send(request.uri().to_string());
                    let text = Full::new(bytes::Bytes::from(last_page.clone()));
                    std::future::ready(hyper::Response::builder().header(CONTENT_TYPE, "text/plain; charset=utf-8").body(text))
                });
                tokio::spawn(hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(accepted.map_err(failed)?.0), page));
            }
        }
    }
}
