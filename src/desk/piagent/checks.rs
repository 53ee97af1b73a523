//! The doctor's look at piagent's files and at those around them: plain Pi's, and the adapter's own.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::server::{Origin, Precedence, Server};
use super::{Inventory, extension};
use crate::card::Scope;
use crate::clients::{Dialect, Document, FileKind, Lint, lint, pi_folder, plain_pi_file, scope_file};
use crate::desk::Result;
use crate::desk::finding::{Finding, FindingSubject};
use crate::file::{FileError, Snapshot};
use crate::machine::Machine;
use crate::store::{Stage, Tx};
use crate::system::System;

const ADAPTERS_OWN: &str = "mcp-adapter.json";
/// These say when a server runs and how its tools are shown, and nothing of what it is or gives.
const HARMLESS_KEYS: [&str; 7] =
    ["lifecycle", "idleTimeout", "directTools", "toolPrefix", "debug", "enabled", "disabled"];

pub enum PiagentTrouble {
    Entry(Lint),
    OverridesCard,
    OverridesCardInAdapter,
    /// With the folder that piagent reads now.
    LeftBehind(PathBuf),
    CopiedFromPlainPi,
    Unreadable(FileError),
    NotStrictJson,
    AdapterLooksElsewhere(PathBuf),
    ToolOriginErased,
    ImportsCodex,
}

impl PiagentTrouble {
    /// A word for scripts, which is never translated.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Entry(Lint::HalfDisabled { .. } | Lint::DisabledForClaudeCode) => "disabled-yet-runs",
            Self::Entry(Lint::BearerNotSent) => "bearer-not-sent",
            Self::Entry(Lint::ListIgnored { .. }) => "list-ignored",
            Self::Entry(Lint::EmptyList | Lint::ListWidened { .. }) => "list-widened",
            Self::Entry(Lint::ApprovalIgnored) => "approval-ignored",
            Self::Entry(Lint::LiteralSecret) => "literal-secret",
            Self::OverridesCard | Self::OverridesCardInAdapter => "overrides-card",
            Self::LeftBehind(_) | Self::CopiedFromPlainPi => "left-behind",
            Self::Unreadable(_) | Self::NotStrictJson => "unreadable",
            Self::AdapterLooksElsewhere(_) => "not-read",
            Self::ToolOriginErased | Self::ImportsCodex => "blocks-all-calls",
        }
    }
}

type Findings = Vec<Finding<PiagentTrouble>>;

/// With a `scope`, only that scope's entries are looked at.
pub fn findings(tx: &Tx<'_>, machine: &Machine, inventory: &Inventory, scope: Option<Scope>) -> Result<Findings> {
    let mut findings = of_files(machine, inventory);
    findings.extend(overrides_by_adapter(machine, inventory));
    if scope.is_none_or(|scope| scope == Scope::PiGlobal) {
        findings.extend(left_in_plain_pi(tx, machine, inventory)?);
    }
    for server in inventory.servers.iter().filter(|server| scope.is_none() || server.scope == scope) {
        findings.extend(of_foreign_entry(server, inventory));
    }
    Ok(findings)
}

fn of_files(machine: &Machine, inventory: &Inventory) -> Findings {
    let Inventory { layers, approvals, project, .. } = inventory;
    let about = |path: &Path, trouble| Finding::new(FindingSubject::Path(path.to_owned()), trouble);
    let mut findings = Vec::new();
    for error in layers.unreadable.iter().chain(&approvals.fault()) {
        findings.push(about(&error.path, PiagentTrouble::Unreadable(error.clone())));
    }
    findings.extend(layers.not_strict.iter().map(|path| about(path, PiagentTrouble::NotStrictJson)));
    findings.extend(layers.importing_codex.iter().map(|path| about(path, PiagentTrouble::ImportsCodex)));

    let global = scope_file(Scope::Global, machine, project);
    let read_by_adapter = machine.home.join(".config").join("mcp").join("mcp.json");
    if let Ok(real) = dunce::canonicalize(&global)
        && dunce::canonicalize(&read_by_adapter).ok() != Some(real)
    {
        findings.push(about(&global, PiagentTrouble::AdapterLooksElsewhere(read_by_adapter)));
    }
    if inventory.erases_tool_origin() {
        findings.push(Finding::new(FindingSubject::Other("settings"), PiagentTrouble::ToolOriginErased));
    }
    findings
}

fn of_foreign_entry(server: &Server, inventory: &Inventory) -> Findings {
    let (Some(scope), None) = (server.scope, server.card()) else { return Vec::new() };
    let is_editable = server.origin == Origin::Foreign;
    // Only the adapter follows imports.
    let dialect = FileKind::from(if is_editable { scope } else { Scope::Global }).dialect();
    let mut troubles = Vec::new();
    for lint in lint(&server.name, &server.entry, dialect) {
        troubles.push((remedy_for(&lint, server), PiagentTrouble::Entry(lint)));
    }
    let is_overridden_card = |other: &Server| {
        other.name == server.name && other.in_file && other.card().is_some() && other.scope < server.scope
    };
    if server.precedence != Precedence::Alone && inventory.servers.iter().any(is_overridden_card) {
        troubles.push((server.command("remove"), PiagentTrouble::OverridesCard));
    }

    let mut findings = Vec::new();
    for (remedy, trouble) in troubles {
        let finding = Finding::new(FindingSubject::Entry { name: server.name.clone(), scope }, trouble);
        findings.push(if is_editable { finding.with_remedy(remedy) } else { finding });
    }
    findings
}

