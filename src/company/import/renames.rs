//! Giving each user and group the name that its entry in the directory has now. An entry is known by its GUID, so a
//! rename keeps its rows, and a new entry under an old name inherits none.

use std::collections::{HashMap, HashSet};

use super::{ImportAction, ImportItem, PeopleRemark};
use crate::card::{Name, User, Who, WhoKind};
use crate::company::users::put_user;
use crate::company::{Change, Error, Result};
use crate::roster::RosterSource;
use crate::store::{DirectoryEntry, GroupId, Subject, UserId};

/// `names` has each entry of the directory by its GUID. Afterwards a name is held by its own entry, by nobody, or by
/// someone whom no entry has claimed before.
pub(super) fn follow_renames(
    change: &mut Change<'_>,
    kind: WhoKind,
    names: &HashMap<&str, &Name>,
) -> Result<Vec<ImportItem<RosterSource, PeopleRemark>>> {
    let here = change.tx.directory_entries(kind)?;
    let known: HashSet<_> = here.iter().filter_map(|entry| entry.guid.as_deref()).collect();
    let claimants: HashMap<_, _> = names.iter().map(|(guid, name)| (*name, *guid)).collect();
    let mut taken: HashSet<_> = here.iter().map(|entry| &entry.name).chain(names.values().copied()).cloned().collect();

    let mut renames = Vec::new();
    for entry in &here {
        match (entry.guid.as_deref().and_then(|guid| names.get(guid)), claimants.get(&entry.name)) {
            (Some(name), _) if name.as_str() != entry.name.as_str() => {
                renames.push((entry, (*name).clone(), PeopleRemark::RenamedFrom(entry.name.clone())));
            }
            (None, Some(claimant)) if entry.guid.is_some() || known.contains(claimant) => {
                let name = name_aside(kind, &entry.name, &taken)?;
                taken.insert(name.clone());
                let naming = change.tx.cards_naming(&Who { kind, name: entry.name.clone() })?;
                let cards = naming.into_iter().map(|stored| stored.card.code).collect();
                let reason = PeopleRemark::NameReused { name: entry.name.clone(), earlier_holder: name.clone(), cards };
                renames.push((entry, name, reason));
            }
            _ => {}
        }
    }
    // Two of them may trade names.
    for (entry, ..) in &renames {
        change.tx.free_name(kind, entry.id)?;
    }
    let mut items = Vec::new();
    for (entry, name, reason) in renames {
        rename(change, kind, entry, &name)?;
        items.push(ImportItem {
            action: ImportAction::Change,
            name: name.to_string(),
            source: RosterSource::Directory,
            reasons: vec![reason],
        });
    }
    Ok(items)
}

/// `ali~1`, or the first after it that is free.
fn name_aside(kind: WhoKind, name: &Name, taken: &HashSet<Name>) -> Result<Name> {
    let start: String = name.as_str().chars().take(200).collect();
    let numbered = (1..=taken.len() + 1).filter_map(|number| Who::new(kind, &format!("{start}~{number}")).ok());
    numbered.map(|who| who.name).find(|name| !taken.contains(name)).ok_or(Error::DeletedMeanwhile)
}

fn rename(change: &mut Change<'_>, kind: WhoKind, entry: &DirectoryEntry, name: &Name) -> Result<()> {
    match kind {
        WhoKind::User => {
            let before = change.tx.user(UserId(entry.id))?.ok_or(Error::DeletedMeanwhile)?;
            put_user(change, Some(&before), &User { name: name.clone(), ..before.user.clone() })?;
        }
        WhoKind::Group => {
            let id = change.tx.put_group(Some(GroupId(entry.id)), name)?;
            change.record(Subject::Group(id), name.as_str(), Some(&entry.name), Some(name))?;
        }
    }
    Ok(())
}
