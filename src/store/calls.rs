//! The gateway's call log. It is a database of its own, so that writing it never holds up a change, nor looks like one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::search::{Column, Condition, Page, Search, stop_when_cancelled, teach_turkish};
use super::{BUSY_TIMEOUT, Identity, Result, StoreError, Tx, create_if_missing, invalid, migrations, word};
use crate::access::Decision;
use crate::card::Word;
use crate::card::text::fold;
use crate::progress::Progress;

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(90 * 24);
const MOST_CALLS: i64 = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CallOutcome {
    #[default]
    #[serde(rename = "ok")]
    #[strum(serialize = "ok")]
    Done,
    Error,
    Denied,
    Declined,
    Asked,
    #[serde(rename = "timeout")]
    #[strum(serialize = "timeout")]
    TimedOut,
    Cancelled,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoggedCall {
    pub at: Timestamp,
    pub user: String,
    pub identity: Option<Identity>,
    pub server: String,
    pub tool: String,
    pub decision: Decision,
    pub reason: String,
    pub duration: Duration,
    pub outcome: CallOutcome,
    /// The administrator who made it as a trial.
    pub tried_by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum CallColumn {
    Time,
    User,
    Server,
    Tool,
    Decision,
    Outcome,
    Milliseconds,
    Reason,
}

impl Column for CallColumn {
    const TABLE: &str = "calls";
    const USUAL_ORDER: &str = "at DESC, id DESC";

    fn value(self) -> &'static str {
        match self {
            Self::Time => "at",
            Self::User => "user",
            Self::Server => "server",
            Self::Tool => "tool",
            Self::Decision => "decision",
            Self::Outcome => "outcome",
            Self::Milliseconds => "CAST(micros / 1000 AS TEXT)",
            Self::Reason => "reason",
        }
    }

    fn order(self) -> &'static str {
        match self {
            Self::User => "user COLLATE turkish",
            Self::Server => "server COLLATE NOCASE",
            Self::Tool => "tool COLLATE NOCASE",
            Self::Milliseconds => "micros",
            Self::Reason => "reason COLLATE turkish",
            Self::Time | Self::Decision | Self::Outcome => self.value(),
        }
    }
}

/// Whose calls, to which server. What is `None` leaves none out.
#[derive(Default)]
pub struct CallScope {
    pub people: Option<Vec<Identity>>,
    /// For the calls that name no identity or, where `people` is `None`, for all.
    pub login: Option<String>,
    /// Each code that the server has had, and when.
    pub codes: Option<Vec<(String, Range<Timestamp>)>>,
}

impl CallScope {
    fn condition(&self) -> Result<Condition> {
        let by_login = self.login.as_deref().map(|login| Condition::new("fold(user) = ?", [fold(login).into()]));
        let mut conditions = Vec::new();
        match &self.people {
            Some(people) => {
                let unidentified =
                    by_login.map(|login| Condition::all(vec![Condition::new("identity IS NULL", []), login]));
                let identified = Condition::one_of("identity", people)?;
                conditions.push(Condition::any([identified].into_iter().chain(unidentified).collect()));
            }
            None => conditions.extend(by_login),
        }
        if let Some(codes) = &self.codes {
            let under = |(code, period): &(String, Range<Timestamp>)| {
                let is_called = Condition::new("server = ? COLLATE NOCASE", [code.clone().into()]);
                Condition::all(vec![is_called, Condition::during("+at", period)])
            };
            conditions.push(Condition::any(codes.iter().map(under).collect()));
        }
        Ok(Condition::all(conditions))
    }
}

/// One server's calls in each of the last 24 hours of the clock, the oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HourlyCalls {
    pub server: String,
    pub all: [u32; 24],
    /// Those that the server failed, or did not answer in time.
    pub failed: [u32; 24],
}

pub struct CallLog(Connection);

