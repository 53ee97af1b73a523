//! Which file a scope, or a path, stands for.

use std::path::{Path, PathBuf};

use crate::card::{Client, Routing, Scope};
use crate::clients::{FileKind, plain_pi_file};
use crate::company;
use crate::desk::Result;
use crate::machine::Machine;
use crate::store::{Audience, Selection, Target};

pub const PROGRAM: &str = "mcpdesk";

/// A file, with whose syntax it has and the project that it is for.
pub struct FilePlace {
    pub kind: FileKind,
    pub project: PathBuf,
    pub path: PathBuf,
}

impl FilePlace {
    pub fn of(machine: &Machine, kind: FileKind, project: &Path, out: Option<&Path>) -> Result<Self> {
        let own = kind.file(machine, project);
        let Some(out) = out else { return Ok(Self { kind, project: project.to_owned(), path: own }) };
        let out = if out.is_dir() { out.join(own.file_name().unwrap_or_default()) } else { out.to_owned() };
        let out = std::path::absolute(&out).map_err(|_| company::Error::NoSuchFolder(out))?;
        let path = out
            .parent()
            .and_then(real_path)
            .zip(out.file_name())
            .map_or(out.clone(), |(folder, name)| folder.join(name));
        // An assistant's own file has that assistant's readers, and belongs to the repository that it lies in, whatever it is called here.
        if let Some(plain) = plain_pi_file(machine).filter(|plain| *plain == out || *plain == path) {
            return Ok(Self { kind: Scope::PiGlobal.into(), project: project.to_owned(), path: plain });
        }
        Ok(match FileKind::of_path(&out, machine).or_else(|| FileKind::of_path(&path, machine)) {
            Some((kind, folder)) => {
                let project = folder.and_then(real_path).unwrap_or_else(|| project.to_owned());
                Self { kind, path: kind.file(machine, &project), project }
            }
            None => Self { kind, project: project.to_owned(), path },
        })
    }

    /// As a target that holds no card yet.
    pub fn target(&self, machine: &Machine) -> Target {
        let FileKind { client, scope } = self.kind;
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

/// With the links in its folders followed, as far as those exist.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors()
        .find_map(|known| Some(dunce::canonicalize(known).ok()?.join(path.strip_prefix(known).ok()?)))
        .map(|real| real.components().collect())
}
