//! Targets: making a file one, looking at them all, and letting one go.

mod take;
mod undo;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::files::{FilePlace, FileReport, FileUser, FileWork, Intent, PROGRAM, Planner, real_path};
use super::{Desk, Mode, Outcome};
use crate::card::{Address, Client, Name, Routing, Scope, is_exposed};
use crate::clients::{FileKind, Force};
use crate::company;
use crate::company::cards::find_card;
use crate::company::users::find_user;
use crate::company::{Change, project_folder};
use crate::desk::{Error, Result};
use crate::store::{Audience, Selection, Subject, Target, TargetId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExportRequest {
    /// Without one, piagent, or the assistant that the file named by `out` was exported for.
    pub client: Option<Client>,
    pub scope: Scope,
    pub project: PathBuf,
    /// Another place for the file than the scope's own.
    pub out: Option<PathBuf>,
    /// Without one, a personal scope is for the logged-in user, and a repository scope for anyone.
    pub user: Option<Name>,
    pub cards: ExportedCards,
    pub routing: Routing,
    pub overwrite_drift: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum ExportedCards {
    /// Now and later, but for those that were removed from the file.
    #[default]
    All,
    /// These, besides what the file already has.
    Named(Vec<String>),
}

impl ExportRequest {
    /// Whether it names only a file. A check of such a request is about the file as it was exported, whoever it is for.
    pub fn is_bare(&self) -> bool {
        self.user.is_none() && self.cards == ExportedCards::All && self.routing == Routing::Auto
    }
}

impl Desk {
    /// The file asked for comes first in the outcome.
    pub fn export(&self, request: &ExportRequest, mode: Mode) -> Result<Outcome> {
        let place = self.place_of(request)?;
        let mut outcome = self.change(mode, |change, files| {
            let mut target = place.target(&self.machine);
            if let Some(name) = &request.user {
                target.audience = Audience::User(find_user(&change.tx, name)?.id);
                target.has_keyring = *name == self.machine.login;
            }
            set_up_target(change, files, request, target)
        })?;
        outcome.files.sort_by_key(|file| !file.requested);
        Ok(outcome)
    }

    /// One file for each active user, named after them, in `folder`.
    pub fn export_each_user(&self, request: &ExportRequest, folder: &Path, mode: Mode) -> Result<Outcome> {
        let place = self.place_of(&ExportRequest { out: None, ..request.clone() })?;
        let folder = real_path(folder)
            .filter(|folder| !folder.is_file())
            .ok_or_else(|| company::Error::NoSuchFolder(folder.to_owned()))?;
        self.change(mode, |change, files| {
            let mut users = change.tx.users()?;
            users.retain(|stored| stored.user.active);
            if users.is_empty() {
                return Err(company::Error::NoActiveUser.into());
            }
            let target = place.target(&self.machine);
            for stored in users {
                let path =
                    folder.join(stored.user.name.as_file_name()).with_added_extension(place.kind.dialect().extension());
                set_up_target(
                    change,
                    files,
                    request,
                    Target { path, audience: Audience::User(stored.id), has_keyring: false, ..target.clone() },
                )?;
            }
            Ok(())
        })
    }

    /// The file that a request is about.
    pub fn file_of(&self, request: &ExportRequest) -> Result<PathBuf> {
        self.place_of(request).map(|place| place.path)
    }

    fn place_of(&self, request: &ExportRequest) -> Result<FilePlace> {
        let (client, scope) = (request.client.unwrap_or_default(), request.scope);
        let kind = FileKind::new(client, scope).ok_or(Error::NoSuchScope { client, scope })?;
        let project = if scope.is_repository() { project_folder(&request.project)? } else { request.project.clone() };
        let place = FilePlace::of(&self.machine, kind, &project, request.out.as_deref())?;
        Ok(match self.store().read()?.target_at(&place.path)? {
            Some((_, known)) if request.client.is_none() && known.client != Client::Piagent => FilePlace {
                kind: FileKind::of_target(&known),
                project: known.project.unwrap_or(project),
                path: known.path,
            },
            _ => place,
        })
    }

    /// Brings remembered files up to date as they are set up, each for its own user and with its own cards.
    pub fn refresh(&self, paths: &[PathBuf], overwrite_drift: bool, mode: Mode) -> Result<Outcome> {
        self.change(mode, |change, files| {
            for path in paths {
                let (id, _) = change.tx.target_at(path)?.ok_or_else(|| Error::NoSuchTarget(path.clone()))?;
                files.request(id, whole_file(overwrite_drift));
            }
            Ok(())
        })
    }

    /// Every remembered file, with what bringing it up to date would do.
    pub fn targets(&self) -> Result<Vec<TargetSummary>> {
        let tx = self.store().read()?;
        Planner::new(&tx, &self.machine)?.summaries()
    }

    pub fn is_target(&self, path: &Path) -> Result<bool> {
        Ok(self.store().read()?.target_at(path)?.is_some_and(|(_, target)| target.selection != Selection::nothing()))
    }

    pub fn stale_files(&self) -> Result<usize> {
        Ok(self.store().read()?.stale_targets()?.len())
    }

    /// Stops keeping these files up to date. The files themselves are left as they are.
    pub fn forget_targets(&self, paths: &[PathBuf], mode: Mode) -> Result<Outcome> {
        self.change(mode, |change, _| {
            for path in paths {
                let (id, target) = change.tx.target_at(path)?.ok_or_else(|| Error::NoSuchTarget(path.clone()))?;
                change.tx.delete_target(id)?;
                change.record(Subject::Target(id), &path.to_string_lossy(), Some(&target), None)?;
            }
            Ok(())
        })
    }
}

#[derive(Clone, Debug)]
pub struct TargetSummary {
    /// Exports the file again as it is set up.
    pub request: ExportRequest,
    pub report: FileReport,
}

impl Planner<'_> {
    pub(super) fn summaries(&self) -> Result<Vec<TargetSummary>> {
        let summary = |(id, target): (TargetId, Target)| {
            let report = self.plan(id, target.clone(), None)?.report;
            let request = ExportRequest {
                client: Some(target.client),
                scope: target.scope,
                project: target.project.unwrap_or_default(),
                out: Some(target.path),
                user: if let FileUser::User(name) = &report.user { Some(name.clone()) } else { None },
                cards: if matches!(target.selection, Selection::Only(_)) {
                    ExportedCards::Named(Vec::new())
                } else {
                    ExportedCards::All
                },
                routing: target.routing,
                overwrite_drift: false,
            };
            Ok(TargetSummary { request, report })
        };
        // One that holds no card is remembered only for undoing an edit of someone else's entry.
        self.tx
            .targets()?
            .into_iter()
            .filter(|(_, target)| target.selection != Selection::nothing())
            .map(summary)
            .collect()
    }
}

fn whole_file(overwrite_drift: bool) -> Intent {
    Intent { force: if overwrite_drift { Force::Drift } else { Force::Nothing }, ..Intent::default() }
}

/// Makes `target` hold what the request asks for.
fn set_up_target(
    change: &mut Change<'_>,
    files: &mut FileWork<'_>,
    request: &ExportRequest,
    mut target: Target,
) -> Result<()> {
    let before = change.tx.target_at(&target.path)?.map(|(_, target)| target);
    if let Some(old) = &before {
        if FileKind::of_target(old).dialect().servers_key() != FileKind::of_target(&target).dialect().servers_key() {
            return Err(Error::OtherClientsFile(target.path));
        }
        // A file that is known only by its path stays its user's.
        let names_no_user = !matches!(target.audience, Audience::User(_));
        if names_no_user && request.out.is_some() && matches!(old.audience, Audience::User(_) | Audience::Nobody) {
            target.audience = old.audience.clone();
            target.has_keyring = old.has_keyring;
        }
    }
    target.routing = match &request.routing {
        Routing::Via(gateway) => Routing::Via(gateway_address(gateway).ok_or(Error::BadGateway)?),
        routing => routing.clone(),
    };
    target.has_keyring &= request.routing == Routing::Auto;
    if !target.has_keyring {
        PROGRAM.clone_into(&mut target.launcher);
    }
    target.selection = match before.as_ref().map(|target| target.selection.clone()) {
        Some(Selection::Only(_)) | None if request.cards == ExportedCards::All => Selection::AllBut(BTreeSet::new()),
        selection => selection.unwrap_or(target.selection),
    };
    if let ExportedCards::Named(codes) = &request.cards {
        for code in codes {
            let stored = find_card(&change.tx, code, target.project.as_ref().unwrap_or(&request.project))?;
            target.selection.set(stored.id, true);
        }
    }
    let id = files.put_target(change, before.as_ref(), &target)?;
    files.request(id, whole_file(request.overwrite_drift));
    Ok(())
}

/// Without `/mcp`, which each entry adds.
fn gateway_address(typed: &str) -> Option<String> {
    let is_plain = |url: &url::Url| {
        !is_exposed(url) && url.query().is_none() && url.fragment().is_none() && !url.as_str().contains('$')
    };
    let url = Address::to_url(typed.trim()).ok().filter(is_plain)?;
    Some(url.as_str().trim_end_matches('/').trim_end_matches("/mcp").to_owned())
}
