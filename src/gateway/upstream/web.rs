//! What both HTTP transports share: a client that keeps the card's headers to its own site, and bounded reading.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{
    ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, COOKIE, HeaderMap, HeaderName, HeaderValue, LOCATION,
    RETRY_AFTER, WWW_AUTHENTICATE,
};
use reqwest::{Client, Method, Request, RequestBuilder, Response, StatusCode};
use rmcp::transport::auth::WWWAuthenticateParams;
use sse_stream::{Sse, SseByteStream};
use url::Url;

use super::UpstreamError;
use super::error::is_passing;
use super::reading::{Arrival, messages_in, quote};
use crate::gateway::lines::lossy;
use crate::gateway::network::Network;
use crate::gateway::oauth::{Bearer, SignInError};
use crate::gateway::{MESSAGE_LIMIT, wire};
use crate::secrets::{Redactor, RemoteEndpoint};

pub const JSON: &str = "application/json";
pub const EVENT_STREAM: &str = "text/event-stream";
const MOST_REDIRECTS: usize = 5;
/// Before each further try of a request that changes nothing.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// When the server asks for a longer one, its refusal is passed on.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

pub struct Web {
    pub client: Client,
    pub url: Url,
    pub network: Network,
    redactor: Redactor,
    bearer: Option<Bearer>,
}

/// A response that is no success, read whole.
pub struct Refusal {
    pub status: StatusCode,
    pub body: String,
    pub error: UpstreamError,
}

/// Whether sending a message with this method twice does no harm.
pub fn is_repeatable(method: &str) -> bool {
    [wire::INITIALIZE, wire::INITIALIZED, wire::DISCOVER].contains(&method) || method.ends_with("/list")
}

impl Web {
    pub fn new(endpoint: RemoteEndpoint, redactor: &Redactor) -> Result<Self, UpstreamError> {
        let RemoteEndpoint { url, headers, sign_in, environment, authority, legacy_sse: _ } = endpoint;
        let mut own = HeaderMap::new();
        for (name, value) in headers {
            let parsed = HeaderName::try_from(&name).ok().zip(HeaderValue::from_bytes(value.expose().as_bytes()).ok());
            let (name, mut value) = parsed.ok_or(UpstreamError::BadHeader(name))?;
            value.set_sensitive(true);
            own.insert(name, value);
        }
        // Servers disagree on what deflate is, so it is read but not asked for.
        own.entry(ACCEPT_ENCODING).or_insert(HeaderValue::from_static("gzip"));
        let cookies = Cookies { on_card: own.remove(COOKIE), from_server: Jar::default() };
        let network = Network::new(&environment, authority.as_deref())?;
        let unusable = |cause: &dyn Error| UpstreamError::Unreachable(cause.to_string());
        let client = network.client().map_err(|error| unusable(&error))?;
        let client = client.default_headers(own).cookie_provider(cookies.into()).build();
        let bearer = sign_in.map(|tokens| Bearer::new(url.clone(), network.clone(), tokens));
        Ok(Self { client: client.map_err(|error| unusable(&error))?, url, network, redactor: redactor.clone(), bearer })
    }

    pub fn post(&self, url: &Url, line: String) -> RequestBuilder {
        self.client
            .post(url.clone())
            .header(CONTENT_TYPE, JSON)
            .header(ACCEPT, format!("{JSON}, {EVENT_STREAM}"))
            .body(line)
    }

    pub fn get_stream(&self) -> RequestBuilder {
        self.client.get(self.url.clone()).header(ACCEPT, EVENT_STREAM)
    }

    /// A request that `may_repeat` is sent again while the server is busy or failing, for a moment.
    pub async fn send(&self, request: RequestBuilder, may_repeat: bool) -> Result<Response, UpstreamError> {
        let request = request.build().map_err(|error| self.failure(error))?;
        let mut pauses = PAUSES.into_iter().filter(|_| may_repeat);
        loop {
            let response = self.send_signed_in(&request).await?;
            let asked = retry_after(&response).map(Duration::from_secs).unwrap_or_default();
            match pauses.next().filter(|_| is_passing(response.status().as_u16()) && asked <= LONGEST_PAUSE) {
                Some(pause) => tokio::time::sleep(pause.max(asked)).await,
                None => return Ok(response),
            }
        }
    }

