//! The arguments of `mcpdesk guard`: a [`Grant`] written so that people can read it and no assistant expands it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use clap::{Args, FromArgMatches};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::access::{Decision, Grant, UserLimits};
use crate::card::text::{is_hidden, join, pattern};
use crate::card::{
    Code, Connection, ConnectionText, Field, InputError, KEYRING_PREFIX, Problem, Remote, Timeout, ToolList, Transport,
};

pub(super) const SUBCOMMAND: &str = "guard";

#[derive(Args, Debug)]
#[command(override_usage = "mcpdesk guard [CODE] [OPTIONS] (--url URL [--sse] | -- COMMAND [ARG]...)")]
#[command(group = clap::ArgGroup::new("server").args(["url", "command"]).required(true))]
pub struct GuardLine {
    #[arg(default_value = "server")]
    code: String,
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    allow: Option<String>,
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    include: Vec<String>,
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    exclude: Vec<String>,
    #[arg(long, value_name = "DIGESTS")]
    pins: Option<String>,
    #[arg(long)]
    ask: bool,
    #[arg(long, value_name = "MS", allow_hyphen_values = true)]
    timeout: Option<String>,
    #[arg(long, value_name = "NAME=VALUE", allow_hyphen_values = true)]
    param: Vec<String>,
    #[arg(long, value_name = "@NAME", requires = "url")]
    key: Option<String>,
    #[arg(long, requires = "url")]
    sse: bool,
    #[arg(long)]
    url: Option<String>,
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Debug)]
pub enum GuardLineError {
    Invalid(Vec<Problem>),
    LiteralKey,
}

impl From<Problem> for GuardLineError {
    fn from(problem: Problem) -> Self {
        Self::Invalid(vec![problem])
    }
}

impl GuardLine {
    /// The arguments that start the guard for `grant`.
    pub fn spell(grant: &Grant) -> Vec<String> {
        let Grant { code, connection, limits } = grant;
        // The guard keeps a folder by offering the server no roots, and needs no argument for it.
        let UserLimits { allowed, included, excluded, pins, approval, timeout, has_folder: _ } = limits;
        let text = connection.to_text();
        let mut line = vec![SUBCOMMAND.to_owned(), code.to_string()];
        let mut option = |name: &str, value: &str| line.extend([format!("--{name}"), shield(value)]);
        for (name, lists) in [("allow", allowed.as_slice()), ("include", included), ("exclude", excluded)] {
            for list in lists {
                option(name, &list.to_string());
            }
        }
        if let Some(pins) = pins
            && !pins.is_empty()
        {
            option("pins", &join(pins.iter(), ";"));
        }
        if let Some(timeout) = timeout {
            option("timeout", &timeout.to_string());
        }
        for (name, value) in text.parameters.lines().filter_map(|line| line.split_once('=')) {
            option("param", &format!("{name}={}", with_braces(value)));
        }
        if !text.address.is_empty() {
            option("url", &text.address);
        }
        if !text.key.is_empty() {
            option("key", &with_braces(&text.key));
        }
        if text.transport == Transport::Sse {
            line.push("--sse".to_owned());
        }
        if *approval == Decision::Ask {
            line.push("--ask".to_owned());
        }
        if text.transport == Transport::Stdio {
            line.push("--".to_owned());
            line.extend([&text.command].into_iter().chain(&text.arguments).map(|argument| shield(argument)));
        }
        line
    }

    /// What an entry in a file has the guard enforce, if it starts the guard.
    pub fn read(entry: &Value) -> Option<Grant> {
        let arguments: Vec<_> = entry.get("args")?.as_array()?.iter().map(Value::as_str).collect::<Option<_>>()?;
        if arguments.first() != Some(&SUBCOMMAND) {
            return None;
        }
        let matches = Self::augment_args(clap::Command::new(SUBCOMMAND)).try_get_matches_from(arguments).ok()?;
        Self::from_arg_matches(&matches).ok()?.grant().ok()
    }

