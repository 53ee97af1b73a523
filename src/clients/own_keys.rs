//! Tool lists in the readers' own keys, for `--direct`, where those keys cannot widen them.

use serde_json::{Map, Value};

use super::Dialect;
use super::dialect::Lists;
use crate::access::{Decision, Grant, UserLimits, patterns_of};
use crate::card::ToolList;

/// `None` when some reader of the file would offer more than the lists do.
pub(super) fn for_lists(grant: &Grant, dialect: &Dialect) -> Option<Map<String, Value>> {
    let limits = &grant.limits;
    // The limits that are no lists have keys of their own, or are obstacles.
    let UserLimits { allowed, included, excluded, pins, approval: _, timeout: _, has_folder: _ } = limits;
    let mut keys = Map::new();
    if !limits.has_lists() {
        return Some(keys);
    }
    if dialect.lists == Lists::None || pins.is_some() {
        return None;
    }
    let mut admitted = admitted(allowed.as_slice(), included)?;
    admitted.retain(|pattern| pattern.contains('*') || limits.decide(pattern) != Decision::Deny);
    // An Exclude list ignores case, and no reader's does. So it can only be taken off a list of whole names.
    let is_inexact = |pattern: &&str| {
        (pattern.contains('*') && !excluded.is_empty())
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

/// One list for the card's list and the Include rows together, where one list can say that.
fn admitted<'a>(on_card: &'a [ToolList], included: &'a [ToolList]) -> Option<Vec<&'a str>> {
    let (on_card, included) = (patterns_of(on_card), patterns_of(included));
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
    // The short form of a name has no `mcp` at its end.
    let has_suffix = code.to_ascii_lowercase().ends_with("mcp");
    let stem = if has_suffix { &code[..code.len() - "mcp".len()] } else { "" };
    let short = stem.strip_suffix('-').unwrap_or(stem).replace('-', "_");
    let prefixes = [
        format!("{server}_"),
        format!("mcp__{server}_"),
        format!("{}_", if short.is_empty() { &server } else { &short }),
        "mcp_".to_owned(),
    ];
    let (start, has_star) = pattern.split_once('*').map_or((pattern, false), |(start, _)| (start, true));
    let meets_prefix =
        prefixes.iter().any(|prefix| start.starts_with(prefix) || (has_star && prefix.starts_with(start)));
    pattern != "*" && (pattern.contains(['?', '-']) || meets_prefix)
}
