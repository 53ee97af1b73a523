//! Which of an assistant's files a card goes into, and by which route.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

/// The four files that piagent reads, from the lowest precedence to the highest.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Scope {
    #[default]
    Global,
    PiGlobal,
    Project,
    PiProject,
}

impl Scope {
    /// Such a file gets committed, and needs approval in piagent.
    pub fn is_repository(self) -> bool {
        matches!(self, Self::Project | Self::PiProject)
    }
}

/// The assistant that a file is for. Each but piagent has a personal file, the `global` scope, and most a `project` one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Client {
    #[default]
    Piagent,
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[serde(rename = "vscode")]
    #[strum(serialize = "vscode")]
    VsCode,
    Codex,
    Gemini,
}

impl Client {
    pub fn product_name(self) -> &'static str {
        match self {
            Self::Piagent => "piagent, Pi",
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Routing {
    /// Direct where every reader of the file keeps the card, else guarded.
    #[default]
    Auto,
    /// Never guarded: for machines without mcpdesk.
    Direct,
    /// To the shared gateway at this address.
    Via(String),
}
