//! `mcpdesk test`

use clap::Args;
use serde_json::{Value, json};
use tr::tr;

use super::consent::get_consent_to_command;
use super::files::{access_json, describe};
use super::list::Named;
use super::reply::Line;
use super::table::table;
use super::{Context, Exit, Failure, Reply};
use crate::card::ToolList;
use crate::card::tools::{Pins, Tool, warnings};
use crate::company::tools::{AcceptTools, KeepTools};
use crate::desk::{Mode, Outcome};
use crate::gateway::Probe;
use crate::wording::access::access_lines;
use crate::wording::card::hint;
use crate::wording::text::each;
use crate::wording::{Localized, current_language};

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
        let mut test = context.desk.test_of_server(&self.server.code, self.server.scope, &context.project)?;
        test.is_for_pins |= self.accept;
        if let Some(command) = test.needs_consent.clone() {
            get_consent_to_command(command, self.yes, context)?;
        }
        let (_keep_running, cancel) = tokio::sync::oneshot::channel();
        let found = match test.run(cancel) {
            Ok(found) => found,
            Err(error) => {
                let cause = error.localized();
                let reply = context.reply(Vec::<Line>::new, || json!({ "ok": false, "error": cause, "tools": [] }));
                return Ok(reply.warn([format!("{}: {cause}", self.server.code)]).exit(Exit::Finding));
            }
        };
        let mut accepted = None;
        if let Some(card) = test.card {
            if context.mode == Mode::Apply {
                context.request(&KeepTools { card, tools: found.tools.clone() })?;
            }
            if self.accept {
                accepted = Some(context.apply(&AcceptTools { card, tools: found.tools.clone() })?);
                test.pins = None;
            }
        }
        let report = Report { found, allowed_tools: test.allowed_tools, pins: test.pins, accepted };
        Ok(context.reply(|| report.to_lines(context), || report.to_json()))
    }
}

struct Report {
    found: Probe,
    allowed_tools: Option<ToolList>,
    pins: Option<Pins>,
    accepted: Option<Outcome>,
}

impl Report {
    fn is_allowed(&self, tool: &Tool) -> bool {
        tool.is_on(self.allowed_tools.as_ref()) && tool.is_accepted(self.pins.as_ref())
    }

    fn warnings(&self) -> Vec<String> {
        each(warnings(&self.found.tools, self.allowed_tools.as_ref(), self.pins.as_ref()), current_language())
    }

    fn to_lines(&self, context: &Context) -> Vec<Line> {
        const LONGEST_DESCRIPTION: usize = 70;
        let row = |tool: &Tool| {
            let about = tool.description.lines().next().unwrap_or_default().chars().take(LONGEST_DESCRIPTION).collect();
            [
                tool.name.clone(),
                self.is_allowed(tool).localized(),
                hint(tool, current_language()),
                tool.change.localized(),
                about,
            ]
        };
        let header = [tr!("TOOL"), tr!("ALLOWED"), tr!("HINT"), tr!("CHANGE"), tr!("DESCRIPTION")];
        let mut remarks = self.warnings();
        if let Some(outcome) = &self.accepted {
            remarks.extend(outcome.files.iter().flat_map(|file| describe(file, context.mode, false)));
            remarks.extend(access_lines(&outcome.effects, Some(&context.desk.machine().login), current_language()));
        }
        let mut lines = vec![self.found.localized().into()];
        lines.extend(table(header, self.found.tools.iter().map(row)));
        lines.extend(remarks.into_iter().map(Line::from));
        lines
    }

    fn to_json(&self) -> Value {
        let (offered, gone): (Vec<_>, Vec<_>) = self.found.tools.iter().partition(|tool| tool.is_offered());
        let to_json = |tool: &Tool| {
            json!({
                "name": tool.name, "allowed": self.is_allowed(tool), "description": tool.description,
                "read_only": tool.read_only, "destructive": tool.destructive, "change": tool.change,
            })
        };
        json!({
            "ok": true, "server": self.found.server, "protocol": self.found.protocol, "milliseconds": self.found.elapsed.as_millis(),
            "tools": offered.into_iter().map(to_json).collect::<Value>(),
            "gone": gone.iter().map(|tool| tool.name.as_str()).collect::<Value>(),
            "warnings": self.warnings(),
            "gains": self.accepted.as_ref().map_or(json!([]), |outcome| access_json(outcome, true)),
        })
    }
}
