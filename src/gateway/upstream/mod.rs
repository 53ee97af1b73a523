//! The connection to a server, the same to its user on all three transports.

mod error;
mod handshake;
mod ids;
mod legacy_sse;
mod process;
mod reading;
mod session;
mod streamable;
pub(super) mod web;

pub use error::UpstreamError;
use ids::Ids;
use reading::Arrival;
pub use session::speaks_of_session;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use super::Explanation;
use super::log::{ServerOutput, log};
use super::wire::{self, Id};
use crate::i18n::Localize;
use crate::secrets::{Endpoint, Redactor};

/// A server that floods is made to wait once this many messages are unread.
const BACKLOG: usize = 16;

#[derive(Clone)]
pub struct Outgoing {
    pub line: String,
    /// Arguments that a modern HTTP server wants repeated.
    pub headers: Vec<(String, String)>,
    pub purpose: Purpose,
}

/// Spares a gateway from reading the line again.
#[derive(Clone)]
pub enum Purpose {
    /// It has this id and this method.
    Request(Id, String),
    Cancel(Id),
    Other,
}

impl Outgoing {
    pub fn plain(line: String) -> Self {
        Self { line, headers: Vec::new(), purpose: Purpose::Other }
    }

    pub fn request(id: &Id, method: &str, params: &impl serde::Serialize) -> Self {
        Self {
            purpose: Purpose::Request(id.clone(), method.to_owned()),
            ..Self::plain(wire::request(id, method, params))
        }
    }

    pub fn cancellation(id: &Id, reason: &str) -> Self {
        Self { purpose: Purpose::Cancel(id.clone()), ..Self::plain(wire::cancellation(id, reason)) }
    }
}

/// Each line is valid JSON-RPC, and each id is as its sender wrote it.
pub enum Event {
    Answer(Id, String),
    /// A request or a notification of the server's.
    Message(String),
    /// This request will get no answer; the connection goes on.
    Failed(Id, UpstreamError),
    Lost(UpstreamError),
}

/// A transport's ends of the channels.
struct Channels {
    outgoing: mpsc::UnboundedReceiver<Outgoing>,
    arrivals: mpsc::Sender<Arrival>,
    stop: oneshot::Receiver<()>,
}

pub struct Upstream {
    outgoing: mpsc::UnboundedSender<Outgoing>,
    arrivals: mpsc::Receiver<Arrival>,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
    ids: Ids,
    redactor: Redactor,
    output: ServerOutput,
}

impl Upstream {
    pub fn start(endpoint: Endpoint, redactor: &Redactor, output: ServerOutput) -> Result<Self, UpstreamError> {
        let (outgoing, unsent) = mpsc::unbounded_channel();
        let (arrived, arrivals) = mpsc::channel(BACKLOG);
        let (stop, stopped) = oneshot::channel();
        let channels = Channels { outgoing: unsent, arrivals: arrived, stop: stopped };
        let task = match endpoint {
            Endpoint::Process(process) => tokio::spawn(process::start(&process, redactor.clone(), output, channels)?),
            Endpoint::Remote(remote) if remote.legacy_sse => {
                tokio::spawn(legacy_sse::run(web::Web::new(remote, redactor)?, channels))
            }
            Endpoint::Remote(remote) => tokio::spawn(streamable::run(web::Web::new(remote, redactor)?, channels)),
        };
        Ok(Self { outgoing, arrivals, stop, task, ids: Ids::default(), redactor: redactor.clone(), output })
    }

    /// A transport that has ended says so through [`Upstream::next`].
    pub fn send(&mut self, message: Outgoing) {
        _ = self.outgoing.send(self.ids.outgoing(message));
    }

    /// An answer that is late, or to nothing that was asked, is passed over.
    pub async fn next(&mut self) -> Event {
        loop {
            match self.arrivals.recv().await.unwrap_or(Arrival::Lost(UpstreamError::Closed)) {
                Arrival::Answer(written, line) => match self.ids.close(&written) {
                    Some(id) if id == written => return Event::Answer(id, line),
                    Some(id) => return Event::Answer(id.clone(), wire::with_member(&line, "id", &id)),
                    None => {}
                },
                Arrival::Failed(sent, error) => {
                    if let Some(id) = self.ids.close(&sent) {
                        return Event::Failed(id, error);
                    }
                }
                Arrival::Message(line) => return Event::Message(line),
                Arrival::Noise(text) => {
                    if let ServerOutput::Logged(language) = self.output {
                        log(&Explanation::NotAMessage(reading::quote(&text, &self.redactor)).localize(language));
                    }
                }
                Arrival::Lost(error) => return Event::Lost(error),
            }
        }
    }

    /// Returns when the process and all that it started are gone, or the session is ended.
    pub async fn close(self) {
        drop((self.outgoing, self.arrivals, self.stop));
        _ = self.task.await;
    }
}
