//! From a directory's entries to people, each with every group that they are in, however deeply.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ldap3::SearchEntry;
use regex::Regex;
use tr::tr;

use super::groups::unescaped;
use super::rows::ACCOUNT_DISABLED;
use super::{DirectoryError, Person, Roster};
use crate::card::text::{fold, join, pattern};
use crate::card::{Name, one_line};

pub(super) const ATTRIBUTES: [&str; 16] = [
    "sAMAccountName",
    "uid",
    "displayName",
    "cn",
    "userAccountControl",
    "accountExpires",
    "pwdAccountLockedTime",
    "nsAccountLock",
    "shadowExpire",
    "member",
    "uniqueMember",
    "memberUid",
    "memberOf",
    "gidNumber",
    "primaryGroupID",
    "primaryGroupToken",
];

pub(super) struct Entry {
    dn: String,
    /// By their names in lower case.
    attributes: HashMap<String, Vec<String>>,
}

impl From<SearchEntry> for Entry {
    fn from(SearchEntry { dn, attrs, .. }: SearchEntry) -> Self {
        Self { dn, attributes: attrs.into_iter().map(|(name, values)| (name.to_ascii_lowercase(), values)).collect() }
    }
}

impl Entry {
    fn all(&self, attribute: &str) -> impl Iterator<Item = &str> {
        self.attributes.get(attribute).into_iter().flatten().map(String::as_str)
    }

    fn first(&self, attributes: &[&str]) -> Option<&str> {
        attributes.iter().find_map(|attribute| self.all(attribute).next())
    }

    fn number(&self, attribute: &str) -> Option<i64> {
        self.first(&[attribute])?.parse().ok()
    }

    /// A lock after wrong passwords passes by itself, and does not count.
    fn is_active(&self, now: i64) -> bool {
        const SECONDS_FROM_1601: i64 = 11_644_473_600;
        let has_expired = self
            .number("accountexpires")
            .is_some_and(|ticks| ticks > 0 && ticks / 10_000_000 - SECONDS_FROM_1601 <= now)
            || self.number("shadowexpire").is_some_and(|day| day > 0 && day <= now / 86_400);
        let is_disabled =
            self.number("useraccountcontrol").is_some_and(|flags| flags & i64::from(ACCOUNT_DISABLED) != 0)
                || self.first(&["pwdaccountlockedtime"]) == Some("000001010000Z")
                || self.first(&["nsaccountlock"]).is_some_and(|locked| locked.eq_ignore_ascii_case("true"));
        !has_expired && !is_disabled
    }
}

/// What the spellings of one distinguished name share.
fn dn_key(dn: &str) -> String {
    static SPACING: LazyLock<Regex> = LazyLock::new(|| pattern(r" *([,=]) *"));
    fold(&SPACING.replace_all(&unescaped(dn), "$1"))
}

/// How a group names a member, or a member its group.
#[derive(PartialEq, Eq, Hash)]
enum Link {
    Member(String),
    Login(String),
    Group(String),
    Gid(i64),
    Primary(i64),
}

