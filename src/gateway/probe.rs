//! Connecting to a server once, as a client, to learn who it is and what tools it has.

use std::error::Error;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::oneshot;
use tr::tr;

use super::client::{Client, Fault, server_info};
use super::paging::{NEXT_CURSOR, Paging};
use super::upstream::Upstream;
use super::wire;
use crate::card::tools::{Tool, digest};
use crate::secrets::{Content, Endpoint, Redactor};

const LONGEST_DESCRIPTION: usize = 4000;

#[derive(Clone, Debug)]
pub struct Probe {
    pub server: String,
    pub protocol: String,
    pub elapsed: Duration,
    pub tools: Vec<Tool>,
}

impl Probe {
    pub fn summary(&self) -> String {
        let tools = self.tools.iter().filter(|tool| tool.is_offered()).count();
        tr!(
            "Connected to {} in {} ms. Protocol {}; tools: {}.",
            self.server,
            self.elapsed.as_millis(),
            self.protocol,
            tools
        )
    }
}

/// Cleared of secrets.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ProbeError {
    #[error("{0}")]
    Failed(String),
    #[error("{}", tr!("The server did not answer within the timeout of {} ms.", _0.as_millis()))]
    TimedOut(Duration),
    #[error("{}", tr!("The test was cancelled."))]
    Cancelled,
}

/// Blocks until the server is gone again. Dropping the other end of `cancel` cancels.
pub fn probe(
    endpoint: Endpoint,
    redactor: &Redactor,
    patience: Duration,
    cancel: oneshot::Receiver<()>,
) -> Result<Probe, ProbeError> {
    let failed = |cause: &dyn ToString| ProbeError::Failed(redactor.clear(&cause.to_string()));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| failed(&error))?;
    let outcome = runtime.block_on(async {
        let started = Instant::now();
        let server = Upstream::start(endpoint, redactor, |_| {}).map_err(|error| failed(&error))?;
        let mut client = Client::new(server);
        let outcome = tokio::select! {
            found = explore(&mut client, redactor, started) => found.map_err(|fault| failed(&fault)),
            () = tokio::time::sleep(patience) => Err(ProbeError::TimedOut(patience)),
            _ = cancel => Err(ProbeError::Cancelled),
        };
        client.server.close().await;
        outcome
    });
    runtime.shutdown_background();
    outcome
}

async fn explore(client: &mut Client, redactor: &Redactor, started: Instant) -> Result<Probe, Box<dyn Error>> {
    let about = client.greet(false, &json!({})).await?;
    let (mut tools, mut params, mut paging) = (Vec::new(), json!({}), Paging::default());
    loop {
        let page = match client.request(wire::LIST_TOOLS, params).await {
            Err(Fault::Refused(_)) if about["capabilities"]["tools"].is_null() => break,
            page => page?,
        };
        tools
            .extend(page["tools"].as_array().into_iter().flatten().filter_map(|definition| tool(definition, redactor)));
        let Some(cursor) = paging.turn(page.get(NEXT_CURSOR).cloned(), tools.len())? else { break };
        params = json!({ "cursor": cursor });
    }
    let server = ["name", "version"].map(|key| server_info(&about)[key].as_str().unwrap_or_default()).join(" ");
    let protocol =
        if client.meta.is_some() { wire::MODERN } else { about["protocolVersion"].as_str().unwrap_or(wire::LEGACY[0]) };
    let [server, protocol] = [server.trim(), protocol].map(|text| redactor.clear_text(text, Content::Data));
    Ok(Probe { server, protocol, elapsed: started.elapsed(), tools })
}

fn tool(definition: &Value, redactor: &Redactor) -> Option<Tool> {
    let description = redactor.clear_text(definition["description"].as_str().unwrap_or_default(), Content::Data);
    Some(Tool {
        name: redactor.clear_text(definition["name"].as_str()?, Content::Data),
        description: description.chars().take(LONGEST_DESCRIPTION).collect(),
        read_only: definition["annotations"]["readOnlyHint"] == true,
        destructive: definition["annotations"]["destructiveHint"] == true,
        digest: digest(definition.clone()),
        ..Tool::default()
    })
}
