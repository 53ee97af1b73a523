//! Named settings.

use super::{Result, Tx};
use crate::card::{ToolUse, Word};

pub const TOOL_USE: &str = "tool-use";

impl Tx<'_> {
    /// A value that cannot be read is taken as the stricter one.
    pub fn tool_use(&self) -> Result<ToolUse> {
        Ok(self.setting(TOOL_USE)?.map(|word| ToolUse::from_word(&word).unwrap_or(ToolUse::Ask)).unwrap_or_default())
    }

    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        self.one("SELECT value FROM settings WHERE name = ?1", [name], |row| row.get(0))
    }

    pub fn put_setting(&self, name: &str, value: &str) -> Result<()> {
        self.run("INSERT OR REPLACE INTO settings (name, value) VALUES (?1, ?2)", [name, value])
    }
}
