//! Every command that has a menu item, with its keys and where it applies. The menus, the toolbars and F1 all come from here.

use slint::{Keys, ModelRc, VecModel};
use tr::tr;

use super::App;
use super::app::update_model;
use super::lists::List;
use super::view::{Action, Command, CommandMenu, Modal, Page, Shell};
use crate::card::text::fold;

/// What a command is wherever it stands.
struct Definition {
    /// For tests and screen readers.
    id: &'static str,
    title: String,
    /// As the toolkit spells them. Empty where there are none, or where a control takes the key itself.
    keys: &'static str,
    /// As the reader calls them.
    key_name: String,
}

fn define(id: &'static str, title: String, keys: &'static str) -> Definition {
    Definition { id, title, keys, key_name: keys.replace("Control", "Ctrl") }
}

fn handled_by_control(id: &'static str, title: String, key_name: &str) -> Definition {
    Definition { id, title, keys: "", key_name: key_name.to_owned() }
}

fn of_page(page: Page) -> Definition {
    match page {
        Page::Servers | Page::Card => define("servers", tr!("AI MCP Server Definitions"), "Control+1"),
        Page::Users | Page::Person => define("users", tr!("Users"), "Control+2"),
        Page::Groups => define("groups", tr!("Groups"), "Control+3"),
        Page::Matrix => define("matrix", tr!("Access"), "Control+4"),
        Page::Export => define("export", tr!("Export"), "Control+E"),
        Page::Import => define("import", tr!("Import"), "Control+O"),
        Page::Gateway => define("gateway", tr!("Gateway"), "Control+G"),
        Page::States => define("states", tr!("Server states"), "Control+5"),
        Page::History => define("history", tr!("History"), "Control+H"),
        Page::Settings => define("settings", tr!("Settings"), "Control+9"),
    }
}

fn of_action(action: Action, page: Page) -> Definition {
    match action {
        Action::Add => define("add", tr!("Add"), "Control+N"),
        Action::AddPreset => define("add-preset", tr!("Add from a preset"), "Control+Shift+N"),
        Action::Edit => handled_by_control("edit", tr!("Change"), "Enter"),
        Action::Inspect => define("inspect", tr!("Inspect"), "Control+I"),
        Action::Copy => define("copy", tr!("Duplicate"), "Control+D"),
        Action::Delete => handled_by_control("delete", tr!("Delete"), "Del"),
        Action::MoveUp => handled_by_control("move-up", tr!("Move up"), "Alt+↑"),
        Action::MoveDown => handled_by_control("move-down", tr!("Move down"), "Alt+↓"),
        Action::Activate => define("activate", tr!("Enable"), "F8"),
        Action::Deactivate => define("deactivate", tr!("Disable"), "Shift+F8"),
        Action::Join => define("join", tr!("Add to a group…"), "F9"),
        Action::Leave => define("leave", tr!("Remove from a group…"), "Shift+F9"),
        Action::Grant => define("grant", tr!("Grant access…"), "F4"),
        Action::CopyAccess => define("copy-access", tr!("Give the same access as…"), "Shift+F4"),
        Action::Offboard => define("offboard", tr!("Has left the company"), "Control+L"),
        Action::Keys => define("keys", tr!("API keys…"), "Control+K"),
        Action::TryTool => handled_by_control("try-tool", tr!("Try the tool"), "Enter"),
        Action::Restore => define("restore", tr!("Restore this version"), ""),
        Action::Undo => define("undo", tr!("Undo the last change"), "Control+Z"),
        Action::Excel => define("excel", tr!("Export to Excel"), "Control+Shift+E"),
        Action::Import => define("import", tr!("Import from Excel"), ""),
        Action::Refresh => define("refresh", tr!("Refresh"), "F5"),
        Action::Find => define("find", tr!("Search"), "Control+F"),
        Action::Test if page == Page::Import => define("test", tr!("Preview"), "F6"),
        Action::Test => define("test", tr!("Test the connection"), "F6"),
        Action::Save => define("save", tr!("Save (F2)"), "Control+S"),
        Action::Cancel | Action::Alternative | Action::TabChanged => define("cancel", tr!("Cancel (Esc)"), ""),
        Action::Go => of_page(page),
        Action::Turkish => define("turkish", "Türkçe".to_owned(), ""),
        Action::English => define("english", "English".to_owned(), ""),
        Action::Sample => define("sample", tr!("Open the sample company"), ""),
        Action::Help => define("help", tr!("Help on the field"), "F1"),
        Action::ListKeys => define("list-keys", tr!("Keys"), "Shift+F1"),
        Action::About => define("about", tr!("About"), ""),
        Action::Quit => define("quit", tr!("Quit"), "Control+Q"),
    }
}

