//! Why a server gave no answer, in words that name the cause and the fix.

use std::path::PathBuf;

use tr::tr;

use crate::gateway::MESSAGE_LIMIT;
use crate::gateway::oauth::SignInError;
use crate::trust::{NoCertificate, Untrusted};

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
    #[error("{}", tr!("The proxy {} gives no connection to the server: {}. Check the proxy, or name the server in NO_PROXY.", proxy, cause))]
    ProxyFailed { proxy: String, cause: String },
    #[error("{}", tr!("The connection broke before the answer was whole: {}. The request may have run.", _0))]
    Broken(String),
    #[error("{}", tr!("The server accepts no TLS version or cipher that mcpdesk offers, or wants a client certificate. Have it use TLS 1.3, or 1.2 with AES-GCM."))]
    OldTls,
    #[error(transparent)]
    NoAuthority(#[from] NoCertificate),
    #[error("{}", _0.explain(&tr!("To trust it, save the certificate of its issuer, or this very one, as a file, and add the parameter CA=FILE to the card. Adding it to this system's trusted certificates works too.")))]
    BadCertificate(Box<Untrusted>),
    #[error("{}", quoting(describe(*status, *retry_after), body))]
    Status { status: u16, retry_after: Option<u64>, body: String },
    #[error("{}", quoting(tr!("The server wants a sign-in (HTTP 401), and takes no key that this card has. Add the parameter OAUTH=1, then choose Sign in on the card or run mcpdesk login."), _0))]
    OffersSignIn(String),
    #[error("{}", tr!("The server answers HTTP {} and points to {}. If that is a sign-in page, a proxy before the server wants a key or a header that the card lacks. Otherwise write the final address on the card.", status, target))]
    Redirected { status: u16, target: String },
    #[error("{}", tr!("The server points to another site, {}, which the card is not for. If that is a sign-in page, the card lacks a key. Otherwise write the final address on the card.", _0))]
    OtherOrigin(String),
    #[error("{}", quoting(tr!("The address does not answer as an MCP server of this transport. Check the address and the transport."), _0))]
    WrongTransport(String),
    #[error("{}", tr!("The server compresses its answer with {}, which was not asked for. Have it use gzip.", _0))]
    Compressed(String),
    #[error("{}", quoting(tr!("The server's answer cannot be read."), _0))]
    Unreadable(String),
    #[error("{}", tr!("The server refused: {}", _0))]
    Refused(String),
    #[error(transparent)]
    SignIn(#[from] SignInError),
    #[error("{}", tr!("The server closed the connection before it answered."))]
    Closed,
    #[error("{}", tr!("A message is larger than the limit of {} MiB.", MESSAGE_LIMIT >> 20))]
    TooLarge,
}

fn describe(status: u16, retry_after: Option<u64>) -> String {
    match (status, retry_after) {
        (401 | 403, _) => tr!("The server refused the credentials (HTTP {}). Check the API key.", status),
        (404 | 405 | 406 | 410 | 415 | 501, _) => {
            tr!("The server answered HTTP {}. Check the address and the transport.", status)
        }
        (407, _) => tr!(
            "The proxy wants a user name and a password (HTTP 407). Put them in its address, or name the server in NO_PROXY."
        ),
        (429, Some(seconds)) => tr!("The server gets too many requests (HTTP 429). Try again in {} seconds.", seconds),
        (429, None) => tr!("The server gets too many requests (HTTP 429). Try again later."),
        (500.., _) => tr!(
            "The server, or a proxy before it, failed (HTTP {}). Try again later, or look at the server's log.",
            status
        ),
        _ => tr!("The server, or a proxy before it, refused the request (HTTP {}).", status),
    }
}

fn quoting(cause: String, quoted: &str) -> String {
    if quoted.is_empty() { cause } else { format!("{cause} {}", tr!("It said: {}", quoted)) }
}

/// Whether an answer with this status says that the same request may work later.
pub fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 409 | 429 | 500 | 502..)
}

impl UpstreamError {
    /// Without the server's own words, which may repeat a call's arguments.
    pub fn unquoted(&self) -> String {
        let mut bare = self.clone();
        match &mut bare {
            Self::Exited { last_words, .. } => last_words.clear(),
            Self::Status { body, .. }
            | Self::OffersSignIn(body)
            | Self::WrongTransport(body)
            | Self::Broken(body)
            | Self::Refused(body)
            | Self::Unreadable(body) => body.clear(),
            _ => {}
        }
        bare.to_string()
    }

    pub fn is_passing(&self) -> bool {
        match self {
            Self::Status { status, .. } => is_passing(*status),
            Self::Unreachable(_) | Self::ProxyFailed { .. } | Self::Broken(_) | Self::Closed => true,
            _ => false,
        }
    }
}
