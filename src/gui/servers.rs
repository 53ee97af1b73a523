//! The list of cards.

use tr::tr;

use super::app::List;
use super::grid::{Record, column, number_column, state_badge, text};
use super::view::Action;
use super::{App, card, dialogs, presets};
use crate::card::text::join;
use crate::card::{Card, Draft, Effect, Field};
use crate::company::cards::DeleteCards;
use crate::company::order::{Direction, MoveCard};
use crate::store::StoredCard;
use crate::wording::Localized;

pub fn render(app: &App) {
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
            text(card.order),
            text(card.connection.transport().localized()),
            text(card.limits.allowed_tools.as_ref().map_or_else(|| tr!("All tools"), ToString::to_string)),
            text(audience(card)),
            text(card.connection.destination()),
        ];
        Record::new(id.0, card.active, cells)
    };
    app.change_grid(List::Servers, |grid| grid.fill(columns, app.data().cards.iter().map(record).collect()));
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
    let data = app.data();
    let find = |key: &str| data.cards.iter().find(|stored| stored.id.0.to_string() == key);
    let focused = app.grid(List::Servers).focused().and_then(|key| find(&key));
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
        (Action::Delete, Some(_)) => {
            delete(app, app.grid(List::Servers).selection().iter().filter_map(|key| find(key)).collect());
        }
        _ => {}
    }
}

fn delete(app: &App, cards: Vec<&StoredCard>) {
    let codes = join(cards.iter().map(|stored| &stored.card.code), ", ");
    let ids: Vec<_> = cards.iter().map(|stored| stored.id).collect();
    let question = tr!("These cards will be deleted, and taken out of every exported file: {}", codes);
    dialogs::ask(
        app,
        &tr!("Delete the card?" | "Delete {n} cards?" % ids.len()),
        &question,
        &tr!("Delete"),
        move |app| {
            app.apply(DeleteCards { ids }, move |app, result| app.conclude(&tr!("Deleted: {}.", codes), result));
        },
    );
}
