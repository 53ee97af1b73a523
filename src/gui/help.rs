//! F1: help on the field that has the keyboard, or else on the keys.

use tr::tr;

use super::view::Shell;
use super::{App, dialogs};
use crate::card::Field;
use crate::wording::Localized;

pub fn show(app: &App) {
    let focused = app.global::<Shell>().get_focused();
    let more = match focused.name.as_str() {
        "code" => tr!(
            "Assistants put the code before each tool's name, so keep it short. It can be changed later; the exported files follow."
        ),
        "key" => tr!(
            "It is sent as Authorization: Bearer. With @NAME each computer holds its own key in that variable. A typed key stays in your keyring, and is released only to this address."
        ),
        "arguments" => tr!(
            "For example -y @acme/files \"D:\\Shared Files\" is three arguments. Inside quotes, write the quote twice. Give secrets as ENV. parameters."
        ),
        "allowed-tools" | "tools-allowed" => tr!(
            "Case counts. With a list, the server offers those tools and nothing else: no resources and no prompts. A * also admits tools that the server adds later."
        ),
        "approval" => tr!(
            "Ask for approval shows the user each call with its arguments, in the assistant or in a window of mcpdesk's. The session's tool setting follows Settings > Tool use."
        ),
        "parameters" => tr!(
            "A local process takes ENV.NAME and CWD. On a remote server each line is a header. A value that looks like a secret goes to the keyring."
        ),
        _ => String::new(),
    };
    let (title, text) = match focused.name.as_str() {
        "" => (
            tr!("Keys"),
            tr!(
                "Ctrl+N: add\nEnter: change\nCtrl+I: inspect\nCtrl+D: duplicate\nDel: delete\nF2 or Ctrl+S: save\nEsc: cancel\nF5: refresh\nF6: test the connection\nCtrl+F: search\nCtrl+PgUp and Ctrl+PgDn: the card's tabs\nSpace, Shift and Ctrl+A: select rows\nF1 in a field: help on it"
            ),
        ),
        "parameters" => (Field::Parameters.localized(), more),
        _ => (focused.label.into(), format!("{}\n\n{more}", focused.hint).trim().to_owned()),
    };
    dialogs::tell(app, &title, &text);
    app.dialogs.return_to(focused.name);
}
