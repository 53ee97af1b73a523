//! The gateway's tokens: the list, issuing and revoking.

use std::num::NonZeroU16;

use tr::tr;

use super::grid::{Record, badge, column, day, number, number_column, text};
use super::lists::List;
use super::view::{Action, Page, TokensForm, Tone};
use super::{App, dialogs, lookups, person, spreadsheet};
use crate::card::text::join;
use crate::card::{Field, Who};
use crate::company::profile::ListTokensOf;
use crate::company::tokens::{IssueTokens, ListTokens, RevokeTokens, USUAL_DAYS};
use crate::desk::Desk;
use crate::roster::sheet::{Cell, Sheet};
use crate::store::{Token, TokenId};
use crate::wording::store::token_state;
use crate::wording::text::Count;
use crate::wording::{Localized, current_language};

pub fn bind(app: &App) {
    app.global::<TokensForm>().set_days(USUAL_DAYS.to_string().into());
}

fn list(app: &App) -> List {
    if app.page() == Page::Person { List::OwnTokens } else { List::Tokens }
}

fn record(token: &Token) -> Record {
    let tone = match (token.revoked, token.is_valid()) {
        (true, _) => Tone::Danger,
        (false, true) => Tone::Good,
        (false, false) => Tone::Muted,
    };
    let state = badge(token_state(token, current_language()), tone);
    Record::new(
        token.id.0,
        token.is_valid(),
        [text(&token.login), state, number(token.id.0), day(token.issued), day(token.expires)],
    )
}

pub fn render(app: &App) {
    let (list, who) = (list(app), person::who(app));
    app.global::<TokensForm>().set_grid(list as i32);
    let read = move |desk: &Desk| {
        let tokens = match who {
            Some(who) => desk.request(&ListTokensOf(who)),
            None => desk.request(&ListTokens),
        };
        tokens.map(|tokens| tokens.iter().rev().map(record).collect())
    };
    app.read(read, move |app, records| {
        let columns = vec![
            column(tr!("User"), 220.0),
            column(tr!("State"), 130.0),
            number_column("#".to_owned(), 70.0),
            column(tr!("Issued on"), 130.0),
            column(tr!("Valid until"), 130.0),
        ];
        match records {
            Ok(records) => app.change_grid(list, |grid| grid.fill(columns, records)),
            Err(error) => app.show_error(&error),
        }
    });
}

pub fn act(app: &App, action: Action) {
    match action {
        Action::Add => {
            let Ok(days) = app.global::<TokensForm>().get_days().trim().parse() else {
                return app.set_status(tr!("Write how many days a token is valid, as in 365."), Tone::Danger);
            };
            match person::who(app) {
                Some(who) => issue(app, vec![who], days),
                None => {
                    lookups::users_and_groups(app, &tr!("Issue tokens…"), move |app, whom| issue(app, whom, days));
                }
            }
        }
        Action::Alternative => {
            let issued = app.global::<TokensForm>().get_issued();
            let write = move |_: &Desk, path: &std::path::Path| {
                let rows =
                    issued.lines().map(|line| line.split('\t').map(|cell| Cell::Text(cell.to_owned())).collect());
                Sheet::new(vec![Field::Login.localized(), tr!("Token")], rows).write(path)
            };
            spreadsheet::offer_then(app, "tokens", write, |app| app.global::<TokensForm>().set_has_unsaved(false));
        }
        Action::Delete => revoke(app),
        _ => {}
    }
}

fn revoke(app: &App) {
    let ids: Vec<_> = app.grid(list(app)).selection().iter().filter_map(|key| key.parse().ok().map(TokenId)).collect();
    if ids.is_empty() {
        return;
    }
    let title = tr!("Revoke the token?" | "Revoke {n} tokens?" % ids.len());
    let question = tr!("The next call with a revoked token is refused. This cannot be undone.");
    dialogs::ask(app, &title, &question, &tr!("Revoke"), |app| {
        app.apply(RevokeTokens { ids, users: Vec::new() }, |app, result| {
            let count = Count(result.as_ref().map_or(0, |outcome| outcome.value));
            app.conclude(&tr!("Tokens revoked: {}.", count.localized()), result);
        });
    });
}

fn issue(app: &App, whom: Vec<Who>, days: NonZeroU16) {
    app.apply(IssueTokens { whom, days }, |app, result| {
        let (form, issued) = (app.global::<TokensForm>(), result.iter().flat_map(|outcome| &outcome.value));
        // Those that were just issued may not have been copied yet.
        let new = join(issued.map(|issued| format!("{}\t{}\n", issued.user, issued.token.expose())), "");
        form.set_has_unsaved(form.get_has_unsaved() || !new.is_empty());
        form.set_issued((new + &form.get_issued()).into());
        app.conclude("", result);
    });
}
