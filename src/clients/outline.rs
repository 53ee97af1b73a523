//! The parts of a config file that say which servers there are. Entries stay text: most are only glanced at.

use std::ops::{Deref, Range};
use std::sync::Arc;

use jiter::{Jiter, JiterError, Peek};
use serde_json::Value;

use super::document::SERVERS;

/// Of two equal keys the last counts, in the place of the first.
type Members<T> = indexmap::IndexMap<String, T, foldhash::fast::RandomState>;

#[derive(Default)]
pub struct Outline {
    pub imports: Value,
    pub settings: Value,
    /// Under each key that may hold servers, their names and entries.
    servers: Members<Members<Excerpt>>,
}

/// A part of a file's text, which all its parts share.
#[derive(Clone)]
pub struct Excerpt(Arc<String>, Range<usize>);

impl Deref for Excerpt {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0[self.1.clone()]
    }
}

impl From<String> for Excerpt {
    fn from(text: String) -> Self {
        let whole = 0..text.len();
        Self(text.into(), whole)
    }
}

/// `read` must take the value of each key. serde would scan a value twice to leave it as text.
pub(super) fn each_member<'a>(
    json: &mut Jiter<'a>,
    mut read: impl FnMut(&str, &mut Jiter<'a>) -> Result<(), JiterError>,
) -> Result<(), JiterError> {
    let mut key = String::with_capacity(32);
    let mut found = json.next_object()?.map(|first| key.push_str(first));
    while found.is_some() {
        read(&key, json)?;
        found = json.next_key()?.map(|next| next.clone_into(&mut key));
    }
    Ok(())
}

impl Outline {
    /// `None` unless it is a config in strict JSON.
    pub fn parse(text: &Arc<String>, server_keys: &[&str]) -> Option<Self> {
        let (mut outline, mut json) = (Self::default(), Jiter::new(text.as_bytes()));
        let as_text = |json: &mut Jiter<'_>| {
            let (kind, start) = (json.peek()?, json.current_index());
            json.known_skip(kind).map(|()| Excerpt(text.clone(), start..json.current_index()))
        };
        let read = each_member(&mut json, |key, json| {
            match key {
                "imports" => outline.imports = serde_json::from_str(&as_text(json)?).unwrap_or_default(),
                "settings" => outline.settings = serde_json::from_str(&as_text(json)?).unwrap_or_default(),
                _ if key == SERVERS || (server_keys.contains(&key) && json.peek()? == Peek::Object) => {
                    let mut entries = Members::default();
                    each_member(json, |name, json| {
                        as_text(json).map(|entry| _ = entries.insert(name.to_owned(), entry))
                    })?;
                    outline.servers.insert(key.to_owned(), entries);
                }
                _ => json.next_skip()?,
            }
            Ok(())
        });
        read.and_then(|()| json.finish()).ok().map(|()| outline)
    }

    /// The entries that are objects.
    pub fn take_servers(&mut self, key: &str) -> impl Iterator<Item = (String, Excerpt)> + use<> {
        self.servers.swap_remove(key).into_iter().flatten().filter(|(_, entry)| entry.starts_with('{'))
    }
}
