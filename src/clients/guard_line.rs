//! The arguments of `mcpdesk guard`: a [`Grant`] written so that people can read it and no assistant expands it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use clap::{Args, FromArgMatches};
use regex::{Captures, Regex};
use serde_json::Value;
use tr::tr;

use crate::access::{Decision, Grant, Limits};
use crate::card::text::{is_hidden, join, pattern};
use crate::card::{
    Code, Connection, ConnectionText, Field, InputError, KEYRING_PREFIX, Problem, Remote, Timeout, ToolList, Transport,
};

pub(super) const SUBCOMMAND: &str = "guard";

#[derive(Args, Debug)]
#[command(override_usage = "mcpdesk guard [CODE] [OPTIONS] (--url URL [--sse] | -- COMMAND [ARG]...)")]
#[command(group = clap::ArgGroup::new("server").args(["url", "command"]).required(true))]
pub struct GuardLine {
    #[arg(default_value = "server", help = tr!("The server's name in questions and messages"))]
    code: String,
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, help = tr!("Offer only these tools, separated by ;"))]
    allow: Option<String>,
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, help = tr!("A tool must also be on one of these lists"))]
    include: Vec<String>,
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, help = tr!("Never offer these tools"))]
    exclude: Vec<String>,
    #[arg(long, value_name = "DIGESTS", help = tr!("With PIN=1, the digests of the accepted tools, separated by ;"))]
    pins: Option<String>,
    #[arg(long, help = tr!("Ask before every call"))]
    ask: bool,
    #[arg(long, value_name = "MS", allow_hyphen_values = true, help = tr!("Milliseconds for one call; 60000 unless given"))]
    timeout: Option<String>,
    #[arg(long, value_name = "NAME=VALUE", allow_hyphen_values = true, help = tr!("A parameter line: ENV.NAME, CWD or a header"))]
    param: Vec<String>,
    #[arg(long, value_name = "@NAME", requires = "url", help = tr!("The environment variable that holds the API key"))]
    key: Option<String>,
    #[arg(long, requires = "url", help = tr!("The address speaks the legacy HTTP+SSE transport"))]
    sse: bool,
    #[arg(long, help = tr!("The address of a remote server"))]
    url: Option<String>,
    #[arg(last = true, help = tr!("The command of a local server, and its arguments"))]
    command: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum GuardLineError {
    #[error("{}", join(_0, "\n"))]
    Invalid(Vec<Problem>),
    #[error("{}", tr!("Other programs can read a command line, so --key takes only @NAME, the name of an environment variable."))]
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
        let Grant { code, connection, timeout, limits } = grant;
        let text = connection.to_text();
        let mut line = vec![SUBCOMMAND.to_owned(), code.to_string()];
        let mut option = |name: &str, value: &str| line.extend([format!("--{name}"), shield(value)]);
        for (name, lists) in
            [("allow", limits.allowed.as_slice()), ("include", &limits.included), ("exclude", &limits.excluded)]
        {
            lists.iter().for_each(|list| option(name, &list.to_string()));
        }
        limits.pins.iter().filter(|pins| !pins.is_empty()).for_each(|pins| option("pins", &join(pins.iter(), ";")));
        timeout.iter().for_each(|timeout| option("timeout", &timeout.to_string()));
        // One spelling for a reference, so that a value that starts with @ is always known for a literal.
        let value = |text: &str| {
            text.strip_prefix('@')
                .filter(|name| !name.starts_with('@'))
                .map_or(text.to_owned(), |name| format!("${{{name}}}"))
        };
        text.parameters
            .lines()
            .filter_map(|line| line.split_once('='))
            .for_each(|(name, text)| option("param", &format!("{name}={}", value(text))));
        for (name, value) in
            [("url", &text.address), ("key", &value(&text.key))].into_iter().filter(|(_, value)| !value.is_empty())
        {
            option(name, value);
        }
        line.extend((text.transport == Transport::Sse).then(|| "--sse".to_owned()));
        line.extend((limits.approval == Decision::Ask).then(|| "--ask".to_owned()));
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
        let mut limits = Limits {
            pins: self.pins.as_ref().map(|pins| pins.split(';').map(str::to_owned).collect::<BTreeSet<_>>().into()),
            allowed: self.allow.as_ref().map(list).transpose()?,
            included: self.include.iter().map(list).collect::<Result<_, _>>()?,
            excluded: self.exclude.iter().map(list).collect::<Result<_, _>>()?,
            approval: if self.ask { Decision::Ask } else { Decision::Session },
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
        Ok(Grant {
            code: Code::parse(&self.code).map_err(|error| error.at(Field::Code))?,
            timeout: Timeout::parse(&text(self.timeout.as_ref())).map_err(|error| error.at(Field::Timeout))?,
            connection,
            limits,
        })
    }
}

/// Assistants expand `${X}`, `$X`, `{env:X}` and a leading `~` in arguments, and have no common escape.
/// So `${AD}` is written `{{AD}}`, and any other such character as its number: `{{#24}}` is `$`.
fn shield(text: &str) -> String {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(format!(r"^\$\{{([A-Za-z0-9_]+(?::-[A-Za-z0-9_./-]*)?|{KEYRING_PREFIX}[0-9a-f]+)\}}").leak())
    });
    if text.bytes().all(|byte| (b'%'..b'{').contains(&byte)) {
        return text.to_owned();
    }
    let mut shielded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        if let Some(found) = (c == '$').then(|| REFERENCE.captures(rest)).flatten() {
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
