//! A key that several cards use.

use mcpdesk::card::Draft;
use mcpdesk::desk::Desk;
use slint::platform::Key;

use super::Window;
use crate::in_process::{cards, machine, remote, save_card};
use crate::support::Sandbox;

/// `a` and `b` have one key, typed on each apart, and `c` another.
fn window_with_keys(sandbox: &Sandbox) -> (Window, Desk) {
    let window = Window::turkish(sandbox);
    let desk = Desk::open(&machine(sandbox).default_database(), machine(sandbox), window.vault.clone()).unwrap();
    for (code, key) in [("a", "shared-key"), ("b", "shared-key"), ("c", "another-key")] {
        let address = format!("https://{code}.example.com/mcp");
        save_card(&desk, &Draft { address, key: key.into(), ..remote(code) }, None).unwrap();
    }
    window.press(Key::F5).chord(Key::Control, "1");
    (window, desk)
}

/// How many cards' keys have this text.
fn holders(window: &Window, desk: &Desk, key: &str) -> usize {
    let entries = window.vault.entries.lock().unwrap();
    let has_it = |id| entries[&id].expose().contains(key);
    cards(desk).iter().filter(|stored| stored.card.connection.secrets().into_iter().any(|(_, id)| has_it(id))).count()
}

#[test]
fn the_list_of_keys_names_the_cards_and_changes_one_for_all() {
    let sandbox = Sandbox::new();
    let (window, desk) = window_with_keys(&sandbox);
    assert_eq!(window.chord(Key::Control, "k").table("lookup"), ["a, b | Anahtarlıkta | 2", "c | Anahtarlıkta | 1"]);
    window.press(Key::Return).write("fresh-key").press(Key::Return).shows("status", "a, b");
    assert_eq!(["fresh-key", "shared-key", "another-key"].map(|key| holders(&window, &desk, key)), [2, 0, 1]);
    sandbox.assert_nowhere("fresh-key");
}

#[test]
fn a_new_key_on_one_card_asks_about_the_others() {
    for (answer, changed) in [("confirm", 2), ("alternative", 1)] {
        let sandbox = Sandbox::new();
        let (window, desk) = window_with_keys(&sandbox);
        window.press(Key::Return).fill("key", "fresh-key").press(Key::F2).shows("question-text", "kullanıyor: b");
        window.click(answer);
        assert_eq!(holders(&window, &desk, "fresh-key"), changed);
    }
}

#[test]
fn the_doctor_names_a_copy_that_was_left_with_the_old_key() {
    let sandbox = Sandbox::new();
    let (_window, desk) = window_with_keys(&sandbox);
    let first = &cards(&desk)[0];
    save_card(&desk, &Draft { code: "copy".into(), ..Draft::for_editing(&first.card) }, None).unwrap();
    sandbox.run("doctor").hides("was given a new one");
    save_card(&desk, &Draft { key: "fresh-key".into(), ..Draft::for_editing(&first.card) }, Some(first.version()))
        .unwrap();
    sandbox.run("doctor").says("copy").says("was given a new one");
}

#[test]
fn only_the_cards_that_got_the_key_are_named() {
    let sandbox = Sandbox::new();
    let (window, desk) = window_with_keys(&sandbox);
    window.chord(Key::Control, "k").press(Key::Return);
    let first = &cards(&desk)[0];
    save_card(&desk, &Draft { key: "theirs".into(), ..Draft::for_editing(&first.card) }, Some(first.version()))
        .unwrap();
    window.write("fresh-key").press(Key::Return).shows("status", "kartlar: b.");
}
