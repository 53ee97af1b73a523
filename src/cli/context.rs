//! The flags that every command takes, and the open database that they lead to.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use tr::tr;

use super::reply::Line;
use super::{Failure, Reply};
use crate::card::one_of;
use crate::company::settings::ReadSettings;
use crate::company::{Operation, Request, project_folder};
use crate::desk::{Desk, Mode, Outcome};
use crate::i18n::Language;
use crate::machine::Machine;
use crate::secrets::OsKeyring;
use crate::wording::set_language;

#[derive(Args, Default)]
#[command(next_help_heading = tr!("Everywhere"))]
pub struct Globals {
    #[arg(long, global = true, env = "MCPDESK_DB", hide_env_values = true, value_name = "FILE", help = tr!("The database; by default one in your data folder"))]
    pub db: Option<PathBuf>,
    #[arg(long, global = true, value_name = "DIR", help = tr!("The project's folder; by default the current one"))]
    pub project: Option<PathBuf>,
    #[arg(long, global = true, env = "MCPDESK_LANG", hide_env_values = true, value_parser = one_of::<Language>(), help = tr!("The language of messages"))]
    pub lang: Option<Language>,
    #[arg(long, global = true, help = tr!("Print JSON"))]
    pub json: bool,
    #[arg(long, global = true, help = tr!("Show what would change, and change nothing"))]
    pub dry_run: bool,
}

impl Globals {
    pub fn database(&self, machine: &Machine) -> PathBuf {
        self.db.clone().unwrap_or_else(|| machine.default_database())
    }

    pub fn project(&self) -> Result<PathBuf, Failure> {
        Ok(project_folder(self.project.as_deref().unwrap_or(".".as_ref()))?)
    }
}

pub struct Context {
    pub desk: Desk,
    pub project: PathBuf,
    pub mode: Mode,
    pub json: bool,
}

impl Context {
    /// Also switches to the saved language, unless one was asked for.
    pub fn open(globals: &Globals) -> Result<Self, Failure> {
        let machine = Machine::detect()?;
        let desk = Desk::open(&globals.database(&machine), machine, Arc::new(OsKeyring::default()))?;
        if let Some(language) = globals.lang.or(desk.request(&ReadSettings)?.language) {
            set_language(language);
        }
        // JSON is never translated.
        if globals.json {
            set_language(Language::English);
        }
        let mode = if globals.dry_run { Mode::DryRun } else { Mode::Apply };
        Ok(Self { desk, project: globals.project()?, mode, json: globals.json })
    }

    /// A service's locale is the system's default, and says less of the company than the window's language does.
    pub fn open_for_service(globals: &Globals) -> Result<Self, Failure> {
        let context = Self::open(globals)?;
        let is_chosen = globals.json || globals.lang.or(context.request(&ReadSettings)?.language).is_some();
        if let Some(language) = context.desk.window_language()?.filter(|_| !is_chosen) {
            set_language(language);
        }
        Ok(context)
    }

    pub fn request<R: Request>(&self, request: &R) -> Result<R::Reply, Failure> {
        Ok(self.desk.request(request)?)
    }

    pub fn apply<O: Operation>(&self, operation: &O) -> Result<Outcome<O::Reply>, Failure> {
        Ok(self.desk.apply(operation, self.mode)?)
    }

    pub fn is_dry_run(&self) -> bool {
        self.mode == Mode::DryRun
    }

    /// Builds only the form that was asked for.
    pub fn reply<L: Into<Line>>(
        &self,
        lines: impl FnOnce() -> Vec<L>,
        json: impl FnOnce() -> serde_json::Value,
    ) -> Reply {
        if self.json { Reply::json(&json()) } else { Reply::lines(lines()) }
    }
}
