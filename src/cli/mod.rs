//! The commands: flags in, words out. One file for each.

mod add;
mod can;
mod card_options;
mod config;
mod context;
mod edit;
mod export;
mod failure;
mod files;
mod group;
mod reply;
mod usage;
mod user;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use context::{Context, Globals};
use failure::Failure;
use reply::{Exit, Reply};
use tr::tr;

use crate::clients::GuardLine;
use crate::gateway::run_guard;
use crate::i18n::Language;
use crate::machine::Environment;
use crate::secrets::OsKeyring;

#[derive(Parser)]
#[command(name = "mcpdesk", version, about = tr!("Define MCP servers, say who may use which tool, and make it hold. With no command, opens the window."))]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    #[command(about = tr!("Add a server's card, and put it in a scope's file"))]
    Add(add::Add),
    #[command(about = tr!("Change a card; the files that hold it follow"))]
    Edit(edit::Edit),
    #[command(subcommand, about = tr!("Manage users"))]
    User(user::UserCommand),
    #[command(subcommand, about = tr!("Manage groups"))]
    Group(group::GroupCommand),
    #[command(about = tr!("Say whether a user may use a server or a tool, and why"))]
    Can(can::Can),
    #[command(about = tr!("Write the cards to a scope's file, and keep it up to date"))]
    Export(export::Export),
    #[command(about = tr!("Show or change a setting"))]
    Config(config::Config),
    #[command(about = tr!("Stand between an assistant and one server, and enforce its limits"))]
    Guard(GuardLine),
}

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let Cli { globals, command } = match usage::parse(&arguments) {
        Ok(cli) => cli,
        Err(exit) => return exit,
    };
    let json = globals.json;
    dispatch(globals, command).unwrap_or_else(|failure| failure.reply(json)).print()
}

fn dispatch(globals: Globals, command: Option<Command>) -> Result<Reply, Failure> {
    globals.lang.or_else(Language::of_system).unwrap_or(Language::English).activate();
    let open = || Context::open(&globals);
    match command {
        None => open_window(&globals),
        Some(Command::Guard(line)) => guard(&line),
        Some(Command::Add(add)) => add.run(&open()?),
        Some(Command::Edit(edit)) => edit.run(&open()?),
        Some(Command::User(user)) => user.run(&open()?),
        Some(Command::Group(group)) => group.run(&open()?),
        Some(Command::Can(can)) => can.run(&open()?),
        Some(Command::Export(export)) => export.run(&open()?),
        Some(Command::Config(config)) => config.run(&open()?),
    }
}

/// Needs no database, so it runs on a machine that has none.
fn guard(line: &GuardLine) -> Result<Reply, Failure> {
    let grant = line.grant()?;
    let code = grant.code.clone();
    run_guard(grant, &Environment::of_process(), &OsKeyring).map_err(|error| Failure::Guard { code, error })?;
    Ok(Reply::silent(Exit::Success))
}

#[cfg(feature = "gui")]
fn open_window(globals: &Globals) -> Result<Reply, Failure> {
    let machine = crate::machine::Machine::detect()?;
    let (database, project) = (globals.database(&machine), globals.project()?);
    crate::gui::run(crate::gui::Start {
        database,
        project,
        language: globals.lang,
        machine,
        vault: std::sync::Arc::new(OsKeyring),
    })?;
    Ok(Reply::silent(Exit::Success))
}

#[cfg(not(feature = "gui"))]
fn open_window(_: &Globals) -> Result<Reply, Failure> {
    Err(Failure::NoWindow)
}
