//! Reading JSON-RPC messages without rebuilding them, and writing the few that are ours.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use uuid::Uuid;

use super::UpstreamError;
use crate::i18n::{Language, Localize};
pub use crate::json::Object;

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;

pub const HEADER_MISMATCH: i32 = -32020;
pub const MISSING_CAPABILITY: i32 = -32021;
pub const UNSUPPORTED_VERSION: i32 = -32022;

pub const MODERN: &str = "2026-07-28";
/// The newest first.
pub const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub const DISCOVER: &str = "server/discover";
pub const LISTEN: &str = "subscriptions/listen";
pub const SUBSCRIBE: &str = "resources/subscribe";
pub const UNSUBSCRIBE: &str = "resources/unsubscribe";
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
pub const PING: &str = "ping";
pub const SET_LEVEL: &str = "logging/setLevel";
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
pub const PROGRESS: &str = "notifications/progress";
pub const LOG: &str = "notifications/message";
pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";
pub const CANCELLED: &str = "notifications/cancelled";
pub const LIST_TOOLS: &str = "tools/list";
pub const CALL_TOOL: &str = "tools/call";

pub const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const META_SERVER: &str = "io.modelcontextprotocol/serverInfo";
pub const META_LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
pub const META_SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
pub const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Id {
    Number(i64),
    Text(String),
}

/// Random for each process, so that our ids equal none of the assistant's or the server's, even where that is mcpdesk too.
static OWN_PREFIX: LazyLock<String> = LazyLock::new(|| format!("mcpdesk-{}-", Uuid::new_v4().simple()));

impl Id {
    /// For a request that mcpdesk makes itself. Nobody can guess it, which keeps a server from answering a question.
    pub fn own() -> Self {
        Self::Text(format!("{}{}", *OWN_PREFIX, Uuid::new_v4().simple()))
    }

    pub fn is_own(&self) -> bool {
        matches!(self, Self::Text(text) if text.starts_with(OWN_PREFIX.as_str()))
    }

    /// The same for `2` and `"2"`, which some servers take for one another.
    pub fn untyped(&self) -> Self {
        match self {
            Self::Text(text) => text.parse().map_or_else(|_| self.clone(), Self::Number),
            Self::Number(_) => self.clone(),
        }
    }
}

/// Whether every parser reads these keys alike. Some ignore case, stop at a NUL, or keep the first of two equal keys.
fn is_unambiguous(params: &Object<'_>) -> bool {
    let mut keys: Vec<_> = params.members().map(|(key, _)| key.to_ascii_lowercase()).collect();
    keys.sort_unstable();
    let is_plain = |key: &str| key.bytes().all(|byte| byte.is_ascii_graphic());
    let is_miscased =
        |key: &str| ["name", "arguments"].iter().any(|known| key != *known && key.eq_ignore_ascii_case(known));
    keys.windows(2).all(|pair| pair[0] != pair[1])
        && params.members().all(|(key, _)| is_plain(key) && !is_miscased(key))
}

/// A message from the assistant. It is read strictly, since the server must not be able to read it another way.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FromAssistant<'a> {
    #[serde(borrow)]
    jsonrpc: Cow<'a, str>,
    #[serde(default, deserialize_with = "never_null")]
    pub id: Option<Id>,
    #[serde(default, deserialize_with = "never_null")]
    pub method: Option<String>,
    #[serde(borrow)]
    params: Option<Object<'a>>,
    #[serde(borrow, default, deserialize_with = "never_null")]
    pub result: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "never_null")]
    error: Option<&'a RawValue>,
}

fn never_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// serde would also read a struct from an array, which here is a batch.
fn from_object<'a, T: Deserialize<'a>>(line: &'a str) -> Option<T> {
    if line.trim_start().starts_with('{') { serde_json::from_str(line).ok() } else { None }
}

impl<'a> FromAssistant<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let message: Self = from_object(line)?;
        let well_formed = match (&message.method, message.result.is_some(), message.error.is_some()) {
            (Some(method), false, false) => {
                let is_miscased = method != CALL_TOOL && method.eq_ignore_ascii_case(CALL_TOOL);
                method.bytes().all(|byte| byte.is_ascii_graphic()) && !is_miscased && is_unambiguous(message.params())
            }
            (None, has_result, has_error) => {
                has_result != has_error && message.id.is_some() && message.params.is_none()
            }
            _ => false,
        };
        (well_formed && message.jsonrpc == "2.0").then_some(message)
    }

    pub fn params(&self) -> &Object<'a> {
        static NONE: Object<'static> = Object::EMPTY;
        self.params.as_ref().unwrap_or(&NONE)
    }

    pub fn meta(&self) -> Object<'_> {
        self.params().get("_meta").unwrap_or_default()
    }

    /// From 2026-07-28 on, each request names its protocol version and there is no handshake.
    pub fn modern_version(&self) -> Option<String> {
        self.meta().get(META_VERSION)
    }
}

