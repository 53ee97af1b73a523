//! Turning a [`Grant`] into an entry: direct where every reader of the file would keep it, else guarded.

use std::fmt;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tr::tr;

use super::{GuardLine, Readers, own_keys};
use crate::access::{Decision, Grant};
use crate::card::{Code, Connection, OAuth, Part, Remote, Slot, Template, VariableName, Word};

/// Lets the guard's own timeout, which says what happened, come before the reader's.
const READER_MARGIN: Duration = Duration::from_secs(30);

/// Why an entry cannot be direct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    ToolList,
    Asks,
    KeyringSecret,
    LegacySse,
    WorkingFolder,
    Timeout,
    UnexpandedReference,
    DefaultValue,
    ExpandedLiteral,
    NonAsciiHeader,
    UncheckedAddress,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::ToolList => tr!("a tool list"),
            Self::Asks => tr!("approval before each call"),
            Self::KeyringSecret => tr!("a key in the keyring"),
            Self::LegacySse => tr!("the legacy HTTP+SSE transport"),
            Self::WorkingFolder => tr!("a working folder"),
            Self::Timeout => tr!("a timeout"),
            Self::UnexpandedReference => tr!("a reference that some assistants do not expand"),
            Self::DefaultValue => tr!("a reference with a default value"),
            Self::ExpandedLiteral => tr!("text that some assistants expand or run"),
            Self::NonAsciiHeader => tr!("a header with non-ASCII text"),
            Self::UncheckedAddress => tr!("a key for an address that may be unencrypted"),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    Direct,
    Guarded(Vec<Obstacle>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub route: Route,
    pub json: Value,
}

impl Entry {
    /// `launcher` is the command that starts mcpdesk where the file is read.
    pub fn safest(grant: &Grant, readers: Readers, launcher: &str) -> Self {
        let obstacles = obstacles(grant, readers);
        if obstacles.is_empty() {
            return Self::direct(grant, readers, Map::new());
        }
        let grant = &Grant { connection: grant.connection.with_preset_defaults(grant.code.as_str()), ..grant.clone() };
        let mut keys = Map::new();
        keys.insert("command".into(), launcher.into());
        keys.insert("args".into(), GuardLine::spell(grant).into());
        // Optional variables are left to be inherited: Pi refuses to start an entry that names an unset one.
        let variables =
            grant.connection.required_variables().into_iter().map(|name| (name.as_str(), format!("${{{name}}}")));
        keys.extend(object("env", variables));
        let patience = grant.timeout.unwrap_or_default().duration() + Grant::TIME_TO_ANSWER + READER_MARGIN;
        keys.extend(timeout_keys(patience, readers));
        Self::finish(keys, grant, Route::Guarded(obstacles))
    }

    /// An entry for a machine without mcpdesk, with the limits in the readers' own keys, or what they cannot keep.
    pub fn unguarded(grant: &Grant, readers: Readers) -> Result<Self, Vec<Obstacle>> {
        let list_keys = own_keys::for_lists(grant, readers);
        let mut obstacles = obstacles(grant, readers);
        obstacles.retain(|obstacle| match obstacle {
            Obstacle::ToolList => list_keys.is_none(),
            Obstacle::Timeout => false,
            _ => true,
        });
        if obstacles.is_empty() {
            Ok(Self::direct(grant, readers, list_keys.unwrap_or_default()))
        } else {
            Err(obstacles)
        }
    }

    fn direct(grant: &Grant, readers: Readers, list_keys: Map<String, Value>) -> Self {
        let mut keys = Map::new();
        match &grant.connection {
            Connection::Local(local) => {
                keys.insert("command".into(), local.command.masked().into());
                // Even when empty: the adapter would inherit the arguments of a namesake in a lower scope.
                keys.insert("args".into(), local.arguments.iter().map(Template::masked).collect());
                keys.extend(object("env", local.env.iter().map(|(name, value)| (name.as_str(), value.masked()))));
                keys.extend(local.cwd.iter().map(|cwd| ("cwd".into(), cwd.masked().into())));
            }
            Connection::Remote(remote) => {
                // Claude Code skips an entry without a type. Elsewhere the entry stays as piagent would write it.
                if remote.legacy_sse || readers == Readers::Editors {
                    keys.insert("type".into(), grant.connection.transport().word().into());
                }
                keys.insert("url".into(), remote.address.template().masked().into());
                let key = remote.key.iter().map(|key| ("Authorization", format!("Bearer {}", key.masked())));
                keys.extend(object(
                    "headers",
                    key.chain(remote.headers.iter().map(|(name, value)| (name.as_str(), value.masked()))),
                ));
            }
        }
        keys.extend(grant.connection.options().oauth.iter().flat_map(|oauth| oauth_keys(oauth, readers)));
        keys.extend(list_keys);
        keys.extend(grant.timeout.into_iter().flat_map(|timeout| timeout_keys(timeout.duration(), readers)));
        Self::finish(keys, grant, Route::Direct)
    }

