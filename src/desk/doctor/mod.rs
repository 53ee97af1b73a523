//! What each server still needs, and what only looks right.

mod trouble;

use std::collections::HashSet;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

pub use trouble::{Gap, Trouble};

use super::files::{FileReport, Planner};
use super::finding::{Finding, FindingSubject};
use super::piagent::{self, Inventory, Server};
use super::{Desk, Result};
use crate::card::{Card, Scope};
use crate::clients::Status;
use crate::company;
use crate::gateway::{Confinement, Means};
use crate::machine::wait_for;
use crate::store::{BACKUP_FOLDER, StoredCard, Tx};
use crate::system::detach;

pub struct Diagnosis {
    pub inventory: Inventory,
    pub findings: Vec<Finding<Trouble>>,
    /// What this system leaves open, which no command mends.
    pub gaps: Vec<Gap>,
}

impl Diagnosis {
    pub fn troubles_of<'a>(&'a self, server: &'a Server) -> impl Iterator<Item = &'a Trouble> {
        let is_about = |subject: &FindingSubject| match subject {
            FindingSubject::Entry { name, scope } => *name == server.name && server.scope == Some(*scope),
            FindingSubject::Card(id, _) => server.card() == Some(*id),
            FindingSubject::Exported { name, file } => *name == server.name && server.file.as_deref() == Some(file),
            FindingSubject::Path(_) | FindingSubject::Other(_) => false,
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
        let tx = self.store().read()?;
        let planner = Planner::new(&tx, &self.machine)?;
        let of_piagent = piagent::findings(&tx, &self.machine, &inventory, scope)?;
        let mut findings: Vec<_> = of_piagent.into_iter().map(|finding| finding.map(Trouble::Piagent)).collect();
        for target in planner.summaries()? {
            if is_asked(Some(target.report.kind.scope)) {
                findings.extend(findings_of_file(&target.report));
            }
        }
        let of_cards = findings_of_cards(&tx, planner.cards()?, project)?;
        drop(tx);
        inventory.servers.retain(|server| is_asked(server.scope));
        findings.extend(self.findings_after_a_move(&inventory)?);
        let uses_docker =
            inventory.servers.iter().any(|server| server.state.is_usable() && server.target.starts_with("docker "));
        if uses_docker && !self.docker_answers() {
            findings.push(Finding::new(FindingSubject::Other("docker"), Trouble::DockerDown));
        }
        findings.extend(of_cards);
        Ok(Diagnosis { inventory, findings, gaps: self.gaps()? })
    }

    /// What a move to another machine or disk leaves behind.
    fn findings_after_a_move(&self, inventory: &Inventory) -> Result<Vec<Finding<Trouble>>> {
        let listed: HashSet<_> = inventory.servers.iter().filter_map(Server::card).collect();
        let tx = self.store().read()?;
        let (mut cards, lost_folder) = (tx.cards_with_secrets()?, tx.lost_backup_folder()?);
        // The keyring may wait for a person.
        drop(tx);
        cards.retain(|stored| stored.card.active && listed.contains(&stored.id));
        let mut findings = Vec::new();
        for (stored, fault) in self.company.missing_keys(&cards) {
            findings.push(Finding::new(
                FindingSubject::Card(stored.id, stored.card.code.clone()),
                Trouble::KeyMissing(fault),
            ));
        }
        if let Some(folder) = lost_folder {
            findings.push(
                Finding::new(FindingSubject::Path(folder), Trouble::NoBackupFolder)
                    .with_remedy(format!("mcpdesk config {BACKUP_FOLDER} DIR")),
            );
        }
        Ok(findings)
    }

    /// Only for a company: someone with one PC has no gateway.
    fn gaps(&self) -> Result<Vec<Gap>> {
        if !self.store().read()?.has_tokens()? && self.gateway_url().is_none() {
            return Ok(Vec::new());
        }
        match Confinement::best(&self.machine.program).map(|confinement| confinement.means) {
            None => Ok(vec![Gap::FilesReadable]),
            Some(Means::Landlock) => Ok(vec![Gap::NoNewFolders]),
            Some(Means::Mounts | Means::UserNamespace) => self.gaps_of_folders(),
        }
    }

    fn gaps_of_folders(&self) -> Result<Vec<Gap>> {
        let worked_in =
            [self.machine.home.clone(), std::env::temp_dir()].map(|folder| dunce::canonicalize(folder).ok());
        let is_worked_in = |folder: &Path| worked_in.contains(&Some(folder.to_owned()));
        let backups = self.store().backup_folder()?;
        let mut gaps = Vec::new();
        for folder in [Some(backups.as_path()), self.database().parent()].into_iter().flatten() {
            if is_worked_in(folder) {
                gaps.push(Gap::SharedFolder(folder.to_owned()));
            }
        }
        let has_other_files = std::fs::read_dir(&backups).map_or(0, Iterator::count) > self.store().backups()?.len();
        if has_other_files && !is_worked_in(&backups) && backups != self.store().usual_backup_folder() {
            gaps.push(Gap::ReadOnlyFolder(backups));
        }
        Ok(gaps)
    }

    fn docker_answers(&self) -> bool {
        const TIMEOUT: Duration = Duration::from_secs(10);
        let Some(docker) = self.machine.environment.find_program("docker", &self.machine.home) else { return false };
        let mut command = Command::new(docker);
        command.arg("info").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let Ok(mut probe) = detach(&mut command).spawn() else { return false };
        wait_for(TIMEOUT, || !matches!(probe.try_wait(), Ok(None)));
        _ = probe.kill();
        probe.wait().is_ok_and(|status| status.success())
    }
}

fn findings_of_cards(tx: &Tx<'_>, cards: &[StoredCard], project: &Path) -> Result<Vec<Finding<Trouble>>> {
    let (held, outdated) = (tx.held_commands()?, tx.outdated_secrets()?);
    let has_old_key =
        |card: &Card| !outdated.is_empty() && card.connection.secrets().iter().any(|(_, id)| outdated.contains(id));
    let is_held = |card: &Card| {
        card.active && !card.limits.awaits_users && !held.is_empty() && held.contains(&card.connection.destination())
    };
    let mut findings = Vec::new();
    for StoredCard { id, card, fault, .. } in cards.iter().filter(|stored| stored.card.applies_in(Some(project))) {
        let (trouble, command) = match fault.clone() {
            Some(cause) => (
                Trouble::DamagedCard(company::Error::DamagedCard { code: card.code.clone(), cause }),
                format!("restore {}", card.code),
            ),
            None if is_held(card) => (Trouble::CommandHeld, format!("test {}", card.code)),
            None if has_old_key(card) => (Trouble::KeyOutdated, format!("edit {} --key-stdin", card.code)),
            None => continue,
        };
        let remedy = format!("mcpdesk {command}");
        findings.push(Finding::new(FindingSubject::Card(*id, card.code.clone()), trouble).with_remedy(remedy));
    }
    Ok(findings)
}

fn findings_of_file(report: &FileReport) -> Vec<Finding<Trouble>> {
    let mut findings = Vec::new();
    if report.failure.is_some() || report.modified {
        let trouble = Trouble::Stale(report.failure.clone().map(|fault| fault.at(&report.path)));
        findings.push(
            Finding::new(FindingSubject::Path(report.path.clone()), trouble).with_remedy(report.command("--refresh")),
        );
    }
    for card in report.cards.iter().filter(|card| card.needs_attention()) {
        let subject = FindingSubject::Exported { name: card.name.clone(), file: report.path.clone() };
        let mut finding = Finding::new(subject, Trouble::Drift(card.clone()));
        if card.status != Some(Status::Conflict) {
            finding.remedies = vec![report.command("--refresh --force"), report.command("--take")];
        }
        findings.push(finding);
    }
    findings
}
