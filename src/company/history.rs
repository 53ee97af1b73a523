//! Who changed what, and when.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{IntoStaticStr, VariantArray};

use super::cards::find_card;
use super::{Company, Request, Result};
use crate::card::text::{fold, join};
use crate::card::{Code, Draft, Field, FieldValue, Routing, Scope, ToolUse, User, Word};
use crate::store::{HistoryColumn, HistoryRow, HistoryScope, Page, Search, SubjectKind, Tx};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Names this version in `restore`.
    pub number: i64,
    pub at: jiff::Timestamp,
    pub actor: String,
    pub kind: SubjectKind,
    pub label: String,
    pub action: EventAction,
    pub changes: Vec<FieldChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum EventAction {
    Added,
    Changed,
    Deleted,
}

/// A value is `None` where it is empty, or where the card, user or group did not exist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldChange {
    pub field: Field,
    pub before: Option<FieldValue>,
    pub after: Option<FieldValue>,
}

/// Unless the search has an order, the newest comes first.
#[derive(Serialize, Deserialize)]
pub struct ListHistory {
    pub scope: HistoryScope,
    pub search: Search<HistoryColumn>,
    pub rows: Range<usize>,
}

impl ListHistory {
    pub fn newest(scope: HistoryScope, most: usize) -> Self {
        Self { scope, search: Search::default(), rows: 0..most }
    }
}

impl Request for ListHistory {
    type Reply = Page<Event>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        Ok(company.store.read()?.history(self.scope, &self.search, &self.rows)?.map(Event::from))
    }
}

#[derive(Serialize, Deserialize)]
pub struct CountHistory {
    pub scope: HistoryScope,
    pub search: Search<HistoryColumn>,
}

impl Request for CountHistory {
    type Reply = usize;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        Ok(company.store.read()?.count_history(self.scope, &self.search)?)
    }
}

/// The card, user or group of that name, also one that was deleted or renamed.
#[derive(Serialize, Deserialize)]
pub struct FindHistory {
    pub name: String,
    pub project: PathBuf,
}

impl Request for FindHistory {
    type Reply = HistoryScope;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let (kind, id) = subject_called(&company.store.read()?, &self.name, &self.project, SubjectKind::ALL)?;
        Ok(HistoryScope::Of(kind, id))
    }
}

impl From<HistoryRow> for Event {
    fn from(HistoryRow { number, at, actor, kind, label, before, after, subject_id: _ }: HistoryRow) -> Self {
        let action = match (&before, &after) {
            (None, _) => EventAction::Added,
            (_, None) => EventAction::Deleted,
            _ => EventAction::Changed,
        };
        let [before, after] = [before, after].map(|json| json.map(|json| fields(kind, &json)).unwrap_or_default());
        let value_in = |fields: &[(Field, FieldValue)], field: Field| {
            fields.iter().find(|(own, value)| *own == field && !value.is_empty()).map(|(_, value)| value.clone())
        };
        let mut changes = Vec::new();
        for &(field, _) in if action == EventAction::Deleted { &before } else { &after } {
            let change = FieldChange { field, before: value_in(&before, field), after: value_in(&after, field) };
            if change.before != change.after {
                changes.push(change);
            }
        }
        Self { number, at, actor, kind, label, action, changes }
    }
}

/// A stored state, field by field. One that cannot be read has none.
fn fields(kind: SubjectKind, json: &str) -> Vec<(Field, FieldValue)> {
    let state: Value = serde_json::from_str(json).unwrap_or_default();
    let text = |value: &Value| FieldValue::Text(value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    match kind {
        SubjectKind::Card => Draft::deserialize(state).map(|draft| draft.fields()).unwrap_or_default(),
        SubjectKind::User => {
            let Ok(User { name, full_name, groups, active }) = User::deserialize(state) else { return Vec::new() };
            vec![
                (Field::Login, FieldValue::Text(name.to_string())),
                (Field::FullName, FieldValue::Text(full_name)),
                (Field::Active, FieldValue::Flag(active)),
                (Field::Groups, FieldValue::Text(join(groups, ", "))),
            ]
        }
        SubjectKind::Group => vec![(Field::GroupName, text(&state))],
        SubjectKind::Tools => vec![(Field::AcceptedTools, text(&state))],
        SubjectKind::Token => {
            let day = state.as_str().and_then(|day| day.parse().ok());
            vec![(Field::ValidUntil, day.map_or_else(|| text(&state), FieldValue::Date))]
        }
        SubjectKind::Setting => {
            vec![(Field::Value, ToolUse::deserialize(&state).map_or_else(|_| text(&state), FieldValue::ToolUse))]
        }
        SubjectKind::Target => {
            let routing = Routing::deserialize(&state["routing"]).unwrap_or_default();
            let scope = Scope::deserialize(&state["scope"]).unwrap_or_default();
            vec![(Field::Scope, FieldValue::Scope(scope)), (Field::Route, FieldValue::Routing(routing))]
        }
    }
}

pub(super) fn subject_called(
    tx: &Tx<'_>,
    name: &str,
    project: &Path,
    kinds: &[SubjectKind],
) -> Result<(SubjectKind, i64)> {
    let missing = match find_card(tx, name, project) {
        Ok(stored) => return Ok((SubjectKind::Card, stored.id.0)),
        Err(error) => error,
    };
    let key = |name: &str| Code::key_of(&fold(name));
    let subjects = tx.history_subjects()?;
    let called = |kind: &SubjectKind| {
        subjects.iter().find(|(own, _, label)| own == kind && key(label) == key(name)).map(|(kind, id, _)| (*kind, *id))
    };
    kinds.iter().find_map(called).ok_or(missing)
}
