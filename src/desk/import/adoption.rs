//! What becomes of the file that entries were imported from: nothing, unless they are to be adopted.

use tr::tr;

use super::cards::Match;
use super::{ImportReport, Step};
use crate::card::CardId;
use crate::clients::Force;
use crate::clients::mask::secrets_in;
use crate::desk::change::Change;
use crate::desk::exports::{put_target, target_for};
use crate::desk::plan::{Intent, Planner};
use crate::desk::report::CardReport;
use crate::desk::{Error, Result};
use crate::store::{StoredCard, Target, Written};

/// `entries` are all of one file, each with its card.
pub(super) fn settle_source(
    change: &mut Change<'_>,
    entries: &[(&Match<'_>, CardId)],
    adopt: bool,
    report: &mut ImportReport,
) -> Result<()> {
    let Some((source, path)) = entries.first().and_then(|(first, _)| Some((first.source, first.source.path.as_ref()?)))
    else {
        return if adopt { Err(Error::NotAdoptable) } else { Ok(()) };
    };
    let (before, mut target) = target_for(change, Default::default(), path, Some(path))?;
    if adopt && source.kind.is_none() {
        return Err(Error::NotAdoptable);
    }
    let mut adopted = Vec::new();
    for (found, id) in entries {
        let (stored, item) = (change.tx.card(*id)?.ok_or(Error::DeletedMeanwhile)?, &mut report.items[found.item]);
        // A file that holds every card would otherwise get the imported one beside the original.
        if item.action == Step::Add {
            target.selection.set(*id, false);
        }
        if !adopt {
            continue;
        }
        match obstacle(change, &target, found, &stored)? {
            Some(cause) => item.reasons.push(tr!("The entry is not adopted. {}", cause)),
            None => {
                target.selection.set(*id, true);
                item.reasons.push(tr!("The entry is adopted, and follows the card from now on."));
                item.action = item.action.min(Step::Change);
                // Only the keys that no card decides, which then stay with this file.
                let entry = found.reading.unkept.clone().into();
                adopted.push(Written {
                    card: *id,
                    name: found.found.name.clone(),
                    order: stored.card.order,
                    entry,
                    withdrawn: false,
                });
            }
        }
    }
    if before.as_ref().is_some_and(|before| *before != target) || !adopted.is_empty() {
        let id = put_target(change, before.as_ref(), &target)?;
        adopted.iter().try_for_each(|written| change.tx.put_entry(id, false, written))?;
        if !adopted.is_empty() {
            change.request(id, Intent::about(adopted.iter().map(|written| written.card).collect(), Force::Drift));
        }
    }
    Ok(())
}

fn obstacle(change: &Change<'_>, target: &Target, found: &Match<'_>, stored: &StoredCard) -> Result<Option<String>> {
    let mut holding = target.clone();
    holding.selection.set(stored.id, true);
    let left_out = Planner::new(&change.tx, change.machine)?.recipient(&holding)?.offer(stored, None).err();

    Ok(match left_out {
        _ if !found.found.is_in_own_key => Some(tr!("It stands in a part of the file that mcpdesk does not write.")),
        _ if !secrets_in(&found.reading.unkept.clone().into()).is_empty() => {
            Some(tr!("A key that no card can say holds a secret."))
        }
        Some(cause) => {
            Some(CardReport { id: stored.id, name: String::new(), route: Err(cause), status: None }.explanation())
        }
        None => None,
    })
}