const DEFINITIONS: [Page; 2] = [Page::Users, Page::Groups];
const OPERATIONS: [Page; 7] =
    [Page::Matrix, Page::Export, Page::Import, Page::Gateway, Page::States, Page::History, Page::Settings];
const EVERYWHERE: [Action; 6] =
    [Action::Save, Action::Cancel, Action::Undo, Action::Find, Action::Refresh, Action::Excel];

/// What a list offers for one record, and what for all that are selected.
fn on_records(list: Option<List>) -> [&'static [Action]; 2] {
    use Action::{
        Activate, Add, AddPreset, Copy, CopyAccess, Deactivate, Delete, Edit, Grant, Inspect, Join, Leave, MoveDown,
        MoveUp, Offboard, Restore, Test, TryTool,
    };
    match list {
        Some(List::Servers) => {
            [&[Add, AddPreset, Edit, Inspect, Copy, MoveUp, MoveDown], &[Activate, Deactivate, Grant, Test, Delete]]
        }
        Some(List::Users) => [&[Add, Edit], &[Activate, Deactivate, Join, Leave, Grant, CopyAccess, Offboard, Delete]],
        Some(List::Groups) => [&[Add, Edit], &[Grant, Delete]],
        Some(List::Tokens | List::OwnTokens) => [&[Add], &[Delete]],
        Some(List::States) => [&[], &[Activate, Deactivate, Delete]],
        Some(List::History | List::OwnHistory) => [&[Restore], &[]],
        Some(List::Tools) => [&[TryTool], &[]],
        _ => [&[], &[]],
    }
}

fn on_toolbar(list: Option<List>) -> &'static [Action] {
    use Action::{Add, AddPreset, Copy, Delete, Edit, Excel, Import, Inspect, MoveDown, MoveUp, Refresh};
    match list {
        Some(List::Servers) => &[Add, AddPreset, Edit, Inspect, Copy, Delete, MoveUp, MoveDown, Excel],
        _ => &[Add, Edit, Delete, Refresh, Excel, Import],
    }
}

fn menu_titles() -> [String; 5] {
    [tr!("Definitions"), tr!("Record"), tr!("Operations"), "Dil / Language".to_owned(), tr!("Help")]
}

pub fn bind(app: &App) {
    app.global::<Shell>().set_menus(app.menus.clone().into());
    app.global::<Shell>().set_toolbar(app.toolbar.clone().into());
    app.global::<Shell>().on_menu_of_letter(|letter| {
        let found =
            menu_titles().iter().position(|title| !letter.is_empty() && fold(title).starts_with(&fold(&letter)));
        found.map_or(-1, super::app::number)
    });
}

fn command(action: Action, page: Page, enabled: bool) -> Command {
    let Definition { id, title, keys, key_name } = of_action(action, page);
    let caption =
        if key_name.is_empty() || title.ends_with(')') { title.clone() } else { format!("{title}  ({key_name})") };
    Command {
        id: id.into(),
        title: title.into(),
        caption: caption.into(),
        keys: Keys::from_parts(keys.split('+')).unwrap_or_default(),
        enabled,
        action,
        page,
    }
}

fn model(commands: impl IntoIterator<Item = Command>) -> ModelRc<Command> {
    ModelRc::new(commands.into_iter().collect::<VecModel<_>>())
}

