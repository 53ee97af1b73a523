//! Reading JSON-RPC messages without rebuilding them, and writing the few that are ours.

use std::borrow::Cow;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;

pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";
pub const CANCELLED: &str = "notifications/cancelled";
pub const LIST_TOOLS: &str = "tools/list";
pub const CALL_TOOL: &str = "tools/call";

pub const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Id {
    Number(i64),
    Text(String),
}

/// A JSON object whose values stay as they were written.
#[derive(Clone, Debug, Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Cow<'a, RawValue>)>);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((Key(key), value)) = map.next_entry()? {
                    members.push((key, Cow::Borrowed(value)));
                }
                Ok(Object(members))
            }
        }
        deserializer.deserialize_map(Members)
    }
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// The last of equal keys, as most parsers take it.
    pub fn raw(&self, key: &str) -> Option<&RawValue> {
        self.0.iter().rev().find(|(own, _)| own == key).map(|(_, value)| value.as_ref())
    }

    /// `None` also when the value is not a `T`.
    pub fn get<'s, T: Deserialize<'s>>(&'s self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.get()).ok()
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(own, _)| own != key);
    }

    pub fn set(&mut self, key: &'a str, value: &impl Serialize) {
        self.remove(key);
        self.0.extend(serde_json::value::to_raw_value(value).ok().map(|value| (key.into(), Cow::Owned(value))));
    }

    /// Whether every parser reads these keys alike. Some ignore case, stop at a NUL, or keep the first of two equal keys.
    pub fn is_unambiguous(&self) -> bool {
        let mut keys: Vec<_> = self.0.iter().map(|(key, _)| key.to_ascii_lowercase()).collect();
        keys.sort_unstable();
        let is_plain = |key: &str| key.bytes().all(|byte| byte.is_ascii_graphic());
        let is_miscased =
            |key: &str| ["name", "arguments"].iter().any(|known| key != *known && key.eq_ignore_ascii_case(known));
        keys.windows(2).all(|pair| pair[0] != pair[1])
            && self.0.iter().all(|(key, _)| is_plain(key) && !is_miscased(key))
    }
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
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
    line.trim_start().starts_with('{').then(|| serde_json::from_str(line).ok())?
}

impl<'a> FromAssistant<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let message: Self = from_object(line)?;
        let well_formed = match (&message.method, message.result.is_some(), message.error.is_some()) {
            (Some(method), false, false) => {
                let is_miscased = method != CALL_TOOL && method.eq_ignore_ascii_case(CALL_TOOL);
                method.bytes().all(|byte| byte.is_ascii_graphic()) && !is_miscased && message.params().is_unambiguous()
            }
            (None, has_result, has_error) => {
                has_result != has_error && message.id.is_some() && message.params.is_none()
            }
            _ => false,
        };
        (well_formed && message.jsonrpc == "2.0").then_some(message)
    }

    pub fn params(&self) -> &Object<'a> {
        static NONE: Object<'static> = Object(Vec::new());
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

    pub fn answers(&self, request: &Id) -> bool {
        self.method.is_none() && self.id.as_ref() == Some(request)
    }
}

/// The message with one of its members replaced.
pub fn with_member(line: &str, key: &str, value: &impl Serialize) -> String {
    let mut message = Object::parse(line).unwrap_or_default();
    message.set(key, value);
    message.to_string()
}

pub fn request(id: &Id, method: &str, params: &impl Serialize) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string()
}

pub fn cancellation(id: &Id, reason: &str) -> String {
    json!({ "jsonrpc": "2.0", "method": CANCELLED, "params": { "requestId": id, "reason": reason } }).to_string()
}

pub fn result(id: &Id, result: &Value) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "result": result }).to_string()
}

pub fn error(id: Option<&Id>, code: i32, message: &str) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }).to_string()
}

/// A call that did not succeed, told so that the model can read why.
pub fn tool_failure(id: &Id, modern: bool, text: &str) -> String {
    let mut failure = json!({ "content": [{ "type": "text", "text": text }], "isError": true });
    if modern {
        failure["resultType"] = "complete".into();
    }
    result(id, &failure)
}
