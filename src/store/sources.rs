//! Where imported cards and synced people came from.

use std::collections::{HashMap, HashSet};

use rusqlite::params;

use super::{Result, Tx, UserId, Version, parsed};
use crate::card::Name;

impl Tx<'_> {
    /// Whether this very version of the card came from `source`.
    pub fn is_as_imported(&self, version: Version, source: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM card_sources WHERE card_id = ?1 AND revision = ?2 AND source = ?3";
        Ok(self.one(sql, params![version.id.0, version.revision, source], |_| Ok(()))?.is_some())
    }

    pub fn put_source(&self, version: Version, source: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO card_sources (card_id, revision, source) VALUES (?1, ?2, ?3)";
        self.run(sql, params![version.id.0, version.revision, source])
    }

    /// Each with whether the directory last had them as active.
    pub fn synced_users(&self) -> Result<HashMap<UserId, bool>> {
        let read = |row: &rusqlite::Row<'_>| Ok((UserId(row.get(0)?), row.get(1)?));
        Ok(self.all("SELECT user_id, active FROM synced_users", [], read)?.into_iter().collect())
    }

    pub fn put_synced_user(&self, id: UserId, active: bool) -> Result<()> {
        self.run("INSERT OR REPLACE INTO synced_users (user_id, active) VALUES (?1, ?2)", params![id.0, active])
    }

    pub fn synced_groups(&self) -> Result<HashSet<Name>> {
        let sql = "SELECT name FROM groups JOIN synced_groups ON group_id = id";
        Ok(self.all(sql, [], |row| parsed(row, 0, Name::group))?.into_iter().collect())
    }

    pub fn put_synced_group(&self, name: &Name) -> Result<()> {
        self.run("INSERT OR IGNORE INTO synced_groups (group_id) SELECT id FROM groups WHERE key = ?1", [name.key()])
    }
}
