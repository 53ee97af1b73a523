//! What each server still needs, and what only looks right.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tr::tr;

use super::inventory::{Inventory, Origin, Precedence, Server};
use super::{BACKUP_FOLDER, CardReport, Desk, Result, TargetSummary};
use crate::card::{Scope, Word};
use crate::clients::{Drift, FileError, Kind, Lint, Status, lint, scope_file};
use crate::machine::wait_for;
use crate::secrets::VaultError;
use crate::system::detach;

pub struct Diagnosis {
    pub inventory: Inventory,
    pub findings: Vec<Finding>,
}

pub struct Finding {
    /// A server's name and scope, or a file.
    pub subject: String,
    pub trouble: Trouble,
    /// A command.
    pub remedy: Option<String>,
}

pub enum Trouble {
    Entry(Lint),
    OverridesCard,
    Unreadable(FileError),
    NotStrictJson,
    AdapterLooksElsewhere(PathBuf),
    ToolOriginErased,
    ImportsCodex,
    Stale(Option<FileError>),
    Drift(CardReport),
    DockerDown,
    KeyMissing(VaultError),
    NoBackupFolder,
}

impl Diagnosis {
    pub fn problems(&self) -> usize {
        self.findings.len() + self.inventory.servers.iter().filter(|server| !server.state.is_usable()).count()
    }
}

impl Desk {
    /// Starts no server.
    pub fn diagnose(&self, project: &Path, scope: Option<Scope>) -> Result<Diagnosis> {
        let mut inventory = self.inventory(project)?;
        let is_asked = |own: Option<Scope>| scope.is_none() || own == scope;
        let mut findings = self.of_files(&inventory);
        findings.extend(
            inventory
                .servers
                .iter()
                .filter(|server| is_asked(server.scope))
                .flat_map(|server| of_server(server, &inventory)),
        );
        findings.extend(
            self.targets()?.into_iter().filter(|target| is_asked(Some(target.report.kind.scope))).flat_map(of_target),
        );
        inventory.servers.retain(|server| is_asked(server.scope));
        findings.extend(self.of_this_computer(&inventory)?);
        let uses_docker =
            inventory.servers.iter().any(|server| server.state.is_usable() && server.target.starts_with("docker "));
        if uses_docker && !self.docker_answers() {
            findings.push(Finding { subject: "docker".to_owned(), trouble: Trouble::DockerDown, remedy: None });
        }
        Ok(Diagnosis { inventory, findings })
    }

    fn of_files(&self, inventory: &Inventory) -> Vec<Finding> {
        let Inventory { layers, approvals, project, .. } = inventory;
        let about = |path: &Path, trouble| Finding { subject: path.display().to_string(), trouble, remedy: None };
        let unreadable = layers.unreadable.iter().cloned().chain(approvals.fault());
        let mut findings: Vec<_> =
            unreadable.map(|error| about(&error.path.clone(), Trouble::Unreadable(error))).collect();
        findings.extend(layers.not_strict.iter().map(|path| about(path, Trouble::NotStrictJson)));
        findings.extend(layers.importing_codex.iter().map(|path| about(path, Trouble::ImportsCodex)));

        let (global, adapters) = (
            scope_file(Scope::Global, &self.machine, project),
            self.machine.home.join(".config").join("mcp").join("mcp.json"),
        );
        let real = |path: &Path| dunce::canonicalize(path).ok();
        if real(&global).is_some() && real(&global) != real(&adapters) {
            findings.push(about(&global, Trouble::AdapterLooksElsewhere(adapters)));
        }
        if inventory.erases_tool_origin() {
            findings.push(Finding { subject: "settings".to_owned(), trouble: Trouble::ToolOriginErased, remedy: None });
        }
        findings
    }

    /// What a move to another machine or disk leaves behind.
    fn of_this_computer(&self, inventory: &Inventory) -> Result<Vec<Finding>> {
        let listed: HashSet<_> = inventory.servers.iter().filter_map(Server::card).collect();
        let tx = self.store.read()?;
        let (mut cards, folder) = (tx.cards_with_secrets()?, tx.setting(BACKUP_FOLDER)?.unwrap_or_default());
        // The keyring may wait for a person.
        drop(tx);
        cards.retain(|stored| stored.card.active && listed.contains(&stored.id));
        let keys = self.missing_keys(&cards).into_iter().map(|(code, fault)| Finding {
            subject: code.to_string(),
            trouble: Trouble::KeyMissing(fault),
            remedy: None,
        });
        let backups = (!folder.is_empty() && !Path::new(&folder).is_dir()).then(|| Finding {
            subject: folder,
            trouble: Trouble::NoBackupFolder,
            remedy: Some(format!("mcpdesk config {BACKUP_FOLDER} DIR")),
        });
        Ok(keys.chain(backups).collect())
    }

    fn docker_answers(&self) -> bool {
        const PATIENCE: Duration = Duration::from_secs(10);
        let Some(docker) = self.machine.environment.find_program("docker", &self.machine.home) else { return false };
        let mut command = Command::new(docker);
        command.arg("info").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let Ok(mut probe) = detach(&mut command).spawn() else { return false };
        wait_for(PATIENCE, || probe.try_wait().transpose());
        _ = probe.kill();
        probe.wait().is_ok_and(|status| status.success())
    }
}

