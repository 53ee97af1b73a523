//! Reading users and groups from LDAP or Active Directory: always over TLS, page by page, and whole or not at all.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use derive_more::From;
use ldap3::adapters::PagedResults;
use ldap3::{LdapConn, LdapConnSettings, LdapError, Scope, SearchEntry, parse_refs};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use super::entries::roster;
use super::entry::{ATTRIBUTES, LdapEntry, is_within};
use super::{Roster, RosterNote, Shortfall};
use crate::card::credentials::Secret;
use crate::machine::Environment;
use crate::progress::{Cancelled, Progress};
use crate::trust::{NoCertificate, Trust, Untrusted};

const PAGE: i32 = 500;
const TIMEOUT: Duration = Duration::from_secs(20);
const USERS: &str =
    "(|(&(objectClass=user)(!(objectClass=computer)))(objectClass=inetOrgPerson)(objectClass=posixAccount))";
const GROUPS: &str =
    "(|(objectClass=group)(objectClass=groupOfNames)(objectClass=groupOfUniqueNames)(objectClass=posixGroup))";
/// Active Directory refers every search of a domain's root to these, which hold no people.
const SYSTEM_PARTITIONS: [&str; 3] = ["dc=domaindnszones,", "dc=forestdnszones,", "cn=configuration,"];

pub struct Directory {
    pub url: Url,
    pub base: String,
    /// Without it, the directory is read anonymously.
    pub account: Option<(String, Secret)>,
    /// Narrows the users.
    pub filter: String,
    /// The certificate of the company's own authority, instead of this system's trusted ones.
    pub authority: Option<PathBuf>,
    pub environment: Environment,
}

#[derive(Debug, From, Serialize, Deserialize)]
pub enum DirectoryError {
    Address,
    NoBase,
    NoPassword,
    Unset(String),
    #[from]
    Authority(NoCertificate),
    Certificate(Box<Untrusted>),
    Connection(String),
    Credentials,
    Filter,
    Partial(Shortfall),
    Empty,
    SameName(String, String),
    Rebuilt(usize),
    #[from]
    Cancelled(Cancelled),
}

impl From<LdapError> for DirectoryError {
    fn from(error: LdapError) -> Self {
        const INVALID_CREDENTIALS: u32 = 49;
        match error {
            LdapError::LdapResult { result } if result.rc == INVALID_CREDENTIALS => Self::Credentials,
            LdapError::LdapResult { result } => Self::Partial(Shortfall::Refused(result.to_string())),
            LdapError::FilterParsing => Self::Filter,
            other => Self::Partial(Shortfall::Refused(other.to_string())),
        }
    }
}

impl Directory {
    pub fn read(&self, progress: &Progress) -> Result<Roster, DirectoryError> {
        progress.begin(0);
        let mut connection = self.connect()?;
        if let Some((account, password)) = &self.account {
            connection.with_timeout(TIMEOUT).simple_bind(account, password.expose())?.success()?;
        }
        let narrowing = if self.filter.is_empty() || self.filter.starts_with('(') {
            self.filter.clone()
        } else {
            format!("({})", self.filter)
        };
        let mut reader = DirectoryReader { connection, base: &self.base, progress, unread_places: BTreeSet::new() };
        let users = reader.search(&self.base, &format!("(&{USERS}{narrowing})"))?;
        // A user's groups may lie anywhere in the domain.
        let domain = reader.domain();
        let groups = reader.search(&domain, GROUPS)?;
        _ = reader.connection.unbind();

        let mut roster = roster(users, groups, &self.base)?;
        if !reader.unread_places.is_empty() {
            roster.notes.push(RosterNote::OnOtherServers(reader.unread_places.into_iter().collect()));
        }
        if roster.people.is_empty() { Err(DirectoryError::Empty) } else { Ok(roster) }
    }

