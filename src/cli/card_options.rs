//! The flags of `add` and `edit` that fill in a card.

use std::io::Read;

use clap::Args;
use tr::tr;

use super::Failure;
use crate::card::{
    Approval, Draft, Effect, FIELD_LIMIT, InputError, Part, RowDraft, Template, Transport, Who, arguments,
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
    #[arg(long, help = tr!("Follow the tool-use setting, ask before every call, or never ask"))]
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
    pub fn names_users(&self) -> bool {
        !self.include.is_empty()
    }

    /// Sets the fields that were given, and leaves the others.
    pub fn apply(self, draft: &mut Draft) -> Result<(), Failure> {
        if self.url.is_some() || !self.command.is_empty() {
            draft.transport = Transport::chosen(self.url.is_some(), self.sse);
        }
        if let Some((command, arguments)) = self.command.split_first() {
            (draft.command, draft.arguments) = (command.clone(), arguments::join(arguments));
        }
        let key = self.key()?;
        if draft.transport == Transport::Stdio && (key.is_some() || !self.header.is_empty()) {
            return Err(Failure::KeyForLocal);
        }
        let settings = [
            ("OAUTH_CLIENT_ID", self.oauth_client_id),
            ("OAUTH_SCOPES", self.oauth_scopes),
            ("DIRECT_TOOLS", self.direct_tools.then(|| "1".to_owned())),
        ];
        let settings = settings.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
        let parameters: Vec<_> = self.param.into_iter().chain(settings).collect();
        for (flag, form, prefix, separator, lines) in [
            ("--param", "NAME=VALUE", "", '=', &parameters),
            ("--env", "NAME=VALUE", "ENV.", '=', &self.env),
            ("--header", "'Name: value'", "HEADER.", ':', &self.header),
        ] {
            for line in lines {
                let pair =
                    line.split_once(separator).filter(|(name, _)| !name.contains('=') && !line.contains(['\n', '\r']));
                let (name, value) = pair.ok_or(Failure::FlagForm { flag, form })?;
                draft.set_parameter(&format!("{prefix}{name}"), Some(value));
            }
        }
        let included = self.include.iter().map(|text| row("--include", Effect::Include, text));
        let excluded = self.exclude.iter().map(|text| row("--exclude", Effect::Exclude, text));
        draft.add_rows(included.chain(excluded).collect::<Result<_, _>>()?);
        draft.approval = self.approval.unwrap_or(draft.approval);
        for (field, given) in [
            (&mut draft.address, self.url),
            (&mut draft.key, key),
            (&mut draft.name, self.name),
            (&mut draft.allowed_tools, self.allow),
            (&mut draft.timeout, self.timeout),
            (&mut draft.order, self.order),
            (&mut draft.note, self.note),
        ] {
            given.into_iter().for_each(|text| *field = text);
        }
        let guesses = draft.guesses().into_iter();
        draft.plain.extend(
            guesses.filter(|guess| self.plain.iter().any(|place| place.trim_start_matches("ENV.") == guess.place)),
        );
        Ok(())
    }

    fn key(&self) -> Result<Option<String>, Failure> {
        if self.key_stdin {
            return piped_secret("--key-stdin").map(Some);
        }
        let key = self.key.clone().or_else(|| self.bearer_token_env_var.as_ref().map(|name| format!("@{name}")));
        if key.as_deref().is_some_and(is_literal) { Err(Failure::LiteralKey("--key")) } else { Ok(key) }
    }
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
