//! Named settings.

use super::{Result, Tx};

impl Tx<'_> {
    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        self.one("SELECT value FROM settings WHERE name = ?1", [name], |row| row.get(0))
    }

    pub fn put_setting(&self, name: &str, value: &str) -> Result<()> {
        self.run("INSERT OR REPLACE INTO settings (name, value) VALUES (?1, ?2)", [name, value])
    }
}
