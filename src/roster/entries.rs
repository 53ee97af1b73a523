//! From a directory's entries to people, each with every group that they are in, however deeply.

use std::collections::{HashMap, HashSet};

use super::entry::{LdapEntry, dn_key, is_within, values_in};
use super::{DirectoryError, DirectoryGroup, Person, Roster, RosterNote, RosterSource, Shortfall};
use crate::card::text::fold;
use crate::card::{Name, one_line};

/// How a group names a member, or a member its group.
#[derive(PartialEq, Eq, Hash)]
enum Membership {
    Member(String),
    Login(String),
    Group(String),
    Gid(i64),
    Primary(i64),
}

/// The groups that are brought in are those within `base`, and those elsewhere that one of the users is in.
pub(super) fn roster(
    mut users: Vec<LdapEntry>,
    mut groups: Vec<LdapEntry>,
    base: &str,
) -> Result<Roster, DirectoryError> {
    users.retain(|user| !user.is_trust_account());
    let mut roster = Roster::default();
    let hidden: Vec<_> = users.iter().filter(|user| user.hides_its_state()).map(|user| user.dn.clone()).collect();
    if !hidden.is_empty() {
        // Taking everyone for inactive would revoke every token for good.
        if hidden.len() == users.len() {
            return Err(DirectoryError::Partial(Shortfall::StatesHidden));
        }
        roster.notes.push(RosterNote::StatesHidden(hidden));
    }
    let readable = groups.len();
    add_unread_groups(&users, &mut groups);
    let mut groups_by_membership: HashMap<Membership, Vec<usize>> = HashMap::new();
    for (at, group) in groups.iter().enumerate() {
        let members = group.all("member").chain(group.all("uniquemember")).map(|dn| Membership::Member(dn_key(dn)));
        let logins = group.all("memberuid").map(|login| Membership::Login(fold(login)));
        let own = [
            Some(Membership::Group(dn_key(&group.dn))),
            group.number("gidnumber").map(Membership::Gid),
            group.number("primarygrouptoken").map(Membership::Primary),
        ];
        for membership in members.chain(logins).chain(own.into_iter().flatten()) {
            groups_by_membership.entry(membership).or_default().push(at);
        }
    }
    let above = |entry: &LdapEntry, more: Vec<Membership>| -> Vec<usize> {
        let own = entry
            .all("memberof")
            .map(|dn| Membership::Group(dn_key(dn)))
            .chain([Membership::Member(dn_key(&entry.dn))])
            .chain(more);
        own.filter_map(|membership| groups_by_membership.get(&membership)).flatten().copied().collect()
    };
    let parents: Vec<_> = groups.iter().map(|group| above(group, Vec::new())).collect();
    let is_inside: Vec<_> =
        groups.iter().enumerate().map(|(at, group)| at < readable && is_within(&group.dn, base)).collect();
    let names = group_names(&groups, &is_inside)?;
    let mut is_wanted = is_inside;
    let (mut places, mut unnamed) = (HashMap::new(), Vec::new());
    let now = jiff::Timestamp::now().as_second();
    for user in &users {
        let Some(login) = user.first(&["samaccountname", "uid"]).and_then(|login| Name::login(login).ok()) else {
            unnamed.push(user.dn.clone());
            continue;
        };
        if let Some(other) = places.insert(login.clone(), &user.dn) {
            return Err(DirectoryError::SameName(other.clone(), user.dn.clone()));
        }
        let own = [
            Some(Membership::Login(login.key().to_owned())),
            user.number("gidnumber").map(Membership::Gid),
            user.number("primarygroupid").map(Membership::Primary),
        ];
        let (mut unvisited, mut reached) = (above(user, own.into_iter().flatten().collect()), HashSet::new());
        while let Some(group) = unvisited.pop() {
            if reached.insert(group) {
                unvisited.extend(&parents[group]);
                is_wanted[group] = true;
            }
        }
        roster.people.push(Person {
            login,
            guid: user.guid(),
            full_name: user.first(&["displayname", "cn"]).and_then(|name| one_line(name).ok()).map(str::to_owned),
            groups: Some(reached.into_iter().filter_map(|group| names[group].clone()).collect()),
            active: Some(user.is_active(now)),
            source: RosterSource::Entry(user.dn.clone()),
        });
    }
    for ((group, name), is_wanted) in groups.iter().zip(names).zip(is_wanted) {
        match name {
            Some(name) if !name.is_everyone() => {
                if is_wanted {
                    roster.groups.insert(name.clone());
                }
                roster.directory_groups.push(DirectoryGroup { name, guid: group.guid() });
            }
            None if is_wanted => unnamed.push(group.dn.clone()),
            _ => {}
        }
    }
    if !unnamed.is_empty() {
        roster.notes.push(RosterNote::Unnamed(unnamed));
    }

    Ok(roster)
}

/// A group of another domain, or one that the account may not read, can still be excluded.
fn add_unread_groups(users: &[LdapEntry], groups: &mut Vec<LdapEntry>) {
    let mut known: HashSet<_> = groups.iter().map(|group| dn_key(&group.dn)).collect();
    let named = users.iter().chain(&*groups).flat_map(|entry| entry.all("memberof"));
    let unread: Vec<_> = named.filter(|dn| known.insert(dn_key(dn))).filter_map(LdapEntry::named_by).collect();
    groups.extend(unread);
}

