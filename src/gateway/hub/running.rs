//! The task of one link: it starts the server, greets it, and passes lines until either side ends.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::adapter::{Adapter, Step};
use super::links::Report;
use super::{Abilities, Setup};
use crate::card::Connection;
use crate::gateway::client::{Client, Fault};
use crate::gateway::log::log;
use crate::gateway::upstream::{Event, Upstream, UpstreamError};
use crate::gateway::{Confinement, Outgoing, ProbeError};
use crate::secrets::{Endpoint, Redactor, resolve};

const TIME_TO_START: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Start {
    pub connection: Connection,
    /// Whose sign-in to use, where it is not this computer's own.
    pub user: Option<String>,
    pub is_shared: bool,
    pub abilities: Abilities,
    pub confinement: Option<Confinement>,
    pub setup: Arc<Setup>,
}

pub async fn run(start: Start, mut outgoing: UnboundedReceiver<Outgoing>, report: impl Fn(Report)) {
    let mut client = None;
    let greeted = tokio::select! {
        greeted = tokio::time::timeout(TIME_TO_START, greet(&start, &mut client)) => Some(greeted.unwrap_or_else(|_| Err(ProbeError::TimedOut(TIME_TO_START).to_string()))),
        // Nothing is sent before the server is ready, so this is the end of the link.
        _ = outgoing.recv() => None,
    };
    match (greeted, &mut client) {
        (Some(Ok((about, redactor))), Some(client)) => {
            let mut adapter = Adapter::new(about, client.meta.clone(), start.abilities.modern, start.is_shared);
            report(Report::Ready(redactor));
            pump(&mut adapter, &mut client.server, outgoing, &report).await;
        }
        (Some(Err(cause)), _) => report(Report::NotStarted(cause)),
        _ => {}
    }
    if let Some(client) = client {
        client.server.close().await;
    }
}

/// The server is kept in `client`, so that it is closed in good order however this ends. Errors are cleared of secrets.
async fn greet(start: &Start, client: &mut Option<Client>) -> Result<(Value, Redactor), String> {
    let mut prefers_modern = start.abilities.modern;
    loop {
        let Start { connection, user, setup, .. } = start.clone();
        let needs_keyring = !connection.secrets().is_empty();
        let fill = move || resolve(&connection, &setup.environment, &setup.vault, user.as_deref());
        let resolved = if needs_keyring {
            tokio::task::spawn_blocking(fill).await.map_err(|error| error.to_string())?
        } else {
            fill()
        };
        let (mut endpoint, redactor) = resolved.map_err(|error| error.to_string())?;
        if let (Endpoint::Process(process), Some(confinement)) = (&mut endpoint, &start.confinement) {
            process.launcher = confinement.launcher();
        }
        let server = Upstream::start(endpoint, &redactor, log).map_err(|error| redactor.clear(&error.to_string()))?;
        match client.insert(Client::new(server)).greet(prefers_modern, &start.abilities.capabilities()).await {
            // Some older servers exit on a request that they do not know.
            Err(Fault::Lost(UpstreamError::Exited { .. })) if prefers_modern => prefers_modern = false,
            Err(fault) => return Err(redactor.clear(&fault.to_string())),
            Ok(about) => return Ok((about, redactor)),
        }
    }
}

async fn pump(
    adapter: &mut Adapter,
    server: &mut Upstream,
    mut outgoing: UnboundedReceiver<Outgoing>,
    report: &impl Fn(Report),
) {
    loop {
        for step in adapter.steps.drain(..) {
            match step {
                Step::ToRelay(line) => report(Report::Message(line)),
                Step::ToServer(message) => server.send(message),
            }
        }
        tokio::select! {
            message = outgoing.recv() => match message {
                Some(message) => adapter.send(message),
                None => return,
            },
            event = server.next() => match event {
                Event::Message(line) => adapter.receive(line),
                Event::Failed(id, error) => report(Report::Failed(adapter.failed(id), error)),
                Event::Lost(error) => return report(Report::Lost(error)),
            },
        }
    }
}
