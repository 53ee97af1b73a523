//! The export screen: the choices, a preview that follows them, and writing the file.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use slint::{ModelRc, VecModel};
use tr::tr;

use super::app::{bind, index, message, number, typed_path};
use super::card::{chosen, labels, position};
use super::review::Review;
use super::view::{ExportForm, ExportedCard, Message, Tone};
use super::{App, dialogs, lookups, targets};
use crate::card::text::{join, printable};
use crate::card::{Client, Field, Name, Routing, Scope, Word};
use crate::clients::{FileKind, Route};
use crate::company;
use crate::desk::export::ExportRequest;
use crate::desk::files::{CardReport, FileNote, FileReport, FileUser, LeftOut};
use crate::desk::{self, Error, Mode};
use crate::wording::access::access_lines;
use crate::wording::files::{remarks_on_many, route_label};
use crate::wording::text::first_of;
use crate::wording::{Localized, current_language};

/// The list of cards beside them has the rest.
const MOST_GAINS_SHOWN: usize = 4;

#[derive(Default)]
pub struct State {
    /// Counts the previews asked for, so that one that is already outdated is skipped.
    latest: Arc<AtomicUsize>,
    /// The exported file that the form was filled from.
    remembered: RefCell<Option<ExportRequest>>,
}

pub fn bind(app: &App, project: &Path) {
    let form = app.global::<ExportForm>();
    form.set_folder(project.display().to_string().into());
    bind!(app, ExportForm.on_client_chosen, |app| {
        choose_assistant(app, assistant(app));
        preview(app);
    });
    bind!(app, ExportForm.on_edited, |app| preview(app));
    bind!(app, ExportForm.on_browse, |app| {
        dialogs::choose_folder(app, &app.global::<ExportForm>().get_folder(), |app, folder| {
            app.global::<ExportForm>().set_folder(folder.display().to_string().into());
            preview(app);
        });
    });
    bind!(app, ExportForm.on_fill_via, |app| app.read(desk::Desk::gateway_for_export, |app, found| {
        let form = app.global::<ExportForm>();
        match found {
            Ok(Some(gateway)) => {
                form.set_via(gateway.into());
                preview(app);
            }
            Ok(None) => form.set_via_message(message(
                tr!("The gateway is not running. Start it on the Gateway screen, or type its address."),
                Tone::Warning,
            )),
            Err(error) => form.set_via_message(message(error.localized(), Tone::Danger)),
        }
    }));
    bind!(app, ExportForm.on_pick_user, |app| lookups::user(app, &tr!("Select a user"), |app, name| {
        app.global::<ExportForm>().set_user(name.as_str().into());
        app.focus("export-user");
        preview(app);
    }));
}

pub fn assistant(app: &App) -> Client {
    chosen(app.global::<ExportForm>().get_client())
}

pub fn choose_assistant(app: &App, client: Client) {
    point_at(app, FileKind { client, scope: FileKind::usual_scope(client) });
}

/// Puts a remembered file's choices in the form.
pub fn choose(app: &App, request: &ExportRequest) {
    let form = app.global::<ExportForm>();
    form.set_tab(0);
    point_at(app, FileKind { client: request.client.unwrap_or_default(), scope: request.scope });
    if request.scope.is_repository() {
        form.set_folder(request.project.display().to_string().into());
    }
    form.set_user(request.user.as_ref().map_or("", Name::as_str).into());
    form.set_direct(request.routing == Routing::Direct);
    form.set_via(if let Routing::Via(gateway) = &request.routing { gateway.into() } else { Default::default() });
    form.set_overwrite(false);
    app.export.remembered.replace(Some(request.clone()));
    app.focus_page();
    render(app);
}

pub fn scope_label(scope: Scope) -> String {
    match scope {
        Scope::Global => tr!("Personal, for all projects"),
        Scope::PiGlobal => tr!("Personal, for Pi"),
        Scope::Project => tr!("The project's .mcp.json"),
        Scope::PiProject => tr!("The project's .pi/mcp.json"),
    }
}

