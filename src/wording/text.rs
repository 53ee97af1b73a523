//! Values that read the same in every language, lists of facts, and dates.

use std::path::{self, Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::catalog::say;
use crate::card::{Code, Name, ToolList, VariableName};
use crate::i18n::{Language, Localize};

macro_rules! localize_by_display {
    ($($type:ty),+) => {
        $(impl Localize for $type {
            fn localize(&self, _: Language) -> String {
                self.to_string()
            }
        })+
    };
}

localize_by_display!(str, String, char, u16, u32, u64, u128, i64, f64, usize, path::Display<'_>, std::io::Error);
localize_by_display!(Code, Name, ToolList, VariableName);

impl Localize for Path {
    fn localize(&self, _: Language) -> String {
        self.display().to_string()
    }
}

impl Localize for PathBuf {
    fn localize(&self, language: Language) -> String {
        self.as_path().localize(language)
    }
}

impl Localize for bool {
    fn localize(&self, language: Language) -> String {
        if *self { say!(language, "Yes") } else { say!(language, "No") }
    }
}

impl<T: Localize + ?Sized> Localize for &T {
    fn localize(&self, language: Language) -> String {
        T::localize(self, language)
    }
}

pub fn each(facts: impl IntoIterator<Item = impl Localize>, language: Language) -> Vec<String> {
    facts.into_iter().map(|fact| fact.localize(language)).collect()
}

pub fn list(facts: impl IntoIterator<Item = impl Localize>, separator: &str, language: Language) -> String {
    each(facts, language).join(separator)
}

/// The first `most` facts, and then how many are left.
pub fn first_of(facts: impl IntoIterator<Item = impl Localize>, most: usize, language: Language) -> Vec<String> {
    let mut facts = facts.into_iter();
    let mut lines = each(facts.by_ref().take(most), language);
    let left = facts.count();
    if left > 0 {
        lines.push(say!(language, "and {} more", left));
    }
    lines
}

pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
