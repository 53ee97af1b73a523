//! A change under way. It can be committed only once it has been reviewed, so none skips the review.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::comparison::compare;
use super::{AccessChange, Beneficiary, Company, NewSecret, Result, SameBy, SecretIds};
use crate::card::{CardId, Connection, Name, SecretId, Transport};
use crate::store::{Subject, Tx, UserId};

pub struct Change<'a> {
    pub tx: Tx<'a>,
    pub company: &'a Company,
    pub touched: Touched,
    /// These must be in the keyring before the change is committed.
    pub new_secrets: Vec<NewSecret>,
    pub secret_ids: SecretIds,
    /// These are deleted from the keyring once the change is committed.
    pub(super) retired_secrets: Vec<SecretId>,
    pub(super) effects: Effects,
}

/// What a change has touched, which is all that needs comparing.
#[derive(Default)]
pub struct Touched {
    pub cards: Vec<CardId>,
    pub users: HashSet<UserId>,
    pub settings: bool,
    /// The whole database was replaced.
    pub everything: Option<SameBy>,
}

/// What a change did to the company, or in a dry run would do.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Effects {
    /// Whether the database changed.
    pub changed: bool,
    /// Who gains and who loses which tools.
    pub access: Vec<AccessChange>,
    /// Commands from a file that the gateway starts from now on.
    pub released_commands: Vec<String>,
    pub revoked_tokens: usize,
    /// The numbers of its rows in history.
    pub history: Vec<i64>,
}

impl Effects {
    /// Without what touches only `own`, who is making the change.
    pub fn access_of_others(&self, own: Option<&Name>) -> impl Iterator<Item = &AccessChange> {
        let is_own = move |person: &Beneficiary| matches!(person, Beneficiary::User(name) | Beneficiary::Login(name) if Some(name) == own);
        self.access.iter().filter(move |change| !change.people.iter().all(is_own))
    }
}

/// A change whose effects are known. Dropping it undoes it.
pub struct Reviewed<'a> {
    pub tx: Tx<'a>,
    pub effects: Effects,
    /// To be deleted from the keyring after the commit.
    pub retired_secrets: Vec<SecretId>,
}

impl Company {
    /// The caller holds the lock for writing.
    pub fn begin(&self, secret_ids: SecretIds) -> Result<Change<'_>> {
        Ok(Change {
            tx: self.store.write()?,
            company: self,
            touched: Touched::default(),
            new_secrets: Vec::new(),
            secret_ids,
            retired_secrets: Vec::new(),
            effects: Effects::default(),
        })
    }
}

impl<'a> Change<'a> {
    /// Writes the history row and notes what has to be compared. Says whether anything differs.
    pub fn record<T: Serialize>(
        &mut self,
        subject: Subject,
        label: &str,
        before: Option<&T>,
        after: Option<&T>,
    ) -> Result<bool> {
        let Some(number) = self.tx.record(&self.company.actor, subject, label, before, after)? else {
            return Ok(false);
        };
        self.effects.history.push(number);
        self.effects.changed = true;
        match subject {
            Subject::Card(id) | Subject::Tools(id) => self.touched.cards.push(id),
            Subject::User(id) => _ = self.touched.users.insert(id),
            Subject::Setting => self.touched.settings = true,
            Subject::Group(_) | Subject::Token(_) | Subject::Target(_) => {}
        }
        Ok(true)
    }

    /// Has a command that nobody typed here shown whole before a test first runs it.
    pub fn distrust(&self, connection: &Connection, source: CommandSource) -> Result<()> {
        if connection.transport() == Transport::Stdio {
            self.tx.put_unvetted(&connection.destination(), source == CommandSource::File)?;
        }
        Ok(())
    }

    /// Saying who gets a card is also the word that the gateway may run its command.
    pub fn release_command(&mut self, connection: &Connection) -> Result<()> {
        if self.tx.release_command(&connection.destination())? {
            self.effects.changed = true;
            self.effects.released_commands.push(connection.destination());
        }
        Ok(())
    }

    /// Compares the committed database with this transaction.
    pub fn review(self) -> Result<Reviewed<'a>> {
        let Self { tx, company, touched, retired_secrets, mut effects, new_secrets: _, secret_ids: _ } = self;
        if effects.changed {
            effects.access = compare([&company.store.as_committed()?.read()?, &tx], &touched)?;
        }
        Ok(Reviewed { tx, effects, retired_secrets })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum CommandSource {
    Preset,
    /// Such a command is also held back from the gateway.
    File,
}