fn scopes_of(client: Client) -> impl Iterator<Item = Scope> {
    Scope::ALL.iter().copied().filter(move |scope| FileKind::new(client, *scope).is_some())
}

fn point_at(app: &App, FileKind { client, scope }: FileKind) {
    let form = app.global::<ExportForm>();
    let label = |scope: Scope| match client {
        Client::Piagent => scope_label(scope),
        _ if scope.is_repository() => tr!("The project's file"),
        _ => scope_label(scope),
    };
    form.set_clients(labels(|client: Client| client.product_name().to_owned()));
    form.set_client(position(client));
    form.set_is_piagent(client == Client::Piagent);
    form.set_scopes(ModelRc::new(scopes_of(client).map(|scope| label(scope).into()).collect::<VecModel<_>>()));
    form.set_scope(scopes_of(client).position(|own| own == scope).map_or(0, number));
}

/// As the form has it: Claude Code's project file is not yet piagent's.
fn kind(app: &App) -> FileKind {
    let form = app.global::<ExportForm>();
    let client = chosen(form.get_client());
    FileKind { client, scope: scopes_of(client).nth(index(form.get_scope())).unwrap_or_default() }
}

pub fn render(app: &App) {
    point_at(app, kind(app));
    if targets::is_shown(app) { targets::render(app) } else { preview(app) }
}

fn request(app: &App) -> desk::Result<ExportRequest> {
    let form = app.global::<ExportForm>();
    let user = Some(form.get_user()).filter(|name| !name.trim().is_empty());
    let (FileKind { client, scope }, project) = (kind(app), typed_path(&form.get_folder()));
    // A remembered file keeps its place and its cards for as long as the form still points at it.
    let remembered = app.export.remembered.borrow().clone().filter(|known| {
        known.client == Some(client) && known.scope == scope && (!scope.is_repository() || known.project == project)
    });
    Ok(ExportRequest {
        client: Some(client),
        scope,
        project,
        user: user.map(|name| Name::login(&name)).transpose().map_err(|error| error.at(Field::Login))?,
        routing: match form.get_via().trim() {
            "" if form.get_direct() => Routing::Direct,
            "" => Routing::Auto,
            gateway => Routing::Via(gateway.to_owned()),
        },
        overwrite_drift: form.get_overwrite(),
        ..remembered.unwrap_or_default()
    })
}

fn preview(app: &App) {
    let form = app.global::<ExportForm>();
    let FileKind { client, scope } = kind(app);
    form.set_needs_folder(scope.is_repository());
    form.set_scope_hint(tr!("Read by: {}", FileKind::new(client, scope).unwrap_or_default().dialect().readers).into());
    let (request, latest) = (request(app), app.export.latest.clone());
    let own = latest.fetch_add(1, Ordering::Relaxed) + 1;
    let job = move |desk: &desk::Desk| {
        (latest.load(Ordering::Relaxed) == own).then(|| {
            let outcome = desk.export(&request?, Mode::DryRun)?;
            let access = access_lines(&outcome.effects, Some(&desk.machine().login), current_language());
            let gains = first_of(access, MOST_GAINS_SHOWN, current_language());
            Ok(outcome.files.into_iter().next().map(|file| Preview { lines: file.preview(), gains, file }))
        })
    };
    app.read(job, |app, preview| {
        if let Some(preview) = preview {
            show_preview(app, preview);
        }
    });
}

struct Preview {
    lines: Vec<(char, String)>,
    gains: Vec<String>,
    file: FileReport,
}

