//! The streamable HTTP transport, in both eras: a post for each message, answered by JSON or by a stream.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::header::{ACCEPT, HeaderValue};
use reqwest::{RequestBuilder, Response, StatusCode};
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use super::web::{self, EVENT_STREAM, Web};
use super::{Event, Link, Outgoing, UpstreamError};
use crate::gateway::mirror::{header_value, named_in};
use crate::gateway::wire::{self, FromAssistant, FromServer, Id};

const SESSION: &str = "Mcp-Session-Id";
const VERSION: &str = "MCP-Protocol-Version";
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const TIME_TO_SAY_GOODBYE: Duration = Duration::from_secs(1);
const TIME_FOR_A_NOTIFICATION: Duration = Duration::from_secs(10);

/// What a legacy handshake settled.
#[derive(Clone, Default, PartialEq)]
struct Session {
    id: Option<HeaderValue>,
    version: Option<String>,
}

struct Transport {
    web: Web,
    events: mpsc::Sender<Event>,
    session: watch::Sender<Session>,
    /// The assistant's `initialize`, kept to begin a new session when the server has ended this one.
    handshake: Mutex<Option<(Id, String)>>,
}

/// A message to post, with what its headers need.
struct Post {
    line: String,
    /// For a request.
    id: Option<Id>,
    /// Only a modern message has these, and it belongs to no session.
    modern_headers: Option<Vec<(String, String)>>,
}

/// Where a stream got to, for asking for the rest of it.
#[derive(Default)]
struct Position {
    last_event: Option<String>,
    retry: Option<Duration>,
}

pub(super) async fn run(web: Web, Link { outgoing, events, stop }: Link) {
    let transport = Arc::new(Transport { web, events, session: watch::Sender::default(), handshake: Mutex::default() });
    tokio::select! {
        _ = stop => {}
        () = dispatch(transport.clone(), outgoing) => {}
    }
    let session = transport.session.borrow().clone();
    if session.id.is_some() {
        _ = timeout(
            TIME_TO_SAY_GOODBYE,
            transport.web.send(session.apply(transport.web.client.delete(transport.web.url.clone()))),
        )
        .await;
    }
}

async fn dispatch(transport: Arc<Transport>, mut outgoing: mpsc::UnboundedReceiver<Outgoing>) {
    let mut tasks = JoinSet::new();
    let mut running: HashMap<Id, (AbortHandle, bool)> = HashMap::new();
    let mut listening = false;
    while let Some(Outgoing { line, headers, .. }) = outgoing.recv().await {
        while tasks.try_join_next().is_some() {}
        running.retain(|_, (task, _)| !task.is_finished());
        let Some(message) = FromAssistant::parse(&line) else { continue };
        let method = message.method.clone().unwrap_or_default();
        let cancelled =
            message.params().get("requestId").filter(|_| method == wire::CANCELLED).and_then(|id| running.remove(&id));
        if let Some((task, modern)) = cancelled {
            task.abort();
            // Closing the stream is the whole of a modern cancellation.
            if modern {
                continue;
            }
        }
        let post = Post {
            id: message.method.as_ref().and(message.id.clone()),
            modern_headers: modern_headers(&message, headers),
            line,
        };
        match (method.as_str(), post.id.clone()) {
            // What follows needs the session, so these two are waited for.
            (wire::INITIALIZE, Some(id)) => {
                *transport.handshake.lock().await = Some((id.clone(), post.line.clone()));
                let answer = transport.shake_hands(&id, post.line).await;
                transport.deliver(id, answer).await;
            }
            (wire::INITIALIZED, None) => {
                _ = timeout(TIME_FOR_A_NOTIFICATION, transport.send(&post)).await;
                if !std::mem::replace(&mut listening, true) {
                    tasks.spawn(transport.clone().listen());
                }
            }
            (_, id) => {
                let modern = post.modern_headers.is_some();
                let task = tasks.spawn(transport.clone().exchange(post));
                running.extend(id.map(|id| (id, (task, modern))));
            }
        }
    }
}

fn modern_headers(message: &FromAssistant<'_>, mut headers: Vec<(String, String)>) -> Option<Vec<(String, String)>> {
    let method = message.method.clone()?;
    headers.extend([(VERSION.to_owned(), message.modern_version()?), ("Mcp-Method".to_owned(), method)]);
    headers.extend(named_in(message).map(|name| ("Mcp-Name".to_owned(), header_value(&name))));
    Some(headers)
}

impl Session {
    fn apply(&self, request: RequestBuilder) -> RequestBuilder {
        let request = self.id.iter().fold(request, |request, id| request.header(SESSION, id));
        self.version.iter().fold(request, |request, version| request.header(VERSION, version))
    }
}

impl Transport {
    fn post(&self, line: String) -> RequestBuilder {
        self.web.post(&self.web.url, line)
    }

    async fn deliver(&self, id: Id, answer: Result<String, UpstreamError>) {
        _ = self.events.send(answer.map_or_else(|error| Event::Failed(id, error), Event::Message)).await;
    }

    async fn exchange(self: Arc<Self>, post: Post) {
        let response = self.send(&post).await;
        let Some(id) = post.id else { return };
        let answer = async { self.answer_in(response?, &id, post.modern_headers.is_none()).await }.await;
        self.deliver(id, answer).await;
    }

