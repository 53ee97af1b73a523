//! The card's Araçlar tab: the server's tools, ticked as İzinli araçlar says.

use tr::tr;

use super::app::bind;
use super::grid::{Record, badge, column, text};
use super::lists::List;
use super::review::Review;
use super::view::{CardForm, Tone};
use super::{App, card, lookups, matrix};
use crate::access::extent;
use crate::card::SecretId;
use crate::card::text::{join, printable};
use crate::card::tools::{TickError, Tool, ToolChange, is_writable, those_that_read, toggled};
use crate::company::tools::{AcceptTools, ToolReview};
use crate::wording::card::hint;
use crate::wording::text::each;
use crate::wording::{Localized, current_language};

pub fn bind(app: &App) {
    app.global::<CardForm>().set_tools_grid(List::Tools as i32);
    bind!(app, CardForm.on_accept_tools, |app| accept(app));
    bind!(app, CardForm.on_tick_readers, |app| write_list(app, those_that_read(&tested(app))));
    bind!(app, CardForm.on_pick_tools_user, |app| pick_user(app, render));
}

pub fn pick_user(app: &App, then: fn(&App)) {
    lookups::user(app, &tr!("Select a user"), move |app, name| {
        app.card.borrow_mut().tools_user = Some(name);
        then(app);
    });
}

fn tested(app: &App) -> Vec<Tool> {
    app.card.borrow().test.tools.clone().unwrap_or_default()
}

fn accept(app: &App) {
    let Some(card) = app.card.borrow().id() else { return };
    app.apply_after_review(AcceptTools { card, tools: tested(app) }, Review::default(), |app, result| {
        app.conclude(&tr!("The tools are accepted as they are now."), result);
    });
}

fn review(app: &App) -> ToolReview {
    let (editor, data) = (app.card.borrow(), app.data());
    ToolReview::new(&editor.draft, editor.id().and_then(|id| data.card(id)), editor.test.tools.as_deref())
}

pub fn render(app: &App) {
    let (form, editor, data) = (app.global::<CardForm>(), app.card.borrow(), app.data());
    let tools = editor.test.tools.as_deref().unwrap_or_default();
    let ToolReview { allowed: list, pins, warnings, can_accept } = review(app);
    form.set_signs_in(editor.draft.connection().is_ok_and(|connection| connection.options().oauth.is_some()));
    form.set_can_accept(can_accept && !form.get_read_only());
    form.set_has_tools(!tools.is_empty());
    form.set_tool_warnings(printable(&each(warnings, current_language()).join("\n")).as_ref().into());
    let user = editor.tools_user.as_ref().and_then(|name| data.user(name)).map(|stored| &stored.user);
    form.set_tools_user(user.map_or("", |user| user.name.as_str()).into());
    if form.get_tab() != card::TOOLS_TAB {
        return;
    }
    let typed = user.and_then(|_| editor.draft.check(|| SecretId(uuid::Uuid::nil())).ok());
    let record = |tool: &Tool| {
        let for_user = match (&typed, user) {
            (Some(typed), Some(user)) if tool.is_offered() => {
                let (extent, _) = extent(&typed.card, pins.as_ref(), user, Some(tool), data.settings.tool_use);
                badge(extent.localized(), matrix::tone_of(extent))
            }
            _ => text(""),
        };
        let cells = [
            text(&tool.name),
            badge(hint(tool, current_language()), if tool.read_only { Tone::Good } else { Tone::Danger }),
            badge(tool.change.localized(), if tool.change == ToolChange::Gone { Tone::Muted } else { Tone::Warning }),
            for_user,
            text(&tool.description),
        ];
        Record::new(&tool.name, tool.is_on(list.as_ref()), cells)
    };
    let columns = vec![
        column(tr!("Tool"), 240.0),
        column(tr!("Hint"), 110.0),
        column(tr!("Difference"), 100.0),
        column(tr!("For the user"), 120.0),
        column(tr!("Description"), 200.0),
    ];
    let records: Vec<_> = tools.iter().map(record).collect();
    let ticked: Vec<_> = records.iter().filter(|record| record.active).map(|record| record.key.clone()).collect();
    drop(editor);
    app.change_grid(List::Tools, |grid| {
        grid.fill(columns, records);
        grid.tick(ticked);
    });
}

pub fn current(app: &App) -> Option<Tool> {
    let name = app.grid(List::Tools).current()?;
    app.card.borrow().test.tools.iter().flatten().find(|tool| tool.name == name.as_str()).cloned()
}

pub fn show_detail(app: &App) {
    let description = current(app).map(|tool| printable(&tool.description).replace('\n', " "));
    app.global::<CardForm>().set_tool_detail(description.unwrap_or_default().into());
}

pub fn toggle_current(app: &App) {
    if let Some(tool) = current(app).filter(Tool::is_offered) {
        write_list(app, toggled(review(app).allowed.as_ref(), &tested(app), &tool));
    }
}

/// Each by its name: an empty list would also allow the tools to come.
pub fn tick_all(app: &App) {
    let Some(allowed) = review(app).allowed else { return };
    let shown = app.grid(List::Tools).meant_records();
    let unticked =
        shown.iter().filter(|record| !record.active && is_writable(&record.key)).map(|record| record.key.as_str());
    write_list(app, Ok(join(allowed.patterns().iter().map(String::as_str).chain(unticked), ";")));
}

fn write_list(app: &App, list: Result<String, TickError>) {
    match list {
        _ if app.global::<CardForm>().get_read_only() => {}
        Ok(list) => card::change_fields(app, |fields| fields.allowed_tools = list.into()),
        Err(error) => app.set_status(error.localized(), Tone::Warning),
    }
}
