//! The gateway of this computer: what a front end needs to serve it, and running one that outlives the window.

use std::process::{Command, Stdio};
use std::time::Duration;

use super::{Desk, Error, Result};
use crate::card::{Name, Routing};
use crate::company::users::find_user;
use crate::gateway::{Capacity, Gateway, GatewayError, HttpOptions, Presence, Principal};
use crate::i18n::Language;
use crate::machine::{open_private, wait_for};
use crate::system::detach;

const SETTING: &str = "gateway";
const TIME_TO_START_OR_STOP: Duration = Duration::from_secs(30);

impl Desk {
    /// Gives the database up to a gateway in this process.
    pub fn into_gateway(self, capacity: Capacity, language: Language) -> Gateway {
        Gateway { store: self.company.store, machine: self.machine, vault: self.company.vault, capacity, language }
    }

    /// Without a `user`, it is the person who is logged in.
    pub fn principal(&self, user: Option<&Name>) -> Result<Principal> {
        let tx = self.store().read()?;
        let stored = match user {
            Some(name) => Some(find_user(&tx, name)?),
            None => tx.user_called(&self.machine.login)?,
        };
        Ok(match stored {
            Some(stored) => Principal::User(stored.identity),
            None => Principal::Login(self.machine.login.clone()),
        })
    }

    /// `None` unless it is running.
    pub fn gateway_url(&self) -> Option<String> {
        Presence::of(self.database()).url()
    }

    /// The address to export entries for: that of the running gateway, or else that of the newest file for one.
    pub fn gateway_for_export(&self) -> Result<Option<String>> {
        if let Some(running) = self.gateway_url() {
            return Ok(Some(running));
        }
        let mut targets = self.store().read()?.targets()?;
        targets.sort_by_key(|(id, _)| std::cmp::Reverse(id.0));
        for (_, target) in targets {
            if let Routing::Via(gateway) = target.routing {
                return Ok(Some(gateway));
            }
        }
        Ok(None)
    }

    /// The options with which the window last started it.
    pub fn gateway_options(&self) -> Result<Option<HttpOptions>> {
        Ok(self.store().read()?.setting(SETTING)?.and_then(|json| serde_json::from_str(&json).ok()))
    }

    pub fn start_gateway(&self, options: &HttpOptions, language: Language) -> Result<String> {
        if Presence::of(self.database()).is_running() {
            return Err(GatewayError::Running.into());
        }
        let output = self.database().with_added_extension("gateway-output");
        let errors =
            open_private(&output, std::fs::File::options().create(true).truncate(true)).map_err(GatewayError::from)?;
        let mut gateway = self.gateway_command(options, language).stderr(errors).spawn().map_err(GatewayError::from)?;
        wait_for(TIME_TO_START_OR_STOP, || self.gateway_url().is_some() || !matches!(gateway.try_wait(), Ok(None)));
        std::thread::spawn(move || gateway.wait());
        let Some(url) = self.gateway_url() else {
            return Err(Error::GatewayFailed(std::fs::read_to_string(&output).unwrap_or_default()));
        };
        self.company.note(|tx| tx.put_setting(SETTING, &serde_json::to_string(options).unwrap_or_default()))?;
        Ok(url)
    }

    fn gateway_command(&self, options: &HttpOptions, language: Language) -> Command {
        let HttpOptions { address, certificate, behind_proxy, hosts, rate } = options;
        let mut command = Command::new(&self.machine.program);
        command.args(["serve", "--lang", language.tag(), &format!("--http={address}"), &format!("--rate={rate}")]);
        command.arg("--db").arg(self.database());
        command.args(hosts.iter().map(|host| format!("--host={host}")));
        if *behind_proxy {
            command.arg("--behind-proxy");
        }
        if let Some((chain, key)) = certificate {
            command.arg("--tls-cert").arg(chain).arg("--tls-key").arg(key);
        }
        command.env_clear().envs(self.machine.environment.iter()).current_dir(&self.machine.home);
        detach(command.stdin(Stdio::null()).stdout(Stdio::null()));
        command
    }

    /// Returns when its servers are gone. Says whether it was running.
    pub fn stop_gateway(&self) -> Result<bool> {
        let presence = Presence::of(self.database());
        let was_running = presence.is_running();
        presence.ask_to_stop().map_err(GatewayError::from)?;
        if !wait_for(TIME_TO_START_OR_STOP, || !presence.is_running()) {
            return Err(GatewayError::Running.into());
        }
        Ok(was_running)
    }
}
