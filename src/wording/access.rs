//! Decisions and their reasons.

use super::catalog::say;
use super::text::{each, first_of, list};
use crate::access::{ChangeKind, Decision, Extent, Reach, Reason, ToolSet};
use crate::card::Name;
use crate::card::text::turkish_order;
use crate::company::{AccessChange, Beneficiary, Effects};
use crate::i18n::{Language, Localize};

impl Localize for Decision {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Deny => say!(language, "No access"),
            Self::Ask => say!(language, "Asks"),
            Self::Session | Self::Allow => say!(language, "Allowed"),
        }
    }
}

impl Localize for Reason {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::CardInactive => say!(language, "The card is inactive."),
            Self::AwaitsUsers => {
                say!(language, "The card was imported, and is only in this computer's files until you say who gets it.")
            }
            Self::NoToolLeft => say!(language, "No tool passes all of the lists that apply."),
            Self::UserInactive => say!(language, "The user is inactive."),
            Self::OpenToAll => say!(language, "The card is open to all users."),
            Self::NotOpenToAll => say!(language, "The card is only for certain users, and no known user was given."),
            Self::NotIncluded => say!(language, "No Include row names the user or one of their groups."),
            Self::Row(row) => format!("{}.", row.localize(language)),
            Self::NotOnRow(row) => say!(language, "The tool is not on the row's list. {}.", row),
            Self::CardList(list) => say!(language, "The card allows these tools: {}", list),
            Self::NotOnCard(list) => say!(language, "The tool is not among the card's allowed tools: {}", list),
            Self::NotAccepted => say!(language, "The card has PIN=1, and the tool is not accepted as it is now."),
            Self::Unreadable => say!(language, "A tool list of the card cannot be read. Open the card and correct it."),
            Self::CardAsks => say!(language, "The user is asked before every call."),
            Self::SettingAsks => say!(language, "The Tool use setting asks the user before every call."),
            Self::CardNeverAsks => say!(language, "Calls run without asking."),
            Self::AssistantDecides => say!(language, "The assistant's own prompts decide whether to ask."),
        }
    }
}

impl Localize for Extent {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Nothing => say!(language, "No access"),
            Self::SomeToolsAfterAsking => say!(language, "Some, asks"),
            Self::AfterAsking => say!(language, "Asks"),
            Self::SomeTools => say!(language, "Some tools"),
            Self::Everything => say!(language, "Allowed"),
        }
    }
}

impl Localize for Reach {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Folders(folders) => say!(language, "the folder {}", folders.join(", ")),
            Self::AnyFolder => say!(language, "any folder"),
            Self::Scopes(scopes) => say!(language, "the OAuth scope {}", scopes.join(", ")),
            Self::AnyScope => say!(language, "every OAuth scope"),
        }
    }
}

const MOST_NAMED: usize = 30;
const MOST_LINES: usize = 200;

/// Who gains and who loses what, leaving out what touches only `own`, who is making the change.
pub fn access_lines(effects: &Effects, own: Option<&Name>, language: Language) -> Vec<String> {
    let is_own = |person: &Beneficiary| matches!(person, Beneficiary::User(name) | Beneficiary::Login(name) if Some(name) == own);
    let changes = effects.access.iter().filter(|change| !change.people.iter().all(is_own));
    let mut lines = first_of(changes, MOST_LINES, language);
    let released =
        |command: &String| say!(language, "The gateway will run this command, which came from a file: {}", command);
    lines.extend(first_of(effects.released_commands.iter().map(released), MOST_LINES, language));
    lines
}

/// What to show before the change is made.
pub fn review_lines(effects: &Effects, own: Option<&Name>, language: Language) -> Vec<String> {
    let mut lines = access_lines(effects, own, language);
    if effects.revoked_tokens > 0 {
        lines.push(say!(language, "Tokens that are revoked for good: {}.", effects.revoked_tokens));
    }
    lines
}

impl Localize for Beneficiary {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::User(name) | Self::Login(name) => name.to_string(),
            Self::ReaderOf(file) => say!(language, "whoever uses {}", file),
        }
    }
}

impl Localize for AccessChange {
    fn localize(&self, language: Language) -> String {
        let Self { kind, server, tools, reach, people, count } = self;
        let mut named = each(people.iter().take(MOST_NAMED), language);
        named.sort_by(|a, b| turkish_order(a, b));
        let unnamed = count.saturating_sub(named.len());
        if unnamed > 0 {
            named.push(say!(language, "and {} more", unnamed));
        }
        let people = named.join(", ");
        let who = match kind {
            ChangeKind::GainsServer => say!(language, "Gains {}: {}", server, people),
            ChangeKind::GainsMore => say!(language, "Gains tools or is asked less on {}: {}", server, people),
            ChangeKind::GainsReach => say!(language, "Gains {} on {}: {}", list(reach, "", language), server, people),
            ChangeKind::LosesSome => say!(language, "Loses tools or is asked more on {}: {}", server, people),
            ChangeKind::LosesServer => return say!(language, "Loses {}: {}", server, people),
        };
        format!("{who} ({})", tools.localize(language))
    }
}

impl Localize for ToolSet {
    fn localize(&self, language: Language) -> String {
        let some_of = |names: &[String]| first_of(names, MOST_NAMED, language).join(", ");
        let names = if self.names == ["*"] { say!(language, "All tools") } else { some_of(&self.names) };
        if self.except.is_empty() { names } else { say!(language, "{}, except {}", names, some_of(&self.except)) }
    }
}
