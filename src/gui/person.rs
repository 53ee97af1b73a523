//! The card of a user or of a group: opening it, its first tab, and saving it.

use std::collections::HashSet;

use tr::tr;

use super::app::{index, message};
use super::dialogs::Table;
use super::lists::List;
use super::lookups::names;
use super::review::Review;
use super::view::{Action, CallsForm, Message, Page, PersonForm, Tone};
use super::{App, calls, dialogs, history, lookups, people, profile, tokens};
use crate::card::{Field, Name, Who, WhoKind};
use crate::company::groups::SaveGroup;
use crate::company::users::{SaveUser, UserEdit};
use crate::desk::{self, Outcome};
use crate::store::{HistoryScope, SubjectKind};
use crate::wording::Localized;

/// The lists of the tabs after the first.
const TABS: [List; 5] = [List::OwnServers, List::OwnTokens, List::OwnFiles, List::OwnCalls, List::OwnHistory];

#[derive(Clone)]
pub struct Editor {
    kind: WhoKind,
    /// `None` until it is saved.
    id: Option<i64>,
    opened: Fields,
}

#[derive(Clone, Default, PartialEq)]
struct Fields {
    name: String,
    full_name: String,
    active: bool,
    /// A user's groups, or a group's members.
    links: HashSet<Name>,
}

pub fn is_user(app: &App) -> bool {
    app.global::<PersonForm>().get_is_user()
}

/// Whose card is open, under the name that they have now, whoever has changed it. `None` on any other screen.
pub fn who(app: &App) -> Option<Who> {
    let (data, editor) = (app.data(), app.person.borrow());
    let Editor { kind, id, .. } = editor.as_ref()?;
    match kind {
        WhoKind::User => Some(Who::user(data.users.iter().find(|stored| Some(stored.id.0) == *id)?.user.name.clone())),
        WhoKind::Group => Some(Who::group(data.groups.iter().find(|group| Some(group.id.0) == *id)?.name.clone())),
    }
}

pub fn history_scope(app: &App) -> Option<HistoryScope> {
    let kind = if is_user(app) { SubjectKind::User } else { SubjectKind::Group };
    Some(HistoryScope::Of(kind, app.person.borrow().as_ref()?.id?))
}

fn links_list(app: &App) -> List {
    if is_user(app) { List::Memberships } else { List::Members }
}

pub fn list_of_tab(app: &App) -> List {
    TABS.get(index(app.global::<PersonForm>().get_tab() - 1)).copied().unwrap_or_else(|| links_list(app))
}

pub fn open(app: &App, kind: WhoKind, name: Option<Name>) {
    let (form, data) = (app.global::<PersonForm>(), app.data());
    let (id, opened) = match (kind, &name) {
        (WhoKind::User, Some(name)) if let Some(stored) = data.user(name) => {
            let (user, links) = (&stored.user, stored.user.groups.iter().cloned().collect());
            (
                Some(stored.id.0),
                Fields { name: user.name.to_string(), full_name: user.full_name.clone(), active: user.active, links },
            )
        }
        (WhoKind::Group, Some(name)) if let Some(group) = data.group(name) => {
            let links = group.members.iter().filter(|_| !name.is_everyone()).cloned().collect();
            (Some(group.id.0), Fields { name: group.name.to_string(), active: true, links, ..Fields::default() })
        }
        _ => (None, Fields { active: true, ..Fields::default() }),
    };
    form.set_is_user(kind == WhoKind::User);
    form.set_is_new(id.is_none());
    form.set_read_only(kind == WhoKind::Group && name.is_some_and(|name| name.is_everyone()));
    form.set_tab(0);
    form.set_name((&opened.name).into());
    form.set_full_name((&opened.full_name).into());
    form.set_active(opened.active);
    form.set_name_message(Message::default());
    form.set_full_name_message(Message::default());
    form.set_links_grid(links_list(app) as i32);
    app.global::<CallsForm>().set_outcome(0);
    for list in TABS.into_iter().chain([List::OwnTools]) {
        app.change_grid(list, |grid| grid.clear());
    }
    show_links(app, &opened.links);
    app.person.replace(Some(Editor { kind, id, opened }));
    app.set_status("", Tone::Plain);
    app.show(Page::Person);
}

/// Those that are ticked come first, so that they are seen without a search.
fn show_links(app: &App, links: &HashSet<Name>) {
    let data = app.data();
    let Table { columns, mut records } = if is_user(app) {
        people::group_table(data.groups.iter().filter(|group| !group.name.is_everyone()))
    } else {
        people::user_table(&data.users)
    };
    let keys: HashSet<_> = links.iter().map(Name::as_str).collect();
    records.sort_by_key(|record| !keys.contains(record.key.as_str()));
    app.change_grid(links_list(app), |grid| {
        grid.clear();
        grid.fill(columns, records);
        grid.tick(links);
    });
}

