//! Testing a connection. Getting ready and storing the result use the database; the run itself needs none, and may be on any thread.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;

use super::piagent::{Location, State};
use super::{Desk, Error, Result};
use crate::card::credentials::{Secret, take_out};
use crate::card::tools::{Pins, Tool, compare};
use crate::card::{CardId, Connection, Draft, Field, SecretId, Timeout, ToolList, Transport};
use crate::clients::{FileKind, Reading};
use crate::company;
use crate::company::SecretIds;
use crate::company::cards::card_with_id;
use crate::gateway::{Login, Probe, ProbeError, SignInError, log_in, probe};
use crate::machine::Environment;
use crate::secrets::{Endpoint, Host, MemoryVault, Redactor, ResolveError, Vault, resolve, seal};
use crate::store::{StoredCard, StoredUser};

/// A short timeout for calls must not fail a server that is slow to start.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(5);

pub struct ConnectionTest {
    connection: Connection,
    /// Typed and not yet saved.
    secrets: Vec<(SecretId, Secret)>,
    timeout: Timeout,
    environment: Environment,
    vault: Arc<dyn Vault>,
    known_tools: Option<Vec<Tool>>,
    /// The whole command, when it came from elsewhere and nobody has yet agreed to run it.
    pub needs_consent: Option<String>,
    /// The card whose saved connection this is.
    pub card: Option<CardId>,
    pub allowed_tools: Option<ToolList>,
    pub pins: Option<Pins>,
    /// The tools may then be accepted, which must hold for an assistant of either era.
    pub is_for_pins: bool,
}

impl ConnectionTest {
    pub(super) fn time_to_start(&self) -> Duration {
        self.timeout.duration().max(SHORTEST_TIMEOUT)
    }

    pub(super) fn endpoint(
        &self,
        user: Option<&StoredUser>,
    ) -> std::result::Result<(Endpoint, Redactor), ResolveError> {
        let vault = MemoryVault::over(self.vault.clone(), self.secrets.iter().map(|(id, _)| *id));
        let destination = self.connection.secret_destination();
        for (id, secret) in &self.secrets {
            seal(&vault, *id, secret, &destination)?;
        }
        let vault: Arc<dyn Vault> = Arc::new(vault);
        let sign_in = user.map(|stored| stored.id.sign_in(&stored.user.name));
        let host = if sign_in.is_some() { Host::Gateway { user: sign_in.as_deref() } } else { Host::OwnComputer };
        resolve(&self.connection, &self.environment, &vault, host)
    }

    /// With a `user`, it is that person's sign-in on this computer's gateway.
    pub fn sign_in(
        &self,
        user: Option<&StoredUser>,
        client_secret: Option<Secret>,
        port: u16,
        last_page: String,
        browse: impl FnOnce(&url::Url),
        cancel: oneshot::Receiver<()>,
    ) -> std::result::Result<(), SignInError> {
        match (self.endpoint(user)?.0, self.connection.options().oauth.clone()) {
            (Endpoint::Remote(endpoint), Some(oauth)) => {
                log_in(endpoint, &Login { oauth, client_secret, port, last_page }, browse, cancel)
            }
            _ => Err(SignInError::NotOAuth),
        }
    }

    /// The tools come compared with the stored ones. Dropping the other end of `cancel` cancels.
    pub fn run(&self, cancel: oneshot::Receiver<()>) -> std::result::Result<Probe, ProbeError> {
        let (endpoint, redactor) = self.endpoint(None)?;
        let found = probe(endpoint, &redactor, self.time_to_start(), self.is_for_pins, cancel)?;
        Ok(Probe { tools: compare(self.known_tools.as_deref(), found.tools), ..found })
    }
}

impl Desk {
    /// For the card as it is typed. Only its connection and timeout need to be valid.
    pub fn test_of_draft(&self, draft: &Draft, saved: Option<CardId>) -> Result<ConnectionTest> {
        let typed = draft.connection().map_err(company::Error::Invalid)?;
        let timeout = Timeout::parse(&draft.limits.timeout).map_err(|error| error.at(Field::Timeout))?;
        let tx = self.store().read()?;
        let (stored, known_tools) = match saved {
            Some(id) => (tx.card(id)?, tx.tools(id)?),
            None => (None, None),
        };
        Ok(ConnectionTest {
            known_tools,
            needs_consent: tx.is_unvetted(&typed.destination())?.then(|| typed.destination()),
            pins: stored.as_ref().and_then(StoredCard::pins).cloned(),
            card: stored.filter(|stored| stored.card.connection == typed).map(|stored| stored.id),
            allowed_tools: ToolList::parse(&draft.limits.allowed_tools).ok().flatten(),
            ..self.test_of(&typed.with_preset_defaults(draft.code.trim()), timeout)
        })
    }

    /// For a card, or else for someone's entry in a file, which must be approved if a repository brought it.
    pub fn test_of_server(&self, name: &str, location: Option<Location>, project: &Path) -> Result<ConnectionTest> {
        let inventory = self.inventory(project)?;
        let found = inventory.called(name, location)?;
        let server = found.iter().find(|server| server.card().is_some()).unwrap_or(&found[found.len() - 1]);
        if let Some(id) = server.card() {
            let card = card_with_id(&self.store().read()?, id)?.card;
            return self.test_of_draft(&Draft::from(&card), Some(id));
        }
        if server.state == State::Rejected
            || inventory.approval(server).is_some_and(|(approval, _)| !approval.is_approved())
        {
            return Err(Error::NotApproved(server.name.clone()));
        }
        let dialect = FileKind::from(server.scope.unwrap_or_default()).dialect();
        let Reading { connection, limits, .. } =
            Reading::exact(&server.entry, dialect).ok_or_else(|| Error::CannotTest(server.name.clone()))?;
        let needs_consent =
            (connection.transport() == Transport::Stdio && !server.needs_approval).then(|| server.target.clone());
        Ok(ConnectionTest { needs_consent, allowed_tools: limits.allowed, ..self.test_of(&connection, limits.timeout) })
    }

    fn test_of(&self, connection: &Connection, timeout: Option<Timeout>) -> ConnectionTest {
        // Taken out as on a save, so that they are known for secrets if the server echoes them.
        let (mut secrets, mut ids) = (Vec::new(), SecretIds::random());
        let connection = take_out(connection, |guess| {
            let id = guess.movable.then(|| ids.next_id())?;
            secrets.push((id, guess.text));
            Some(id)
        });
        let is_for_pins = connection.options().pin;
        let (environment, vault) = (self.machine.environment.clone(), self.company.vault.clone());
        ConnectionTest {
            connection,
            secrets,
            timeout: timeout.unwrap_or_default(),
            environment,
            vault,
            known_tools: None,
            needs_consent: None,
            card: None,
            allowed_tools: None,
            pins: None,
            is_for_pins,
        }
    }
}
