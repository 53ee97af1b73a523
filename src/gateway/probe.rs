//! Connecting to a server once, as a client, to learn who it is and what tools it has.

use std::time::{Duration, Instant};

use base64::Engine;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;
use tr::tr;

use super::Outgoing;
use super::catalog::{MOST_TOOLS, TooManyTools};
use super::upstream::{Event, Upstream, UpstreamError};
use super::wire::{self, FromServer, Id};
use crate::card::tools::Tool;
use crate::secrets::{Endpoint, Redactor};

const LEGACY: &str = "2025-11-25";
const MODERN: &str = "2026-07-28";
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

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("{}", tr!("The server refused: {}", _0))]
    Refused(String),
    #[error(transparent)]
    Request(UpstreamError),
    #[error(transparent)]
    Lost(UpstreamError),
    #[error(transparent)]
    TooMany(TooManyTools),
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
        let mut client = Client { server, last_id: 0, meta: None, redactor };
        let outcome = tokio::select! {
            found = client.explore(started) => found.map_err(|fault| failed(&fault)),
            () = tokio::time::sleep(patience) => Err(ProbeError::TimedOut(patience)),
            _ = cancel => Err(ProbeError::Cancelled),
        };
        client.server.close().await;
        outcome
    });
    runtime.shutdown_background();
    outcome
}

struct Client<'a> {
    server: Upstream,
    last_id: i64,
    /// What each request carries once the server has turned out to be modern.
    meta: Option<Value>,
    redactor: &'a Redactor,
}

impl Client<'_> {
    async fn explore(&mut self, started: Instant) -> Result<Probe, Fault> {
        let us = json!({ "name": "mcpdesk", "version": env!("CARGO_PKG_VERSION") });
        // The handshake first: some older servers stop answering after a request that they do not know.
        let (about, protocol) = match self
            .request(wire::INITIALIZE, json!({ "protocolVersion": LEGACY, "capabilities": {}, "clientInfo": us }))
            .await
        {
            Ok(about) => {
                self.server.send(Outgoing::plain(json!({ "jsonrpc": "2.0", "method": wire::INITIALIZED }).to_string()));
                (about.clone(), about["protocolVersion"].as_str().unwrap_or(LEGACY).to_owned())
            }
            Err(refusal @ (Fault::Refused(_) | Fault::Request(UpstreamError::Status { .. }))) => {
                self.meta = Some(
                    json!({ wire::META_VERSION: MODERN, wire::META_CAPABILITIES: {}, "io.modelcontextprotocol/clientInfo": us }),
                );
                (self.request("server/discover", json!({})).await.map_err(|_| refusal)?, MODERN.to_owned())
            }
            Err(fault) => return Err(fault),
        };
        let tools = match self.tools().await {
            Err(Fault::Refused(_)) if about["capabilities"]["tools"].is_null() => Vec::new(),
            tools => tools?,
        };
        let info = about.get("serverInfo").unwrap_or(&about["_meta"]["io.modelcontextprotocol/serverInfo"]);
        let server = ["name", "version"].map(|key| info[key].as_str().unwrap_or_default()).join(" ");
        Ok(Probe { server: server.trim().to_owned(), protocol, elapsed: started.elapsed(), tools })
    }

    async fn tools(&mut self) -> Result<Vec<Tool>, Fault> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        for _ in 0..MOST_TOOLS {
            let page = self.request(wire::LIST_TOOLS, params).await?;
            tools.extend(page["tools"].as_array().into_iter().flatten().filter_map(tool));
            match page.get("nextCursor").filter(|cursor| !cursor.is_null()) {
                _ if tools.len() > MOST_TOOLS => break,
                Some(cursor) => params = json!({ "cursor": cursor }),
                None => return Ok(tools),
            }
        }
        Err(Fault::TooMany(TooManyTools))
    }

    /// The result, cleared of secrets, since all of it will be shown.
    async fn request(&mut self, method: &str, mut params: Value) -> Result<Value, Fault> {
        self.last_id += 1;
        let id = Id::Number(self.last_id);
        self.meta.iter().for_each(|meta| params["_meta"] = meta.clone());
        self.server.send(Outgoing::plain(wire::request(&id, method, &params)));
        loop {
            let line = match self.server.next().await {
                Event::Message(line) => line,
                Event::Failed(_, error) => return Err(Fault::Request(error)),
                Event::Lost(error) => return Err(Fault::Lost(error)),
            };
            match FromServer::parse(&line) {
                Some(message) if message.answers(&id) => {
                    let mut answer: Value = serde_json::from_str(&line).unwrap_or_default();
                    self.redactor.clear_json(&mut answer);
                    let refusal = || Fault::Refused(answer["error"]["message"].as_str().unwrap_or_default().to_owned());
                    return answer.get("result").cloned().ok_or_else(refusal);
                }
                Some(FromServer { id: Some(theirs), method: Some(method), .. }) if method == "ping" => {
                    self.server.send(Outgoing::plain(wire::result(&theirs, &json!({}))))
                }
                _ => {}
            }
        }
    }
}

fn tool(definition: &Value) -> Option<Tool> {
    let mut sorted = definition.clone();
    sorted.sort_all_objects();
    Some(Tool {
        name: definition["name"].as_str()?.to_owned(),
        description: definition["description"].as_str().unwrap_or_default().chars().take(LONGEST_DESCRIPTION).collect(),
        read_only: definition["annotations"]["readOnlyHint"] == true,
        destructive: definition["annotations"]["destructiveHint"] == true,
        digest: base64::engine::general_purpose::STANDARD_NO_PAD.encode(Sha256::digest(sorted.to_string())),
        ..Tool::default()
    })
}
