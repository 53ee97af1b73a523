//! The record of every change.

use rusqlite::params;
use serde::Serialize;

use super::{GroupId, Result, TargetId, Tx, UserId, json};
use crate::card::{CardId, Name};

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Card(CardId),
    User(UserId),
    Group(GroupId),
    Target(TargetId),
    Setting,
}

impl Tx<'_> {
    /// Adds a history row unless nothing changed, and says whether something did.
    pub fn record<T: Serialize>(
        &self,
        actor: &Name,
        subject: Subject,
        label: &str,
        before: Option<&T>,
        after: Option<&T>,
    ) -> Result<bool> {
        // Compared as text, since names that differ only in case are equal.
        let (before, after) = (before.map(json).transpose()?, after.map(json).transpose()?);
        if before == after {
            return Ok(false);
        }
        let (subject, id) = match subject {
            Subject::Card(CardId(id)) => ("card", Some(id)),
            Subject::User(UserId(id)) => ("user", Some(id)),
            Subject::Group(GroupId(id)) => ("group", Some(id)),
            Subject::Target(TargetId(id)) => ("target", Some(id)),
            Subject::Setting => ("setting", None),
        };
        self.run(
            "INSERT INTO history (actor, subject, subject_id, label, before, after) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![actor.as_str(), subject, id, label, before, after],
        )?;
        Ok(true)
    }
}
