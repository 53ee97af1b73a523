//! Saving, finding and deleting cards.

use std::path::{Path, PathBuf};

use tr::tr;
use uuid::Uuid;

use super::change::Change;
use super::error::closest;
use super::exclusions::check_exclusions;
use super::exports::{put_target, target_for};
use super::plan::Intent;
use super::users::find_user;
use super::{Desk, Difference, Error, Mode, Outcome, Result, Settings, project_folder};
use crate::access::{Answer, decide};
use crate::card::tools::Tool;
use crate::card::{
    Card, CardId, Checked, Code, Connection, Draft, Effect, Field, InputError, Name, Problem, Scope, SecretId,
};
use crate::clients::Force;
use crate::store::{StoredCard, Subject, Tx, Version};

/// The scope's file that a new card also goes into.
#[derive(Clone, Debug)]
pub struct Destination {
    pub scope: Scope,
    pub project: PathBuf,
    /// Another place for the file than the scope's own.
    pub out: Option<PathBuf>,
    /// Overwrite an entry of the same name, whoever wrote it.
    pub replace: bool,
}

#[derive(Debug)]
pub struct Saved {
    pub stored: StoredCard,
    /// How many secrets went to the keyring.
    pub new_secrets: usize,
    /// Newly typed Exclude patterns that match none of the server's tools.
    pub idle_exclusions: Vec<String>,
}

impl Saved {
    pub fn notice(&self) -> Option<String> {
        let patterns = self.idle_exclusions.join(", ");
        (!patterns.is_empty())
            .then(|| tr!("These Exclude patterns match no tool of the server, and take nothing away now: {}", patterns))
    }
}

impl Desk {
    pub fn cards(&self) -> Result<Vec<StoredCard>> {
        Ok(self.store.read()?.cards()?)
    }

    /// The card that `code` means in `project`.
    pub fn card(&self, code: &str, project: &Path) -> Result<StoredCard> {
        find_card(&self.store.read()?, code, project)
    }

    pub fn can(&self, user: &Name, code: &str, tool: Option<&str>, project: &Path) -> Result<Answer> {
        let tx = self.store.read()?;
        let (user, stored) = (find_user(&tx, user)?.user, find_card(&tx, code, project)?);
        let pins = tool.and(stored.pins());
        let tested = pins.map(|_| tx.tools(stored.id)).transpose()?.flatten().unwrap_or_default();
        let answer = decide(&stored.card, Some(&user), tool, Settings::read(&tx)?.tool_use);
        Ok(answer.under(pins, tested.iter().find(|tested| Some(&*tested.name) == tool)))
    }

    /// Saves a new card, or one over the version `replaces`.
    pub fn save_card(
        &self,
        draft: &Draft,
        replaces: Option<Version>,
        into: Option<&Destination>,
        mode: Mode,
    ) -> Result<Outcome<Saved>> {
        self.save_tested_card(draft, None, replaces, into, mode)
    }

    /// The same, with the tools that a test of the unsaved card has found.
    pub fn save_tested_card(
        &self,
        draft: &Draft,
        found: Option<&[Tool]>,
        replaces: Option<Version>,
        into: Option<&Destination>,
        mode: Mode,
    ) -> Result<Outcome<Saved>> {
        let checked = draft.check(random_id).map_err(|mut problems| {
            // So that a form shows a taken code together with the other mistakes.
            if let (Ok(code), Ok(tx)) = (Code::parse(&draft.code), self.store.read()) {
                let project = project_folder(Path::new(draft.project.trim())).ok();
                problems.splice(0..0, taken_code(&tx, &code, project.as_deref(), replaces).ok().flatten());
            }
            Error::Invalid(problems)
        })?;
        self.change_with_secrets(std::slice::from_ref(&checked), mode, |change| {
            let before =
                replaces.map(|version| change.tx.card(version.id)).transpose()?.flatten().map(|stored| stored.card);
            let stored = put_card(change, &checked, replaces)?;
            let is_same_server =
                before.as_ref().is_some_and(|old| old.connection.destination() == stored.card.connection.destination());
            let tested = match found {
                Some(found) => change.tx.put_tools(stored.id, found).map(|()| found.to_vec())?,
                None => change.tx.tools(stored.id)?.unwrap_or_default(),
            };
            let idle_exclusions =
                check_exclusions(&stored.card, before.as_ref(), &tested, found.is_some() || is_same_server)?;
            if let Some(into) = into {
                add_to_file(change, vec![stored.id], into, if into.replace { Force::Foreign } else { Force::Nothing })?;
            }
            Ok(Saved { stored, new_secrets: checked.secrets.len(), idle_exclusions })
        })
    }

