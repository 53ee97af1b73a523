//! What is valid on a card, yet may not be what the administrator meant.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::presets::PRESETS;
use super::{Code, Draft, Effect, Field, LimitsDraft, Name, Row, Transport, Who};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// `members` gives the users that a row for someone is about.
    pub fn of(draft: &Draft, members: impl Fn(&Who) -> HashSet<Name>) -> Vec<Self> {
        let mut notices = Self::of_rows(&draft.limits, members);
        if draft.transport == Transport::Stdio {
            if let Some((first_word, _)) = draft.command.trim().split_once(' ')
                && !first_word.contains(['/', '\\'])
            {
                notices.push(Self::ArgumentsInCommand);
            }
            if draft.guesses().iter().any(|guess| guess.field == Field::Arguments && !draft.plain.contains(guess)) {
                notices.push(Self::SecretInArguments);
            }
        }
        if Code::key_of(draft.code.trim()) == "workspace" {
            notices.push(Self::ReservedByClaudeCode);
        }
        if let Some(preset) = PRESETS.server(draft.code.trim())
            && (preset.onto(draft.clone()) != *draft || !draft.limits.allowed_tools.is_empty())
        {
            notices.push(Self::NameOfPreset);
        }
        notices
    }

    fn of_rows(limits: &LimitsDraft, members: impl Fn(&Who) -> HashSet<Name>) -> Vec<Self> {
        if limits.all_users {
            return Vec::new();
        }
        let included: Vec<_> = limits.rows.iter().filter(|row| row.effect == Effect::Include).collect();
        if included.is_empty() {
            return vec![if limits.awaits_users { Self::AwaitsUsers } else { Self::NobodyIncluded }];
        }
        let (with_list, without_list): (Vec<Row>, Vec<Row>) =
            included.iter().filter_map(|row| row.parse().ok()).partition(|row| row.tools.is_some());
        if with_list.is_empty() || without_list.is_empty() {
            return Vec::new();
        }
        let wider_rows: Vec<_> = without_list.into_iter().map(|row| (members(&row.who), row.who)).collect();
        let mut notices = Vec::new();
        for listed in with_list {
            let own = members(&listed.who);
            let overlaps = |(theirs, wider): &&(HashSet<Name>, Who)| {
                *wider == listed.who || *wider == Who::everyone() || !own.is_disjoint(theirs)
            };
            if let Some((_, wider)) = wider_rows.iter().find(overlaps) {
                notices.push(Self::ListCancelled { listed: listed.who, wider: wider.clone() });
            }
        }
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
