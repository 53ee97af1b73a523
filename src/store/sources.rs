//! Where imported cards and synced people came from.

use std::collections::{HashMap, HashSet};

use rusqlite::params;

use super::{Result, Tx, UserId, Version, parsed};
use crate::card::{Name, Who, WhoKind};

/// A user or a group, with the directory's id for it where a sync has seen one.
pub struct DirectoryEntry {
    pub id: i64,
    pub name: Name,
    pub guid: Option<String>,
}

/// As the directory last had them.
pub struct SyncedUser {
    pub active: bool,
    pub guid: Option<String>,
}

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

    /// Every user or every group, synced or not.
    pub fn directory_entries(&self, kind: WhoKind) -> Result<Vec<DirectoryEntry>> {
        let sql = match kind {
            WhoKind::User => "SELECT id, name, guid FROM users LEFT JOIN synced_users ON user_id = id ORDER BY id",
            WhoKind::Group => "SELECT id, name, guid FROM groups LEFT JOIN synced_groups ON group_id = id ORDER BY id",
        };
        self.all(sql, [], |row| {
            let name = parsed(row, 1, |name| Who::new(kind, name))?.name;
            Ok(DirectoryEntry { id: row.get(0)?, name, guid: row.get(2)? })
        })
    }

    /// Lets another take the name. This one must be given a new name in the same transaction.
    pub fn free_name(&self, kind: WhoKind, id: i64) -> Result<()> {
        // No name holds an equals sign.
        match kind {
            WhoKind::User => self.run("UPDATE users SET key = '=' || id WHERE id = ?1", [id]),
            WhoKind::Group => self.run("UPDATE groups SET key = '=' || id WHERE id = ?1", [id]),
        }
    }

    pub fn synced_users(&self) -> Result<HashMap<UserId, SyncedUser>> {
        let read =
            |row: &rusqlite::Row<'_>| Ok((UserId(row.get(0)?), SyncedUser { active: row.get(1)?, guid: row.get(2)? }));
        Ok(self.all("SELECT user_id, active, guid FROM synced_users", [], read)?.into_iter().collect())
    }

    /// Without a `guid`, one that is known stays.
    pub fn put_synced_user(&self, id: UserId, active: bool, guid: Option<&str>) -> Result<()> {
        let sql = "INSERT INTO synced_users (user_id, active, guid) VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET active = ?2, guid = coalesce(?3, guid)";
        self.run(sql, params![id.0, active, guid])
    }

    /// After this, enabling their account in the directory does not make them active.
    pub fn keep_inactive(&self, id: UserId) -> Result<()> {
        self.run("UPDATE synced_users SET active = 1 WHERE user_id = ?1", [id.0])
    }

    pub fn forget_guids(&self) -> Result<()> {
        self.run("UPDATE synced_users SET guid = NULL", [])?;
        self.run("UPDATE synced_groups SET guid = NULL", [])
    }

    pub fn synced_groups(&self) -> Result<HashSet<Name>> {
        let sql = "SELECT name FROM groups JOIN synced_groups ON group_id = id";
        Ok(self.all(sql, [], |row| parsed(row, 0, Name::group))?.into_iter().collect())
    }

    pub fn put_synced_group(&self, name: &Name, guid: Option<&str>) -> Result<()> {
        let sql = "INSERT INTO synced_groups (group_id, guid) SELECT id, ?2 FROM groups WHERE key = ?1
            ON CONFLICT DO UPDATE SET guid = ?2 WHERE ?2 IS NOT NULL AND guid IS NOT ?2";
        self.run(sql, params![name.key(), guid])
    }
}
