//! Syncing with the company's directory, and remembering how it is reached.

use serde::{Deserialize, Serialize};
use url::Url;

use super::ImportReport;
use super::sync::{MatchBy, sync};
use crate::card::credentials::Secret;
use crate::card::{Field, InputError, Part, SecretId, Template};
use crate::desk::cards::random_id;
use crate::desk::change::Change;
use crate::desk::{Desk, Mode, Outcome, Result};
use crate::roster::{Directory, DirectoryError, Roster};
use crate::secrets::{release, seal};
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

pub struct DirectoryReading {
    roster: Roster,
    settings: DirectorySettings,
    typed: Option<(SecretId, Secret)>,
}

impl DirectorySettings {
    pub(in crate::desk) fn read(tx: &Tx<'_>) -> Result<Self> {
        Ok(tx.setting(SETTING)?.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    /// A password in the keyring is released only to this.
    pub(in crate::desk) fn destination(&self) -> String {
        format!("{} {}", self.url, self.account)
    }

    pub(in crate::desk) fn secret(&self) -> Option<SecretId> {
        Template::parse_value(&self.password).ok()?.secrets().next()
    }
}

impl Desk {
    pub fn directory_settings(&self) -> Result<DirectorySettings> {
        DirectorySettings::read(&self.store.read()?)
    }

    pub fn read_directory(&self, typed: &DirectorySettings) -> Result<DirectoryReading> {
        let [url, base, account, filter, authority] =
            [&typed.url, &typed.base, &typed.account, &typed.filter, &typed.authority]
                .map(|text| text.trim().to_owned());
        let authority = std::path::absolute(&authority).map_or(authority, |path| path.display().to_string());
        let mut settings = DirectorySettings { url, base, account, filter, authority, password: String::new() };
        let is_plain = |url: &Url| {
            ["ldap", "ldaps"].contains(&url.scheme())
                && url.has_host()
                && url.path().len() < 2
                && !url.authority().contains('@')
                && url.query().is_none()
        };
        let url = Url::parse(&settings.url).ok().filter(is_plain).ok_or(DirectoryError::Address)?;
        if settings.base.is_empty() {
            return Err(DirectoryError::NoBase.into());
        }
        let (mut account, mut new) = (None, None);
        if !settings.account.is_empty() {
            let template = Template::parse_value(&typed.password)
                .unwrap_or_else(|_| Template(vec![Part::Text(typed.password.clone())]));
            let password = self.password(&template, &settings)?;
            new = template.is_literal().then(|| (random_id(), password.clone()));
            settings.password =
                new.as_ref().map_or(template, |(id, _)| Template(vec![Part::Secret(*id)])).to_value_text();
            account = Some((settings.account.clone(), password));
        }
        let authority = Some(settings.authority.clone()).filter(|path| !path.is_empty()).map(Into::into);
        let directory = Directory {
            url,
            base: settings.base.clone(),
            account,
            filter: settings.filter.clone(),
            authority,
            environment: self.machine.environment.clone(),
        };
        Ok(DirectoryReading { roster: directory.read(&self.progress)?, settings, typed: new })
    }

    /// Never empty: a directory takes an empty password for an anonymous visit, and shows less.
    fn password(&self, template: &Template, settings: &DirectorySettings) -> Result<Secret> {
        Ok(match template.0.as_slice() {
            [Part::Text(text)] => Secret::new(text),
            [Part::Secret(id)] => release(&*self.vault, *id, &settings.destination())?,
            [Part::Variable { name, default: None }] => Secret::new(
                self.machine.environment.get(name.as_str()).ok_or_else(|| DirectoryError::Unset(name.to_string()))?,
            ),
            _ => return Err(DirectoryError::NoPassword.into()),
        })
    }

    pub fn sync_users(&self, reading: &DirectoryReading, by: MatchBy, mode: Mode) -> Result<Outcome<ImportReport>> {
        let typed = reading.typed.as_ref().filter(|_| mode == Mode::Apply);
        if let Some((id, password)) = typed {
            let sealed = seal(&*self.vault, *id, password, &reading.settings.destination());
            sealed.map_err(|error| InputError::SecretNotStored { cause: error.to_string() }.at(Field::Password))?;
        }
        let outcome = self.change(mode, |change| {
            remember(change, &reading.settings)?;
            sync(change, &reading.roster, by, &self.progress)
        });
        let is_unsaved = |id: &SecretId| {
            self.store
                .read()
                .ok()
                .and_then(|tx| DirectorySettings::read(&tx).ok())
                .is_some_and(|saved| saved.secret() != Some(*id))
        };
        outcome.inspect_err(|_| self.delete_secrets(typed.map(|(id, _)| *id).filter(is_unsaved).into_iter()))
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
