//! One person's share of one card: all that the guard needs to decide on a call, with no database.
//! As with [`CardLimits`](crate::card::CardLimits), whatever carries or compares these takes them apart with no `..`.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Decision;
use crate::card::tools::Pins;
use crate::card::{Timeout, ToolList};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserLimits {
    /// The card's list.
    pub allowed: Option<ToolList>,
    /// A tool must match one of these, unless there are none.
    pub included: Vec<ToolList>,
    /// A tool must match none of these, in any case.
    pub excluded: Vec<ToolList>,
    /// The answer for a tool that passes the lists.
    pub approval: Decision,
    pub timeout: Option<Timeout>,
    /// With `PIN=1`, a tool's definition must also be one of these.
    pub pins: Option<Pins>,
    /// The server is given a folder, which the assistant's roots must not replace. Only an export needs to know.
    pub has_folder: bool,
}

pub(super) enum ListCheck<'a> {
    Admitted,
    Excluded,
    NotOnCard(&'a ToolList),
    NotIncluded,
    Unreadable,
}

impl UserLimits {
    pub const NONE: Self = Self {
        allowed: None,
        included: Vec::new(),
        excluded: Vec::new(),
        approval: Decision::Session,
        timeout: None,
        pins: None,
        has_folder: false,
    };

    pub fn decide(&self, tool: &str) -> Decision {
        if matches!(self.check(tool), ListCheck::Admitted) { self.approval } else { Decision::Deny }
    }

    pub(super) fn check(&self, tool: &str) -> ListCheck<'_> {
        let any = |lists: &[ToolList], matches: fn(&ToolList, &str) -> Option<bool>| {
            lists.iter().try_fold(false, |found, list| Some(matches(list, tool)? || found))
        };
        let (Some(excluded), Some(on_card), Some(included)) = (
            any(&self.excluded, ToolList::matches_any_case),
            any(self.allowed.as_slice(), ToolList::matches),
            any(&self.included, ToolList::matches),
        ) else {
            return ListCheck::Unreadable;
        };
        match &self.allowed {
            _ if excluded => ListCheck::Excluded,
            Some(list) if !on_card => ListCheck::NotOnCard(list),
            _ if !included && !self.included.is_empty() => ListCheck::NotIncluded,
            _ => ListCheck::Admitted,
        }
    }

    /// Patterns that between them match each tool that passes the lists. Empty when no tool can.
    pub fn admitted_patterns(&self) -> Vec<&str> {
        let (on_card, included) = (patterns_of(self.allowed.as_slice()), patterns_of(&self.included));
        let mut admitted = match &self.allowed {
            None if included.is_empty() => vec!["*"],
            None => included,
            Some(_) if included.is_empty() => on_card,
            Some(allowed) => {
                let mut common = Vec::new();
                for pattern in included {
                    if allowed.covers(pattern) {
                        common.push(pattern);
                    } else if pattern.contains('*') {
                        let row = ToolList::stored(pattern);
                        common.extend(on_card.iter().filter(|own| row.overlaps(own)));
                    }
                }
                common
            }
        };
        let mut seen = HashSet::new();
        admitted.retain(|pattern| !self.excludes_all_of(pattern) && seen.insert(*pattern));
        admitted
    }

    pub fn excluded_patterns(&self) -> Vec<&str> {
        patterns_of(&self.excluded)
    }

    pub(super) fn excludes_all_of(&self, pattern: &str) -> bool {
        self.excluded.iter().any(|list| list.matches_any_case(pattern) == Some(true))
    }

    /// Where any list applies, the server offers those tools and nothing else.
    pub fn has_lists(&self) -> bool {
        let Self { allowed, included, excluded, pins, approval: _, timeout: _, has_folder: _ } = self;
        allowed.is_some() || !included.is_empty() || !excluded.is_empty() || pins.is_some()
    }

    /// Whether these limits surely give all that `other` gives. Patterns are compared as text, so a doubt is a no.
    pub fn covers(&self, other: &Self) -> bool {
        fn patterns(lists: &[ToolList]) -> HashSet<&str> {
            patterns_of(lists).into_iter().collect()
        }
        let admits_all_of = |ours: &[ToolList], theirs: &[ToolList]| {
            ours.is_empty() || (!theirs.is_empty() && patterns(theirs).is_subset(&patterns(ours)))
        };
        let Self { allowed, included, excluded, approval, pins, has_folder, timeout: _ } = self;
        (*approval != Decision::Ask || other.approval == Decision::Ask)
            && (!has_folder || other.has_folder)
            && admits_all_of(allowed.as_slice(), other.allowed.as_slice())
            && admits_all_of(included, &other.included)
            && pins.as_ref().is_none_or(|ours| other.pins.as_ref().is_some_and(|theirs| theirs.is_subset(ours)))
            && patterns(excluded).is_subset(&patterns(&other.excluded))
    }
}

pub fn patterns_of(lists: &[ToolList]) -> Vec<&str> {
    lists.iter().flat_map(ToolList::patterns).map(String::as_str).collect()
}
