//! Being a server's client: the handshake in whichever era it speaks, and single requests.

use std::time::Duration;

use derive_more::From;
use serde_json::{Value, json};

use super::upstream::{Event, Upstream, UpstreamError};
use super::wire::{self, FromServer, Id, Object};
use super::{Outgoing, TooManyTools};
use crate::json::lossy_value;

/// Some older servers never answer a request that they do not know.
const TIME_TO_DISCOVER: Duration = Duration::from_secs(3);

/// These may quote the server.
#[derive(Debug, From)]
pub enum Fault {
    Request(UpstreamError),
    Lost(UpstreamError),
    #[from]
    TooManyTools(TooManyTools),
}

pub struct McpClient {
    pub server: Upstream,
    /// What each request carries once the server has turned out to be modern.
    pub meta: Option<Value>,
}

pub fn ourselves() -> Value {
    json!({ "name": "mcpdesk", "version": env!("CARGO_PKG_VERSION") })
}

pub fn server_info(about: &Value) -> &Value {
    about.get("serverInfo").unwrap_or(&about["_meta"][wire::META_SERVER])
}

impl McpClient {
    pub fn new(server: Upstream) -> Self {
        Self { server, meta: None }
    }

    /// Gives what the server says of itself.
    pub async fn handshake(&mut self, prefers_modern: bool, capabilities: &Value) -> Result<Value, Fault> {
        if prefers_modern {
            match tokio::time::timeout(TIME_TO_DISCOVER, self.discover(capabilities)).await {
                Ok(found @ (Ok(_) | Err(Fault::Lost(_)))) => return found,
                _ => self.meta = None,
            }
        }
        let params =
            json!({ "protocolVersion": wire::LEGACY[0], "capabilities": capabilities, "clientInfo": ourselves() });
        match self.request(wire::INITIALIZE, params).await {
            Ok(about) => {
                self.server.send(Outgoing::plain(wire::initialized()));
                Ok(lossy_value(&about))
            }
            Err(
                refusal @ Fault::Request(UpstreamError::Refused(_) | UpstreamError::Status { status: 400 | 404, .. }),
            ) => self.discover(capabilities).await.map_err(|_| refusal),
            Err(fault) => Err(fault),
        }
    }

    async fn discover(&mut self, capabilities: &Value) -> Result<Value, Fault> {
        self.meta = Some(
            json!({ wire::META_VERSION: wire::MODERN, wire::META_CAPABILITIES: capabilities, "io.modelcontextprotocol/clientInfo": ourselves() }),
        );
        // A lax older server answers anything with an empty result.
        let about = lossy_value(&self.request(wire::DISCOVER, json!({})).await?);
        if about["supportedVersions"].is_array() {
            Ok(about)
        } else {
            Err(Fault::Request(UpstreamError::WrongTransport(String::new())))
        }
    }

    /// Gives the result as the server wrote it.
    pub async fn request(&mut self, method: &str, mut params: Value) -> Result<String, Fault> {
        let id = Id::own();
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.server.send(Outgoing::request(&id, method, &params));
        loop {
            match self.server.next().await {
                Event::Answer(answered, line) if answered == id => {
                    let result = Object::parse(&line).and_then(|answer| Some(answer.raw("result")?.get().to_owned()));
                    let refusal = || UpstreamError::Refused(wire::error_in(&line).unwrap_or_default().1);
                    return result.ok_or_else(|| Fault::Request(refusal()));
                }
                Event::Failed(failed, error) if failed == id => return Err(Fault::Request(error)),
                Event::Lost(error) => return Err(Fault::Lost(error)),
                Event::Message(line) => {
                    if let Some(FromServer { id: Some(theirs), method: Some(method), .. }) = FromServer::parse(&line) {
                        self.server.send(Outgoing::plain(wire::answer_unattended(&theirs, &method)));
                    }
                }
                Event::Answer(..) | Event::Failed(..) => {}
            }
        }
    }
}
