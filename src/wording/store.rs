//! The database and the call log.

use super::catalog::say;
use super::cause::Cause;
use super::text::list;
use crate::i18n::{Language, Localize};
use crate::store::{CallOutcome, LoggedCall, SqlFault, StoreError, SubjectKind, Token, usual_backup_folder};

impl Localize for CallOutcome {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Done => say!(language, "succeeded"),
            Self::Error => say!(language, "server's error"),
            Self::Denied => say!(language, "denied"),
            Self::Declined => say!(language, "not approved"),
            Self::Asked => say!(language, "user asked"),
            Self::TimedOut => say!(language, "timed out"),
            Self::Cancelled => say!(language, "cancelled"),
            Self::Failed => say!(language, "failed"),
        }
    }
}

impl Localize for StoreError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Open { path, cause } => {
                say!(
                    language,
                    "The database {} cannot be opened: {}. Check the path and its permissions.",
                    path,
                    Cause(cause)
                )
            }
            Self::NotOurs(path) => say!(
                language,
                "{} is not an mcpdesk database, or its beginning is destroyed. It was left as it is. Choose another file.",
                path
            ),
            Self::Newer(path) => {
                say!(language, "{} was written by a newer mcpdesk, and was left as it is. Update mcpdesk.", path)
            }
            Self::Damaged(path) => say!(
                language,
                "The database {} is damaged, and was left as it is. Rename it, then restore a backup in Settings or with mcpdesk restore --from FILE. Unless you chose another folder, the backups are in {}.",
                path,
                usual_backup_folder(path)
            ),
            Self::DamagedBackup(path) => say!(language, "The backup {} is damaged. Choose an earlier one.", path),
            Self::NoBackup { path, cause } => say!(
                language,
                "The backup could not be written to {}: {}. Check the folder, its permissions and the free space.",
                path,
                Cause(cause)
            ),
            Self::Sql(fault) => say!(language, "The database could not be read or written: {}", fault),
        }
    }
}

impl Localize for SqlFault {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Value(error) => error.localize(language),
            Self::Connection(problems) => list(problems, " ", language),
            Self::Other(cause) => Cause(cause).localize(language),
        }
    }
}

impl Localize for SubjectKind {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Card => say!(language, "Card"),
            Self::User => say!(language, "User"),
            Self::Group => say!(language, "Group"),
            Self::Target => say!(language, "File"),
            Self::Setting => say!(language, "Setting"),
            Self::Tools => say!(language, "Tools"),
            Self::Token => say!(language, "Token"),
        }
    }
}

/// Says so where the call was a trial.
pub fn call_reason(call: &LoggedCall, language: Language) -> String {
    match &call.tried_by {
        Some(administrator) => format!("{} {}", say!(language, "A trial by {}.", administrator), call.reason),
        None => call.reason.clone(),
    }
}

pub fn token_state(token: &Token, language: Language) -> String {
    match (token.revoked, token.is_valid()) {
        (true, _) => say!(language, "Revoked"),
        (false, true) => say!(language, "Valid"),
        (false, false) => say!(language, "Expired"),
    }
}
