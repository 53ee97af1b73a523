//! The streamable HTTP transport, in both eras: a post for each message, answered by JSON or by a stream.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::header::HeaderValue;
use reqwest::{RequestBuilder, Response, StatusCode};
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use super::handshake::Handshake;
use super::reading::{Arrival, as_answer_to, messages_in};
use super::session::{SessionState, diagnose, speaks_of_session};
use super::web::{self, Refusal, Web};
use super::{Channels, Outgoing, Purpose, UpstreamError};
use crate::gateway::backoff::{Backoff, FIRST_PAUSE};
use crate::gateway::mirror::{header_value, named_in};
use crate::gateway::wire::{self, FromAssistant, FromServer, Id};

const SESSION: &str = "Mcp-Session-Id";
const VERSION: &str = "MCP-Protocol-Version";
const TIME_TO_END_SESSION: Duration = Duration::from_secs(1);
/// A call waits for a renewal that is under way, so one that no call asked for must not hang.
const TIME_TO_RENEW_UNASKED: Duration = Duration::from_secs(3);
const TIME_FOR_A_NOTIFICATION: Duration = Duration::from_secs(10);

/// What a legacy handshake settled.
#[derive(Clone, Default)]
struct Session {
    id: Option<HeaderValue>,
    version: Option<String>,
    /// A server that has started again may give the same id.
    renewals: u64,
}

struct StreamableHttp {
    web: Web,
    arrivals: mpsc::Sender<Arrival>,
    session: watch::Sender<Session>,
    handshake: Handshake,
    renewing: Mutex<()>,
}

/// A message to post, with what its headers need.
struct Post {
    line: String,
    /// Only a request has one.
    id: Option<Id>,
    may_repeat: bool,
    /// Only a modern message has these, and it belongs to no session.
    modern_headers: Option<Vec<(String, String)>>,
}

/// Where a stream got to, for asking for the rest of it.
#[derive(Default)]
struct Position {
    last_event: Option<String>,
    retry: Option<Duration>,
}

impl Position {
    fn backoff(&self) -> Backoff {
        Backoff::starting_at(self.retry.unwrap_or(FIRST_PAUSE))
    }
}

pub(super) async fn run(web: Web, Channels { outgoing, arrivals, stop }: Channels) {
    let transport = Arc::new(StreamableHttp {
        web,
        arrivals,
        session: watch::Sender::default(),
        handshake: Handshake::default(),
        renewing: Mutex::default(),
    });
    tokio::select! {
        _ = stop => {}
        () = dispatch(transport.clone(), outgoing) => {}
    }
    let (session, web) = (transport.session(), &transport.web);
    if session.id.is_some() {
        _ = timeout(TIME_TO_END_SESSION, web.send(session.apply(web.client.delete(web.url.clone())), false)).await;
    }
}

