//! What each server still needs, and what only looks right.

use std::collections::HashSet;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use tr::tr;

use super::finding::{Finding, Gap, Subject, Trouble};
use super::inventory::{Inventory, Origin, Precedence, Server};
use super::{BACKUP_FOLDER, Desk, Error, Result, StoredCard, TargetSummary};
use crate::card::Scope;
use crate::clients::{Kind, Lint, Status, lint, scope_file};
use crate::gateway::{Confinement, Means};
use crate::machine::wait_for;
use crate::system::detach;

pub struct Diagnosis {
    pub inventory: Inventory,
    pub findings: Vec<Finding>,
    /// What this system leaves open, which no command mends.
    pub gaps: Vec<Gap>,
}

impl Diagnosis {
    pub fn troubles_of<'a>(&'a self, server: &'a Server) -> impl Iterator<Item = &'a Trouble> {
        let is_about = |subject: &Subject| match subject {
            Subject::Entry { name, scope } => *name == server.name && server.scope == Some(*scope),
            Subject::Card(id, _) => server.card() == Some(*id),
            Subject::Exported { name, file } => *name == server.name && server.file.as_deref() == Some(file),
            Subject::Path(_) | Subject::Other(_) => false,
        };
        self.findings.iter().filter(move |finding| is_about(&finding.subject)).map(|finding| &finding.trouble)
    }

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
        findings.extend(self.overrides_by_adapter(&inventory));
        if is_asked(Some(Scope::PiGlobal)) {
            findings.extend(self.left_in_plain_pi(&inventory)?);
        }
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
            findings.push(Finding { subject: Subject::Other("docker"), trouble: Trouble::DockerDown, remedy: None });
        }
        findings.extend(self.of_cards(project)?);
        Ok(Diagnosis { inventory, findings, gaps: self.gaps()? })
    }

    fn of_cards(&self, project: &Path) -> Result<Vec<Finding>> {
        let tx = self.store.read()?;
        let held = tx.held_commands()?;
        let mut findings = Vec::new();
        for StoredCard { id, card, fault, .. } in
            tx.cards()?.into_iter().filter(|stored| stored.card.applies_in(Some(project)))
        {
            let is_held =
                card.active && !card.awaits_users && !held.is_empty() && held.contains(&card.connection.destination());
            let (trouble, verb) = match fault {
                Some(cause) => (Trouble::DamagedCard(Error::DamagedCard { code: card.code.clone(), cause }), "restore"),
                None if is_held => (Trouble::CommandHeld, "test"),
                None => continue,
            };
            let remedy = Some(format!("mcpdesk {verb} {}", card.code));
            findings.push(Finding { subject: Subject::Card(id, card.code), trouble, remedy });
        }
        Ok(findings)
    }

    /// Only for a company: someone with one PC has no gateway.
    fn gaps(&self) -> Result<Vec<Gap>> {
        if !self.store.read()?.has_tokens()? && self.gateway_url().is_none() {
            return Ok(Vec::new());
        }
        Ok(match Confinement::best(&self.machine.program).map(|confinement| confinement.means) {
            None => vec![Gap::FilesReadable],
            Some(Means::Landlock) => vec![Gap::NoNewFolders],
            Some(Means::Mounts | Means::UserNamespace) => {
                let worked_in =
                    [self.machine.home.clone(), std::env::temp_dir()].map(|folder| dunce::canonicalize(folder).ok());
                let mut folders = vec![self.store.backup_folder()?];
                folders.extend(self.database().parent().map(Path::to_owned));
                folders.retain(|folder| worked_in.contains(&Some(folder.clone())));
                let backups = self.store.backup_folder()?;
                let has_other_files =
                    std::fs::read_dir(&backups).map_or(0, Iterator::count) > self.store.backups()?.len();
                let is_read_only =
                    has_other_files && !folders.contains(&backups) && backups != self.store.usual_backup_folder();
                folders
                    .into_iter()
                    .map(Gap::SharedFolder)
                    .chain(is_read_only.then_some(Gap::ReadOnlyFolder(backups)))
                    .collect()
            }
        })
    }

    fn of_files(&self, inventory: &Inventory) -> Vec<Finding> {
        let Inventory { layers, approvals, project, .. } = inventory;
        let about = |path: &Path, trouble| Finding { subject: Subject::Path(path.to_owned()), trouble, remedy: None };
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
            findings.push(Finding {
                subject: Subject::Other("settings"),
                trouble: Trouble::ToolOriginErased,
                remedy: None,
            });
        }
        findings
    }

    /// What a move to another machine or disk leaves behind.
    fn of_this_computer(&self, inventory: &Inventory) -> Result<Vec<Finding>> {
        let listed: HashSet<_> = inventory.servers.iter().filter_map(Server::card).collect();
        let tx = self.store.read()?;
        let (mut cards, folder) = (tx.cards_with_secrets()?, tx.lost_backup_folder()?);
        // The keyring may wait for a person.
        drop(tx);
        cards.retain(|stored| stored.card.active && listed.contains(&stored.id));
        let keys = self.missing_keys(&cards).into_iter().map(|(stored, fault)| Finding {
            subject: Subject::Card(stored.id, stored.card.code.clone()),
            trouble: Trouble::KeyMissing(fault),
            remedy: None,
        });
        let backups = folder.map(|folder| Finding {
            subject: Subject::Path(folder),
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
        subject: Subject::Entry { name: server.name.clone(), scope },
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
    let report = &target.report;
    let stale = (report.failure.is_some() || report.modified).then(|| Finding {
        subject: Subject::Path(report.path.clone()),
        trouble: Trouble::Stale(report.failure.clone().map(|fault| fault.at(&report.path))),
        remedy: Some(report.command("--refresh")),
    });
    let drifted = report.cards.iter().filter(|card| card.needs_attention()).map(|card| Finding {
        subject: Subject::Exported { name: card.name.clone(), file: report.path.clone() },
        trouble: Trouble::Drift(card.clone()),
        remedy: (card.status != Some(Status::Conflict))
            .then(|| tr!("{} or {}", report.command("--refresh --force"), report.command("--take"))),
    });
    stale.into_iter().chain(drifted).collect()
}
