//! Being a server's client: the handshake in whichever era it speaks, and single requests.

use std::time::Duration;

use serde_json::{Value, json};
use tr::tr;

use super::Outgoing;
use super::upstream::{Event, Upstream, UpstreamError};
use super::wire::{self, FromServer, Id};

/// Some older servers never answer a request that they do not know.
const TIME_TO_DISCOVER: Duration = Duration::from_secs(3);

/// These may quote the server.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{}", tr!("The server refused: {}", _0))]
    Refused(String),
    #[error(transparent)]
    Request(UpstreamError),
    #[error(transparent)]
    Lost(UpstreamError),
}

pub struct Client {
    pub server: Upstream,
    last_id: i64,
    /// What each request carries once the server has turned out to be modern.
    pub meta: Option<Value>,
}

pub fn ourselves() -> Value {
    json!({ "name": "mcpdesk", "version": env!("CARGO_PKG_VERSION") })
}

pub fn server_info(about: &Value) -> &Value {
    about.get("serverInfo").unwrap_or(&about["_meta"][wire::META_SERVER])
}

impl Client {
    pub fn new(server: Upstream) -> Self {
        Self { server, last_id: 0, meta: None }
    }

    /// Gives what the server says of itself.
    pub async fn greet(&mut self, prefers_modern: bool, capabilities: &Value) -> Result<Value, Fault> {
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
                self.server.send(Outgoing::plain(json!({ "jsonrpc": "2.0", "method": wire::INITIALIZED }).to_string()));
                Ok(about)
            }
            Err(refusal @ (Fault::Refused(_) | Fault::Request(UpstreamError::Status { .. }))) => {
                self.discover(capabilities).await.map_err(|_| refusal)
            }
            fault => fault,
        }
    }

    async fn discover(&mut self, capabilities: &Value) -> Result<Value, Fault> {
        self.meta = Some(
            json!({ wire::META_VERSION: wire::MODERN, wire::META_CAPABILITIES: capabilities, "io.modelcontextprotocol/clientInfo": ourselves() }),
        );
        // A lax older server answers anything with an empty result.
        let about = self.request(wire::DISCOVER, json!({})).await?;
        if about["supportedVersions"].is_array() {
            Ok(about)
        } else {
            Err(Fault::Request(UpstreamError::WrongTransport))
        }
    }

    pub async fn request(&mut self, method: &str, mut params: Value) -> Result<Value, Fault> {
        self.last_id += 1;
        // As text, so that a late answer is not taken for that to an assistant's request.
        let id = Id::Text(format!("mcpdesk-{}", self.last_id));
        self.meta.iter().for_each(|meta| params["_meta"] = meta.clone());
        self.server.send(Outgoing::request(&id, method, &params));
        loop {
            let line = match self.server.next().await {
                Event::Message(line) => line,
                Event::Failed(failed, error) if failed == id => return Err(Fault::Request(error)),
                Event::Failed(..) => continue,
                Event::Lost(error) => return Err(Fault::Lost(error)),
            };
            match FromServer::parse(&line) {
                Some(message) if message.answers(&id) => {
                    let mut answer: Value = serde_json::from_str(&line).unwrap_or_default();
                    let refusal = Fault::Refused(answer["error"]["message"].as_str().unwrap_or_default().to_owned());
                    return answer.get_mut("result").map(Value::take).ok_or(refusal);
                }
                Some(FromServer { id: Some(theirs), method: Some(method), .. }) if method == "ping" => {
                    self.server.send(Outgoing::plain(wire::result(&theirs, &json!({}))))
                }
                _ => {}
            }
        }
    }
}
