//! The HTTP+SSE transport of 2024-11-05: all answers come on one stream, whose first event says where to post.
//! The stream is the session, so when it ends the next request opens another.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use sse_stream::Sse;
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;
use url::Url;

use super::handshake::Handshake;
use super::reading::Arrival;
use super::session::{SessionState, diagnose};
use super::web::{self, Web};
use super::{Channels, Outgoing, Purpose, UpstreamError};
use crate::gateway::wire::{self, FromAssistant, Id};

/// A streamable HTTP server may open a stream too, and then never names an endpoint.
const TIME_TO_BEGIN: Duration = Duration::from_secs(30);

struct LegacySse {
    web: Web,
    arrivals: mpsc::Sender<Arrival>,
    handshake: Handshake,
    session: Mutex<Option<Arc<Session>>>,
    /// The requests that are being sent, less those that have been cancelled since.
    wanted: Mutex<HashSet<Id>>,
}

struct Session {
    endpoint: Url,
    waiting: Arc<Waiting>,
    /// Dropping it closes the stream.
    _reader: JoinSet<()>,
}

/// The requests that wait for an answer on a stream. `None` once that has ended.
struct Waiting(Mutex<Option<HashSet<Id>>>);

pub(super) async fn run(web: Web, Channels { outgoing, arrivals, stop }: Channels) {
    let transport = LegacySse {
        web,
        arrivals,
        handshake: Handshake::default(),
        session: Mutex::default(),
        wanted: Mutex::default(),
    };
    tokio::select! {
        _ = stop => {}
        () = dispatch(transport.into(), outgoing) => {}
    }
}

async fn dispatch(transport: Arc<LegacySse>, mut outgoing: mpsc::UnboundedReceiver<Outgoing>) {
    let mut posts = JoinSet::new();
    while let Some(message) = outgoing.recv().await {
        while posts.try_join_next().is_some() {}
        let Some(parsed) = FromAssistant::parse(&message.line) else { continue };
        transport.handshake.record(&parsed);
        match &message.purpose {
            Purpose::Request(id, _) => _ = transport.wanted.lock().await.insert(id.clone()),
            Purpose::Cancel(id) => _ = transport.wanted.lock().await.remove(id),
            _ => {}
        }
        let is_handshake = matches!(parsed.method.as_deref(), Some(wire::INITIALIZE | wire::INITIALIZED));
        let transport = transport.clone();
        // Some servers accept a post only when its call is done, which must not hold up the next.
        if is_handshake {
            transport.send(message).await;
        } else {
            posts.spawn(transport.send(message));
        }
    }
}

impl LegacySse {
    async fn send(self: Arc<Self>, Outgoing { line, purpose, .. }: Outgoing) {
        if let Purpose::Request(id, method) = purpose {
            let outcome = self.request(&id, &method, line).await;
            self.wanted.lock().await.remove(&id);
            if let Err(error) = outcome {
                _ = self.arrivals.send(Arrival::Failed(id, error)).await;
            }
            return;
        }
        // Anything else means nothing outside the session that it was meant for.
        let Some(session) = self.session.lock().await.clone() else { return };
        if let Purpose::Cancel(id) = purpose {
            session.waiting.remove(&id).await;
        }
        _ = self.web.send(self.web.post(&session.endpoint, line), true).await;
    }

    async fn request(&self, id: &Id, method: &str, line: String) -> Result<(), UpstreamError> {
        let mut is_second_try = false;
        loop {
            let session = self.session_for(id, method).await?;
            if !self.wanted.lock().await.contains(id) {
                session.waiting.remove(id).await;
                return Ok(());
            }
            let post = self.web.send(self.web.post(&session.endpoint, line.clone()), web::is_repeatable(method)).await;
            if post.as_ref().is_ok_and(|response| response.status().is_success()) {
                if let Some(notice) = self.handshake.take_notice() {
                    _ = self.arrivals.send(notice).await;
                }
                return Ok(());
            }
            // The assistant has been told that it failed, and may itself try again.
            if !session.waiting.remove(id).await {
                return Ok(());
            }
            let refusal = self.web.refusal(post?).await;
            let diagnosis =
                diagnose(&self.web, &self.handshake, &refusal, |line| self.web.post(&session.endpoint, line)).await;
            if diagnosis != SessionState::Alive {
                session.waiting.end(&self.arrivals, UpstreamError::Closed).await;
            }
            if is_second_try || diagnosis != SessionState::Forgotten {
                return Err(refusal.error);
            }
            is_second_try = true;
        }
    }

