//! What a card's server offered when it was last tested, and the commands that nobody has yet agreed to run.

use rusqlite::params;

use super::{Result, Tx, json, parsed};
use crate::card::CardId;
use crate::card::tools::{Pins, Tool};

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

    pub fn put_pins(&self, card: CardId, pins: &Pins) -> Result<()> {
        self.run("INSERT OR REPLACE INTO card_pins (card_id, digests) VALUES (?1, ?2)", params![card.0, json(&**pins)?])
    }

    pub fn is_unvetted(&self, command: &str) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM unvetted_commands WHERE command = ?1", [command], |_| Ok(()))?.is_some())
    }

    pub fn set_unvetted(&self, command: &str, unvetted: bool) -> Result<()> {
        let sql = if unvetted {
            "INSERT OR IGNORE INTO unvetted_commands (command) VALUES (?1)"
        } else {
            "DELETE FROM unvetted_commands WHERE command = ?1"
        };
        self.run(sql, [command])
    }
}
