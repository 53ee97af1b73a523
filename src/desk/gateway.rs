//! Running the gateway: in this process for `serve`, or as one of its own that outlives the window.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::users::find_user;
use super::{Desk, Error, Result, Routing};
use crate::card::Name;
use crate::gateway::{HttpOptions, Presence, Principal, Prompter, Serve, ServeError, serve_http, serve_stdio};
use crate::i18n::Language;
use crate::machine::{open_private, wait_for};
use crate::system::detach;

const SETTING: &str = "gateway";
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Capacity {
    pub most_processes: usize,
    pub idle: Duration,
}

impl Desk {
    fn into_serve(self, Capacity { most_processes, idle }: Capacity) -> Serve {
        Serve { store: self.store, machine: self.machine, vault: self.vault, most_processes, idle }
    }

    /// Without a `user`, for the person who is logged in.
    pub fn serve_stdio(
        self,
        user: Option<&Name>,
        project: PathBuf,
        capacity: Capacity,
        prompter: Option<Prompter>,
    ) -> Result<()> {
        let tx = self.store.read()?;
        let stored =
            user.map_or_else(|| Ok(tx.user_called(&self.machine.login)?), |name| find_user(&tx, name).map(Some))?;
        drop(tx);
        let principal = stored
            .map_or_else(|| Principal::Login(self.machine.login.clone()), |stored| Principal::User(stored.identity));
        Ok(serve_stdio(self.into_serve(capacity), principal, project, prompter)?)
    }

    pub fn serve_http(self, options: HttpOptions, capacity: Capacity, listening: impl FnOnce(&str)) -> Result<()> {
        Ok(serve_http(self.into_serve(capacity), options, listening)?)
    }

    /// Its address, while it runs.
    pub fn gateway_url(&self) -> Option<String> {
        Presence::of(self.database()).url()
    }

    /// The address to export entries for: that of the running gateway, or else that of the newest file for one.
    pub fn gateway_for_export(&self) -> Result<Option<String>> {
        let Some(running) = self.gateway_url() else {
            let targets = self.store.read()?.targets()?.into_iter();
            let exported = targets.filter_map(|(id, target)| {
                if let Routing::Via(gateway) = target.routing { Some((id.0, gateway)) } else { None }
            });
            return Ok(exported.max().map(|(_, gateway)| gateway));
        };
        Ok(Some(running))
    }

    /// As the window last started it.
    pub fn gateway_options(&self) -> Result<Option<HttpOptions>> {
        Ok(self.store.read()?.setting(SETTING)?.and_then(|json| serde_json::from_str(&json).ok()))
    }

    pub fn start_gateway(&self, options: &HttpOptions) -> Result<String> {
        if Presence::of(self.database()).is_running() {
            return Err(ServeError::Running.into());
        }
        let output = self.database().with_added_extension("gateway-output");
        let mut command = Command::new(&self.machine.program);
        command.args([
            "serve",
            "--lang",
            Language::current().tag(),
            &format!("--http={}", options.address),
            &format!("--rate={}", options.rate),
        ]);
        command.arg("--db").arg(self.database()).args(options.hosts.iter().map(|host| format!("--host={host}")));
        command.args(options.behind_proxy.then_some("--behind-proxy"));
        options
            .certificate
            .iter()
            .for_each(|(chain, key)| _ = command.arg("--tls-cert").arg(chain).arg("--tls-key").arg(key));
        command
            .env_clear()
            .envs(self.machine.environment.iter())
            .current_dir(&self.machine.home)
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        detach(&mut command);
        let errors = open_private(&output, std::fs::File::options().create(true).truncate(true));
        let mut gateway = errors.and_then(|errors| command.stderr(errors).spawn()).map_err(ServeError::from)?;
        let url = wait_for(PATIENCE, || {
            if matches!(gateway.try_wait(), Ok(None)) { self.gateway_url().map(Some) } else { Some(None) }
        });
        std::thread::spawn(move || gateway.wait());
        let url =
            url.flatten().ok_or_else(|| Error::GatewayFailed(std::fs::read_to_string(&output).unwrap_or_default()))?;
        let (_turn, tx) = (self.store.take_turn()?, self.store.write()?);
        tx.put_setting(SETTING, &serde_json::to_string(options).unwrap_or_default())?;
        tx.commit()?;
        Ok(url)
    }

    /// Returns when its servers are gone. Says whether it was running.
    pub fn stop_gateway(&self) -> Result<bool> {
        let presence = Presence::of(self.database());
        let was_running = presence.is_running();
        presence.ask_to_stop().map_err(ServeError::from)?;
        wait_for(PATIENCE, || (!presence.is_running()).then_some(())).ok_or(ServeError::Running)?;
        Ok(was_running)
    }
}
