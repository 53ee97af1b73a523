//! The lists of users and groups, and the box that edits one of either.

use std::collections::HashSet;

use slint::SharedString;
use tr::tr;

use super::app::{List, bind, message};
use super::grid::{Record, column, number_column, state_badge, text};
use super::view::{Action, GridColumn, Message, Modal, PersonForm, Pick, Tone};
use super::{App, dialogs};
use crate::card::text::join;
use crate::card::{Field, Name, User, Who, WhoKind, Word};
use crate::company::groups::{DeleteGroups, SaveGroup};
use crate::company::users::{DeleteUsers, SaveUser, SavedUser, UserEdit};
use crate::desk::Outcome;
use crate::roster::groups;
use crate::store::Group;
use crate::wording::company::advice_on_leaver;
use crate::wording::{Localized, current_language};
use crate::{company, desk};

/// What the box held when it was opened.
#[derive(Clone, PartialEq)]
pub struct Editing {
    kind: WhoKind,
    existing: Option<Name>,
    fields: Fields,
}

#[derive(Clone, Default, PartialEq)]
struct Fields {
    name: String,
    full_name: String,
    active: bool,
    /// A user's groups, or a group's members.
    links: HashSet<Name>,
}

pub fn bind(app: &App) {
    app.global::<PersonForm>().set_grid(List::Memberships as i32);
    bind!(app, PersonForm.on_toggle_current, |app| app
        .change_grid(List::Memberships, |grid| grid.pick_current(Pick::Toggle)));
}

pub fn user_list(app: &App) -> (Vec<GridColumn>, Vec<Record>) {
    let columns = vec![
        column(Field::Login.localized(), 150.0),
        column(Field::FullName.localized(), 190.0),
        column(tr!("State"), 76.0),
        column(tr!("Groups"), 100.0),
    ];
    let record = |user: &User| {
        Record::new(
            &user.name,
            user.active,
            [text(&user.name), text(&user.full_name), state_badge(user.active), text(groups::cell(&user.groups))],
        )
    };
    (columns, app.data().users.iter().map(|stored| record(&stored.user)).collect())
}

fn members(group: &Group) -> String {
    const SHOWN: usize = 200;
    if group.name.is_everyone() { Field::AllUsers.localized() } else { join(group.members.iter().take(SHOWN), ", ") }
}

fn group_list(app: &App, with_everyone: bool) -> (Vec<GridColumn>, Vec<Record>) {
    let columns = vec![
        column(Field::GroupName.localized(), 220.0),
        number_column(tr!("Member count"), 140.0),
        column(tr!("Members"), 200.0),
    ];
    let record = |group: &Group| {
        Record::new(&group.name, true, [text(&group.name), text(group.members.len()), text(members(group))])
    };
    (columns, app.data().groups.iter().filter(|group| with_everyone || !group.name.is_everyone()).map(record).collect())
}

/// Keyed as `user:NAME` and `group:NAME`.
pub fn users_and_groups(app: &App) -> (Vec<GridColumn>, Vec<Record>) {
    let columns = vec![column(tr!("User or group"), 190.0), column(tr!("Kind"), 90.0), column(tr!("Detail"), 200.0)];
    let (data, user_label, group_label) = (app.data(), tr!("User"), tr!("Group"));
    let record = |kind: WhoKind, name: &Name, active, label: &str, detail: &str| {
        Record::new(format!("{}:{name}", kind.word()), active, [text(name), text(label), text(detail)])
    };
    let groups = data.groups.iter().map(|group| {
        record(
            WhoKind::Group,
            &group.name,
            true,
            &group_label,
            &tr!("{n} member" | "{n} members" % group.members.len()),
        )
    });
    let users = data
        .users
        .iter()
        .map(|stored| &stored.user)
        .map(|user| record(WhoKind::User, &user.name, user.active, &user_label, &user.full_name));
    (columns, groups.chain(users).collect())
}

pub fn render_users(app: &App) {
    let (columns, records) = user_list(app);
    app.change_grid(List::Users, |grid| grid.fill(columns, records));
}

pub fn render_groups(app: &App) {
    let (columns, records) = group_list(app, true);
    app.change_grid(List::Groups, |grid| grid.fill(columns, records));
}

fn names(keys: impl IntoIterator<Item = SharedString>, kind: WhoKind) -> Vec<Name> {
    keys.into_iter().filter_map(|key| Some(Who::new(kind, &key).ok()?.name)).collect()
}

pub fn act_on_users(app: &App, action: Action) {
    let (data, focused) = (app.data(), app.grid(List::Users).focused());
    let user = data.users.iter().map(|stored| &stored.user).find(|user| Some(user.name.as_str()) == focused.as_deref());
    match (action, user) {
        (Action::Add, _) => open(app, WhoKind::User, None, Fields { active: true, ..Fields::default() }),
        (Action::Edit, Some(User { name, full_name, groups, active })) => {
            let fields = Fields {
                name: name.to_string(),
                full_name: full_name.clone(),
                active: *active,
                links: groups.iter().cloned().collect(),
            };
            open(app, WhoKind::User, Some(name.clone()), fields);
        }
        (Action::Delete, Some(_)) => {
            let users = names(app.grid(List::Users).selection(), WhoKind::User);
            let list = join(&users, ", ");
            let question = tr!(
                "These users will be deleted: {}\n\nFor someone who has left, making them inactive keeps the record.",
                list
            );
            dialogs::ask(
                app,
                &tr!("Delete the user?" | "Delete {n} users?" % users.len()),
                &question,
                &tr!("Delete"),
                |app| {
                    app.apply(DeleteUsers { names: users }, move |app, result| {
                        if let Ok(outcome) = &result {
                            advise(app, &outcome.value);
                        }
                        app.conclude(&tr!("Deleted: {}.", list), result);
                    });
                },
            );
        }
        _ => {}
    }
}