    fn connect(&self) -> Result<LdapConn, DirectoryError> {
        let trust = Arc::new(match &self.authority {
            Some(authority) => Trust::only(authority)?,
            None => Trust::new(&self.environment, None)?,
        });
        let tls = trust.client_config().map_err(|error| DirectoryError::Connection(error.to_string()))?;
        let settings = LdapConnSettings::new().set_conn_timeout(TIMEOUT).set_starttls(self.url.scheme() == "ldap");
        LdapConn::from_url_with_settings(settings.set_config(tls.into()), &self.url).map_err(|error| {
            trust.last_refusal().map_or(DirectoryError::Connection(error.to_string()), |refused| {
                DirectoryError::Certificate(refused.into())
            })
        })
    }
}

struct DirectoryReader<'a> {
    connection: LdapConn,
    base: &'a str,
    progress: &'a Progress,
    unread_places: BTreeSet<String>,
}

impl DirectoryReader<'_> {
    /// The root of the tree that the base is in, if the account may see it, and else the base itself.
    fn domain(&mut self) -> String {
        let own = self.entry("", "namingContexts").ok().flatten();
        let roots = own.iter().flat_map(|own| own.all("namingcontexts")).filter(|root| is_within(self.base, root));
        let root =
            roots.max_by_key(|root| root.len()).filter(|root| matches!(self.entry(root, "objectClass"), Ok(Some(_))));
        root.unwrap_or(self.base).to_owned()
    }

    fn entry(&mut self, dn: &str, attribute: &str) -> Result<Option<LdapEntry>, DirectoryError> {
        let connection = self.connection.with_timeout(TIMEOUT);
        let (found, _) = connection.search(dn, Scope::Base, "(objectClass=*)", [attribute])?.success()?;
        Ok(found.into_iter().next().map(|found| SearchEntry::construct(found).into()))
    }

    fn search(&mut self, root: &str, filter: &str) -> Result<Vec<LdapEntry>, DirectoryError> {
        let connection = self.connection.with_timeout(TIMEOUT);
        let mut stream = connection.streaming_search_with(
            PagedResults::new(PAGE),
            root,
            Scope::Subtree,
            filter,
            ATTRIBUTES.to_vec(),
        )?;
        let (mut entries, mut referrals) = (Vec::new(), Vec::new());
        while let Some(found) = stream.next()? {
            self.progress.step()?;
            if found.is_ref() {
                referrals.extend(parse_refs(found.0));
            } else if !found.is_intermediate() {
                entries.push(SearchEntry::construct(found).into());
            }
        }
        stream.result().success()?;
        for place in referrals {
            self.pass_over(place, root)?;
        }
        for entry in &mut entries {
            self.complete_lists(entry)?;
        }
        Ok(entries)
    }

    /// A child domain is a directory of its own. Any other part of the base holds people who would seem to have left.
    fn pass_over(&mut self, referral: String, root: &str) -> Result<(), DirectoryError> {
        let path = referral.splitn(4, '/').nth(3).unwrap_or_default().split('?').next().unwrap_or_default();
        let dn = percent_decode_str(path).decode_utf8_lossy().to_ascii_lowercase();
        if SYSTEM_PARTITIONS.iter().any(|known| dn.starts_with(known)) {
            return Ok(());
        }
        if !dn.starts_with("dc=") && root == self.base {
            return Err(DirectoryError::Partial(Shortfall::Referral(referral.to_string())));
        }
        self.unread_places.insert(referral);
        Ok(())
    }

    fn complete_lists(&mut self, entry: &mut LdapEntry) -> Result<(), DirectoryError> {
        while let Some((attribute, mut values, mut last)) = entry.take_part() {
            while let Some(reached) = last {
                self.progress.step()?;
                let rest = self.entry(&entry.dn, &format!("{attribute};range={}-*", reached + 1))?;
                let part = rest
                    .and_then(|mut rest| rest.take_part())
                    .filter(|(.., next)| next.is_none_or(|next| next > reached));
                let (_, more, next) =
                    part.ok_or_else(|| DirectoryError::Partial(Shortfall::GroupsCutShort(entry.dn.clone())))?;
                values.extend(more);
                last = next;
            }
            entry.attributes.entry(attribute).or_default().extend(values);
        }
        Ok(())
    }
}
