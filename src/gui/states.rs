//! The servers that are visible from a project: their states, the doctor's findings, and approvals.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use slint::{ModelRc, VecModel};
use tr::tr;

use super::app::{bind, message, typed_path};
use super::grid::{Record, badge, column, text};
use super::lists::List;
use super::review::Review;
use super::view::{Action, Finding, Message, ServerDecision, ServerDetail, StatesForm, Tone};
use super::{App, dialogs, export, people};
use crate::card::text::{join, printable};
use crate::card::{Client, Field};
use crate::company::project_folder;
use crate::desk;
use crate::desk::doctor::{Diagnosis, Trouble};
use crate::desk::finding::FindingSubject;
use crate::desk::piagent::{ApprovalChoice, Origin, Server, State as ServerState};
use crate::desk::servers::RemoveFrom;
use crate::desk::{Desk, Mode};
use crate::wording::desk::remedy;
use crate::wording::piagent::{server_remarks, state_label};
use crate::wording::{Localized, current_language};

#[derive(Default)]
pub struct State(RefCell<Option<(Diagnosis, PathBuf)>>);

pub fn bind(app: &App, project: &Path) {
    let form = app.global::<StatesForm>();
    form.set_grid(List::States as i32);
    form.set_folder(project.display().to_string().into());
    bind!(app, StatesForm.on_decide, |app, decision| decide(app, decision));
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
            column(tr!("State"), 150.0),
            column(tr!("What it needs"), 220.0),
            column(if export::assistant(app) == Client::Piagent { tr!("Scope") } else { tr!("File") }, 130.0),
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

fn place_of(server: &Server) -> String {
    server.scope.map_or_else(|| tr!("card only"), |scope| scope.localized())
}

fn tone_of(state: &ServerState) -> Tone {
    match state {
        ServerState::Ready | ServerState::Oauth => Tone::Good,
        ServerState::Disabled => Tone::Muted,
        ServerState::Rejected => Tone::Danger,
        _ => Tone::Warning,
    }
}

/// The states are piagent's, and a server that is ready by them may still lack its key.
fn needs(server: &Server, diagnosis: &Diagnosis) -> Vec<String> {
    let state = (!server.state.is_usable()).then(|| server.state.localized());
    state.into_iter().chain(diagnosis.troubles_of(server).map(Trouble::localized)).collect()
}

fn record(server: &Server, diagnosis: &Diagnosis) -> Record {
    let needs = needs(server, diagnosis);
    let tone = if server.state.is_usable() && !needs.is_empty() { Tone::Warning } else { tone_of(&server.state) };
    let origin = server.card().map(|_| tr!("card")).into_iter().chain(server_remarks(
        server,
        |scope| scope.localized(),
        current_language(),
    ));
    let cells = [
        text(&server.name),
        badge(state_label(&server.state, current_language()), tone),
        text(join(needs, " ")),
        text(place_of(server)),
        text(server.transport.localized()),
        text(join(origin, ", ")),
        text(&server.target),
    ];
    Record::new(key(server), server.state != ServerState::Disabled, cells)
}

fn subject_of(subject: &FindingSubject) -> String {
    match subject {
        FindingSubject::Entry { name, scope } => format!("{name} ({})", scope.localized()),
        other => other.to_string(),
    }
}

fn findings(diagnosis: &Diagnosis) -> Vec<Finding> {
    let finding = |subject: String, detail: String, command: Option<String>| Finding {
        subject: subject.into(),
        detail: detail.into(),
        remedy: command.unwrap_or_default().into(),
    };
    let waiting = diagnosis.inventory.servers.iter().filter(|server| !server.state.is_usable());
    let waiting = waiting.map(|server| {
        finding(format!("{} ({})", server.name, place_of(server)), server.state.localized(), server.remedy())
    });
    waiting
        .chain(diagnosis.findings.iter().map(|found| {
            finding(subject_of(&found.subject), found.trouble.localized(), remedy(found, current_language()))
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

/// Without those that an import brings, which are changed in their own file. The project comes with them.
fn selected(app: &App) -> (Vec<Server>, PathBuf) {
    let (keys, state): (HashSet<_>, _) =
        (app.grid(List::States).selection().into_iter().collect(), app.states.0.borrow());
    let Some((diagnosis, project)) = state.as_ref() else { return Default::default() };
    let is_meant =
        |server: &&Server| !matches!(server.origin, Origin::Imported(_)) && keys.contains(key(server).as_str());
    (diagnosis.inventory.servers.iter().filter(is_meant).cloned().collect(), project.clone())
}

pub fn show_detail(app: &App) {
    let (selected, _) = selected(app);
    let detail = with_focused(app, |server, diagnosis, _| {
        let needs = Some(needs(server, diagnosis)).filter(|needs| !needs.is_empty());
        let file = server.file.iter().map(|file| tr!("File: {}", file.display()));
        ServerDetail {
            summary: message(
                join(needs.unwrap_or_else(|| vec![server.state.localized()]).into_iter().chain(file), "\n\n"),
                Tone::Plain,
            ),
            entry: printable(&format!("{:#}", server.masked_entry())).as_ref().into(),
            can_enable: selected.iter().any(Server::is_switched_off),
            can_disable: selected.iter().any(|server| server.state != ServerState::Disabled),
            can_remove: !selected.is_empty(),
            needs_approval: server.needs_approval,
        }
    });
    app.global::<StatesForm>().set_detail(detail.unwrap_or_default());
}

fn decide(app: &App, decision: ServerDecision) {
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
    match decision {
        ServerDecision::Approve => {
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
        ServerDecision::Reject => app.write(
            move |desk| desk.decide_on(&name, scope, &ApprovalChoice::Reject, &project, Mode::Apply).map(drop),
            saved,
        ),
        ServerDecision::Reset => {
            app.write(move |desk| desk.reset_approvals(Some(&name), &project, Mode::Apply).map(drop), saved);
        }
    }
}

pub fn act(app: &App, action: Action) {
    let (servers, project) = selected(app);
    let listed = people::few_of(&servers.iter().map(|server| &server.name).collect::<Vec<_>>());
    match action {
        _ if servers.is_empty() => {}
        Action::Activate | Action::Deactivate => {
            let on = action == Action::Activate;
            let named: Vec<_> = servers.iter().map(|server| (server.name.clone(), Some(server.location()))).collect();
            let warning = servers.iter().find_map(Server::warning_when_disabled).filter(|_| !on);
            app.write_after_review(
                move |desk, mode| desk.switch(&named, on, &project, mode),
                Review::default(),
                move |app, result| {
                    let warning = warning.filter(|_| result.is_ok());
                    app.conclude(&if on { tr!("Enabled: {}.", listed) } else { tr!("Disabled: {}.", listed) }, result);
                    if let Some(warning) = warning {
                        dialogs::tell(app, &listed, &warning.localized());
                    }
                },
            );
        }
        Action::Delete => {
            let named: Vec<_> =
                servers.iter().map(|server| (server.name.clone(), RemoveFrom::One(server.location()))).collect();
            let question = tr!(
                "These will be taken out of their files for good: {}. A card that no file holds any more is deleted.",
                listed
            );
            let review = Review::asking(&tr!("Remove"), &question, &tr!("Remove"));
            app.write_after_review(
                move |desk, mode| desk.remove(&named, &project, mode),
                review,
                move |app, result| {
                    app.conclude(&tr!("Removed: {}.", listed), result);
                },
            );
        }
        _ => {}
    }
}
