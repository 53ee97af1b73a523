//! Decisions and their reasons.

use super::catalog::say;
use super::text::{Count, each, first_of, list};
use crate::access::editing::{RowAction, RowEdit, Way};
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
            Self::CardList(list) => say!(language, "The card allows only some tools ({}).", list),
            Self::NotOnCard(list) => say!(language, "The tool is not among the card's allowed tools ({}).", list),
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
    let mut lines = first_of(effects.access_of_others(own), MOST_LINES, language);
    lines.extend(released_commands(effects, language));
    lines
}

fn released_commands(effects: &Effects, language: Language) -> Vec<String> {
    let released =
        |command: &String| say!(language, "The gateway will run this command, which came from a file: {}", command);
    first_of(effects.released_commands.iter().map(released), MOST_LINES, language)
}

/// What to show before the change is made, where there is no table.
pub fn review_lines(effects: &Effects, language: Language) -> Vec<String> {
    [first_of(&effects.access, MOST_LINES, language), review_notes(effects, language)].concat()
}

/// What to show before the change is made, besides who gains and who loses.
pub fn review_notes(effects: &Effects, language: Language) -> Vec<String> {
    let mut lines = released_commands(effects, language);
    if effects.revoked_tokens > 0 {
        lines.push(say!(language, "Tokens that are revoked for good: {}.", Count(effects.revoked_tokens)));
    }
    lines
}

impl Localize for ChangeKind {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::GainsServer => say!(language, "gains the server"),
            Self::GainsMore | Self::GainsReach => say!(language, "gains"),
            Self::LosesSome => say!(language, "loses"),
            Self::LosesServer => say!(language, "loses the server"),
        }
    }
}

impl Localize for RowEdit {
    fn localize(&self, language: Language) -> String {
        let who = &self.who;
        match (self.action, &self.tool) {
            (RowAction::Grant, None) => say!(language, "Give the server to {}", who),
            (RowAction::Grant, Some(tool)) => say!(language, "Give {} to {}", tool, who),
            (RowAction::Withdraw, None) => say!(language, "Remove the Include row of {}", who),
            (RowAction::Withdraw, Some(tool)) => say!(language, "Take {} off the Include row of {}", tool, who),
            (RowAction::Exclude, None) => say!(language, "Add an Exclude row for {}", who),
            (RowAction::Exclude, Some(tool)) => say!(language, "Exclude {} for {}", tool, who),
            (RowAction::Readmit, None) => say!(language, "Remove the Exclude row of {}", who),
            (RowAction::Readmit, Some(pattern)) => say!(language, "Take {} off the Exclude row of {}", pattern, who),
        }
    }
}

impl Localize for Way {
    fn localize(&self, language: Language) -> String {
        let mut steps: Vec<_> =
            self.leaves.iter().map(|group| say!(language, "Take the user out of the group {}", group)).collect();
        steps.extend(each(&self.rows, language));
        steps.join("; ")
    }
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
            named.push(say!(language, "and {} more", Count(unnamed)));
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
        some_tools(self, MOST_NAMED, language)
    }
}

/// For a table's cell, which is searched and exported whole.
pub fn every_tool(tools: &ToolSet, language: Language) -> String {
    some_tools(tools, usize::MAX, language)
}

fn some_tools(ToolSet { names, except }: &ToolSet, most: usize, language: Language) -> String {
    let some_of = |names: &[String]| first_of(names, most, language).join(", ");
    let names = if *names == ["*"] { say!(language, "All tools") } else { some_of(names) };
    if except.is_empty() { names } else { say!(language, "{}, except {}", names, some_of(except)) }
}
