//! `mcpdesk can`

use clap::Args;
use serde_json::json;
use tr::tr;

use super::words::worded;
use super::{Context, Failure, Reply};
use crate::access::{Answer, Decision, Reason};
use crate::card::{Name, Word};
use crate::company::cards::CheckAccess;
use crate::wording::current_language;
use crate::wording::text::each;

#[derive(Args)]
pub struct Can {
    #[arg(value_parser = worded(Name::login), help = tr!("The user's login name"))]
    user: Name,
    #[arg(help = tr!("The card's code"))]
    code: String,
    #[arg(help = tr!("A tool's name; without it, the server as a whole"))]
    tool: Option<String>,
}

impl Can {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let Self { user, code, tool } = self;
        let Answer { decision, reasons, .. } =
            context.request(&CheckAccess { user, code, tool, project: context.project.clone() })?;
        let sentences = each(&reasons, current_language());
        let mut lines = vec![decision.word().to_owned()];
        lines.extend(sentences.iter().map(|sentence| format!("  {sentence}")));
        let rules: Vec<_> = reasons.iter().map(Reason::word).collect();
        let reply = context.reply(|| lines, || json!({ "decision": decision, "reasons": sentences, "rules": rules }));
        Ok(reply.finding_if(decision == Decision::Deny))
    }
}
