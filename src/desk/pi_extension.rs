//! Installing `/mcpdesk` in Pi.

use std::path::PathBuf;

use super::{Desk, Error, Mode, Result};
use crate::clients::{Snapshot, pi_extension};

impl Desk {
    /// Gives the extension's file, and whether it had to change.
    pub fn install_pi_extension(&self, mode: Mode) -> Result<(PathBuf, bool)> {
        let (path, source) = (pi_extension::path(&self.machine), pi_extension::source(&self.machine, self.database()));
        let file = Snapshot::read(&path, None).map_err(|fault| fault.at(&path))?;
        if !file.text().is_none_or(pi_extension::is_ours) {
            return Err(Error::ForeignExtension(path));
        }
        let modified = file.text() != Some(&source);
        if modified && mode == Mode::Apply {
            file.stage(&source, 0o666).and_then(|staged| staged.replace()).map_err(|fault| fault.at(&path))?;
        }
        Ok((path, modified))
    }
}
