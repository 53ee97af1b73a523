//! Where each scope's file is, and which assistants read it.

use std::path::{Path, PathBuf};

use crate::card::Scope;
use crate::machine::Machine;

pub fn scope_file(scope: Scope, machine: &Machine, project: &Path) -> PathBuf {
    let folder = |variable, default: PathBuf| {
        machine.environment.get(variable).and_then(|folder| std::path::absolute(folder).ok()).unwrap_or(default)
    };
    match scope {
        Scope::Global => folder("XDG_CONFIG_HOME", machine.home.join(".config")).join("mcp").join("mcp.json"),
        Scope::PiGlobal => folder("PI_CODING_AGENT_DIR", machine.home.join(".pi").join("agent")).join("mcp.json"),
        Scope::Project => project.join(".mcp.json"),
        Scope::PiProject => project.join(".pi").join("mcp.json"),
    }
}

/// Who reads a file besides pi-mcp-adapter, which reads all four. An entry must hold in every one of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Readers {
    AdapterAlone,
    /// Pi's own MCP client.
    Pi,
    /// Claude Code and VS Code.
    Editors,
}

impl Readers {
    pub fn names(self) -> &'static str {
        match self {
            Self::AdapterAlone => "piagent, pi-mcp-adapter",
            Self::Pi => "piagent, pi-mcp-adapter, Pi",
            Self::Editors => "piagent, pi-mcp-adapter, Claude Code, VS Code",
        }
    }
}

impl From<Scope> for Readers {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Global => Self::AdapterAlone,
            Scope::PiGlobal | Scope::PiProject => Self::Pi,
            Scope::Project => Self::Editors,
        }
    }
}
