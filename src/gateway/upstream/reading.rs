//! What a server wrote, as valid JSON-RPC. A sound message stays as it is; any other is mended if its meaning is clear.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::UpstreamError;
use crate::card::text::{join, pattern};
use crate::gateway::wire::{self, Id, Object};
use crate::secrets::Redactor;

const QUOTED_CHARACTERS: usize = 300;

pub enum Arrival {
    /// With its id as the server wrote it.
    Answer(Id, String),
    /// A request or a notification of the server's.
    Message(String),
    /// Text that is no message, such as a banner or a log line.
    Noise(String),
    /// The request with this id will get no answer.
    Failed(Id, UpstreamError),
    Lost(UpstreamError),
}

impl Arrival {
    pub fn answers(&self, request: &Id) -> bool {
        matches!(self, Self::Answer(id, _) | Self::Failed(id, _) if id.untyped() == request.untyped())
    }
}

/// The messages in a line, an event or a body. A batch has several.
pub fn messages_in(text: String) -> Vec<Arrival> {
    if let Some(message) = Object::parse(&text) {
        let classified = classify(&message);
        return vec![classified.about(text)];
    }
    if !text.trim_start().starts_with(['{', '[', '\u{feff}']) {
        return vec![Arrival::Noise(text)];
    }
    let json = as_strict_json(&text);
    let batch = serde_json::from_str::<Vec<&RawValue>>(&json);
    let parts: Vec<&str> = batch.map_or(vec![&json], |batch| batch.into_iter().map(RawValue::get).collect());
    let read = |part: &str| Some(classify(&Object::parse(part)?).about(part.to_owned()));
    parts.into_iter().map(read).collect::<Option<_>>().unwrap_or_else(|| vec![Arrival::Noise(text)])
}

/// The body as the answer to `request`, whatever id it bears. Over HTTP it can answer no other.
pub fn as_answer_to(request: &Id, body: &str) -> Option<String> {
    let json = as_strict_json(body);
    Object::parse(&json).filter(|message| message.raw("result").is_some() || wire::error_in(&json).is_some())?;
    match messages_in(wire::with_member(&json, "id", request)).pop()? {
        Arrival::Answer(_, line) => Some(line),
        _ => None,
    }
}

/// Without a byte order mark, and with `null` for the numbers that Python writes and JSON lacks.
fn as_strict_json(text: &str) -> String {
    static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("(?:[^"\\]|\\.)*")|-?Infinity|NaN"#));
    let mended = |found: &Captures<'_>| found.get(1).map_or("null", |string| string.as_str()).to_owned();
    STRING_OR_NUMBER.replace_all(text.trim_start_matches('\u{feff}'), mended).into_owned()
}

/// The start of a server's text or page, for an error. It is cleared before it is cut, so that no half of a secret is left.
pub fn quote(text: &str, redactor: &Redactor) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)<style.*?</style>|<script.*?</script>|<[^>]*>"));
    let mut text = redactor.clear(text.trim());
    if text.starts_with('<') {
        // Taking the tags out may join the parts of a secret.
        text = redactor.clear(&MARKUP.replace_all(&text, " "));
    }
    let words = text.split_whitespace().take(QUOTED_CHARACTERS);
    join(words, " ").chars().take(QUOTED_CHARACTERS).collect()
}

enum Classified {
    /// Each with the line to pass on in its place, if it had to be mended.
    Answer(Id, Option<String>),
    Message(Option<String>),
    /// An answer whose result is no object.
    Unreadable(Id, String),
    Noise,
}

impl Classified {
    fn about(self, line: String) -> Arrival {
        match self {
            Self::Answer(id, mended) => Arrival::Answer(id, mended.unwrap_or(line)),
            Self::Message(mended) => Arrival::Message(mended.unwrap_or(line)),
            Self::Unreadable(id, result) => Arrival::Failed(id, UpstreamError::Unreadable(result)),
            Self::Noise => Arrival::Noise(line),
        }
    }
}

fn classify(message: &Object<'_>) -> Classified {
    let given = |key| message.raw(key).filter(|value| value.get() != "null");
    let has_version = message.text("jsonrpc").is_some_and(|version| version == "2.0");
    let has_only = |members: usize| has_version && message.members().len() == members;

    if let Some(method) = message.text("method").filter(|_| given("result").or(given("error")).is_none()) {
        let (id, params) = (message.get::<Id>("id"), given("params").filter(|params| is_object(params)));
        // A log line in JSON may have a member called method too.
        return match (id, params) {
            _ if !has_version => Classified::Noise,
            (id, params) if has_only(2 + usize::from(id.is_some()) + usize::from(params.is_some())) => {
                Classified::Message(None)
            }
            (Some(id), params) => Classified::Message(Some(wire::request(&id, &method, &or_empty(params)))),
            (None, params) => Classified::Message(Some(wire::notification(&method, &or_empty(params)))),
        };
    }
    let written_id = message.get::<Id>("id");
    let whole_number = || message.get::<f64>("id").filter(|id| id.fract() == 0.0).map(|id| Id::Number(id as i64));
    let is_sound = has_only(3) && written_id.is_some();
    let Some(id) = written_id.or_else(whole_number) else { return Classified::Noise };
    let mended = match (given("error").filter(|error| error.get() != "false"), given("result")) {
        (Some(error), _) => match mended_error(error, message.value("error")) {
            None if is_sound => None,
            None => Some(error_answer(&id, &error)),
            Some(error) => Some(error_answer(&id, &error)),
        },
        (None, Some(result)) if is_object(result) => (!is_sound).then(|| wire::result(&id, &result)),
        // A log line in JSON may have an id and a result too.
        (None, Some(_)) if !has_version => return Classified::Noise,
        (None, Some(result)) => {
            return Classified::Unreadable(id, result.get().to_owned());
        }
        (None, None) if has_version => Some(wire::result(&id, &Object::EMPTY)),
        (None, None) => return Classified::Noise,
    };
    Classified::Answer(id, mended)
}

fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

fn or_empty(params: Option<&RawValue>) -> Object<'_> {
    params.and_then(|params| Object::parse(params.get())).unwrap_or_default()
}

/// `None` for an error that has a whole number for its code, and a message.
fn mended_error(written: &RawValue, error: Value) -> Option<Value> {
    if error["code"].is_i64() && error["message"].is_string() {
        return None;
    }
    let code = error["code"].as_i64().or_else(|| error["code"].as_str()?.parse().ok());
    let message = error.as_str().or(error["message"].as_str()).unwrap_or(written.get());
    Some(json!({ "code": code.unwrap_or(wire::INTERNAL_ERROR.into()), "message": message, "data": error }))
}

fn error_answer(id: &Id, error: &impl serde::Serialize) -> String {
    wire::with_member(&wire::error(Some(id), wire::INTERNAL_ERROR, ""), "error", error)
}
