//! What tests of a card's server have found, and what the administrator has agreed to.

use serde::{Deserialize, Serialize};

use super::cards::card_with_id;
use super::{Change, Company, Operation, Request, Result};
use crate::card::text::join;
use crate::card::tools::{Accepted, Pins, Tool, ToolWarning, warnings};
use crate::card::{CardId, Draft, ToolList};
use crate::store::{StoredCard, Subject};

/// The reply is `None` before the card's first test.
#[derive(Serialize, Deserialize)]
pub struct ListTools {
    pub card: CardId,
}

impl Request for ListTools {
    type Reply = Option<Vec<Tool>>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        Ok(company.store.read()?.tools(self.card)?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct KeepTools {
    pub card: CardId,
    pub tools: Vec<Tool>,
}

impl Request for KeepTools {
    type Reply = ();

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        company.note(|tx| tx.put_tools(self.card, &self.tools))
    }
}

/// The person has seen this command whole, and lets it run.
#[derive(Serialize, Deserialize)]
pub struct ConsentToCommand {
    pub command: String,
}

impl Request for ConsentToCommand {
    type Reply = ();

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        company.note(|tx| tx.vet_command(&self.command))
    }
}

/// These tools, as they are defined now, become the ones that `PIN=1` lets through.
#[derive(Serialize, Deserialize)]
pub struct AcceptTools {
    pub card: CardId,
    pub tools: Vec<Tool>,
}

impl Operation for AcceptTools {
    type Reply = ();

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let stored = card_with_id(&change.tx, self.card)?;
        let offered: Vec<_> = self.tools.iter().filter(|tool| tool.is_offered()).collect();
        let mut accepted = Accepted::new();
        for tool in &offered {
            accepted.extend(tool.digests().map(|digest| (digest.clone(), tool.name.clone())));
        }
        if accepted != *stored.accepted_names {
            change.tx.put_accepted(self.card, &accepted)?;
            change.tx.put_tools(self.card, &self.tools)?;
            let names = join(offered.iter().map(|tool| &tool.name), ", ");
            change.record(Subject::Tools(self.card), stored.card.code.as_str(), None, Some(&names))?;
        }
        Ok(())
    }
}

/// A server's tools under a card as it is typed, saved or not.
pub struct ToolReview {
    pub allowed: Option<ToolList>,
    /// `None` unless the card has `PIN=1`.
    pub pins: Option<Pins>,
    pub warnings: Vec<ToolWarning>,
    /// Whether accepting the tools would let more of them through.
    pub can_accept: bool,
}

impl ToolReview {
    /// `tools` is `None` before the first test.
    pub fn new(draft: &Draft, saved: Option<&StoredCard>, tools: Option<&[Tool]>) -> Self {
        let typed = &draft.limits.allowed_tools;
        let allowed = (!typed.trim().is_empty()).then(|| ToolList::stored(typed));
        let is_pinned = draft.connection().is_ok_and(|connection| connection.options().pin);
        let pins = is_pinned.then(|| saved.map(|stored| stored.accepted.clone()).unwrap_or_default());
        let warnings = tools.map(|tools| warnings(tools, allowed.as_ref(), pins.as_ref())).unwrap_or_default();
        let can_accept = saved.is_some() && warnings.iter().any(|warning| matches!(warning, ToolWarning::Withheld(_)));
        Self { allowed, pins, warnings, can_accept }
    }
}
