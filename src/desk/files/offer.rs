//! What the cards give to one target: for each, an entry or the reason that there is none.

use std::collections::HashMap;

use super::{FileUser, LeftOut};
use crate::access::{Reason, UserLimits};
use crate::card::{CardId, Routing, ToolUse, User, VariableName};
use crate::clients::{Entry, FileKind, Route, carry_over, has_folder, variables_for_secrets};
use crate::desk::Result;
use crate::machine::Machine;
use crate::store::{Audience, StoredCard, Target, Tx, Written};
use crate::system::System;

pub struct Offer {
    pub written: Written,
    pub limits: UserLimits,
    pub route: Route,
    /// The variables that stand in for the card's keyring secrets.
    pub variables: Vec<VariableName>,
    /// Those that the card needs and the file's reader has no way to hand over.
    pub unpassed: Vec<VariableName>,
}

/// A target, with its user as the database has them now.
pub struct Recipient<'a> {
    pub target: &'a Target,
    pub file_user: FileUser,
    user: Option<User>,
    tool_use: ToolUse,
    /// The file is read on this computer, by the person who administers it.
    is_own: bool,
    system: System,
}

impl<'a> Recipient<'a> {
    pub fn of(tx: &Tx<'_>, target: &'a Target, tool_use: ToolUse, machine: &Machine) -> Result<Self> {
        let (stored, otherwise) = match &target.audience {
            Audience::Anyone => (None, FileUser::Anyone),
            Audience::Login(login) => (tx.user_called(login)?, FileUser::UnknownLogin(login.clone())),
            Audience::User(id) => (tx.user(*id)?, FileUser::Deleted),
            Audience::Nobody => (None, FileUser::Deleted),
        };
        let user = stored.map(|stored| stored.user);
        let is_for_another = match target.audience {
            Audience::Anyone | Audience::Login(_) => false,
            Audience::User(_) | Audience::Nobody => {
                !target.has_keyring && user.as_ref().is_none_or(|user| user.name != machine.login)
            }
        };
        Ok(Self {
            is_own: !is_for_another && !matches!(target.routing, Routing::Via(_)),
            target,
            file_user: user.as_ref().map_or(otherwise, |user| FileUser::User(user.name.clone())),
            user,
            tool_use,
            system: machine.environment.system,
        })
    }

    /// `before` is what was last written for this card.
    pub fn offer(&self, stored: &StoredCard, before: Option<&Written>) -> std::result::Result<Offer, LeftOut> {
        let (target, card) = (self.target, &stored.card);
        if !target.selection.holds(stored.id) {
            return Err(LeftOut::TakenOut);
        }
        if !card.applies_in(target.project.as_deref()) {
            return Err(LeftOut::OtherProject(card.project.clone().unwrap_or_default()));
        }
        if self.file_user == FileUser::Deleted {
            return Err(LeftOut::Denied(vec![Reason::UserInactive]));
        }
        let opened = (card.limits.awaits_users && self.is_own)
            .then(|| StoredCard { card: card.opened_to_all(), ..stored.clone() });
        let mut grant =
            opened.as_ref().unwrap_or(stored).grant(self.user.as_ref(), self.tool_use).map_err(LeftOut::Denied)?;
        grant.limits.has_folder = has_folder(&card.connection, target.project.as_deref());
        grant.limits.pins = stored.pins_within(&grant.limits);
        let dialect = FileKind::of_target(target).dialect();
        let mut variables = Vec::new();
        if !target.has_keyring && !matches!(target.routing, Routing::Via(_)) {
            (grant.connection, variables) = variables_for_secrets(&card.code, &card.connection);
        }
        let entry = match &target.routing {
            Routing::Auto => Entry::safest(&grant, dialect, &target.launcher),
            Routing::Direct => Entry::unguarded(&grant, dialect).map_err(LeftOut::NeedsGuard)?,
            Routing::Via(gateway) => {
                // The gateway is in no project.
                if let Some(project) = &card.project {
                    return Err(LeftOut::OtherProject(project.clone()));
                }
                let (entry, connection) =
                    Entry::via(&grant, dialect, &target.launcher, gateway).ok_or(LeftOut::TakenOut)?;
                grant.connection = connection;
                entry
            }
        };
        if entry.is_too_long_for(self.system) {
            return Err(LeftOut::TooLong);
        }
        let mut unpassed = Vec::new();
        if !dialect.passes_variables() {
            unpassed.extend(grant.connection.required_variables().into_iter().cloned());
        }
        // On Windows the guard finds them where `setx` saves them. An entry that is there already may have got them by hand.
        if !unpassed.is_empty() && self.system != System::Windows && before.is_none_or(|before| before.withdrawn) {
            return Err(LeftOut::NeedsVariables(unpassed));
        }
        let Entry { route, mut json } = entry;
        if let Some(before) = before {
            carry_over(&before.entry, &mut json);
        }
        Ok(Offer {
            unpassed,
            written: Written {
                card: stored.id,
                name: card.code.to_string(),
                order: card.order,
                entry: json,
                withdrawn: false,
            },
            limits: grant.limits,
            route,
            variables,
        })
    }

    /// Whether `card`, or its absence, now gives something other than what was written.
    pub fn differs(&self, card: Option<&StoredCard>, before: Option<&Written>) -> bool {
        card.and_then(|card| self.offer(card, before).ok()).as_ref().map(|offer| &offer.written) != before
    }

    pub fn is_behind(&self, cards: &[StoredCard], mut written: HashMap<CardId, Written>) -> bool {
        cards.iter().any(|card| self.differs(Some(card), written.remove(&card.id).as_ref())) || !written.is_empty()
    }
}
