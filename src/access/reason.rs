//! Why an answer is what it is.

use std::fmt;

use tr::tr;

use crate::card::{Row, ToolList};

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    CardInactive,
    AwaitsUsers,
    UserInactive,
    OpenToAll,
    NotOpenToAll,
    NotIncluded,
    /// A row that lets the user in or takes something away.
    Row(Row),
    /// An Include row of the user's whose list lacks the tool.
    NotOnRow(Row),
    CardList(ToolList),
    NotOnCard(ToolList),
    NoToolLeft,
    NotAccepted,
    Unreadable,
    CardAsks,
    SettingAsks,
    CardNeverAsks,
    AssistantDecides,
}

impl Reason {
    /// A word for scripts, which is never translated.
    pub fn word(&self) -> &'static str {
        match self {
            Self::CardInactive => "card-inactive",
            Self::AwaitsUsers => "awaits-users",
            Self::NoToolLeft => "no-tool-left",
            Self::UserInactive => "user-inactive",
            Self::OpenToAll => "open-to-all",
            Self::NotOpenToAll => "not-open-to-all",
            Self::NotIncluded => "not-included",
            Self::Row(_) => "row",
            Self::NotOnRow(_) => "not-on-row",
            Self::CardList(_) => "card-list",
            Self::NotOnCard(_) => "not-on-card",
            Self::NotAccepted => "not-accepted",
            Self::Unreadable => "unreadable",
            Self::CardAsks => "card-asks",
            Self::SettingAsks => "setting-asks",
            Self::CardNeverAsks => "card-never-asks",
            Self::AssistantDecides => "assistant-decides",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::CardInactive => tr!("The card is inactive."),
            Self::AwaitsUsers => {
                tr!("The card was imported, and is only in this computer's files until you say who gets it.")
            }
            Self::NoToolLeft => tr!("No tool passes all of the lists that apply."),
            Self::UserInactive => tr!("The user is inactive."),
            Self::OpenToAll => tr!("The card is open to all users."),
            Self::NotOpenToAll => tr!("The card is only for certain users, and no known user was given."),
            Self::NotIncluded => tr!("No Include row names the user or one of their groups."),
            Self::Row(row) => format!("{row}."),
            Self::NotOnRow(row) => tr!("The tool is not on the row's list. {}.", row),
            Self::CardList(list) => tr!("The card allows these tools: {}", list),
            Self::NotOnCard(list) => tr!("The tool is not among the card's allowed tools: {}", list),
            Self::NotAccepted => tr!("The card has PIN=1, and the tool is not accepted as it is now."),
            Self::Unreadable => tr!("A tool list of the card cannot be read. Open the card and correct it."),
            Self::CardAsks => tr!("The user is asked before every call."),
            Self::SettingAsks => tr!("The Tool use setting asks the user before every call."),
            Self::CardNeverAsks => tr!("Calls run without asking."),
            Self::AssistantDecides => tr!("The assistant's own prompts decide whether to ask."),
        })
    }
}
