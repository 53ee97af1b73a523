//! Reading a table of users.

use std::path::Path;

use crate::company;
use crate::company::import::ListTableShapes;
use crate::company::users::ListUsers;
use crate::desk::{Desk, Result};
use crate::roster::{Roster, TableOptions, UserTable};

impl Desk {
    pub fn open_user_table(&self, path: &Path, options: &TableOptions) -> Result<UserTable> {
        let shapes = self.request(&ListTableShapes)?;
        Ok(UserTable::open(path, options, &shapes, &self.company.progress).map_err(company::Error::from)?)
    }

    /// The users and groups that exist help to read names that a spreadsheet has damaged.
    pub fn read_users_in(&self, table: &UserTable) -> Result<Roster> {
        let users: Vec<_> = self.request(&ListUsers)?.into_iter().map(|stored| stored.user).collect();
        let groups = self.store().read()?.group_names()?;
        Ok(table.roster(&users, &groups, &self.company.progress).map_err(company::Error::from)?)
    }
}
