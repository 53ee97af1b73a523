//! Targets: making a file one, looking at them all, and letting one go.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::cards::find_card;
use super::change::Change;
use super::plan::{Intent, Planner};
use super::users::find_user;
use super::{Desk, Error, FileReport, Mode, Outcome, Result, Whose, project_folder};
use crate::card::{Name, Scope, Word};
use crate::clients::{Force, scope_file};
use crate::machine::Machine;
use crate::store::{Audience, Routing, Selection, Subject, Target, TargetId};

pub(super) const PROGRAM: &str = "mcpdesk";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExportRequest {
    pub scope: Scope,
    pub project: PathBuf,
    /// Another place for the file than the scope's own.
    pub out: Option<PathBuf>,
    /// Without one, a personal scope is for the logged-in user, and a repository scope for anyone.
    pub user: Option<Name>,
    pub cards: Cards,
    pub routing: Routing,
    pub overwrite_drift: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cards {
    /// Now and later, but for those that were removed from the file.
    #[default]
    All,
    /// These, besides what the file already has.
    Named(Vec<String>),
}

impl Desk {
    /// The file asked for comes first in the outcome.
    pub fn export(&self, request: &ExportRequest, mode: Mode) -> Result<Outcome> {
        let (scope, project, path) = self.place_of(request)?;
        let mut outcome = self.change(mode, |change| {
            let mut target = new_target(change.machine, scope, &project, path);
            let before = change.tx.target_at(&target.path)?.map(|(_, target)| target);
            if let Some(name) = &request.user {
                target.audience = Audience::User(find_user(&change.tx, name)?.id);
                target.has_keyring = *name == change.machine.login;
            } else if let Some(theirs) = before
                .as_ref()
                .filter(|old| request.out.is_some() && matches!(old.audience, Audience::User(_) | Audience::Nobody))
            {
                // A file that is known only by its path stays its user's.
                (target.audience, target.has_keyring) = (theirs.audience.clone(), theirs.has_keyring);
            }
            target.routing = request.routing;
            target.has_keyring &= request.routing == Routing::Auto;
            if !target.has_keyring {
                target.launcher = PROGRAM.to_owned();
            }
            target.selection = match before.as_ref().map(|target| target.selection.clone()) {
                Some(Selection::Only(_)) | None if request.cards == Cards::All => Selection::AllBut(BTreeSet::new()),
                selection => selection.unwrap_or(target.selection),
            };
            for code in if let Cards::Named(codes) = &request.cards { codes.as_slice() } else { &[] } {
                target.selection.set(find_card(&change.tx, code, &project)?.id, true);
            }
            let id = put_target(change, before.as_ref(), &target)?;
            change.request(id, whole_file(request.overwrite_drift));
            Ok(())
        })?;
        outcome.files.sort_by_key(|file| !file.requested);
        Ok(outcome)
    }

    /// The file that a request is about.
    pub fn file_of(&self, request: &ExportRequest) -> Result<PathBuf> {
        self.place_of(request).map(|(_, _, path)| path)
    }

    fn place_of(&self, request: &ExportRequest) -> Result<(Scope, PathBuf, PathBuf)> {
        let project =
            if request.scope.is_repository() { project_folder(&request.project)? } else { request.project.clone() };
        place(&self.machine, request.scope, &project, request.out.as_deref())
    }

    /// Brings a remembered file up to date as it is set up, for its own user and with its own cards.
    pub fn refresh(&self, path: &Path, overwrite_drift: bool, mode: Mode) -> Result<Outcome> {
        self.change(mode, |change| {
            let (id, _) = change.tx.target_at(path)?.ok_or_else(|| Error::NoSuchTarget(path.to_owned()))?;
            change.request(id, whole_file(overwrite_drift));
            Ok(())
        })
    }

    /// Every remembered file, with what bringing it up to date would do.
    pub fn targets(&self) -> Result<Vec<TargetSummary>> {
        let tx = self.store.read()?;
        let planner = Planner::new(&tx, &self.machine)?;
        let summary = |(id, target): (TargetId, Target)| {
            let report = planner.plan(id, target.clone(), None)?.report;
            let request = ExportRequest {
                scope: target.scope,
                project: target.project.unwrap_or_default(),
                out: Some(target.path),
                user: if let Whose::User(name) = &report.whose { Some(name.clone()) } else { None },
                cards: if matches!(target.selection, Selection::Only(_)) {
                    Cards::Named(Vec::new())
                } else {
                    Cards::All
                },
                routing: target.routing,
                overwrite_drift: false,
            };
            Ok(TargetSummary { request, report })
        };
        // One that holds no card is remembered only for undoing an edit of someone else's entry.
        tx.targets()?.into_iter().filter(|(_, target)| target.selection != Selection::nothing()).map(summary).collect()
    }

    pub fn is_target(&self, path: &Path) -> Result<bool> {
        Ok(self.store.read()?.target_at(path)?.is_some_and(|(_, target)| target.selection != Selection::nothing()))
    }

    pub fn stale_files(&self) -> Result<usize> {
        Ok(self.store.read()?.stale_targets()?.len())
    }

    /// Stops keeping a file up to date. The file itself is left as it is.
    pub fn forget_target(&self, path: &Path, mode: Mode) -> Result<Outcome> {
        self.change(mode, |change| {
            let (id, target) = change.tx.target_at(path)?.ok_or_else(|| Error::NoSuchTarget(path.to_owned()))?;
            change.tx.delete_target(id)?;
            change.record(Subject::Target(id), &path.to_string_lossy(), Some(&target), None).map(drop)
        })
    }
}

#[derive(Clone, Debug)]
pub struct TargetSummary {
    /// Exports the file again as it is set up.
    pub request: ExportRequest,
    pub report: FileReport,
}

fn whole_file(overwrite_drift: bool) -> Intent {
    Intent { force: if overwrite_drift { Force::Drift } else { Force::Nothing }, ..Intent::default() }
}

/// The scope whose readers the file has, its project, and the file.
fn place(machine: &Machine, scope: Scope, project: &Path, out: Option<&Path>) -> Result<(Scope, PathBuf, PathBuf)> {
    let own = scope_file(scope, machine, project);
    let Some(out) = out else { return Ok((scope, project.to_owned(), own)) };
    let out = if out.is_dir() { out.join(own.file_name().unwrap_or_default()) } else { out.to_owned() };
    let out = std::path::absolute(&out).map_err(|_| Error::NoSuchFolder(out))?;
    let real = |folder: &Path| dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let path = out.parent().zip(out.file_name()).map_or(out.clone(), |(folder, name)| real(folder).join(name));
    // A scope's own file has that scope's readers, and belongs to the repository that it lies in, whatever it is called here.
    for scope in Scope::ALL.iter().copied() {
        let depth = [(Scope::Project, 1), (Scope::PiProject, 2)]
            .into_iter()
            .find(|(own, _)| *own == scope)
            .map(|(_, depth)| depth);
        let folder = depth.and_then(|depth| out.ancestors().nth(depth)).unwrap_or(project);
        if [&out, &path].contains(&&scope_file(scope, machine, folder)) {
            return Ok((scope, real(folder), scope_file(scope, machine, &real(folder))));
        }
    }
    Ok((scope, project.to_owned(), path))
}

/// The file's target as it is stored, if it is one, and the target to start from.
pub(super) fn target_for(
    change: &Change<'_>,
    scope: Scope,
    project: &Path,
    out: Option<&Path>,
) -> Result<(Option<Target>, Target)> {
    let (scope, project, path) = place(change.machine, scope, project, out)?;
    let before = change.tx.target_at(&path)?.map(|(_, target)| target);
    Ok((before.clone(), before.unwrap_or_else(|| new_target(change.machine, scope, &project, path))))
}

/// A scope's file as a target that holds no card yet.
fn new_target(machine: &Machine, scope: Scope, project: &Path, path: PathBuf) -> Target {
    let on_path = machine.environment.find_program(PROGRAM, &machine.home).is_some();
    Target {
        path,
        scope,
        project: scope.is_repository().then(|| project.to_owned()),
        audience: if scope.is_repository() { Audience::Anyone } else { Audience::Login(machine.login.clone()) },
        routing: Routing::Auto,
        selection: Selection::nothing(),
        launcher: if on_path { PROGRAM.to_owned() } else { machine.program.to_string_lossy().into_owned() },
        has_keyring: true,
    }
}

pub(super) fn put_target(change: &mut Change<'_>, before: Option<&Target>, target: &Target) -> Result<TargetId> {
    let id = change.tx.put_target(target)?;
    change.earlier.entry(id).or_insert_with(|| {
        before.cloned().unwrap_or_else(|| Target { selection: Selection::nothing(), ..target.clone() })
    });
    change.record(Subject::Target(id), &target.path.to_string_lossy(), before, Some(target))?;
    Ok(id)
}