fn show_preview(app: &App, preview: desk::Result<Option<Preview>>) {
    let form = app.global::<ExportForm>();
    let [mut folder_message, mut user_message, mut via_message, mut notes] = <[Message; 4]>::default();
    match &preview {
        Ok(None) => {}
        Ok(Some(Preview { gains, file, .. })) => {
            let lines = gains.iter().cloned().chain(file.notes.iter().map(FileNote::localized));
            notes = message(printable(&join(lines, "\n")), Tone::Accent);
        }
        Err(error @ Error::Company(company::Error::NoSuchFolder(_))) => {
            folder_message = message(error.localized(), Tone::Danger);
        }
        Err(error @ Error::Company(company::Error::NoSuchWho { .. } | company::Error::Invalid(_))) => {
            user_message = message(error.localized(), Tone::Danger);
        }
        Err(error @ Error::BadGateway) => via_message = message(error.localized(), Tone::Danger),
        Err(error) => notes = message(error.localized(), Tone::Danger),
    }
    let is_for_nobody = |file: &FileReport| {
        matches!(file.user, FileUser::Anyone | FileUser::UnknownLogin(_))
            && file.cards.iter().any(|card| matches!(card.route, Err(LeftOut::Denied(_))))
    };
    if preview.iter().flatten().any(|preview| is_for_nobody(&preview.file)) {
        user_message =
            message(tr!("Choose a user to preview their file. \"For each user\" writes everyone's own."), Tone::Accent);
    }
    form.set_folder_message(folder_message);
    form.set_user_message(user_message);
    form.set_via_message(via_message);
    form.set_notes(notes);
    let (lines, file) = preview.ok().flatten().map(|preview| (preview.lines, preview.file)).unzip();
    form.set_can_write(file.is_some());
    form.set_path(file.as_ref().map(|file| file.path.display().to_string()).unwrap_or_default().into());
    form.set_cards(ModelRc::new(file.iter().flat_map(|file| &file.cards).map(exported_card).collect::<VecModel<_>>()));
    let line = |(mark, text): (char, String)| {
        let tone = match mark {
            '+' => Tone::Good,
            '-' => Tone::Danger,
            _ => Tone::Plain,
        };
        message(format!("{mark} {}", text.replace('\t', "  ")), tone)
    };
    form.set_lines(ModelRc::new(lines.into_iter().flatten().map(line).collect::<VecModel<_>>()));
}

fn exported_card(card: &CardReport) -> ExportedCard {
    let tone = match card.route {
        _ if card.needs_attention() => Tone::Danger,
        Ok(Route::Direct) => Tone::Good,
        Ok(Route::Guarded(_) | Route::Gateway) => Tone::Accent,
        Err(_) => Tone::Muted,
    };
    ExportedCard {
        code: (&card.name).into(),
        route: route_label(card, current_language()).into(),
        tone,
        explanation: card.localized().into(),
    }
}

pub fn write(app: &App) {
    let request = request(app);
    app.write(
        move |desk| desk.export(&request?, Mode::Apply),
        |app, result| {
            // Overwriting is meant for this once.
            app.global::<ExportForm>().set_overwrite(false);
            let is_modified = result.as_ref().is_ok_and(|outcome| outcome.files.iter().any(|file| file.modified));
            app.conclude(&if is_modified { tr!("Exported.") } else { tr!("The file needed no change.") }, result);
        },
    );
}

pub fn write_for_each_user(app: &App) {
    let offered = app.machine.home.join(format!("mcpdesk-{}", kind(app).client.word())).display().to_string();
    let question =
        tr!("Each active user gets a file of their own, which then follows every change. They go to this folder:");
    dialogs::ask_for_text(
        app,
        dialogs::question(&tr!("For each user"), &question, &tr!("Export")),
        &offered,
        |app, typed| {
            let (request, folder) = (request(app), typed_path(&typed));
            let place = tr!("Written: {}", folder.display());
            let request = match request {
                Ok(request) => ExportRequest { user: None, out: None, ..request },
                Err(error) => return dialogs::refusal(app, &error),
            };
            let job = move |desk: &desk::Desk, mode| desk.export_each_user(&request, &folder, mode);
            app.write_after_review(job, Review::default(), move |app, result| {
                match result.map(|outcome| remarks_on_many(&outcome.files, current_language())) {
                    Ok(remarks) => dialogs::tell(
                        app,
                        &tr!("Exported."),
                        &join([&place].into_iter().chain(remarks.iter().rev().take(100)), "\n"),
                    ),
                    Err(error) => dialogs::refusal(app, &error),
                }
            });
        },
    );
}