    /// Their secrets stay in the keyring, because their history still refers to them.
    pub fn delete_cards(&self, ids: &[CardId], mode: Mode) -> Result<Outcome> {
        self.change(mode, |change| ids.iter().try_for_each(|id| delete_card(change, *id)))
    }
}

pub(super) fn find_card(tx: &Tx<'_>, code: &str, project: &Path) -> Result<StoredCard> {
    let (mut here, elsewhere): (Vec<_>, Vec<_>) =
        tx.cards_called(code.trim())?.into_iter().partition(|stored| stored.card.applies_in(Some(project)));
    if let Some(stored) = here.pop() {
        return Ok(stored);
    }
    Err(match elsewhere.into_iter().next() {
        Some(StoredCard { card, .. }) => {
            Error::CardOfOtherProject { code: card.code, project: card.project.unwrap_or_default() }
        }
        None => Error::NoSuchCard {
            code: code.to_owned(),
            suggestion: closest(code, tx.cards()?.iter().map(|stored| stored.card.code.as_str())),
        },
    })
}

pub(super) fn delete_card(change: &mut Change<'_>, id: CardId) -> Result<()> {
    let card = change.tx.card(id)?.ok_or(Error::DeletedMeanwhile)?.card;
    change.tx.delete_card(id)?;
    change.record(Subject::Card(id), card.code.as_str(), Some(&Draft::from(&card)), None).map(drop)
}

pub(super) fn put_card(change: &mut Change<'_>, checked: &Checked, replaces: Option<Version>) -> Result<StoredCard> {
    let before = replaces.map(|version| unchanged_since(&change.tx, version, &checked.card)).transpose()?;
    let before_card = before.as_ref().map(|stored| &stored.card);
    if let Some(StoredCard { card, fault: Some(cause), .. }) = &before
        && card.connection == checked.card.connection
    {
        return Err(Error::DamagedCard { code: card.code.clone(), cause: cause.clone() });
    }
    for (_, id, _) in &checked.secrets {
        change.tx.register_secret(*id, &checked.card.connection.destination())?;
    }
    let card = fitted(&change.tx, with_users_settled(&checked.card), before_card, replaces)?;
    if checked.card.awaits_users && !card.awaits_users {
        change.release_command(&card.connection)?;
    }
    let (old, new) = (before_card.map(Draft::from), Draft::from(&card));
    let id = match replaces {
        Some(version) if old.as_ref() == Some(&new) => version.id,
        _ => change.tx.put_card(replaces.map(|version| version.id).or(change.revived.take()), &card)?,
    };
    change.record(Subject::Card(id), card.code.as_str(), old.as_ref(), Some(&new))?;
    for (_, secret) in before_card.map(|card| card.connection.secrets()).unwrap_or_default() {
        change.retired_secrets.extend(change.tx.retire_secret(secret)?.then_some(secret));
    }
    change.tx.card(id)?.ok_or(Error::DeletedMeanwhile)
}

