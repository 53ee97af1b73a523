//! The keys that cards share: who uses each, and changing one for all of them.

use tr::tr;

use super::dialogs::{Choose, Table};
use super::grid::{Record, column, count, number_column, text};
use super::review::Review;
use super::view::{Lookup, Question};
use super::{App, dialogs, people};
use crate::card::credentials::Secret;
use crate::card::text::join;
use crate::card::{CardId, Code};
use crate::company::SecretIds;
use crate::company::cards::SaveCard;
use crate::company::keys::{Key, KeySource, ListKeys, OtherHolders, ReplaceKey, replaced_keys};
use crate::desk::Desk;

fn codes(key: &Key) -> Vec<&Code> {
    key.cards.iter().map(|(_, code)| code).collect()
}

pub fn show(app: &App) {
    app.read_while_busy(
        |desk: &Desk| desk.request(&ListKeys),
        |app, keys| {
            let keys = match keys {
                Ok(keys) => keys,
                Err(error) => return dialogs::refusal(app, &error),
            };
            let record = |(at, key): (usize, &Key)| {
                let source = match &key.source {
                    KeySource::Variable(name) => format!("@{name}"),
                    KeySource::Keyring(_) => tr!("In the keyring"),
                };
                Record::new(at, true, [text(join(codes(key), ", ")), text(source), count(key.cards.len())])
            };
            let columns = vec![
                column(tr!("Cards"), 340.0),
                column(tr!("API key"), 170.0),
                number_column(tr!("Card count"), 100.0),
            ];
            let table = Table { columns, records: keys.iter().enumerate().map(record).collect() };
            dialogs::look_up(app, &tr!("API keys"), Choose::One, table, move |app, chosen| {
                if let Some(key) = chosen.first().and_then(|at| keys.get(at.parse::<usize>().ok()?)) {
                    change(app, key);
                }
            });
            app.global::<Lookup>()
                .set_text(tr!("Each key, with the cards that use it. Choose one to change it for all of them.").into());
        },
    );
}

fn change(app: &App, key: &Key) {
    let (title, cards) = (tr!("Change the key"), people::few_of(&codes(key)));
    let entries = match &key.source {
        KeySource::Keyring(entries) => entries.clone(),
        KeySource::Variable(name) => {
            let advice = tr!(
                "Change the environment variable {}, and start the assistant or the gateway again. These cards follow: {}",
                name,
                cards
            );
            return dialogs::tell(app, &title, &advice);
        }
    };
    let question = dialogs::question(&title, &tr!("The new key for these cards: {}", cards), &tr!("Save"));
    dialogs::ask_for_text(app, Question { is_secret: true, ..question }, "", move |app, typed| {
        app.apply_after_review(ReplaceKey { entries, key: Secret::new(typed) }, Review::default(), |app, result| {
            match result.as_ref().map(|outcome| people::few_of(&outcome.value)) {
                Ok(changed) if changed.is_empty() => {
                    dialogs::tell(
                        app,
                        &tr!("Nothing was changed"),
                        &tr!("Someone else has changed this key meanwhile."),
                    );
                }
                changed => app.conclude(&tr!("These cards have the new key: {}.", changed.unwrap_or_default()), result),
            }
        });
    });
}

/// Where the card's key has been typed anew and other cards have the old one, asks whether they are to follow.
pub fn settle_then(app: &App, save: SaveCard, then: fn(&App, SaveCard)) {
    let (data, own) = (app.data(), save.replaces.map(|version| version.id));
    let mut ids = SecretIds::random();
    let replaced: Vec<_> = match (own.and_then(|id| data.card(id)), save.draft.check(|| ids.next_id())) {
        (Some(stored), Ok(typed)) => {
            replaced_keys(&stored.card.connection, &typed).into_iter().map(|(old, _)| old).collect()
        }
        _ => Vec::new(),
    };
    if replaced.is_empty() {
        return then(app, save);
    }
    app.read_while_busy(
        |desk: &Desk| desk.request(&ListKeys).unwrap_or_default(),
        move |app, mut keys| {
            keys.retain(|key| replaced.iter().any(|entry| key.entries_with(*entry).is_some()));
            let is_other = |(id, _): &&(CardId, Code)| Some(*id) != own;
            let others: Vec<_> =
                keys.iter().flat_map(|key| &key.cards).filter(is_other).map(|(_, code)| code).collect();
            if others.is_empty() {
                return then(app, save);
            }
            let question =
                tr!("These cards use the old key too: {}\n\nAre they to get the new one?", people::few_of(&others));
            let alone = SaveCard { other_holders: OtherHolders::Keep, ..save.clone() };
            let alternative = (tr!("Only this card"), Box::new(move |app: &App| then(app, alone)) as dialogs::Callback);
            dialogs::ask_with(
                app,
                &tr!("Change the key"),
                &question,
                &tr!("Change it on all"),
                Some(alternative),
                move |app| {
                    then(app, SaveCard { other_holders: OtherHolders::Follow(keys), ..save });
                },
            );
        },
    );
}