    pub fn grant(&self) -> Result<Grant, GuardLineError> {
        // An empty list is most likely an unset shell variable, and must not mean all tools.
        let list = |text: &String| {
            let parsed = ToolList::parse(&unshield(text)).and_then(|list| list.ok_or(InputError::OnlySeparators));
            parsed.map_err(|error| error.at(Field::AllowedTools))
        };
        let mut limits = UserLimits {
            pins: self.pins.as_ref().map(|pins| pins.split(';').map(str::to_owned).collect::<BTreeSet<_>>().into()),
            allowed: self.allow.as_ref().map(list).transpose()?,
            included: self.include.iter().map(list).collect::<Result<_, _>>()?,
            excluded: self.exclude.iter().map(list).collect::<Result<_, _>>()?,
            approval: if self.ask { Decision::Ask } else { Decision::Session },
            timeout: Timeout::parse(&unshield(self.timeout.as_deref().unwrap_or_default()))
                .map_err(|error| error.at(Field::Timeout))?,
            has_folder: false,
        };
        let text = |value: Option<&String>| value.map(|value| unshield(value)).unwrap_or_default();
        let connection = Connection::parse(&ConnectionText {
            transport: Transport::chosen(self.url.is_some(), self.sse),
            address: text(self.url.as_ref()),
            key: text(self.key.as_ref()),
            command: text(self.command.first()),
            arguments: self.command.iter().skip(1).map(|argument| unshield(argument)).collect(),
            parameters: unshield(&self.param.join("\n")),
        })
        .map_err(GuardLineError::Invalid)?;
        limits.has_folder = connection.names_folder(|_| false);
        limits.pins = limits.pins.or(connection.options().pin.then(Default::default));
        if matches!(&connection, Connection::Remote(Remote { key: Some(key), .. }) if key.is_literal()) {
            return Err(GuardLineError::LiteralKey);
        }
        Ok(Grant { code: Code::parse(&self.code).map_err(|error| error.at(Field::Code))?, connection, limits })
    }
}

/// A reference has one spelling here, so that a value that starts with @ is always known for a literal.
fn with_braces(value: &str) -> String {
    match value.strip_prefix('@') {
        Some(name) if !name.starts_with('@') => format!("${{{name}}}"),
        _ => value.to_owned(),
    }
}

/// Assistants expand `${X}`, `$X`, `{env:X}` and a leading `~` in arguments, and have no common escape.
/// So `${AD}` is written `{{AD}}`, and any other such character as its number: `{{#24}}` is `$`.
fn shield(text: &str) -> String {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(format!(r"^\$\{{([A-Za-z0-9_]+(?::-[A-Za-z0-9_./-]*)?|{KEYRING_PREFIX}[0-9a-f]+)\}}").leak())
    });
    let mut shielded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        if c == '$'
            && let Some(found) = REFERENCE.captures(rest)
        {
            shielded.push_str(&format!("{{{{{}}}}}", &found[1]));
            rest = &rest[found[0].len()..];
            continue;
        }
        let is_first = rest.len() == text.len();
        rest = &rest[c.len_utf8()..];
        if c == '$'
            || is_hidden(c)
            || (c == '~' && is_first)
            || (c == '{' && (rest.starts_with('{') || rest.starts_with("env:")))
        {
            shielded.push_str(&format!("{{{{#{:X}}}}}", u32::from(c)));
        } else {
            shielded.push(c);
        }
    }
    shielded
}

pub(super) fn unshield(text: &str) -> String {
    static SHIELDED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{(?:#([0-9A-F]+)|([A-Za-z0-9_:./-]+))\}\}"));
    if !text.contains("{{") {
        return text.to_owned();
    }
    let restore = |found: &Captures<'_>| match (found.get(1), found.get(2)) {
        (_, Some(reference)) => format!("${{{}}}", reference.as_str()),
        (number, _) => number
            .and_then(|number| char::from_u32(u32::from_str_radix(number.as_str(), 16).ok()?))
            .map_or_else(|| found[0].to_owned(), String::from),
    };
    SHIELDED.replace_all(text, restore).into_owned()
}
