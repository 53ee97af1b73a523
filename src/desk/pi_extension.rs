//! Installing `/mcpdesk` in Pi.

use std::path::{Path, PathBuf};

use super::{Desk, Error, Mode, Result};
use crate::clients::{Snapshot, pi_extension};

impl Desk {
    /// Gives the extension's file, and whether it had to change. One that plain Pi has beside it is kept current too.
    pub fn install_pi_extension(&self, mode: Mode) -> Result<(PathBuf, bool)> {
        let path = pi_extension::path(&self.machine);
        let modified = self.write_pi_extension(&path, mode)?;
        if let Some(earlier) = pi_extension::left_in_plain_pi(&self.machine) {
            self.write_pi_extension(&earlier, mode)?;
        }
        Ok((path, modified))
    }

    fn write_pi_extension(&self, path: &Path, mode: Mode) -> Result<bool> {
        let source = pi_extension::source(&self.machine, self.database());
        let file = Snapshot::read(path, None).map_err(|fault| fault.at(path))?;
        if !file.text().is_none_or(pi_extension::is_ours) {
            return Err(Error::ForeignExtension(path.to_owned()));
        }
        let modified = file.text() != Some(&source);
        if modified && mode == Mode::Apply {
            file.stage(&source, 0o666).and_then(|staged| staged.replace()).map_err(|fault| fault.at(path))?;
        }
        Ok(modified)
    }
}
