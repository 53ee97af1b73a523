//! The gateway's tokens: the list, issuing and revoking.

use tr::tr;

use super::app::List;
use super::grid::{Record, badge, column, number_column, text};
use super::view::{Action, GatewayForm, Tone};
use super::{App, dialogs, people, spreadsheet};
use crate::card::text::join;
use crate::card::{Field, Who};
use crate::company::tokens::{IssueTokens, ListTokens, RevokeTokens, day};
use crate::desk::Desk;
use crate::roster::sheet::{Cell, Sheet};
use crate::store::{Token, TokenId};
use crate::wording::Localized;

pub fn render(app: &App) {
    let record = |token: &Token| {
        let state = match (token.revoked, token.is_valid()) {
            (true, _) => badge(tr!("Revoked"), Tone::Danger),
            (false, true) => badge(tr!("Valid"), Tone::Good),
            (false, false) => badge(tr!("Expired"), Tone::Muted),
        };
        Record::new(
            token.id.0,
            token.is_valid(),
            [text(&token.login), state, text(token.id.0), text(day(token.issued)), text(day(token.expires))],
        )
    };
    app.read(
        move |desk: &Desk| desk.request(&ListTokens).map(|tokens| tokens.iter().rev().map(record).collect()),
        |app, records| {
            let columns = vec![
                column(tr!("User"), 220.0),
                column(tr!("State"), 130.0),
                number_column("#".to_owned(), 70.0),
                column(tr!("Issued on"), 130.0),
                column(tr!("Valid until"), 130.0),
            ];
            match records {
                Ok(records) => app.change_grid(List::Tokens, |grid| grid.fill(columns, records)),
                Err(error) => app.show_error(&error),
            }
        },
    );
}

pub fn act(app: &App, action: Action) {
    match action {
        Action::Add => issue(app),
        Action::Alternative => {
            let issued = app.global::<GatewayForm>().get_issued();
            let rows: Vec<_> =
                issued.lines().map(|line| line.split('\t').map(|cell| Cell::Text(cell.to_owned())).collect()).collect();
            spreadsheet::offer_then(
                app,
                "tokens",
                Sheet { header: vec![Field::Login.localized(), tr!("Token")], rows: Box::new(rows.into_iter()) },
                |app| app.global::<GatewayForm>().set_has_unsaved_tokens(false),
            );
        }
        Action::Delete => {
            let ids: Vec<_> =
                app.grid(List::Tokens).selection().iter().filter_map(|key| key.parse().ok().map(TokenId)).collect();
            let (title, question) = (
                tr!("Revoke the token?" | "Revoke {n} tokens?" % ids.len()),
                tr!("The next call with a revoked token is refused. This cannot be undone."),
            );
            dialogs::ask(app, &title, &question, &tr!("Revoke"), |app| {
                app.apply(RevokeTokens { ids, users: Vec::new() }, |app, result| {
                    app.conclude(
                        &tr!("Tokens revoked: {}.", result.as_ref().map_or(0, |outcome| outcome.value)),
                        result,
                    );
                });
            });
        }
        _ => {}
    }
}

fn issue(app: &App) {
    let Ok(days) = app.global::<GatewayForm>().get_days().trim().parse() else {
        return app.set_status(tr!("Write how many days a token is valid, as in 365."), Tone::Danger);
    };
    let (columns, records) = people::users_and_groups(app);
    dialogs::look_up(app, &tr!("Issue tokens…"), columns, records, move |app, keys| {
        let whom: Vec<_> = keys.iter().filter_map(|key| Who::parse(key).ok()).collect();
        app.apply(IssueTokens { whom, days }, |app, result| {
            let (form, issued) = (app.global::<GatewayForm>(), result.iter().flat_map(|outcome| &outcome.value));
            // Those that were just issued may not have been copied yet.
            let new = join(issued.map(|issued| format!("{}\t{}\n", issued.user, issued.token.expose())), "");
            form.set_has_unsaved_tokens(form.get_has_unsaved_tokens() || !new.is_empty());
            form.set_issued((new + &form.get_issued()).into());
            app.conclude("", result);
        });
    });
}
