//! The second way out of drift: the cards take the file's version.

use std::path::Path;

use serde_json::Value;

use crate::access::{Decision, UserLimits};
use crate::card::{Approval, Card, Connection, Draft, Part, Template};
use crate::clients::mask::secrets_in;
use crate::clients::{Dialect, Document, Force, Reading, Status, carry_over, variables_for_secrets};
use crate::company::cards::{check, put_card};
use crate::company::{CommandSource, SecretIds};
use crate::desk::files::{Intent, Planner};
use crate::desk::{Desk, Error, Mode, Outcome, Result};
use crate::store::{Stage, StoredCard, Written};

impl Desk {
    /// An entry that was removed by hand stays out of this file. One that was edited changes its card, for everyone.
    /// With no codes, all that have drifted. Gives the names taken.
    pub fn take_from_file(&self, path: &Path, codes: &[String], mode: Mode) -> Result<Outcome<Vec<String>>> {
        let tx = self.store().read()?;
        let (id, target) = tx.target_at(path)?.ok_or_else(|| Error::NoSuchTarget(path.to_owned()))?;
        let plan = Planner::new(&tx, &self.machine)?.plan(id, target.clone(), None)?;
        if let Some(fault) = &plan.report.failure {
            return Err(fault.clone().at(path).into());
        }
        let text = plan.file.as_ref().and_then(|file| file.text()).unwrap_or_default();
        let dialect = plan.report.kind.dialect();
        let document = Document::parse(text, dialect).map_err(|fault| fault.at(path))?;
        let is_named = |name: &str| codes.is_empty() || codes.iter().any(|code| code.eq_ignore_ascii_case(name));
        let drifted = plan
            .report
            .cards
            .iter()
            .filter(|card| matches!(card.status, Some(Status::Drift(_))) && is_named(&card.name));
        let drifted: Vec<_> = drifted.filter_map(|card| plan.before.get(&card.id)).collect();

        let recipient = Planner::new(&tx, &self.machine)?.recipient(&target)?;
        let (mut edited, mut secret_ids) = (Vec::new(), SecretIds::random());
        for old in &drifted {
            let Some((now, stored)) = document.server(&old.name).zip(tx.card(old.card)?) else { continue };
            let card =
                taken(&stored.card, &old.entry, now, dialect).ok_or_else(|| Error::CannotTake(old.name.clone()))?;
            let draft = Draft { plain: Draft::for_editing(&stored.card).plain, ..Draft::from(&card) };
            let checked = check(&draft, &mut secret_ids)?;
            let mut entry = old.entry.clone();
            carry_over(now, &mut entry);
            let written = Written { entry, ..(*old).clone() };
            let offer = recipient.offer(&StoredCard { card, ..stored.clone() }, Some(&written));
            if !offer.is_ok_and(|offer| keeps_the_edit(&old.entry, now, &offer.written.entry, dialect)) {
                return Err(Error::CannotTake(old.name.clone()));
            }
            edited.push((checked, stored, written));
        }
        drop(tx);

        self.change(mode, |change, files| {
            let mut without_removed = target.clone();
            for old in drifted.iter().filter(|old| document.server(&old.name).is_none()) {
                without_removed.selection.set(old.card, false);
            }
            files.put_target(change, Some(&target), &without_removed)?;
            for (checked, before, written) in &edited {
                let connection = put_card(change, checked, Some(before.version()))?.card.connection;
                if before.card.connection.secret_destination() != connection.secret_destination() {
                    change.distrust(&connection, CommandSource::File)?;
                }
                change.tx.put_entry(id, Stage::Settled, written)?;
            }
            files.request(id, Intent::about(drifted.iter().map(|old| old.card).collect(), Force::Drift));
            Ok(drifted.iter().map(|old| old.name.clone()).collect())
        })
    }
}

/// Whether the card's new entry says all that was edited. What we write is stored, so it can hold no new secret.
fn keeps_the_edit(old: &Value, now: &Value, new: &Value, dialect: &'static Dialect) -> bool {
    // A folder that was typed into a direct entry is kept by a guarded one.
    let meaning = |entry| {
        Reading::exact(entry, dialect)
            .map(|read| Reading { limits: UserLimits { has_folder: false, ..read.limits }, ..read })
    };
    let same_meaning = meaning(now) == meaning(new);
    let is_in_guard_line = |key: &str| key == "args" || (key == "command" && old[key] != new[key]);
    let is_kept = |(key, value): (&String, &Value)| {
        old[key] == *value || new[key] == *value || (is_in_guard_line(key) && same_meaning)
    };
    now.as_object().is_some_and(|keys| keys.iter().all(is_kept))
        && secrets_in(now).iter().all(|secret| secrets_in(old).contains(secret))
}

/// The card with what differs between the two entries. `None` when a card cannot say that: one user's rows are not the file's to change.
fn taken(card: &Card, written: &Value, now: &Value, dialect: &'static Dialect) -> Option<Card> {
    let (was, now) = (Reading::exact(written, dialect)?, Reading::exact(now, dialect)?);
    // Pins are accepted in mcpdesk alone, and a folder comes with the connection.
    let UserLimits { allowed, included, excluded, approval, timeout, pins: _, has_folder: _ } = &now.limits;
    let mut card = card.clone();
    if (included, excluded) != (&was.limits.included, &was.limits.excluded) {
        return None;
    }
    if *allowed != was.limits.allowed {
        // With --direct, the one list may have come from a row.
        if was.limits.allowed != card.limits.allowed_tools {
            return None;
        }
        card.limits.allowed_tools.clone_from(allowed);
    }
    card.limits.approval =
        match (was.limits.approval == Decision::Ask, *approval == Decision::Ask, card.limits.approval) {
            (false, true, _) => Approval::Ask,
            (true, false, Approval::Ask) => Approval::Session,
            (true, false, _) => return None,
            (_, _, unchanged) => unchanged,
        };
    if *timeout != was.limits.timeout {
        card.limits.timeout = *timeout;
    }
    if now.connection != was.connection {
        card.connection = with_own_secrets(&now.connection, &card);
    }
    Some(card)
}

/// Another user's file names a variable where the card has a secret.
fn with_own_secrets(connection: &Connection, card: &Card) -> Connection {
    let (variables, secrets) = (variables_for_secrets(&card.code, &card.connection).1, card.connection.secrets());
    let restore = |part: &Part| {
        let stood_for = variables
            .iter()
            .zip(&secrets)
            .find(|(variable, _)| matches!(part, Part::Variable { name, .. } if name == *variable));
        stood_for.map_or_else(|| part.clone(), |(_, (_, id))| Part::Secret(*id))
    };
    connection.map(|_, template| Template(template.0.iter().map(restore).collect()))
}
