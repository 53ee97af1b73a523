//! The states of servers in piagent, and what the doctor finds around it.

use super::catalog::say;
use crate::card::Scope;
use crate::desk::piagent::{Origin, PiagentTrouble, Precedence, Server, State};
use crate::i18n::{Language, Localize};

impl Localize for PiagentTrouble {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Entry(lint) => lint.localize(language),
            Self::OverridesCard => say!(
                language,
                "It overrides the card of the same name in a lower scope, so the card's limits may not hold."
            ),
            Self::OverridesCardInAdapter => say!(
                language,
                "pi-mcp-adapter lays this entry over the card of the same name, so the card's limits may not hold. Remove it from that file."
            ),
            Self::LeftBehind(folder) => {
                say!(language, "Only plain Pi reads it there. piagent now reads {}.", folder.display())
            }
            Self::CopiedFromPlainPi => say!(
                language,
                "mcpdesk keeps this card current in plain Pi's file. piagent reads this copy, which does not follow the card. Remove it from that file first."
            ),
            Self::Unreadable(error) => error.fault.localize(language),
            Self::NotStrictJson => say!(
                language,
                "The file has a comment, a trailing comma or a byte order mark, so Claude Code and piagent cannot read it. Remove those."
            ),
            Self::AdapterLooksElsewhere(path) => say!(
                language,
                "pi-mcp-adapter ignores XDG_CONFIG_HOME and reads {} instead. Link that to this file.",
                path.display()
            ),
            Self::ToolOriginErased => say!(
                language,
                "toolPrefix is \"none\" while directTools is on, so piagent blocks every call. Remove one of the two."
            ),
            Self::ImportsCodex => say!(
                language,
                "The file imports a Codex config, which piagent cannot read, so it blocks every call. Remove the import."
            ),
        }
    }
}

/// Whose a server is, and which of its name counts. A card that stands alone has no remark.
pub fn server_remarks(server: &Server, name_of: impl Fn(Scope) -> String, language: Language) -> Vec<String> {
    let mut remarks = Vec::new();
    match server.origin {
        Origin::Card(_) => {}
        Origin::Foreign => remarks.push(say!(language, "foreign")),
        Origin::Imported(kind) => remarks.push(say!(language, "imported from {}", kind)),
    }
    match server.precedence {
        Precedence::Alone => {}
        Precedence::Wins => remarks.push(say!(language, "wins")),
        Precedence::OverriddenBy(scope) => remarks.push(say!(language, "overridden by {}", name_of(scope))),
    }
    remarks
}

impl Localize for State {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Disabled => say!(language, "It is switched off."),
            Self::Rejected => say!(language, "It was rejected for this project."),
            Self::ApprovalChanged => say!(language, "It has changed since it was approved."),
            Self::PendingApproval => {
                say!(language, "It comes with the repository, and is not approved on this computer.")
            }
            Self::NeedsCommand(command) => say!(language, "The command {} is not on PATH. Install it.", command),
            Self::NeedsEnv(names) => {
                say!(
                    language,
                    "The environment variable {} is not set. Set it where the assistant is started.",
                    names.join(", ")
                )
            }
            Self::Oauth => say!(language, "The assistant signs in to it with OAuth."),
            Self::Ready => say!(language, "It is ready."),
        }
    }
}

/// In the place of piagent's word, which scripts get.
pub fn state_label(state: &State, language: Language) -> String {
    match state {
        State::Disabled => say!(language, "Inactive"),
        State::Rejected => say!(language, "Rejected"),
        State::ApprovalChanged => say!(language, "Changed since approval"),
        State::PendingApproval => say!(language, "Awaits approval"),
        State::NeedsCommand(_) => say!(language, "Command missing"),
        State::NeedsEnv(_) => say!(language, "Variable missing"),
        State::Oauth => say!(language, "Needs a sign-in"),
        State::Ready => say!(language, "Ready"),
    }
}
