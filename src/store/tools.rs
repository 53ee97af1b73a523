//! What a card's server offered when it was last tested, and the commands that nobody has yet agreed to run.

use std::collections::HashSet;

use rusqlite::params;

use super::{Result, Tx, json, parsed};
use crate::card::CardId;
use crate::card::tools::{Accepted, Tool};

impl Tx<'_> {
    /// `None` before the first test.
    pub fn tools(&self, card: CardId) -> Result<Option<Vec<Tool>>> {
        self.one("SELECT tools FROM card_tools WHERE card_id = ?1", [card.0], |row| {
            parsed(row, 0, |json| serde_json::from_str(json))
        })
    }

    pub fn put_tools(&self, card: CardId, tools: &[Tool]) -> Result<()> {
        self.run("INSERT OR REPLACE INTO card_tools (card_id, tools) VALUES (?1, ?2)", params![card.0, json(&tools)?])
    }

    pub fn put_accepted(&self, card: CardId, accepted: &Accepted) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO card_pins (card_id, digests) VALUES (?1, ?2)",
            params![card.0, json(accepted)?],
        )
    }

    pub fn is_unvetted(&self, command: &str) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM unvetted_commands WHERE command = ?1", [command], |_| Ok(()))?.is_some())
    }

    /// Those that the gateway does not start.
    pub fn held_commands(&self) -> Result<HashSet<String>> {
        Ok(self.all("SELECT command FROM unvetted_commands WHERE held", [], |row| row.get(0))?.into_iter().collect())
    }

    pub fn put_unvetted(&self, command: &str, is_held: bool) -> Result<()> {
        self.run("INSERT OR REPLACE INTO unvetted_commands (command, held) VALUES (?1, ?2)", params![command, is_held])
    }

    /// Lets the gateway start it. Says whether it was held.
    pub fn release_command(&self, command: &str) -> Result<bool> {
        let sql = "UPDATE unvetted_commands SET held = 0 WHERE command = ?1 AND held RETURNING 1";
        Ok(self.one(sql, [command], |_| Ok(()))?.is_some())
    }

    pub fn vet_command(&self, command: &str) -> Result<()> {
        self.run("DELETE FROM unvetted_commands WHERE command = ?1", [command])
    }
}
