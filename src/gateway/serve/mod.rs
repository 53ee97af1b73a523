//! Running the hub: behind standard input and output for one person, or for a front end that serves a company.

mod options;
mod presence;
mod stdio;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use derive_more::From;
pub use options::HttpOptions;
pub use presence::Presence;
pub use stdio::serve_stdio;
use tokio::sync::mpsc::UnboundedSender;

use super::hub::{Policy, Setup, SharedHub};
use super::{Confinement, Question, wire};
use crate::i18n::Language;
use crate::machine::Machine;
use crate::secrets::Vault;
use crate::store::{CallLog, Store, StoreError};

pub struct Gateway {
    pub store: Store,
    pub machine: Machine,
    pub vault: Arc<dyn Vault>,
    pub capacity: Capacity,
    pub language: Language,
}

#[derive(Clone, Copy)]
pub struct Capacity {
    pub most_processes: usize,
    pub idle: Duration,
}

pub enum Served {
    /// The person at this computer, in one project. `window` takes questions for them, where there is a desktop.
    Person {
        project: PathBuf,
        window: Option<UnboundedSender<(wire::Id, Option<Question>)>>,
    },
    Company {
        confinement: Option<Confinement>,
    },
}

#[derive(Debug, From)]
pub enum GatewayError {
    Running,
    #[from]
    Store(StoreError),
    #[from]
    System(std::io::Error),
}

impl Gateway {
    /// Blocks until `front` has ended.
    pub fn run<F: Future<Output = Result<(), GatewayError>> + Send + 'static>(
        self,
        served: Served,
        front: impl FnOnce(SharedHub) -> F,
    ) -> Result<(), GatewayError> {
        let Self {
            store,
            machine: Machine { environment, .. },
            vault,
            capacity: Capacity { most_processes, idle },
            language,
        } = self;
        let is_company = matches!(served, Served::Company { .. });
        let (project, window, confinement) = match served {
            Served::Person { project, window } => (Some(project), window, None),
            Served::Company { confinement } => (None, None, confinement),
        };
        let calls = CallLog::beside(store.path())?;
        let policy = Policy::new(store, project, language)?;
        let setup = Setup { environment, vault, is_company, language, most_processes, idle, confinement, window };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let hub = runtime.block_on(async { SharedHub::start(policy, calls, setup) });
        // It is a task, since waking the future of `block_on` itself costs a system call for each message.
        let outcome = runtime.block_on(runtime.spawn(front(hub))).map_err(std::io::Error::from);
        runtime.shutdown_background();
        outcome?
    }
}
