//! The commands: flags in, words out. One file for each.

mod add;
mod approve;
mod backup;
mod call;
mod can;
mod card_options;
mod command;
mod config;
mod consent;
mod context;
mod doctor;
mod edit;
mod export;
mod failure;
mod files;
mod group;
mod guard;
mod history;
mod import;
mod list;
mod log;
mod logging;
mod login;
mod pi;
mod preset;
mod profile;
mod progress;
mod reply;
mod roster;
mod serve;
mod switch;
mod table;
mod test;
mod token;
mod usage;
mod user;
mod window;
mod words;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use command::{Command, examples};
use context::{Context, Globals};
use failure::Failure;
use reply::{Exit, Reply};
use tr::tr;

use crate::i18n::Language;
use crate::wording::set_language;

#[derive(Parser)]
#[command(name = "mcpdesk", bin_name = "mcpdesk", version, about = tr!("Define MCP servers, say who may use which tool, and make it hold. With no command, opens the window."))]
#[command(after_help = examples(&["--preset core", "list", "doctor"]))]
struct Cli {
    #[command(flatten)]
    preset: preset::Preset,
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Option<Command>,
}

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let cli = match usage::parse(&arguments) {
        Ok(cli) => cli,
        Err(exit) => return exit,
    };
    let json = cli.globals.json;
    dispatch(cli).unwrap_or_else(|failure| failure.reply(json)).print()
}

fn dispatch(Cli { preset, globals, command }: Cli) -> Result<Reply, Failure> {
    set_language(globals.lang.or_else(Language::of_system).unwrap_or(Language::English));
    match command {
        Some(_) if preset.is_given() => Err(Failure::PresetWithCommand),
        None if preset.is_given() => preset.run(&Context::open(&globals)?),
        None => window::open(&globals),
        Some(Command::Demo) => window::demo(&globals),
        Some(Command::Ask) => window::ask(),
        Some(Command::SampleServer { kind }) => Ok(Reply::silent(Exit::Success).finding_if(kind.serve().is_err())),
        Some(Command::Serve(serve)) => serve.run(Context::open_for_service(&globals)?),
        Some(Command::Confine(confinement)) => {
            confinement.enter().map(|()| Reply::silent(Exit::Success)).map_err(Failure::NotConfined)
        }
        Some(Command::Guard(guard)) => guard.run(),
        Some(Command::Completions { shell }) => Ok(completions(shell)),
        Some(command) => command.run(&Context::open(&globals)?),
    }
}

fn completions(shell: clap_complete::Shell) -> Reply {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mcpdesk", &mut script);
    Reply::lines(vec![String::from_utf8_lossy(&script).into_owned()])
}
