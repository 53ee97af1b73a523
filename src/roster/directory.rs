//! Reading users and groups from LDAP or Active Directory: always over TLS, page by page, and whole or not at all.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ldap3::adapters::PagedResults;
use ldap3::{LdapConn, LdapConnSettings, LdapError, Scope, SearchEntry, parse_refs};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tr::tr;
use url::Url;

use super::Roster;
use super::entries::{ATTRIBUTES, Entry, roster};
use crate::card::credentials::Secret;
use crate::progress::{Cancelled, Progress};

const PAGE: i32 = 500;
const PATIENCE: Duration = Duration::from_secs(20);
const USERS: &str =
    "(|(&(objectClass=user)(!(objectClass=computer)))(objectClass=inetOrgPerson)(objectClass=posixAccount))";
const GROUPS: &str =
    "(|(objectClass=group)(objectClass=groupOfNames)(objectClass=groupOfUniqueNames)(objectClass=posixGroup))";
/// Active Directory refers every search of a domain's root to these, which hold no people.
const SYSTEM_PARTITIONS: [&str; 3] = ["/dc=domaindnszones,", "/dc=forestdnszones,", "/cn=configuration,"];

pub struct Directory {
    pub url: Url,
    pub base: String,
    /// Without it, the directory is read anonymously.
    pub account: Option<(String, Secret)>,
    /// Narrows the users.
    pub filter: String,
    /// The certificate of the company's own authority, instead of this system's trusted ones.
    pub authority: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum DirectoryError {
    #[error("{}", tr!("Write the directory's address as ldaps://HOST or ldap://HOST, with no user name or path."))]
    Address,
    #[error("{}", tr!("Say where to search, as in DC=firma,DC=local."))]
    NoBase,
    #[error("{}", tr!("The account needs its password: type it, or give it as @NAME."))]
    NoPassword,
    #[error("{}", tr!("The password's environment variable {} is not set.", _0))]
    Unset(String),
    #[error("{}", tr!("{} holds no certificate in PEM form. Export it as Base-64 encoded X.509.", _0.display()))]
    Authority(PathBuf),
    #[error("{}", tr!("No encrypted connection to the directory could be made: {}. Check the address, and name the certificate of your own authority if you have one.", _0))]
    Connection(String),
    #[error("{}", tr!("The directory refused the account or its password. Check both."))]
    Credentials,
    #[error("{}", tr!("The filter cannot be read. Write it as in (department=Muhasebe)."))]
    Filter,
    #[error("{}", tr!("The directory was not read whole, so nothing was changed: {}. Check where to search, and the account's rights and limits.", _0))]
    Partial(String),
    #[error("{}", tr!("The directory gave no user, so nothing was changed. Check where to search, the filter and the account's rights."))]
    Empty,
    #[error("{}", tr!("{} and {} would have the same name here. Rename one, or search a narrower part of the directory.", _0, _1))]
    SameName(String, String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl From<LdapError> for DirectoryError {
    fn from(error: LdapError) -> Self {
        const INVALID_CREDENTIALS: u32 = 49;
        match error {
            LdapError::LdapResult { result } if result.rc == INVALID_CREDENTIALS => Self::Credentials,
            LdapError::LdapResult { result } => Self::Partial(result.to_string()),
            LdapError::FilterParsing => Self::Filter,
            other => Self::Partial(other.to_string()),
        }
    }
}

impl Directory {
    pub fn read(&self, progress: &Progress) -> Result<Roster, DirectoryError> {
        progress.begin(0);
        let mut connection = self.connect()?;
        if let Some((account, password)) = &self.account {
            connection.with_timeout(PATIENCE).simple_bind(account, password.expose())?.success()?;
        }
        let narrowing = if self.filter.is_empty() || self.filter.starts_with('(') {
            self.filter.clone()
        } else {
            format!("({})", self.filter)
        };
        let users = self.search(&mut connection, &format!("(&{USERS}{narrowing})"), progress)?;
        let groups = self.search(&mut connection, GROUPS, progress)?;
        _ = connection.unbind();
        Some(roster(&users, &groups)?).filter(|roster| !roster.people.is_empty()).ok_or(DirectoryError::Empty)
    }

    fn connect(&self) -> Result<LdapConn, DirectoryError> {
        let mut settings = LdapConnSettings::new().set_conn_timeout(PATIENCE).set_starttls(self.url.scheme() == "ldap");
        if let Some(path) = &self.authority {
            let mut roots = rustls::RootCertStore::empty();
            roots.add_parsable_certificates(CertificateDer::pem_file_iter(path).into_iter().flatten().flatten());
            if roots.is_empty() {
                return Err(DirectoryError::Authority(path.clone()));
            }
            let config =
                rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
            let config = config
                .with_safe_default_protocol_versions()
                .map_err(|error| DirectoryError::Connection(error.to_string()))?;
            settings = settings.set_config(Arc::new(config.with_root_certificates(roots).with_no_client_auth()));
        }
        LdapConn::from_url_with_settings(settings, &self.url)
            .map_err(|error| DirectoryError::Connection(error.to_string()))
    }

    fn search(
        &self,
        connection: &mut LdapConn,
        filter: &str,
        progress: &Progress,
    ) -> Result<Vec<Entry>, DirectoryError> {
        let connection = connection.with_timeout(PATIENCE);
        let mut stream = connection.streaming_search_with(
            PagedResults::new(PAGE),
            &self.base,
            Scope::Subtree,
            filter,
            ATTRIBUTES.to_vec(),
        )?;
        let mut entries = Vec::new();
        while let Some(found) = stream.next()? {
            progress.step()?;
            if found.is_ref() {
                let is_system =
                    |place: &String| SYSTEM_PARTITIONS.iter().any(|known| place.to_ascii_lowercase().contains(known));
                if let Some(place) = parse_refs(found.0).into_iter().find(|place| !is_system(place)) {
                    return Err(DirectoryError::Partial(tr!("a part of it is at {}", place)));
                }
            } else if !found.is_intermediate() {
                entries.push(SearchEntry::construct(found).into());
            }
        }
        stream.result().success()?;
        Ok(entries)
    }
}
