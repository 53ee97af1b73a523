//! Turning a [`Grant`] into an entry: direct where every reader of the file would keep it, else guarded.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::dialect::{References, RemoteKeys, Unit};
use super::obstacle::obstacles;
use super::{Dialect, GuardLine, Obstacle, own_keys};
use crate::access::{Decision, Grant, UserLimits};
use crate::card::{Code, Connection, ConnectionText, OAuth, Part, Template, Timeout, VariableName};
use crate::system::System;
use crate::trust;

/// Lets the guard's own timeout, which says what happened, come before the reader's.
const READER_MARGIN: Duration = Duration::from_secs(30);

/// What the guard needs to reach the keyring and to open its window, from a reader that passes on only what is named.
const DESKTOP: [&str; 5] = ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    Direct,
    Guarded(Vec<Obstacle>),
    Gateway,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub route: Route,
    pub json: Value,
}

impl Entry {
    /// `launcher` is the command that starts mcpdesk where the file is read.
    pub fn safest(grant: &Grant, dialect: &Dialect, launcher: &str) -> Self {
        let obstacles = obstacles(grant, dialect);
        if obstacles.is_empty() {
            return Self::direct(grant, dialect, Map::new());
        }
        let grant = &Grant { connection: grant.connection.with_preset_defaults(grant.code.as_str()), ..grant.clone() };
        let mut keys = EntryWriter::process(dialect, launcher.to_owned(), GuardLine::spell(grant));
        keys.pass_variables(grant);
        keys.timeout(reader_timeout(grant));
        keys.finish(grant, Route::Guarded(obstacles))
    }

    /// An entry for a machine without mcpdesk, with the limits in the readers' own keys, or what they cannot keep.
    pub fn unguarded(grant: &Grant, dialect: &Dialect) -> Result<Self, Vec<Obstacle>> {
        let list_keys = own_keys::for_lists(grant, dialect);
        let mut obstacles = obstacles(grant, dialect);
        obstacles.retain(|obstacle| match obstacle {
            Obstacle::ToolList => list_keys.is_none(),
            Obstacle::Folder => dialect.offers_roots,
            Obstacle::Timeout => dialect.timeouts.is_empty(),
            _ => true,
        });
        if obstacles.is_empty() {
            Ok(Self::direct(grant, dialect, list_keys.unwrap_or_default()))
        } else {
            Err(obstacles)
        }
    }

    /// An entry that leaves the connection and the limits to the gateway at `address`.
    pub fn via(grant: &Grant, dialect: &Dialect, launcher: &str, address: &str) -> Option<(Self, Connection)> {
        let text = ConnectionText {
            address: format!("{address}/mcp/{}", grant.code),
            key: "@MCPDESK_TOKEN".to_owned(),
            ..ConnectionText::default()
        };
        let limits = UserLimits {
            approval: if grant.limits.approval == Decision::Allow { Decision::Allow } else { Decision::Session },
            ..UserLimits::NONE
        };
        let timeout = Timeout::from_millis(reader_timeout(grant).as_secs().cast_signed() * 1000).ok();
        let grant = Grant {
            code: grant.code.clone(),
            connection: Connection::parse(&text).ok()?,
            limits: UserLimits { timeout, ..limits },
        };
        let entry = if dialect.http.is_some() {
            Self::direct(&grant, dialect, Map::new())
        } else {
            Self::safest(&grant, dialect, launcher)
        };
        Some((Self { route: Route::Gateway, ..entry }, grant.connection))
    }

