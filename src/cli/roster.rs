//! `mcpdesk user import`, `user export` and `user sync`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tr::tr;

use super::card_options::{is_literal, piped_secret};
use super::files::written;
use super::import::{Skipped, report};
use super::{Context, Failure, Reply};
use crate::card::Word;
use crate::card::text::join;
use crate::company::import::{DirectorySettings, MatchBy, ReadDirectory, ReadDirectorySettings};
use crate::company::users::ListUsers;
use crate::company::{self, import};
use crate::desk::Mode;
use crate::roster::sheet::Sheet;
use crate::roster::{ColumnName, ColumnUse, TableOptions};
use crate::wording::current_language;

#[derive(Args)]
pub struct ImportUsers {
    #[arg(help = tr!("A .xlsx or CSV file"))]
    file: PathBuf,
    #[arg(long, value_name = "NAME", help = tr!("The sheet to read, when several list users"))]
    sheet: Option<String>,
    #[arg(long, help = tr!("Take nobody out of a group"))]
    keep_groups: bool,
    #[arg(long, value_name = "USE=HEADING", value_parser = assignment, help = tr!("Read the column of this heading or letter as login, name, given-name, surname, groups, active or inactive, or ignore it. It is remembered for files with the same headings"))]
    column: Vec<(ColumnName, ColumnUse)>,
    #[arg(long, requires = "column", help = tr!("The file has no row of headings"))]
    no_header: bool,
}

fn assignment(text: &str) -> Result<(ColumnName, ColumnUse), String> {
    let parsed = text.split_once('=').and_then(|(usage, column)| Some((column, ColumnUse::from_word(usage.trim())?)));
    let uses = || join(ColumnUse::ALL.iter().map(|usage| usage.word()), ", ");
    let (column, usage) =
        parsed.ok_or_else(|| tr!("Write it as in login=Sicil. Before the = comes one of: {}.", uses()))?;
    Ok((ColumnName::Typed(column.to_owned()), usage))
}

#[derive(Args)]
pub struct ExportUsers {
    #[arg(help = tr!("A new .xlsx or .csv file"))]
    file: PathBuf,
}

#[derive(Args)]
pub struct SyncUsers {
    #[arg(long, help = tr!("ldaps://HOST, or ldap://HOST for StartTLS"))]
    url: Option<String>,
    #[arg(long, value_name = "DN", help = tr!("Where to search, as in DC=firma,DC=local"))]
    base: Option<String>,
    #[arg(long, value_name = "DN", help = tr!("The account that reads the directory"))]
    bind: Option<String>,
    #[arg(long, value_name = "@NAME", help = tr!("The environment variable that holds its password"))]
    password: Option<String>,
    #[arg(long, conflicts_with = "password", help = tr!("Read the password from standard input, and keep it in the keyring"))]
    password_stdin: bool,
    #[arg(long, help = tr!("Only the users that match this LDAP filter"))]
    filter: Option<String>,
    #[arg(long, value_name = "FILE", help = tr!("The certificate of your own authority, in PEM form"))]
    ca: Option<String>,
    #[arg(long, help = tr!("After the directory was rebuilt or moved: take each entry for the user or group of its name"))]
    match_names: bool,
}

impl ImportUsers {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let options = TableOptions { sheet: self.sheet, columns: self.column, has_no_header: self.no_header };
        let outcome = context.watched(|desk| {
            let roster = desk.read_users_in(&desk.open_user_table(&self.file, &options)?)?;
            desk.apply(&import::ImportUsers { roster, keep_groups: self.keep_groups }, context.mode)
        })?;
        Ok(report(context, outcome, Skipped::Counted))
    }
}

impl ExportUsers {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let users: Vec<_> = context.request(&ListUsers)?.into_iter().map(|stored| stored.user).collect();
        let count = users.len();
        if context.mode == Mode::Apply {
            Sheet::of_users(users, current_language()).write(&self.file).map_err(company::Error::from)?;
        }
        let lines = || vec![written(&self.file, context.mode)];
        Ok(context.reply(lines, || json!({ "ok": true, "users": count, "file": self.file.to_string_lossy() })))
    }
}

impl SyncUsers {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        if self.password.as_deref().is_some_and(is_literal) {
            return Err(Failure::LiteralKey("--password"));
        }
        let saved = context.request(&ReadDirectorySettings)?;
        let password = if self.password_stdin { Some(piped_secret("--password-stdin")?) } else { self.password };
        let typed = DirectorySettings {
            url: self.url.unwrap_or(saved.url),
            base: self.base.unwrap_or(saved.base),
            account: self.bind.unwrap_or(saved.account),
            password: password.unwrap_or(saved.password),
            filter: self.filter.unwrap_or(saved.filter),
            authority: self.ca.unwrap_or(saved.authority),
        };
        let match_by = if self.match_names { MatchBy::Name } else { MatchBy::Guid };
        let outcome = context.watched(|desk| {
            let reading = desk.request(&ReadDirectory { typed })?;
            desk.apply(&import::SyncUsers { reading, match_by }, context.mode)
        })?;
        Ok(report(context, outcome, Skipped::Counted))
    }
}
