//! The one way in which a card is written, whichever operation has made it.

use std::path::Path;

use super::card_with_id;
use crate::card::{Card, CardId, Checked, Code, Connection, Draft, Field, InputError, Problem, SecretId};
use crate::company::{Change, Difference, Error, NewSecret, Result, project_folder};
use crate::store::{StoredCard, Subject, Tx, Version};

pub fn put_card(change: &mut Change<'_>, checked: &Checked, replaces: Option<Version>) -> Result<StoredCard> {
    match replaces {
        Some(version) => {
            let before = unchanged_since(&change.tx, version, &checked.card)?;
            write_card(change, checked, Some(before.id), Some(&before))
        }
        None => write_card(change, checked, None, None),
    }
}

/// With an `id` and nothing `before`, it brings a deleted card back.
pub(in crate::company) fn write_card(
    change: &mut Change<'_>,
    checked: &Checked,
    id: Option<CardId>,
    before: Option<&StoredCard>,
) -> Result<StoredCard> {
    let connection = &checked.card.connection;
    if let Some(StoredCard { card, fault: Some(cause), .. }) = before
        && card.connection == *connection
    {
        return Err(Error::DamagedCard { code: card.code.clone(), cause: cause.clone() });
    }
    for (field, id, secret) in &checked.secrets {
        change.tx.register_secret(*id, &connection.destination())?;
        change.new_secrets.push(NewSecret {
            field: *field,
            id: *id,
            secret: secret.clone(),
            destination: connection.secret_destination(),
        });
    }
    let mut card = checked.card.clone();
    card.limits.settle_users();
    check_against_database(&change.tx, &mut card, before)?;
    if checked.card.limits.awaits_users && !card.limits.awaits_users {
        change.release_command(connection)?;
    }

    let (old, new) = (before.map(|stored| Draft::from(&stored.card)), Draft::from(&card));
    let id = match id {
        Some(id) if old.as_ref() == Some(&new) => id,
        _ => change.tx.put_card(id, &card)?,
    };
    change.record(Subject::Card(id), card.code.as_str(), old.as_ref(), Some(&new))?;
    for (_, secret) in before.iter().flat_map(|stored| stored.card.connection.secrets()) {
        if change.tx.retire_secret(secret)? {
            change.retired_secrets.push(secret);
        }
    }
    card_with_id(&change.tx, id)
}

pub fn delete_card(change: &mut Change<'_>, id: CardId) -> Result<()> {
    let card = card_with_id(&change.tx, id)?.card;
    change.tx.delete_card(id)?;
    change.record(Subject::Card(id), card.code.as_str(), Some(&Draft::from(&card)), None)?;
    Ok(())
}

fn unchanged_since(tx: &Tx<'_>, version: Version, yours: &Card) -> Result<StoredCard> {
    let stored = card_with_id(tx, version.id)?;
    if stored.revision == version.revision {
        return Ok(stored);
    }
    let differences = Draft::from(&stored.card).differences(&Draft::from(yours)).into_iter();
    Err(Error::ChangedMeanwhile(differences.map(|(field, saved, yours)| Difference { field, saved, yours }).collect()))
}

/// Also gives names and the project their stored spelling.
fn check_against_database(tx: &Tx<'_>, card: &mut Card, before: Option<&StoredCard>) -> Result<()> {
    let mut problems = Vec::new();
    let is_project_new = before.is_none_or(|old| old.card.project != card.project);
    if is_project_new && let Some(folder) = &mut card.project {
        match project_folder(folder) {
            Ok(real) => *folder = real,
            Err(_) => problems.push(InputError::NoSuchFolder.at(Field::Project)),
        }
    }
    problems.extend(taken_code(tx, &card.code, card.project.as_deref(), before.map(StoredCard::version))?);
    for (field, id) in card.connection.secrets() {
        if !is_saved_for(tx, id, &card.connection)? {
            problems.push(InputError::SecretElsewhere.at(field));
        }
    }
    for (index, row) in card.limits.rows.iter_mut().enumerate() {
        match tx.identify(&row.who, row.id)? {
            Some((id, who)) => {
                row.id = Some(id);
                row.who = who;
            }
            None => problems.push(InputError::UnknownWho { who: row.who.clone() }.at(Field::Row(index))),
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(Error::Invalid(problems)) }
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
pub(super) fn taken_code(
    tx: &Tx<'_>,
    code: &Code,
    project: Option<&Path>,
    replaces: Option<Version>,
) -> Result<Option<Problem>> {
    let mut others =
        tx.cards_called(code.as_str())?.into_iter().filter(|other| replaces.is_none_or(|own| own.id != other.id));
    let clash = others.find(|other| project.is_none() || other.card.applies_in(project));
    Ok(clash.map(|other| InputError::DuplicateCode { existing: other.card.code }.at(Field::Code)))
}