fn is_enabled(app: &App, action: Action) -> bool {
    let (modal, page) = (app.global::<Shell>().get_modal(), app.page());
    let is_on_list = matches!(page, Page::Servers | Page::Users | Page::Groups);
    match action {
        Action::Find | Action::Help | Action::Quit | Action::Refresh => true,
        Action::Save if modal != Modal::None => matches!(modal, Modal::Lookup | Modal::Trial),
        Action::Cancel => modal != Modal::None || !is_on_list,
        _ if modal != Modal::None => false,
        Action::Save => !is_on_list,
        Action::Undo => app.can_undo(),
        Action::Edit | Action::Inspect | Action::Copy | Action::MoveUp | Action::MoveDown | Action::Delete
            if is_on_list =>
        {
            app.page_list().is_some_and(|list| app.grid(list).selected_count() > 0)
        }
        _ => true,
    }
}

pub fn render(app: &App) {
    let (shell, page, list) = (app.global::<Shell>(), app.page(), app.list_under_boxes());
    let run = |actions: &[Action]| model(actions.iter().map(|action| command(*action, page, is_enabled(app, *action))));
    let places = |pages: &[Page]| model(pages.iter().map(|page| command(Action::Go, *page, true)));
    let [for_one, for_selected] = on_records(list);
    let of_screen: &[Action] = match page {
        Page::Card | Page::Import => &[Action::Test],
        Page::Person if super::person::is_user(app) => &[Action::CopyAccess, Action::Offboard],
        _ => &[],
    };
    // On Windows the bar is the system's own, which takes an ampersand for the letter that opens a menu.
    let [definitions, record, operations, language, help] = menu_titles().map(|title| CommandMenu {
        title: if cfg!(windows) { format!("&{title}") } else { title }.into(),
        ..CommandMenu::default()
    });
    let menus = [
        CommandMenu {
            submenu_title: tr!("Configuration Definitions").into(),
            submenu: places(&[Page::Servers]),
            first: places(&DEFINITIONS),
            second: run(&[Action::Keys]),
            third: run(&[Action::Quit]),
            ..definitions
        },
        CommandMenu {
            first: run(&[for_one, of_screen].concat()),
            second: run(for_selected),
            third: run(&EVERYWHERE),
            ..record
        },
        CommandMenu { first: places(&OPERATIONS), ..operations },
        CommandMenu { first: run(&[Action::Turkish, Action::English]), ..language },
        CommandMenu {
            first: run(&[Action::Help, Action::ListKeys]),
            second: run(&[Action::Sample, Action::About]),
            ..help
        },
    ];
    update_model(&app.menus, menus.into());
    update_model(
        &app.toolbar,
        on_toolbar(list).iter().map(|action| command(*action, page, is_enabled(app, *action))).collect(),
    );
    let for_one: Vec<_> =
        for_one.iter().copied().filter(|action| !matches!(action, Action::Add | Action::AddPreset)).collect();
    shell.set_row_menu(CommandMenu {
        first: run(for_selected),
        second: run(&for_one),
        third: run(&[Action::Excel]),
        ..CommandMenu::default()
    });
    shell.set_can_undo(app.can_undo());
}

/// Each command that has keys, as its keys and its title.
pub fn with_keys() -> Vec<(String, String)> {
    let lists = [List::Servers, List::Users].map(|list| on_records(Some(list)).concat());
    let actions =
        [lists.concat(), EVERYWHERE.into(), vec![Action::Keys, Action::Help, Action::ListKeys, Action::Quit]].concat();
    let pages = [Page::Servers].into_iter().chain(DEFINITIONS).chain(OPERATIONS);
    let mut found = Vec::new();
    for Definition { title, key_name, .. } in
        actions.into_iter().map(|action| of_action(action, Page::Servers)).chain(pages.map(of_page))
    {
        if !key_name.is_empty() && !found.iter().any(|(known, _)| *known == key_name) {
            found.push((key_name, title));
        }
    }
    found
}