    /// Like [`Web::send`], and takes anything but a success for an error.
    pub async fn succeed(&self, request: RequestBuilder, may_repeat: bool) -> Result<Response, UpstreamError> {
        let response = self.send(request, may_repeat).await?;
        if response.status().is_success() { Ok(response) } else { Err(self.refusal(response).await.error) }
    }

    /// A request that is refused for its token was not run, and is sent again with a new one.
    async fn send_signed_in(&self, request: &Request) -> Result<Response, UpstreamError> {
        let copy = || request.try_clone().ok_or(UpstreamError::Closed);
        let Some(bearer) = &self.bearer else { return self.follow_redirects(copy()?).await };
        let mut token = None;
        for _ in 0..2 {
            token = bearer.token(token.as_ref()).await?;
            let mut request = RequestBuilder::from_parts(self.client.clone(), copy()?);
            if let Some(token) = &token {
                self.redactor.add_token(token.expose());
                request = request.bearer_auth(token.expose());
            }
            let response = self.follow_redirects(request.build().map_err(|error| self.failure(error))?).await?;
            match challenge_in(&response).map(|challenge| WWWAuthenticateParams::parse(challenge, &self.url)) {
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

    async fn follow_redirects(&self, mut request: Request) -> Result<Response, UpstreamError> {
        let mut followed = 0;
        loop {
            let copy = request.try_clone().ok_or(UpstreamError::Closed)?;
            let response = self.client.execute(copy).await.map_err(|error| self.failure(error))?;
            let status = response.status();
            let target = header(&response, LOCATION).filter(|_| status.is_redirection());
            let Some(target) = target.and_then(|target| request.url().join(target).ok()) else { return Ok(response) };
            self.check_site(request.url(), &target)?;
            // These two send a post on to a page, and do not say that it was not run.
            let is_to_a_page =
                matches!(status, StatusCode::FOUND | StatusCode::SEE_OTHER) && request.method() != Method::GET;
            if is_to_a_page || followed == MOST_REDIRECTS {
                return Err(UpstreamError::Redirected { status: status.as_u16(), target: self.shown(&target) });
            }
            *request.url_mut() = target;
            followed += 1;
        }
    }

    /// The card's headers go only to its own site, or to the encrypted form of that.
    pub fn check_site(&self, from: &Url, to: &Url) -> Result<(), UpstreamError> {
        let is_encrypted_form =
            to.scheme() == "https" && to.host() == from.host() && [from, to].iter().all(|url| url.port().is_none());
        if to.origin() == from.origin() || is_encrypted_form {
            Ok(())
        } else {
            Err(UpstreamError::OtherOrigin(self.shown(to)))
        }
    }

    /// Without the query, which may hold a ticket.
    fn shown(&self, url: &Url) -> String {
        self.quote(&format!("{}{}", url.origin().ascii_serialization(), url.path()))
    }

    pub fn quote(&self, text: &str) -> String {
        quote(text, &self.redactor)
    }

    pub async fn refusal(&self, response: Response) -> Refusal {
        let (status, retry_after) = (response.status(), retry_after(&response));
        let offers_sign_in = challenge_in(&response).is_some_and(|challenge| challenge.contains("resource_metadata"));
        let body = self.body(response).await.unwrap_or_default();
        let error = if status == StatusCode::UNAUTHORIZED && offers_sign_in {
            UpstreamError::OffersSignIn(self.quote(&body))
        } else {
            UpstreamError::Status { status: status.as_u16(), retry_after, body: self.quote(&body) }
        };
        Refusal { status, body, error }
    }

    pub async fn body(&self, mut response: Response) -> Result<String, UpstreamError> {
        // The client takes this header away when it has decompressed the body.
        if let Some(coding) = header(&response, CONTENT_ENCODING).filter(|coding| ["br", "zstd"].contains(coding)) {
            return Err(UpstreamError::Compressed(coding.to_owned()));
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.failure(error))? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MESSAGE_LIMIT {
                return Err(UpstreamError::TooLarge);
            }
        }
        Ok(lossy(bytes))
    }

    /// The response, if it is a stream of events.
    pub async fn as_stream(&self, response: Response) -> Result<Response, UpstreamError> {
        if is_event_stream(&response) {
            return Ok(response);
        }
        Err(UpstreamError::WrongTransport(self.quote(&self.body(response).await?)))
    }

    /// reqwest says only "error sending request"; the cause is at the end of its chain. The address may hold a key.
    fn failure(&self, error: reqwest::Error) -> UpstreamError {
        let error = error.without_url();
        let chain = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
        let cause = chain.last().map(ToString::to_string).unwrap_or_default();
        if !error.is_connect() && !error.is_builder() {
            return UpstreamError::Broken(cause);
        }
        match (self.network.trust.last_refusal(), self.network.proxy_for(&self.url)) {
            (Some(certificate), _) if cause.contains("certificate") => {
                UpstreamError::BadCertificate(certificate.into())
            }
            _ if cause.contains("HandshakeFailure") || cause.contains("ProtocolVersion") => UpstreamError::OldTls,
            (_, Some(proxy)) => {
                UpstreamError::ProxyFailed { proxy: proxy.host_str().unwrap_or_default().to_owned(), cause }
            }
            (_, None) => UpstreamError::Unreachable(cause),
        }
    }
}

/// A balancer keeps a session on one of its nodes by a cookie, which must not displace those on the card.
struct Cookies {
    on_card: Option<HeaderValue>,
    from_server: Jar,
}

impl CookieStore for Cookies {
    fn set_cookies(&self, headers: &mut dyn Iterator<Item = &HeaderValue>, url: &Url) {
        self.from_server.set_cookies(headers, url);
    }

    fn cookies(&self, url: &Url) -> Option<HeaderValue> {
        match (&self.on_card, self.from_server.cookies(url)) {
            (Some(on_card), Some(from_server)) => {
                HeaderValue::from_bytes(&[on_card.as_bytes(), b"; ", from_server.as_bytes()].concat()).ok()
            }
            (on_card, from_server) => on_card.clone().or(from_server),
        }
    }
}

fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// What the server says of signing in with OAuth. A Windows server names other ways first.
pub fn challenge_in(response: &Response) -> Option<&str> {
    let mut challenges = response.headers().get_all(WWW_AUTHENTICATE).iter().flat_map(HeaderValue::to_str);
    challenges.find(|challenge| challenge.to_ascii_lowercase().contains("bearer"))
}

fn retry_after(response: &Response) -> Option<u64> {
    header(response, RETRY_AFTER)?.trim().parse().ok()
}

pub fn is_event_stream(response: &Response) -> bool {
    header(response, CONTENT_TYPE).is_some_and(|value| value.to_ascii_lowercase().starts_with(EVENT_STREAM))
}

pub fn events(response: Response) -> impl Stream<Item = Result<Sse, UpstreamError>> + Unpin {
    let unparsed = Arc::new(AtomicUsize::new(0));
    let counter = unparsed.clone();
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(io::Error::other)?;
        if counter.fetch_add(chunk.len(), Ordering::Relaxed) > MESSAGE_LIMIT {
            Err(io::Error::from(io::ErrorKind::FileTooLarge))
        } else {
            Ok(chunk)
        }
    });
    SseByteStream::new(Box::pin(bytes)).map(move |event| {
        let too_large = unparsed.swap(0, Ordering::Relaxed) > MESSAGE_LIMIT;
        event.map_err(|_| if too_large { UpstreamError::TooLarge } else { UpstreamError::Closed })
    })
}

/// The MCP messages in an event. One that only keeps the stream alive has none.
pub fn messages_in_event(event: Sse) -> Vec<Arrival> {
    let is_message = event.event.as_deref().is_none_or(|kind| kind.is_empty() || kind == "message");
    event.data.filter(|data| is_message && !data.trim().is_empty()).map(messages_in).unwrap_or_default()
}
