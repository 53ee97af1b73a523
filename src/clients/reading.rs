//! Reading an entry back: what it reaches, and the card fields that it stands for.

use std::borrow::Cow;

use serde_json::Value;

use super::GuardLine;
use super::guard_line::{SUBCOMMAND, unshield};
use crate::access::Limits;
use crate::card::{Connection, ConnectionText, OAuth, Options, Template, Timeout, ToolList, Transport};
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

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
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

#[derive(Debug, PartialEq)]
pub struct Reading {
    pub connection: Connection,
    pub timeout: Option<Timeout>,
    pub limits: Limits,
}

impl Reading {
    /// `None` when the entry holds something that a card cannot say, such as a value that is run as a command.
    pub fn of(entry: &Value) -> Option<Self> {
        let json = entry.to_string();
        let Reach { transport, guarded, .. } = Reach::of(&Object::parse(&json)?);
        if guarded {
            return GuardLine::read(entry).map(|grant| Self {
                connection: grant.connection,
                timeout: grant.timeout,
                limits: grant.limits,
            });
        }
        let text = |key: &str| entry[key].as_str().unwrap_or_default().to_owned();
        let value = |value: &Value| {
            value
                .as_str()
                .filter(|text| !text.starts_with('!') && !text.contains(['\n', '\r']))
                .and_then(|text| Template::parse(text).ok())
        };
        let pairs = |key: &str| entry[key].as_object().into_iter().flatten();
        let (mut key, mut lines) = (String::new(), Vec::new());
        for (prefix, (name, item)) in
            pairs("env").map(|pair| ("ENV.", pair)).chain(pairs("headers").map(|pair| ("HEADER.", pair)))
        {
            match item
                .as_str()
                .and_then(|text| text.strip_prefix("Bearer "))
                .filter(|_| name.eq_ignore_ascii_case("authorization"))
            {
                Some(token) => key = value(&token.into())?.to_value_text(),
                None => lines.push(format!("{prefix}{name}={}", value(item)?.to_value_text())),
            }
        }
        if let Some(folder) = entry.get("cwd") {
            lines.push(format!("CWD={}", value(folder)?.to_value_text()));
        }
        let oauth = (entry["auth"] == "oauth" || entry["oauth"].is_object()).then(|| OAuth {
            client_id: entry["oauth"]["clientId"].as_str().map(str::to_owned),
            scopes: entry["oauth"]["scope"].as_str().map_or_else(
                || strings(&entry["oauth"]["scopes"]).map(str::to_owned).collect(),
                |scope| vec![scope.to_owned()],
            ),
        });
        lines.extend(Options { direct_tools: entry["directTools"] == true, oauth, ..Options::default() }.lines());
        let connection = Connection::parse(&ConnectionText {
            transport,
            address: text("url"),
            key,
            command: text("command"),
            arguments: strings(&entry["args"]).map(str::to_owned).collect(),
            parameters: lines.join("\n"),
        });
        let list = |key: &str| ToolList::parse(&strings(&entry[key]).collect::<Vec<_>>().join(";")).ok();
        Some(Self {
            connection: connection.ok()?,
            timeout: entry["requestTimeoutMs"].as_i64().map(Timeout::from_millis).transpose().ok()?,
            limits: Limits {
                allowed: list("includeTools")?,
                excluded: list("excludeTools")?.into_iter().collect(),
                ..Limits::NONE
            },
        })
    }
}
