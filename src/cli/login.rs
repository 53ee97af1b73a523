//! `mcpdesk login`

use clap::Args;
use serde_json::json;
use tr::tr;

use super::list::Named;
use super::words::worded;
use super::{Context, Exit, Failure, Reply};
use crate::card::Name;
use crate::card::credentials::Secret;
use crate::card::text::printable;
use crate::company::users::FindUser;
use crate::wording::Localized;

#[derive(Args)]
pub struct Login {
    #[command(flatten)]
    server: Named,
    #[arg(long, value_name = "NAME", value_parser = worded(Name::login), help = tr!("Sign in for this user of the gateway on this computer"))]
    user: Option<Name>,
    #[arg(long, value_name = "@NAME", help = tr!("The environment variable that holds a registered client's secret"))]
    client_secret: Option<String>,
    #[arg(long, default_value_t = 0, hide_default_value = true, help = tr!("The port of a registered client's redirect address, http://127.0.0.1:PORT/callback"))]
    port: u16,
}

impl Login {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        if context.is_dry_run() {
            return Err(Failure::NoDryRun);
        }
        let environment = &context.desk.machine().environment;
        let secret = self.client_secret.map(|name| {
            name.strip_prefix('@')
                .and_then(|name| environment.get(name))
                .map(Secret::new)
                .ok_or(Failure::NoClientSecret)
        });
        let user = self.user.map(|name| context.request(&FindUser { name })).transpose()?;
        let test = context.desk.test_of_server(&self.server.code, self.server.scope, &context.project)?;
        let browse = |page: &url::Url| {
            eprintln!("{}", printable(&tr!("Sign in on this page, which should now open in your browser:\n{}", page)));
            crate::machine::browse(page, environment);
        };
        let (_keep_running, cancel) = tokio::sync::oneshot::channel();
        Ok(
            match test.sign_in(
                user.as_ref(),
                secret.transpose()?,
                self.port,
                tr!("You can close this page and go back to mcpdesk."),
                browse,
                cancel,
            ) {
                Ok(()) => {
                    context.reply(|| vec![tr!("Signed in. The tokens are in the keyring.")], || json!({ "ok": true }))
                }
                Err(error) => context
                    .reply(Vec::<String>::new, || json!({ "ok": false, "error": error.localized() }))
                    .warn([error.localized()])
                    .exit(Exit::Finding),
            },
        )
    }
}
