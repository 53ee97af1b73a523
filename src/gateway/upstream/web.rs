//! What both HTTP transports share: a client that keeps the card's headers to its own site, and bounded reading.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Client, RequestBuilder, Response, StatusCode, redirect};
use rmcp::transport::auth::WWWAuthenticateParams;
use sse_stream::{Sse, SseByteStream};
use url::Url;

use super::UpstreamError;
use crate::card::is_loopback;
use crate::gateway::MESSAGE_LIMIT;
use crate::gateway::lines::lossy;
use crate::gateway::oauth::{Bearer, SignInError};
use crate::secrets::{Redactor, RemoteEndpoint};

pub const JSON: &str = "application/json";
pub const EVENT_STREAM: &str = "text/event-stream";
const TIME_TO_CONNECT: Duration = Duration::from_secs(20);
const MOST_REDIRECTS: usize = 5;
const QUOTED_CHARACTERS: usize = 300;

pub struct Web {
    pub client: Client,
    pub url: Url,
    redactor: Redactor,
    bearer: Option<Bearer>,
}

impl Web {
    pub fn new(
        RemoteEndpoint { url, headers, sign_in, .. }: RemoteEndpoint,
        redactor: &Redactor,
    ) -> Result<Self, UpstreamError> {
        let mut own = HeaderMap::new();
        for (name, value) in headers {
            let parsed = HeaderName::try_from(&name).ok().zip(HeaderValue::from_bytes(value.expose().as_bytes()).ok());
            let (name, mut value) = parsed.ok_or(UpstreamError::BadHeader(name))?;
            value.set_sensitive(true);
            own.insert(name, value);
        }
        let origin = url.origin();
        let same_site = redirect::Policy::custom(move |attempt| {
            let keeps_request =
                matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
            let follow =
                keeps_request && attempt.url().origin() == origin && attempt.previous().len() <= MOST_REDIRECTS;
            if follow { attempt.follow() } else { attempt.stop() }
        });
        let mut client =
            Client::builder().user_agent(concat!("mcpdesk/", env!("CARGO_PKG_VERSION"))).default_headers(own);
        client = client.redirect(same_site).referer(false).connect_timeout(TIME_TO_CONNECT);
        if is_loopback(&url) {
            client = client.no_proxy();
        }
        // Plain HTTP needs no trust store, which takes time to read and which a bare system lacks.
        if url.scheme() == "http" {
            client = client.tls_certs_only([]);
        }
        let bearer = sign_in.map(|locker| Bearer::new(url.clone(), locker));
        Ok(Self { client: client.build().map_err(unreachable)?, url, redactor: redactor.clone(), bearer })
    }

    pub fn post(&self, url: &Url, line: String) -> RequestBuilder {
        self.client
            .post(url.clone())
            .header(CONTENT_TYPE, JSON)
            .header(ACCEPT, format!("{JSON}, {EVENT_STREAM}"))
            .body(line)
    }

    /// With the sign-in's token, if there is one. A request that is refused for its token was not run, and is sent again with a new one.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, UpstreamError> {
        let Some(bearer) = &self.bearer else { return request.send().await.map_err(unreachable) };
        let mut token = None;
        for _ in 0..2 {
            token = bearer.token(token.as_ref()).await?;
            token.iter().for_each(|token| self.redactor.add_token(token.expose()));
            let request = request.try_clone().ok_or(UpstreamError::Closed)?;
            let response = token
                .iter()
                .fold(request, |request, token| request.bearer_auth(token.expose()))
                .send()
                .await
                .map_err(unreachable)?;
            let challenge = response.headers().get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
            match challenge.map(|text| WWWAuthenticateParams::parse(text, &self.url)) {
                Some(challenge) if challenge.is_insufficient_scope() => {
                    return Err(bearer.lacks(&challenge.scope.unwrap_or_default()).await.into());
                }
                _ if response.status() != StatusCode::UNAUTHORIZED => return Ok(response),
                _ if token.is_none() => break,
                _ => {}
            }
        }
        Err(SignInError::Needed.into())
    }

    /// The error for an answer that is not a success. The body is cleared before it is cut, so that no half of a secret is left.
    pub fn refusal(&self, status: StatusCode, body: &str) -> UpstreamError {
        let body = self.redactor.clear(body.trim()).chars().take(QUOTED_CHARACTERS).collect();
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                UpstreamError::Unauthorized { status: status.as_u16(), body }
            }
            _ if status.is_redirection() => UpstreamError::OtherOrigin,
            _ => UpstreamError::Status { status: status.as_u16(), body },
        }
    }

    /// Sends the request, and takes anything but a success for an error.
    pub async fn succeed(&self, request: RequestBuilder) -> Result<Response, UpstreamError> {
        let response = self.send(request).await?;
        let status = response.status();
        if status.is_success() { Ok(response) } else { Err(self.refusal(status, &body(response).await?)) }
    }
}

/// reqwest says only "error sending request"; the cause is at the end of its chain. The address may hold a key.
pub fn unreachable(error: reqwest::Error) -> UpstreamError {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    let cause = chain.last().map(ToString::to_string).unwrap_or_default();
    if cause.contains("certificate") { UpstreamError::BadCertificate(cause) } else { UpstreamError::Unreachable(cause) }
}

pub fn is_event_stream(response: &Response) -> bool {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    content_type.is_some_and(|value| value.to_ascii_lowercase().starts_with(EVENT_STREAM))
}

pub async fn body(mut response: Response) -> Result<String, UpstreamError> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MESSAGE_LIMIT {
            return Err(UpstreamError::TooLarge);
        }
    }
    Ok(lossy(bytes))
}

pub fn events(response: Response) -> impl Stream<Item = Result<Sse, UpstreamError>> + Unpin {
    let unparsed = Arc::new(AtomicUsize::new(0));
    let counter = unparsed.clone();
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(unreachable)?;
        if counter.fetch_add(chunk.len(), Ordering::Relaxed) > MESSAGE_LIMIT {
            Err(UpstreamError::TooLarge)
        } else {
            Ok(chunk)
        }
    });
    SseByteStream::new(Box::pin(bytes)).map(move |event| {
        let too_large = unparsed.swap(0, Ordering::Relaxed) > MESSAGE_LIMIT;
        event.map_err(|_| if too_large { UpstreamError::TooLarge } else { UpstreamError::Closed })
    })
}

/// The MCP message in an event, if it carries one.
pub fn message_in(event: Sse) -> Option<String> {
    event.data.filter(|data| !data.trim().is_empty() && event.event.as_deref().is_none_or(|kind| kind == "message"))
}
