//! `mcpdesk serve`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;
use tr::tr;

use super::logging::log_to_standard_error;
use super::words::worded;
use super::{Context, Exit, Failure, Reply, window};
use crate::card::Name;
use crate::gateway::{Capacity, HttpOptions, serve_stdio};
use crate::server::{self, ServerError};
use crate::wording::current_language;

#[derive(Args)]
pub struct Serve {
    #[arg(long, value_name = "NAME", value_parser = worded(Name::login), conflicts_with = "http", help = tr!("Whose servers; by default the logged-in user's"))]
    user: Option<Name>,
    #[arg(long, value_name = "ADDR", help = tr!("Serve the whole company over HTTP, at an address such as 0.0.0.0:8443"))]
    http: Option<String>,
    #[arg(long, value_name = "FILE", requires_all = ["http", "tls_key"], help = tr!("The gateway's certificate chain, in PEM form"))]
    tls_cert: Option<PathBuf>,
    #[arg(long, value_name = "FILE", requires = "tls_cert", help = tr!("The certificate's key"))]
    tls_key: Option<PathBuf>,
    #[arg(long, requires = "http", help = tr!("A proxy in front of the gateway ends TLS"))]
    behind_proxy: bool,
    #[arg(long, value_name = "NAME", requires = "http", help = tr!("A host name that users call the gateway by, besides the certificate's"))]
    host: Vec<String>,
    #[arg(long, value_name = "N", default_value_t = HttpOptions::default().rate, value_parser = clap::value_parser!(u32).range(1..), help = tr!("Requests a minute for each user"))]
    rate: u32,
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..), help = tr!("The most local servers that run at once"))]
    max_processes: u16,
    #[arg(long, value_name = "SECONDS", default_value_t = 600, help = tr!("Stop a server that has not been used for this long"))]
    idle: u32,
    #[arg(long, conflicts_with_all = ["http", "user"], help = tr!("Stop the gateway that is running on this database"))]
    stop: bool,
}

impl Serve {
    pub fn run(self, context: Context) -> Result<Reply, Failure> {
        if context.is_dry_run() {
            return Err(Failure::NoDryRun);
        }
        if self.stop {
            let was_running = context.desk.stop_gateway()?;
            let line = if was_running { tr!("The gateway has stopped.") } else { tr!("The gateway is not running.") };
            return Ok(context.reply(|| vec![line], || json!({ "ok": true, "changed": was_running })));
        }
        let capacity =
            Capacity { most_processes: self.max_processes.into(), idle: Duration::from_secs(self.idle.into()) };
        let _log = log_to_standard_error();
        let Context { desk, project, json, .. } = context;
        let served = match self.http {
            None => {
                let (principal, prompter) =
                    (desk.principal(self.user.as_ref())?, window::prompter(&desk.machine().environment));
                serve_stdio(desk.into_gateway(capacity, current_language()), principal, project, prompter)
                    .map_err(ServerError::from)
            }
            Some(address) => {
                let options = HttpOptions {
                    address,
                    certificate: self.tls_cert.zip(self.tls_key),
                    behind_proxy: self.behind_proxy,
                    hosts: self.host,
                    rate: self.rate,
                };
                server::serve(desk.into_gateway(capacity, current_language()), options, |url| announce(url, json))
            }
        };
        served?;
        Ok(Reply::silent(Exit::Success))
    }
}

fn announce(url: &str, as_json: bool) {
    let line = if as_json {
        json!({ "url": url }).to_string()
    } else {
        tr!("The gateway is running at {}", format!("{url}/mcp"))
    };
    _ = Reply::lines(vec![line]).print();
}