/// A message from the server, read only as far as routing it needs.
#[derive(Deserialize)]
pub struct FromServer<'a> {
    pub id: Option<Id>,
    pub method: Option<String>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<Object<'a>>,
    pub error: Option<IgnoredAny>,
}

impl<'a> FromServer<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        from_object(line)
    }
}

/// The message with one of its members replaced.
pub fn with_member(line: &str, key: &str, value: &impl Serialize) -> String {
    let mut message = Object::parse(line).unwrap_or_default();
    message.set(key, value);
    serde_json::to_string(&message).unwrap_or_default()
}

/// A request or a notification. Parameters that are raw JSON stay as they were written.
#[derive(Serialize)]
struct Request<'a, P> {
    jsonrpc: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a Id>,
    method: &'a str,
    params: &'a P,
}

pub fn request(id: &Id, method: &str, params: &impl Serialize) -> String {
    serde_json::to_string(&Request { jsonrpc: "2.0", id: Some(id), method, params }).unwrap_or_default()
}

pub fn notification(method: &str, params: &impl Serialize) -> String {
    serde_json::to_string(&Request { jsonrpc: "2.0", id: None, method, params }).unwrap_or_default()
}

pub fn initialized() -> String {
    json!({ "jsonrpc": "2.0", "method": INITIALIZED }).to_string()
}

pub fn cancellation(id: &Id, reason: &str) -> String {
    json!({ "jsonrpc": "2.0", "method": CANCELLED, "params": { "requestId": id, "reason": reason } }).to_string()
}

pub fn result(id: &Id, result: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Answer<'a, R> {
        jsonrpc: &'a str,
        id: &'a Id,
        result: &'a R,
    }
    serde_json::to_string(&Answer { jsonrpc: "2.0", id, result }).unwrap_or_default()
}

pub fn error(id: Option<&Id>, code: i32, message: &str) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }).to_string()
}

/// The code and the message of an answer's error.
pub fn error_in(answer: &str) -> Option<(i64, String)> {
    let error = Object::parse(answer)?.value("error");
    Some((error["code"].as_i64()?, error["message"].as_str()?.to_owned()))
}

/// Also the answer for a hidden tool.
pub fn unknown_tool(id: &Id, tool: &str) -> String {
    error(Some(id), INVALID_PARAMS, &format!("Unknown tool: {tool}"))
}

pub fn no_such_method(id: &Id) -> String {
    error(Some(id), METHOD_NOT_FOUND, "Method not found")
}

pub fn is_no_such_method(answer: &str) -> bool {
    error_in(answer).is_some_and(|(code, _)| code == i64::from(METHOD_NOT_FOUND))
}

/// For a server's request that no assistant can be asked.
pub fn answer_unattended(id: &Id, method: &str) -> String {
    if method == PING { result(id, &Object::EMPTY) } else { no_such_method(id) }
}

pub fn no_such_task(id: &Id) -> String {
    error(Some(id), INVALID_PARAMS, "Invalid params: no such task")
}

pub fn no_capabilities(id: Option<&Id>) -> String {
    error(id, INVALID_PARAMS, "Invalid params: _meta lacks the client's capabilities")
}

pub fn id_in_use() -> String {
    error(None, INVALID_REQUEST, "Invalid request: the id is in use")
}

pub fn not_utf8() -> String {
    error(None, PARSE_ERROR, "Parse error: not UTF-8")
}

pub fn too_long(language: Language) -> String {
    error(None, INVALID_REQUEST, &UpstreamError::TooLarge.localize(language))
}

/// The answer to a line that [`FromAssistant::parse`] does not take. A broken answer is not answered.
pub fn refusal(line: &str) -> Option<String> {
    Some(match Object::parse(line) {
        Some(message)
            if message.raw("method").is_none() && message.raw("result").or(message.raw("error")).is_some() =>
        {
            return None;
        }
        Some(message) => error(message.get("id").as_ref(), INVALID_REQUEST, "Invalid request"),
        None if line.trim_start().starts_with('[') => {
            error(None, INVALID_REQUEST, "Invalid request: batches are not supported")
        }
        None => error(None, PARSE_ERROR, "Parse error"),
    })
}

/// A whole list of tools, which is one person's.
pub fn tools(id: &Id, modern: bool, tools: &[&RawValue]) -> String {
    let mut page = Object::default();
    page.set("tools", &tools);
    if modern {
        page.set("resultType", &"complete");
        page.set("ttlMs", &0);
        page.set("cacheScope", &"private");
    }
    result(id, &page)
}

/// A call that did not succeed, told so that the model can read why.
pub fn tool_failure(id: &Id, modern: bool, text: &str) -> String {
    let mut failure = json!({ "content": [{ "type": "text", "text": text }], "isError": true });
    if modern {
        failure["resultType"] = "complete".into();
    }
    result(id, &failure)
}
