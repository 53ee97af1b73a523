//! The controls for the lines of Parametreler that are really choices. The lines stay the one place where they are kept.

use slint::SharedString;

use super::app::bind;
use super::view::{CardForm, CardOptions};
use super::{App, card, dialogs};
use crate::card::Draft;

pub fn bind(app: &App) {
    bind!(app, CardForm.on_options_edited, |app| write_lines(app));
    bind!(app, CardForm.on_browse_authority, |app| dialogs::choose_file(app, |app, file| {
        let form = app.global::<CardForm>();
        form.set_options(CardOptions { authority: file.display().to_string().into(), ..form.get_options() });
        write_lines(app);
    }));
}

fn options_in(draft: &Draft) -> CardOptions {
    let is_on = |name| draft.parameter(name).is_some_and(|value| value.trim() == "1");
    let text = |name| SharedString::from(draft.parameter(name).unwrap_or_default());
    CardOptions {
        oauth: is_on("OAUTH")
            || draft.parameter("OAUTH_CLIENT_ID").is_some()
            || draft.parameter("OAUTH_SCOPES").is_some(),
        client_id: text("OAUTH_CLIENT_ID"),
        scopes: text("OAUTH_SCOPES"),
        shared: is_on("SHARED"),
        pin: is_on("PIN"),
        authority: text("CA"),
        allow_http: is_on("ALLOW_HTTP"),
    }
}

/// Each line's name, with its value or `None` where there is to be no such line.
fn lines_of(options: &CardOptions) -> [(&'static str, Option<&str>); 7] {
    fn text(typed: &str) -> Option<&str> {
        (!typed.is_empty()).then_some(typed)
    }
    let CardOptions { oauth, client_id, scopes, shared, pin, authority, allow_http } = options;
    [
        ("OAUTH", oauth.then_some("1")),
        ("OAUTH_CLIENT_ID", text(client_id).filter(|_| *oauth)),
        ("OAUTH_SCOPES", text(scopes).filter(|_| *oauth)),
        ("SHARED", shared.then_some("1")),
        ("PIN", pin.then_some("1")),
        ("CA", text(authority)),
        ("ALLOW_HTTP", allow_http.then_some("1")),
    ]
}

/// Only the lines of the controls that have changed, so the others stay as they were typed.
fn write_lines(app: &App) {
    let mut draft = app.card.borrow().draft.clone();
    let (before, chosen) = (options_in(&draft), app.global::<CardForm>().get_options());
    for (old, (name, value)) in lines_of(&before).into_iter().zip(lines_of(&chosen)) {
        // Without its own line, OAuth would go off with the last letter of its scopes.
        if old != (name, value) || (name == "OAUTH" && before.scopes.len() + before.client_id.len() > 0) {
            draft.set_parameter(name, value);
        }
    }
    card::change_fields(app, |fields| fields.parameters = draft.parameters.into());
}

pub fn render(app: &App) {
    app.global::<CardForm>().set_options(options_in(&app.card.borrow().draft));
}
