//! No English shows through in the Turkish window.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use slint::platform::Key;

use super::Window;
use crate::in_process::desk;
use crate::support::Sandbox;

/// Names of keys, of products and of things that are typed, and the Turkish that English messages quote.
const THE_SAME_IN_TURKISH: &str = "alt ctrl del enter esc ins shift claude excel mcpdesk npx piagent starttls stdio
    program evet herkes kodu kullanıcı";

fn words(text: &str) -> BTreeSet<String> {
    // Not what is typed: a flag, a path, an address, a name in code, a tool or a variable.
    static TYPED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\S*[/_=@\\]\S*|--?[a-z][\w-]*|\w*\.\w\S*|mcpdesk [a-z -]+|\b[A-Z]{2,}\b").unwrap()
    });
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(Claude|VS) Code|Dil / Language|sample-server \w+|export \w+=\S*|files 1\.0").unwrap()
    });
    let text = NAMES.replace_all(text, " ");
    let prose = TYPED.replace_all(&text, " ");
    prose.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2).map(str::to_lowercase).collect()
}

/// Those of the English source, and what libraries and the system say.
fn english_words() -> BTreeSet<String> {
    let catalog = rspolib::pofile(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/i18n/tr/LC_MESSAGES/mcpdesk.po")));
    let source: String = catalog.unwrap().entries.iter().map(|entry| format!("{}\n", entry.msgid)).collect();
    let mut english = words(&format!("{source} uparrow downarrow items found refused directory true false null"));
    english.retain(|word| !THE_SAME_IN_TURKISH.split_whitespace().any(|same| same == word));
    english
}

fn walk_tabs(window: &Window, count: usize) -> String {
    (0..count).map(|_| window.chord(Key::Control, Key::PageDown).everything()).collect()
}

#[track_caller]
fn open_and_close(window: &Window, open: impl Fn(&Window) -> &Window) -> String {
    let seen = open(window).everything();
    assert!(window.has("dismiss"), "no box opened");
    window.press(Key::Escape);
    seen
}

fn walk(window: &Window) -> String {
    let mut seen = String::new();
    for page in ["1", "2", "3", "4", "5", "9", "e", "o", "g", "h"] {
        seen += &walk_tabs(window.chord(Key::Control, page), 3);
    }
    for page in ["1", "2", "3"] {
        window.chord(Key::Control, page).press(Key::End);
        seen += &open_and_close(window, |window| window.press(Key::F4));
        seen += &open_and_close(window, |window| window.press(Key::Delete));
        seen += &walk_tabs(window.press(Key::Return), 6);
        window.press(Key::Escape);
    }
    for letter in ["t", "k", "i", "y"] {
        seen += &window.chord(Key::Control, "1").chord(Key::Alt, letter).everything();
        window.press(Key::Escape);
    }
    seen += &open_and_close(window, |window| window.chord(Key::Control, "k"));
    seen += &open_and_close(window, |window| window.chord(Key::Control, "a").press(Key::F6));
    window.press(Key::F1);
    for _ in 0..5 {
        seen += &window.press(Key::PageDown).everything();
    }
    window.press(Key::Escape).fill("servers-search", "erp").press(Key::Return).click("card-tab-3");
    seen += &open_and_close(window, |window| window.click("try-tool"));
    seen
}

/// Each comes from the system or from a library.
fn failures(window: &Window, sandbox: &Sandbox) -> String {
    sandbox.write("empty.pem", "");
    let (empty, missing) = (sandbox.path("empty.pem"), sandbox.path("missing.csv"));
    window.chord(Key::Control, "g").click("gateway-tab-0");
    for field in ["gateway-certificate", "gateway-key"] {
        window.fill(field, empty.to_str().unwrap());
    }
    let mut seen = open_and_close(window, |window| window.press(Key::F2));
    window.chord(Key::Control, "2").click("import").write(missing.to_str().unwrap());
    seen += &window.press(Key::Return).everything();
    window.click("import-tab-2").fill("directory-url", "ldaps://127.0.0.1:9").fill("directory-base", "DC=f");
    seen += &window.fill("directory-account", "okuyan").fill("directory-password", "a").press(Key::F6).everything();
    seen
}

#[test]
fn no_screen_shows_english_or_a_date_in_another_order() {
    let sandbox = Sandbox::new();
    let first_run = Window::turkish(&sandbox).everything();
    desk(&sandbox).0.fill_with_samples(&sandbox.path("project")).unwrap();
    sandbox.ok("add kapali --url http://127.0.0.1:9/mcp --key @YOK");
    sandbox.ok("add uzak --scope project --url http://127.0.0.1:9/mcp --param OAUTH=1");
    sandbox.ok("add eksik --scope pi-project --order 99 -- olmayan");
    sandbox.ok("token issue satis2");
    sandbox.ok("call erp list_stock --user satis2 --yes --lang tr");
    sandbox.run("call erp create_invoice --user satis2 --lang tr").exits(1);
    let window = Window::turkish(&sandbox);
    let seen = first_run + &walk(&window) + &failures(&window, &sandbox);

    let (english, foreign) = (english_words(), Regex::new(r"(^|[^-])\b\d{4}-\d\d-\d\d|os error").unwrap());
    let mut found = BTreeSet::new();
    // The preview of a file is the file's own text, and MCP names its revisions by a date.
    let lines: BTreeSet<_> = seen.lines().filter(|line| !line.trim_start().starts_with('"')).collect();
    for line in lines.into_iter().map(|line| line.replace("Protokol 2025-11-25", "")) {
        found.extend(words(&line).intersection(&english).map(|word| format!("{word}: {line}")));
        found.extend(foreign.is_match(&line).then_some(line));
    }
    assert!(found.is_empty(), "{found:#?}");
    assert!(Regex::new(r"\b\d\d\.\d\d\.20\d\d \d\d:\d\d").unwrap().is_match(&seen));
}

#[test]
fn a_service_speaks_the_windows_language_unless_one_is_chosen() {
    let sandbox = Sandbox::new();
    drop(Window::open(&sandbox, None));
    sandbox.run("serve --http 0.0.0.0:0").exits(2).says("şifresiz");
    sandbox.run("serve --http 0.0.0.0:0 --lang en").exits(2).hides("şifresiz");
}
