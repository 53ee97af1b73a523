//! Taking a backup's content into the open database, inside one of its transactions.

use std::path::Path;

use super::{BACKUP_FOLDER, Result, Store, StoreError, Tx, migrations};

/// A checked, up-to-date copy of a backup, attached as `backup`. The backup itself is only read.
pub struct AttachedBackup<'a> {
    store: &'a Store,
    _folder: tempfile::TempDir,
    /// This database grew out of it, so an id means the same in both. Otherwise only names do.
    pub is_ancestor: bool,
    pub last_change: Option<jiff::Timestamp>,
}

impl Drop for AttachedBackup<'_> {
    fn drop(&mut self) {
        _ = self.store.connection.execute_batch("DETACH backup");
    }
}

impl Store {
    pub fn attach(&self, backup: &Path) -> Result<AttachedBackup<'_>> {
        let cannot_open = |cause: String| StoreError::Open { path: backup.to_owned(), cause };
        let folder = tempfile::tempdir().map_err(|error| cannot_open(error.to_string()))?;
        let path = folder.path().join("backup.db");
        let prepare = || {
            // Not `fs::copy`, which would carry over a read-only mode.
            let copied = std::fs::File::open(backup).and_then(|mut from| {
                std::io::copy(
                    &mut from,
                    &mut crate::machine::open_private(&path, std::fs::File::options().create(true))?,
                )
            });
            copied.map_err(|error| cannot_open(error.to_string()))?;
            let copy = Self::connect(path.clone())?;
            if copy.schema_version()? == 0 {
                return Err(StoreError::NotOurs(path.clone()));
            }
            copy.check()?;
            copy.apply(migrations::DATABASE)
        };
        prepare().map_err(|error| match error {
            StoreError::NotOurs(_) => StoreError::NotOurs(backup.to_owned()),
            StoreError::Newer(_) => StoreError::Newer(backup.to_owned()),
            StoreError::Damaged(_) => StoreError::DamagedBackup(backup.to_owned()),
            other => other,
        })?;
        self.connection.execute("ATTACH ?1 AS backup", [path.to_string_lossy()])?;
        let mut source = AttachedBackup { store: self, _folder: folder, is_ancestor: false, last_change: None };
        let sql = "SELECT EXISTS (SELECT 1 FROM main.history JOIN backup.history b USING (id, at, actor, label)
                   WHERE b.id = (SELECT max(id) FROM backup.history))";
        source.is_ancestor = self.connection.query_row(sql, [], |row| row.get(0))?;
        let last: Option<String> =
            self.connection.query_row("SELECT max(at) FROM backup.history", [], |row| row.get(0))?;
        source.last_change = last.and_then(|time| time.parse().ok());
        Ok(source)
    }
}

impl Tx<'_> {
    /// What is a fact about this computer, or must never be undone, is first carried over into the copy.
    pub fn take_over(&self, source: &AttachedBackup<'_>) -> Result<()> {
        self.0.execute_batch("PRAGMA defer_foreign_keys = ON")?;
        let shares_people = self.one("SELECT 1 FROM main.users JOIN backup.users USING (identity)", [], |_| Ok(()))?;
        self.0.execute_batch(&match shares_people {
            _ if source.is_ancestor => keep_files("id", "id") + KEEP_OWN_PAST,
            Some(()) => keep_files("key", "identity"),
            None => keep_files("key", "key"),
        })?;
        self.0.execute_batch(KEEP_ALWAYS)?;
        self.run(
            "INSERT OR REPLACE INTO backup.settings SELECT * FROM main.settings WHERE name IN ('id', 'window', ?1)",
            [BACKUP_FOLDER],
        )?;
        let tables: Vec<String> = self.all(
            "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
            [],
            |row| row.get(0),
        )?;
        let emptied = tables.iter().map(|table| format!("DELETE FROM main.{table};"));
        let filled = tables.iter().map(|table| format!("INSERT INTO main.{table} SELECT * FROM backup.{table};"));
        self.0.execute_batch(&emptied.chain(filled).collect::<String>())?;
        Ok(self.0.execute_batch(KEEP_IDS_UNUSED)?)
    }
}

/// The exported files, and what was written to them, as they are now. Cards are the same by the column `by`, and users by `users_by`.
/// An entry whose card the backup lacks gets an id that no card has, and so leaves its file.
fn keep_files(by: &str, users_by: &str) -> String {
    let card = format!(
        "(SELECT new.id FROM backup.cards new JOIN main.cards old USING ({by}) WHERE old.id = card_id AND new.project = old.project)"
    );
    let target = "(SELECT new.id FROM backup.targets new JOIN main.targets old USING (path) WHERE old.id = target_id)";
    format!(
        "DELETE FROM backup.last_writes;
         DELETE FROM backup.targets WHERE '{by}' = 'id' OR path IN (SELECT path FROM main.targets);
         INSERT INTO backup.targets
            SELECT iif('{by}' = 'id', id, NULL), path, client, scope, project, audience, login,
                (SELECT new.id FROM backup.users new JOIN main.users old USING ({users_by}) WHERE old.id = user_id),
                route, all_cards, launcher, keyring, stale FROM main.targets;
         INSERT INTO backup.target_cards SELECT {target}, {card} AS card FROM main.target_cards WHERE card IS NOT NULL;
         INSERT INTO backup.target_entries
            SELECT {target}, coalesce({card}, -1000000000 - rowid), pending, name, position, entry, withdrawn FROM main.target_entries;"
    )
}

/// History stays whole, tokens stay as they are now, and so does who is who in the directory.
const KEEP_OWN_PAST: &str = "
    INSERT OR IGNORE INTO backup.history SELECT * FROM main.history;
    UPDATE backup.synced_users AS old SET guid = now.guid FROM main.synced_users now WHERE now.user_id = old.user_id AND old.guid IS NULL;
    UPDATE backup.synced_groups AS old SET guid = now.guid FROM main.synced_groups now WHERE now.group_id = old.group_id AND old.guid IS NULL;
    DELETE FROM backup.tokens;
    INSERT INTO backup.tokens SELECT * FROM main.tokens WHERE user_id IN (SELECT id FROM backup.users);";

/// A revoked token stays revoked, and a card that is open in some window must not look unchanged to it.
const KEEP_ALWAYS: &str = "
    UPDATE backup.tokens SET revoked = 1 WHERE digest IN (SELECT digest FROM main.tokens WHERE revoked);
    UPDATE backup.cards SET revision = revision + (SELECT coalesce(max(revision), 0) FROM main.cards);
    UPDATE backup.card_sources SET revision = revision + (SELECT coalesce(max(revision), 0) FROM main.cards);";

/// History names deleted things by their ids.
const KEEP_IDS_UNUSED: &str = "
    INSERT INTO main.sqlite_sequence SELECT name, 0 FROM backup.sqlite_sequence WHERE name NOT IN (SELECT name FROM main.sqlite_sequence);
    UPDATE main.sqlite_sequence AS own SET seq = other.seq FROM backup.sqlite_sequence other WHERE other.name = own.name AND other.seq > own.seq;";