    async fn send(&self, post: &Post) -> Result<Response, UpstreamError> {
        let request = self.post(post.line.clone());
        if let Some(headers) = &post.modern_headers {
            return self
                .web
                .send(headers.iter().fold(request, |request, (name, value)| request.header(name, value)))
                .await;
        }
        let session = self.session.borrow().clone();
        let response = self.web.send(session.apply(request)).await?;
        if response.status() != StatusCode::NOT_FOUND || session.id.is_none() || post.id.is_none() {
            return Ok(response);
        }
        // The session has ended, so the request was not run and can be sent again.
        self.renew(&session).await?;
        let renewed = self.session.borrow().clone();
        self.web.send(renewed.apply(self.post(post.line.clone()))).await
    }

    async fn shake_hands(&self, id: &Id, line: String) -> Result<String, UpstreamError> {
        let response = self.web.send(self.post(line)).await?;
        let session = response.headers().get(SESSION).cloned();
        let answer = self.answer_in(response, id, false).await?;
        if let Some(result) = FromServer::parse(&answer).and_then(|answer| answer.result) {
            self.session.send_replace(Session { id: session, version: result.get("protocolVersion") });
        }
        Ok(answer)
    }

    /// The assistant talks over stdio and knows of no session, so the new handshake is ours to make.
    async fn renew(&self, ended: &Session) -> Result<(), UpstreamError> {
        let handshake = self.handshake.lock().await;
        let Some((id, line)) = handshake.as_ref().filter(|_| *self.session.borrow() == *ended) else { return Ok(()) };
        self.shake_hands(id, line.clone()).await?;
        let session = self.session.borrow().clone();
        let initialized = serde_json::json!({ "jsonrpc": "2.0", "method": wire::INITIALIZED }).to_string();
        self.web.succeed(session.apply(self.post(initialized))).await.map(drop)
    }

    /// The answer to request `id`. Whatever else its stream carries is passed on as it comes.
    async fn answer_in(&self, mut response: Response, id: &Id, resumable: bool) -> Result<String, UpstreamError> {
        let status = response.status();
        if !status.is_success() || !web::is_event_stream(&response) {
            let body = web::body(response).await?;
            let is_denial = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
            return match FromServer::parse(&body) {
                Some(answer) if answer.answers(id) && !is_denial => Ok(body),
                // A modern server names its versions in such an error, which the assistant needs whole.
                Some(FromServer { error: Some(_), .. }) if status == StatusCode::BAD_REQUEST => {
                    Ok(wire::with_member(&body, "id", id))
                }
                _ if status.is_success() => Err(UpstreamError::WrongTransport),
                _ => Err(self.web.refusal(status, &body)),
            };
        }
        let mut position = Position::default();
        loop {
            match self.read_stream(response, Some(id), &mut position).await {
                Ok(answer) => return Ok(answer),
                Err(UpstreamError::Closed) if resumable && position.last_event.is_some() => {}
                Err(error) => return Err(error),
            }
            sleep(position.retry.unwrap_or(FIRST_RETRY)).await;
            response = self.open_stream(&position).await?;
        }
    }

    async fn open_stream(&self, position: &Position) -> Result<Response, UpstreamError> {
        let request =
            self.session.borrow().apply(self.web.client.get(self.web.url.clone()).header(ACCEPT, EVENT_STREAM));
        let response = self
            .web
            .succeed(position.last_event.iter().fold(request, |request, id| request.header("Last-Event-ID", id)))
            .await?;
        if web::is_event_stream(&response) { Ok(response) } else { Err(UpstreamError::WrongTransport) }
    }

    async fn read_stream(
        &self,
        response: Response,
        awaited: Option<&Id>,
        position: &mut Position,
    ) -> Result<String, UpstreamError> {
        let mut stream = web::events(response);
        while let Some(mut event) = stream.next().await.transpose()? {
            position.last_event = event.id.take().or(position.last_event.take());
            position.retry = event.retry.map(Duration::from_millis).or(position.retry);
            let Some(line) = web::message_in(event) else { continue };
            if awaited.is_some_and(|id| FromServer::parse(&line).is_some_and(|message| message.answers(id))) {
                return Ok(line);
            }
            _ = self.events.send(Event::Message(line)).await;
        }
        Err(UpstreamError::Closed)
    }

    /// A legacy server's own stream, for what it says unasked.
    async fn listen(self: Arc<Self>) {
        let mut sessions = self.session.subscribe();
        loop {
            tokio::select! {
                _ = sessions.changed() => {}
                () = async { self.listen_in_session().await; std::future::pending().await } => {}
            }
        }
    }

    /// Ends when the server says that it has no such stream.
    async fn listen_in_session(&self) {
        let mut position = Position::default();
        let mut pause = FIRST_RETRY;
        loop {
            pause = match self.open_stream(&position).await {
                Ok(response) => {
                    _ = self.read_stream(response, None, &mut position).await;
                    position.retry.unwrap_or(FIRST_RETRY)
                }
                Err(UpstreamError::Unreachable(_) | UpstreamError::Status { status: 500.., .. }) => {
                    (pause * 2).clamp(FIRST_RETRY, LONGEST_RETRY)
                }
                Err(_) => return,
            };
            sleep(pause).await;
        }
    }
}