pub(super) fn roster(users: &[Entry], groups: &[Entry]) -> Result<Roster, DirectoryError> {
    // Active Directory cuts a long list. It is known from the other side for `member`, and not for `memberOf`.
    if let Some(cut) =
        users.iter().chain(groups).find(|entry| entry.attributes.keys().any(|name| name.starts_with("memberof;")))
    {
        return Err(DirectoryError::Partial(tr!("the groups of {} were cut short", cut.dn)));
    }
    let mut links: HashMap<Link, Vec<usize>> = HashMap::new();
    for (at, group) in groups.iter().enumerate() {
        let members = group.all("member").chain(group.all("uniquemember")).map(|dn| Link::Member(dn_key(dn)));
        let logins = group.all("memberuid").map(|login| Link::Login(fold(login)));
        let own = [
            Some(Link::Group(dn_key(&group.dn))),
            group.number("gidnumber").map(Link::Gid),
            group.number("primarygrouptoken").map(Link::Primary),
        ];
        members.chain(logins).chain(own.into_iter().flatten()).for_each(|link| links.entry(link).or_default().push(at));
    }
    let above = |entry: &Entry, more: Vec<Link>| -> Vec<usize> {
        let own = entry
            .all("memberof")
            .map(|dn| Link::Group(dn_key(dn)))
            .chain([Link::Member(dn_key(&entry.dn))])
            .chain(more);
        own.filter_map(|link| links.get(&link)).flatten().copied().collect()
    };
    let (parents, names): (Vec<_>, _) =
        (groups.iter().map(|group| above(group, Vec::new())).collect(), group_names(groups)?);

    let (mut roster, mut places, mut unnamed) = (Roster::default(), HashMap::new(), Vec::new());
    let now = jiff::Timestamp::now().as_second();
    for user in users {
        let Some(login) = user.first(&["samaccountname", "uid"]).and_then(|login| Name::login(login).ok()) else {
            unnamed.push(&user.dn);
            continue;
        };
        if let Some(other) = places.insert(login.clone(), &user.dn) {
            return Err(DirectoryError::SameName(other.clone(), user.dn.clone()));
        }
        let own = [
            Some(Link::Login(login.key().to_owned())),
            user.number("gidnumber").map(Link::Gid),
            user.number("primarygroupid").map(Link::Primary),
        ];
        let (mut unvisited, mut reached) = (above(user, own.into_iter().flatten().collect()), HashSet::new());
        while let Some(group) = unvisited.pop() {
            if reached.insert(group) {
                unvisited.extend(&parents[group]);
            }
        }
        roster.people.push(Person {
            login,
            full_name: user.first(&["displayname", "cn"]).and_then(|name| one_line(name).ok()).map(str::to_owned),
            groups: Some(reached.into_iter().filter_map(|group| names[group].clone()).collect()),
            active: Some(user.is_active(now)),
            source: user.dn.clone(),
        });
    }
    unnamed.extend(groups.iter().zip(&names).filter(|(_, name)| name.is_none()).map(|(group, _)| &group.dn));
    roster.notes.extend(
        (!unnamed.is_empty())
            .then(|| tr!("These entries have no usable name, and were passed over: {}", join(unnamed, "; "))),
    );
    roster.groups = names.into_iter().flatten().collect();
    Ok(roster)
}

/// A second group of one name would give its members what the first one's have.
fn group_names(groups: &[Entry]) -> Result<Vec<Option<Name>>, DirectoryError> {
    let name = |group: &Entry, attributes| Name::group(group.first(attributes)?).ok();
    let mut uses: HashMap<_, usize> = HashMap::new();
    groups.iter().for_each(|group| *uses.entry(name(group, &["cn"])).or_default() += 1);
    let mut places = HashMap::new();
    let unique = |group: &Entry| {
        let own =
            if uses[&name(group, &["cn"])] > 1 { name(group, &["samaccountname", "cn"]) } else { name(group, &["cn"]) };
        match own.clone().and_then(|own| places.insert(own, group.dn.clone())) {
            Some(other) => Err(DirectoryError::SameName(other, group.dn.clone())),
            None => Ok(own),
        }
    };
    groups.iter().map(unique).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(dn: &str, attributes: &[(&str, &str)]) -> Entry {
        Entry {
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
            entry(
                r"CN=Satış\, Bayi,DC=f",
                &[("cn", "Satış, Bayi"), ("member;range=0-1499", "CN=x,DC=f"), ("memberOf", "CN=Tümü,DC=f")],
            ),
            entry("CN=Tümü,DC=f", &[("cn", "Tümü"), ("memberOf", r"cn=SATIŞ\2C Bayi, dc=f")]),
            entry("CN=Domain Users,DC=f", &[("cn", "Domain Users"), ("primaryGroupToken", "513")]),
        ];
        let users = [
            entry("CN=a,DC=f", &[("sAMAccountName", "a"), ("memberOf", "CN=Tümü,DC=f"), ("userAccountControl", "514")]),
            entry(
                "CN=b,DC=f",
                &[("sAMAccountName", "b"), ("primaryGroupID", "513"), ("accountExpires", "9223372036854775807")],
            ),
            entry("CN=c,DC=f", &[("sAMAccountName", "c"), ("accountExpires", "132000000000000000")]),
        ];
        let people = roster(&users, &groups).unwrap().people.into_iter();
        let seen: Vec<_> = people.map(|person| (person.groups.unwrap().len(), person.active.unwrap())).collect();
        assert_eq!(seen, [(2, false), (1, true), (0, false)]);
    }
}
