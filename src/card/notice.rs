//! What is valid on a card, yet may not be what the administrator meant.

use std::fmt;

use tr::tr;

use super::presets::CATALOG;
use super::{Code, Draft, Effect, Field, Row, Transport, Who, WhoKind};

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    NobodyIncluded,
    AwaitsUsers,
    ListCancelled { listed: Who, wider: Who },
    SecretInArguments,
    ArgumentsInCommand,
    ReservedByClaudeCode,
    NameOfPreset,
}

impl Notice {
    pub fn of(draft: &Draft) -> Vec<Self> {
        let mut notices = Vec::new();
        if !draft.all_users {
            let rows = draft.rows.iter().filter_map(|row| row.parse().ok());
            let included: Vec<Row> = rows.filter(|row| row.effect == Effect::Include).collect();
            if !draft.rows.iter().any(|row| row.effect == Effect::Include) {
                notices.push(if draft.awaits_users { Self::AwaitsUsers } else { Self::NobodyIncluded });
            }
            notices.extend(included.iter().filter(|row| row.tools.is_some()).filter_map(|listed| {
                let may_overlap = |wider: &&Row| {
                    wider.who == listed.who || wider.who.kind == WhoKind::Group || listed.who.kind == WhoKind::Group
                };
                let wider = included.iter().filter(|row| row.tools.is_none()).find(may_overlap)?;
                Some(Self::ListCancelled { listed: listed.who.clone(), wider: wider.who.clone() })
            }));
        }
        if draft.transport == Transport::Stdio {
            let first_word = draft.command.trim().split_once(' ').map(|(first, _)| first);
            notices
                .extend(first_word.is_some_and(|word| !word.contains(['/', '\\'])).then_some(Self::ArgumentsInCommand));
            let secret = |guess| !draft.plain.contains(guess) && guess.field == Field::Arguments;
            notices.extend(draft.guesses().iter().any(secret).then_some(Self::SecretInArguments));
        }
        notices.extend((Code::key_of(draft.code.trim()) == "workspace").then_some(Self::ReservedByClaudeCode));

        let preset = CATALOG.server(draft.code.trim()).map(|preset| preset.onto(draft.clone()));
        notices.extend(
            preset
                .is_some_and(|preset| preset != *draft || !draft.allowed_tools.is_empty())
                .then_some(Self::NameOfPreset),
        );
        notices
    }

    pub fn field(&self) -> Field {
        match self {
            Self::NobodyIncluded | Self::AwaitsUsers | Self::ListCancelled { .. } => Field::Rows,
            Self::SecretInArguments => Field::Arguments,
            Self::ArgumentsInCommand => Field::Command,
            Self::ReservedByClaudeCode | Self::NameOfPreset => Field::Code,
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::NobodyIncluded => tr!("There is no Include row, so nobody may use this server."),
            Self::AwaitsUsers => tr!("The card was imported, and is only in this computer's files until you say who gets it."),
            Self::ListCancelled { listed, wider } => tr!(
                "The tool list of {} does not limit anyone who is also in the row of {}, which allows every tool. Give that row a list, or make this one an Exclude row that names the tools to withhold.",
                listed.label(),
                wider.label()
            ),
            Self::SecretInArguments => {
                tr!("Other programs can read a server's arguments. Give the secret as an ENV. parameter if the server takes one.")
            }
            Self::ArgumentsInCommand => tr!("No shell splits the command. Write only the program here, and the rest under Arguments."),
            Self::NameOfPreset => tr!("piagent has a preset of this name, and piagent-update overwrites the entry with it. Another code is safer."),
            Self::ReservedByClaudeCode => tr!("Claude Code reserves this name and will not load the server."),
        })
    }
}
