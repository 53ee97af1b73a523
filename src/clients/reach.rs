//! A glance at an entry: which server it reaches.

use std::borrow::Cow;

use super::guard_line::{SUBCOMMAND, unshield};
use crate::card::Transport;
use crate::json::Object;

/// The server that an entry reaches, behind the guard if there is one.
#[derive(Clone, Debug, PartialEq)]
pub struct Reach<'a> {
    pub transport: Transport,
    /// The address, or the command and its arguments. A foreign entry may have secrets in them.
    pub words: Vec<Cow<'a, str>>,
    /// What the assistant itself starts.
    pub command: Option<Cow<'a, str>>,
    pub guarded: bool,
}

impl<'a> Reach<'a> {
    /// Only looks for the server in a guard's arguments: parsing them in full is too slow for a long list.
    pub fn of(entry: &'a Object<'_>) -> Self {
        let (command, mut words) = (entry.text("command"), entry.texts("args"));
        if let Some(url) = entry.text("url") {
            let transport = Transport::chosen(true, entry.text("type").is_some_and(|kind| kind == "sse"));
            return Self { transport, words: vec![url], command, guarded: false };
        }
        if words.first().is_none_or(|first| first != SUBCOMMAND)
            || !command.as_ref().is_some_and(|command| command.contains("mcpdesk"))
        {
            words.splice(0..0, command.clone());
            return Self { transport: Transport::Stdio, words, command, guarded: false };
        }
        let flags = words.iter().position(|word| word == "--").unwrap_or(words.len());
        let flag = |name: &str| words[..flags].iter().position(|word| word == name);
        let transport = Transport::chosen(flag("--url").is_some(), flag("--sse").is_some());
        let (start, count) = flag("--url").map_or((flags + 1, usize::MAX), |at| (at + 1, 1));
        let words = words
            .into_iter()
            .skip(start)
            .take(count)
            .map(|word| if word.contains('{') { unshield(&word).into() } else { word });
        Self { transport, words: words.collect(), command, guarded: true }
    }
}
