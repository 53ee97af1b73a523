//! Looking into JSON without building a tree of it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// A JSON object whose values stay as they were written.
#[derive(Clone, Debug, Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Cow<'a, RawValue>)>);

/// Borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::with_capacity(8);
                while let Some((Text(key), value)) = map.next_entry()? {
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
    pub const EMPTY: Self = Self(Vec::new());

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

    /// `Null` when there is no such member. See [`lossy_value`] for what may be lost.
    pub fn value(&self, key: &str) -> Value {
        self.raw(key).map(|value| lossy_value(value.get())).unwrap_or_default()
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(own, _)| own != key);
    }

    pub fn set(&mut self, key: &'a str, value: &impl Serialize) {
        self.remove(key);
        self.0.extend(serde_json::value::to_raw_value(value).ok().map(|value| (key.into(), Cow::Owned(value))));
    }

    /// In their order, with any repeated keys.
    pub fn members(&self) -> impl ExactSizeIterator<Item = (&str, &RawValue)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), value.as_ref()))
    }

    pub fn text(&self, key: &str) -> Option<Cow<'_, str>> {
        self.get::<Text<'_>>(key).map(|text| text.0)
    }
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// Reads JSON that JavaScript takes and serde_json does not. Half of a surrogate pair becomes U+FFFD, and what is
/// nested too deep becomes `null`.
pub fn lossy_value(json: &str) -> Value {
    const DEEPEST: usize = 32;

    fn read(json: &str, depth: usize) -> Option<Value> {
        if let Ok(value) = serde_json::from_str(json) {
            return Some(value);
        }
        let inner = |value: &RawValue| read(value.get(), depth + 1).unwrap_or_default();
        match json.trim_start().bytes().next()? {
            b'"' => serde_json::Deserializer::from_str(json).deserialize_bytes(LossyText).ok().map(Value::String),
            b'{' if depth < DEEPEST => {
                Some(Object::parse(json)?.members().map(|(key, value)| (key, inner(value))).collect())
            }
            b'[' if depth < DEEPEST => {
                Some(serde_json::from_str::<Vec<&RawValue>>(json).ok()?.into_iter().map(inner).collect())
            }
            _ => None,
        }
    }
    read(json, 0).unwrap_or_default()
}

struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// As it is written: a string has its escapes, and lacks its quotes.
#[derive(Clone, Copy)]
pub enum Scalar<'a> {
    Key(&'a str),
    Text(&'a str),
    Number(&'a str),
}

/// Goes once through valid JSON of any depth, and puts the JSON that `replace` gives in the place of a scalar.
pub fn replace_scalars(json: &str, mut replace: impl FnMut(Scalar<'_>) -> Option<String>) -> String {
    let bytes = json.as_bytes();
    let mut replaced = String::with_capacity(json.len());
    let (mut start, mut copied) = (0, 0);
    while start < bytes.len() {
        let (scalar, end) = match bytes[start] {
            b'"' => {
                let quote = closing_quote(bytes, start + 1);
                let written = &json[start + 1..quote];
                let is_key = json[quote..].bytes().skip(1).find(|byte| !byte.is_ascii_whitespace()) == Some(b':');
                (if is_key { Scalar::Key(written) } else { Scalar::Text(written) }, quote + 1)
            }
            b'-' | b'0'..=b'9' => {
                let end = start + bytes[start..].iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
                (Scalar::Number(&json[start..end]), end)
            }
            _ => {
                start += 1;
                continue;
            }
        };
        if let Some(other) = replace(scalar) {
            replaced.extend([&json[copied..start], &other]);
            copied = end;
        }
        start = end;
    }
    replaced + json.get(copied..).unwrap_or_default()
}

fn closing_quote(bytes: &[u8], mut from: usize) -> usize {
    while let Some(offset) = bytes.get(from..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[from + offset] == b'"' {
            return from + offset;
        }
        from += offset + 2;
    }
    bytes.len()
}
