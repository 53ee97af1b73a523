//! Tool lists in the readers' own keys, for `--direct`, where those keys cannot widen them.

use serde_json::{Map, Value};

use super::Dialect;
use super::dialect::Lists;
use crate::access::{Decision, Grant, UserLimits};
use crate::card::ToolList;

/// `None` when some reader of the file would offer more than the lists do.
pub(super) fn for_lists(grant: &Grant, dialect: &Dialect) -> Option<Map<String, Value>> {
    let limits = &grant.limits;
    let mut keys = Map::new();
    if !limits.has_lists() {
        return Some(keys);
    }
    if dialect.lists == Lists::None || limits.pins.is_some() {
        return None;
    }
    let mut admitted = admitted(limits)?;
    admitted.retain(|pattern| pattern.contains('*') || limits.decide(pattern) != Decision::Deny);
    // An Exclude list ignores case, and no reader's does. So it can only be taken off a list of whole names.
    let is_inexact = |pattern: &&str| {
        (pattern.contains('*') && !limits.excluded.is_empty())
            || pattern.contains('_')
            || adapter_widens(pattern, grant.code.as_str())
    };
    // To the adapter, an empty list admits every tool, and `_` also matches `-`.
    if admitted.is_empty() || admitted.iter().any(is_inexact) {
        return None;
    }
    keys.insert("includeTools".into(), admitted.clone().into());
    keys.insert("exposeResources".into(), false.into());
    if dialect.lists == Lists::AdapterAndPi {
        keys.insert("exposure".into(), "hidden".into());
        keys.insert("toolExposure".into(), admitted.iter().map(|pattern| (*pattern, "codemode")).collect());
    }
    Some(keys)
}

fn patterns(lists: &[ToolList]) -> Vec<&str> {
    lists.iter().flat_map(ToolList::patterns).map(String::as_str).collect()
}

/// One list for the card's list and the Include rows together, where one list can say that.
fn admitted(limits: &UserLimits) -> Option<Vec<&str>> {
    let (on_card, included) = (patterns(limits.allowed.as_slice()), patterns(&limits.included));
    let within = |narrow: &[&str], wide: &[&str]| {
        wide.is_empty()
            || (!narrow.is_empty() && narrow.iter().all(|pattern| !pattern.contains('*') || wide.contains(pattern)))
    };
    if on_card.is_empty() && included.is_empty() {
        Some(vec!["*"])
    } else if within(&on_card, &included) {
        Some(on_card)
    } else {
        within(&included, &on_card).then_some(included)
    }
}

/// The adapter takes `?` for a wildcard and `-` for `_`, and also tries each tool's name with the server's before it.
pub(super) fn adapter_widens(pattern: &str, code: &str) -> bool {
    let server = code.replace('-', "_");
    let short = server
        .len()
        .checked_sub(3)
        .filter(|at| server.get(*at..).is_some_and(|end| end.eq_ignore_ascii_case("mcp")))
        .map(|at| &code[..at]);
    let short =
        short.map(|short| short.strip_suffix('-').unwrap_or(short).replace('-', "_")).filter(|short| !short.is_empty());
    let prefixes = [
        format!("{server}_"),
        format!("mcp__{server}_"),
        format!("{}_", short.as_deref().unwrap_or(&server)),
        "mcp_".to_owned(),
    ];
    let (start, has_star) = pattern.split_once('*').map_or((pattern, false), |(start, _)| (start, true));
    let meets_prefix =
        prefixes.iter().any(|prefix| start.starts_with(prefix) || (has_star && prefix.starts_with(start)));
    pattern != "*" && (pattern.contains(['?', '-']) || meets_prefix)
}
