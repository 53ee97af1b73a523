//! What is read from assistants' files, and why an entry needs the guard.

use super::catalog::say;
use super::text::list;
use crate::clients::reading::{Remark, Unreadable};
use crate::clients::{GuardLineError, Lint, Obstacle};
use crate::i18n::{Language, Localize};

impl Localize for Obstacle {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::ToolList => say!(language, "a tool list"),
            Self::Folder => say!(language, "a folder that the assistant could replace"),
            Self::Asks => say!(language, "approval before each call"),
            Self::KeyringSecret => say!(language, "a key in the keyring"),
            Self::LegacySse => say!(language, "the legacy HTTP+SSE transport"),
            Self::WorkingFolder => say!(language, "a working folder"),
            Self::Timeout => say!(language, "a timeout"),
            Self::UnexpandedReference => say!(language, "a reference that some assistants do not expand"),
            Self::DefaultValue => say!(language, "a reference with a default value"),
            Self::ExpandedLiteral => say!(language, "text that some assistants expand or run"),
            Self::NonAsciiHeader => say!(language, "a header with non-ASCII text"),
            Self::RemoteServer => say!(language, "a remote server"),
            Self::SignIn => say!(language, "the details of an OAuth sign-in"),
            Self::Authority => say!(language, "a certificate authority of its own"),
            Self::WithheldVariable => say!(language, "a variable that the assistant does not pass on"),
            Self::UncheckedAddress => say!(language, "a key for an address that may be unencrypted"),
        }
    }
}

impl Localize for Lint {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::HalfDisabled { runs_in } => say!(language, "It looks disabled, yet {} still runs it.", runs_in),
            Self::DisabledForClaudeCode => {
                say!(language, "It is disabled, yet Claude Code still connects to it. Only removing it stops that.")
            }
            Self::BearerNotSent => say!(language, "No assistant reads bearerTokenEnvVar, so no key is sent."),
            Self::ListIgnored { by } => {
                say!(language, "{} ignores includeTools and excludeTools, and offers every tool.", by)
            }
            Self::EmptyList => say!(language, "An empty includeTools admits every tool."),
            Self::ListWidened { pattern } => say!(
                language,
                "In pi-mcp-adapter the includeTools pattern {} admits more than it says, maybe every tool.",
                pattern
            ),
            Self::ApprovalIgnored => say!(language, "Most assistants ignore approveTools, and run its tools unasked."),
            Self::LiteralSecret => {
                say!(
                    language,
                    "The file holds a literal secret for it. Change that secret, and give the new one as a reference."
                )
            }
        }
    }
}

impl Localize for Remark {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::NotKept(key) => say!(language, "Not kept: {}.", key),
            Self::LimitNotKept(key) => say!(
                language,
                "{} may limit the server there, and no card can say it, so the card is inactive. Set the limit on the card, then activate it.",
                key
            ),
            Self::Variable { place, name } => {
                say!(language, "{} is now read from the environment variable {}; set it.", place, name)
            }
            Self::Workspace(folder) => say!(language, "The workspace folder is written out as {}.", folder),
            Self::TakenForSse => say!(language, "It names no transport; by its address it is taken for HTTP+SSE."),
            Self::TakenForSeconds(seconds) => say!(language, "The timeout {} is taken as seconds.", seconds),
            Self::SwitchedOff => say!(language, "It is switched off there, so the card is inactive."),
            Self::EmptyList(key) => say!(language, "{} allows no tool, so the card is inactive.", key),
            Self::Sandboxed => {
                say!(language, "It runs in a sandbox there, which mcpdesk does not have, so the card is inactive.")
            }
            Self::Unencrypted => say!(
                language,
                "It sends a key unencrypted to another machine, so the card is inactive. Use https://, or activate it as it is, with ALLOW_HTTP=1."
            ),
            Self::AsksForAll => say!(language, "It asks before some tools; the card asks before all."),
        }
    }
}

impl Localize for Unreadable {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::NoServer => say!(
                language,
                "It has neither a command nor an address; it may only override a server that is defined elsewhere."
            ),
            Self::TwoServers => {
                say!(language, "It has both a command and an address, and no type that says which counts. Remove one.")
            }
            Self::Transport(transport) => {
                say!(language, "The transport {} is not one of stdio, HTTP and HTTP+SSE.", transport)
            }
            Self::Value(key) => say!(language, "The value of {} cannot be read. Correct it in the file.", key),
            Self::NotAName(key) => say!(
                language,
                "{} takes the name of a variable, and holds something else. Correct it in the file.",
                key
            ),
            Self::Invalid(problems) => list(problems, " ", language),
        }
    }
}

impl Localize for GuardLineError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Invalid(problems) => list(problems, "\n", language),
            Self::LiteralKey => say!(
                language,
                "Other programs can read a command line, so --key takes only @NAME, the name of an environment variable."
            ),
        }
    }
}