    /// A live session, in which the request now waits.
    async fn session_for(&self, id: &Id, method: &str) -> Result<Arc<Session>, UpstreamError> {
        let mut current = self.session.lock().await;
        if let Some(session) = &*current
            && session.waiting.add(id).await
        {
            return Ok(session.clone());
        }
        let opened = timeout(TIME_TO_BEGIN, self.open(id, method != wire::INITIALIZE)).await;
        let session = opened.map_err(|_| UpstreamError::WrongTransport(String::new()))??;
        Ok(current.insert(session.into()).clone())
    }

    async fn open(&self, first_request: &Id, repeats_handshake: bool) -> Result<Session, UpstreamError> {
        let response = self.web.succeed(self.web.get_stream(), true).await?;
        let base = response.url().clone();
        let mut stream = web::events(self.web.as_stream(response).await?);
        let no_endpoint = || UpstreamError::WrongTransport(String::new());
        let endpoint = loop {
            let event = stream.next().await.ok_or_else(no_endpoint)??;
            if event.event.as_deref() == Some("endpoint") {
                break base.join(event.data.unwrap_or_default().trim()).map_err(|_| no_endpoint())?;
            }
        };
        self.web.check_site(&base, &endpoint)?;
        if let Some((id, initialize)) = self.handshake.initialize().filter(|_| repeats_handshake) {
            self.web.succeed(self.web.post(&endpoint, initialize), true).await?;
            while !web::messages_in_event(stream.next().await.ok_or(UpstreamError::Closed)??)
                .iter()
                .any(|arrival| arrival.answers(&id))
            {}
            for line in [wire::initialized()].into_iter().chain(self.handshake.settings()) {
                self.web.succeed(self.web.post(&endpoint, line), true).await?;
            }
            self.handshake.note_renewal();
        }
        let waiting = Arc::new(Waiting(Mutex::new(Some(HashSet::from([first_request.untyped()])))));
        let mut reader = JoinSet::new();
        reader.spawn(read(stream, waiting.clone(), self.arrivals.clone()));
        Ok(Session { endpoint, waiting, _reader: reader })
    }
}

impl Waiting {
    /// Says whether the stream is still open.
    async fn add(&self, id: &Id) -> bool {
        let Some(waiting) = &mut *self.0.lock().await else { return false };
        waiting.insert(id.untyped());
        true
    }

    /// Says whether the request was still waiting for an answer.
    async fn remove(&self, id: &Id) -> bool {
        self.0.lock().await.as_mut().is_some_and(|waiting| waiting.remove(&id.untyped()))
    }

    /// The requests may have run, so they fail and are not sent again.
    async fn end(&self, arrivals: &mpsc::Sender<Arrival>, cause: UpstreamError) {
        let lost = self.0.lock().await.take();
        for id in lost.into_iter().flatten() {
            _ = arrivals.send(Arrival::Failed(id, cause.clone())).await;
        }
    }
}

async fn read(
    mut stream: impl Stream<Item = Result<Sse, UpstreamError>> + Unpin,
    waiting: Arc<Waiting>,
    arrivals: mpsc::Sender<Arrival>,
) {
    let cause = loop {
        let event = match stream.next().await.unwrap_or(Err(UpstreamError::Closed)) {
            Ok(event) => event,
            Err(cause) => break cause,
        };
        for arrival in web::messages_in_event(event) {
            if let Arrival::Answer(id, _) | Arrival::Failed(id, _) = &arrival {
                waiting.remove(id).await;
            }
            _ = arrivals.send(arrival).await;
        }
    };
    waiting.end(&arrivals, cause).await;
}