fn of_server(server: &Server, inventory: &Inventory) -> Vec<Finding> {
    let Some(scope) = server.scope.filter(|_| server.card().is_none()) else { return Vec::new() };
    let is_editable = server.origin == Origin::Foreign;
    let finding = |trouble, remedy: String| Finding {
        subject: format!("{} ({})", server.name, scope.word()),
        trouble,
        remedy: is_editable.then_some(remedy),
    };
    let as_card = |flags: &str| format!("{} --replace {flags}", server.command("add"));
    let connection = if server.entry()["url"].is_string() { "--url URL" } else { "-- COMMAND..." };
    // Only the adapter follows imports.
    let dialect = Kind::from(if is_editable { scope } else { Scope::Global }).dialect();
    let mut findings = Vec::new();
    for lint in lint(&server.name, &server.entry(), dialect) {
        let remedy = match lint {
            Lint::HalfDisabled { .. } => server.command("disable"),
            Lint::DisabledForClaudeCode => server.command("remove"),
            Lint::BearerNotSent => as_card("--key @NAME --url URL"),
            Lint::ListIgnored { .. } | Lint::EmptyList | Lint::ListWidened { .. } => {
                as_card(&format!("--allow LIST {connection}"))
            }
            Lint::ApprovalIgnored => as_card(&format!("--approval ask {connection}")),
            Lint::LiteralSecret if server.entry()["url"].is_string() => as_card("--key @NAME --url URL"),
            Lint::LiteralSecret => as_card("--env NAME=@NAME -- COMMAND..."),
        };
        findings.push(finding(Trouble::Entry(lint), remedy));
    }
    let is_overridden_card = |other: &Server| {
        other.name == server.name && other.in_file && other.card().is_some() && other.scope < server.scope
    };
    if server.precedence != Precedence::Alone && inventory.servers.iter().any(is_overridden_card) {
        findings.push(finding(Trouble::OverridesCard, server.command("remove")));
    }
    findings
}

fn of_target(target: TargetSummary) -> Vec<Finding> {
    let (report, path) = (&target.report, target.report.path.display());
    let stale = (report.failure.is_some() || report.modified).then(|| Finding {
        subject: path.to_string(),
        trouble: Trouble::Stale(report.failure.clone().map(|fault| fault.at(&report.path))),
        remedy: Some(report.command("--refresh")),
    });
    let drifted = report.cards.iter().filter(|card| card.needs_attention()).map(|card| Finding {
        subject: format!("{} ({path})", card.name),
        trouble: Trouble::Drift(card.clone()),
        remedy: (card.status != Some(Status::Conflict))
            .then(|| tr!("{} or {}", report.command("--refresh --force"), report.command("--take"))),
    });
    stale.into_iter().chain(drifted).collect()
}

impl Trouble {
    /// Never translated.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Entry(Lint::HalfDisabled { .. } | Lint::DisabledForClaudeCode) => "disabled-yet-runs",
            Self::Entry(Lint::BearerNotSent) => "bearer-not-sent",
            Self::Entry(Lint::ListIgnored { .. }) => "list-ignored",
            Self::Entry(Lint::EmptyList | Lint::ListWidened { .. }) => "list-widened",
            Self::Entry(Lint::ApprovalIgnored) => "approval-ignored",
            Self::Entry(Lint::LiteralSecret) => "literal-secret",
            Self::OverridesCard => "overrides-card",
            Self::Unreadable(_) | Self::NotStrictJson => "unreadable",
            Self::AdapterLooksElsewhere(_) => "not-read",
            Self::ToolOriginErased | Self::ImportsCodex => "blocks-all-calls",
            Self::Stale(_) => "stale",
            Self::Drift(CardReport { status: Some(Status::Conflict), .. }) => "conflict",
            Self::Drift(CardReport { status: Some(Status::Drift(Drift::Widened)), .. }) => "drift-widened",
            Self::Drift(_) => "drift",
            Self::DockerDown => "docker-down",
            Self::KeyMissing(_) => "key-missing",
            Self::NoBackupFolder => "no-backup-folder",
        }
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Entry(lint) => lint.to_string(),
            Self::OverridesCard => tr!("It overrides the card of the same name in a lower scope, so the card's limits may not hold."),
            Self::Unreadable(error) => error.fault.to_string(),
            Self::NotStrictJson => tr!("The file has a comment, a trailing comma or a byte order mark, so Claude Code and piagent cannot read it. Remove those."),
            Self::AdapterLooksElsewhere(path) => tr!("pi-mcp-adapter ignores XDG_CONFIG_HOME and reads {} instead. Link that to this file.", path.display()),
            Self::ToolOriginErased => tr!("toolPrefix is \"none\" while directTools is on, so piagent blocks every call. Remove one of the two."),
            Self::ImportsCodex => tr!("The file imports a Codex config, which piagent cannot read, so it blocks every call. Remove the import."),
            Self::Stale(Some(error)) => tr!("Out of date: {}", error.fault),
            Self::Stale(None) => tr!("The file is behind the cards."),
            Self::Drift(card) => card.explanation(),
Self::KeyMissing(fault) => fault.to_string(),
Self::NoBackupFolder => tr!("The backup folder is gone, so no backup is made. Bring it back, or choose another."),
            Self::DockerDown => tr!("Docker is installed, but does not answer. Start it."),
        })
    }
}
