//! Which server an entry reaches, for a list. Unlike a [`Reading`](super::Reading), it refuses no entry.

use serde::Deserialize;
use serde_json::Value;

use super::guard_line::{SUBCOMMAND, unshield};
use crate::card::Transport;

pub struct EntrySummary {
    /// That of the server, behind the guard if there is one.
    pub transport: Transport,
    /// Its address, or its command and arguments. A foreign entry may have secrets in them.
    pub words: Vec<String>,
    pub guarded: bool,
}

impl EntrySummary {
    pub fn of(entry: &Value) -> Self {
        if let Some(url) = entry["url"].as_str() {
            return Self {
                transport: Transport::chosen(true, entry["type"] == "sse"),
                words: vec![url.to_owned()],
                guarded: false,
            };
        }
        let command = entry["command"].as_str();
        let arguments = Vec::<&str>::deserialize(&entry["args"]).unwrap_or_default();
        if command.is_some_and(|command| command.contains("mcpdesk")) && arguments.first() == Some(&SUBCOMMAND) {
            return Self::behind_guard(&arguments);
        }
        Self {
            transport: Transport::Stdio,
            words: command.into_iter().chain(arguments).map(str::to_owned).collect(),
            guarded: false,
        }
    }

    fn behind_guard(arguments: &[&str]) -> Self {
        let mut parts = arguments.splitn(2, |word| *word == "--");
        let flags = parts.next().unwrap_or_default();
        let command = parts.next().unwrap_or_default();
        let (transport, words) = match flags.windows(2).find(|pair| pair[0] == "--url") {
            Some(pair) => (Transport::chosen(true, flags.contains(&"--sse")), &pair[1..]),
            None => (Transport::Stdio, command),
        };
        Self { transport, words: words.iter().map(|word| unshield(word)).collect(), guarded: true }
    }
}
