//! `mcpdesk test`

use clap::Args;
use serde_json::{Value, json};
use tr::tr;

use super::consent::is_agreed;
use super::files::{access_json, describe};
use super::list::Named;
use super::reply::Line;
use super::table::table;
use super::{Context, Exit, Failure, Reply};

use crate::card::text::yes_no;
use crate::card::tools::{Tool, warnings, withheld};
use crate::desk::Mode;

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    server: Named,
    #[arg(long, help = tr!("Run a command that came from a preset or a file without asking"))]
    yes: bool,
    #[arg(long, help = tr!("Accept the tools as they are now, for a card with PIN=1"))]
    accept: bool,
}

impl Test {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let mut trial = context.desk.trial_by_name(&self.server.code, self.server.scope, &context.project)?;
        trial.is_for_pins |= self.accept;
        if let Some(command) = &trial.needs_consent {
            if !self.yes
                && !is_agreed(&tr!(
                    "This command came from elsewhere, and will run with your rights:\n{}\nRun it? [y/N]",
                    command
                ))
            {
                return Err(Failure::NoConsent(command.clone()));
            }
            context.desk.consent_to(command)?;
        }
        let (_keep_running, cancel) = tokio::sync::oneshot::channel();
        let found = match trial.run(cancel) {
            Ok(found) => found,
            Err(error) => {
                let reply =
                    context.reply(Vec::<Line>::new, || json!({ "ok": false, "error": error.to_string(), "tools": [] }));
                return Ok(reply.warn([format!("{}: {error}", self.server.code)]).exit(Exit::Finding));
            }
        };
        trial
            .card
            .filter(|_| context.mode == Mode::Apply)
            .map_or(Ok(()), |card| context.desk.keep_tools(card, &found.tools))?;
        let accepted = trial
            .card
            .filter(|_| self.accept)
            .map(|card| context.desk.accept_tools(card, &found.tools, context.mode))
            .transpose()?;
        let (list, pins) = (trial.allowed_tools.as_ref(), trial.pins.as_ref().filter(|_| accepted.is_none()));
        let is_allowed = |tool: &Tool| tool.is_on(list) && tool.is_accepted(pins);
        let warnings: Vec<_> = withheld(&found.tools, pins).into_iter().chain(warnings(&found.tools, list)).collect();
        let files =
            accepted.iter().flat_map(|outcome| &outcome.files).flat_map(|file| describe(file, context.mode, false));
        let gains = accepted.iter().flat_map(|outcome| outcome.access_lines(Some(&context.desk.machine().login)));
        let lines = || {
            let row = |tool: &Tool| {
                let about = tool.description.lines().next().unwrap_or_default().chars().take(70).collect();
                [tool.name.clone(), yes_no(is_allowed(tool)), tool.hint(), tool.change.label(), about]
            };
            let tools = table(
                [tr!("TOOL"), tr!("ALLOWED"), tr!("HINT"), tr!("CHANGE"), tr!("DESCRIPTION")],
                found.tools.iter().map(row),
            );
            [found.summary().into()]
                .into_iter()
                .chain(tools)
                .chain(warnings.iter().cloned().chain(files).chain(gains).map(Line::from))
                .collect()
        };
        let json = || {
            let (offered, gone): (Vec<_>, Vec<_>) = found.tools.iter().partition(|tool| tool.is_offered());
            let tool = |tool: &&Tool| json!({ "name": tool.name, "allowed": is_allowed(tool), "description": tool.description, "read_only": tool.read_only, "destructive": tool.destructive, "change": tool.change });
            json!({
                "ok": true, "server": found.server, "protocol": found.protocol, "milliseconds": found.elapsed.as_millis(),
                "tools": offered.iter().map(tool).collect::<Value>(), "gone": gone.iter().map(|tool| tool.name.as_str()).collect::<Value>(),
                "warnings": warnings, "gains": accepted.as_ref().map_or(json!([]), |outcome| access_json(outcome, true)),
            })
        };
        Ok(context.reply::<Line>(lines, json))
    }
}
