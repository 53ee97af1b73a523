//! Values that read the same in every language, lists of facts, and dates.

use std::path::{self, Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::Date;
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

localize_by_display!(str, String, char, u16, u32, u64, u128, i64, f64, usize, path::Display<'_>);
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
        lines.push(say!(language, "and {} more", Count(left)));
    }
    lines
}

impl Localize for Date {
    fn localize(&self, language: Language) -> String {
        match language {
            Language::Turkish => self.strftime("%d.%m.%Y").to_string(),
            Language::English => self.to_string(),
        }
    }
}

/// In this computer's time zone.
impl Localize for Timestamp {
    fn localize(&self, language: Language) -> String {
        let local = self.to_zoned_datetime(TimeZone::system());
        format!("{} {}", local.date().localize(language), local.strftime("%H:%M:%S"))
    }
}

pub fn local_day(time: Timestamp) -> Date {
    time.to_zoned_datetime(TimeZone::system()).date()
}

/// Reads a day as either language writes it.
pub fn parse_day(text: &str) -> Option<Date> {
    Date::strptime("%d.%m.%Y", text).ok().filter(|day| day.year() >= 1000).or_else(|| text.parse().ok())
}

/// A quantity, with its thousands set apart. An id, a port or a row's number is no quantity.
pub struct Count(pub usize);

impl Localize for Count {
    fn localize(&self, language: Language) -> String {
        let mut digits = self.0.to_string();
        for at in (1..=digits.len().saturating_sub(3)).rev().step_by(3) {
            digits.insert(at, if language == Language::Turkish { '.' } else { ',' });
        }
        digits
    }
}