    fn direct(grant: &Grant, dialect: &Dialect, list_keys: Map<String, Value>) -> Self {
        let mut keys = match &grant.connection {
            Connection::Local(local) => {
                let arguments = local.arguments.iter().map(Template::masked).collect();
                let mut keys = EntryWriter::process(dialect, local.command.masked(), arguments);
                for (name, value) in &local.env {
                    keys.variable(name, value);
                }
                if let Some(cwd) = &local.cwd {
                    keys.set(&["cwd"], cwd.masked());
                }
                keys
            }
            Connection::Remote(remote) => {
                let mut keys = EntryWriter { dialect, entry: json!({}) };
                if let Some(RemoteKeys(key, kind)) = if remote.legacy_sse { dialect.sse } else { dialect.http } {
                    if let Some(kind) = kind {
                        keys.set(&["type"], kind);
                    }
                    keys.set(&[key], keys.spell(remote.address.template()));
                }
                if let Some(key) = &remote.key {
                    keys.bearer(key);
                }
                for (name, value) in &remote.headers {
                    keys.header(name, value);
                }
                keys
            }
        };
        if let Some(oauth) = &grant.connection.options().oauth {
            keys.oauth(oauth);
        }
        for (key, list) in list_keys {
            keys.set(&[&key], list);
        }
        if let Some(timeout) = grant.limits.timeout {
            keys.timeout(timeout.duration());
        }
        keys.finish(grant, Route::Direct)
    }

    /// Whether the system would refuse to start a command line as long as this entry's.
    pub fn is_too_long_for(&self, system: System) -> bool {
        let words = self.json["args"].as_array().into_iter().flatten().chain([&self.json["command"]]);
        !system.can_start(words.filter_map(Value::as_str))
    }
}

/// The reader's own timeout, with room to answer a question.
fn reader_timeout(grant: &Grant) -> Duration {
    grant.limits.timeout.unwrap_or_default().duration() + Grant::TIME_TO_ANSWER + READER_MARGIN
}

/// An entry being written in one dialect.
struct EntryWriter<'a> {
    dialect: &'a Dialect,
    entry: Value,
}

impl<'a> EntryWriter<'a> {
    fn process(dialect: &'a Dialect, command: String, arguments: Vec<String>) -> Self {
        let mut keys = Self { dialect, entry: json!({}) };
        if let Some(kind) = dialect.stdio_type {
            keys.set(&["type"], kind);
        }
        keys.set(&["command"], command);
        // Even when empty: the adapter would inherit the arguments of a namesake in a lower scope.
        keys.set(&["args"], arguments);
        keys
    }

    fn set(&mut self, path: &[&str], value: impl Into<Value>) {
        let mut place = &mut self.entry;
        for key in path {
            place = &mut place[key];
        }
        *place = value.into();
    }

    fn forward(&mut self, name: &str) {
        match self.entry["env_vars"].as_array_mut() {
            Some(names) if names.contains(&name.into()) => {}
            Some(names) => names.push(name.into()),
            None => self.set(&["env_vars"], [name]),
        }
    }

    fn spell(&self, template: &Template) -> String {
        let spelt = template.0.iter().map(|part| match part {
            Part::Variable { name, .. } if self.dialect.references == References::Env => format!("${{env:{name}}}"),
            other => Template(vec![other.clone()]).masked(),
        });
        spelt.collect()
    }

