//! Reading a table of users.

use std::path::Path;

use crate::company;
use crate::company::users::ListUsers;
use crate::desk::{Desk, Result};
use crate::roster::{Roster, read_file};

impl Desk {
    /// The users and groups that exist help to read names that a spreadsheet has damaged.
    pub fn read_user_file(&self, path: &Path, sheet: Option<&str>) -> Result<Roster> {
        let users: Vec<_> = self.request(&ListUsers)?.into_iter().map(|stored| stored.user).collect();
        let groups = self.store().read()?.group_names()?;
        Ok(read_file(path, sheet, &users, &groups, &self.company.progress).map_err(company::Error::from)?)
    }
}
