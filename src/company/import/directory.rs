//! Syncing with the company's directory, and remembering how it is reached.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use url::Url;

use super::sync::sync;
use super::{MatchBy, PeopleReport};
use crate::card::credentials::Secret;
use crate::card::{Field, Part, SecretId, Template};
use crate::company::{Change, Company, NewSecret, Operation, Request, Result, SecretIds};
use crate::roster::{Directory, DirectoryError, Roster};
use crate::secrets::release;
use crate::store::{Subject, Tx};

const SETTING: &str = "directory";

/// As typed. Once saved, `password` is a reference.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DirectorySettings {
    pub url: String,
    pub base: String,
    pub account: String,
    pub password: String,
    pub filter: String,
    pub authority: String,
}

impl DirectorySettings {
    pub(in crate::company) fn read(tx: &Tx<'_>) -> Result<Self> {
        Ok(tx.setting(SETTING)?.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    /// A password in the keyring is released only to this.
    pub(in crate::company) fn destination(&self) -> String {
        format!("{} {}", self.url, self.account)
    }

    pub(in crate::company) fn secret(&self) -> Option<SecretId> {
        Template::parse_value(&self.password).ok()?.secrets().next()
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadDirectorySettings;

impl Request for ReadDirectorySettings {
    type Reply = DirectorySettings;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        DirectorySettings::read(&company.store.read()?)
    }
}

/// What a directory had at one moment, so that a sync applies exactly what its preview showed.
#[derive(Clone, Serialize, Deserialize)]
pub struct DirectoryReading {
    roster: Roster,
    settings: DirectorySettings,
    typed_password: Option<TypedPassword>,
}

#[derive(Clone, Serialize, Deserialize)]
struct TypedPassword {
    id: SecretId,
    #[serde(with = "crate::card::credentials::exposed")]
    password: Secret,
}

#[derive(Serialize, Deserialize)]
pub struct ReadDirectory {
    pub typed: DirectorySettings,
}

impl Request for ReadDirectory {
    type Reply = DirectoryReading;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let mut settings = trimmed(&self.typed);
        let url = Url::parse(&settings.url).ok().filter(is_plain_address).ok_or(DirectoryError::Address)?;
        if settings.base.is_empty() {
            return Err(DirectoryError::NoBase.into());
        }
        let (mut account, mut typed_password) = (None, None);
        if !settings.account.is_empty() {
            let typed = &self.typed.password;
            let mut template =
                Template::parse_value(typed).unwrap_or_else(|_| Template(vec![Part::Text(typed.clone())]));
            let password = password(company, &template, &settings)?;
            if template.is_literal() {
                let id = SecretIds::random().next_id();
                template = Template(vec![Part::Secret(id)]);
                typed_password = Some(TypedPassword { id, password: password.clone() });
            }
            settings.password = template.to_value_text();
            account = Some((settings.account.clone(), password));
        }
        let directory = Directory {
            url,
            base: settings.base.clone(),
            account,
            filter: settings.filter.clone(),
            authority: (!settings.authority.is_empty()).then(|| PathBuf::from(&settings.authority)),
            environment: company.environment.clone(),
        };
        Ok(DirectoryReading { roster: directory.read(&company.progress)?, settings, typed_password })
    }
}

/// Without the password, and with the full path of the authority's file.
fn trimmed(typed: &DirectorySettings) -> DirectorySettings {
    let [url, base, account, filter, authority] =
        [&typed.url, &typed.base, &typed.account, &typed.filter, &typed.authority].map(|text| text.trim().to_owned());
    let authority = std::path::absolute(&authority).map_or(authority, |path| path.display().to_string());
    DirectorySettings { url, base, account, filter, authority, password: String::new() }
}

fn is_plain_address(url: &Url) -> bool {
    ["ldap", "ldaps"].contains(&url.scheme())
        && url.has_host()
        && url.path().len() < 2
        && !url.authority().contains('@')
        && url.query().is_none()
}

/// It is never empty: a directory takes an empty password for an anonymous visit, and shows less.
fn password(company: &Company, template: &Template, settings: &DirectorySettings) -> Result<Secret> {
    match template.0.as_slice() {
        [Part::Text(text)] => Ok(Secret::new(text)),
        [Part::Secret(id)] => Ok(release(&*company.vault, *id, &settings.destination())?),
        [Part::Variable { name, default: None }] => match company.environment.get(name.as_str()) {
            Some(value) => Ok(Secret::new(value)),
            None => Err(DirectoryError::Unset(name.to_string()).into()),
        },
        _ => Err(DirectoryError::NoPassword.into()),
    }
}

#[derive(Serialize, Deserialize)]
pub struct SyncUsers {
    pub reading: DirectoryReading,
    pub match_by: MatchBy,
}

impl Operation for SyncUsers {
    type Reply = PeopleReport;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let DirectoryReading { roster, settings, typed_password } = &self.reading;
        if let Some(TypedPassword { id, password }) = typed_password.clone() {
            change.new_secrets.push(NewSecret {
                field: Field::Password,
                id,
                secret: password,
                destination: settings.destination(),
            });
        }
        remember(change, settings)?;
        sync(change, roster, self.match_by)
    }
}

fn remember(change: &mut Change<'_>, settings: &DirectorySettings) -> Result<()> {
    let before = DirectorySettings::read(&change.tx)?;
    if change.record(Subject::Setting, SETTING, Some(&before), Some(settings))? {
        change.tx.put_setting(SETTING, &serde_json::to_string(settings).unwrap_or_default())?;
        change.retired_secrets.extend(before.secret().filter(|old| Some(*old) != settings.secret()));
    }
    Ok(())
}
