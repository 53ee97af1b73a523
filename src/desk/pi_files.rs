//! The doctor's look at the files around piagent's four: plain Pi's, which piagent has stopped reading, and the adapter's own.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::finding::{Finding, Subject, Trouble};
use super::inventory::Inventory;
use super::{Desk, Result};
use crate::card::Scope;
use crate::clients::{Dialect, Document, Snapshot, pi_extension, pi_folder, plain_pi_file};
use crate::system::System;

const ADAPTERS_OWN: &str = "mcp-adapter.json";
/// These say when a server runs and how its tools are shown, and nothing of what it is or gives.
const HARMLESS_KEYS: [&str; 7] =
    ["lifecycle", "idleTimeout", "directTools", "toolPrefix", "debug", "enabled", "disabled"];

/// Nothing for a file that is missing or unreadable.
fn entries_in(path: &Path) -> Vec<(String, Value)> {
    let text = Snapshot::read(path, None).ok().and_then(Snapshot::into_text).unwrap_or_default();
    let Ok(document) = Document::parse(&text, &Dialect::ADAPTER) else { return Vec::new() };
    let servers = ["mcpServers", "mcp-servers"].into_iter().filter_map(|key| document.root()[key].as_object());
    servers.flat_map(Clone::clone).collect()
}

impl Desk {
    pub(super) fn left_in_plain_pi(&self, inventory: &Inventory) -> Result<Vec<Finding>> {
        let Some(file) = plain_pi_file(&self.machine) else { return Ok(Vec::new()) };
        let (tx, folder) = (self.store.read()?, pi_folder(&self.machine));
        let written_in = |file: &Path| -> Result<Vec<String>> {
            let Some((id, _)) = tx.target_at(file)? else { return Ok(Vec::new()) };
            Ok(tx.entries(id, false)?.into_iter().map(|written| written.name).collect())
        };
        let own_file = folder.join("mcp.json");
        let (ours, ours_in_own) = (written_in(&file)?, written_in(&own_file)?);
        let mut findings = Vec::new();
        for (name, _) in entries_in(&own_file) {
            if ours.contains(&name) && !ours_in_own.contains(&name) {
                let remedy = Some(format!("mcpdesk export {name} --scope pi-global"));
                let subject = Subject::Exported { name, file: own_file.clone() };
                findings.push(Finding { subject, trouble: Trouble::CopiedFromPlainPi, remedy });
            }
        }
        for (name, _) in entries_in(&file) {
            if inventory.servers.iter().any(|server| server.in_file && server.name == name) {
                continue;
            }
            let remedy = if ours.contains(&name) {
                format!("mcpdesk export {name} --scope pi-global")
            } else {
                format!("mcpdesk import {}", System::CURRENT.shell_word(&file.to_string_lossy()))
            };
            let subject = Subject::Exported { name, file: file.clone() };
            findings.push(Finding { subject, trouble: Trouble::LeftBehind(folder.clone()), remedy: Some(remedy) });
        }
        if let Some(extension) = pi_extension::left_in_plain_pi(&self.machine)
            && !pi_extension::path(&self.machine).exists()
        {
            let remedy = Some("mcpdesk pi-extension".to_owned());
            findings.push(Finding { subject: Subject::Path(extension), trouble: Trouble::LeftBehind(folder), remedy });
        }
        Ok(findings)
    }

    /// The adapter merges entries of one name key by key.
    pub(super) fn overrides_by_adapter(&self, inventory: &Inventory) -> Vec<Finding> {
        let agents = self.machine.home.join(".agents");
        // Each with the highest scope that it stands above.
        let mut files: Vec<(PathBuf, Scope)> = vec![
            (agents.join("mcp.json"), Scope::Global),
            (agents.join("mcp").join("mcp.json"), Scope::Global),
            (pi_folder(&self.machine).join(ADAPTERS_OWN), Scope::PiGlobal),
            (inventory.project.join(".pi").join(ADAPTERS_OWN), Scope::PiProject),
        ];
        files.extend(plain_pi_file(&self.machine).map(|plain| (plain.with_file_name(ADAPTERS_OWN), Scope::PiGlobal)));
        let mut findings = Vec::new();
        for (file, above) in files {
            for (name, entry) in entries_in(&file) {
                let is_harmless =
                    entry.as_object().is_none_or(|keys| keys.keys().all(|key| HARMLESS_KEYS.contains(&key.as_str())));
                let cards = inventory.servers.iter().filter(|server| server.in_file && server.card().is_some());
                let highest = cards.filter(|server| server.name == name).filter_map(|server| server.scope).max();
                if !is_harmless && highest.is_some_and(|scope| scope <= above) {
                    let subject = Subject::Exported { name, file: file.clone() };
                    findings.push(Finding { subject, trouble: Trouble::OverridesCardInAdapter, remedy: None });
                }
            }
        }
        findings
    }
}
