//! F1: help on the field that has the keyboard, or else on the keys.

use tr::tr;

use super::dialogs::Table;
use super::grid::{Record, column, text};
use super::view::Shell;
use super::{App, commands, dialogs};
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
        "oauth" => tr!(
            "Choose Sign in at the top of the card to try it. Where the card goes through the guard or the gateway, each user signs in once with mcpdesk login."
        ),
        "shared" => tr!(
            "Off, each user has a process and a sign-in of their own. Turn it on only for a server that keeps nothing between calls, or where all may see the same."
        ),
        "pin" => tr!(
            "A server can change what a tool's description tells the model. Test the connection, then accept the tools; until then none is offered."
        ),
        "authority" => tr!(
            "The full path of a file in PEM or DER form, for a server whose certificate your own company issued. The check of the certificate cannot be turned off."
        ),
        _ => String::new(),
    };
    let (title, text) = match focused.name.as_str() {
        "" => return list_keys(app),
        "parameters" => (Field::Parameters.localized(), more),
        _ => (focused.label.into(), format!("{}\n\n{more}", focused.hint).trim().to_owned()),
    };
    dialogs::tell(app, &title, &text);
    app.dialogs.return_to(focused.name);
}

pub fn list_keys(app: &App) {
    let (everywhere, in_lists, in_matrix) = (tr!("On every screen"), tr!("In a list"), tr!("Access"));
    let space = tr!("Space");
    let of_controls = [
        ("F2", tr!("Save"), &everywhere),
        ("Esc", tr!("Cancel, or go back"), &everywhere),
        ("Enter", tr!("In a form, the next field"), &everywhere),
        ("Ctrl+PgUp, Ctrl+PgDn", tr!("The screen's tabs"), &everywhere),
        ("Alt, F10", tr!("The menus. Alt with a menu's first letter opens that one"), &everywhere),
        (&format!("{space}, Ins"), tr!("Select or tick the row. Ins also works in the search box"), &in_lists),
        ("Shift+↑ ↓, Ctrl+A", tr!("Select several rows, or all"), &in_lists),
        ("Shift+F10", tr!("What can be done with the selected rows"), &in_lists),
        ("← →", tr!("Choose a column"), &in_lists),
        ("F7", tr!("Sort by the column"), &in_lists),
        ("Ctrl+← →", tr!("Make the column narrower or wider"), &in_lists),
        ("F3, Shift+F3", tr!("Filter by the column; clear the filters"), &in_lists),
        (&space, tr!("Grant or withdraw"), &in_matrix),
        ("Enter", tr!("The server's tools"), &in_matrix),
    ]
    .map(|(keys, meaning, place)| [text(keys), text(meaning), text(place)]);
    let of_commands =
        commands::with_keys().into_iter().map(|(keys, title)| [text(keys), text(title), text(tr!("Menu"))]);
    let records =
        of_controls.into_iter().chain(of_commands).enumerate().map(|(at, cells)| Record::new(at, true, cells));
    let columns = vec![column(tr!("Key"), 190.0), column(tr!("What it does"), 440.0), column(tr!("Where"), 120.0)];
    dialogs::show_table(
        app,
        dialogs::question(&tr!("Keys"), "", ""),
        Table { columns, records: records.collect() },
        None,
        |_| {},
    );
}
