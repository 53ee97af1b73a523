//! The export screen: the choices, a preview that follows them, and writing the file.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use slint::{ModelRc, VecModel};
use tr::tr;

use super::app::{bind, message};
use super::card::{chosen, labels, position};
use super::view::{ExportForm, ExportedCard, Message, Tone};
use super::{App, dialogs, people, targets};
use crate::card::text::join;
use crate::card::{Field, Name, Scope, Word};
use crate::clients::{Readers, Route};
use crate::desk::{self, CardReport, Error, ExportRequest, FileReport, Mode, Routing};

#[derive(Default)]
pub struct State {
    /// Counts the previews asked for, so that one that is already outdated is skipped.
    latest: Arc<AtomicUsize>,
    /// The exported file that the form was filled from.
    remembered: RefCell<Option<ExportRequest>>,
}

pub fn bind(app: &App, project: &Path) {
    let form = app.global::<ExportForm>();
    form.set_scope(position(Scope::Project));
    form.set_folder(project.display().to_string().into());
    bind!(app, ExportForm.on_edited, |app| preview(app));
    bind!(app, ExportForm.on_browse, |app| {
        dialogs::choose_folder(app, &app.global::<ExportForm>().get_folder(), |app, folder| {
            app.global::<ExportForm>().set_folder(folder.display().to_string().into());
            preview(app);
        });
    });
    bind!(app, ExportForm.on_pick_user, |app| {
        let (columns, records) = people::user_list(app);
        dialogs::look_up(app, &tr!("Select a user"), columns, records, |app, names| {
            names.into_iter().take(1).for_each(|name| app.global::<ExportForm>().set_user(name));
            app.focus("export-user");
            preview(app);
        });
    });
}

/// Puts a remembered file's choices in the form.
pub fn choose(app: &App, request: &ExportRequest) {
    let form = app.global::<ExportForm>();
    form.set_tab(0);
    form.set_scope(position(request.scope));
    if request.scope.is_repository() {
        form.set_folder(request.project.display().to_string().into());
    }
    form.set_user(request.user.as_ref().map_or("", Name::as_str).into());
    form.set_direct(request.routing == Routing::Direct);
    form.set_overwrite(false);
    app.export.remembered.replace(Some(request.clone()));
    app.focus_page();
    render(app);
}

pub fn scope_label(scope: Scope) -> String {
    let meaning = match scope {
        Scope::Global => tr!("personal, for all projects"),
        Scope::PiGlobal => tr!("personal, for Pi"),
        Scope::Project => tr!("the project's .mcp.json"),
        Scope::PiProject => tr!("the project's .pi/mcp.json"),
    };
    format!("{} – {meaning}", scope.word())
}

pub fn render(app: &App) {
    app.global::<ExportForm>().set_scopes(labels(scope_label));
    if targets::is_shown(app) { targets::render(app) } else { preview(app) }
}

fn request(app: &App) -> desk::Result<ExportRequest> {
    let form = app.global::<ExportForm>();
    let user = Some(form.get_user()).filter(|name| !name.trim().is_empty());
    let (scope, project) = (chosen::<Scope>(form.get_scope()), form.get_folder().trim().into());
    // A remembered file keeps its place and its cards for as long as the form still points at it.
    let remembered = app
        .export
        .remembered
        .borrow()
        .clone()
        .filter(|known| known.scope == scope && (!scope.is_repository() || known.project == project));
    Ok(ExportRequest {
        scope,
        project,
        user: user.map(|name| Name::login(&name)).transpose().map_err(|error| error.at(Field::Login))?,
        routing: if form.get_direct() { Routing::Direct } else { Routing::Auto },
        overwrite_drift: form.get_overwrite(),
        ..remembered.unwrap_or_default()
    })
}

fn preview(app: &App) {
    let form = app.global::<ExportForm>();
    let scope = chosen::<Scope>(form.get_scope());
    form.set_needs_folder(scope.is_repository());
    form.set_scope_hint(tr!("Read by: {}", Readers::from(scope).names()).into());
    let (request, latest) = (request(app), app.export.latest.clone());
    let own = latest.fetch_add(1, Ordering::Relaxed) + 1;
    let job = move |desk: &desk::Desk| {
        (latest.load(Ordering::Relaxed) == own).then(|| {
            let file = desk.export(&request?, Mode::DryRun)?.files.into_iter().next();
            Ok(file.map(|file| (file.preview(), file)))
        })
    };
    app.read(job, |app, preview| preview.into_iter().for_each(|preview| show_preview(app, preview)));
}

type Preview = (Vec<(char, String)>, FileReport);

fn show_preview(app: &App, preview: desk::Result<Option<Preview>>) {
    let form = app.global::<ExportForm>();
    let (mut folder_message, mut user_message, mut notes) =
        (Message::default(), Message::default(), Message::default());
    match &preview {
        Ok(preview) => notes = message(join(preview.iter().flat_map(|(_, file)| &file.notes), "\n"), Tone::Accent),
        Err(error @ Error::NoSuchFolder(_)) => folder_message = message(error, Tone::Danger),
        Err(error @ (Error::NoSuchWho { .. } | Error::Invalid(_))) => user_message = message(error, Tone::Danger),
        Err(error) => notes = message(error, Tone::Danger),
    }
    form.set_folder_message(folder_message);
    form.set_user_message(user_message);
    form.set_notes(notes);
    let (lines, file) = preview.ok().flatten().unzip();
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
        Ok(Route::Guarded(_)) => Tone::Accent,
        Err(_) => Tone::Muted,
    };
    ExportedCard {
        code: (&card.name).into(),
        route: card.route_label().into(),
        tone,
        explanation: card.explanation().into(),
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