impl CallLog {
    pub fn beside(database: &Path) -> Result<Self> {
        let path = database.with_added_extension("calls");
        let cannot_open = |cause: &dyn ToString| StoreError::Open { path: path.clone(), cause: cause.to_string() };
        create_if_missing(&path).map_err(|error| cannot_open(&error))?;
        let connection = Connection::open(&path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256;")
            .map_err(|error| cannot_open(&error))?;
        if migrations::version(&connection)? > migrations::CALL_LOG.len() {
            return Err(StoreError::Newer(path));
        }
        migrations::apply(&connection, migrations::CALL_LOG).map_err(|error| cannot_open(&error))?;
        teach_turkish(&connection)?;
        Ok(Self(connection))
    }

    pub fn stop_when_cancelled(&mut self, progress: Arc<Progress>) -> Result<()> {
        stop_when_cancelled(&mut self.0, progress)
    }

    fn tx(&self) -> Result<Tx<'_>> {
        Ok(Tx(self.0.unchecked_transaction()?))
    }

    /// Also drops the rows that are too old, or too many.
    pub fn append(&self, calls: impl Iterator<Item = LoggedCall>) -> Result<()> {
        let tx = self.tx()?;
        for LoggedCall { at, user, identity, server, tool, decision, reason, duration, outcome, tried_by } in calls {
            let micros = i64::try_from(duration.as_micros()).unwrap_or(i64::MAX);
            tx.run(
                "INSERT INTO calls (at, user, server, tool, decision, reason, micros, outcome, identity, tried_by) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
                params![at.as_millisecond(), user, server, tool, decision.word(), reason, micros, outcome.word(), identity.map(|identity| identity.0), tried_by],
            )?;
        }
        tx.run("DELETE FROM calls WHERE at < ?1", [Timestamp::now().as_millisecond() - KEPT_FOR.as_secs() * 1000])?;
        tx.run("DELETE FROM calls WHERE id <= (SELECT max(id) FROM calls) - ?1", [MOST_CALLS])?;
        tx.commit()
    }

    pub fn calls(
        &self,
        scope: &CallScope,
        search: &Search<CallColumn>,
        rows: &Range<usize>,
    ) -> Result<Page<LoggedCall>> {
        let selected = "at, user, server, tool, decision, reason, micros, outcome, identity, tried_by";
        self.tx()?.page(selected, scope.condition()?, search, rows, read_call)
    }

    pub fn count(&self, scope: &CallScope, search: &Search<CallColumn>) -> Result<usize> {
        self.tx()?.count(scope.condition()?, search)
    }

    /// The assistants' calls in the 24 hours from `first_hour` on. The busiest server comes first.
    pub fn hourly(&self, first_hour: Timestamp) -> Result<Vec<HourlyCalls>> {
        let sql = "SELECT server, min((at - ?1) / 3600000, 23), outcome IN ('error', 'timeout', 'failed') FROM calls
            WHERE at >= ?1 AND server <> '' AND tool <> '' AND tried_by IS NULL";
        let mut servers = BTreeMap::<String, HourlyCalls>::new();
        self.tx()?.each(sql, [first_hour.as_millisecond()], |row| {
            let (calls, hour) = (servers.entry(row.get(0)?).or_default(), usize::from(row.get::<_, u8>(1)?));
            calls.all[hour] += 1;
            calls.failed[hour] += row.get::<_, u32>(2)?;
            Ok(())
        })?;
        let mut servers: Vec<_> = servers.into_iter().map(|(server, calls)| HourlyCalls { server, ..calls }).collect();
        servers.sort_by_key(|calls| Reverse(calls.all.iter().sum::<u32>()));
        Ok(servers)
    }
}

fn read_call(row: &rusqlite::Row<'_>) -> rusqlite::Result<LoggedCall> {
    Ok(LoggedCall {
        at: Timestamp::from_millisecond(row.get(0)?).map_err(|error| invalid(0, error))?,
        user: row.get(1)?,
        identity: row.get::<_, Option<i64>>(8)?.map(Identity),
        server: row.get(2)?,
        tool: row.get(3)?,
        decision: word(row, 4)?,
        reason: row.get(5)?,
        duration: Duration::from_micros(row.get::<_, i64>(6)?.unsigned_abs()),
        outcome: word(row, 7)?,
        tried_by: row.get(9)?,
    })
}
