//! Who changed what and when, and bringing a card back to an earlier version.

use std::path::Path;

use serde_json::Value;
use tr::tr;

use super::cards::{check, find_card, put_card};
use super::{Desk, Error, Mode, Outcome, Result, StoredCard};
use crate::card::text::{join, yes_no};
use crate::card::{CardId, Code, Connection, Draft, Effect, Field, Part, RowDraft, User, Who, WhoKind, Word};
use crate::store::{HistoryRow, Routing, SubjectKind, Tx};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Names this version in `restore`.
    pub number: i64,
    pub at: jiff::Timestamp,
    pub actor: String,
    pub kind: SubjectKind,
    pub label: String,
    pub deed: Deed,
    /// Each field's label, with its value before and after.
    pub changes: Vec<[String; 3]>,
}

crate::card::words! {
    Deed { Added = "added", Changed = "changed", Deleted = "deleted" }
}

pub fn local_time(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

impl Event {
    /// One that is not in the history.
    pub(super) fn between(kind: SubjectKind, label: &str, before: Option<&Value>, after: Option<&Value>) -> Self {
        let [before, after] = [before, after].map(|state| state.map(Value::to_string));
        let (at, label) = (jiff::Timestamp::now(), label.to_owned());
        HistoryRow { number: 0, at, actor: String::new(), kind, subject_id: None, label, before, after }.into()
    }

    pub fn heading(&self) -> String {
        format!("{} {}: {}", self.kind_label(), self.label, self.deed_label())
    }

    /// On one line, with the fields of a change.
    pub fn summary(&self) -> String {
        let fields = if self.deed == Deed::Changed { self.lines() } else { Vec::new() };
        join([self.heading()].into_iter().chain(fields), "; ")
    }

    pub fn kind_label(&self) -> String {
        match self.kind {
            SubjectKind::Card => tr!("Card"),
            SubjectKind::User => tr!("User"),
            SubjectKind::Group => tr!("Group"),
            SubjectKind::Target => tr!("File"),
            SubjectKind::Setting => tr!("Setting"),
            SubjectKind::Tools => tr!("Tools"),
            SubjectKind::Token => tr!("Token"),
        }
    }

    pub fn deed_label(&self) -> String {
        match self.deed {
            Deed::Added => tr!("added"),
            Deed::Changed => tr!("changed"),
            Deed::Deleted => tr!("deleted"),
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let shown = |value: &str| if value.is_empty() { tr!("(empty)") } else { value.to_owned() };
        let line = |[field, before, after]: &[String; 3]| match self.deed {
            Deed::Changed => format!("{field}: {} → {}", shown(before), shown(after)),
            Deed::Added | Deed::Deleted => format!("{field}: {before}{after}"),
        };
        self.changes.iter().map(line).collect()
    }
}

/// A stored state, field by field.
fn fields(kind: SubjectKind, json: &str) -> Vec<(String, String)> {
    let labelled =
        |fields: Vec<(Field, String)>| fields.into_iter().map(|(field, value)| (field.label(), value)).collect();
    let value: Value = serde_json::from_str(json).unwrap_or_default();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match kind {
        SubjectKind::Card => {
            serde_json::from_value::<Draft>(value).map(|draft| labelled(draft.fields())).unwrap_or_default()
        }
        SubjectKind::User => {
            serde_json::from_value::<User>(value).map_or(Vec::new(), |User { name, full_name, groups, active }| {
                let own: Vec<_> = labelled(vec![
                    (Field::Login, name.to_string()),
                    (Field::FullName, full_name),
                    (Field::Active, yes_no(active)),
                ]);
                own.into_iter().chain([(tr!("Groups"), join(groups, ", "))]).collect()
            })
        }
        SubjectKind::Group => vec![(Field::GroupName.label(), text(&value))],
        SubjectKind::Tools => vec![(tr!("Accepted tools"), text(&value))],
        SubjectKind::Token => vec![(tr!("Valid until"), text(&value))],
        SubjectKind::Setting => vec![(tr!("Value"), text(&value))],
        SubjectKind::Target => {
            let route = match serde_json::from_value(value["routing"].clone()).unwrap_or_default() {
                Routing::Auto => tr!("Through the guard where needed"),
                Routing::Direct => tr!("For a machine without mcpdesk"),
                Routing::Via(gateway) => gateway,
            };
            vec![(tr!("Scope"), text(&value["scope"])), (tr!("Route"), route)]
        }
    }
}

impl From<HistoryRow> for Event {
    fn from(HistoryRow { number, at, actor, kind, label, before, after, .. }: HistoryRow) -> Self {
        let [before, after] = [before, after].map(|json| json.map(|json| fields(kind, &json)));
        let deed = match (&before, &after) {
            (None, _) => Deed::Added,
            (_, None) => Deed::Deleted,
            _ => Deed::Changed,
        };
        let value = |side: &Option<Vec<(String, String)>>, at: usize| {
            side.as_ref().and_then(|fields| Some(fields.get(at)?.1.clone())).unwrap_or_default()
        };
        let labels = after.as_ref().or(before.as_ref()).into_iter().flatten().enumerate();
        let changes = labels
            .map(|(at, (field, _))| [field.clone(), value(&before, at), value(&after, at)])
            .filter(|[_, old, new]| old != new)
            .collect();
        Self { number, at, actor, kind, label, deed, changes }
    }
}

impl Desk {
    /// The newest first.
    pub fn history(&self, card: Option<CardId>, most: usize) -> Result<Vec<Event>> {
        let tx = self.store.read()?;
        let rows = card.map_or_else(|| tx.history(most), |card| tx.history_of(SubjectKind::Card, card.0))?;
        Ok(rows.into_iter().take(most).map(Event::from).collect())
    }

    /// Of the card, user or group of that name, also one that was deleted or renamed.
    pub fn history_of(&self, name: &str, project: &Path) -> Result<Vec<Event>> {
        let tx = self.store.read()?;
        let (kind, id) = subject_called(&tx, name, project, SubjectKind::ALL)?;
        Ok(tx.history_of(kind, id)?.into_iter().map(Event::from).collect())
    }

    /// The version that `restore CODE` means: the `chosen` one, or else a deleted card's last, or a living card's one before this.
    pub fn version_of(&self, code: &str, chosen: Option<i64>, project: &Path) -> Result<i64> {
        let tx = self.store.read()?;
        let (kind, id) = subject_called(&tx, code, project, &[SubjectKind::Card])?;
        let mut numbers = tx.history_of(kind, id)?.into_iter().map(|row| row.number);
        match chosen {
            Some(chosen) => numbers.find(|number| *number == chosen).ok_or(Error::NoSuchVersion(chosen)),
            None => numbers.nth(1).ok_or_else(|| Error::NoEarlierVersion(code.to_owned())),
        }
    }

    /// The card as that change left it or, for a deletion, as it found it. Restoring is itself history.
    pub fn restore(&self, number: i64, mode: Mode) -> Result<Outcome<RestoredCard>> {
        self.change(mode, |change| {
            let row = change.tx.history_row(number)?.filter(|row| row.kind == SubjectKind::Card);
            let version = row.and_then(|row| {
                Some((CardId(row.subject_id?), serde_json::from_str::<Draft>(&row.after.or(row.before)?).ok()?))
            });
            let (id, mut draft) = version.ok_or(Error::NoSuchVersion(number))?;
            draft.plain = draft.guesses().into_iter().collect();
            let gone = take_rows_of_deleted(&change.tx, &mut draft, number)?;
            // Those who were in such a group would gain by the row's absence.
            let is_deactivated =
                draft.active && gone.iter().any(|row| row.kind == WhoKind::Group && row.effect == Effect::Exclude);
            draft.active &= !is_deactivated;
            let (mut checked, current) = (check(&draft)?, change.tx.card(id)?);
            if let Some(current) = &current {
                checked.card.connection = with_current_secrets(&checked.card.connection, &current.card.connection);
            }
            change.revived = current.is_none().then_some(id);
            let stored = put_card(change, &checked, current.map(|stored| stored.version()))?;
            Ok(RestoredCard { stored, deleted: gone.iter().filter_map(|row| row.who().ok()).collect(), is_deactivated })
        })
    }
}

#[derive(Debug)]
pub struct RestoredCard {
    pub stored: StoredCard,
    /// The version had rows for these, who have been deleted since.
    pub deleted: Vec<Who>,
    pub is_deactivated: bool,
}

impl RestoredCard {
    pub fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        if !self.deleted.is_empty() {
            notices.push(tr!(
                "These have been deleted since, so their rows are left out: {}.",
                join(self.deleted.iter().map(Who::label), ", ")
            ));
        }
        if self.is_deactivated {
            notices.push(tr!("Without that Exclude row the card would give more, so it is inactive."));
        }
        notices
    }
}

/// Ties each row of version `number` to whom it named then, and takes out the rows of those who are no more.
fn take_rows_of_deleted(tx: &Tx<'_>, draft: &mut Draft, number: i64) -> Result<Vec<RowDraft>> {
    let mut gone = Vec::new();
    for mut row in std::mem::take(&mut draft.rows) {
        if row.id.is_none() {
            row.id = tx.id_called_at(row.kind, &row.name, number)?;
        }
        match row.who() {
            Ok(who) if row.id.is_some() && tx.identify(&who, row.id)?.is_none() => gone.push(row),
            _ => draft.rows.push(row),
        }
    }
    Ok(gone)
}

/// A key that was replaced is gone from the keyring, and must not come back.
fn with_current_secrets(old: &Connection, current: &Connection) -> Connection {
    old.map(|slot, template| {
        let mut now = current
            .templates()
            .into_iter()
            .filter(|(own, _)| *own == slot && old.secret_destination() == current.secret_destination())
            .flat_map(|(_, template)| template.secrets());
        template.with_secrets(|_| now.next().map(Part::Secret))
    })
}

fn subject_called(tx: &Tx<'_>, name: &str, project: &Path, kinds: &[SubjectKind]) -> Result<(SubjectKind, i64)> {
    let missing = match find_card(tx, name, project) {
        Ok(stored) => return Ok((SubjectKind::Card, stored.id.0)),
        Err(error) => error,
    };
    let key = |name: &str| Code::key_of(&crate::card::text::fold(name));
    let subjects = tx.history_subjects()?;
    let called = |kind: &SubjectKind| {
        subjects.iter().find(|(own, _, label)| own == kind && key(label) == key(name)).map(|(kind, id, _)| (*kind, *id))
    };
    kinds.iter().find_map(called).ok_or(missing)
}
