//! Parametreler: `Ad=Değer` lines, each of which must apply to the card's transport.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{InputError, Template, VariableName};

const ENV: &str = "ENV.";
const HEADER: &str = "HEADER.";
const CWD: &str = "CWD";
const CA: &str = "CA";
const ALLOW_HTTP: &str = "ALLOW_HTTP";
const DIRECT_TOOLS: &str = "DIRECT_TOOLS";
const SHARED: &str = "SHARED";
const PIN: &str = "PIN";
const OAUTH: &str = "OAUTH";
const OAUTH_CLIENT_ID: &str = "OAUTH_CLIENT_ID";
const OAUTH_SCOPES: &str = "OAUTH_SCOPES";
/// Never headers, so that a setting is not sent to a server by mistake.
const RESERVED: [&str; 9] = [CWD, CA, ALLOW_HTTP, DIRECT_TOOLS, OAUTH, OAUTH_CLIENT_ID, OAUTH_SCOPES, SHARED, PIN];
/// HTTP and MCP set these themselves.
const PROTOCOL_HEADERS: [&str; 11] = [
    "accept",
    "connection",
    "content-length",
    "content-type",
    "host",
    "last-event-id",
    "mcp-method",
    "mcp-name",
    "mcp-protocol-version",
    "mcp-session-id",
    "transfer-encoding",
];

/// These never quote the line: it may be a pasted secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ParameterError {
    NoEquals,
    NotForLocal,
    NotForRemote,
    BadVariable,
    BadHeader,
    ProtocolHeader,
    SecondAuthorization,
    BadSwitch,
    Repeated,
    NotLiteral,
    NotAFullPath,
    Value(Box<InputError>),
}

#[derive(Default)]
pub(super) struct Parameters {
    pub env: Vec<(VariableName, Template)>,
    pub cwd: Option<Template>,
    pub headers: Vec<(String, Template)>,
    pub options: Options,
}

/// What the reserved names set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub allow_http: bool,
    /// A file of certificates that this server is trusted by, besides those that the computer trusts.
    pub authority: Option<String>,
    /// Pi's adapter offers the tools one by one, instead of behind its proxy tool.
    pub direct_tools: bool,
    pub oauth: Option<OAuth>,
    /// On the gateway, all users get one process, or one sign-in.
    pub shared: bool,
    /// Only the tools that the administrator accepted are offered, and only as they were then.
    pub pin: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OAuth {
    pub client_id: Option<String>,
    pub scopes: Vec<String>,
}

impl Options {
    pub fn lines(&self) -> Vec<String> {
        let Self { allow_http, authority, direct_tools, oauth, shared, pin } = self;
        let switches = [
            (ALLOW_HTTP, *allow_http),
            (DIRECT_TOOLS, *direct_tools),
            (SHARED, *shared),
            (PIN, *pin),
            (OAUTH, oauth.is_some()),
        ];
        let mut lines = Vec::new();
        for (name, is_on) in switches {
            if is_on {
                lines.push(format!("{name}=1"));
            }
        }
        if let Some(OAuth { client_id, scopes }) = oauth {
            if let Some(id) = client_id.as_ref().filter(|id| !id.is_empty()) {
                lines.push(format!("{OAUTH_CLIENT_ID}={id}"));
            }
            if !scopes.is_empty() {
                lines.push(format!("{OAUTH_SCOPES}={}", scopes.join(" ")));
            }
        }
        if let Some(file) = authority {
            lines.push(format!("{CA}={file}"));
        }
        lines
    }
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Local,
    Remote { has_key: bool },
}

enum ParameterKind<'a> {
    Variable(&'a str),
    Header(&'a str),
    Reserved(&'static str),
}

fn kind_of(name: &str) -> ParameterKind<'_> {
    let after =
        |prefix: &str| name.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix));
    if let Some((_, variable)) = after(ENV) {
        ParameterKind::Variable(variable)
    } else if let Some((_, header)) = after(HEADER) {
        ParameterKind::Header(header)
    } else {
        RESERVED
            .into_iter()
            .find(|word| word.eq_ignore_ascii_case(name))
            .map_or(ParameterKind::Header(name), ParameterKind::Reserved)
    }
}

