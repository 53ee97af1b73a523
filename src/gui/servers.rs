//! The list of cards.

use std::process::{Command, Stdio};

use tr::tr;

use super::dialogs::Table;
use super::grid::{Record, column, number, number_column, state_badge, text};
use super::lists::List;
use super::lookups::card_ids;
use super::review::Review;
use super::view::{Action, Tone};
use super::{App, card, lookups, people, presets, server_tests};
use crate::access::editing::{RowAction, RowEdit};
use crate::card::text::join;
use crate::card::{Card, CardId, Draft, Effect, Field, Who};
use crate::company::cards::DeleteCards;
use crate::company::grants::{EditAccess, SwitchCards};
use crate::company::order::{Direction, MoveCard};
use crate::store::StoredCard;
use crate::system::detach;
use crate::wording::Localized;

pub fn render(app: &App) {
    let Table { columns, records } = table(&app.data().cards);
    app.change_grid(List::Servers, |grid| grid.fill(columns, records));
}

pub fn table(cards: &[StoredCard]) -> Table {
    let columns = vec![
        column(Field::Code.localized(), 135.0),
        column(Field::Name.localized(), 150.0),
        column(tr!("State"), 76.0),
        number_column(Field::Order.localized(), 64.0),
        column(Field::Transport.localized(), 142.0),
        column(Field::AllowedTools.localized(), 115.0),
        column(Field::Rows.localized(), 210.0),
        column(tr!("Address or command"), 160.0),
    ];
    let record = |StoredCard { id, card, .. }: &StoredCard| {
        let cells = [
            text(&card.code),
            text(card.title()),
            state_badge(card.active),
            number(card.order.into()),
            text(card.connection.transport().localized()),
            text(card.limits.allowed_tools.as_ref().map_or_else(|| tr!("All tools"), ToString::to_string)),
            text(audience(card)),
            text(card.connection.destination()),
        ];
        Record::new(id.0, card.active, cells)
    };
    Table { columns, records: cards.iter().map(record).collect() }
}

fn audience(card: &Card) -> String {
    let names =
        |effect| join(card.limits.rows.iter().filter(|row| row.effect == effect).map(|row| &row.who.name), ", ");
    match (names(Effect::Include), names(Effect::Exclude)) {
        _ if card.limits.all_users => Field::AllUsers.localized(),
        _ if card.limits.awaits_users => tr!("Only this computer"),
        (included, _) if included.is_empty() => tr!("Nobody"),
        (included, excluded) if excluded.is_empty() => included,
        (included, excluded) => tr!("{} (excluded: {})", included, excluded),
    }
}

pub fn act(app: &App, action: Action) {
    let (data, grid) = (app.data(), app.grid(List::Servers));
    let focused = card_ids(grid.focused()).pop().and_then(|id| data.card(id));
    let ids = card_ids(grid.selection());
    match (action, focused) {
        (Action::Add, _) => card::open(app, Draft::new_card(), None, false),
        (Action::AddPreset, _) => presets::choose(app),
        (Action::Edit | Action::Inspect, Some(stored)) => {
            card::open(app, Draft::for_editing(&stored.card), Some(stored.version()), action == Action::Inspect);
        }
        (Action::MoveUp | Action::MoveDown, Some(&StoredCard { id, .. })) => {
            let direction = if action == Action::MoveUp { Direction::Up } else { Direction::Down };
            app.apply(MoveCard { id, direction }, |app, result| app.conclude("", result));
        }
        (Action::Copy, Some(stored)) => {
            card::open(app, Draft { code: String::new(), ..Draft::for_editing(&stored.card) }, None, false);
        }
        (Action::Activate | Action::Deactivate, Some(_)) => {
            let summary = tr!("Saved: {}.", codes_of(app, &ids));
            app.apply_undoably(SwitchCards { ids, active: action == Action::Activate }, Review::default(), summary);
        }
        (Action::Grant, Some(_)) => {
            lookups::users_and_groups(app, &tr!("Grant access…"), move |app, whom| grant(app, &ids, &whom));
        }
        (Action::Test, Some(_)) => server_tests::run(app, ids),
        (Action::Delete, Some(_)) => {
            let (title, codes) = (tr!("Delete the card?" | "Delete {n} cards?" % ids.len()), codes_of(app, &ids));
            let question = tr!("These cards will be deleted, and taken out of every exported file: {}", codes);
            app.apply_undoably(
                DeleteCards { ids },
                Review::asking(&title, &question, &tr!("Delete")),
                tr!("Deleted: {}.", codes),
            );
        }
        _ => {}
    }
}

fn codes_of(app: &App, ids: &[CardId]) -> String {
    let data = app.data();
    people::few_of(&ids.iter().filter_map(|id| Some(&data.card(*id)?.card.code)).collect::<Vec<_>>())
}

/// Gives each of these cards, with all its tools, to each of these users and groups.
pub fn grant(app: &App, cards: &[CardId], whom: &[Who]) {
    let mut edit = EditAccess::default();
    for card in cards {
        edit.rows
            .extend(whom.iter().map(|who| (*card, RowEdit { action: RowAction::Grant, who: who.clone(), tool: None })));
    }
    let summary = tr!("Saved: {}.", codes_of(app, cards));
    app.apply_after_review(edit, Review::default(), move |app, result| match result {
        Ok(outcome) if !outcome.effects.changed => {
            app.set_status(
                tr!("Nothing changed: the card is open to all users, or has these rows already."),
                Tone::Muted,
            );
        }
        result => app.conclude_undoably(&summary, result),
    });
}

/// In a process of its own, which has its own folder and no keyring.
pub fn open_sample_company(app: &App) {
    let mut demo = Command::new(&app.machine.program);
    demo.args(["demo", "--lang", app.language.get().tag()])
        .env_clear()
        .envs(app.machine.environment.iter())
        .stdin(Stdio::null());
    let start = move || detach(&mut demo).spawn().map(|mut child| _ = std::thread::spawn(move || child.wait()));
    app.spawn(start, |app, started| match started {
        Ok(()) => app.set_status(tr!("The sample company opens in a window of its own."), Tone::Good),
        Err(error) => app.show_error(&error),
    });
}
