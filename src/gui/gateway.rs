//! Ağ Geçidi: starting and stopping it, and its load.

use slint::{ModelRc, SharedString, VecModel};
use tr::tr;

use super::app::{List, bind, message, typed_path};
use super::view::{Action, GatewayFields, GatewayForm, ServerLoad, Tone};
use super::{App, calls, dialogs, tokens};
use crate::company::calls::CountCallsByHour;
use crate::company::tokens::USUAL_DAYS;
use crate::desk;
use crate::desk::Desk;
use crate::gateway::HttpOptions;
use crate::wording::current_language;

pub fn bind(app: &App) {
    let form = app.global::<GatewayForm>();
    form.set_tokens_grid(List::Tokens as i32);
    form.set_calls_grid(List::Calls as i32);
    form.set_days(USUAL_DAYS.to_string().into());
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
        None => app.read(
            |desk| (desk.gateway_url(), desk.gateway_options(), desk.request(&CountCallsByHour)),
            |app, (url, options, loads)| {
                show_state(app, url, options.ok().flatten().unwrap_or_default());
                show_loads(app, &loads.unwrap_or_default());
            },
        ),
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

fn show_loads(app: &App, loads: &[(String, [u32; 24])]) {
    let busiest = loads.iter().flat_map(|(_, hours)| hours).copied().max().unwrap_or(1) as f32;
    let load = |(server, hours): &(String, [u32; 24])| ServerLoad {
        server: server.into(),
        total: hours.iter().sum::<u32>().cast_signed(),
        hours: hours.map(|calls| calls as f32 / busiest).into(),
    };
    app.global::<GatewayForm>().set_loads(ModelRc::new(loads.iter().map(load).collect::<VecModel<_>>()));
}

pub fn act(app: &App, action: Action) {
    match (list(app), action) {
        (Some(List::Tokens), _) => tokens::act(app, action),
        (None, Action::Save) if app.global::<GatewayForm>().get_is_running() => {
            let question = tr!("Every assistant that uses the gateway loses its servers until it is started again.");
            dialogs::ask(app, &tr!("Stop the gateway?"), &question, &tr!("Stop"), |app| {
                switch(app, |desk| desk.stop_gateway().map(|_| tr!("The gateway has stopped.")));
            });
        }
        (None, Action::Save) => {
            let GatewayFields { address, certificate, key, hosts, behind_proxy } =
                app.global::<GatewayForm>().get_fields();
            let files = [certificate, key].map(|typed| std::path::absolute(typed_path(&typed)).unwrap_or_default());
            let options = HttpOptions {
                address: address.trim().to_owned(),
                certificate: Some(files)
                    .filter(|files| files.iter().any(|file| !file.as_os_str().is_empty()))
                    .map(Into::into),
                behind_proxy,
                hosts: hosts.split([',', ';', ' ']).filter(|host| !host.is_empty()).map(str::to_owned).collect(),
                ..HttpOptions::default()
            };
            switch(app, move |desk| {
                desk.start_gateway(&options, current_language())
                    .map(|_| tr!("The gateway goes on when this window is closed."))
            });
        }
        _ => {}
    }
}

fn switch(app: &App, job: impl FnOnce(&Desk) -> desk::Result<String> + Send + 'static) {
    app.write(job, |app, result| match result {
        Ok(summary) => app.set_status(summary, Tone::Good),
        Err(error) => dialogs::refusal(app, &error),
    });
}
