//! The record of every change.

use rusqlite::params;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::{GroupId, Result, TargetId, TokenId, Tx, UserId, json, parsed, word};
use crate::card::{CardId, Name, WhoKind, Word};

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Card(CardId),
    User(UserId),
    Group(GroupId),
    Target(TargetId),
    Setting,
    /// The accepted tools of a card.
    Tools(CardId),
    Token(TokenId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum SubjectKind {
    #[default]
    Card,
    User,
    Group,
    Target,
    Setting,
    Tools,
    Token,
}

impl Subject {
    pub fn kind(self) -> SubjectKind {
        self.parts().0
    }

    fn parts(self) -> (SubjectKind, Option<i64>) {
        match self {
            Self::Card(CardId(id)) => (SubjectKind::Card, Some(id)),
            Self::User(UserId(id)) => (SubjectKind::User, Some(id)),
            Self::Group(GroupId(id)) => (SubjectKind::Group, Some(id)),
            Self::Target(TargetId(id)) => (SubjectKind::Target, Some(id)),
            Self::Tools(CardId(id)) => (SubjectKind::Tools, Some(id)),
            Self::Token(TokenId(id)) => (SubjectKind::Token, Some(id)),
            Self::Setting => (SubjectKind::Setting, None),
        }
    }
}

pub struct HistoryRow {
    pub number: i64,
    pub at: jiff::Timestamp,
    pub actor: String,
    pub kind: SubjectKind,
    pub subject_id: Option<i64>,
    pub label: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Tx<'_> {
    /// The newest row comes first, here and in the functions below.
    pub fn history(&self, most: usize) -> Result<Vec<HistoryRow>> {
        self.history_where("1 ORDER BY id DESC LIMIT ?1", [i64::try_from(most).unwrap_or(-1)])
    }

    pub fn history_of(&self, kind: SubjectKind, id: i64) -> Result<Vec<HistoryRow>> {
        self.history_where("subject = ?1 AND subject_id = ?2 ORDER BY id DESC", params![kind.word(), id])
    }

    pub fn history_row(&self, number: i64) -> Result<Option<HistoryRow>> {
        Ok(self.history_where("id = ?1", [number])?.pop())
    }

    /// The user or group that had this name when history row `number` was written.
    pub fn id_called_at(&self, kind: WhoKind, name: &str, number: i64) -> Result<Option<i64>> {
        let sql = "SELECT subject_id FROM history WHERE subject = ?1 AND label = ?2 AND id < ?3 AND after IS NOT NULL ORDER BY id DESC";
        self.one(sql, params![kind.word(), name, number], |row| row.get(0))
    }

    /// Every name that anything has had.
    pub fn history_subjects(&self) -> Result<Vec<(SubjectKind, i64, String)>> {
        let sql = "SELECT subject, subject_id, label FROM history WHERE subject_id IS NOT NULL GROUP BY 1, 2, 3 ORDER BY max(id) DESC";
        self.all(sql, [], |row| Ok((word(row, 0)?, row.get(1)?, row.get(2)?)))
    }

    fn history_where(&self, filter: &'static str, params: impl rusqlite::Params) -> Result<Vec<HistoryRow>> {
        self.all(
            &format!("SELECT id, at, actor, subject, subject_id, label, before, after FROM history WHERE {filter}"),
            params,
            |row| {
                let (at, kind) = (parsed(row, 1, str::parse::<jiff::Timestamp>)?, word(row, 3)?);
                Ok(HistoryRow {
                    number: row.get(0)?,
                    at,
                    actor: row.get(2)?,
                    kind,
                    subject_id: row.get(4)?,
                    label: row.get(5)?,
                    before: row.get(6)?,
                    after: row.get(7)?,
                })
            },
        )
    }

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
        let (subject, id) = subject.parts();
        self.run(
            "INSERT INTO history (actor, subject, subject_id, label, before, after) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![actor.as_str(), subject.word(), id, label, before, after],
        )?;
        Ok(true)
    }
}
