//! A list of tool names in which only `*` is special.

use std::fmt;
use std::sync::{Arc, OnceLock};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

use super::InputError;
use super::text::{fold, is_hidden};

const MOST_PATTERNS: usize = 1000;

/// Never empty: "no list" is `None`, so an empty list cannot be mistaken for "all tools".
#[derive(Clone, Debug)]
pub struct ToolList(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    patterns: Vec<String>,
    readable: bool,
    /// Built on first use, since most loaded cards never match a tool.
    matcher: OnceLock<Option<GlobSet>>,
    folded_matcher: OnceLock<Option<GlobSet>>,
}

impl ToolList {
    pub fn parse(text: &str) -> Result<Option<Self>, InputError> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        let mut patterns: Vec<String> = Vec::new();
        for pattern in text.split([';', ',', '\n', '\r']).map(str::trim).filter(|pattern| !pattern.is_empty()) {
            if pattern.contains(is_hidden) {
                return Err(InputError::ControlCharacter);
            }
            if !patterns.iter().any(|known| known == pattern) {
                patterns.push(pattern.to_owned());
            }
            if patterns.len() > MOST_PATTERNS {
                return Err(InputError::TooManyPatterns { limit: MOST_PATTERNS });
            }
        }
        if patterns.is_empty() {
            return Err(InputError::OnlySeparators);
        }
        Ok(Some(Self::new(patterns, true)))
    }

    /// A list from storage. Text that is no list is kept as one that cannot be read, which denies.
    pub fn stored(text: &str) -> Self {
        Self::parse(text).ok().flatten().unwrap_or_else(|| Self::new(vec![text.to_owned()], false))
    }

    fn new(patterns: Vec<String>, readable: bool) -> Self {
        Self(Arc::new(Inner { patterns, readable, matcher: OnceLock::new(), folded_matcher: OnceLock::new() }))
    }

    pub fn patterns(&self) -> &[String] {
        &self.0.patterns
    }

    pub fn is_readable(&self) -> bool {
        self.0.readable
    }

    /// `None` when the list cannot be read.
    pub fn matches(&self, tool: &str) -> Option<bool> {
        let matcher = self.0.matcher.get_or_init(|| self.0.readable.then(|| compile(self.patterns()).ok())?);
        Some(matcher.as_ref()?.is_match(without_path_meaning(tool).as_ref()))
    }

    /// Like [`ToolList::matches`], for a list that takes tools away. A slip of case must not leave one in, nor a name
    /// as assistants show it, with `_` for what their models do not take.
    pub fn matches_any_case(&self, tool: &str) -> Option<bool> {
        let matcher = self.0.folded_matcher.get_or_init(|| {
            let folded: Vec<_> = self.patterns().iter().map(|pattern| fold(pattern)).collect();
            self.0.readable.then(|| compile(&folded).ok())?
        });
        let (matcher, as_shown) =
            (matcher.as_ref()?, tool.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"));
        Some([tool, &as_shown].into_iter().any(|name| matcher.is_match(without_path_meaning(&fold(name)).as_ref())))
    }

    /// Whether the list matches every name that `pattern` does. Only a `*` of its own can match one in `pattern`.
    pub fn covers(&self, pattern: &str) -> bool {
        self.patterns().iter().any(|own| own == pattern) || self.matches(pattern) == Some(true)
    }

    /// Whether some name matches both the list and `pattern`.
    pub fn overlaps(&self, pattern: &str) -> bool {
        fn ends(pattern: &str) -> Option<(&str, &str)> {
            Some((pattern.split_once('*')?.0, pattern.rsplit_once('*')?.1))
        }
        let Some((start, end)) = ends(pattern) else { return self.covers(pattern) };
        let other = Self::stored(pattern);
        self.patterns().iter().any(|own| match ends(own) {
            // Between two stars there is room for whatever both want in the middle.
            Some((own_start, own_end)) => {
                (start.starts_with(own_start) || own_start.starts_with(start))
                    && (end.ends_with(own_end) || own_end.ends_with(end))
            }
            None => other.covers(own),
        })
    }

    /// A list that admits nothing that either does not. `None` when no pattern of the two fits both.
    pub fn within(&self, other: &Self) -> Option<Self> {
        let ours = self.patterns().iter().filter(|pattern| other.covers(pattern));
        let theirs = other.patterns().iter().filter(|pattern| self.covers(pattern));
        Self::parse(&super::text::join(ours.chain(theirs), ";")).ok().flatten()
    }
}

fn compile(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut glob = String::new();
        for (index, piece) in pattern.split('*').enumerate() {
            if index > 0 && !glob.ends_with('*') {
                glob.push('*');
            }
            glob.push_str(&globset::escape(&without_path_meaning(piece)));
        }
        set.add(GlobBuilder::new(&glob).backslash_escape(false).literal_separator(false).build()?);
    }
    set.build()
}

/// globset reads its input as a path, where `.` and the slashes have rules of their own.
/// They are swapped for control characters, which no pattern holds.
fn without_path_meaning(text: &str) -> std::borrow::Cow<'_, str> {
    let swap = |c| match c {
        '.' => '\u{1}',
        '/' => '\u{2}',
        '\\' => '\u{3}',
        '\u{1}'..='\u{3}' => '\u{4}',
        other => other,
    };
    if text.contains(|c| swap(c) != c) { text.chars().map(swap).collect::<String>().into() } else { text.into() }
}

impl Serialize for ToolList {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl PartialEq for ToolList {
    fn eq(&self, other: &Self) -> bool {
        self.patterns() == other.patterns()
    }
}

impl<'de> Deserialize<'de> for ToolList {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::stored(&String::deserialize(deserializer)?))
    }
}

impl fmt::Display for ToolList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.patterns().join(";"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(list: &str, tool: &str) -> bool {
        ToolList::parse(list).unwrap().unwrap().matches(tool).unwrap()
    }

    #[test]
    fn only_the_star_is_special_and_case_counts() {
        assert!(matches(" read_* ,\n list_* ", "list_a/b.c"));
        assert!(matches("a?[b]{c}", "a?[b]{c}"));
        assert!(!matches("a?", "ab"));
        assert!(!matches("read_*", "READ_note"));
        assert!(!matches("read-*", "read_note"));
    }

    #[test]
    fn a_list_that_takes_away_also_knows_a_name_as_assistants_show_it() {
        let list = ToolList::stored("cari_*;m__teri_sil;stok.sil");
        for (tool, is_taken) in [("Cari.oku", true), ("müşteri/sil", true), ("cari-oku", false), ("stok_sil", false)]
        {
            assert_eq!(list.matches_any_case(tool), Some(is_taken), "{tool}");
        }
        assert_eq!(list.matches("cari.oku"), Some(false));
    }

    #[test]
    fn separators_alone_are_not_taken_for_all_tools() {
        assert_eq!(ToolList::parse(" ; "), Err(InputError::OnlySeparators));
        assert_eq!(ToolList::parse(" "), Ok(None));
        assert_eq!(ToolList::stored("").matches("a"), None);
    }

    #[test]
    fn refuses_past_the_limit() {
        let list = |count| crate::card::text::join(0..count, ";");
        assert!(ToolList::parse(&list(1000)).is_ok());
        assert_eq!(ToolList::parse(&list(1001)), Err(InputError::TooManyPatterns { limit: 1000 }));
    }
}
