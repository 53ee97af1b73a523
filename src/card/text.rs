//! Comparing, sorting and showing people's text, the same way under every system locale.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::{Display, Write};
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use icu_collator::options::CollatorOptions;
use icu_collator::{Collator, CollatorBorrowed};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// A file's text, in whichever encoding it was saved. Where several could be meant, the Turkish one wins.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(Some(b"tr"), Utf8Detection::Allow).decode(bytes).0
}

/// Lower case, with `I`, `İ`, `ı` and `i` as one letter.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower: String = text.nfc().flat_map(char::to_lowercase).collect();
    // Unicode lowers İ to an i followed by a combining dot.
    lower.replace("i\u{307}", "i").replace('ı', "i")
}

/// Like [`fold`], and without accents, so that `paylasim` finds `Paylaşım`.
pub fn fold_loosely(text: &str) -> String {
    deunicode::deunicode(text).to_ascii_lowercase()
}

pub fn turkish_order(a: &str, b: &str) -> Ordering {
    static COLLATOR: LazyLock<Option<CollatorBorrowed<'static>>> =
        LazyLock::new(|| Collator::try_new(icu_locale_core::locale!("tr").into(), CollatorOptions::default()).ok());
    COLLATOR.as_ref().map_or(Ordering::Equal, |collator| collator.compare(a, b)).then_with(|| a.cmp(b))
}

/// Whether `c` could move a cursor, reorder a line or hide in it.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// The text with hidden characters spelt out, so that it cannot act on a terminal. New lines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let needs_spelling = |c| is_hidden(c) && c != '\n' && c != '\t';
    if !text.contains(needs_spelling) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_spelling(c) {
            shown.push_str(&spelt_out(c.encode_utf8(&mut [0; 4])));
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// Like [`printable`], for text that a person vouches for. Also spells out what is drawn as nothing, such as the marks in an emoji.
pub fn fully_visible(text: &str) -> String {
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\p{Default_Ignorable_Code_Point}+"));
    INVISIBLE.replace_all(&printable(text), |found: &regex::Captures<'_>| spelt_out(&found[0])).into_owned()
}

/// As JSON does it, so that printed JSON keeps its meaning.
fn spelt_out(text: &str) -> String {
    text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect()
}

/// The known name that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const ALIKE_ENOUGH: f64 = 0.8;
    nearest(typed, known).filter(|(_, likeness)| *likeness > ALIKE_ENOUGH).map(|(name, _)| name.to_owned())
}

/// The known name that is most like `typed`, and how alike the two are, from 0 to 1.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, f64)> {
    let typed = fold_loosely(typed);
    let scored = known.into_iter().map(|name| (name, strsim::jaro_winkler(&typed, &fold_loosely(name))));
    scored.max_by(|a, b| a.1.total_cmp(&b.1))
}

pub fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let mut joined = String::new();
    for (at, item) in items.into_iter().enumerate() {
        _ = write!(joined, "{}{item}", if at == 0 { "" } else { separator });
    }
    joined
}

/// Compiles a pattern that is part of the program.
#[expect(clippy::expect_used, reason = "the pattern is a constant that the tests exercise")]
pub fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("a built-in pattern compiles")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_four_letters_i_are_one() {
        for name in ["ISPARTA", "İsparta", "ısparta", "I\u{307}SPARTA", "i\u{307}sparta"] {
            assert_eq!(fold(name), "isparta");
        }
        assert_eq!(fold("S\u{327}ULE"), fold("şule"));
        assert_ne!(fold("şule"), fold("sule"));
        assert_eq!(fold_loosely("İzmir Paylaşım"), "izmir paylasim");
    }

    #[test]
    fn sorts_in_turkish_order() {
        let mut names = ["zeynep", "Çağla", "İpek", "ılgaz", "can", "Ömer", "deniz", "oya"];
        names.sort_by(|a, b| turkish_order(a, b));
        assert_eq!(names, ["can", "Çağla", "deniz", "ılgaz", "İpek", "oya", "Ömer", "zeynep"]);
    }

    #[test]
    fn escapes_cannot_reach_a_terminal() {
        assert_eq!(printable("a\x1b[2J\r\u{202e}\nş"), "a\\u001b[2J\\u000d\\u202e\nş");
    }
}
