//! Filling in a connection's references at the moment that it is used.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use derive_more::From;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::vault::release;
use super::{NamedSecret, Redactor, Vault, VaultError};
use crate::card::credentials::{Secret, credential_variables};
use crate::card::{Address, Connection, InputError, Local, OAuth, Part, Remote, Template, VariableName, is_exposed};
use crate::machine::Environment;

/// What a process inherits from a company's gateway. Anything else must be on its card.
const BASE_ENVIRONMENT: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TEMP",
    "TMP",
    "LANG",
    "LANGUAGE",
    "TZ",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "NODE_USE_ENV_PROXY",
    "NODE_USE_SYSTEM_CA",
    "NPM_CONFIG_CAFILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "UV_NATIVE_TLS",
    "ALLUSERSPROFILE",
    "APPDATA",
    "COMMONPROGRAMFILES",
    "COMPUTERNAME",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "NUMBER_OF_PROCESSORS",
    "OS",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "PROGRAMW6432",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

pub(super) const RESERVED_IN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

fn is_base(name: &str) -> bool {
    name.starts_with("LC_") || BASE_ENVIRONMENT.iter().any(|base| base.eq_ignore_ascii_case(name))
}

/// Where a connection is made.
#[derive(Clone, Copy)]
pub enum Host<'a> {
    /// A server gets the environment that the assistant would have given it.
    OwnComputer,
    /// Its environment holds every card's keys, so a server gets only the base. `user` picks a sign-in other than the host's own.
    Gateway { user: Option<&'a str> },
}

impl Host<'_> {
    fn passes_on(self, variable: &str) -> bool {
        match self {
            Self::OwnComputer => !variable.to_ascii_uppercase().starts_with("MCPDESK_"),
            Self::Gateway { .. } => is_base(variable),
        }
    }
}

/// A connection with its values. It holds secrets, so it cannot be printed.
#[derive(Clone)]
pub enum Endpoint {
    Process(ProcessEndpoint),
    Remote(RemoteEndpoint),
}

#[derive(Clone)]
pub struct ProcessEndpoint {
    pub command: String,
    pub arguments: Vec<String>,
    pub environment: Environment,
    pub cwd: Option<PathBuf>,
    /// A program that starts the command, with its own arguments. Empty to start it directly.
    pub launcher: Vec<OsString>,
}

#[derive(Clone)]
pub struct RemoteEndpoint {
    pub url: Url,
    pub headers: Vec<(String, Secret)>,
    pub legacy_sse: bool,
    /// Where the tokens are, when the card signs in with OAuth.
    pub sign_in: Option<NamedSecret>,
    /// Names the proxy and the trusted certificates.
    pub environment: Environment,
    pub authority: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, From)]
pub enum ResolveError {
    Unset(Vec<VariableName>),
    #[from]
    Keyring(VaultError),
    #[from]
    Address(InputError),
}

/// Fills in the references, and gives the redactor that knows each value that was filled in.
pub fn resolve(
    connection: &Connection,
    environment: &Environment,
    vault: &Arc<dyn Vault>,
    host: Host<'_>,
) -> Result<(Endpoint, Redactor), ResolveError> {
    let required = connection.required_variables().into_iter();
    let unset: Vec<_> = required.filter(|name| environment.get(name.as_str()).is_none()).cloned().collect();
    if !unset.is_empty() {
        return Err(ResolveError::Unset(unset));
    }
    let resolver = Resolver {
        environment,
        vault: &**vault,
        destination: connection.secret_destination(),
        credentials: credential_variables(connection, |name| environment.get(name.as_str())),
        redactor: Redactor::default(),
    };
    let endpoint = match connection {
        Connection::Local(local) => Endpoint::Process(resolver.process(local, host)?),
        Connection::Remote(remote) if remote.address.fixed_origin().is_none() && !connection.secrets().is_empty() => {
            return Err(InputError::SecretForOpenHost.into());
        }
        Connection::Remote(remote) => {
            let endpoint = resolver.remote(remote)?;
            let user = if let Host::Gateway { user } = host { user } else { None };
            // A card that asks for less must not use the token of one that asks for more.
            let tokens_of = |oauth: &OAuth| {
                let (client, scopes) = (oauth.client_id.as_deref().unwrap_or_default(), oauth.scopes.join(" "));
                NamedSecret::new(
                    vault.clone(),
                    ["oauth", endpoint.url.as_str(), client, &scopes, user.unwrap_or_default()].join("\n"),
                )
            };
            Endpoint::Remote(RemoteEndpoint { sign_in: remote.options.oauth.as_ref().map(tokens_of), ..endpoint })
        }
    };
    Ok((endpoint, resolver.redactor))
}

