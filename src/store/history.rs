//! The record of every change.

use std::ops::Range;

use rusqlite::params;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::search::{Column, Condition, Page, Search};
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum HistoryColumn {
    Number,
    Time,
    Actor,
    Kind,
    Label,
    /// `added`, `changed` or `deleted`.
    Action,
    /// All that the subject held before and after.
    Values,
}

impl Column for HistoryColumn {
    const TABLE: &str = "history";
    const USUAL_ORDER: &str = "id DESC";

    fn value(self) -> &'static str {
        match self {
            Self::Number => "CAST(id AS TEXT)",
            Self::Time => "unixepoch(at, 'subsec') * 1000",
            Self::Actor => "actor",
            Self::Kind => "subject",
            Self::Label => "label",
            Self::Action => "iif(before IS NULL, 'added', after IS NULL, 'deleted', 'changed')",
            Self::Values => "concat(before, after)",
        }
    }

    fn order(self) -> &'static str {
        match self {
            Self::Number | Self::Time => "id",
            Self::Actor => "actor COLLATE turkish",
            Self::Label => "label COLLATE turkish",
            Self::Kind | Self::Action | Self::Values => self.value(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum HistoryScope {
    Everything,
    /// Without the rows of exported files and of tokens, which come by the hundred.
    Definitions,
    /// For a group, also who joined and who left it.
    Of(SubjectKind, i64),
}

impl HistoryScope {
    fn condition(self) -> Condition {
        let (kind, id) = match self {
            Self::Everything => return Condition::all(Vec::new()),
            Self::Definitions => return Condition::new("subject NOT IN ('target', 'token')", []),
            Self::Of(kind, id) => (kind, id),
        };
        let own = Condition::new("subject = ? AND subject_id = ?", [kind.word().to_owned().into(), id.into()]);
        if kind != SubjectKind::Group {
            return own;
        }
        // A user's row names their groups as they were called then.
        let moves = "subject = 'user' AND (
            SELECT own.after IS NOT NULL AND instr(concat(history.before, history.after), own.after)
                AND (own.label IN (SELECT value FROM json_each(history.before, '$.groups')))
                    <> (own.label IN (SELECT value FROM json_each(history.after, '$.groups')))
            FROM history own WHERE own.subject = 'group' AND own.subject_id = ? AND own.id < history.id
            ORDER BY own.id DESC LIMIT 1
        )";
        Condition::any(vec![own, Condition::new(moves, [id.into()])])
    }
}

const SELECTED: &str = "id, at, actor, subject, subject_id, label, before, after";

impl Tx<'_> {
    pub fn history(
        &self,
        scope: HistoryScope,
        search: &Search<HistoryColumn>,
        rows: &Range<usize>,
    ) -> Result<Page<HistoryRow>> {
        self.page(SELECTED, scope.condition(), search, rows, read_row)
    }

    pub fn has_history(&self) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM history", [], |_| Ok(()))?.is_some())
    }

    pub fn count_history(&self, scope: HistoryScope, search: &Search<HistoryColumn>) -> Result<usize> {
        self.count(scope.condition(), search)
    }

    /// Each code that a card has had, with the last card that had it. The latest comes first.
    pub fn codes_ever_used(&self) -> Result<Vec<(String, CardId)>> {
        let sql =
            "SELECT label, subject_id, max(id) FROM history WHERE subject = 'card' GROUP BY label ORDER BY 3 DESC";
        self.all(sql, [], |row| Ok((row.get(0)?, CardId(row.get(1)?))))
    }

    /// The newest row comes first.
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
        self.all(&format!("SELECT {SELECTED} FROM history WHERE {filter}"), params, read_row)
    }

    /// Adds a history row unless nothing changed, and gives its number.
    pub fn record<T: Serialize>(
        &self,
        actor: &Name,
        subject: Subject,
        label: &str,
        before: Option<&T>,
        after: Option<&T>,
    ) -> Result<Option<i64>> {
        // Compared as text, since names that differ only in case are equal.
        let (before, after) = (before.map(json).transpose()?, after.map(json).transpose()?);
        if before == after {
            return Ok(None);
        }
        let (subject, id) = subject.parts();
        self.run(
            "INSERT INTO history (actor, subject, subject_id, label, before, after) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![actor.as_str(), subject.word(), id, label, before, after],
        )?;
        Ok(Some(self.0.last_insert_rowid()))
    }
}

fn read_row(row: &rusqlite::Row<'_>) -> rusqlite::Result<HistoryRow> {
    Ok(HistoryRow {
        number: row.get(0)?,
        at: parsed(row, 1, str::parse::<jiff::Timestamp>)?,
        actor: row.get(2)?,
        kind: word(row, 3)?,
        subject_id: row.get(4)?,
        label: row.get(5)?,
        before: row.get(6)?,
        after: row.get(7)?,
    })
}
