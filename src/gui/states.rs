//! The servers that are visible from a project: their states, the doctor's findings, and approvals.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use slint::{ModelRc, VecModel};
use tr::tr;

use super::app::{List, bind, message, typed_path};
use super::grid::{Record, badge, column, text};
use super::view::{Action, Finding, Message, ServerAction, ServerDetail, StatesForm, Tone};
use super::{App, dialogs};
use crate::card::text::{join, printable};
use crate::card::{Field, Word};
use crate::company::project_folder;
use crate::desk;
use crate::desk::doctor::{Diagnosis, Trouble};
use crate::desk::piagent::{ApprovalChoice, Origin, Server, State as ServerState};
use crate::desk::servers::RemoveFrom;
use crate::desk::{Desk, Mode};
use crate::wording::desk::remedy;
use crate::wording::piagent::server_remarks;
use crate::wording::{Localized, current_language};

#[derive(Default)]
pub struct State(RefCell<Option<(Diagnosis, PathBuf)>>);

pub fn bind(app: &App, project: &Path) {
    let form = app.global::<StatesForm>();
    form.set_grid(List::States as i32);
    form.set_folder(project.display().to_string().into());
    bind!(app, StatesForm.on_act, |app, action| act_on_server(app, action));
    bind!(app, StatesForm.on_browse, |app| {
        dialogs::choose_folder(app, &app.global::<StatesForm>().get_folder(), |app, folder| {
            app.global::<StatesForm>().set_folder(folder.display().to_string().into());
            render(app);
        });
    });
}

pub fn render(app: &App) {
    let folder = typed_path(&app.global::<StatesForm>().get_folder());
    let diagnose = move |desk: &Desk| -> desk::Result<_> {
        let project = project_folder(&folder)?;
        Ok((desk.diagnose(&project, None)?, project))
    };
    app.read(diagnose, |app, result| {
        let form = app.global::<StatesForm>();
        form.set_folder_message(
            result.as_ref().err().map_or_else(Message::default, |error| message(error.localized(), Tone::Danger)),
        );
        let diagnosis = result.ok();
        form.set_findings(ModelRc::new(
            diagnosis.iter().flat_map(|(diagnosis, _)| findings(diagnosis)).collect::<VecModel<_>>(),
        ));
        let records = diagnosis
            .iter()
            .flat_map(|(diagnosis, _)| diagnosis.inventory.servers.iter().map(|server| record(server, diagnosis)))
            .collect();
        app.states.0.replace(diagnosis);
        let columns = vec![
            column(Field::Code.localized(), 130.0),
            column(tr!("State"), 140.0),
            column(tr!("What it needs"), 220.0),
            column(tr!("Scope"), 110.0),
            column(Field::Transport.localized(), 145.0),
            column(tr!("Origin"), 135.0),
            column(tr!("Address or command"), 160.0),
        ];
        app.change_grid(List::States, |grid| grid.fill(columns, records));
    });
}

fn key(server: &Server) -> String {
    format!("{:?} {:?}", server.name, server.file)
}

fn tone_of(state: &ServerState) -> Tone {
    match state {
        ServerState::Ready | ServerState::Oauth => Tone::Good,
        ServerState::Disabled => Tone::Muted,
        ServerState::Rejected => Tone::Danger,
        _ => Tone::Warning,
    }
}

/// The state words are piagent's, and a server that is `ready` by them may still lack its key.
fn needs(server: &Server, diagnosis: &Diagnosis) -> Vec<String> {
    let state = (!server.state.is_usable()).then(|| server.state.localized());
    state.into_iter().chain(diagnosis.troubles_of(server).map(Trouble::localized)).collect()
}

fn record(server: &Server, diagnosis: &Diagnosis) -> Record {
    let needs = needs(server, diagnosis);
    let tone = if server.state.is_usable() && !needs.is_empty() { Tone::Warning } else { tone_of(&server.state) };
    let origin = server.card().map(|_| tr!("card")).into_iter().chain(server_remarks(server, current_language()));
    let cells = [
        text(&server.name),
        badge(server.state.word().to_owned(), tone),
        text(join(needs, " ")),
        text(server.scope.map_or_else(|| tr!("card only"), |scope| scope.word().to_owned())),
        text(server.transport.localized()),
        text(join(origin, ", ")),
        text(&server.target),
    ];
    Record::new(key(server), server.state != ServerState::Disabled, cells)
}

