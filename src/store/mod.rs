//! The SQLite database: opening it, its migrations and all SQL. It holds no rule.
//!
//! It keeps the rollback journal: the one file is always the whole database, and a short command has no log to set up.

mod backups;
mod calls;
mod cards;
mod history;
mod migrations;
mod people;
mod restoring;
mod search;
mod settings;
mod soundness;
mod sources;
mod targets;
mod tokens;
mod tools;
mod watch;

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use backups::{BACKUP_FOLDER, usual_backup_folder};
pub use calls::{CallColumn, CallLog, CallOutcome, CallScope, HourlyCalls, LoggedCall};
pub use cards::{StoredCard, Version};
use derive_more::From;
pub use history::{HistoryColumn, HistoryRow, HistoryScope, Subject, SubjectKind};
pub use people::{Group, GroupId, Identity, StoredUser, UserId};
pub use restoring::AttachedBackup;
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, TransactionBehavior};
pub use search::{Match, Order, Page, Search};
use serde::{Deserialize, Serialize};
pub use settings::TOOL_USE;
pub use soundness::WriteLock;
pub use sources::DirectoryEntry;
pub use targets::{Audience, LastWrite, Selection, Stage, Target, TargetId, Written};
pub use tokens::{Token, TokenId};
pub use watch::{Files, Watch};

use crate::card::{InputError, Problem, Word};
use crate::machine::{create_private_folder, open_private};
use crate::progress::Progress;

/// "MCPD", which tells our databases from other SQLite files.
const APPLICATION_ID: i32 = 0x4D43_5044;
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize, Deserialize)]
pub enum StoreError {
    Open { path: PathBuf, cause: String },
    NotOurs(PathBuf),
    Newer(PathBuf),
    Damaged(PathBuf),
    DamagedBackup(PathBuf),
    NoBackup { path: PathBuf, cause: String },
    Sql(SqlFault),
}

/// A stored value that is not valid, which only an edit from outside can cause, or what SQLite said.
#[derive(Clone, Debug, PartialEq, From, Serialize, Deserialize)]
pub enum SqlFault {
    Value(InputError),
    Connection(Vec<Problem>),
    Other(String),
}

/// Lets a fault pass through rusqlite, which wants a standard error.
#[derive(Debug, thiserror::Error)]
#[error("{0:?}")]
struct Carried(SqlFault);