async fn dispatch(transport: Arc<StreamableHttp>, mut outgoing: mpsc::UnboundedReceiver<Outgoing>) {
    let mut tasks = JoinSet::new();
    let mut running: HashMap<Id, (AbortHandle, bool)> = HashMap::new();
    let mut is_listening = false;
    while let Some(Outgoing { line, headers, purpose }) = outgoing.recv().await {
        while tasks.try_join_next().is_some() {}
        running.retain(|_, (task, _)| !task.is_finished());
        if let Purpose::Cancel(id) = &purpose
            && let Some((task, is_modern)) = running.remove(id)
        {
            task.abort();
            // Closing the stream is the whole of a modern cancellation.
            if is_modern {
                continue;
            }
        }
        let Some(message) = FromAssistant::parse(&line) else { continue };
        transport.handshake.record(&message);
        let method = message.method.clone().unwrap_or_default();
        let post = Post {
            id: message.method.as_ref().and(message.id.clone()),
            may_repeat: web::is_repeatable(&method),
            modern_headers: modern_headers(&message, headers),
            line,
        };
        match (method.as_str(), post.id.clone()) {
            // What follows needs the session, so these two are waited for.
            (wire::INITIALIZE, Some(id)) => {
                let answer = transport.handshake(&id, post.line).await.map(|(session, answer)| {
                    transport.session.send_replace(session);
                    answer
                });
                transport.deliver(answer.unwrap_or_else(|error| Arrival::Failed(id, error))).await;
            }
            (wire::INITIALIZED, None) => {
                _ = timeout(TIME_FOR_A_NOTIFICATION, transport.send(&post)).await;
                if !is_listening {
                    is_listening = true;
                    tasks.spawn(transport.clone().listen());
                }
            }
            (_, id) => {
                let is_modern = post.modern_headers.is_some();
                let task = tasks.spawn(transport.clone().exchange(post));
                if let Some(id) = id {
                    running.insert(id, (task, is_modern));
                }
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
    fn apply(&self, mut request: RequestBuilder) -> RequestBuilder {
        if let Some(id) = &self.id {
            request = request.header(SESSION, id);
        }
        if let Some(version) = &self.version {
            request = request.header(VERSION, version);
        }
        request
    }
}

/// What a post got.
enum Reply {
    Accepted(Response),
    Refused(Refusal),
}

impl StreamableHttp {
    fn session(&self) -> Session {
        self.session.borrow().clone()
    }

    fn post(&self, line: String) -> RequestBuilder {
        self.web.post(&self.web.url, line)
    }

    async fn deliver(&self, arrival: Arrival) {
        _ = self.arrivals.send(arrival).await;
    }

    async fn exchange(self: Arc<Self>, post: Post) {
        let (session, reply) = (self.session(), self.send(&post).await);
        let Some(id) = post.id else { return };
        let is_legacy = post.modern_headers.is_none();
        let answer = match reply {
            // The answer then comes on the session's own stream.
            Ok(Reply::Accepted(response)) if is_legacy && response.status() == StatusCode::ACCEPTED => return,
            Ok(reply) => self.answer_in(reply, &id, is_legacy).await,
            Err(error) => Err(error),
        };
        if let Ok(answer) = &answer
            && is_legacy
            && self.complains_of_lost(&session, answer).await
        {
            _ = self.renew(&session).await;
        }
        self.deliver(answer.unwrap_or_else(|error| Arrival::Failed(id, error))).await;
    }

    async fn reply_to(&self, request: RequestBuilder, may_repeat: bool) -> Result<Reply, UpstreamError> {
        let response = self.web.send(request, may_repeat).await?;
        Ok(if response.status().is_success() {
            Reply::Accepted(response)
        } else {
            Reply::Refused(self.web.refusal(response).await)
        })
    }

    async fn send(&self, post: &Post) -> Result<Reply, UpstreamError> {
        let mut request = self.post(post.line.clone());
        if let Some(headers) = &post.modern_headers {
            for (name, value) in headers {
                request = request.header(name, value);
            }
            return self.reply_to(request, post.may_repeat).await;
        }
        let session = self.session();
        let mut reply = self.reply_to(session.apply(request), post.may_repeat).await?;
        if let (Reply::Refused(refusal), Some(_)) = (&reply, &post.id) {
            match self.diagnose(&session, refusal).await {
                SessionState::Alive => {}
                SessionState::Broken => _ = self.renew(&session).await,
                SessionState::Forgotten => {
                    self.renew(&session).await?;
                    reply = self.reply_to(self.session().apply(self.post(post.line.clone())), post.may_repeat).await?;
                }
            }
        }
        if let Reply::Accepted(_) = reply {
            self.announce_renewal().await;
        }
        Ok(reply)
    }

    async fn diagnose(&self, session: &Session, refusal: &Refusal) -> SessionState {
        diagnose(&self.web, &self.handshake, refusal, |line| session.apply(self.post(line))).await
    }

    /// Some servers answer in a forgotten session with 200 and an error. A `ping` then gets one too.
    async fn complains_of_lost(&self, session: &Session, answer: &Arrival) -> bool {
        let is_complaint = |answer: &Arrival| match answer {
            Arrival::Answer(_, line) => wire::error_in(line).is_some_and(|(_, cause)| speaks_of_session(&cause)),
            _ => false,
        };
        if session.id.is_none() || !is_complaint(answer) {
            return false;
        }
        let (id, ping) = self.handshake.probe(wire::PING);
        match self.reply_to(session.apply(self.post(ping)), false).await {
            Ok(reply) => self.answer_in(reply, &id, false).await.is_ok_and(|answer| is_complaint(&answer)),
            Err(_) => false,
        }
    }

    async fn announce_renewal(&self) {
        if let Some(notice) = self.handshake.take_notice() {
            self.deliver(notice).await;
        }
    }

    /// Gives the session, and the server's answer.
    async fn handshake(&self, id: &Id, line: String) -> Result<(Session, Arrival), UpstreamError> {
        let reply = self.reply_to(self.post(line), true).await?;
        let mut session = Session { renewals: self.session().renewals + 1, ..Session::default() };
        if let Reply::Accepted(response) = &reply {
            session.id = response.headers().get(SESSION).cloned();
        }
        let answer = self.answer_in(reply, id, false).await?;
        if let Arrival::Answer(_, line) = &answer {
            session.version = FromServer::parse(line).and_then(|answer| answer.result?.get("protocolVersion"));
        }
        Ok((session, answer))
    }

    /// The new session is used only once it is whole, so after a failure the next request tries again.
    async fn renew(&self, lost: &Session) -> Result<(), UpstreamError> {
        let _turn = self.renewing.lock().await;
        let is_renewed = self.session().renewals != lost.renewals;
        let Some((id, line)) = self.handshake.initialize().filter(|_| !is_renewed) else { return Ok(()) };
        let (session, answer) = self.handshake(&id, line).await?;
        if let Arrival::Answer(_, line) = &answer
            && let Some((_, cause)) = wire::error_in(line)
        {
            return Err(UpstreamError::Refused(self.web.quote(&cause)));
        }
        self.web.succeed(session.apply(self.post(wire::initialized())), true).await?;
        for setting in self.handshake.settings() {
            self.web.send(session.apply(self.post(setting)), true).await?;
        }
        self.handshake.note_renewal();
        self.session.send_replace(session);
        Ok(())
    }

    /// The answer to request `id`. Whatever else comes with it is passed on.
    async fn answer_in(&self, reply: Reply, id: &Id, is_resumable: bool) -> Result<Arrival, UpstreamError> {
        let mut response = match reply {
            Reply::Accepted(response) => response,
            Reply::Refused(refusal) => return error_answer(refusal, id),
        };
        if !web::is_event_stream(&response) {
            return self.answer_in_body(self.web.body(response).await?, id).await;
        }
        let mut position = Position::default();
        loop {
            match self.read_stream(response, Some(id), &mut position).await {
                Err(UpstreamError::Closed) if is_resumable && position.last_event.is_some() => {}
                outcome => return outcome,
            }
            sleep(position.backoff().next_pause()).await;
            response = match self.open_stream(&self.session(), &position).await? {
                Reply::Accepted(response) => self.web.as_stream(response).await?,
                // Whatever the status, the request was sent and may have run.
                Reply::Refused(_) => return Err(UpstreamError::Closed),
            };
        }
    }

    async fn answer_in_body(&self, body: String, id: &Id) -> Result<Arrival, UpstreamError> {
        let mut unmatched = String::new();
        for arrival in messages_in(body) {
            match arrival {
                answer if answer.answers(id) => return Ok(answer),
                Arrival::Answer(_, text) | Arrival::Noise(text) => unmatched = text,
                other => self.deliver(other).await,
            }
        }
        let answer = as_answer_to(id, &unmatched).map(|line| Arrival::Answer(id.clone(), line));
        answer.ok_or_else(|| UpstreamError::WrongTransport(self.web.quote(&unmatched)))
    }

    async fn open_stream(&self, session: &Session, position: &Position) -> Result<Reply, UpstreamError> {
        let mut request = session.apply(self.web.get_stream());
        if let Some(id) = &position.last_event {
            request = request.header("Last-Event-ID", id);
        }
        self.reply_to(request, true).await
    }

    async fn read_stream(
        &self,
        response: Response,
        awaited: Option<&Id>,
        position: &mut Position,
    ) -> Result<Arrival, UpstreamError> {
        let mut stream = web::events(response);
        while let Some(mut event) = stream.next().await.transpose()? {
            position.last_event = event.id.take().or(position.last_event.take());
            position.retry = event.retry.map(Duration::from_millis).or(position.retry);
            if let (Some("error"), Some(id)) = (event.event.as_deref(), awaited) {
                let cause = event.data.unwrap_or_default();
                let answer = as_answer_to(id, &cause).map(|line| Arrival::Answer(id.clone(), line));
                return answer.ok_or_else(|| UpstreamError::Broken(self.web.quote(&cause)));
            }
            for arrival in web::messages_in_event(event) {
                let answer = match (awaited, &arrival) {
                    (Some(id), _) if arrival.answers(id) => return Ok(arrival),
                    // An error that bears no id.
                    (Some(id), Arrival::Noise(text)) => {
                        as_answer_to(id, text).map(|line| Arrival::Answer(id.clone(), line))
                    }
                    _ => None,
                };
                match answer {
                    Some(answer) => return Ok(answer),
                    None => self.deliver(arrival).await,
                }
            }
        }
        Err(UpstreamError::Closed)
    }

    /// A legacy server's own stream, for what it says unasked.
    async fn listen(self: Arc<Self>) {
        let mut sessions = self.session.subscribe();
        loop {
            let session = sessions.borrow_and_update().clone();
            tokio::select! {
                _ = sessions.changed() => {}
                () = async { self.listen_in(&session).await; std::future::pending().await } => {}
            }
        }
    }

    /// Ends when the server says that it has no such stream.
    async fn listen_in(&self, session: &Session) {
        let mut position = Position::default();
        let mut backoff = Backoff::default();
        let mut has_stream = false;
        loop {
            match self.open_stream(session, &position).await {
                Ok(Reply::Accepted(response)) if web::is_event_stream(&response) => {
                    has_stream = true;
                    self.announce_renewal().await;
                    _ = self.read_stream(response, None, &mut position).await;
                    backoff = position.backoff();
                }
                Ok(Reply::Refused(Refusal { error, .. })) | Err(error) if error.is_passing() => {}
                Ok(Reply::Refused(refusal)) if has_stream => {
                    // The server may have forgotten no more than the position.
                    if position.last_event.take().is_none()
                        && self.diagnose(session, &refusal).await != SessionState::Alive
                    {
                        _ = timeout(TIME_TO_RENEW_UNASKED, self.renew(session)).await;
                    }
                }
                _ => return,
            }
            sleep(backoff.next_pause()).await;
        }
    }
}

/// A refusal's own JSON-RPC error is passed on whole, since a modern server names its versions in one.
fn error_answer(Refusal { status, body, error }: Refusal, id: &Id) -> Result<Arrival, UpstreamError> {
    let is_for_request =
        || FromServer::parse(&body).and_then(|answer| answer.id).is_some_and(|own| own.untyped() == id.untyped());
    let is_the_servers_word = match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS => false,
        StatusCode::BAD_REQUEST => true,
        _ => is_for_request(),
    };
    let answer = as_answer_to(id, &body).filter(|_| is_the_servers_word);
    answer.map(|line| Arrival::Answer(id.clone(), line)).ok_or(error)
}