/// What two spellings of one parameter's name share.
pub(super) fn parameter_key(name: &str) -> String {
    match kind_of(name.trim()) {
        ParameterKind::Variable(variable) => format!("{ENV}{variable}"),
        ParameterKind::Header(header) => format!("{HEADER}{}", header.to_ascii_lowercase()),
        ParameterKind::Reserved(word) => word.to_owned(),
    }
}

impl Parameters {
    pub fn parse(text: &str, side: Side) -> Result<Self, InputError> {
        let mut parameters = Self::default();
        let mut seen = HashSet::new();
        for (text, line) in text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
            let added = text.split_once('=').ok_or(ParameterError::NoEquals).and_then(|(name, value)| {
                parameters.add(name.trim(), value.trim(), side)?;
                if seen.insert(parameter_key(name)) { Ok(()) } else { Err(ParameterError::Repeated) }
            });
            added.map_err(|error| InputError::Parameter { line, error })?;
        }
        Ok(parameters)
    }

    fn add(&mut self, name: &str, value: &str, side: Side) -> Result<(), ParameterError> {
        let template = || {
            let checked = if value.contains(|c: char| c.is_control() && c != '\t') {
                Err(InputError::ControlCharacter)
            } else {
                Template::parse_value(value)
            };
            checked.map_err(|error| ParameterError::Value(error.into()))
        };
        let switch = || match value {
            "1" => Ok(true),
            "0" => Ok(false),
            _ => Err(ParameterError::BadSwitch),
        };
        // Assistants expand nothing in these.
        let literal = || {
            if template()?.is_literal() && !value.contains('$') { Ok(value) } else { Err(ParameterError::NotLiteral) }
        };
        match (kind_of(name), side) {
            (ParameterKind::Reserved(DIRECT_TOOLS), _) => self.options.direct_tools = switch()?,
            (ParameterKind::Reserved(SHARED), _) => self.options.shared = switch()?,
            (ParameterKind::Reserved(PIN), _) => self.options.pin = switch()?,
            (ParameterKind::Variable(variable), Side::Local) => {
                self.env.push((VariableName::parse(variable).ok_or(ParameterError::BadVariable)?, template()?));
            }
            (ParameterKind::Reserved(CWD), Side::Local) => self.cwd = (!value.is_empty()).then(template).transpose()?,
            (_, Side::Local) => return Err(ParameterError::NotForLocal),
            (ParameterKind::Variable(_) | ParameterKind::Reserved(CWD), _) => return Err(ParameterError::NotForRemote),
            (ParameterKind::Reserved(ALLOW_HTTP), _) => self.options.allow_http = switch()?,
            (ParameterKind::Reserved(CA), _) if !template()?.is_literal() => return Err(ParameterError::NotLiteral),
            (ParameterKind::Reserved(CA), _) => self.options.authority = Some(full_path(value)?.to_owned()),
            (ParameterKind::Reserved(OAUTH), _) if switch()? => _ = self.options.oauth.get_or_insert_default(),
            (ParameterKind::Reserved(OAUTH), _) => {}
            (ParameterKind::Reserved(OAUTH_CLIENT_ID), _) => {
                self.options.oauth.get_or_insert_default().client_id =
                    Some(literal()?.to_owned()).filter(|id| !id.is_empty());
            }
            (ParameterKind::Reserved(_oauth_scopes), _) => {
                let scopes = literal()?.split([' ', ',']).filter(|scope| !scope.is_empty());
                self.options.oauth.get_or_insert_default().scopes = scopes.map(str::to_owned).collect();
            }

            (ParameterKind::Header(header), Side::Remote { has_key }) => {
                check_header(header, has_key)?;
                self.headers.push((header.to_owned(), template()?));
            }
        }
        Ok(())
    }
}

