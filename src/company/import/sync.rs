//! Bringing users and groups in line with what the directory has.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::PeopleReport;
use super::people::Merger;
use super::renames::follow_renames;
use crate::card::WhoKind;
use crate::company::{Change, Result};
use crate::roster::{DirectoryError, Person, Roster, RosterSource};

/// How a sync tells which user or group an entry is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum MatchBy {
    Guid,
    /// For a directory that was rebuilt or moved, where each entry has a new GUID.
    Name,
}

/// The directory decides about its own groups. It makes someone active only by enabling them, so
/// a user who was made inactive here stays so.
pub(super) fn sync(change: &mut Change<'_>, roster: &Roster, by: MatchBy) -> Result<PeopleReport> {
    match by {
        MatchBy::Guid => refuse_if_rebuilt(change, roster)?,
        MatchBy::Name => change.tx.forget_guids()?,
    }
    let roster = &with_known_groups(change, roster)?;
    let groups = roster.directory_groups.iter().filter_map(|group| Some((group.guid.as_deref()?, &group.name)));
    let accounts = roster.people.iter().filter_map(|person| Some((person.guid.as_deref()?, &person.login)));
    let mut renamed = follow_renames(change, WhoKind::Group, &groups.collect())?;
    renamed.extend(follow_renames(change, WhoKind::User, &accounts.collect())?);

    let mut merger = Merger::new(change, roster)?;
    for group in &roster.directory_groups {
        merger.change.tx.put_synced_group(&group.name, group.guid.as_deref())?;
    }
    let (last_seen, own_groups) = (merger.change.tx.synced_users()?, merger.change.tx.synced_groups()?);

    let named: HashSet<_> = roster.people.iter().map(|person| &person.login).collect();
    let mut gone = Vec::new();
    for (login, stored) in &merger.others {
        if !named.contains(login) && stored.user.active && last_seen.get(&stored.id).is_some_and(|seen| seen.active) {
            let source = RosterSource::GoneFromDirectory;
            gone.push(Person {
                login: login.clone(),
                guid: None,
                full_name: None,
                groups: None,
                active: Some(false),
                source,
            });
        }
    }
    gone.sort_by(|a, b| a.login.turkish_order(&b.login));

    for person in roster.people.iter().chain(&gone) {
        let seen = merger.others.get(&person.login).and_then(|stored| last_seen.get(&stored.id));
        // Known only by its login, an account that is enabled now may be a newcomer's.
        let may_return = seen.is_some_and(|seen| !seen.active && seen.guid == person.guid);
        let was_made_inactive_here = merger.others.get(&person.login).is_some_and(|stored| !stored.user.active)
            && seen.is_none_or(|seen| seen.active);
        let id = merger.take(person, may_return, |group| own_groups.contains(group))?;
        // False only while the directory is the one reason that they are inactive.
        let active = person.active == Some(true) || was_made_inactive_here;
        if seen.is_none_or(|seen| seen.active != active || seen.guid != person.guid) {
            merger.change.tx.put_synced_user(id, active, person.guid.as_deref())?;
        }
    }
    let mut report = merger.into_report();
    report.items.splice(0..0, renamed);
    Ok(report)
}

/// Taking everyone for a newcomer would end each user's Exclude rows and revoke every token.
fn refuse_if_rebuilt(change: &Change<'_>, roster: &Roster) -> Result<()> {
    const MOST_BY_CHANCE: usize = 5;
    let guids: HashSet<_> = roster.people.iter().filter_map(|person| person.guid.as_deref()).collect();
    let logins: HashSet<_> = roster.people.iter().map(|person| &person.login).collect();
    let (mut found, mut replaced) = (0, 0);
    for entry in change.tx.directory_entries(WhoKind::User)? {
        match entry.guid.as_deref() {
            Some(guid) if guids.contains(guid) => found += 1,
            Some(_) if logins.contains(&entry.name) => replaced += 1,
            _ => {}
        }
    }
    if replaced > MOST_BY_CHANCE && replaced > found { Err(DirectoryError::Rebuilt(replaced).into()) } else { Ok(()) }
}

/// Of the groups outside the base that no user is in, only those that an earlier sync brought are followed.
fn with_known_groups(change: &Change<'_>, roster: &Roster) -> Result<Roster> {
    let known: HashSet<_> =
        change.tx.directory_entries(WhoKind::Group)?.into_iter().filter_map(|entry| entry.guid).collect();
    let mut roster = roster.clone();
    for group in &roster.directory_groups {
        if group.guid.as_ref().is_some_and(|guid| known.contains(guid)) {
            roster.groups.insert(group.name.clone());
        }
    }
    roster.directory_groups.retain(|group| roster.groups.contains(&group.name));
    Ok(roster)
}
