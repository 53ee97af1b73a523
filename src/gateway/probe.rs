//! Connecting to a server once, as a client, to learn who it is and what tools it has.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use derive_more::From;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::client::{Fault, McpClient, server_info};
use super::log::ServerOutput;
use super::paging::Paging;
use super::upstream::{Upstream, UpstreamError};
use super::wire::{self, Object};
use crate::card::schema::arguments_in;
use crate::card::tools::{Tool, digest};
use crate::json::lossy_value;
use crate::secrets::{Content, Endpoint, Redacted, Redactor, ResolveError};

const LONGEST_DESCRIPTION: usize = 4000;

#[derive(Clone, Debug)]
pub struct Probe {
    pub server: String,
    pub protocol: String,
    pub elapsed: Duration,
    pub tools: Vec<Tool>,
}

#[derive(Debug, From)]
pub enum ProbeError {
    #[from]
    Resolve(ResolveError),
    #[from]
    System(std::io::Error),
    Server(Redacted<Fault>),
    TimedOut(Duration),
    Cancelled,
}

/// Blocks until the server is gone again. Dropping the other end of `cancel` cancels.
/// With `in_both_eras` it connects a second time, since a server may define a tool differently for a modern assistant.
pub fn probe(
    endpoint: Endpoint,
    redactor: &Redactor,
    timeout: Duration,
    in_both_eras: bool,
    mut cancel: oneshot::Receiver<()>,
) -> Result<Probe, ProbeError> {
    let failed = |fault| ProbeError::Server(Redacted::new(fault, redactor));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut connect = async |prefers_modern| {
        let started = Instant::now();
        let server = Upstream::start(endpoint.clone(), redactor, ServerOutput::Dropped)
            .map_err(|error| failed(Fault::Lost(error)))?;
        let mut client = McpClient::new(server);
        let outcome = tokio::select! {
            found = explore(&mut client, prefers_modern, redactor, started) => found.map_err(failed),
            () = tokio::time::sleep(timeout) => Err(ProbeError::TimedOut(timeout)),
            _ = &mut cancel => Err(ProbeError::Cancelled),
        };
        client.server.close().await;
        outcome
    };
    let outcome = runtime.block_on(async {
        let mut found = connect(false).await?;
        if in_both_eras && found.protocol != wire::MODERN {
            match connect(true).await {
                Ok(modern) if modern.protocol == wire::MODERN => add_modern_digests(&mut found.tools, &modern.tools),
                Err(ProbeError::Cancelled) => return Err(ProbeError::Cancelled),
                // Some older servers exit on a request that they do not know.
                Ok(_) | Err(_) => {}
            }
        }
        Ok(found)
    });
    runtime.shutdown_background();
    outcome
}

async fn explore(
    client: &mut McpClient,
    prefers_modern: bool,
    redactor: &Redactor,
    started: Instant,
) -> Result<Probe, Fault> {
    let about = client.handshake(prefers_modern, &json!({})).await?;
    let (mut tools, mut params, mut paging) = (Vec::new(), json!({}), Paging::default());
    loop {
        let written = match client.request(wire::LIST_TOOLS, params).await {
            Err(Fault::Request(UpstreamError::Refused(_)))
                if about["capabilities"]["tools"].is_null() || paging.may_have_ended() =>
            {
                break;
            }
            written => written?,
        };
        let mut page = Object::parse(&written).unwrap_or_default();
        paging.turn(&mut page)?;
        let definitions: Vec<&RawValue> = page.get("tools").unwrap_or_default();
        tools.extend(definitions.into_iter().filter_map(|definition| tool(definition.get(), redactor)));
        let Some(cursor) = &paging.cursor else { break };
        params = json!({ "cursor": cursor });
    }
    let server = ["name", "version"].map(|key| server_info(&about)[key].as_str().unwrap_or_default()).join(" ");
    let protocol =
        if client.meta.is_some() { wire::MODERN } else { about["protocolVersion"].as_str().unwrap_or(wire::LEGACY[0]) };
    let [server, protocol] = [server.trim(), protocol].map(|text| redactor.clear_text(text, Content::Data));
    Ok(Probe { server, protocol, elapsed: started.elapsed(), tools })
}

fn tool(written: &str, redactor: &Redactor) -> Option<Tool> {
    let definition = lossy_value(written);
    let description = redactor.clear_text(definition["description"].as_str().unwrap_or_default(), Content::Data);
    Some(Tool {
        name: redactor.clear_text(definition["name"].as_str()?, Content::Data),
        description: description.chars().take(LONGEST_DESCRIPTION).collect(),
        read_only: definition["annotations"]["readOnlyHint"] == true,
        destructive: definition["annotations"]["destructiveHint"] == true,
        digest: digest(written),
        arguments: arguments_in(&lossy_value(&redactor.clear_text(written, Content::Data))["inputSchema"]),
        ..Tool::default()
    })
}

/// Only where the modern definition says what the administrator is shown.
fn add_modern_digests(tools: &mut [Tool], modern: &[Tool]) {
    let by_name: HashMap<_, _> = modern.iter().map(|tool| (&tool.name, tool)).collect();
    for tool in tools {
        let twin = by_name.get(&tool.name).filter(|twin| {
            twin.description == tool.description
                && (twin.read_only, twin.destructive) == (tool.read_only, tool.destructive)
        });
        tool.modern_digest = twin.map(|twin| twin.digest.clone()).filter(|digest| *digest != tool.digest);
    }
}
