//! `mcpdesk approve`, `reject` and `reset`

use clap::Args;
use serde_json::json;
use tr::tr;

use super::files::{dry_run_notice, file_line};
use super::list::Named;
use super::{Context, Failure, Reply};
use crate::desk::{Decided, Mode};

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
    pub fn run(self, approved: bool, context: &Context) -> Result<Reply, Failure> {
        let Decided { name, scope, merged_entry, digest, store } = context.desk.decide_on(
            &self.server.code,
            self.server.scope,
            approved,
            None,
            &context.project,
            context.mode,
        )?;
        let project = context.project.display();
        let lines = || {
            let mut lines = Vec::from_iter((approved && !self.force).then(|| format!("{merged_entry:#}")));
            lines.push(if approved {
                tr!("Approved MCP server {} ({}) for {}", name, scope, project)
            } else {
                tr!("Rejected MCP server {} ({}) for {}", name, scope, project)
            });
            lines.extend(approved.then(|| tr!("The approval holds until the entry changes: {}", digest)));
            lines.extend([file_line(&store, true, context.mode)].into_iter().chain(dry_run_notice(context.mode)));
            lines
        };
        let decision = if approved { "approved" } else { "rejected" };
        let json = || json!({ "ok": true, "name": name, "scope": scope, "decision": decision, "digest": digest, "entry": merged_entry, "file": store.to_string_lossy(), "dry_run": context.mode == Mode::DryRun });
        Ok(context.reply(lines, json))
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
        Ok(context.reply(
            lines,
            || json!({ "ok": true, "changed": store.is_some(), "dry_run": context.mode == Mode::DryRun }),
        ))
    }
}
