//! The extension that adds `/mcpdesk` to Pi.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::clients::{pi_folder, plain_pi_file};
use crate::desk::{Desk, Error, Mode, Result};
use crate::file::Snapshot;
use crate::machine::Machine;

const SOURCE: &str = include_str!("extension.ts");

pub fn path(machine: &Machine) -> PathBuf {
    path_in(&pi_folder(machine))
}

/// Where plain Pi has one of ours, and piagent reads another folder.
pub fn left_in_plain_pi(machine: &Machine) -> Option<PathBuf> {
    let path = path_in(plain_pi_file(machine)?.parent()?);
    Snapshot::read(&path, None).ok()?.text().is_some_and(is_ours).then_some(path)
}

fn path_in(folder: &Path) -> PathBuf {
    folder.join("extensions").join("mcpdesk.ts")
}

/// It calls this very program on this database.
pub fn source(machine: &Machine, database: &Path) -> String {
    let command = json!([machine.program.to_string_lossy(), "--db", database.to_string_lossy()]);
    SOURCE.replacen(r#"["mcpdesk"]"#, &command.to_string(), 1)
}

/// Someone's own extension of the same name is not overwritten.
pub fn is_ours(text: &str) -> bool {
    text.lines().next() == SOURCE.lines().next()
}

impl Desk {
    /// Gives the extension's file, and whether it had to change. One that plain Pi has beside it is kept current too.
    pub fn install_pi_extension(&self, mode: Mode) -> Result<(PathBuf, bool)> {
        let current = path(&self.machine);
        let modified = self.write_pi_extension(&current, mode)?;
        if let Some(earlier) = left_in_plain_pi(&self.machine) {
            self.write_pi_extension(&earlier, mode)?;
        }
        Ok((current, modified))
    }

    fn write_pi_extension(&self, path: &Path, mode: Mode) -> Result<bool> {
        let source = source(&self.machine, self.database());
        let file = Snapshot::read(path, None).map_err(|fault| fault.at(path))?;
        if !file.text().is_none_or(is_ours) {
            return Err(Error::ForeignExtension(path.to_owned()));
        }
        let modified = file.text() != Some(&source);
        if modified && mode == Mode::Apply {
            file.stage(&source, 0o666).and_then(|staged| staged.replace()).map_err(|fault| fault.at(path))?;
        }
        Ok(modified)
    }
}
