//! `mcpdesk guard`. Its arguments are in `clients`, which writes them into entries and reads them back.

use tr::tr;

use super::logging::log_to_standard_error;
use super::{Exit, Failure, Reply, window};
use crate::clients::GuardLine;
use crate::gateway::run_guard;
use crate::machine::{Environment, PROXY_VARIABLES};
use crate::secrets::OsKeyring;
use crate::trust;
use crate::wording::current_language;

#[derive(clap::Args)]
#[command(mut_arg("code", |argument| argument.help(tr!("The server's name in questions and messages"))))]
#[command(mut_arg("allow", |argument| argument.help(tr!("Offer only these tools, separated by ;"))))]
#[command(mut_arg("include", |argument| argument.help(tr!("A tool must also be on one of these lists"))))]
#[command(mut_arg("exclude", |argument| argument.help(tr!("Never offer these tools"))))]
#[command(mut_arg("pins", |argument| argument.help(tr!("With PIN=1, the digests of the accepted tools, separated by ;"))))]
#[command(mut_arg("ask", |argument| argument.help(tr!("Ask before every call"))))]
#[command(mut_arg("timeout", |argument| argument.help(tr!("Milliseconds for one call; 60000 unless given"))))]
#[command(mut_arg("param", |argument| argument.help(tr!("A parameter line: ENV.NAME, CWD or a header"))))]
#[command(mut_arg("key", |argument| argument.help(tr!("The environment variable that holds the API key"))))]
#[command(mut_arg("sse", |argument| argument.help(tr!("The address speaks the legacy HTTP+SSE transport"))))]
#[command(mut_arg("url", |argument| argument.help(tr!("The address of a remote server"))))]
#[command(mut_arg("command", |argument| argument.help(tr!("The command of a local server, and its arguments"))))]
pub struct Guard {
    #[command(flatten)]
    line: GuardLine,
}

impl Guard {
    /// Needs no database, so it runs on a machine that has none.
    pub fn run(&self) -> Result<Reply, Failure> {
        let _log = log_to_standard_error();
        let grant = self.line.grant()?;
        let code = grant.code.clone();
        let on_card = grant.connection.variables().into_iter().map(|name| name.as_str());
        let needed = on_card.chain(PROXY_VARIABLES).chain(trust::FILE_VARIABLES).chain([trust::FOLDER_VARIABLE]);
        let environment = Environment::of_process().with_saved(needed);
        run_guard(
            grant,
            &environment,
            std::sync::Arc::new(OsKeyring::default()),
            window::prompter(&environment),
            current_language(),
        )
        .map_err(|error| Failure::Guard { code, error })?;
        Ok(Reply::silent(Exit::Success))
    }
}
