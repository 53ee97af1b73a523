//! Reading an entry back: what it reaches, and the card fields that it stands for.

use serde_json::Value;

use super::GuardLine;
use super::guard_line::{SUBCOMMAND, unshield};
use crate::access::Limits;
use crate::card::{Connection, ConnectionText, OAuth, Options, Template, Timeout, ToolList, Transport};

/// The server that an entry reaches, behind the guard if there is one.
#[derive(Clone, Debug, PartialEq)]
pub struct Reach {
    pub transport: Transport,
    /// The address, or the command and its arguments. A foreign entry may have secrets in them.
    pub words: Vec<String>,
    pub guarded: bool,
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl Reach {
    /// Only looks for the server in a guard's arguments: parsing them in full is too slow for a long list.
    pub fn of(entry: &Value) -> Self {
        let arguments: Vec<_> = strings(&entry["args"]).collect();
        let command = entry["command"].as_str();
        if let Some(url) = entry["url"].as_str() {
            return Self {
                transport: Transport::chosen(true, entry["type"] == "sse"),
                words: vec![url.to_owned()],
                guarded: false,
            };
        }
        if arguments.first() != Some(&SUBCOMMAND) || !command.is_some_and(|command| command.contains("mcpdesk")) {
            return Self {
                transport: Transport::Stdio,
                words: command.into_iter().chain(arguments).map(str::to_owned).collect(),
                guarded: false,
            };
        }
        let (flags, server) =
            arguments.split_at(arguments.iter().position(|word| *word == "--").unwrap_or(arguments.len()));
        let url = flags.iter().skip_while(|word| **word != "--url").nth(1);
        let words = url.into_iter().chain(server.iter().skip(1)).map(|word| unshield(word)).collect();
        Self { transport: Transport::chosen(url.is_some(), flags.contains(&"--sse")), words, guarded: true }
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
        if Reach::of(entry).guarded {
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
            transport: Reach::of(entry).transport,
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