struct Resolver<'a> {
    environment: &'a Environment,
    vault: &'a dyn Vault,
    destination: String,
    credentials: Vec<&'a VariableName>,
    redactor: Redactor,
}

impl Resolver<'_> {
    fn part(&self, part: &Part) -> Result<String, VaultError> {
        match part {
            Part::Text(text) => Ok(text.clone()),
            Part::Secret(id) => {
                let secret = release(self.vault, *id, &self.destination)?;
                self.redactor.add_secret(secret.expose());
                Ok(secret.expose().to_owned())
            }
            Part::Variable { name, default } => {
                let Some(value) = self.environment.get(name.as_str()) else {
                    return Ok(default.clone().unwrap_or_default());
                };
                if self.credentials.contains(&name) {
                    self.redactor.add_secret(value);
                } else if !is_base(name.as_str()) {
                    self.redactor.add_other_value(value);
                }
                Ok(value.to_owned())
            }
        }
    }

    fn fill(&self, template: &Template) -> Result<String, VaultError> {
        template.0.iter().map(|part| self.part(part)).collect()
    }

    fn process(&self, local: &Local, host: Host<'_>) -> Result<ProcessEndpoint, VaultError> {
        let inherited = self.environment.iter().filter(|(name, _)| host.passes_on(name));
        let mut variables: Vec<_> = inherited.map(|(name, value)| (name, value.to_owned())).collect();
        for (name, value) in &local.env {
            variables.push((name.as_str(), self.fill(value)?));
        }
        Ok(ProcessEndpoint {
            command: self.fill(&local.command)?,
            arguments: local.arguments.iter().map(|argument| self.fill(argument)).collect::<Result<_, _>>()?,
            environment: Environment::on(self.environment.system, variables),
            cwd: local.cwd.as_ref().map(|cwd| self.fill(cwd)).transpose()?.map(PathBuf::from),
            launcher: Vec::new(),
        })
    }

    fn remote(&self, remote: &Remote) -> Result<RemoteEndpoint, ResolveError> {
        let mut address = String::new();
        for part in &remote.address.template().0 {
            let text = self.part(part)?;
            // In a query, a variable's `&` or `+` is part of its value.
            if matches!(part, Part::Variable { .. }) && address.contains('?') {
                address.extend(utf8_percent_encode(&text, RESERVED_IN_ADDRESS));
            } else {
                address.push_str(&text);
            }
        }
        let url = Address::to_url(address.trim())?;
        if is_exposed(&url) && remote.needs_encryption() {
            return Err(InputError::SecretOverHttp.into());
        }
        let mut templates = Vec::new();
        if let Some(key) = &remote.key {
            templates.push(("Authorization", "Bearer ", key));
        }
        for (name, value) in &remote.headers {
            templates.push((name.as_str(), "", value));
        }
        let mut headers = Vec::new();
        for (name, scheme, template) in templates {
            let value = self.fill(template)?;
            // An optional variable that is unset sends no header.
            if template.is_literal() || !value.trim().is_empty() {
                headers.push((name.to_owned(), Secret::new(format!("{scheme}{}", value.trim()))));
            }
        }
        Ok(RemoteEndpoint {
            url,
            headers,
            legacy_sse: remote.legacy_sse,
            sign_in: None,
            environment: self.environment.clone(),
            authority: remote.options.authority.as_ref().map(PathBuf::from),
        })
    }
}
