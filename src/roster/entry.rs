//! One entry of a directory, and what it says about its account.

use std::collections::HashMap;
use std::sync::LazyLock;

use ldap3::SearchEntry;
use regex::Regex;

use super::groups::unescaped;
use super::states::{ACCOUNT_DISABLED, has_expired};
use crate::card::text::{fold, pattern};

pub(super) const ATTRIBUTES: [&str; 18] = [
    "objectGUID",
    "entryUUID",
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
/// The bits of userAccountControl for another domain, a workstation and a domain controller.
const TRUST_ACCOUNTS: i64 = 0x800 | 0x1000 | 0x2000;

pub(super) struct LdapEntry {
    pub dn: String,
    /// By their names in lower case.
    pub attributes: HashMap<String, Vec<String>>,
}

impl From<SearchEntry> for LdapEntry {
    fn from(SearchEntry { dn, attrs, bin_attrs }: SearchEntry) -> Self {
        const GUID: &str = "objectguid";
        let mut attributes: HashMap<_, _> =
            attrs.into_iter().map(|(name, values)| (name.to_ascii_lowercase(), values)).collect();
        // Its sixteen bytes arrive as text when they happen to be valid UTF-8.
        let as_text = attributes.remove(GUID).into_iter().flatten().map(String::into_bytes);
        let as_bytes =
            bin_attrs.into_iter().filter(|(name, _)| name.eq_ignore_ascii_case(GUID)).flat_map(|(_, values)| values);
        attributes.insert(GUID.to_owned(), as_text.chain(as_bytes).map(hex::encode).collect());
        Self { dn, attributes }
    }
}

impl LdapEntry {
    /// For a group that is known only from a member's `memberOf`.
    pub fn named_by(dn: &str) -> Option<Self> {
        let name = values_in(dn).into_iter().next().filter(|_| dn_key(dn).starts_with("cn="))?;
        Some(Self { dn: dn.to_owned(), attributes: HashMap::from([("cn".to_owned(), vec![name])]) })
    }

    pub fn all(&self, attribute: &str) -> impl Iterator<Item = &str> {
        self.attributes.get(attribute).into_iter().flatten().map(String::as_str)
    }

    pub fn first(&self, attributes: &[&str]) -> Option<&str> {
        attributes.iter().find_map(|attribute| self.all(attribute).next())
    }

    pub fn number(&self, attribute: &str) -> Option<i64> {
        self.first(&[attribute])?.parse().ok()
    }

    pub fn guid(&self) -> Option<String> {
        self.first(&["objectguid", "entryuuid"]).map(str::to_ascii_lowercase)
    }

    pub fn is_trust_account(&self) -> bool {
        match self.number("useraccountcontrol") {
            Some(flags) => flags & TRUST_ACCOUNTS != 0,
            None => self.first(&["samaccountname"]).is_some_and(|login| login.ends_with('$')),
        }
    }

    /// Every account of Active Directory has a userAccountControl, so one that lacks it may be disabled.
    pub fn hides_its_state(&self) -> bool {
        let is_active_directory = self.first(&["objectguid"]).is_some()
            || (self.first(&["samaccountname"]).is_some() && self.first(&["uid"]).is_none());
        is_active_directory && self.number("useraccountcontrol").is_none()
    }

    /// A lock after wrong passwords passes by itself, and does not count.
    pub fn is_active(&self, now: i64) -> bool {
        let has_expired = self.number("accountexpires").is_some_and(|ticks| has_expired(ticks, now))
            || self.number("shadowexpire").is_some_and(|day| day > 0 && day <= now / 86_400);
        let is_disabled =
            self.number("useraccountcontrol").is_some_and(|flags| flags & i64::from(ACCOUNT_DISABLED) != 0)
                || self.first(&["pwdaccountlockedtime"]) == Some("000001010000Z")
                || self.first(&["nsaccountlock"]).is_some_and(|locked| locked.eq_ignore_ascii_case("true"));
        !has_expired && !is_disabled && !self.hides_its_state()
    }

    /// Active Directory sends a long list in parts, named as in `member;range=0-1499`. Takes one such part out, and
    /// gives its attribute, its values, and the index of the last unless it is the final part.
    pub fn take_part(&mut self) -> Option<(String, Vec<String>, Option<u64>)> {
        let (name, values) = self.attributes.extract_if(|name, _| name.contains(";range=")).next()?;
        let (attribute, range) = name.split_once(";range=")?;
        Some((attribute.to_owned(), values, range.split_once('-').and_then(|(_, last)| last.parse().ok())))
    }
}

/// What the spellings of one distinguished name share.
pub(super) fn dn_key(dn: &str) -> String {
    static SPACING: LazyLock<Regex> = LazyLock::new(|| pattern(r" *([,=]) *"));
    fold(&SPACING.replace_all(&unescaped(dn), "$1"))
}

pub(super) fn is_within(dn: &str, base: &str) -> bool {
    dn_key(dn).strip_suffix(&dn_key(base)).is_some_and(|start| start.is_empty() || start.ends_with(','))
}

/// `Satış`, `Ankara` and `firma` of `CN=Satış,OU=Ankara,DC=firma`.
pub(super) fn values_in(dn: &str) -> Vec<String> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"=((?:\\.|[^,\\])+)"));
    VALUE.captures_iter(dn).map(|found| unescaped(found[1].trim())).collect()
}
