//! `mcpdesk approve`, `reject` and `reset`

use clap::Args;
use serde_json::json;
use tr::tr;

use super::files::{dry_run_notice, file_line};
use super::list::Named;
use super::{Context, Failure, Reply};
use crate::card::Word;
use crate::desk::piagent::{ApprovalChoice, Decided};

#[derive(Args)]
pub struct Decide {
    #[command(flatten)]
    pub server: Named,
    #[arg(long, help = tr!("Do not show the entry first"))]
    pub force: bool,
}

#[derive(Args)]
pub struct Reset {
    #[arg(help = tr!("The server's name; without it, all of the project's"))]
    code: Option<String>,
}

impl Decide {
    pub fn run(self, verdict: &ApprovalChoice, context: &Context) -> Result<Reply, Failure> {
        let Decided { name, location, merged_entry, digest, store } =
            context.desk.decide_on(&self.server.code, self.server.scope, verdict, &context.project, context.mode)?;
        let (project, scope) = (context.project.display(), location.word());
        let mut lines = Vec::new();
        let decision = match verdict {
            ApprovalChoice::Approve { .. } => {
                if !self.force {
                    lines.push(format!("{merged_entry:#}"));
                }
                lines.push(tr!("Approved MCP server {} ({}) for {}", name, scope, project));
                lines.push(tr!("The approval holds until the entry changes: {}", digest));
                "approved"
            }
            ApprovalChoice::Reject => {
                lines.push(tr!("Rejected MCP server {} ({}) for {}", name, scope, project));
                "rejected"
            }
        };
        lines.push(file_line(&store, true, context.mode));
        lines.extend(dry_run_notice(context.mode));
        let json = json!({
            "ok": true, "name": name, "scope": scope, "decision": decision, "digest": digest, "entry": merged_entry,
            "file": store.to_string_lossy(), "dry_run": context.is_dry_run(),
        });
        Ok(context.reply(|| lines, || json))
    }
}

impl Reset {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let store = context.desk.reset_approvals(self.code.as_deref(), &context.project, context.mode)?;
        let project = context.project.display();
        let lines = || {
            let Some(store) = &store else { return vec![tr!("There was no decision to forget.")] };
            let summary = self.code.as_ref().map_or_else(
                || tr!("Forgot every decision for {}", project),
                |name| tr!("Forgot the decision for {} in {}", name, project),
            );
            [summary, file_line(store, true, context.mode)].into_iter().chain(dry_run_notice(context.mode)).collect()
        };
        Ok(context.reply(lines, || json!({ "ok": true, "changed": store.is_some(), "dry_run": context.is_dry_run() })))
    }
}
