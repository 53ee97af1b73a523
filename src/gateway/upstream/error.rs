//! Why a server gave no answer.

use std::path::PathBuf;

use derive_more::From;

use crate::gateway::oauth::SignInError;
use crate::trust::{NoCertificate, Untrusted};

/// These may quote the server, so they pass the redactor before anyone sees them.
#[derive(Clone, Debug, PartialEq, From)]
pub enum UpstreamError {
    CommandNotFound(String),
    NoWorkingFolder(PathBuf),
    NotStarted(String),
    Exited {
        status: String,
        stderr_tail: Vec<String>,
    },
    BadHeader(String),
    Unreachable(String),
    ProxyFailed {
        proxy: String,
        cause: String,
    },
    Broken(String),
    OldTls,
    #[from]
    NoAuthority(NoCertificate),
    BadCertificate(Box<Untrusted>),
    Status {
        status: u16,
        retry_after: Option<u64>,
        body: String,
    },
    OffersSignIn(String),
    Redirected {
        status: u16,
        target: String,
    },
    OtherOrigin(String),
    WrongTransport(String),
    Compressed(String),
    Unreadable(String),
    Refused(String),
    #[from]
    SignIn(SignInError),
    Closed,
    TooLarge,
}

/// Whether an answer with this status says that the same request may work later.
pub fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 409 | 429 | 500 | 502..)
}

impl UpstreamError {
    /// Without the server's own words, which may repeat a call's arguments.
    pub fn unquoted(&self) -> Self {
        let mut bare = self.clone();
        match &mut bare {
            Self::Exited { stderr_tail, .. } => stderr_tail.clear(),
            Self::Status { body, .. }
            | Self::OffersSignIn(body)
            | Self::WrongTransport(body)
            | Self::Broken(body)
            | Self::Refused(body)
            | Self::Unreadable(body) => body.clear(),
            _ => {}
        }
        bare
    }

    pub fn is_passing(&self) -> bool {
        match self {
            Self::Status { status, .. } => is_passing(*status),
            Self::Unreachable(_) | Self::ProxyFailed { .. } | Self::Broken(_) | Self::Closed => true,
            _ => false,
        }
    }
}
