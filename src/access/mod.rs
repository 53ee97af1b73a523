//! Who may use what. Pure: [`decide`] is the only place that answers, and it says why.

mod changes;
pub mod editing;
mod limits;
mod reach;
mod reason;

use std::time::Duration;

pub use changes::{ChangeKind, ToolSet, changes_between, tools_within};
use limits::ListCheck;
pub use limits::{UserLimits, patterns_of};
pub use reach::Reach;
pub use reason::Reason;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use crate::card::tools::{Pins, Tool};
use crate::card::{Approval, Card, CardLimits, Code, Connection, Effect, Row, ToolList, ToolUse, User};

/// From the strictest to the loosest.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Decision {
    #[default]
    Deny,
    Ask,
    /// As the assistant is set.
    Session,
    Allow,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub decision: Decision,
    /// Never empty.
    pub reasons: Vec<Reason>,
    /// What holds for each of this person's calls; `None` when denied.
    pub limits: Option<UserLimits>,
}

impl Answer {
    fn denied(reasons: Vec<Reason>) -> Self {
        Self { decision: Decision::Deny, reasons, limits: None }
    }

    /// The same under `PIN=1`. `tool` is as the last test found it, if it did.
    pub fn under(self, pins: Option<&Pins>, tool: Option<&Tool>) -> Self {
        let is_accepted = match tool {
            Some(tool) => tool.is_accepted(pins),
            None => pins.is_none(),
        };
        if is_accepted || self.decision == Decision::Deny { self } else { Self::denied(vec![Reason::NotAccepted]) }
    }
}

/// What one cell of the matrix says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Extent {
    Nothing,
    SomeToolsAfterAsking,
    AfterAsking,
    SomeTools,
    Everything,
}

/// An answer for a server as a whole, or for one of the tools that its last test found.
pub fn extent(
    card: &Card,
    pins: Option<&Pins>,
    user: &User,
    tool: Option<&Tool>,
    setting: ToolUse,
) -> (Extent, Vec<Reason>) {
    let answer = match tool {
        Some(tool) => decide(card, Some(user), Some(&tool.name), setting).under(pins, Some(tool)),
        None => decide(card, Some(user), None, setting),
    };
    let is_partial = tool.is_none() && answer.limits.is_some_and(|limits| limits.has_lists());
    let extent = match (answer.decision, is_partial) {
        (Decision::Deny, _) => Extent::Nothing,
        (Decision::Ask, true) => Extent::SomeToolsAfterAsking,
        (Decision::Ask, false) => Extent::AfterAsking,
        (Decision::Session | Decision::Allow, true) => Extent::SomeTools,
        (Decision::Session | Decision::Allow, false) => Extent::Everything,
    };
    (extent, answer.reasons)
}

/// A server as one person may use it: what an entry in their file says, and what the guard enforces.
#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub code: Code,
    pub connection: Connection,
    pub limits: UserLimits,
}

impl Grant {
    /// How long a person has to answer a question before the call is refused.
    pub const TIME_TO_ANSWER: Duration = Duration::from_secs(5 * 60);
}

/// Answers for one tool or, with no tool, for the server as a whole.
/// No user stands for someone who is not in the database, and gets only cards open to all.
pub fn decide(card: &Card, user: Option<&User>, tool: Option<&str>, setting: ToolUse) -> Answer {
    match admit(card, user, tool, setting) {
        Ok((limits, reasons)) => Answer { decision: limits.approval, reasons, limits: Some(limits) },
        Err(reasons) => Answer::denied(reasons),
    }
}

/// What an admitted call meets under the card's Onay modu.
pub fn approval_of(approval: Approval, setting: ToolUse) -> (Decision, Reason) {
    match (approval, setting) {
        (Approval::Ask, _) => (Decision::Ask, Reason::CardAsks),
        (Approval::Never, _) => (Decision::Allow, Reason::CardNeverAsks),
        (Approval::Session, ToolUse::Ask) => (Decision::Ask, Reason::SettingAsks),
        (Approval::Session, ToolUse::Assistant) => (Decision::Session, Reason::AssistantDecides),
    }
}