pub fn render(app: &App) {
    let (form, who) = (app.global::<PersonForm>(), who(app));
    let full_name =
        who.as_ref().and_then(|who| Some(app.data().user(&who.name).filter(|_| is_user(app))?.user.full_name.clone()));
    form.set_title(match (&who, full_name.filter(|name| !name.is_empty())) {
        (Some(who), Some(full_name)) => format!("{} – {full_name}", who.name).into(),
        (Some(who), None) => who.name.as_str().into(),
        (None, _) if !form.get_is_new() => tr!("Someone else has deleted this record.").into(),
        (None, _) if is_user(app) => tr!("New user").into(),
        (None, _) => tr!("New group").into(),
    });
    match (who, list_of_tab(app)) {
        (Some(who), List::OwnServers) => profile::render_servers(app, who),
        (Some(who), List::OwnFiles) => profile::render_files(app, who),
        (Some(_), List::OwnTokens) => tokens::render(app),
        (Some(_), List::OwnCalls) => calls::render(app),
        (_, List::OwnHistory) => history::render(app),
        _ => {}
    }
}

fn typed(app: &App) -> Fields {
    let form = app.global::<PersonForm>();
    let linked = if is_user(app) { WhoKind::Group } else { WhoKind::User };
    let links = names(app.grid(links_list(app)).selection(), linked).into_iter().collect();
    Fields { name: form.get_name().into(), full_name: form.get_full_name().into(), active: form.get_active(), links }
}

pub fn has_changes(app: &App) -> bool {
    app.person.borrow().as_ref().is_some_and(|editor| typed(app) != editor.opened)
}

fn own_list(app: &App) -> (Page, List) {
    if is_user(app) { (Page::Users, List::Users) } else { (Page::Groups, List::Groups) }
}

pub fn act(app: &App, action: Action) {
    match (action, who(app)) {
        (Action::Save, _) => save(app),
        (Action::Cancel, _) => app.leave_then(|app| app.show(own_list(app).0)),
        (Action::CopyAccess, _) if is_user(app) => {
            lookups::user(app, &tr!("Give the same access as…"), |app, model| save_like(app, Some(model)));
        }
        (Action::Offboard, Some(who)) if is_user(app) => app.leave_then(|app| people::offboard(app, vec![who.name])),
        (Action::Edit, _) => profile::open_card(app),
        _ => {}
    }
}

pub fn save(app: &App) {
    save_like(app, None);
}

/// With a `model`, the user also gets that user's groups and rows.
fn save_like(app: &App, model: Option<Name>) {
    let Some(Editor { kind, id, opened: old }) = app.person.borrow().clone() else { return };
    let (new, existing) = (typed(app), who(app).map(|who| who.name));
    if app.global::<PersonForm>().get_read_only() || (id.is_some() && existing.is_none()) {
        return;
    }
    let (join, leave) =
        (new.links.difference(&old.links).cloned().collect(), old.links.difference(&new.links).cloned().collect());
    let name = (new.name != old.name).then_some(new.name);
    if kind == WhoKind::Group {
        let is_undoable = name.is_none();
        let save = SaveGroup { group: existing, new_name: name, join, leave };
        return app.apply_after_review(save, Review::default(), move |app, result| {
            let Some(outcome) = close_if_saved(app, result, Name::clone) else { return };
            let summary = tr!("Saved the group {}.", outcome.value);
            if is_undoable {
                app.report_undoably(&summary, &outcome);
            } else {
                app.report(&summary, &outcome);
            }
            app.go_on();
        });
    }
    let full_name = (new.full_name != old.full_name).then_some(new.full_name);
    let active = (new.active != old.active).then_some(new.active);
    let save = SaveUser { user: existing, edit: UserEdit { login: name, full_name, active, join, leave, like: model } };
    let review = Review::default().noting(|saved| people::advice(std::slice::from_ref(saved)));
    app.apply_after_review(save, review, |app, result| {
        let Some(outcome) = close_if_saved(app, result, |saved| saved.user.name.clone()) else { return };
        app.report_undoably(&tr!("Saved the user {}.", outcome.value.user.name), &outcome);
        app.go_on();
    });
}

/// Goes back to the list after a save, or shows why there was none.
fn close_if_saved<T>(app: &App, result: desk::Result<Outcome<T>>, name_in: fn(&T) -> Name) -> Option<Outcome<T>> {
    let form = app.global::<PersonForm>();
    match (&result, result.as_ref().err().and_then(desk::Error::problems)) {
        (Ok(outcome), _) => {
            let (page, list) = own_list(app);
            app.show(page);
            app.grid(list).point_at(name_in(&outcome.value));
        }
        (_, Some(problems))
            if problems
                .iter()
                .all(|problem| matches!(problem.field, Field::Login | Field::FullName | Field::GroupName)) =>
        {
            let beside = |in_full_name: bool| {
                let found = problems.iter().find(|problem| (problem.field == Field::FullName) == in_full_name);
                found.map(|problem| message(problem.error.localized(), Tone::Danger)).unwrap_or_default()
            };
            form.set_name_message(beside(false));
            form.set_full_name_message(beside(true));
            form.set_tab(0);
            app.focus("person-name");
        }
        (Err(error), _) => dialogs::refusal(app, error),
    }
    result.ok()
}
