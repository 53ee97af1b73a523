//! The flags of `add` and `edit` that fill in a card.

use std::io::Read;

use clap::Args;
use tr::tr;

use super::Failure;
use crate::card::{
    Approval, CardEdit, Effect, FIELD_LIMIT, InputError, NewServer, Part, RowDraft, Template, Who, one_of,
};

#[derive(Args)]
pub struct CardOptions {
    #[arg(long, conflicts_with = "command", help = tr!("The address of a remote server"))]
    url: Option<String>,
    #[arg(long, requires = "url", help = tr!("The address speaks the legacy HTTP+SSE transport"))]
    sse: bool,
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help = tr!("The server's name for people"))]
    name: Option<String>,
    #[arg(long, value_name = "@NAME", group = "credential", help = tr!("The environment variable that holds the API key"))]
    key: Option<String>,
    #[arg(long, group = "credential", help = tr!("Read the API key from standard input, and keep it in the keyring"))]
    key_stdin: bool,
    #[arg(long, value_name = "NAME", group = "credential", help = tr!("The same as --key @NAME"))]
    bearer_token_env_var: Option<String>,
    #[arg(long, value_name = "LIST", help = tr!("The allowed tools, separated by ; with * for any text. Empty is all"))]
    allow: Option<String>,
    #[arg(long, value_parser = one_of::<Approval>(), help = tr!("Follow the tool-use setting, ask before every call, or never ask"))]
    approval: Option<Approval>,
    #[arg(long, value_name = "MS", allow_hyphen_values = true, help = tr!("Milliseconds for one call; 60000 unless given"))]
    timeout: Option<String>,
    #[arg(long, value_name = "N", allow_hyphen_values = true, help = tr!("The server's place in lists and files"))]
    order: Option<String>,
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help = tr!("Your own note, which is never exported"))]
    note: Option<String>,
    #[arg(long, value_name = "NAME=VALUE", help = tr!("A parameter line: ENV.NAME, CWD or a header"))]
    param: Vec<String>,
    #[arg(long, value_name = "NAME=VALUE", help = tr!("An environment variable of a local server"))]
    env: Vec<String>,
    #[arg(long, value_name = "Name: value", help = tr!("A header for a remote server"))]
    header: Vec<String>,
    #[arg(long, value_name = "WHO[=LIST]", help = tr!("Let user:NAME or group:NAME use the server, or only these tools"))]
    include: Vec<String>,
    #[arg(long, value_name = "WHO[=LIST]", help = tr!("Take the server, or these tools, away from user:NAME or group:NAME"))]
    exclude: Vec<String>,
    #[arg(long, value_name = "ID", help = tr!("Sign in with OAuth, as this client"))]
    oauth_client_id: Option<String>,
    #[arg(long, value_name = "A,B", help = tr!("Sign in with OAuth, asking for only these scopes"))]
    oauth_scopes: Option<String>,
    #[arg(long, help = tr!("Have Pi's adapter offer the tools one by one"))]
    direct_tools: bool,
    #[arg(long, value_name = "PLACE", help = tr!("Keep a value that only looks like a secret as plain text"))]
    plain: Vec<String>,
    #[arg(last = true, help = tr!("The command of a local server, and its arguments"))]
    command: Vec<String>,
}

impl CardOptions {
    pub fn into_edit(self) -> Result<CardEdit, Failure> {
        let key = self.key()?;
        let server = match (self.url, self.command.split_first()) {
            (Some(address), _) => Some(NewServer::Remote { address, legacy_sse: self.sse }),
            (None, Some((command, arguments))) => {
                Some(NewServer::Local { command: command.clone(), arguments: arguments.to_vec() })
            }
            (None, None) => None,
        };
        let mut lines = self.param;
        if let Some(id) = self.oauth_client_id {
            lines.push(format!("OAUTH_CLIENT_ID={id}"));
        }
        if let Some(scopes) = self.oauth_scopes {
            lines.push(format!("OAUTH_SCOPES={scopes}"));
        }
        if self.direct_tools {
            lines.push("DIRECT_TOOLS=1".to_owned());
        }
        let mut parameters = pairs("--param", "NAME=VALUE", '=', &lines)?;
        for (name, value) in pairs("--env", "NAME=VALUE", '=', &self.env)? {
            parameters.push((format!("ENV.{name}"), value));
        }
        let included = self.include.iter().map(|text| row("--include", Effect::Include, text));
        let excluded = self.exclude.iter().map(|text| row("--exclude", Effect::Exclude, text));
        Ok(CardEdit {
            server,
            key,
            name: self.name,
            allowed_tools: self.allow,
            approval: self.approval,
            timeout: self.timeout,
            order: self.order,
            note: self.note,
            parameters,
            headers: pairs("--header", "'Name: value'", ':', &self.header)?,
            rows: included.chain(excluded).collect::<Result<_, _>>()?,
            plain_places: self.plain,
        })
    }

    fn key(&self) -> Result<Option<String>, Failure> {
        if self.key_stdin {
            return piped_secret("--key-stdin").map(Some);
        }
        let key = self.key.clone().or_else(|| self.bearer_token_env_var.as_ref().map(|name| format!("@{name}")));
        if key.as_deref().is_some_and(is_literal) { Err(Failure::LiteralKey("--key")) } else { Ok(key) }
    }
}

/// Each value of `flag` as a name and a value. `form` shows how it is written.
fn pairs(
    flag: &'static str,
    form: &'static str,
    separator: char,
    lines: &[String],
) -> Result<Vec<(String, String)>, Failure> {
    let mut pairs = Vec::new();
    for line in lines {
        match line.split_once(separator) {
            Some((name, value)) if !name.contains('=') && !line.contains(['\n', '\r']) => {
                pairs.push((name.to_owned(), value.to_owned()));
            }
            _ => return Err(Failure::FlagForm { flag, form }),
        }
    }
    Ok(pairs)
}

pub fn is_literal(text: &str) -> bool {
    Template::parse_value(text.trim()).is_ok_and(|key| key.literals().next().is_some())
}

/// Written so that nothing in it is taken for a reference.
pub fn piped_secret(flag: &'static str) -> Result<String, Failure> {
    let mut text = String::new();
    std::io::stdin().take(FIELD_LIMIT as u64 + 1).read_to_string(&mut text).map_err(|_| Failure::NoKeyOnInput(flag))?;
    // PowerShell starts what it pipes with a byte order mark.
    let secret = Some(text.trim_start_matches('\u{feff}').trim()).filter(|secret| !secret.is_empty());
    Ok(Template(vec![Part::Text(secret.ok_or(Failure::NoKeyOnInput(flag))?.to_owned())]).to_value_text())
}

fn row(flag: &'static str, effect: Effect, text: &str) -> Result<RowDraft, Failure> {
    let (who, tools) = match text.split_once('=') {
        // Most likely an unset shell variable, which must not mean all tools.
        Some((_, tools)) if tools.trim().is_empty() => {
            return Err(Failure::Flag { flag, error: InputError::OnlySeparators });
        }
        parts => parts.unwrap_or((text, "")),
    };
    Ok(RowDraft::new(&Who::parse(who).map_err(|error| Failure::Flag { flag, error })?, effect, tools.to_owned()))
}
