//! The connection to a server, the same to its user on all three transports.

mod legacy_sse;
mod process;
mod streamable;
pub(super) mod web;

use std::path::PathBuf;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tr::tr;

use super::MESSAGE_LIMIT;
use super::oauth::SignInError;
use super::wire::Id;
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
    /// With its method.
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
            ..Self::plain(super::wire::request(id, method, params))
        }
    }
}

pub enum Event {
    Message(String),
    /// This request will get no answer; the connection goes on.
    Failed(Id, UpstreamError),
    Lost(UpstreamError),
}

/// These may quote the server, so they pass the redactor before anyone sees them.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum UpstreamError {
    #[error("{}", tr!("The command {} was not found. Install it, or write its full path.", _0))]
    CommandNotFound(String),
    #[error("{}", tr!("The working folder {} does not exist. Correct the CWD parameter.", _0.display()))]
    NoWorkingFolder(PathBuf),
    #[error("{}", tr!("The server could not be started: {}", _0))]
    NotStarted(String),
    #[error("{}{}", tr!("The server stopped ({}).", status), last_words.iter().map(|line| format!("\n{line}")).collect::<String>())]
    Exited { status: String, last_words: Vec<String> },
    #[error("{}", tr!("The value of the header {} cannot be sent. Remove line breaks from it.", _0))]
    BadHeader(String),
    #[error("{}", tr!("The server cannot be reached: {}. Check the address and the network.", _0))]
    Unreachable(String),
    #[error("{}", tr!("The server's certificate is not trusted: {}. Add its issuer to this system's trusted certificates.", _0))]
    BadCertificate(String),
    #[error("{} {body}", tr!("The server refused the credentials (HTTP {}). Check the API key.", status))]
    Unauthorized { status: u16, body: String },
    #[error("{} {body}", tr!("The server answered HTTP {}. Check the address and the transport.", status))]
    Status { status: u16, body: String },
    #[error("{}", tr!("The server points to another site, which the card's key is not for. Write the final address on the card."))]
    OtherOrigin,
    #[error("{}", tr!("The address does not answer as an MCP server of this transport. Check the address and the transport."))]
    WrongTransport,
    #[error(transparent)]
    SignIn(#[from] SignInError),
    #[error("{}", tr!("The server closed the connection before it answered."))]
    Closed,
    #[error("{}", tr!("A message is larger than the limit of {} MiB.", MESSAGE_LIMIT >> 20))]
    TooLarge,
}

impl UpstreamError {
    /// Without the server's own words, which may repeat a call's arguments.
    pub fn unquoted(&self) -> String {
        let bare = match self.clone() {
            Self::Exited { status, .. } => Self::Exited { status, last_words: Vec::new() },
            Self::Unauthorized { status, .. } => Self::Unauthorized { status, body: String::new() },
            Self::Status { status, .. } => Self::Status { status, body: String::new() },
            other => other,
        };
        bare.to_string().trim_end().to_owned()
    }
}

/// A transport's ends of the channels.
struct Link {
    outgoing: mpsc::UnboundedReceiver<Outgoing>,
    events: mpsc::Sender<Event>,
    stop: oneshot::Receiver<()>,
}

pub struct Upstream {
    outgoing: mpsc::UnboundedSender<Outgoing>,
    events: mpsc::Receiver<Event>,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Upstream {
    /// `log` gets each line of a process's standard error, cleared of secrets.
    pub fn start(endpoint: Endpoint, redactor: &Redactor, log: fn(&str)) -> Result<Self, UpstreamError> {
        let (outgoing, unsent) = mpsc::unbounded_channel();
        let (happened, events) = mpsc::channel(BACKLOG);
        let (stop, stopped) = oneshot::channel();
        let link = Link { outgoing: unsent, events: happened, stop: stopped };
        let task = match endpoint {
            Endpoint::Process(process) => tokio::spawn(process::start(&process, redactor.clone(), log, link)?),
            Endpoint::Remote(remote) if remote.legacy_sse => {
                tokio::spawn(legacy_sse::run(web::Web::new(remote, redactor)?, link))
            }
            Endpoint::Remote(remote) => tokio::spawn(streamable::run(web::Web::new(remote, redactor)?, link)),
        };
        Ok(Self { outgoing, events, stop, task })
    }

    /// A transport that has ended says so through [`Upstream::next`].
    pub fn send(&self, message: Outgoing) {
        _ = self.outgoing.send(message);
    }

    pub async fn next(&mut self) -> Event {
        self.events.recv().await.unwrap_or(Event::Lost(UpstreamError::Closed))
    }

    /// Returns when the process and all that it started are gone, or the session is ended.
    pub async fn close(self) {
        drop((self.outgoing, self.events, self.stop));
        _ = self.task.await;
    }
}