fn findings(diagnosis: &Diagnosis) -> Vec<Finding> {
    let finding = |subject: String, detail: String, command: Option<String>| Finding {
        subject: subject.into(),
        detail: detail.into(),
        remedy: command.unwrap_or_default().into(),
    };
    let waiting = diagnosis.inventory.servers.iter().filter(|server| !server.state.is_usable());
    let waiting = waiting.map(|server| {
        finding(format!("{} ({})", server.name, server.location().word()), server.state.localized(), server.remedy())
    });
    waiting
        .chain(diagnosis.findings.iter().map(|found| {
            finding(found.subject.to_string(), found.trouble.localized(), remedy(found, current_language()))
        }))
        .collect()
}

/// With the project that it was read for.
fn with_focused<T>(app: &App, read: impl FnOnce(&Server, &Diagnosis, &Path) -> T) -> Option<T> {
    let (focused, state) = (app.grid(List::States).focused()?, app.states.0.borrow());
    let (diagnosis, project) = state.as_ref()?;
    diagnosis
        .inventory
        .servers
        .iter()
        .find(|server| key(server) == focused.as_str())
        .map(|server| read(server, diagnosis, project))
}

pub fn show_detail(app: &App) {
    let detail = with_focused(app, |server, diagnosis, _| {
        let needs = Some(needs(server, diagnosis)).filter(|needs| !needs.is_empty());
        let is_editable = !matches!(server.origin, Origin::Imported(_));
        let file = server.file.iter().map(|file| tr!("File: {}", file.display()));
        ServerDetail {
            summary: message(
                join(needs.unwrap_or_else(|| vec![server.state.localized()]).into_iter().chain(file), "\n\n"),
                Tone::Plain,
            ),
            entry: printable(&format!("{:#}", server.masked_entry())).as_ref().into(),
            can_enable: is_editable && server.is_switched_off(),
            can_disable: is_editable && server.state != ServerState::Disabled,
            can_remove: is_editable,
            needs_approval: server.needs_approval,
        }
    });
    app.global::<StatesForm>().set_detail(detail.unwrap_or_default());
}

fn act_on_server(app: &App, action: ServerAction) {
    let focused = with_focused(app, |server, Diagnosis { inventory, .. }, project| {
        (
            server.clone(),
            project.to_owned(),
            inventory.merged_entry(&server.name),
            inventory.approval(server).map(|(_, digest)| digest),
        )
    });
    let Some((server, project, merged, digest)) = focused else { return };
    let (name, scope) = (server.name.clone(), Some(server.location()));
    let saved = |app: &App, result: desk::Result<()>| match result {
        Ok(()) => app.set_status(tr!("The decision is saved in piagent's approval store."), Tone::Good),
        Err(error) => dialogs::refusal(app, &error),
    };
    match action {
        ServerAction::Enable | ServerAction::Disable => {
            let on = action == ServerAction::Enable;
            app.write_after_review(
                move |desk, mode| desk.switch(&name, scope, on, &project, mode),
                None,
                move |app, result| {
                    let warning = server.warning_when_disabled().filter(|_| !on && result.is_ok());
                    app.conclude(
                        &if on { tr!("Enabled: {}.", server.name) } else { tr!("Disabled: {}.", server.name) },
                        result,
                    );
                    if let Some(warning) = warning {
                        dialogs::tell(app, &server.name, &warning.localized());
                    }
                },
            );
        }
        ServerAction::Approve => {
            let question = tr!(
                "piagent will let assistants run this, on this computer and with your rights:\n\n{}",
                printable(&format!("{merged:#}"))
            );
            dialogs::ask(app, &tr!("Approve {}?", name), &question, &tr!("Approve"), move |app| {
                app.write(
                    move |desk| {
                        desk.decide_on(&name, scope, &ApprovalChoice::Approve { seen: digest }, &project, Mode::Apply)
                            .map(drop)
                    },
                    saved,
                );
            });
        }
        ServerAction::Reject => app.write(
            move |desk| desk.decide_on(&name, scope, &ApprovalChoice::Reject, &project, Mode::Apply).map(drop),
            saved,
        ),
        ServerAction::Reset => {
            app.write(move |desk| desk.reset_approvals(Some(&name), &project, Mode::Apply).map(drop), saved);
        }
    }
}

pub fn act(app: &App, action: Action) {
    let focused = with_focused(app, |server, _, project| (server.name.clone(), server.location(), project.to_owned()));
    let Some((name, location, project)) = focused.filter(|_| action == Action::Delete) else { return };
    let question = tr!(
        "{} will be taken out of its {} file for good. A card that no file holds any more is deleted.",
        name,
        location.word()
    );
    dialogs::ask(app, &tr!("Remove {}?", name), &question, &tr!("Remove"), move |app| {
        app.write(
            move |desk| desk.remove(&name, RemoveFrom::One(location), &project, Mode::Apply),
            |app, result| {
                app.conclude(
                    &result.as_ref().map(|outcome| outcome.value.localized().replace('\n', ". ")).unwrap_or_default(),
                    result,
                );
            },
        );
    });
}
