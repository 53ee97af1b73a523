//! `mcpdesk can`

use clap::Args;
use serde_json::json;
use tr::tr;

use super::{Context, Failure, Reply};
use crate::access::{Decision, Reason};
use crate::card::{Name, Word};

#[derive(Args)]
pub struct Can {
    #[arg(value_parser = Name::login, help = tr!("The user's login name"))]
    user: Name,
    #[arg(help = tr!("The card's code"))]
    code: String,
    #[arg(help = tr!("A tool's name; without it, the server as a whole"))]
    tool: Option<String>,
}

impl Can {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let answer = context.desk.can(&self.user, &self.code, self.tool.as_deref(), &context.project)?;
        let reply = context.reply(
            || [answer.decision.word().to_owned()].into_iter().chain(answer.reasons.iter().map(|reason| format!("  {reason}"))).collect(),
            || {
                let reasons: Vec<_> = answer.reasons.iter().map(Reason::to_string).collect();
                json!({ "decision": answer.decision, "reasons": reasons, "rules": answer.reasons.iter().map(Reason::word).collect::<Vec<_>>() })
            },
        );
        Ok(reply.finding_if(answer.decision == Decision::Deny))
    }
}
