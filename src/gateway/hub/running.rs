//! The task of one link: it starts the server, greets it, and passes lines until either side ends.

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::adapter::{Adapter, Step};
use super::links::Report;
use super::{Abilities, Setup};
use crate::card::{Connection, Timeout, VariableName};
use crate::gateway::client::{Fault, McpClient};
use crate::gateway::log::ServerOutput;
use crate::gateway::upstream::{Upstream, UpstreamError};
use crate::gateway::{Confinement, Outgoing, ProbeError};
use crate::i18n::Localize;
use crate::secrets::{Content, Endpoint, Host, Redactor, resolve};

#[derive(Clone)]
pub struct Start {
    pub connection: Connection,
    pub timeout: Timeout,
    /// Whose sign-in a company's gateway uses, unless it is the host's own.
    pub user: Option<String>,
    pub is_shared: bool,
    pub abilities: Abilities,
    pub confinement: Option<Confinement>,
    /// The variables that hold other cards' keys.
    pub withheld: Vec<VariableName>,
    pub setup: Arc<Setup>,
}

pub async fn run(start: Start, mut outgoing: UnboundedReceiver<Outgoing>, report: impl Fn(Report)) {
    let mut client = None;
    // A short timeout for calls must not fail a server that is slow to start.
    let time_to_start = start.timeout.duration().max(Timeout::default().duration());
    let outcome = tokio::select! {
        outcome = tokio::time::timeout(time_to_start, handshake(&start, &mut client)) => Some(outcome.unwrap_or_else(|_| Err(ProbeError::TimedOut(time_to_start).localize(start.setup.language)))),
        // Nothing is sent before the server is ready, so this is the end of the link.
        _ = outgoing.recv() => None,
    };
    match (outcome, &mut client) {
        (Some(Ok((about, redactor))), Some(client)) => {
            let instructions = about["instructions"].as_str().map(|text| redactor.clear_text(text, Content::Data));
            let mut adapter = Adapter::new(about, client.meta.clone(), start.abilities.modern, start.is_shared);
            report(Report::Ready { redactor, instructions });
            let is_remote = matches!(start.connection, Connection::Remote(_));
            pump(&mut adapter, client, is_remote, outgoing, &report).await;
        }
        (Some(Err(cause)), _) => report(Report::NotStarted(cause)),
        _ => {}
    }
    if let Some(client) = client {
        client.server.close().await;
    }
}

/// The server is kept in `client`, so that it is closed in good order however this ends. Errors are cleared of secrets.
async fn handshake(start: &Start, client: &mut Option<McpClient>) -> Result<(Value, Redactor), String> {
    let language = start.setup.language;
    let mut prefers_modern = start.abilities.modern;
    loop {
        let Start { connection, user, setup, withheld, .. } = start.clone();
        let needs_keyring = !connection.secrets().is_empty();
        let fill = move || {
            let host = if setup.is_company { Host::Gateway { user: user.as_deref() } } else { Host::OwnComputer };
            resolve(&connection, &setup.environment.without(&withheld), &setup.vault, host)
        };
        let resolved = if needs_keyring {
            tokio::task::spawn_blocking(fill).await.map_err(|error| error.to_string())?
        } else {
            fill()
        };
        let (mut endpoint, redactor) = resolved.map_err(|error| error.localize(language))?;
        if let (Endpoint::Process(process), Some(confinement)) = (&mut endpoint, &start.confinement) {
            process.launcher = confinement.launcher();
        }
        let server = Upstream::start(endpoint, &redactor, ServerOutput::Logged(language))
            .map_err(|error| redactor.clear(&error.localize(language)))?;
        match client.insert(McpClient::new(server)).handshake(prefers_modern, &start.abilities.capabilities()).await {
            // Some older servers exit on a request that they do not know.
            Err(Fault::Lost(UpstreamError::Exited { .. })) if prefers_modern => prefers_modern = false,
            Err(fault) => return Err(redactor.clear(&fault.localize(language))),
            Ok(about) => return Ok((about, redactor)),
        }
    }
}

async fn pump(
    adapter: &mut Adapter,
    McpClient { server, meta, .. }: &mut McpClient,
    is_remote: bool,
    mut outgoing: UnboundedReceiver<Outgoing>,
    report: &impl Fn(Report),
) {
    loop {
        for step in adapter.steps.drain(..) {
            let must_greet_again = is_remote && step.shows_other_era(meta.is_some());
            match step {
                Step::ToRelay(line) => report(Report::Message(line)),
                Step::ToServer(message) => server.send(message),
                Step::Failed(id, error) => report(Report::Failed(id, error)),
                Step::Lost(error) => return report(Report::Lost(error)),
            }
            if must_greet_again {
                return report(Report::Lost(UpstreamError::Closed));
            }
        }
        let wake = adapter.wake();
        tokio::select! {
            message = outgoing.recv() => match message {
                Some(message) => adapter.send(message),
                None => return,
            },
            event = server.next() => adapter.receive(event, Instant::now()),
            () = tokio::time::sleep_until(wake.unwrap_or_else(Instant::now).into()), if wake.is_some() => {
                adapter.listen_again(Instant::now());
            }
        }
    }
}
