//! What becomes of the file that entries were imported from: nothing, unless they are to be adopted.

use super::cards::Match;
use super::{AdoptionObstacle, CardRemark, CardsReport};
use crate::card::{CardId, Scope};
use crate::clients::Force;
use crate::clients::mask::secrets_in;
use crate::company::Change;
use crate::company::cards::card_with_id;
use crate::company::import::ImportAction;
use crate::desk::files::{FileWork, Intent, Planner};
use crate::desk::{Error, Result};
use crate::machine::Machine;
use crate::store::{Stage, StoredCard, Target, Tx, Written};

/// `entries` are all of one file, each with its card.
pub(super) fn settle_source(
    change: &mut Change<'_>,
    files: &mut FileWork<'_>,
    entries: &[(&Match<'_>, CardId)],
    adopt: bool,
    report: &mut CardsReport,
) -> Result<()> {
    let Some((source, path)) = entries.first().and_then(|(first, _)| Some((first.source, first.source.path.as_ref()?)))
    else {
        return if adopt { Err(Error::NotAdoptable) } else { Ok(()) };
    };
    let (before, mut target) = files.target_for(&change.tx, Scope::default(), path, Some(path))?;
    if adopt && source.kind.is_none() {
        return Err(Error::NotAdoptable);
    }
    let mut adopted = Vec::new();
    for (matched, id) in entries {
        let stored = card_with_id(&change.tx, *id)?;
        let item = &mut report.items[matched.item];
        // A file that holds every card would otherwise get the imported one beside the original.
        if item.action == ImportAction::Add {
            target.selection.set(*id, false);
        }
        if !adopt {
            continue;
        }
        match obstacle(&change.tx, files.machine, &target, matched, &stored)? {
            Some(cause) => item.reasons.push(CardRemark::NotAdopted(cause)),
            None => {
                target.selection.set(*id, true);
                item.reasons.push(CardRemark::Adopted);
                item.action = item.action.min(ImportAction::Change);
                // Only the keys that no card decides, which then stay with this file.
                let entry = matched.reading.unkept.clone().into();
                adopted.push(Written {
                    card: *id,
                    name: matched.found.name.clone(),
                    order: stored.card.order,
                    entry,
                    withdrawn: false,
                });
            }
        }
    }
    if before.as_ref().is_some_and(|before| *before != target) || !adopted.is_empty() {
        let id = files.put_target(change, before.as_ref(), &target)?;
        for written in &adopted {
            change.tx.put_entry(id, Stage::Settled, written)?;
        }
        if !adopted.is_empty() {
            files.request(id, Intent::about(adopted.iter().map(|written| written.card).collect(), Force::Drift));
        }
    }
    Ok(())
}

fn obstacle(
    tx: &Tx<'_>,
    machine: &Machine,
    target: &Target,
    matched: &Match<'_>,
    stored: &StoredCard,
) -> Result<Option<AdoptionObstacle>> {
    if !matched.found.is_in_own_key {
        return Ok(Some(AdoptionObstacle::OutsideOwnKey));
    }
    if !secrets_in(&matched.reading.unkept.clone().into()).is_empty() {
        return Ok(Some(AdoptionObstacle::SecretInUnknownKey));
    }
    let mut holding = target.clone();
    holding.selection.set(stored.id, true);
    Ok(Planner::new(tx, machine)?.recipient(&holding)?.offer(stored, None).err().map(AdoptionObstacle::LeftOut))
}
