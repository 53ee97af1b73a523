//! On the card of a user or of a group: the servers and tools that they get and why, and their files.

use std::cell::Cell;

use tr::tr;

use super::grid::{Record, badge, column, text};
use super::lists::List;
use super::lookups::card_ids;
use super::view::PersonForm;
use super::{App, card, matrix, person};
use crate::access::{Extent, extent};
use crate::card::text::printable;
use crate::card::tools::Tool;
use crate::card::{CardId, Field, FieldValue, User, Who, WhoKind};
use crate::company::profile::{ListAccessOf, ListFilesOf, ServerAccess, UserFile};
use crate::company::tools::ListTools;
use crate::desk::Desk;
use crate::wording::access::every_tool;
use crate::wording::text::list;
use crate::wording::{Localized, current_language};

#[derive(Default)]
pub struct State {
    /// The card whose tools are listed.
    detailed: Cell<Option<CardId>>,
}

pub fn render_servers(app: &App, who: Who) {
    let form = app.global::<PersonForm>();
    form.set_servers_grid(List::OwnServers as i32);
    form.set_tools_grid(List::OwnTools as i32);
    let record = |ServerAccess { card, code, title, extent, tools, reasons }: ServerAccess| {
        let reasons = list(reasons, " ", current_language());
        let tools = tools.map(|tools| every_tool(&tools, current_language())).unwrap_or_default();
        let cells =
            [text(code), badge(extent.localized(), matrix::tone_of(extent)), text(tools), text(&reasons), text(title)];
        Record::new(card.0, extent != Extent::Nothing, cells).with_detail(reasons)
    };
    let read =
        move |desk: &Desk| desk.request(&ListAccessOf(who)).map(|servers| servers.into_iter().map(record).collect());
    app.read(read, |app, records| {
        let columns = vec![
            column(tr!("Server"), 140.0),
            column(tr!("Access"), 120.0),
            column(tr!("Tools"), 260.0),
            column(tr!("Reason"), 300.0),
            column(Field::Name.localized(), 150.0),
        ];
        app.profile.detailed.take();
        match records {
            Ok(records) => app.change_grid(List::OwnServers, |grid| grid.fill(columns, records)),
            Err(error) => app.show_error(&error),
        }
    });
}

fn current_card(app: &App) -> Option<CardId> {
    card_ids(app.grid(List::OwnServers).current()).pop()
}

/// Each tool of the current server, with its own answer.
pub fn show_tools(app: &App) {
    let reasons = app.grid(List::OwnServers).current_record().map(|record| record.detail).unwrap_or_default();
    app.global::<PersonForm>().set_reasons(printable(&reasons).as_ref().into());
    let current = current_card(app);
    if app.profile.detailed.replace(current) == current {
        return;
    }
    let Some(card) = current else { return app.change_grid(List::OwnTools, |grid| grid.clear()) };
    app.request(ListTools { card }, move |app, tools| {
        let (data, tools) = (app.data(), tools.ok().flatten().unwrap_or_default());
        let (Some(stored), Some(who)) = (data.card(card).filter(|_| current_card(app) == Some(card)), person::who(app))
        else {
            return;
        };
        let user = match data.user(&who.name) {
            Some(found) if who.kind == WhoKind::User => found.user.clone(),
            _ => User::member_of(who.name),
        };
        let record = |tool: &Tool| {
            let (extent, reasons) = extent(&stored.card, stored.pins(), &user, Some(tool), data.settings.tool_use);
            let cells = [
                text(&tool.name),
                badge(extent.localized(), matrix::tone_of(extent)),
                text(list(reasons, " ", current_language())),
            ];
            Record::new(&tool.name, extent != Extent::Nothing, cells)
        };
        let columns = vec![column(tr!("Tool"), 260.0), column(tr!("Access"), 120.0), column(tr!("Reason"), 300.0)];
        let records = tools.iter().filter(|tool| tool.is_offered()).map(record).collect();
        app.change_grid(List::OwnTools, |grid| grid.fill(columns, records));
    });
}

pub fn open_card(app: &App) {
    if let Some(id) = current_card(app) {
        app.leave_then(move |app| card::open_users_of(app, id));
    }
}

pub fn render_files(app: &App, who: Who) {
    app.global::<PersonForm>().set_files_grid(List::OwnFiles as i32);
    app.request(ListFilesOf(who), |app, files| {
        let record = |UserFile { user, path, client, routing, .. }: UserFile| {
            let cells = [
                text(path.display()),
                text(user),
                text(client.product_name()),
                text(FieldValue::Routing(routing).localized()),
            ];
            Record::new(path.display(), true, cells)
        };
        let columns = vec![
            column(tr!("File"), 420.0),
            column(tr!("User"), 130.0),
            column(tr!("Assistant"), 130.0),
            column(tr!("Route"), 160.0),
        ];
        match files {
            Ok(files) => {
                app.change_grid(List::OwnFiles, |grid| grid.fill(columns, files.into_iter().map(record).collect()));
            }
            Err(error) => app.show_error(&error),
        }
    });
}
