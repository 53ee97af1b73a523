//! Ağ Geçidi: starting and stopping it, and its load.

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use slint::{ModelRc, SharedString, VecModel};
use tr::tr;

use super::app::{bind, message, strings, typed_path};
use super::lists::List;
use super::view::{GatewayFields, GatewayForm, HourLoad, ServerLoad, Tone};
use super::{App, calls, dialogs, pager, tokens};
use crate::company::calls::{CountCallsByHour, DayOfCalls};
use crate::desk;
use crate::desk::Desk;
use crate::gateway::HttpOptions;
use crate::store::HourlyCalls;
use crate::wording::text::Count;
use crate::wording::{Localized, current_language};

pub fn bind(app: &App) {
    bind!(app, GatewayForm.on_browse_certificate, |app| browse(app, |fields| &mut fields.certificate));
    bind!(app, GatewayForm.on_browse_key, |app| browse(app, |fields| &mut fields.key));
}

fn browse(app: &App, field: fn(&mut GatewayFields) -> &mut SharedString) {
    dialogs::choose_file(app, move |app, file| {
        let mut fields = app.global::<GatewayForm>().get_fields();
        *field(&mut fields) = file.display().to_string().into();
        app.global::<GatewayForm>().set_fields(fields);
    });
}

pub fn list(app: &App) -> Option<List> {
    [List::Tokens, List::Calls].get(super::app::index(app.global::<GatewayForm>().get_tab() - 1)).copied()
}

pub fn render(app: &App) {
    match list(app) {
        Some(List::Tokens) => tokens::render(app),
        Some(_) => calls::render(app),
        None => {
            app.read(
                |desk| (desk.gateway_url(), desk.gateway_options()),
                |app, (url, options)| show_state(app, url, options.ok().flatten().unwrap_or_default()),
            );
            pager::read_for_screen(app, |desk| desk.request(&CountCallsByHour), |app, day| show_loads(app, &day));
        }
    }
}

fn show_state(app: &App, url: Option<String>, options: HttpOptions) {
    let form = app.global::<GatewayForm>();
    form.set_is_running(url.is_some());
    form.set_state(match url {
        Some(url) => message(tr!("The gateway is running at {}", format!("{url}/mcp")), Tone::Good),
        None => message(tr!("The gateway is not running."), Tone::Muted),
    });
    if form.get_fields().address.is_empty() {
        let (certificate, key) = options.certificate.unwrap_or_default();
        let [certificate, key] = [certificate, key].map(|path| path.display().to_string().into());
        form.set_fields(GatewayFields {
            address: options.address.into(),
            certificate,
            key,
            hosts: options.hosts.join(", ").into(),
            behind_proxy: options.behind_proxy,
        });
    }
}

fn show_loads(app: &App, DayOfCalls { first_hour, servers }: &DayOfCalls) {
    let count = |calls: u32| SharedString::from(Count(calls as usize).localized());
    // Each server has a scale of its own, so that a quiet one's failures show beside a busy one.
    let load = |HourlyCalls { server, all, failed }: &HourlyCalls| {
        let (top, failures) = (all.iter().copied().max().unwrap_or(1), failed.iter().sum());
        let hours = all
            .iter()
            .zip(failed)
            .map(|(all, failed)| HourLoad { all: *all as f32 / top as f32, failed: *failed as f32 / top as f32 });
        ServerLoad {
            server: server.into(),
            total: count(all.iter().sum()),
            failed: if failures > 0 { count(failures) } else { SharedString::new() },
            top: count(top),
            hours: ModelRc::new(hours.collect::<VecModel<_>>()),
        }
    };
    let label = |hour: i64| {
        let start = (*first_hour + SignedDuration::from_hours(hour)).to_zoned_datetime(TimeZone::system());
        if hour % 3 == 0 { start.strftime("%H:%M").to_string() } else { String::new() }
    };
    let form = app.global::<GatewayForm>();
    form.set_hours(strings((0..24).map(label)));
    form.set_loads(ModelRc::new(servers.iter().map(load).collect::<VecModel<_>>()));
}

pub fn start_or_stop(app: &App) {
    if app.global::<GatewayForm>().get_is_running() {
        let question = tr!("Every assistant that uses the gateway loses its servers until it is started again.");
        return dialogs::ask(app, &tr!("Stop the gateway?"), &question, &tr!("Stop"), |app| {
            switch(app, |desk| desk.stop_gateway().map(|_| tr!("The gateway has stopped.")));
        });
    }
    let GatewayFields { address, certificate, key, hosts, behind_proxy } = app.global::<GatewayForm>().get_fields();
    let files = [certificate, key].map(|typed| std::path::absolute(typed_path(&typed)).unwrap_or_default());
    let options = HttpOptions {
        address: address.trim().to_owned(),
        certificate: Some(files).filter(|files| files.iter().any(|file| !file.as_os_str().is_empty())).map(Into::into),
        behind_proxy,
        hosts: hosts.split([',', ';', ' ']).filter(|host| !host.is_empty()).map(str::to_owned).collect(),
        ..HttpOptions::default()
    };
    switch(app, move |desk| {
        desk.start_gateway(&options, current_language()).map(|_| tr!("The gateway goes on when this window is closed."))
    });
}

fn switch(app: &App, job: impl FnOnce(&Desk) -> desk::Result<String> + Send + 'static) {
    app.write(job, |app, result| match result {
        Ok(summary) => app.set_status(summary, Tone::Good),
        Err(error) => dialogs::refusal(app, &error),
    });
}