    /// The variable to name instead of spelling the value, in a dialect that works so.
    fn by_name<'t>(&self, value: &'t Template) -> Option<&'t str> {
        value.whole_variable().filter(|_| self.dialect.references == References::ByName).map(VariableName::as_str)
    }

    fn variable(&mut self, name: &VariableName, value: &Template) {
        match self.by_name(value) {
            Some(name) => self.forward(name),
            None => self.set(&["env", name.as_str()], self.spell(value)),
        }
    }

    fn bearer(&mut self, key: &Template) {
        match self.by_name(key) {
            Some(name) => self.set(&["bearer_token_env_var"], name),
            None => self.set(&["headers", "Authorization"], format!("Bearer {}", self.spell(key))),
        }
    }

    fn header(&mut self, name: &str, value: &Template) {
        match (self.by_name(value), self.dialect.references) {
            (Some(variable), _) => self.set(&["env_http_headers", name], variable),
            (None, References::ByName) => self.set(&["http_headers", name], self.spell(value)),
            (None, _) => self.set(&["headers", name], self.spell(value)),
        }
    }

    fn pass_variables(&mut self, grant: &Grant) {
        let (required, references) = (grant.connection.required_variables(), self.dialect.references);
        for (_, template) in grant.connection.templates() {
            for (name, _) in template.variables() {
                let is_required = required.contains(&name);
                let is_passed = match references {
                    References::None => false,
                    References::Braces => is_required,
                    References::BracesWithDefault | References::Env | References::ByName => true,
                };
                if is_passed {
                    let default = if is_required { None } else { Some(String::new()) };
                    self.variable(name, &Template(vec![Part::Variable { name: name.clone(), default }]));
                }
            }
        }
        if grant.limits.approval == Decision::Ask || grant.connection.uses_keyring() {
            for name in DESKTOP {
                self.pass_if_set(name);
            }
        }
        // The assistant would have used these itself for a direct entry.
        if let Connection::Remote(_) = grant.connection {
            for name in crate::machine::PROXY_VARIABLES {
                self.pass_if_set(name);
                self.pass_if_set(&name.to_ascii_lowercase());
            }
            for name in trust::FILE_VARIABLES.into_iter().chain([trust::FOLDER_VARIABLE]) {
                self.pass_if_set(name);
            }
        }
    }

    /// Codex passes on only what is named. Gemini CLI withholds what looks like a credential, as a proxy with a password does.
    fn pass_if_set(&mut self, name: &str) {
        let may_look_secret = ["AUTH", "CERT", "PROXY", "proxy"].iter().any(|part| name.contains(part));
        match self.dialect.references {
            References::ByName => self.forward(name),
            References::BracesWithDefault if may_look_secret => self.set(&["env", name], format!("${{{name}:-}}")),
            _ => {}
        }
    }

    fn oauth(&mut self, OAuth { client_id, scopes }: &OAuth) {
        let keys = &self.dialect.oauth;
        if let Some((path, on)) = keys.switch {
            self.set(path, on);
        }
        if *self.dialect == Dialect::PI {
            self.set(&["oauth"], Map::new());
        }
        if let (Some(path), Some(id)) = (keys.client_id, client_id) {
            self.set(path, id.as_str());
        }
        if !scopes.is_empty() {
            if let Some(path) = keys.scope_list {
                self.set(path, scopes.clone());
            }
            for path in keys.scope_text {
                self.set(path, scopes.join(" "));
            }
        }
    }

    fn timeout(&mut self, timeout: Duration) {
        for (key, unit) in self.dialect.timeouts {
            let value = match unit {
                Unit::Milliseconds => json!(timeout.as_millis()),
                Unit::Seconds if timeout.subsec_millis() == 0 => json!(timeout.as_secs()),
                Unit::Seconds => json!(timeout.as_millis() as f64 / 1000.0),
            };
            self.set(&[key], value);
        }
    }

    fn finish(mut self, grant: &Grant, route: Route) -> Entry {
        if let Some((key, value)) = self.dialect.unasked.filter(|_| grant.limits.approval == Decision::Allow) {
            self.set(&[key], value);
        }
        if self.dialect.has_adapter {
            self.set(&["lifecycle"], "lazy");
            self.set(&["directTools"], grant.connection.options().direct_tools);
        }
        Entry { route, json: self.entry }
    }
}

/// For a machine that lacks this keyring: the connection with a variable for each secret, and those variables.
pub fn variables_for_secrets(code: &Code, connection: &Connection) -> (Connection, Vec<VariableName>) {
    let mut named: Vec<VariableName> = Vec::new();
    let connection = connection.map(|slot, template| {
        template.with_secrets(|_| {
            let mut name = VariableName::spelt_from(&format!("MCPDESK_{code}__{}", slot.name()));
            if named.contains(&name) {
                name = VariableName::spelt_from(&format!("{name}_{}", named.len() + 1));
            }
            named.push(name.clone());
            Some(Part::Variable { name, default: None })
        })
    });
    (connection, named)
}