/// A second group of one name would give its members what the first one's have. Inside the base it goes by its
/// account name, and outside by its place.
fn group_names(groups: &[LdapEntry], is_inside: &[bool]) -> Result<Vec<Option<Name>>, DirectoryError> {
    let name = |group: &LdapEntry, attributes| Name::group(group.first(attributes)?).ok();
    let (mut uses, mut uses_inside) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for (group, is_inside) in groups.iter().zip(is_inside) {
        *uses.entry(name(group, &["cn"])).or_default() += 1;
        *uses_inside.entry(name(group, &["cn"])).or_default() += usize::from(*is_inside);
    }
    let mut places = HashMap::new();
    let mut names = Vec::new();
    for (group, is_inside) in groups.iter().zip(is_inside) {
        let own = match name(group, &["cn"]) {
            common if *is_inside && uses_inside[&common] > 1 => name(group, &["samaccountname", "cn"]),
            common if !is_inside && uses[&common] > 1 => Name::group(&values_in(&group.dn).join("/")).ok(),
            common => common,
        };
        if let Some(other) = own.clone().and_then(|own| places.insert(own, group.dn.clone())) {
            return Err(DirectoryError::SameName(other, group.dn.clone()));
        }
        names.push(own);
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(dn: &str, attributes: &[(&str, &str)]) -> LdapEntry {
        LdapEntry {
            dn: dn.to_owned(),
            attributes: attributes
                .iter()
                .map(|(name, value)| (name.to_ascii_lowercase(), vec![(*value).to_owned()]))
                .collect(),
        }
    }

    #[test]
    fn active_directorys_own_ways_to_be_a_member_and_to_be_disabled() {
        let groups = [
            entry(r"CN=Satış\, Bayi,DC=f", &[("cn", "Satış, Bayi"), ("memberOf", "CN=Tümü,DC=f")]),
            entry("CN=Tümü,DC=f", &[("cn", "Tümü"), ("memberOf", r"cn=SATIŞ\2C Bayi, dc=f")]),
            entry("CN=Domain Users,DC=f", &[("cn", "Domain Users"), ("primaryGroupToken", "513")]),
        ];
        let users = [
            entry("CN=a,DC=f", &[("sAMAccountName", "a"), ("memberOf", "CN=Tümü,DC=f"), ("userAccountControl", "514")]),
            entry(
                "CN=b,DC=f",
                &[
                    ("sAMAccountName", "b"),
                    ("userAccountControl", "512"),
                    ("primaryGroupID", "513"),
                    ("accountExpires", "9223372036854775807"),
                ],
            ),
            entry(
                "CN=c,DC=f",
                &[("sAMAccountName", "c"), ("userAccountControl", "512"), ("accountExpires", "132000000000000000")],
            ),
        ];
        let people = roster(users.into(), groups.into(), "DC=f").unwrap().people.into_iter();
        let seen: Vec<_> = people.map(|person| (person.groups.unwrap().len(), person.active.unwrap())).collect();
        assert_eq!(seen, [(2, false), (1, true), (0, false)]);
    }

    #[test]
    fn an_account_that_hides_its_state_is_inactive_and_a_trust_is_no_user() {
        let hidden = || entry("CN=a,DC=f", &[("sAMAccountName", "a")]);
        let users = vec![
            hidden(),
            entry("CN=b,DC=f", &[("sAMAccountName", "b"), ("userAccountControl", "512")]),
            entry("CN=ORTAK$,DC=f", &[("sAMAccountName", "ORTAK$"), ("userAccountControl", "2080")]),
        ];
        let read = roster(users, Vec::new(), "DC=f").unwrap();
        let seen: Vec<_> = read.people.iter().map(|person| (person.login.as_str(), person.active)).collect();
        assert_eq!(seen, [("a", Some(false)), ("b", Some(true))]);
        assert!(matches!(&read.notes[0], RosterNote::StatesHidden(names) if names == &["CN=a,DC=f"]));
        assert!(matches!(roster(vec![hidden()], Vec::new(), "DC=f"), Err(DirectoryError::Partial(_))));
    }

    #[test]
    fn a_group_elsewhere_comes_in_with_its_member_and_never_under_anothers_name() {
        let groups = vec![
            entry("cn=Satış,ou=a,dc=f", &[("cn", "Satış")]),
            entry("cn=Satış,ou=b,dc=f", &[("cn", "Satış"), ("memberUid", "u")]),
            entry("cn=Depo,ou=b,dc=f", &[("cn", "Depo")]),
        ];
        let users = vec![entry("uid=u,ou=a,dc=f", &[("uid", "u"), ("memberOf", "cn=Stajyer,dc=g")])];
        let read = roster(users, groups, "ou=a,dc=f").unwrap();
        let names = |names: &[&str]| names.iter().map(|name| Name::group(name).unwrap()).collect::<HashSet<_>>();
        assert_eq!(read.groups, names(&["Satış", "Satış/b/f", "Stajyer"]));
        assert_eq!(
            read.people[0].groups.iter().flatten().cloned().collect::<HashSet<_>>(),
            names(&["Satış/b/f", "Stajyer"])
        );
    }
}