/// An imported card waits no longer once it says who gets it.
fn with_users_settled(card: &Card) -> Card {
    let has_include = card.rows.iter().any(|row| row.effect == Effect::Include);
    match card.awaits_users {
        true if has_include => Card { awaits_users: false, ..card.clone() },
        true if card.all_users => card.opened_to_all(),
        _ => card.clone(),
    }
}

fn unchanged_since(tx: &Tx<'_>, version: Version, yours: &Card) -> Result<StoredCard> {
    let stored = tx.card(version.id)?.ok_or(Error::DeletedMeanwhile)?;
    if stored.revision == version.revision {
        return Ok(stored);
    }
    let fields = Draft::from(&stored.card).fields().into_iter().zip(Draft::from(yours).fields());
    let differing = fields.filter(|(saved, yours)| saved != yours);
    Err(Error::ChangedMeanwhile(
        differing.map(|((field, saved), (_, yours))| Difference { field, saved, yours }).collect(),
    ))
}

/// Checks the card against the rest of the database, and gives names and the project their stored spelling.
fn fitted(tx: &Tx<'_>, mut card: Card, before: Option<&Card>, replaces: Option<Version>) -> Result<Card> {
    let mut problems = Vec::new();
    if let Some(folder) =
        card.project.as_mut().filter(|folder| before.is_none_or(|old| old.project.as_ref() != Some(folder)))
    {
        match project_folder(folder) {
            Ok(real) => *folder = real,
            Err(_) => problems.push(InputError::NoSuchFolder.at(Field::Project)),
        }
    }
    problems.extend(taken_code(tx, &card.code, card.project.as_deref(), replaces)?);
    for (field, id) in card.connection.secrets() {
        if !is_saved_for(tx, id, &card.connection)? {
            problems.push(InputError::SecretElsewhere.at(field));
        }
    }
    for (index, row) in card.rows.iter_mut().enumerate() {
        match tx.identify(&row.who, row.id)? {
            Some((id, who)) => (row.id, row.who) = (Some(id), who),
            None => problems.push(InputError::UnknownWho { who: row.who.label() }.at(Field::Row(index))),
        }
    }
    if problems.is_empty() { Ok(card) } else { Err(Error::Invalid(problems)) }
}

/// The register has the address or the command. The cards that hold the secret tell the rest.
fn is_saved_for(tx: &Tx<'_>, id: SecretId, connection: &Connection) -> Result<bool> {
    let is_alike = |holder: &StoredCard| holder.card.connection.secret_destination() == connection.secret_destination();
    let holders = tx.cards_with_secret(id)?;
    let mut holders = holders.iter().filter(|holder| holder.fault.is_none()).peekable();
    Ok(tx.secret_destination(id)? == Some(connection.destination())
        && (holders.peek().is_none() || holders.any(is_alike)))
}

/// Two cards may share a code only when each belongs to a different project.
fn taken_code(tx: &Tx<'_>, code: &Code, project: Option<&Path>, replaces: Option<Version>) -> Result<Option<Problem>> {
    let mut others =
        tx.cards_called(code.as_str())?.into_iter().filter(|other| replaces.is_none_or(|own| own.id != other.id));
    let clash = others.find(|other| project.is_none() || other.card.applies_in(project));
    Ok(clash.map(|other| InputError::DuplicateCode { existing: other.card.code }.at(Field::Code)))
}

pub(super) fn add_to_file(change: &mut Change<'_>, cards: Vec<CardId>, into: &Destination, force: Force) -> Result<()> {
    let (before, mut target) = target_for(change, into.scope, &into.project, into.out.as_deref())?;
    cards.iter().for_each(|card| target.selection.set(*card, true));
    let id = put_target(change, before.as_ref(), &target)?;
    change.request(id, Intent::about(cards, force));
    Ok(())
}

pub(super) fn random_id() -> SecretId {
    SecretId(Uuid::new_v4())
}

pub(super) fn check(draft: &Draft) -> Result<Checked> {
    draft.check(random_id).map_err(Error::Invalid)
}