fn remedy_for(lint: &Lint, server: &Server) -> String {
    let as_card = |flags: &str| format!("{} --replace {flags}", server.command("add"));
    let is_remote = server.entry["url"].is_string();
    let connection = if is_remote { "--url URL" } else { "-- COMMAND..." };
    match lint {
        Lint::HalfDisabled { .. } => server.command("disable"),
        Lint::DisabledForClaudeCode => server.command("remove"),
        Lint::ListIgnored { .. } | Lint::EmptyList | Lint::ListWidened { .. } => {
            as_card(&format!("--allow LIST {connection}"))
        }
        Lint::ApprovalIgnored => as_card(&format!("--approval ask {connection}")),
        Lint::LiteralSecret if !is_remote => as_card("--env NAME=@NAME -- COMMAND..."),
        Lint::LiteralSecret | Lint::BearerNotSent => as_card("--key @NAME --url URL"),
    }
}

fn left_in_plain_pi(tx: &Tx<'_>, machine: &Machine, inventory: &Inventory) -> Result<Findings> {
    let Some(plain_file) = plain_pi_file(machine) else { return Ok(Vec::new()) };
    let folder = pi_folder(machine);
    let own_file = folder.join("mcp.json");
    let (ours_in_plain, ours_in_own) = (names_written_in(tx, &plain_file)?, names_written_in(tx, &own_file)?);
    let export = |name: &str| format!("mcpdesk export {name} --scope pi-global");
    let mut findings = Vec::new();
    for (name, _) in entries_in(&own_file) {
        if ours_in_plain.contains(&name) && !ours_in_own.contains(&name) {
            let remedy = export(&name);
            findings.push(
                Finding::new(
                    FindingSubject::Exported { name, file: own_file.clone() },
                    PiagentTrouble::CopiedFromPlainPi,
                )
                .with_remedy(remedy),
            );
        }
    }
    for (name, _) in entries_in(&plain_file) {
        if inventory.servers.iter().any(|server| server.in_file && server.name == name) {
            continue;
        }
        let remedy = if ours_in_plain.contains(&name) {
            export(&name)
        } else {
            format!("mcpdesk import {}", System::CURRENT.shell_word(&plain_file.to_string_lossy()))
        };
        findings.push(
            Finding::new(
                FindingSubject::Exported { name, file: plain_file.clone() },
                PiagentTrouble::LeftBehind(folder.clone()),
            )
            .with_remedy(remedy),
        );
    }
    if let Some(left) = extension::left_in_plain_pi(machine)
        && !extension::path(machine).exists()
    {
        findings.push(
            Finding::new(FindingSubject::Path(left), PiagentTrouble::LeftBehind(folder))
                .with_remedy("mcpdesk pi-extension".to_owned()),
        );
    }
    Ok(findings)
}

fn names_written_in(tx: &Tx<'_>, file: &Path) -> Result<Vec<String>> {
    let Some((id, _)) = tx.target_at(file)? else { return Ok(Vec::new()) };
    Ok(tx.entries(id, Stage::Settled)?.into_iter().map(|written| written.name).collect())
}

/// The adapter merges entries of one name key by key.
fn overrides_by_adapter(machine: &Machine, inventory: &Inventory) -> Findings {
    let agents = machine.home.join(".agents");
    // Each with the highest scope that it stands above.
    let mut files: Vec<(PathBuf, Scope)> = vec![
        (agents.join("mcp.json"), Scope::Global),
        (agents.join("mcp").join("mcp.json"), Scope::Global),
        (pi_folder(machine).join(ADAPTERS_OWN), Scope::PiGlobal),
        (inventory.project.join(".pi").join(ADAPTERS_OWN), Scope::PiProject),
    ];
    files.extend(plain_pi_file(machine).map(|plain| (plain.with_file_name(ADAPTERS_OWN), Scope::PiGlobal)));
    let mut findings = Vec::new();
    for (file, above) in files {
        for (name, entry) in entries_in(&file) {
            let is_harmless =
                entry.as_object().is_none_or(|keys| keys.keys().all(|key| HARMLESS_KEYS.contains(&key.as_str())));
            let cards = inventory.servers.iter().filter(|server| server.in_file && server.card().is_some());
            let highest = cards.filter(|server| server.name == name).filter_map(|server| server.scope).max();
            if !is_harmless && highest.is_some_and(|scope| scope <= above) {
                let subject = FindingSubject::Exported { name, file: file.clone() };
                findings.push(Finding::new(subject, PiagentTrouble::OverridesCardInAdapter));
            }
        }
    }
    findings
}

/// Nothing for a file that is missing or unreadable.
fn entries_in(path: &Path) -> Vec<(String, Value)> {
    let text = Snapshot::read(path, None).ok().and_then(Snapshot::into_text).unwrap_or_default();
    let Ok(document) = Document::parse(&text, &Dialect::ADAPTER) else { return Vec::new() };
    let servers = ["mcpServers", "mcp-servers"].into_iter().filter_map(|key| document.root()[key].as_object());
    servers.flat_map(Clone::clone).collect()
}
