//! Keeping the servers that the company's gateway starts from reading it: its files, its environment and each other's.
//!
//! A server is started through `mcpdesk confine`, which shuts itself in and then becomes the server.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod private;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::Args;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use crate::card::{Word, one_of};

/// What a server is shut in with, the best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Means {
    /// A mount namespace hides the files, and Landlock parts the processes. Only root may, and keeps its reach.
    #[default]
    Mounts,
    /// A user namespace parts the processes, and lets any account hide the files.
    UserNamespace,
    /// Landlock alone. It only grants, so nothing new can be made in the folders above a hidden one.
    Landlock,
}

/// The arguments of `mcpdesk confine`.
#[derive(Args, Clone, Debug, Default, PartialEq)]
pub struct Confinement {
    #[arg(long = "by", value_parser = one_of::<Means>())]
    pub means: Means,
    /// Hidden together with the files that are named after it, also those that come later.
    #[arg(long = "family")]
    pub families: Vec<PathBuf>,
    /// The same, where no more files will come.
    #[arg(long = "former-family")]
    pub former_families: Vec<PathBuf>,
    /// Hidden alone.
    #[arg(long = "hide")]
    pub paths: Vec<PathBuf>,
    #[arg(last = true)]
    command: Vec<OsString>,
}

/// Still this very program after an upgrade has replaced its file.
const OWN_PROGRAM: &str = "/proc/self/exe";

impl Confinement {
    /// The best that works on this computer. Each is tried in a process of its own, since a failure cannot be undone.
    pub fn best(program: &Path) -> Option<Self> {
        let works = |means: &&Means| {
            let mut trial = Command::new(program);
            trial.args(["confine", "--by", means.word()]).env_clear();
            trial.stdin(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
        };
        let offered = if cfg!(target_os = "linux") { Means::ALL } else { &[] };
        offered.iter().find(works).map(|means| Self { means: *means, ..Self::default() })
    }

    /// For the gateway. Where servers cannot be shut in, it closes its own memory as far as the system lets it.
    pub fn best_or_close_memory() -> io::Result<Option<Self>> {
        let best = Self::best(OWN_PROGRAM.as_ref());
        if best.is_none() {
            cfg_select! {
                target_os = "linux" => linux::keep_memory_private()?,
                windows => crate::system::windows::keep_memory_private()?,
                _ => (),
            };
        }
        Ok(best)
    }

    /// What stands before a server's own command.
    pub(super) fn launcher(&self) -> Vec<OsString> {
        let mut words = [OWN_PROGRAM, "confine", "--by", self.means.word()].map(OsString::from).to_vec();
        let hidden =
            [("--family", &self.families), ("--former-family", &self.former_families), ("--hide", &self.paths)];
        for (flag, paths) in hidden {
            for path in paths {
                words.extend([flag.into(), path.into()]);
            }
        }
        words.push("--".into());
        words
    }

    /// Shuts this process in, and turns it into the command. With no command, that only shows that the means work.
    pub fn enter(&self) -> io::Result<()> {
        cfg_select! {
            target_os = "linux" => linux::enter(self),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}
