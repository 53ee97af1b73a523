//! The gateway's call log. It is a database of its own, so that writing it never holds up a change, nor looks like one.

use std::path::Path;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::{BUSY_TIMEOUT, Identity, Result, StoreError, Tx, create_if_missing, invalid, migrations, word};
use crate::access::Decision;
use crate::card::Word;
use crate::card::text::fold;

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
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallFilter {
    pub user: Option<String>,
    pub server: Option<String>,
    pub tool: Option<String>,
    pub outcome: Option<CallOutcome>,
    pub since: Option<Timestamp>,
}

/// Where a reading of the log ended.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CallPosition {
    millisecond: i64,
    id: i64,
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
        Ok(Self(connection))
    }

    fn tx(&self) -> Result<Tx<'_>> {
        Ok(Tx(self.0.unchecked_transaction()?))
    }

    /// Also drops the rows that are too old, or too many.
    pub fn append(&self, calls: impl Iterator<Item = LoggedCall>) -> Result<()> {
        let tx = self.tx()?;
        for LoggedCall { at, user, identity, server, tool, decision, reason, duration, outcome } in calls {
            let micros = i64::try_from(duration.as_micros()).unwrap_or(i64::MAX);
            tx.run(
                "INSERT INTO calls (at, user, server, tool, decision, reason, micros, outcome, identity) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
                params![at.as_millisecond(), user, server, tool, decision.word(), reason, micros, outcome.word(), identity.map(|identity| identity.0)],
            )?;
        }
        tx.run("DELETE FROM calls WHERE at < ?1", [Timestamp::now().as_millisecond() - KEPT_FOR.as_secs() * 1000])?;
        tx.run("DELETE FROM calls WHERE id <= (SELECT max(id) FROM calls) - ?1", [MOST_CALLS])?;
        tx.commit()
    }

    /// The newest `most` calls before `older_than`, and where to go on unless those were the last.
    /// `person` is who has the filter's login now, if anyone does.
    pub fn calls(
        &self,
        filter: &CallFilter,
        person: Option<Identity>,
        older_than: Option<CallPosition>,
        most: usize,
    ) -> Result<(Vec<LoggedCall>, Option<CallPosition>)> {
        let tx = self.tx()?;
        let mut statement = tx.0.prepare(
            "SELECT at, user, server, tool, decision, reason, micros, outcome, identity, id FROM calls
             WHERE at >= ?1 AND (?2 IS NULL OR server = ?2 COLLATE NOCASE) AND (?3 IS NULL OR tool = ?3) AND (?4 IS NULL OR outcome = ?4)
                AND (at, id) < (?5, ?6)
             ORDER BY at DESC, id DESC",
        )?;
        let since = filter.since.map_or(0, Timestamp::as_millisecond);
        let mut position = older_than.unwrap_or(CallPosition { millisecond: i64::MAX, id: i64::MAX });
        let outcome = filter.outcome.map(CallOutcome::word);
        let mut rows =
            statement.query(params![since, filter.server, filter.tool, outcome, position.millisecond, position.id])?;
        // SQLite's own case folding knows no Turkish letters.
        let user = filter.user.as_deref().map(fold);
        let mut calls = Vec::new();
        while let Some(row) = rows.next()? {
            if calls.len() == most {
                return Ok((calls, Some(position)));
            }
            position = CallPosition { millisecond: row.get(0)?, id: row.get(9)? };
            let call = read_call(row)?;
            let is_asked = match (person, call.identity) {
                (Some(person), Some(caller)) => person == caller,
                _ => user.as_ref().is_none_or(|user| fold(&call.user) == *user),
            };
            if is_asked {
                calls.push(call);
            }
        }
        Ok((calls, None))
    }

    /// Each server with its calls in each of the last `HOURS` hours, the oldest first. The busiest server comes first.
    pub fn hourly<const HOURS: usize>(&self) -> Result<Vec<(String, [u32; HOURS])>> {
        let sql = "SELECT server, (?1 - at) / 3600000, count(*) FROM calls WHERE at > ?1 - ?2 * 3600000 AND server <> '' AND tool <> '' GROUP BY 1, 2";
        let mut servers = std::collections::BTreeMap::<String, [u32; HOURS]>::new();
        self.tx()?.each(sql, [Timestamp::now().as_millisecond(), HOURS as i64], |row| {
            let ago = row.get::<_, i64>(1)?.clamp(0, HOURS as i64 - 1) as usize;
            servers.entry(row.get(0)?).or_insert([0; HOURS])[HOURS - 1 - ago] += row.get::<_, u32>(2)?;
            Ok(())
        })?;
        let mut servers: Vec<_> = servers.into_iter().collect();
        servers.sort_by_key(|(_, hours)| std::cmp::Reverse(hours.iter().sum::<u32>()));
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
    })
}