impl From<rusqlite::Error> for SqlFault {
    fn from(error: rusqlite::Error) -> Self {
        match error {
            rusqlite::Error::FromSqlConversionFailure(_, _, cause) => match cause.downcast::<Carried>() {
                Ok(carried) => carried.0,
                Err(other) => Self::Other(other.to_string()),
            },
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<serde_json::Error> for SqlFault {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<jiff::Error> for SqlFault {
    fn from(error: jiff::Error) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sql(error.into())
    }
}

impl StoreError {
    /// What SQLite or the system said, for quoting inside another error.
    pub fn cause(&self) -> String {
        match self {
            Self::Sql(SqlFault::Other(cause)) | Self::Open { cause, .. } | Self::NoBackup { cause, .. } => {
                cause.clone()
            }
            other => format!("{other:?}"),
        }
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

pub struct Store {
    connection: Connection,
    /// With links followed.
    path: PathBuf,
    /// As it was asked for. It may come to mean another file.
    named: PathBuf,
}

/// One transaction. Dropping it undoes what it changed.
pub struct Tx<'a>(rusqlite::Transaction<'a>);

impl Store {
    /// Creates the database if there is none, and brings an older one up to date.
    pub fn open(path: &Path) -> Result<Self> {
        let cannot_open = |error: std::io::Error| StoreError::Open { path: path.to_owned(), cause: error.to_string() };
        let path = &std::path::absolute(path).map_err(cannot_open)?;
        create_if_missing(path).map_err(cannot_open)?;
        let store = Self { named: path.to_owned(), ..Self::connect(dunce::canonicalize(path).map_err(cannot_open)?)? };
        let version = store.schema_version()?;
        if version > 0 {
            store.check_if_touched()?;
        }
        if version < migrations::DATABASE.len() {
            store.migrate(migrations::DATABASE)?;
        }
        // A large change that spilled from memory would lock out the gateway, and the daily backup, until its end.
        store
            .connection
            .execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA cache_spill = OFF;")?;
        Ok(store)
    }

    /// For reading what is now under this name. It never makes a database.
    fn reopen(named: &Path) -> Result<Self> {
        let cannot_open = |error: std::io::Error| StoreError::Open { path: named.to_owned(), cause: error.to_string() };
        let store = Self::connect(dunce::canonicalize(named).map_err(cannot_open)?)?;
        let version = store.schema_version()?;
        if version == 0 {
            return Err(StoreError::NotOurs(store.path));
        }
        // Whoever holds the lock has checked the file, and notes its new time only when they are done.
        if !store.is_locked_for_writing() {
            store.check_if_touched()?;
        }
        if version < migrations::DATABASE.len() {
            store.migrate(migrations::DATABASE)?;
        }
        Ok(store)
    }

    /// Another connection, which does not see a change that is under way on this one.
    pub fn as_committed(&self) -> Result<Self> {
        Self::connect(self.path.clone())
    }

    fn connect(path: PathBuf) -> Result<Self> {
        let connection = Connection::open_with_flags(&path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)
            .map_err(|error| StoreError::Open { path: path.clone(), cause: error.to_string() })?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(64);
        search::teach_turkish(&connection)?;
        Ok(Self { connection, named: path.clone(), path })
    }

    fn schema_version(&self) -> Result<usize> {
        let identity = self.connection.query_row(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
            [],
            |row| Ok((row.get::<_, i32>(0)?, row.get::<_, i64>(1)?, row.get::<_, i64>(2)?)),
        );
        match identity {
            Ok((0, 0, 0)) => Ok(0),
            Ok((APPLICATION_ID, version, _)) => usize::try_from(version)
                .ok()
                .filter(|version| *version <= migrations::DATABASE.len())
                .ok_or_else(|| StoreError::Newer(self.path.clone())),
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt) => {
                Err(StoreError::Damaged(self.path.clone()))
            }
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => Err(self.cannot_open(&error)),
            _ => Err(StoreError::NotOurs(self.path.clone())),
        }
    }

    fn migrate(&self, steps: &[&str]) -> Result<()> {
        let _lock = self.lock_for_writing()?;
        if (1..steps.len()).contains(&self.schema_version()?) {
            self.back_up("before-upgrade")?;
        }
        self.apply(steps)
    }

    fn apply(&self, steps: &[&str]) -> Result<()> {
        self.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        migrations::apply(&self.connection, steps).map_err(|error| self.cannot_open(&error))
    }

    fn cannot_open(&self, cause: &dyn ToString) -> StoreError {
        StoreError::Open { path: self.path.clone(), cause: cause.to_string() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a connection that only reads: cancelling `progress` ends its statement.
    pub fn stop_when_cancelled(&mut self, progress: Arc<Progress>) -> Result<()> {
        search::stop_when_cancelled(&mut self.connection, progress)
    }

    /// Differs from its last value once another connection has changed the database.
    pub fn outside_version(&self) -> Result<i64> {
        Ok(self.connection.pragma_query_value(None, "data_version", |row| row.get(0))?)
    }

    /// A consistent view of the database.
    pub fn read(&self) -> Result<Tx<'_>> {
        Ok(Tx(self.connection.unchecked_transaction()?))
    }

    pub fn write(&self) -> Result<Tx<'_>> {
        Ok(Tx(rusqlite::Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?))
    }
}

/// Whether the file is a database of mcpdesk's, or a backup of one. Not for a process that has it open:
/// closing the file would drop SQLite's locks on it.
pub fn is_database(path: &Path) -> bool {
    let mut header = [0; 72];
    let is_read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok();
    is_read && header.starts_with(b"SQLite format 3") && header.ends_with(&APPLICATION_ID.to_be_bytes())
}

/// An existing file is never opened here: closing it would drop SQLite's locks on it.
fn create_if_missing(path: &Path) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        create_private_folder(folder)?;
    }
    match open_private(path, std::fs::File::options().create_new(true)) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

impl Tx<'_> {
    pub fn commit(self) -> Result<()> {
        Ok(self.0.commit()?)
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.0.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    /// Visits each row that the statement gives.
    fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> rusqlite::Result<()>,
    ) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    /// Runs a statement that ends in `RETURNING id`.
    fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }
}

/// The error for a stored value that is not valid.
fn invalid(column: usize, cause: impl Into<SqlFault>) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Carried(cause.into()).into())
}

fn parsed<T, E: Into<SqlFault>>(
    row: &Row<'_>,
    column: usize,
    parse: impl FnOnce(&str) -> std::result::Result<T, E>,
) -> rusqlite::Result<T> {
    parse(row.get_ref(column)?.as_str()?).map_err(|error| invalid(column, error))
}

fn json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn word<T: Word>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    parsed(row, column, |text| T::from_word(text).ok_or_else(|| text.to_owned()))
}
