//! Reading the command line, with help and mistakes told in the user's language.

use std::ffi::{OsStr, OsString};
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser};
use tr::tr;

use super::{Cli, Context, Exit, Globals, Reply};
use crate::i18n::Language;
use crate::machine::Machine;
use crate::wording::set_language;

pub(super) fn parse(arguments: &[OsString]) -> Result<Cli, ExitCode> {
    if let Ok(cli) = Cli::try_parse_from(arguments) {
        return Ok(cli);
    }
    // Only now is there something to say, so only now is the database asked for the language.
    choose_language(arguments);
    let mut command = Cli::command();
    command.build();
    let parsed =
        translated(command).try_get_matches_from(arguments).and_then(|matches| Cli::from_arg_matches(&matches));
    parsed.map_err(|error| match explain(&error) {
        Some(lines) => Reply::silent(Exit::Refused).warn(lines).print(),
        None => {
            _ = error.print();
            ExitCode::from(if error.use_stderr() { Exit::Refused } else { Exit::Success } as u8)
        }
    })
}

fn choose_language(arguments: &[OsString]) {
    let value = |flag: &str, variable: &str| {
        let mut own = arguments.iter().take_while(|argument| *argument != "--");
        let inline = own.clone().find_map(|argument| argument.to_str()?.strip_prefix(flag)?.strip_prefix('='));
        inline
            .map(OsString::from)
            .or_else(|| own.find(|argument| *argument == flag).and(own.next()).cloned())
            .or_else(|| std::env::var_os(variable))
    };
    let lang = value("--lang", "MCPDESK_LANG").as_deref().and_then(OsStr::to_str).and_then(Language::from_tag);
    set_language(lang.or_else(Language::of_system).unwrap_or(Language::English));
    let globals = Globals { db: value("--db", "MCPDESK_DB").map(Into::into), lang, ..Globals::default() };
    // Asking for help creates no database.
    if Machine::detect().is_ok_and(|machine| globals.database(&machine).is_file()) {
        _ = Context::open(&globals);
    }
}

/// clap's own headings and help flags, in the current language.
fn translated(command: clap::Command) -> clap::Command {
    let command = if command.get_name() == "help" { command.about(tr!("Show this help")) } else { command };
    command
        .help_template(format!("{{about}}\n\n{} {{usage}}\n\n{{all-args}}{{after-help}}", tr!("Usage:")))
        .subcommand_help_heading(tr!("Commands"))
        .mut_args(|argument| match (argument.get_id().as_str(), argument.get_help_heading()) {
            ("help", _) => argument.help(tr!("Show this help")).help_heading(tr!("Everywhere")),
            ("version", _) => argument.help(tr!("Show the version")).help_heading(tr!("Options")),
            (_, Some(_)) => argument,
            (_, None) if argument.is_positional() => argument.help_heading(tr!("Arguments")),
            (_, None) => argument.help_heading(tr!("Options")),
        })
        .mut_subcommands(translated)
}

/// `None` for what clap says best itself, such as help. A stray value is not quoted, since it may be a key.
fn explain(error: &clap::Error) -> Option<Vec<String>> {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let argument = context(ContextKind::InvalidArg);
    let cause = match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand | ErrorKind::DisplayVersion => {
            return None;
        }
        ErrorKind::InvalidSubcommand => tr!("There is no command {}.", context(ContextKind::InvalidSubcommand)),
        ErrorKind::UnknownArgument if argument.starts_with("--") => tr!("There is no option {}.", argument),
        ErrorKind::UnknownArgument => tr!(
            "There is an argument too many. Put quotes around a value with spaces, and -- before a server's command."
        ),
        ErrorKind::MissingRequiredArgument => tr!("This is missing: {}", argument),
        ErrorKind::ArgumentConflict if context(ContextKind::PriorArg) == argument => {
            tr!("{} can be given only once.", argument)
        }
        ErrorKind::ArgumentConflict => {
            tr!("{} cannot be used together with {}.", argument, context(ContextKind::PriorArg))
        }
        ErrorKind::InvalidValue if context(ContextKind::ValidValue).is_empty() => tr!("{} needs a value.", argument),
        ErrorKind::InvalidValue => tr!("{} takes one of: {}.", argument, context(ContextKind::ValidValue)),
        ErrorKind::ValueValidation => {
            format!("{argument}: {}", std::error::Error::source(error).map(ToString::to_string).unwrap_or_default())
        }
        _ => tr!("The command line cannot be read."),
    };
    let suggestions =
        [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg, ContextKind::SuggestedValue].map(context);
    let suggestion = suggestions.into_iter().find(|text| !text.is_empty()).map(|text| tr!("Did you mean {}?", text));
    Some(
        [format!("mcpdesk: {cause}")]
            .into_iter()
            .chain(suggestion)
            .chain([tr!("Add --help to see how the command is used.")])
            .collect(),
    )
}
