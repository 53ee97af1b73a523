//! `mcpdesk pi-extension`, and the command that the extension calls for all that `/mcpdesk` does.

use clap::{Args, Parser, ValueEnum};
use serde_json::{Value, json};
use tr::tr;

use super::files::{dry_run_notice, file_line};
use super::{Cli, Context, Exit, Failure, Reply};
use crate::card::credentials::mask;
use crate::card::text::{join, printable};
use crate::card::{Word, arguments};
use crate::desk::piagent::{Precedence, Server, State};
use crate::system::System;

#[derive(Args)]
pub struct PiCommand {
    purpose: Purpose,
    /// What the person typed after `/mcpdesk`.
    words: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Purpose {
    Run,
    Complete,
}

/// Shows an entry, and then offers to approve it.
const REVIEW: &str = "review";

pub fn install(context: &Context) -> Result<Reply, Failure> {
    let (path, modified) = context.desk.install_pi_extension(context.mode)?;
    let lines = || {
        [file_line(&path, modified, context.mode), tr!("In Pi, run /reload and then /mcpdesk.")]
            .into_iter()
            .chain(dry_run_notice(context.mode))
            .collect::<Vec<_>>()
    };
    Ok(context.reply(
        lines,
        || json!({ "ok": true, "file": path.to_string_lossy(), "changed": modified, "dry_run": context.is_dry_run() }),
    ))
}

fn verbs() -> [(&'static str, String); 8] {
    [
        ("status", tr!("List the servers that are visible here, with their state")),
        ("get", tr!("Show one server, with its values masked")),
        ("doctor", tr!("Say what each server still needs, and what only looks right")),
        ("approve", tr!("Approve a server that this repository brings")),
        ("reject", tr!("Reject a server that this repository brings")),
        ("enable", tr!("Switch a server on")),
        ("disable", tr!("Switch a server off, keeping its definition")),
        ("add", tr!("Show the terminal command that adds a server")),
    ]
}

/// Whether the verb takes a name, and which servers it is of use on.
fn suits(verb: &str) -> Option<fn(&Server) -> bool> {
    match verb {
        "get" => Some(|_| true),
        "approve" => {
            Some(|server| matches!(server.state, State::PendingApproval | State::ApprovalChanged | State::Rejected))
        }
        "reject" => Some(|server| server.needs_approval && server.state != State::Rejected),
        "enable" => Some(|server| server.state == State::Disabled),
        "disable" => Some(|server| server.state != State::Disabled),
        _ => None,
    }
}

fn answer(text: &str, exit: Exit, choices: Vec<(String, String)>) -> Reply {
    let level = ["info", "warning", "error"][exit as usize];
    let choices: Value =
        choices.into_iter().map(|(label, value)| json!({ "label": printable(&label), "value": value })).collect();
    Reply::json(&json!({ "text": text, "level": level, "choices": choices }))
}

impl PiCommand {
    pub fn run(self, context: &Context) -> Reply {
        let reply = match self.purpose {
            Purpose::Run => self.respond(context),
            Purpose::Complete => self.complete(context),
        };
        reply.unwrap_or_else(|failure| answer(&failure.message(), Exit::Refused, Vec::new()))
    }

    fn respond(&self, context: &Context) -> Result<Reply, Failure> {
        let words = arguments::split(&self.words).map_err(|error| Failure::Flag { flag: "/mcpdesk", error })?;
        let Some((verb, rest)) = words.split_first() else {
            let menu = verbs().map(|(verb, about)| (format!("{verb} – {about}"), verb.to_owned()));
            return Ok(answer(
                &format!("mcpdesk: {}", verbs().map(|(verb, _)| verb).join(", ")),
                Exit::Success,
                menu.into(),
            ));
        };
        let run = |verb: &str| {
            let cli = Cli::try_parse_from(["mcpdesk", verb].into_iter().chain(rest.iter().map(String::as_str))).ok();
            cli.and_then(|cli| cli.command).ok_or(Failure::NotForPi)?.run(context).map(Reply::into_text)
        };
        match verb.as_str() {
            "add" => {
                let flags = if rest.is_empty() {
                    "CODE (--url URL | -- COMMAND...)".to_owned()
                } else {
                    join(rest.iter().map(|word| System::CURRENT.shell_word(word)), " ")
                };
                Ok(answer(
                    &tr!("Servers are added in a terminal, or in the window:\nmcpdesk add {}", mask("", &flags)),
                    Exit::Success,
                    Vec::new(),
                ))
            }
            verb if rest.is_empty() && suits(verb).is_some() => {
                let choices = names(context, verb, if verb == "approve" { REVIEW } else { verb })?;
                let text = if choices.is_empty() {
                    tr!("There is no server for {}.", verb)
                } else {
                    tr!("Which server? /mcpdesk {} NAME", verb)
                };
                Ok(answer(&text, Exit::Success, choices))
            }
            REVIEW => {
                let choices = [(tr!("Approve"), "approve"), (tr!("Reject"), "reject")]
                    .map(|(label, verb)| (label, format!("{verb} {}", arguments::join(rest))));
                Ok(answer(&run("get")?.0, Exit::Success, choices.into()))
            }
            verb if verb == "list" || verbs().iter().any(|(known, _)| *known == verb) => {
                let (text, exit) = run(if verb == "status" { "list" } else { verb })?;
                let reload =
                    ["enable", "disable"].contains(&verb).then(|| tr!("Run /reload for Pi to see the change."));
                Ok(answer(&join([text].into_iter().chain(reload), "\n"), exit, Vec::new()))
            }
            _ => Err(Failure::NotForPi),
        }
    }

    fn complete(&self, context: &Context) -> Result<Reply, Failure> {
        let mut choices = match self.words.trim_start().split_once(' ') {
            Some((verb, _)) => names(context, verb, verb)?,
            None => verbs().map(|(verb, _)| (verb.to_owned(), verb.to_owned())).into(),
        };
        choices.retain(|(_, value)| value.starts_with(self.words.trim_start()));
        Ok(answer("", Exit::Success, choices))
    }
}

/// The servers that `verb` suits, each with the words that run `then` on it.
fn names(context: &Context, verb: &str, then: &str) -> Result<Vec<(String, String)>, Failure> {
    let inventory = context.desk.inventory(&context.project)?;
    let suited = inventory.servers.iter().filter(|server| suits(verb).is_some_and(|suits| suits(server)));
    let choice = |server: &Server| {
        let scope =
            ["--scope", server.location().word()].into_iter().filter(|_| server.precedence != Precedence::Alone);
        (
            format!("{} ({}, {})", server.name, server.location().word(), server.state.word()),
            arguments::join([then, &server.name].into_iter().chain(scope)),
        )
    };
    Ok(suited.map(choice).collect())
}
