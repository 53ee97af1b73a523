//! Testing a connection. Getting ready and storing the result use the database; the run itself needs none, and may be on any thread.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;

use super::{At, Desk, Error, Mode, Outcome, Result, StoredCard};
use crate::card::credentials::{Secret, take_out};
use crate::card::text::join;
use crate::card::tools::{Accepted, Pins, Tool, compare};
use crate::card::{CardId, Connection, Draft, Field, SecretId, Timeout, ToolList, Transport};
use crate::clients::{Kind, Reading, State};
use crate::gateway::{Login, Probe, ProbeError, SignInError, log_in, probe};
use crate::machine::Environment;
use crate::secrets::{Endpoint, Host, MemoryVault, Redactor, Vault, resolve, seal};
use crate::store::StoredUser;
use crate::store::Subject;

/// A short timeout for calls must not fail a server that is slow to start.
const LEAST_PATIENCE: Duration = Duration::from_secs(5);

pub struct Trial {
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

impl Trial {
    fn endpoint(&self, user: Option<&StoredUser>) -> std::result::Result<(Endpoint, Redactor), String> {
        let vault = MemoryVault::over(self.vault.clone(), self.secrets.iter().map(|(id, _)| *id));
        let destination = self.connection.secret_destination();
        self.secrets
            .iter()
            .try_for_each(|(id, secret)| seal(&vault, *id, secret, &destination))
            .map_err(|error| error.to_string())?;
        let vault: Arc<dyn Vault> = Arc::new(vault);
        let sign_in = user.map(|stored| stored.id.sign_in(&stored.user.name));
        let host = if sign_in.is_some() { Host::Gateway { user: sign_in.as_deref() } } else { Host::OwnComputer };
        resolve(&self.connection, &self.environment, &vault, host).map_err(|error| error.to_string())
    }

    /// With a `user`, it is that person's sign-in on this computer's gateway.
    pub fn sign_in(
        &self,
        user: Option<&StoredUser>,
        client_secret: Option<Secret>,
        port: u16,
        browse: impl FnOnce(&url::Url),
        cancel: oneshot::Receiver<()>,
    ) -> std::result::Result<(), SignInError> {
        match (self.endpoint(user).map_err(SignInError::Failed)?.0, self.connection.options().oauth.clone()) {
            (Endpoint::Remote(endpoint), Some(oauth)) => {
                log_in(endpoint, &Login { oauth, client_secret, port }, browse, cancel)
            }
            _ => Err(SignInError::NotOAuth),
        }
    }

    /// The tools come compared with the stored ones. Dropping the other end of `cancel` cancels.
    pub fn run(&self, cancel: oneshot::Receiver<()>) -> std::result::Result<Probe, ProbeError> {
        let (endpoint, redactor) = self.endpoint(None).map_err(ProbeError::Failed)?;
        let found = probe(endpoint, &redactor, self.timeout.duration().max(LEAST_PATIENCE), self.is_for_pins, cancel)?;
        Ok(Probe { tools: compare(self.known_tools.as_deref(), found.tools), ..found })
    }
}

impl Desk {
    /// For the card as it is typed. Only its connection and timeout need to be valid.
    pub fn trial(&self, draft: &Draft, saved: Option<CardId>) -> Result<Trial> {
        let typed = draft.connection().map_err(Error::Invalid)?;
        let timeout = Timeout::parse(&draft.timeout).map_err(|error| error.at(Field::Timeout))?;
        let tx = self.store.read()?;
        let stored = saved.map(|id| tx.card(id)).transpose()?.flatten();
        Ok(Trial {
            known_tools: saved.map(|id| tx.tools(id)).transpose()?.flatten(),
            needs_consent: tx.is_unvetted(&typed.destination())?.then(|| typed.destination()),
            pins: stored.as_ref().and_then(StoredCard::pins).cloned(),
            card: stored.filter(|stored| stored.card.connection == typed).map(|stored| stored.id),
            allowed_tools: ToolList::parse(&draft.allowed_tools).ok().flatten(),
            ..self.trial_of(&typed.with_preset_defaults(draft.code.trim()), timeout)
        })
    }

    /// For a card, or else for someone's entry in a file, which must be approved if a repository brought it.
    pub fn trial_by_name(&self, name: &str, scope: Option<At>, project: &Path) -> Result<Trial> {
        let inventory = self.inventory(project)?;
        let found = inventory.called(name, scope)?;
        let server = found.iter().find(|server| server.card().is_some()).unwrap_or(&found[found.len() - 1]);
        let stored = server.card().map(|id| self.store.read()?.card(id)).transpose()?.flatten();
        if let Some(StoredCard { id, card, .. }) = stored {
            return self.trial(&Draft::from(&card), Some(id));
        }
        if server.state == State::Rejected
            || inventory.approval(server).is_some_and(|(standing, _)| !standing.is_approved())
        {
            return Err(Error::NotApproved(server.name.clone()));
        }
        let dialect = Kind::from(server.scope.unwrap_or_default()).dialect();
        let Reading { connection, timeout, limits, .. } =
            Reading::exact(&server.entry(), dialect).ok_or_else(|| Error::CannotTest(server.name.clone()))?;
        let needs_consent =
            (connection.transport() == Transport::Stdio && !server.needs_approval).then(|| server.target.clone());
        Ok(Trial { needs_consent, allowed_tools: limits.allowed, ..self.trial_of(&connection, timeout) })
    }

    fn trial_of(&self, connection: &Connection, timeout: Option<Timeout>) -> Trial {
        // Taken out as on a save, so that they are known for secrets if the server echoes them.
        let mut secrets = Vec::new();
        let connection = take_out(connection, |guess| {
            let id = guess.movable.then(super::cards::random_id)?;
            secrets.push((id, guess.text));
            Some(id)
        });
        let is_for_pins = connection.options().pin;
        let (environment, vault) = (self.machine.environment.clone(), self.vault.clone());
        Trial {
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

    /// The person has seen this command whole, and lets it run.
    pub fn consent_to(&self, command: &str) -> Result<()> {
        let (_turn, tx) = (self.store.take_turn()?, self.store.write()?);
        tx.vet_command(command)?;
        Ok(tx.commit()?)
    }

    pub fn tools(&self, card: CardId) -> Result<Option<Vec<Tool>>> {
        Ok(self.store.read()?.tools(card)?)
    }

    /// These tools, as they are defined now, become the ones that `PIN=1` lets through.
    pub fn accept_tools(&self, card: CardId, tools: &[Tool], mode: Mode) -> Result<Outcome> {
        self.change(mode, |change| {
            let stored = change.tx.card(card)?.ok_or(Error::DeletedMeanwhile)?;
            let offered = tools.iter().filter(|tool| tool.is_offered());
            let accepted: Accepted = offered
                .clone()
                .flat_map(|tool| tool.digests().map(|digest| (digest.clone(), tool.name.clone())))
                .collect();
            if accepted != *stored.accepted_names {
                change.tx.put_accepted(card, &accepted)?;
                change.tx.put_tools(card, tools)?;
                change.record(
                    Subject::Tools(card),
                    stored.card.code.as_str(),
                    None,
                    Some(&join(offered.map(|tool| &tool.name), ", ")),
                )?;
            }
            Ok(())
        })
    }

    pub fn keep_tools(&self, card: CardId, tools: &[Tool]) -> Result<()> {
        let (_turn, tx) = (self.store.take_turn()?, self.store.write()?);
        tx.put_tools(card, tools)?;
        Ok(tx.commit()?)
    }
}
