//! `mcpdesk serve`: the hub behind standard input and output for one person, or behind HTTP for a company.

mod gate;
mod http;
mod listener;
mod presence;
mod stdio;
mod streams;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use listener::{HttpOptions, serve_http};
pub use presence::Presence;
pub use stdio::serve_stdio;
use tr::tr;

use super::hub::{Policy, Setup, SharedHub};
use super::{Confinement, Question, wire};
use crate::machine::Machine;
use crate::secrets::Vault;
use crate::store::{CallLog, Store, StoreError};

pub struct Serve {
    pub store: Store,
    pub machine: Machine,
    pub vault: Arc<dyn Vault>,
    pub most_processes: usize,
    pub idle: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("{}", tr!("Tokens would cross the network unencrypted. Give a certificate and its key, or say that a proxy ends TLS."))]
    Unencrypted,
    #[error("{}", tr!("Behind a proxy, the gateway must know the host name that users call it by. Give that too."))]
    NoHostName,
    #[error("{}", tr!("The certificate or its key cannot be used: {}. Both must be in PEM form, and belong together.", _0))]
    Certificate(String),
    #[error("{}", tr!("Nothing can listen on {}: {}. Choose another address or port.", _0, _1))]
    Address(String, std::io::Error),
    #[error("{}", tr!("A gateway is already running on this database. Stop it first."))]
    Running,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    System(#[from] std::io::Error),
}

type Window = tokio::sync::mpsc::UnboundedSender<(wire::Id, Option<Question>)>;

impl Serve {
    /// With a `project` it serves one person there, and without one a company.
    fn run<F: Future<Output = Result<(), ServeError>> + Send + 'static>(
        self,
        project: Option<PathBuf>,
        window: Option<Window>,
        confinement: Option<Confinement>,
        front: impl FnOnce(SharedHub) -> F,
    ) -> Result<(), ServeError> {
        let Self { store, machine: Machine { environment, .. }, vault, most_processes, idle } = self;
        let (calls, is_company) = (CallLog::beside(store.path())?, project.is_none());
        let policy = Policy::new(store, project)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let hub = runtime.block_on(async {
            SharedHub::start(
                policy,
                calls,
                Setup { environment, vault, is_company, most_processes, idle, confinement, window },
            )
        });
        // A task, since waking the future of `block_on` itself costs a system call.
        let outcome = runtime.block_on(runtime.spawn(front(hub))).map_err(std::io::Error::from);
        runtime.shutdown_background();
        super::log::drain();
        outcome?
    }
}
