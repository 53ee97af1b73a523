//! The ways into a window, which a build for a server lacks.

#[cfg(feature = "gui")]
pub use with_window::{ask, demo, open, prompter};
#[cfg(not(feature = "gui"))]
pub use without_window::{ask, open as demo, open, prompter};

use super::{Failure, Globals, Reply};
use crate::gateway::Prompter;
use crate::machine::Environment;

#[cfg(feature = "gui")]
mod with_window {
    use std::sync::Arc;

    use super::{Environment, Failure, Globals, Prompter, Reply};
    use crate::cli::Exit;
    use crate::gateway::ALLOWED;
    use crate::gui::{self, Start};
    use crate::machine::Machine;
    use crate::secrets::OsKeyring;
    use crate::wording::current_language;

    pub fn open(globals: &Globals) -> Result<Reply, Failure> {
        let machine = Machine::detect()?;
        let (database, project) = (globals.database(&machine), globals.project()?);
        gui::run(Start { database, project, language: globals.lang, machine, vault: Arc::new(OsKeyring::default()) })?;
        Ok(Reply::silent(Exit::Success))
    }

    pub fn demo(globals: &Globals) -> Result<Reply, Failure> {
        gui::demo(Machine::detect()?, globals.lang)?;
        Ok(Reply::silent(Exit::Success))
    }

    pub fn ask() -> Result<Reply, Failure> {
        Ok(if gui::ask(&Environment::of_process())? {
            Reply::lines(vec![ALLOWED.to_owned()])
        } else {
            Reply::silent(Exit::Finding)
        })
    }

    pub fn prompter(environment: &Environment) -> Option<Prompter> {
        let program = environment.has_desktop().then(std::env::current_exe)?.ok()?;
        Some(Prompter(program, ["ask", "--lang", current_language().tag()].map(str::to_owned).into()))
    }
}

#[cfg(not(feature = "gui"))]
mod without_window {
    use super::{Environment, Failure, Globals, Prompter, Reply};

    pub fn open(_: &Globals) -> Result<Reply, Failure> {
        Err(Failure::NoWindow)
    }

    pub fn ask() -> Result<Reply, Failure> {
        Err(Failure::NoWindow)
    }

    pub fn prompter(_: &Environment) -> Option<Prompter> {
        None
    }
}
