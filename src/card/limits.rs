//! All that a card takes away from what its server offers. Whatever copies, converts or enforces limits takes these
//! structs apart with no `..`, so that a new limit does not compile until each of those has dealt with it.
//!
//! `PIN` and the OAuth scopes are typed as parameters, so they are in [`Options`](super::Options), under the same rule.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::draft::check_field_text;
use super::error::Problems;
use super::{Effect, Field, InputError, Row, Timeout, ToolList, Who, WhoKind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CardLimits {
    pub allowed_tools: Option<ToolList>,
    pub approval: Approval,
    pub timeout: Option<Timeout>,
    pub all_users: bool,
    /// The card was imported, and the administrator has not yet said who gets it. Until then it is only for this computer's files.
    pub awaits_users: bool,
    pub rows: Vec<Row>,
}

/// The limits as they are typed, and as history keeps them. A row from before a field was added gets that field's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LimitsDraft {
    pub allowed_tools: String,
    pub approval: Approval,
    pub timeout: String,
    pub all_users: bool,
    pub awaits_users: bool,
    pub rows: Vec<RowDraft>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RowDraft {
    pub kind: WhoKind,
    pub name: String,
    /// `None` in a row that is newly typed, and in the history that 0.1.0 wrote.
    #[serde(default)]
    pub id: Option<i64>,
    pub effect: Effect,
    pub tools: String,
}

/// The card's Onay modu.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Approval {
    #[default]
    Session,
    Ask,
    Never,
}

/// The Araç kullanımı setting, which [`Approval::Session`] follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ToolUse {
    #[default]
    Assistant,
    Ask,
}

impl CardLimits {
    /// Gives an imported card to everyone. What its file denied is in Exclude rows, which Bütün kullanıcılar would ignore.
    pub fn open_to_all(&mut self) {
        self.awaits_users = false;
        self.all_users = self.rows.is_empty();
        if !self.all_users {
            self.rows.insert(0, Row { who: Who::everyone(), id: None, effect: Effect::Include, tools: None });
        }
    }

    /// An imported card waits no longer once it says who gets it.
    pub fn settle_users(&mut self) {
        if self.includes_anyone() {
            self.awaits_users = false;
        } else if self.awaits_users && self.all_users {
            self.open_to_all();
        }
    }

    pub fn includes_anyone(&self) -> bool {
        self.rows.iter().any(|row| row.effect == Effect::Include)
    }
}

impl From<&CardLimits> for LimitsDraft {
    fn from(limits: &CardLimits) -> Self {
        let CardLimits { allowed_tools, approval, timeout, all_users, awaits_users, rows } = limits;
        Self {
            allowed_tools: text_of(allowed_tools.as_ref()),
            approval: *approval,
            timeout: text_of(timeout.as_ref()),
            all_users: *all_users,
            awaits_users: *awaits_users,
            rows: rows.iter().map(RowDraft::from).collect(),
        }
    }
}

impl LimitsDraft {
    pub(super) fn check(&self, problems: &mut Problems) -> Option<CardLimits> {
        let Self { allowed_tools, approval, timeout, all_users, awaits_users, rows } = self;
        let allowed_tools =
            problems.take(Field::AllowedTools, check_field_text(allowed_tools).and_then(ToolList::parse));
        let timeout = problems.take(Field::Timeout, Timeout::parse(timeout));
        let mut valid_rows = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            if let Some(row) = problems.take(Field::Row(index), row.parse()) {
                valid_rows.push(row);
            }
        }
        Some(CardLimits {
            allowed_tools: allowed_tools?,
            approval: *approval,
            timeout: timeout?,
            all_users: *all_users,
            awaits_users: *awaits_users,
            rows: valid_rows,
        })
    }

    /// What a card that replaces this one starts with. It must give nobody more by leaving something unsaid.
    pub fn inherited(self, names_own_users: bool) -> Self {
        let Self { allowed_tools, approval, timeout, all_users, awaits_users, mut rows } = self;
        if names_own_users {
            rows.retain(|row| row.effect == Effect::Exclude);
        }
        let approval = if approval == Approval::Ask { approval } else { Approval::default() };
        Self { allowed_tools, approval, timeout, all_users, awaits_users, rows }
    }

    /// Lets rows decide, with these among them. An Include row replaces the earlier ones for its user or group,
    /// while Exclude rows add up. Excluding someone from a card open to all keeps it open to the rest.
    pub fn add_rows(&mut self, mut rows: Vec<RowDraft>) {
        if rows.is_empty() {
            return;
        }
        let includes = |row: &RowDraft| row.effect == Effect::Include;
        if self.all_users && !rows.iter().any(includes) {
            rows.insert(0, RowDraft::new(&Who::everyone(), Effect::Include, String::new()));
        }
        self.all_users = false;
        let replaces = |new: &RowDraft, old: &RowDraft| {
            new.who() == old.who() && new.effect == old.effect && (includes(new) || new.tools == old.tools)
        };
        self.rows.retain(|old| !rows.iter().any(|new| replaces(new, old)));
        self.rows.extend(rows);
    }
}

impl RowDraft {
    pub fn new(who: &Who, effect: Effect, tools: String) -> Self {
        Self { kind: who.kind, name: who.name.to_string(), id: None, effect, tools }
    }

    /// Whether one of `rows` says the same, saved or not.
    pub fn is_among(&self, rows: &[Self]) -> bool {
        rows.iter().any(|other| self.who() == other.who() && self.effect == other.effect && self.tools == other.tools)
    }

    pub fn who(&self) -> Result<Who, InputError> {
        Who::new(self.kind, &self.name)
    }

    pub(super) fn parse(&self) -> Result<Row, InputError> {
        let tools = ToolList::parse(check_field_text(&self.tools)?)?;
        let has_space = |list: &ToolList| list.patterns().iter().any(|pattern| pattern.contains(char::is_whitespace));
        if self.effect == Effect::Exclude && tools.as_ref().is_some_and(has_space) {
            return Err(InputError::SpaceInExclusion);
        }
        Ok(Row { who: self.who()?, id: self.id, effect: self.effect, tools })
    }
}

impl From<&Row> for RowDraft {
    fn from(row: &Row) -> Self {
        Self { id: row.id, ..Self::new(&row.who, row.effect, text_of(row.tools.as_ref())) }
    }
}

fn text_of(value: Option<&impl ToString>) -> String {
    value.map(ToString::to_string).unwrap_or_default()
}
