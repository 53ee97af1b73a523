//! What someone gains and loses when their limits on a server change.

use serde::{Deserialize, Serialize};

use super::{Decision, UserLimits};
use crate::card::ToolList;
use crate::card::text::fold;
use crate::card::tools::Tool;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ChangeKind {
    GainsServer,
    GainsMore,
    /// The tools stay the same, and work on more.
    GainsReach,
    LosesSome,
    LosesServer,
}

impl ChangeKind {
    pub fn is_gain(self) -> bool {
        matches!(self, Self::GainsServer | Self::GainsMore | Self::GainsReach)
    }
}

/// By name where the server's last test tells, and else by the lists' patterns. `*` is every tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ToolSet {
    pub names: Vec<String>,
    pub except: Vec<String>,
}

/// No limits stand for no access at all. `tested` are the tools that the server was last seen to have.
pub fn changes_between(
    old: Option<&UserLimits>,
    new: Option<&UserLimits>,
    tested: &[Tool],
) -> Vec<(ChangeKind, ToolSet)> {
    let mut changes = Vec::new();
    if let Some(tools) = new.and_then(|new| beyond(new, old, tested)) {
        changes.push((if old.is_some() { ChangeKind::GainsMore } else { ChangeKind::GainsServer }, tools));
    }
    if let Some(tools) = old.and_then(|old| beyond(old, new, tested)) {
        changes.push((if new.is_some() { ChangeKind::LosesSome } else { ChangeKind::LosesServer }, tools));
    }
    changes
}

/// All that the limits give.
pub fn tools_within(limits: &UserLimits, tested: &[Tool]) -> Option<ToolSet> {
    beyond(limits, None, tested)
}

/// The tools that `limits` gives and `other` does not, or gives with less asking.
fn beyond(limits: &UserLimits, other: Option<&UserLimits>, tested: &[Tool]) -> Option<ToolSet> {
    // Lifting any of these is a gain that must be named. A timeout withholds nothing.
    let UserLimits { allowed: _, included: _, excluded: _, approval, pins, has_folder, timeout: _ } = limits;
    let other = other.filter(|other| other.approval >= *approval);
    if other.is_some_and(|other| other.covers(limits)) {
        return None;
    }
    let gives = |limits: &UserLimits, tool: &Tool| {
        limits.decide(&tool.name) != Decision::Deny && tool.is_accepted(limits.pins.as_ref())
    };
    let is_beyond =
        |tool: &&Tool| tool.is_offered() && gives(limits, tool) && !other.is_some_and(|other| gives(other, tool));
    let names: Vec<_> = tested.iter().filter(is_beyond).map(|tool| tool.name.clone()).collect();
    if !names.is_empty() {
        return Some(ToolSet { names, except: Vec::new() });
    }
    let mut patterns = limits.admitted_patterns();
    if let Some(other) = other {
        // Taking a pin or the last list away also frees tools that are yet to come, and resources.
        let frees_all = (other.pins.is_some() && other.pins != *pins) || (other.has_folder && !has_folder);
        if !frees_all {
            patterns = patterns_beyond(limits, other);
        }
        if patterns.is_empty() && other.has_lists() && !limits.has_lists() {
            patterns.push("*");
        }
    }
    let mut except = limits.excluded_patterns();
    except.retain(|excluded| patterns.iter().any(|pattern| ToolList::stored(&fold(pattern)).overlaps(&fold(excluded))));
    if let Some(other) = other.filter(|other| patterns == ["*"] && other.pins.is_none()) {
        except.extend(other.admitted_patterns().into_iter().filter(|pattern| *pattern != "*"));
    }
    let owned = |patterns: Vec<&str>| patterns.into_iter().map(str::to_owned).collect();
    (!patterns.is_empty()).then(|| ToolSet { names: owned(patterns), except: owned(except) })
}

fn patterns_beyond<'a>(limits: &'a UserLimits, other: &'a UserLimits) -> Vec<&'a str> {
    let is_on = |lists: &[ToolList], pattern: &str| lists.is_empty() || lists.iter().any(|list| list.covers(pattern));
    let mut patterns = Vec::new();
    for admitted in limits.admitted_patterns() {
        let was_listed =
            |limits: &UserLimits| is_on(limits.allowed.as_slice(), admitted) && is_on(&limits.included, admitted);
        // A pattern that a row narrows stands for less than it says, so the lists themselves are compared too.
        let has_same_lists = other.allowed == limits.allowed && other.included == limits.included;
        if !(was_listed(other) || has_same_lists) || other.excludes_all_of(admitted) {
            patterns.push(admitted);
            continue;
        }
        let admitted = ToolList::stored(&fold(admitted));
        for freed in other.excluded_patterns() {
            if admitted.overlaps(&fold(freed)) && !limits.excludes_all_of(freed) && !patterns.contains(&freed) {
                patterns.push(freed);
            }
        }
    }
    patterns
}
