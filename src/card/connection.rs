//! How a server is reached: a local process or a remote address.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::credentials::{is_credential_name, take_out};
use super::error::{Problems, invalid_value};
use super::parameters::{Parameters, Side, local_lines, remote_lines};
use super::presets::PRESETS;
use super::{Address, Field, InputError, Options, Part, Problem, SecretId, Template, VariableName, arguments};

/// Parts a command from the rest of a secret's destination. No field can hold it.
pub const DESTINATION_END: char = '\0';

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Transport {
    #[default]
    Http,
    Sse,
    Stdio,
}

impl Transport {
    /// What the flags `--url` and `--sse` choose.
    pub fn chosen(has_url: bool, sse: bool) -> Self {
        match (has_url, sse) {
            (false, _) => Self::Stdio,
            (true, false) => Self::Http,
            (true, true) => Self::Sse,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Connection {
    Local(Local),
    Remote(Remote),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Local {
    pub command: Template,
    pub arguments: Vec<Template>,
    pub env: Vec<(VariableName, Template)>,
    pub cwd: Option<Template>,
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remote {
    pub legacy_sse: bool,
    pub address: Address,
    pub key: Option<Template>,
    pub headers: Vec<(String, Template)>,
    pub options: Options,
}

/// A connection as text: what the database stores and the guard's arguments carry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ConnectionText {
    pub transport: Transport,
    pub address: String,
    pub key: String,
    pub command: String,
    pub arguments: Vec<String>,
    pub parameters: String,
}

/// Where in a connection a template stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot<'a> {
    Command,
    /// Counted from 1.
    Argument(usize),
    Variable(&'a str),
    Cwd,
    Address,
    Key,
    Header(&'a str),
}

impl Connection {
    /// Reads the fields of the chosen transport and ignores the others.
    pub fn parse(text: &ConnectionText) -> Result<Self, Vec<Problem>> {
        let mut problems = Problems::default();
        let connection = match text.transport {
            Transport::Stdio => Local::parse(text, &mut problems).map(Self::Local),
            Transport::Http | Transport::Sse => Remote::parse(text, &mut problems).map(Self::Remote),
        };
        connection.ok_or(problems.0)
    }

    pub fn to_text(&self) -> ConnectionText {
        let blank = ConnectionText { transport: self.transport(), ..ConnectionText::default() };
        match self {
            Self::Local(local) => ConnectionText {
                command: local.command.to_string(),
                arguments: local.arguments.iter().map(Template::to_string).collect(),
                parameters: [local_lines(&local.env, local.cwd.as_ref()), local.options.lines()].concat().join("\n"),
                ..blank
            },
            Self::Remote(remote) => ConnectionText {
                address: remote.address.0.to_string(),
                key: remote.key.as_ref().map(Template::to_value_text).unwrap_or_default(),
                parameters: [remote_lines(&remote.headers), remote.options.lines()].concat().join("\n"),
                ..blank
            },
        }
    }

    pub fn options(&self) -> &Options {
        let (Self::Local(Local { options, .. }) | Self::Remote(Remote { options, .. })) = self;
        options
    }

    /// The same, with the variables that a preset of this name marks as optional written so.
    pub fn with_preset_defaults(&self, code: &str) -> Self {
        let relax = |part: &Part| match part {
            Part::Variable { name, default: None } if PRESETS.is_optional(code, name.as_str()) => {
                Part::Variable { name: name.clone(), default: Some(String::new()) }
            }
            other => other.clone(),
        };
        self.map(|_, template| Template(template.0.iter().map(relax).collect()))
    }

    pub fn transport(&self) -> Transport {
        match self {
            Self::Local(_) => Transport::Stdio,
            Self::Remote(Remote { legacy_sse: true, .. }) => Transport::Sse,
            Self::Remote(_) => Transport::Http,
        }
    }

    /// What a sign-in asks for. With none, it asks for all that the server offers.
    pub fn scopes(&self) -> &[String] {
        self.options().oauth.as_ref().map_or(&[], |oauth| &oauth.scopes)
    }

    /// What a secret is saved for, and released only to: the destination and, for a local server, the lines that
    /// choose which code runs under that command.
    pub fn secret_destination(&self) -> String {
        let Self::Local(local) = self else { return self.destination() };
        let choosing = local.env.iter().filter(|(name, _)| chooses_code(name.as_str()));
        let mut lines: Vec<_> = choosing.map(|(name, value)| format!("ENV.{name}={}", value.masked())).collect();
        lines.extend(local.cwd.iter().map(|cwd| format!("CWD={}", cwd.masked())));
        lines.sort();
        format!("{}{DESTINATION_END}{}", self.destination(), lines.join("\n"))
    }

    /// The address or the command line, with secrets masked.
    pub fn destination(&self) -> String {
        match self {
            Self::Local(local) => {
                arguments::join([&local.command].into_iter().chain(&local.arguments).map(Template::masked))
            }
            Self::Remote(remote) => remote.address.0.masked(),
        }
    }

    pub fn templates(&self) -> Vec<(Slot<'_>, &Template)> {
        match self {
            Self::Local(Local { command, arguments, env, cwd, .. }) => [(Slot::Command, command)]
                .into_iter()
                .chain((1..).map(Slot::Argument).zip(arguments))
                .chain(env.iter().map(|(name, value)| (Slot::Variable(name.as_str()), value)))
                .chain(cwd.iter().map(|cwd| (Slot::Cwd, cwd)))
                .collect(),
            Self::Remote(Remote { address, key, headers, .. }) => [(Slot::Address, &address.0)]
                .into_iter()
                .chain(key.iter().map(|key| (Slot::Key, key)))
                .chain(headers.iter().map(|(name, value)| (Slot::Header(name), value)))
                .collect(),
        }
    }

    /// The same connection with each template replaced, in the order of [`Connection::templates`].
    pub fn map(&self, mut replace: impl FnMut(Slot<'_>, &Template) -> Template) -> Self {
        match self {
            Self::Local(local) => Self::Local(Local {
                command: replace(Slot::Command, &local.command),
                arguments: (1..)
                    .zip(&local.arguments)
                    .map(|(n, argument)| replace(Slot::Argument(n), argument))
                    .collect(),
                env: local
                    .env
                    .iter()
                    .map(|(name, value)| (name.clone(), replace(Slot::Variable(name.as_str()), value)))
                    .collect(),
                cwd: local.cwd.as_ref().map(|cwd| replace(Slot::Cwd, cwd)),
                options: local.options.clone(),
            }),
            Self::Remote(remote) => Self::Remote(Remote {
                address: Address(replace(Slot::Address, &remote.address.0)),
                key: remote.key.as_ref().map(|key| replace(Slot::Key, key)),
                headers: remote
                    .headers
                    .iter()
                    .map(|(name, value)| (name.clone(), replace(Slot::Header(name), value)))
                    .collect(),
                legacy_sse: remote.legacy_sse,
                options: remote.options.clone(),
            }),
        }
    }

    /// The same connection with this secret in the place of that one.
    pub fn with_secret_replaced(&self, old: SecretId, new: SecretId) -> Self {
        self.map(|_, template| template.with_secrets(|id| (id == old).then_some(Part::Secret(new))))
    }

    pub fn secrets(&self) -> Vec<(Field, SecretId)> {
        let templates = self.templates().into_iter();
        templates.flat_map(|(slot, template)| template.secrets().map(move |id| (slot.field(), id))).collect()
    }

    /// For a typed secret, or for the tokens of a sign-in.
    pub fn uses_keyring(&self) -> bool {
        !self.secrets().is_empty() || self.options().oauth.is_some()
    }

    /// The variables that must be set, each once.
    pub fn required_variables(&self) -> Vec<&VariableName> {
        let variables = self.templates().into_iter().flat_map(|(_, template)| template.variables());
        let mut required: Vec<_> = variables.filter(|(_, optional)| !optional).map(|(name, _)| name).collect();
        required.sort();
        required.dedup();
        required
    }

    /// Required or not.
    pub fn variables(&self) -> Vec<&VariableName> {
        self.templates().into_iter().flat_map(|(_, template)| template.variables()).map(|(name, _)| name).collect()
    }
}

impl Serialize for Connection {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_text().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Connection {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&ConnectionText::deserialize(deserializer)?).map_err(invalid_value)
    }
}

impl Slot<'_> {
    pub fn field(self) -> Field {
        match self {
            Self::Command => Field::Command,
            Self::Argument(_) => Field::Arguments,
            Self::Variable(_) | Self::Cwd | Self::Header(_) => Field::Parameters,
            Self::Address => Field::Address,
            Self::Key => Field::Key,
        }
    }

    /// A short name that is never translated, for `--plain` and for variables.
    pub fn name(self) -> String {
        match self {
            Self::Command => "command".to_owned(),
            Self::Argument(number) => format!("arg{number}"),
            Self::Variable(name) | Self::Header(name) => name.to_owned(),
            Self::Cwd => "CWD".to_owned(),
            Self::Address => "url".to_owned(),
            Self::Key => "key".to_owned(),
        }
    }
}

impl Local {
    fn parse(text: &ConnectionText, problems: &mut Problems) -> Option<Self> {
        // Windows' "Copy as path" puts quotes around a path.
        let typed = text.command.trim();
        let typed = typed
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .filter(|path| !path.contains('"'))
            .unwrap_or(typed)
            .trim();
        let command = if typed.is_empty() { Err(InputError::Required) } else { Template::parse(typed) };
        let command = problems.take(Field::Command, command);
        let arguments =
            problems.take(Field::Arguments, text.arguments.iter().map(|text| Template::parse(text)).collect());
        let parameters = problems.take(Field::Parameters, Parameters::parse(&text.parameters, Side::Local))?;
        Some(Self {
            command: command?,
            arguments: arguments?,
            env: parameters.env,
            cwd: parameters.cwd,
            options: parameters.options,
        })
    }
}

impl Remote {
    /// Like [`Remote::needs_encryption`], for a connection that may still hold its secrets as literals.
    pub fn sends_secret(&self) -> bool {
        let sealed = take_out(&Connection::Remote(self.clone()), |_| Some(SecretId(uuid::Uuid::nil())));
        matches!(sealed, Connection::Remote(sealed) if sealed.needs_encryption())
    }

    fn parse(text: &ConnectionText, problems: &mut Problems) -> Option<Self> {
        let address = problems.take(Field::Address, Address::parse(&text.address));
        let key = problems.take(Field::Key, parse_key(&text.key));
        let side = Side::Remote { has_key: !text.key.trim().is_empty() };
        let parameters = problems.take(Field::Parameters, Parameters::parse(&text.parameters, side))?;
        Some(Self {
            legacy_sse: text.transport == Transport::Sse,
            address: address?,
            key: key?,
            headers: parameters.headers,
            options: parameters.options,
        })
    }

    /// Whether it sends a secret that the card does not permit over plain `http://`.
    pub fn needs_encryption(&self) -> bool {
        let is_secret = |name: &str, value: &Template| {
            value.secrets().next().is_some() || (!value.is_literal() && is_credential_name(name))
        };
        let address = &self.address.0;
        let in_query = address.0.windows(2).any(|pair| match pair {
            [Part::Text(before), _] => {
                before.rsplit(['?', '&']).next().is_some_and(|name| name.ends_with('=') && is_credential_name(name))
            }
            _ => false,
        });
        let in_header = self.headers.iter().any(|(name, value)| is_secret(name, value));
        !self.options.allow_http
            && (self.key.is_some() || self.options.oauth.is_some() || in_query || is_secret("", address) || in_header)
    }
}

/// Whether the variable decides where programs, libraries or packages are found, or has code loaded first.
fn chooses_code(variable: &str) -> bool {
    const NAMES: &str = "PATH PATHEXT COMSPEC SHELL HOME USERPROFILE APPDATA LOCALAPPDATA ENV BASH_ENV ZDOTDIR \
        NODE_OPTIONS NODE_PATH PYTHONPATH PYTHONHOME PYTHONSTARTUP PYTHONUSERBASE VIRTUAL_ENV CLASSPATH JAVA_HOME \
        JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS RUBYOPT RUBYLIB GOPROXY GOFLAGS PSMODULEPATH GCONV_PATH";
    const PREFIXES: &str =
        "LD_ DYLD_ XDG_ NPM_CONFIG_ YARN_ PNPM_ BUN_ DENO_ UV_ PIP_ PIPX_ PERL5 GEM_ DOTNET_ CORECLR_ COR_ DOCKER_";
    let variable = variable.to_ascii_uppercase();
    NAMES.split(' ').any(|name| name == variable) || PREFIXES.split(' ').any(|prefix| variable.starts_with(prefix))
}

fn parse_key(text: &str) -> Result<Option<Template>, InputError> {
    // People paste the whole header value; the scheme is added when it is sent.
    let key = match text.trim().split_once(' ') {
        Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => key.trim(),
        _ => text.trim(),
    };
    if key.contains(char::is_control) {
        return Err(InputError::ControlCharacter);
    }
    let key = (!key.is_empty()).then(|| Template::parse_value(key)).transpose()?;
    // A new key that was pasted beside the saved one would be sent together with it.
    let is_joined = |pair: &[Part]| matches!(pair, [Part::Secret(_), Part::Text(_)] | [Part::Text(_), Part::Secret(_)]);
    if key.iter().any(|key| key.0.windows(2).any(is_joined)) { Err(InputError::JoinedKeys) } else { Ok(key) }
}
