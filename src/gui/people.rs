//! The lists of users and of groups, and what is done with those that are selected.

use std::collections::HashSet;

use tr::tr;

use super::dialogs::{Choose, Table};
use super::grid::{Record, column, count, number_column, state_badge, text};
use super::lists::List;
use super::lookups::names;
use super::review::Review;
use super::view::{Action, Page};
use super::{App, lookups, person, servers};
use crate::card::text::join;
use crate::card::{Field, Name, Who, WhoKind};
use crate::company::groups::DeleteGroups;
use crate::company::users::{DeleteUsers, OffboardUser, SaveUser, SavedUser, UserEdit};
use crate::i18n::Localize;
use crate::roster::groups;
use crate::store::{Group, StoredUser};
use crate::wording::company::advice_on_leaver;
use crate::wording::text::first_of;
use crate::wording::{Localized, current_language};

pub fn user_table(users: &[StoredUser]) -> Table {
    let columns = vec![
        column(Field::Login.localized(), 150.0),
        column(Field::FullName.localized(), 190.0),
        column(tr!("State"), 76.0),
        column(tr!("Groups"), 100.0),
    ];
    let states = [false, true].map(state_badge);
    let record = |StoredUser { user, .. }: &StoredUser| {
        let state = states[usize::from(user.active)].clone();
        Record::new(
            &user.name,
            user.active,
            [text(&user.name), text(&user.full_name), state, text(groups::cell(&user.groups))],
        )
    };
    Table { columns, records: users.iter().map(record).collect() }
}

pub fn group_table<'a>(groups: impl IntoIterator<Item = &'a Group>) -> Table {
    let columns = vec![
        column(Field::GroupName.localized(), 220.0),
        number_column(tr!("Member count"), 110.0),
        column(tr!("Members"), 200.0),
    ];
    let record = |Group { name, members, .. }: &Group| {
        let listed = if name.is_everyone() { Field::AllUsers.localized() } else { some_of(members, 200) };
        Record::new(name, true, [text(name), count(members.len()), text(listed)])
    };
    Table { columns, records: groups.into_iter().map(record).collect() }
}

/// The first `most`, and how many more there are.
pub fn some_of(names: &[impl Localize], most: usize) -> String {
    join(first_of(names, most, current_language()), ", ")
}

/// For a question or the status line.
pub fn few_of(names: &[impl Localize]) -> String {
    some_of(names, 12)
}

pub fn render_users(app: &App) {
    let Table { columns, records } = user_table(&app.data().users);
    app.change_grid(List::Users, |grid| grid.fill(columns, records));
}

pub fn render_groups(app: &App) {
    let Table { columns, records } = group_table(&app.data().groups);
    app.change_grid(List::Groups, |grid| grid.fill(columns, records));
}

pub fn act_on_users(app: &App, action: Action) {
    let grid = app.grid(List::Users);
    let users = names(grid.selection(), WhoKind::User);
    match action {
        Action::Add => person::open(app, WhoKind::User, None),
        _ if users.is_empty() => {}
        Action::Edit => person::open(app, WhoKind::User, names(grid.focused(), WhoKind::User).pop()),
        Action::Activate | Action::Deactivate => {
            edit_all(app, users, &UserEdit { active: Some(action == Action::Activate), ..UserEdit::default() });
        }
        Action::Join => lookups::groups(
            app,
            &tr!("Add to a group…"),
            Choose::Several,
            |group| !group.is_everyone(),
            |app, join| {
                edit_all(app, users, &UserEdit { join, ..UserEdit::default() });
            },
        ),
        Action::Leave => leave_groups(app, users),
        Action::Grant => grant(app, users.into_iter().map(Who::user).collect()),
        Action::CopyAccess => lookups::user(app, &tr!("Give the same access as…"), |app, model| {
            edit_all(app, users, &UserEdit { like: Some(model), ..UserEdit::default() });
        }),
        Action::Offboard => offboard(app, users),
        Action::Delete => delete_users(app, users),
        _ => {}
    }
}

/// What leavers leave behind.
pub fn advice(users: &[SavedUser]) -> Vec<String> {
    users.iter().flat_map(|user| advice_on_leaver(user, current_language())).collect()
}

fn edit_all(app: &App, users: Vec<Name>, edit: &UserEdit) {
    let summary = tr!("Saved: {}.", few_of(&users));
    let saves: Vec<_> = users.into_iter().map(|user| SaveUser { user: Some(user), edit: edit.clone() }).collect();
    app.apply_undoably(saves, Review::default().noting(|saved: &Vec<_>| advice(saved)), summary);
}

fn leave_groups(app: &App, users: Vec<Name>) {
    let (data, chosen): (_, HashSet<_>) = (app.data(), users.iter().collect());
    let theirs = data.users.iter().filter(|stored| chosen.contains(&stored.user.name));
    let groups: HashSet<_> = theirs.flat_map(|stored| &stored.user.groups).collect();
    lookups::groups(
        app,
        &tr!("Remove from a group…"),
        Choose::Several,
        |group| groups.contains(group),
        |app, leave| {
            edit_all(app, users, &UserEdit { leave, ..UserEdit::default() });
        },
    );
}

fn grant(app: &App, whom: Vec<Who>) {
    lookups::cards(app, &tr!("Grant access…"), move |app, cards| servers::grant(app, &cards, &whom));
}

pub fn offboard(app: &App, users: Vec<Name>) {
    let listed = few_of(&users);
    let question = tr!(
        "These users become inactive, and lose their tokens, groups and Include rows. The record and its history stay: {}",
        listed
    );
    let review =
        Review::asking(&tr!("Has left the company"), &question, &tr!("Save")).noting(|saved: &Vec<_>| advice(saved));
    let operations: Vec<_> = users.into_iter().map(|name| OffboardUser { name }).collect();
    app.apply_after_review(operations, review, move |app, result| {
        if result.is_ok() {
            app.show(Page::Users);
        }
        app.conclude_undoably(&tr!("Saved: {}.", listed), result);
    });
}

fn delete_users(app: &App, users: Vec<Name>) {
    let (title, listed) = (tr!("Delete the user?" | "Delete {n} users?" % users.len()), few_of(&users));
    let question = tr!(
        "These users will be deleted: {}\n\nFor someone who has left, making them inactive keeps the record.",
        listed
    );
    let review = Review::asking(&title, &question, &tr!("Delete")).noting(|saved: &Vec<_>| advice(saved));
    app.apply_after_review(DeleteUsers { names: users }, review, move |app, result| {
        app.conclude(&tr!("Deleted: {}.", listed), result);
    });
}

pub fn act_on_groups(app: &App, action: Action) {
    let grid = app.grid(List::Groups);
    let groups = names(grid.selection(), WhoKind::Group);
    match action {
        Action::Add => person::open(app, WhoKind::Group, None),
        _ if groups.is_empty() => {}
        Action::Edit => person::open(app, WhoKind::Group, names(grid.focused(), WhoKind::Group).pop()),
        Action::Grant => grant(app, groups.into_iter().map(Who::group).collect()),
        Action::Delete => {
            let (title, listed) = (tr!("Delete the group?" | "Delete {n} groups?" % groups.len()), few_of(&groups));
            let review = Review::asking(
                &title,
                &tr!("These groups will be deleted; their members stay: {}", listed),
                &tr!("Delete"),
            );
            app.apply_after_review(DeleteGroups { names: groups }, review, move |app, result| {
                app.conclude(&tr!("Deleted: {}.", listed), result);
            });
        }
        _ => {}
    }
}
