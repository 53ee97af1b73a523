//! Choosing users, groups and servers from a list.

use slint::SharedString;
use tr::tr;

use super::dialogs::{Choose, Table, look_up};
use super::grid::{Record, column, text};
use super::{App, people, servers};
use crate::card::{CardId, Name, Who, WhoKind, Word};
use crate::wording::Localized;
use crate::wording::text::Count;

/// For records that are keyed by a name.
pub fn names(keys: impl IntoIterator<Item = SharedString>, kind: WhoKind) -> Vec<Name> {
    keys.into_iter().filter_map(|key| Some(Who::new(kind, &key).ok()?.name)).collect()
}

pub fn card_ids(keys: impl IntoIterator<Item = SharedString>) -> Vec<CardId> {
    keys.into_iter().filter_map(|key| key.parse().ok().map(CardId)).collect()
}

pub fn user(app: &App, title: &str, chosen: impl FnOnce(&App, Name) + 'static) {
    look_up(app, title, Choose::One, people::user_table(&app.data().users), |app, keys| {
        if let Some(name) = names(keys, WhoKind::User).pop() {
            chosen(app, name);
        }
    });
}

/// Those that `is_offered` passes.
pub fn groups(
    app: &App,
    title: &str,
    choose: Choose,
    is_offered: impl Fn(&Name) -> bool,
    chosen: impl FnOnce(&App, Vec<Name>) + 'static,
) {
    let table = people::group_table(app.data().groups.iter().filter(|group| is_offered(&group.name)));
    look_up(app, title, choose, table, |app, keys| chosen(app, names(keys, WhoKind::Group)));
}

pub fn users_and_groups(app: &App, title: &str, chosen: impl FnOnce(&App, Vec<Who>) + 'static) {
    let columns = vec![column(tr!("User or group"), 190.0), column(tr!("Kind"), 90.0), column(tr!("Detail"), 200.0)];
    let (data, user_label, group_label) = (app.data(), tr!("User"), tr!("Group"));
    let record = |kind: WhoKind, name: &Name, active, label: &str, detail: &str| {
        Record::new(format!("{}:{name}", kind.word()), active, [text(name), text(label), text(detail)])
    };
    let mut records = Vec::new();
    for group in &data.groups {
        let members = tr!("Members: {}", Count(group.members.len()).localized());
        records.push(record(WhoKind::Group, &group.name, true, &group_label, &members));
    }
    for user in data.users.iter().map(|stored| &stored.user) {
        records.push(record(WhoKind::User, &user.name, user.active, &user_label, &user.full_name));
    }
    look_up(app, title, Choose::Several, Table { columns, records }, |app, keys| {
        chosen(app, keys.iter().filter_map(|key| Who::parse(key).ok()).collect());
    });
}

pub fn cards(app: &App, title: &str, chosen: impl FnOnce(&App, Vec<CardId>) + 'static) {
    look_up(app, title, Choose::Several, servers::table(&app.data().cards), |app, keys| chosen(app, card_ids(keys)));
}