fn admit(
    card: &Card,
    user: Option<&User>,
    tool: Option<&str>,
    setting: ToolUse,
) -> Result<(UserLimits, Vec<Reason>), Vec<Reason>> {
    let CardLimits { allowed_tools, approval, timeout, all_users, awaits_users, rows } = &card.limits;
    if !card.active {
        return Err(vec![Reason::CardInactive]);
    }
    if *awaits_users {
        return Err(vec![Reason::AwaitsUsers]);
    }
    if user.is_some_and(|user| !user.active) {
        return Err(vec![Reason::UserInactive]);
    }
    let (included, excluded) = match user {
        _ if *all_users => (Vec::new(), Vec::new()),
        Some(user) => rows_of(rows, user)?,
        None => return Err(vec![Reason::NotOpenToAll]),
    };
    let lists =
        |rows: &[&Row]| rows.iter().map(|row| row.tools.clone()).collect::<Option<Vec<ToolList>>>().unwrap_or_default();
    let (approval, approval_reason) = approval_of(*approval, setting);
    // One Include row without a list admits every tool, which leaves `included` empty.
    let limits = UserLimits {
        allowed: allowed_tools.clone(),
        included: lists(&included),
        excluded: lists(&excluded),
        approval,
        timeout: *timeout,
        // Nothing is accepted until whoever has the stored list says so.
        pins: card.connection.options().pin.then(Default::default),
        has_folder: false,
    };
    let mut row_lists = included.iter().chain(&excluded).filter_map(|row| row.tools.as_ref());
    if !allowed_tools.iter().all(ToolList::is_readable) || !row_lists.all(ToolList::is_readable) {
        return Err(vec![Reason::Unreadable]);
    }

    let covers = |row: &Row| match (tool.zip(row.tools.as_ref()), row.effect) {
        (Some((tool, list)), Effect::Include) => list.matches(tool) == Some(true),
        (Some((tool, list)), Effect::Exclude) => list.matches_any_case(tool) == Some(true),
        (None, _) => true,
    };
    let deciding = |rows: &[&Row]| {
        rows.iter().filter(|row| covers(row)).map(|row| Reason::Row((*row).clone())).collect::<Vec<_>>()
    };
    match tool.map_or(ListCheck::Admitted, |tool| limits.check(tool)) {
        ListCheck::Unreadable => Err(vec![Reason::Unreadable]),
        ListCheck::Excluded => Err(deciding(&excluded)),
        ListCheck::NotOnCard(list) => Err(vec![Reason::NotOnCard(list.clone())]),
        ListCheck::NotIncluded => Err(included.iter().map(|row| Reason::NotOnRow((*row).clone())).collect()),
        ListCheck::Admitted => {
            let mut reasons = if *all_users { vec![Reason::OpenToAll] } else { deciding(&included) };
            reasons.extend(deciding(&excluded));
            reasons.extend(allowed_tools.clone().map(Reason::CardList));
            if tool.is_none() && limits.admitted_patterns().is_empty() {
                reasons.insert(0, Reason::NoToolLeft);
                return Err(reasons);
            }
            reasons.push(approval_reason);
            Ok((limits, reasons))
        }
    }
}

/// The user's Include and Exclude rows, or why they get no part of the server.
fn rows_of<'a>(rows: &'a [Row], user: &User) -> Result<(Vec<&'a Row>, Vec<&'a Row>), Vec<Reason>> {
    let rows = rows.iter().filter(|row| user.is(&row.who));
    let (included, excluded): (Vec<_>, Vec<_>) = rows.partition(|row| row.effect == Effect::Include);
    let barring: Vec<_> =
        excluded.iter().filter(|row| row.tools.is_none()).map(|row| Reason::Row((*row).clone())).collect();
    if !barring.is_empty() {
        Err(barring)
    } else if included.is_empty() {
        Err(vec![Reason::NotIncluded])
    } else {
        Ok((included, excluded))
    }
}
