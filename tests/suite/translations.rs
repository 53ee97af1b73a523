//! Every string has a Turkish translation with the same placeholders, and the catalog has no other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::files_under;

/// Slint's text inputs ask our catalog for these.
const SLINTS_OWN: [&str; 6] = ["Undo", "Redo", "Cut", "Copy", "Paste", "Select All"];

fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let files = files_under(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let code = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs" || extension == "slint"));
    code.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn used() -> BTreeSet<String> {
    let call = Regex::new(r#"(?:\btr!\(|@tr\(|\bsay!\(\s*\w+,)\s*("(?:[^"\\]|\\.)*")?"#).unwrap();
    let mut used = BTreeSet::from(SLINTS_OWN.map(str::to_owned));
    for (path, text) in [sources("src"), sources("ui")].concat() {
        for found in call.captures_iter(&text) {
            let literal = found.get(1).unwrap_or_else(|| panic!("{}: a translation without a literal", path.display()));
            used.insert(serde_json::from_str(literal.as_str()).unwrap());
        }
    }
    used
}

fn catalog() -> BTreeMap<String, Vec<String>> {
    let file =
        rspolib::pofile(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/i18n/tr/LC_MESSAGES/mcpdesk.po"))).unwrap();
    file.entries
        .into_iter()
        .map(|entry| (entry.msgid, entry.msgstr.into_iter().chain(entry.msgstr_plural).collect()))
        .collect()
}

#[test]
fn every_string_has_a_turkish_translation() {
    let translated: BTreeSet<_> = catalog()
        .into_iter()
        .filter(|(_, forms)| forms.iter().any(|form| !form.is_empty()))
        .map(|(id, _)| id)
        .collect();
    assert_eq!(used().difference(&translated).collect::<Vec<_>>(), [""; 0], "not translated");
    assert_eq!(translated.difference(&used()).collect::<Vec<_>>(), [""; 0], "no longer used");
}

#[test]
fn a_translation_keeps_its_placeholders() {
    let placeholder = Regex::new(r"\{\d*\}").unwrap();
    for (id, forms) in catalog() {
        for form in forms.iter().filter(|form| !form.is_empty()) {
            assert_eq!(placeholder.find_iter(form).count(), placeholder.find_iter(&id).count(), "{id}");
        }
    }
}

#[test]
fn the_window_shows_no_words_that_bypass_the_catalog() {
    let bare = Regex::new(
        r#"\b(?:text|title|label|hint|placeholder|placeholder-text|meaning|empty-text): "([^"]*[a-z]{3}[^"]*)""#,
    )
    .unwrap();
    for (path, text) in sources("ui") {
        let words: Vec<_> = bare
            .captures_iter(&text)
            .map(|found| found[1].to_owned())
            .filter(|words| !words.starts_with("mcpdesk") && words != "Dil / Language")
            .collect();
        assert_eq!(words, [""; 0], "{}", path.display());
    }
}
