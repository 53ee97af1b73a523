//! Targets: making a file one, looking at them all, and letting one go.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::cards::find_card;
use super::change::Change;
use super::plan::{Intent, Planner};
use super::users::find_user;
use super::{Desk, Error, FileReport, Mode, Outcome, Result, Whose, project_folder};
use crate::card::{Address, Client, Name, Scope, is_exposed};
use crate::clients::{Force, Kind, plain_pi_file};
use crate::machine::Machine;
use crate::store::{Audience, Routing, Selection, Subject, Target, TargetId, UserId};

pub(super) const PROGRAM: &str = "mcpdesk";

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
        let place = self.place_of(request)?;
        let mut outcome = self.change(mode, |change| {
            let user = request.user.as_ref().map(|name| find_user(&change.tx, name)).transpose()?;
            let is_own = request.user.as_ref().is_none_or(|name| *name == change.machine.login);
            aim(change, request, place.target(change.machine), user.map(|stored| stored.id), is_own)
        })?;
        outcome.files.sort_by_key(|file| !file.requested);
        Ok(outcome)
    }

    /// One file for each active user, named after them, in `folder`.
    pub fn export_each_user(&self, request: &ExportRequest, folder: &Path, mode: Mode) -> Result<Outcome> {
        let place = self.place_of(&ExportRequest { out: None, ..request.clone() })?;
        let folder = real_path(folder)
            .filter(|folder| !folder.is_file())
            .ok_or_else(|| Error::NoSuchFolder(folder.to_owned()))?;
        self.change(mode, |change| {
            let (users, target) = (change.tx.users()?, place.target(change.machine));
            let mut users = users.iter().filter(|stored| stored.user.active).peekable();
            users.peek().ok_or(Error::NoActiveUser)?;
            users.try_for_each(|stored| {
                let path =
                    folder.join(stored.user.name.as_file_name()).with_added_extension(place.kind.dialect().extension());
                aim(change, request, Target { path, ..target.clone() }, Some(stored.id), false)
            })
        })
    }

    /// The file that a request is about.
    pub fn file_of(&self, request: &ExportRequest) -> Result<PathBuf> {
        self.place_of(request).map(|place| place.path)
    }

    fn place_of(&self, request: &ExportRequest) -> Result<Place> {
        let (client, scope) = (request.client.unwrap_or_default(), request.scope);
        let kind = Kind::new(client, scope).ok_or(Error::NoSuchScope { client, scope })?;
        let project = if scope.is_repository() { project_folder(&request.project)? } else { request.project.clone() };
        let place = Place::of(&self.machine, kind, &project, request.out.as_deref())?;
        Ok(match self.store.read()?.target_at(&place.path)? {
            Some((_, known)) if request.client.is_none() && known.client != Client::Piagent => {
                Place { kind: kind_of(&known), project: known.project.unwrap_or(project), path: known.path }
            }
            _ => place,
        })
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
                client: Some(target.client),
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

/// Makes `target` hold what the request asks for. `is_own` says that its user is the one who has this keyring.
fn aim(
    change: &mut Change<'_>,
    request: &ExportRequest,
    mut target: Target,
    user: Option<UserId>,
    is_own: bool,
) -> Result<()> {
    let before = change.tx.target_at(&target.path)?.map(|(_, target)| target);
    if before
        .as_ref()
        .is_some_and(|old| kind_of(old).dialect().servers_key() != kind_of(&target).dialect().servers_key())
    {
        return Err(Error::OtherClientsFile(target.path));
    }
    let theirs = before
        .as_ref()
        .filter(|old| request.out.is_some() && matches!(old.audience, Audience::User(_) | Audience::Nobody));
    match (user, theirs) {
        (Some(user), _) => (target.audience, target.has_keyring) = (Audience::User(user), is_own),
        // A file that is known only by its path stays its user's.
        (None, Some(theirs)) => (target.audience, target.has_keyring) = (theirs.audience.clone(), theirs.has_keyring),
        (None, None) => {}
    }
    target.routing = match &request.routing {
        Routing::Via(gateway) => Routing::Via(gateway_address(gateway).ok_or(Error::BadGateway)?),
        routing => routing.clone(),
    };
    target.has_keyring &= request.routing == Routing::Auto;
    if !target.has_keyring {
        target.launcher = PROGRAM.to_owned();
    }
    target.selection = match before.as_ref().map(|target| target.selection.clone()) {
        Some(Selection::Only(_)) | None if request.cards == Cards::All => Selection::AllBut(BTreeSet::new()),
        selection => selection.unwrap_or(target.selection),
    };
    for code in if let Cards::Named(codes) = &request.cards { codes.as_slice() } else { &[] } {
        target
            .selection
            .set(find_card(&change.tx, code, target.project.as_ref().unwrap_or(&request.project))?.id, true);
    }
    let id = put_target(change, before.as_ref(), &target)?;
    change.request(id, whole_file(request.overwrite_drift));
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

pub(super) fn kind_of(target: &Target) -> Kind {
    Kind { client: target.client, scope: target.scope }
}

/// With the links in its folders followed, as far as those exist.
pub(super) fn real_path(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors()
        .find_map(|known| Some(dunce::canonicalize(known).ok()?.join(path.strip_prefix(known).ok()?)))
        .map(|real| real.components().collect())
}

/// A file, with whose syntax it has and the project that it is for.
pub(super) struct Place {
    pub kind: Kind,
    pub project: PathBuf,
    pub path: PathBuf,
}

impl Place {
    pub fn of(machine: &Machine, kind: Kind, project: &Path, out: Option<&Path>) -> Result<Self> {
        let own = kind.file(machine, project);
        let Some(out) = out else { return Ok(Self { kind, project: project.to_owned(), path: own }) };
        let out = if out.is_dir() { out.join(own.file_name().unwrap_or_default()) } else { out.to_owned() };
        let out = std::path::absolute(&out).map_err(|_| Error::NoSuchFolder(out))?;
        let path = out
            .parent()
            .and_then(real_path)
            .zip(out.file_name())
            .map_or(out.clone(), |(folder, name)| folder.join(name));
        // An assistant's own file has that assistant's readers, and belongs to the repository that it lies in, whatever it is called here.
        if let Some(plain) = plain_pi_file(machine).filter(|plain| *plain == out || *plain == path) {
            return Ok(Self { kind: Scope::PiGlobal.into(), project: project.to_owned(), path: plain });
        }
        Ok(match Kind::of_path(&out, machine).or_else(|| Kind::of_path(&path, machine)) {
            Some((kind, folder)) => {
                let project = folder.and_then(real_path).unwrap_or_else(|| project.to_owned());
                Self { kind, path: kind.file(machine, &project), project }
            }
            None => Self { kind, project: project.to_owned(), path },
        })
    }

    /// As a target that holds no card yet.
    fn target(&self, machine: &Machine) -> Target {
        let Kind { client, scope } = self.kind;
        // A desktop application is not started from a shell, and has another PATH.
        let is_on_path =
            client != Client::ClaudeDesktop && machine.environment.find_program(PROGRAM, &machine.home).is_some();
        Target {
            path: self.path.clone(),
            client,
            scope,
            project: scope.is_repository().then(|| self.project.clone()),
            audience: if scope.is_repository() { Audience::Anyone } else { Audience::Login(machine.login.clone()) },
            routing: Routing::Auto,
            selection: Selection::nothing(),
            launcher: if is_on_path { PROGRAM.to_owned() } else { machine.program.to_string_lossy().into_owned() },
            has_keyring: true,
        }
    }
}

/// The file's target as it is stored, if it is one, and the target to start from.
pub(super) fn target_for(
    change: &Change<'_>,
    scope: Scope,
    project: &Path,
    out: Option<&Path>,
) -> Result<(Option<Target>, Target)> {
    let place = Place::of(change.machine, scope.into(), project, out)?;
    let before = change.tx.target_at(&place.path)?.map(|(_, target)| target);
    Ok((before.clone(), before.unwrap_or_else(|| place.target(change.machine))))
}

pub(super) fn put_target(change: &mut Change<'_>, before: Option<&Target>, target: &Target) -> Result<TargetId> {
    let id = change.tx.put_target(target)?;
    change.earlier.entry(id).or_insert_with(|| {
        before.cloned().unwrap_or_else(|| Target { selection: Selection::nothing(), ..target.clone() })
    });
    change.record(Subject::Target(id), &target.path.to_string_lossy(), before, Some(target))?;
    Ok(id)
}