pub fn act_on_groups(app: &App, action: Action) {
    let (data, focused) = (app.data(), app.grid(List::Groups).focused());
    match (action, data.groups.iter().find(|group| Some(group.name.as_str()) == focused.as_deref())) {
        (Action::Add, _) => open(app, WhoKind::Group, None, Fields::default()),
        (Action::Edit | Action::Delete, Some(group)) if group.name.is_everyone() => {
            dialogs::refusal(app, &company::Error::BuiltInGroup);
        }
        (Action::Edit, Some(Group { name, members, .. })) => {
            open(
                app,
                WhoKind::Group,
                Some(name.clone()),
                Fields { name: name.to_string(), links: members.iter().cloned().collect(), ..Fields::default() },
            );
        }
        (Action::Delete, Some(_)) => {
            let groups = names(app.grid(List::Groups).selection(), WhoKind::Group);
            let list = join(&groups, ", ");
            let question = tr!("These groups will be deleted; their members stay: {}", list);
            dialogs::ask(
                app,
                &tr!("Delete the group?" | "Delete {n} groups?" % groups.len()),
                &question,
                &tr!("Delete"),
                |app| {
                    app.apply(DeleteGroups { names: groups }, move |app, result| {
                        app.conclude(&tr!("Deleted: {}.", list), result);
                    });
                },
            );
        }
        _ => {}
    }
}

fn advise(app: &App, users: &[SavedUser]) {
    let advice = join(users.iter().flat_map(|user| advice_on_leaver(user, current_language())), "\n");
    if !advice.is_empty() {
        dialogs::tell(app, &tr!("Keys and tokens"), &advice);
    }
}

fn open(app: &App, kind: WhoKind, existing: Option<Name>, fields: Fields) {
    let form = app.global::<PersonForm>();
    let is_user = kind == WhoKind::User;
    let new_title = if is_user { tr!("New user") } else { tr!("New group") };
    form.set_title(existing.as_ref().map_or(new_title, Name::to_string).into());
    form.set_is_user(is_user);
    form.set_name((&fields.name).into());
    form.set_full_name((&fields.full_name).into());
    form.set_active(fields.active);
    form.set_name_message(Message::default());
    form.set_full_name_message(Message::default());
    let (columns, records) = if is_user { group_list(app, false) } else { user_list(app) };
    app.change_grid(List::Memberships, |grid| {
        grid.reset(&fields.links);
        grid.fill(columns, records);
    });
    app.person.replace(Some(Editing { kind, existing, fields }));
    dialogs::open_form(app, Modal::Person);
}

fn typed(app: &App, kind: WhoKind) -> Fields {
    let form = app.global::<PersonForm>();
    let linked = if kind == WhoKind::User { WhoKind::Group } else { WhoKind::User };
    let links = names(app.grid(List::Memberships).selection(), linked).into_iter().collect();
    Fields { name: form.get_name().into(), full_name: form.get_full_name().into(), active: form.get_active(), links }
}

pub fn has_changes(app: &App) -> bool {
    app.person.borrow().as_ref().is_some_and(|editing| typed(app, editing.kind) != editing.fields)
}

fn close(app: &App) {
    app.person.take();
    dialogs::close(app);
}

pub fn act_in_box(app: &App, action: Action) {
    let editing = app.person.borrow().clone();
    match (action, editing) {
        (Action::Save, Some(editing)) => save(app, editing),
        (Action::Cancel, _) if has_changes(app) => dialogs::ask_to_discard(app, close),
        (Action::Cancel, _) => close(app),
        _ => {}
    }
}

fn save(app: &App, Editing { kind, existing, fields: old }: Editing) {
    let new = typed(app, kind);
    let (join, leave) =
        (new.links.difference(&old.links).cloned().collect(), old.links.difference(&new.links).cloned().collect());
    let name = (new.name != old.name).then_some(new.name);
    if kind == WhoKind::Group {
        return app.apply_after_review(
            SaveGroup { group: existing, new_name: name, join, leave },
            None,
            |app, result| {
                let Some(outcome) = accepted(app, result) else { return };
                app.change_grid(List::Groups, |grid| grid.point_at(&outcome.value));
                app.report(&tr!("Saved the group {}.", outcome.value), &outcome);
            },
        );
    }
    let (full_name, active) =
        ((new.full_name != old.full_name).then_some(new.full_name), (new.active != old.active).then_some(new.active));
    let edit = UserEdit { login: name, full_name, active, join, leave };
    app.apply_after_review(SaveUser { user: existing, edit }, None, |app, result| {
        let Some(outcome) = accepted(app, result) else { return };
        app.change_grid(List::Users, |grid| grid.point_at(&outcome.value.user.name));
        advise(app, std::slice::from_ref(&outcome.value));
        app.report(&tr!("Saved the user {}.", outcome.value.user.name), &outcome);
    });
}

/// Closes the box after a save, or shows in it why there was none.
fn accepted<T>(app: &App, result: desk::Result<Outcome<T>>) -> Option<Outcome<T>> {
    match &result {
        Ok(_) => close(app),
        Err(desk::Error::Company(company::Error::Invalid(problems))) => {
            let beside = |in_full_name: bool| {
                let found = problems.iter().find(|problem| (problem.field == Field::FullName) == in_full_name);
                found.map(|problem| message(problem.error.localized(), Tone::Danger)).unwrap_or_default()
            };
            app.global::<PersonForm>().set_name_message(beside(false));
            app.global::<PersonForm>().set_full_name_message(beside(true));
            app.focus("person-name");
        }
        Err(error) => dialogs::refusal(app, error),
    }
    result.ok()
}
