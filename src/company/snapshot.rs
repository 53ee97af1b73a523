//! All that history follows, at one moment, for telling what going back to a backup changes.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::history::Event;
use super::settings::Settings;
use super::{Change, Result, SameBy};
use crate::card::Draft;
use crate::store::{Group, HistoryRow, StoredUser, Subject, Tx};

/// In the order of the report, by the kind and the key of each thing.
pub struct CompanySnapshot {
    same_by: SameBy,
    subjects: BTreeMap<(Section, String), SubjectState>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Card,
    User,
    Group,
    Setting,
}

struct SubjectState {
    subject: Subject,
    label: String,
    state: Value,
}

impl CompanySnapshot {
    pub fn take(tx: &Tx<'_>, same_by: SameBy) -> Result<Self> {
        let mut subjects = BTreeMap::new();
        let mut add = |section, key, subject, label: &str, state| {
            subjects.insert((section, key), SubjectState { subject, label: label.to_owned(), state })
        };
        for stored in tx.cards()? {
            let mut draft = Draft::from(&stored.card);
            if same_by == SameBy::Name {
                for row in &mut draft.limits.rows {
                    row.id = None;
                }
            }
            add(
                Section::Card,
                same_by.of_card(&stored),
                Subject::Card(stored.id),
                stored.card.code.as_str(),
                json!(draft),
            );
        }
        for StoredUser { id, user, .. } in tx.users()? {
            add(Section::User, same_by.of(id.0, &user.name), Subject::User(id), user.name.as_str(), json!(user));
        }
        for Group { id, name, .. } in tx.groups()? {
            add(Section::Group, same_by.of(id.0, &name), Subject::Group(id), name.as_str(), json!(name));
        }
        for (name, value) in Settings::read(tx)?.words() {
            add(Section::Setting, name.to_owned(), Subject::Setting, name, json!(value));
        }
        Ok(Self { same_by, subjects })
    }

    /// Gives what has changed since, and has the review compare everything.
    pub fn record_differences(self, change: &mut Change<'_>) -> Result<Vec<Event>> {
        let (before, after) = (self.subjects, Self::take(&change.tx, self.same_by)?.subjects);
        let gone = before.iter().filter(|(key, _)| !after.contains_key(key));
        let mut events = Vec::new();
        for (key, SubjectState { subject, label, .. }) in after.iter().chain(gone) {
            let [old, new] = [&before, &after].map(|side| side.get(key).map(|thing| &thing.state));
            if old != new {
                events.push(unrecorded_event(*subject, label, old, new));
            }
            // Another database's history comes with it, and already ends in these states.
            if self.same_by == SameBy::Id {
                change.record(*subject, label, old, new)?;
            }
        }
        change.touched.everything = Some(self.same_by);
        Ok(events)
    }
}

fn unrecorded_event(subject: Subject, label: &str, before: Option<&Value>, after: Option<&Value>) -> Event {
    Event::from(HistoryRow {
        number: 0,
        at: jiff::Timestamp::now(),
        actor: String::new(),
        kind: subject.kind(),
        subject_id: None,
        label: label.to_owned(),
        before: before.map(Value::to_string),
        after: after.map(Value::to_string),
    })
}
