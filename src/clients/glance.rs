//! A glance at an entry: which server it reaches, and the keys that decide its state.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, JsonValue, Peek};

use super::guard_line::{SUBCOMMAND, unshield};
use super::outline::each_member;
use crate::card::Transport;

#[derive(Default)]
pub struct Glance<'a> {
    /// Of the server, behind the guard if there is one.
    pub transport: Transport,
    /// Its address, or its command and arguments. A foreign entry may have secrets in them.
    pub words: Vec<Cow<'a, str>>,
    /// What the assistant itself starts.
    pub command: Option<Cow<'a, str>>,
    pub guarded: bool,
    pub is_disabled: bool,
    pub is_oauth: bool,
    pub bearer_variable: Option<Cow<'a, str>>,
}

/// `None` for a value of another type.
fn text<'a>(json: &mut Jiter<'a>) -> Result<Option<Cow<'a, str>>, JiterError> {
    match json.peek()? {
        Peek::String => Ok(if let JsonValue::Str(text) = json.known_value(Peek::String)? { Some(text) } else { None }),
        other => json.known_skip(other).map(|()| None),
    }
}

/// Empty unless the value is a list of strings.
fn texts<'a>(json: &mut Jiter<'a>) -> Result<Vec<Cow<'a, str>>, JiterError> {
    if json.peek()? != Peek::Array {
        return json.next_skip().map(|()| Vec::new());
    }
    let (mut texts, mut is_whole, mut item) = (Vec::with_capacity(12), true, json.known_array()?);
    while item.is_some() {
        is_whole &= text(json)?.map(|text| texts.push(text)).is_some();
        item = json.array_step()?;
    }
    Ok(if is_whole { texts } else { Vec::new() })
}

impl<'a> Glance<'a> {
    pub fn at(entry: &'a str) -> Self {
        let (mut glance, mut url, mut is_sse) = (Self::default(), None, false);
        // The outline has already read it whole.
        _ = each_member(&mut Jiter::new(entry.as_bytes()), |key, json| {
            match key {
                "command" => glance.command = text(json)?,
                "args" => glance.words = texts(json)?,
                "url" => url = text(json)?,
                "type" => is_sse = text(json)?.is_some_and(|kind| kind == "sse"),
                "enabled" => {
                    glance.is_disabled = json.peek()? == Peek::False;
                    json.next_skip()?;
                }
                "auth" => glance.is_oauth = text(json)?.is_some_and(|kind| kind == "oauth"),
                "bearerTokenEnvVar" => glance.bearer_variable = text(json)?,
                _ => json.next_skip()?,
            }
            Ok(())
        });
        glance.transport = Transport::chosen(url.is_some(), is_sse);
        let is_guard = glance.words.first().is_some_and(|first| first == SUBCOMMAND)
            && glance.command.as_ref().is_some_and(|command| command.contains("mcpdesk"));
        match (url, &glance.command) {
            (Some(url), _) => glance.words = vec![url],
            _ if is_guard => glance.look_behind_guard(),
            (None, Some(command)) => glance.words.insert(0, command.clone()),
            (None, None) => {}
        }
        glance
    }

    /// Only looks for the server in the guard's arguments: parsing them in full is too slow for a long list.
    fn look_behind_guard(&mut self) {
        let words = &mut self.words;
        let flags = words.iter().position(|word| word == "--").unwrap_or(words.len());
        let flag = |name: &str| words[..flags].iter().position(|word| word == name);
        (self.transport, self.guarded) = (Transport::chosen(flag("--url").is_some(), flag("--sse").is_some()), true);
        let (start, count) = flag("--url").map_or((flags + 1, usize::MAX), |at| (at + 1, 1));
        words.drain(..start.min(words.len()));
        words.truncate(count);
        words.iter_mut().filter(|word| word.contains('{')).for_each(|word| *word = unshield(word).into());
    }
}
