//! Hazır tanımdan ekle.

use slint::SharedString;
use tr::tr;

use super::app::{index, strings, typed_path};
use super::dialogs::{Choose, Table};
use super::grid::{Record, column, text};
use super::review::Review;
use super::view::{ExportForm, Lookup};
use super::{App, dialogs, export};
use crate::card::presets::PRESETS;
use crate::card::text::join;
use crate::card::{Client, Field, Scope, Word};
use crate::company::project_folder;
use crate::desk::{Desk, Destination};
use crate::wording::card::prerequisites;
use crate::wording::{Localized, current_language};

pub fn choose(app: &App) {
    let columns = vec![column(tr!("Preset"), 140.0), column(tr!("Kind"), 80.0), column(Field::Note.localized(), 200.0)];
    let servers = PRESETS.servers.iter().map(|server| {
        Record::new(server.code, true, [text(server.code), text(tr!("Server")), text(server.about.localized())])
    });
    let groups = PRESETS.presets.iter().filter(|preset| preset.servers.len() > 1);
    let groups = groups.map(|preset| {
        Record::new(preset.name, true, [text(preset.name), text(tr!("Group")), text(preset.servers.join(", "))])
    });
    dialogs::look_up(
        app,
        &tr!("Add from a preset"),
        Choose::Several,
        Table { columns, records: servers.chain(groups).collect() },
        apply,
    );
    let lookup = app.global::<Lookup>();
    let places =
        [tr!("Only the cards; no file")].into_iter().chain(Scope::ALL.iter().copied().map(export::scope_label));
    if export::assistant(app) == Client::Piagent {
        lookup.set_choices(strings(places));
    }
    lookup.set_option(tr!("Reset the connection of those that exist").into());
}

fn apply(app: &App, names: Vec<SharedString>) {
    let lookup = app.global::<Lookup>();
    let (scope, replace) = (Scope::ALL.get(index(lookup.get_chosen() - 1)).copied(), lookup.get_option_checked());
    let folder = app.global::<ExportForm>().get_folder();
    let job = move |desk: &Desk, mode| {
        let project = project_folder(&typed_path(&folder))?;
        let into = scope.map(|scope| Destination { scope, project, out: None, replace });
        desk.apply_presets(&names.iter().map(SharedString::as_str).collect::<Vec<_>>(), into.as_ref(), replace, mode)
    };
    app.write_after_review(job, Review::default(), |app, result| {
        if let Ok(outcome) = &result {
            let new = outcome.value.added.iter().chain(&outcome.value.replaced);
            let needs = join(
                new.map(|server| format!("{}: {}", server.code, prerequisites(server, current_language()))),
                "\n\n",
            );
            if !needs.is_empty() {
                dialogs::tell(app, &tr!("Before they can connect, these need:"), &needs);
            }
        }
        app.conclude(&result.as_ref().map(|outcome| outcome.value.localized()).unwrap_or_default(), result);
    });
}