/// On any system, since the card may be for another. A relative one would let the folder that an assistant starts in say whom to trust.
fn full_path(typed: &str) -> Result<&str, ParameterError> {
    // Windows' "Copy as path" puts quotes around a path.
    let path = typed.trim_matches('"');
    let has_drive = matches!(path.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic());
    if has_drive || path.starts_with('/') || path.starts_with(r"\\") {
        Ok(path)
    } else {
        Err(ParameterError::NotAFullPath)
    }
}

pub fn is_sendable_header(name: &str, has_key: bool) -> bool {
    check_header(name, has_key).is_ok()
}

fn check_header(name: &str, has_key: bool) -> Result<(), ParameterError> {
    let lower = name.to_ascii_lowercase();
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        Err(ParameterError::BadHeader)
    } else if PROTOCOL_HEADERS.contains(&lower.as_str()) || lower.starts_with("mcp-param-") {
        Err(ParameterError::ProtocolHeader)
    } else if has_key && lower == "authorization" {
        Err(ParameterError::SecondAuthorization)
    } else {
        Ok(())
    }
}

pub(super) fn local_lines(env: &[(VariableName, Template)], cwd: Option<&Template>) -> Vec<String> {
    let variables = env.iter().map(|(name, value)| format!("{ENV}{name}={}", value.to_value_text()));
    variables.chain(cwd.map(|cwd| format!("{CWD}={}", cwd.to_value_text()))).collect()
}

pub(super) fn remote_lines(headers: &[(String, Template)]) -> Vec<String> {
    let headers = headers.iter().map(|(name, value)| {
        let prefix = if matches!(kind_of(name), ParameterKind::Header(plain) if plain == name) { "" } else { HEADER };
        format!("{prefix}{name}={}", value.to_value_text())
    });
    headers.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const REMOTE: Side = Side::Remote { has_key: true };

    #[test]
    fn the_first_equals_sign_splits() {
        let parameters = Parameters::parse("\r\n ENV.Q = a=b \r\ncwd=/srv", Side::Local).unwrap();
        assert_eq!(local_lines(&parameters.env, parameters.cwd.as_ref()), ["ENV.Q=a=b", "CWD=/srv"]);
        let parameters = Parameters::parse("HEADER.X-Sube=@@1\nHEADER.Pin=@P\nALLOW_HTTP=1", REMOTE).unwrap();
        assert_eq!(remote_lines(&parameters.headers), ["X-Sube=@@1", "HEADER.Pin=@P"]);
        assert_eq!(parameters.options.lines(), ["ALLOW_HTTP=1"]);
    }

    #[test]
    fn a_line_that_cannot_apply_is_named() {
        for (text, side, error) in [
            ("\nno sign", Side::Local, ParameterError::NoEquals),
            ("\nDEBUG=1", Side::Local, ParameterError::NotForLocal),
            ("\nENV.A=1", REMOTE, ParameterError::NotForRemote),
            ("\nX-Şube=1", REMOTE, ParameterError::BadHeader),
            ("\nHost=a", REMOTE, ParameterError::ProtocolHeader),
            ("\nPIN=1234", REMOTE, ParameterError::BadSwitch),
            ("\nCA=firma.pem", REMOTE, ParameterError::NotAFullPath),
            ("\nauthorization=a", REMOTE, ParameterError::SecondAuthorization),
            ("X-A=1\nHEADER.x-a=2", REMOTE, ParameterError::Repeated),
            ("\nX-A=1\r2", REMOTE, ParameterError::Value(InputError::ControlCharacter.into())),
        ] {
            assert_eq!(Parameters::parse(text, side).err(), Some(InputError::Parameter { line: 2, error }));
        }
    }
}
