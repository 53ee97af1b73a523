//! Bringing a database's schema up to date. Its version is the number of steps that it has had.

use rusqlite::{Connection, Transaction, TransactionBehavior};

pub(super) const DATABASE: &[&str] = &[
    include_str!("../../migrations/0001_initial.sql"),
    include_str!("../../migrations/0002_identities.sql"),
    include_str!("../../migrations/0003_outdated_keys.sql"),
];
pub(super) const CALL_LOG: &[&str] = &[
    include_str!("../../migrations/calls/0001_initial.sql"),
    include_str!("../../migrations/calls/0002_identities.sql"),
    include_str!("../../migrations/calls/0003_trials.sql"),
];

pub(super) fn version(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map(|version| version as usize)
}

/// Applies all the missing steps, or none.
pub(super) fn apply(connection: &Connection, steps: &[&str]) -> rusqlite::Result<()> {
    if version(connection)? >= steps.len() {
        return Ok(());
    }
    let tx = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    // Another process may have done it while this one waited for the lock.
    for (step, number) in steps.iter().zip(1_u32..).skip(version(&tx)?) {
        tx.execute_batch(step)?;
        tx.pragma_update(None, "user_version", number)?;
    }
    tx.commit()
}
