//! `mcpdesk serve`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;
use tr::tr;

use super::{Context, Exit, Failure, Reply, window};
use crate::card::Name;
use crate::desk::{Capacity, Mode};
use crate::gateway::HttpOptions;

#[derive(Args)]
pub struct Serve {
    #[arg(long, value_name = "NAME", value_parser = Name::login, conflicts_with = "http", help = tr!("Whose servers; by default the logged-in user's"))]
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
        if context.mode == Mode::DryRun {
            return Err(Failure::NoDryRun);
        }
        if self.stop {
            let was_running = context.desk.stop_gateway()?;
            let line = if was_running { tr!("The gateway has stopped.") } else { tr!("The gateway is not running.") };
            return Ok(context.reply(|| vec![line], || json!({ "ok": true, "changed": was_running })));
        }
        let capacity =
            Capacity { most_processes: self.max_processes.into(), idle: Duration::from_secs(self.idle.into()) };
        match self.http {
            None => {
                let prompter = window::prompter(&context.desk.machine().environment);
                context.desk.serve_stdio(self.user.as_ref(), context.project, capacity, prompter)?;
            }
            Some(address) => {
                let options = HttpOptions {
                    address,
                    certificate: self.tls_cert.zip(self.tls_key),
                    behind_proxy: self.behind_proxy,
                    hosts: self.host,
                    rate: self.rate,
                };
                let announce = |url: &str| {
                    _ = Reply::lines(vec![if context.json {
                        json!({ "url": url }).to_string()
                    } else {
                        tr!("The gateway is running at {}", format!("{url}/mcp"))
                    }])
                    .print()
                };
                context.desk.serve_http(options, capacity, announce)?;
            }
        }
        Ok(Reply::silent(Exit::Success))
    }
}