    fn finish(mut keys: Map<String, Value>, grant: &Grant, route: Route) -> Self {
        if grant.limits.approval == Decision::Allow {
            keys.insert("approveTools".into(), false.into());
        }
        keys.insert("lifecycle".into(), "lazy".into());
        keys.insert("directTools".into(), grant.connection.options().direct_tools.into());
        Self { route, json: keys.into() }
    }
}

/// A key with an object for its value, unless that would be empty.
fn object<'a>(key: &str, pairs: impl Iterator<Item = (&'a str, String)>) -> Option<(String, Value)> {
    let fields: Map<_, _> = pairs.map(|(name, value)| (name.to_owned(), value.into())).collect();
    (!fields.is_empty()).then(|| (key.to_owned(), fields.into()))
}

fn oauth_keys(OAuth { client_id, scopes }: &OAuth, readers: Readers) -> impl Iterator<Item = (String, Value)> {
    let mut details = Map::new();
    details.extend(client_id.iter().map(|id| ("clientId".into(), json!(id))));
    if !scopes.is_empty() {
        // piagent writes a list, which no reader takes: Pi and its adapter read `scope`, and Claude Code reads `scopes` as text.
        details
            .insert("scopes".into(), if readers == Readers::Editors { json!(scopes.join(" ")) } else { json!(scopes) });
        details.insert("scope".into(), scopes.join(" ").into());
    }
    // Pi's own client rejects this `auth`, and signs in without being told.
    let auth = (readers != Readers::Pi).then(|| ("auth".to_owned(), json!("oauth")));
    auth.into_iter()
        .chain((!details.is_empty() || readers == Readers::Pi).then(|| ("oauth".to_owned(), details.into())))
}

fn timeout_keys(timeout: Duration, readers: Readers) -> impl Iterator<Item = (String, Value)> {
    let own = match readers {
        Readers::AdapterAlone => None,
        Readers::Pi if timeout.subsec_millis() == 0 => Some(json!(timeout.as_secs())),
        Readers::Pi => Some(json!(timeout.as_millis() as f64 / 1000.0)),
        Readers::Editors => Some(json!(timeout.as_millis())),
    };
    [("requestTimeoutMs".to_owned(), json!(timeout.as_millis()))]
        .into_iter()
        .chain(own.map(|value| ("timeout".to_owned(), value)))
}

fn obstacles(grant: &Grant, readers: Readers) -> Vec<Obstacle> {
    let mut found = Vec::new();
    let mut note = |obstacle, present: bool| found.extend(present.then_some(obstacle));
    note(Obstacle::ToolList, grant.limits.has_lists());
    note(Obstacle::Asks, grant.limits.approval == Decision::Ask);
    note(Obstacle::Timeout, grant.timeout.is_some() && readers == Readers::Editors);
    if let Connection::Remote(remote @ Remote { address, .. }) = &grant.connection {
        note(Obstacle::LegacySse, remote.legacy_sse && readers == Readers::Pi);
        note(
            Obstacle::UncheckedAddress,
            remote.needs_encryption() && address.fixed_origin().is_none() && !address.is_surely_https(),
        );
    }
    for (slot, template) in grant.connection.templates() {
        let expands_references = match slot {
            Slot::Variable(_) | Slot::Header(_) | Slot::Key => true,
            Slot::Address => readers != Readers::Pi,
            Slot::Command | Slot::Argument(_) | Slot::Cwd => false,
        };
        let special_start = match slot {
            Slot::Variable(_) | Slot::Header(_) => '!',
            _ => '~',
        };
        let starts_specially = matches!(template.0.first(), Some(Part::Text(text)) if text.starts_with(special_start));
        note(Obstacle::KeyringSecret, template.secrets().next().is_some());
        note(Obstacle::WorkingFolder, slot == Slot::Cwd && readers == Readers::Editors);
        note(Obstacle::UnexpandedReference, !expands_references && template.variables().next().is_some());
        note(Obstacle::DefaultValue, template.variables().any(|(_, optional)| optional));
        note(
            Obstacle::ExpandedLiteral,
            starts_specially || template.literals().any(|text| text.contains('$') || text.contains("{env:")),
        );
        note(Obstacle::NonAsciiHeader, matches!(slot, Slot::Header(_)) && !template.literals().all(str::is_ascii));
    }
    found.sort();
    found.dedup();
    found
}

/// For a machine that lacks this keyring: the connection with a variable for each secret, and those variables.
pub fn variables_for_secrets(code: &Code, connection: &Connection) -> (Connection, Vec<VariableName>) {
    let mut named: Vec<VariableName> = Vec::new();
    let connection = connection.map(|slot, template| {
        let parts = template.0.iter().map(|part| {
            let Part::Secret(_) = part else { return part.clone() };
            let mut name = VariableName::spelt_from(&format!("MCPDESK_{code}__{}", slot.name()));
            if named.contains(&name) {
                name = VariableName::spelt_from(&format!("{name}_{}", named.len() + 1));
            }
            named.push(name.clone());
            Part::Variable { name, default: None }
        });
        Template(parts.collect())
    });
    (connection, named)
}
