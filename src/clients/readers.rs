//! Where each scope's file is, and which assistants read it.

use std::path::{Path, PathBuf};

use crate::card::Scope;
use crate::machine::Machine;

fn folder(machine: &Machine, variable: &str, default: PathBuf) -> PathBuf {
    machine.environment.get(variable).and_then(|folder| std::path::absolute(folder).ok()).unwrap_or(default)
}

pub(super) fn pi_folder(machine: &Machine) -> PathBuf {
    folder(machine, "PI_CODING_AGENT_DIR", machine.home.join(".pi").join("agent"))
}

pub fn scope_file(scope: Scope, machine: &Machine, project: &Path) -> PathBuf {
    match scope {
        Scope::Global => folder(machine, "XDG_CONFIG_HOME", machine.home.join(".config")).join("mcp").join("mcp.json"),
        Scope::PiGlobal => pi_folder(machine).join("mcp.json"),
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
