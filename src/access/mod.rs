//! Who may use what. Pure: [`decide`] is the only place that answers, and it says why.

mod limits;
mod reach;
mod reason;
mod shift;

use std::time::Duration;

pub use limits::Limits;
use limits::Verdict;
pub use reach::Reach;
pub use reason::Reason;
pub use shift::{Shift, ToolSet, shifts_between, tools_within};

use crate::card::tools::{Pins, Tool};
use crate::card::{Approval, Card, Code, Connection, Effect, Row, Timeout, ToolList, ToolUse, User, words};

words! {
    /// From the strictest to the loosest.
    Decision {
        Deny = "deny",
        Ask = "ask",
        /// As the assistant is set.
        Session = "session",
        Allow = "allow",
    }
}

impl Decision {
    pub fn label(self) -> String {
        match self {
            Self::Deny => tr::tr!("No access"),
            Self::Ask => tr::tr!("Asks"),
            Self::Session | Self::Allow => tr::tr!("Allowed"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub decision: Decision,
    /// Never empty.
    pub reasons: Vec<Reason>,
    /// What holds for each of this person's calls; `None` when denied.
    pub limits: Option<Limits>,
}

impl Answer {
    /// `tool` is as the last test found it, if it did.
    pub fn under(self, pins: Option<&Pins>, tool: Option<&Tool>) -> Self {
        let is_withheld =
            self.decision != Decision::Deny && !tool.map_or(pins.is_none(), |tool| tool.is_accepted(pins));
        if is_withheld {
            Self { decision: Decision::Deny, reasons: vec![Reason::NotAccepted], limits: None }
        } else {
            self
        }
    }
}

/// A server as one person may use it: what an entry in their file says, and what the guard enforces.
#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub code: Code,
    pub connection: Connection,
    pub timeout: Option<Timeout>,
    pub limits: Limits,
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
        Err(reasons) => Answer { decision: Decision::Deny, reasons, limits: None },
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
) -> Result<(Limits, Vec<Reason>), Vec<Reason>> {
    if !card.active {
        return Err(vec![Reason::CardInactive]);
    }
    if card.awaits_users {
        return Err(vec![Reason::AwaitsUsers]);
    }
    if user.is_some_and(|user| !user.active) {
        return Err(vec![Reason::UserInactive]);
    }
    let (included, excluded) = match user {
        _ if card.all_users => (Vec::new(), Vec::new()),
        Some(user) => rows_of(card, user)?,
        None => return Err(vec![Reason::NotOpenToAll]),
    };
    let lists =
        |rows: &[&Row]| rows.iter().map(|row| row.tools.clone()).collect::<Option<Vec<ToolList>>>().unwrap_or_default();
    let (approval, approval_reason) = approval_of(card.approval, setting);
    // One Include row without a list admits every tool, which leaves `included` empty.
    let limits = Limits {
        allowed: card.allowed_tools.clone(),
        included: lists(&included),
        excluded: lists(&excluded),
        approval,
        // Nothing is accepted until whoever has the stored list says so.
        pins: card.connection.options().pin.then(Default::default),
        has_folder: false,
    };
    let mut row_lists = included.iter().chain(&excluded).filter_map(|row| row.tools.as_ref());
    if !card.allowed_tools.iter().all(ToolList::is_readable) || !row_lists.all(ToolList::is_readable) {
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
    match tool.map_or(Verdict::Admitted, |tool| limits.check(tool)) {
        Verdict::Unreadable => Err(vec![Reason::Unreadable]),
        Verdict::Excluded => Err(deciding(&excluded)),
        Verdict::NotOnCard(list) => Err(vec![Reason::NotOnCard(list.clone())]),
        Verdict::NotIncluded => Err(included.iter().map(|row| Reason::NotOnRow((*row).clone())).collect()),
        Verdict::Admitted => {
            let mut reasons = if card.all_users { vec![Reason::OpenToAll] } else { deciding(&included) };
            reasons.extend(deciding(&excluded));
            reasons.extend(card.allowed_tools.clone().map(Reason::CardList));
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
fn rows_of<'a>(card: &'a Card, user: &User) -> Result<(Vec<&'a Row>, Vec<&'a Row>), Vec<Reason>> {
    let rows = card.rows.iter().filter(|row| user.is(&row.who));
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
