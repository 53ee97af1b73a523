//! Three versions of each entry meet here: what we wrote, what the file has now, and what the card gives.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Document, Edit, FileKind, GuardLine};
use crate::access::UserLimits;
use crate::card::{CardId, Code};
use crate::store::Written;

/// A hand edit to an entry of ours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drift {
    Removed,
    Edited,
    /// The entry now gives more than the card does.
    Widened,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Current,
    Added,
    Updated,
    Removed,
    /// Edited by hand, and rewritten all the same because the card now gives less.
    Narrowed,
    Drift(Drift),
    /// Someone else's entry has the name.
    Conflict,
}

/// What may be overwritten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    #[default]
    Nothing,
    Drift,
    /// Someone else's entry of the very same name, too.
    Foreign,
}

#[derive(Default)]
pub struct Merge {
    pub edits: Vec<Edit>,
    /// What counts as written once the edits are in the file, wanted entries first and in their order.
    pub written: Vec<Written>,
    pub statuses: HashMap<CardId, Status>,
}

pub fn merge<'a>(
    file: &Document,
    written: impl IntoIterator<Item = &'a Written>,
    wanted: &[Written],
    force: impl Fn(CardId) -> Force,
) -> Merge {
    let mut merge = Merge::default();
    // Once an entry of ours has been withdrawn, another one under its name is someone else's.
    let written: Vec<_> = written
        .into_iter()
        .filter(|old| !old.withdrawn || file.server(&old.name).is_none_or(|now| *now == old.entry))
        .collect();
    let ours: HashSet<_> = written.iter().map(|old| old.name.as_str()).collect();
    let mut taken: HashMap<_, _> = file
        .servers()
        .filter(|(name, _)| !ours.contains(name.as_str()))
        .map(|(name, _)| (Code::key_of(name), name))
        .collect();
    let mut unwanted: HashMap<_, _> = written.iter().map(|old| (old.card, *old)).collect();

    let mut steps = Vec::new();
    for new in wanted {
        let old = unwanted.remove(&new.card);
        let step = match old {
            Some(old) => step(old, file.server(&old.name), new, force(new.card)),
            None => Step::Write(Cow::Borrowed(&new.entry), Status::Added),
        };
        match (old, &step) {
            (Some(old), Step::Leave(_)) if file.server(&old.name).is_some() => {
                _ = taken.insert(Code::key_of(&old.name), &old.name);
            }
            (Some(old), Step::Write(..)) if old.name != new.name => merge.edits.push(Edit::Remove(old.name.clone())),
            _ => {}
        }
        steps.push((old, new, step));
    }
    let wanted_names: HashSet<_> = wanted.iter().map(|new| &new.name).collect();
    let mut remembered = Vec::new();
    for old in written.iter().filter(|old| unwanted.contains_key(&old.card)) {
        let now = file.server(&old.name);
        if now.is_some() {
            merge.edits.push(Edit::Remove(old.name.clone()));
            merge.statuses.insert(old.card, Status::Removed);
        }
        // What a person removed or switched off must not come back when the card does.
        let by_hand = now.is_none_or(is_switched_off) && force(old.card) == Force::Nothing;
        if by_hand && !wanted_names.contains(&old.name) {
            remembered.push(Written { withdrawn: true, ..(*old).clone() });
        }
    }

    for (old, new, step) in steps {
        let is_in_place = old.is_some_and(|old| old.name == new.name && file.server(&old.name).is_some());
        let may_take_from =
            |holder: &str| force(new.card) == Force::Foreign && holder == new.name && !ours.contains(holder);
        let is_taken = !is_in_place && taken.get(&Code::key_of(&new.name)).is_some_and(|holder| !may_take_from(holder));
        let status = match step {
            Step::Leave(drift) => {
                // Another card may have taken the name of an entry that is gone.
                if let Some(old) = old
                    && (drift != Drift::Removed || old.name == new.name || !wanted_names.contains(&old.name))
                {
                    merge.written.push(old.clone());
                }
                Status::Drift(drift)
            }
            Step::Write(..) if is_taken => Status::Conflict,
            Step::Write(entry, status) => {
                if status != Status::Current {
                    merge.edits.push(Edit::Put(new.name.clone(), entry.into_owned()));
                }
                merge.written.push(new.clone());
                status
            }
        };
        merge.statuses.insert(new.card, status);
    }
    merge.written.extend(remembered);
    merge
}

enum Step<'a> {
    Write(Cow<'a, Value>, Status),
    Leave(Drift),
}

fn step<'a>(old: &Written, now: Option<&Value>, new: &'a Written, force: Force) -> Step<'a> {
    let write = |status| Step::Write(Cow::Borrowed(&new.entry), status);
    match now {
        Some(now) if *now == new.entry && old.name == new.name => write(Status::Current),
        Some(now) if *now == old.entry || *now == new.entry || force > Force::Nothing => write(Status::Updated),
        None if force > Force::Nothing => write(Status::Added),
        None => Step::Leave(Drift::Removed),
        Some(now) if !gives_no_more(&old.entry, &new.entry) => {
            Step::Write(Cow::Owned(keeping_additions(now, &old.entry, &new.entry)), Status::Narrowed)
        }
        Some(now) => {
            let drift = |entry: &Value| if gives_no_more(entry, &new.entry) { Drift::Edited } else { Drift::Widened };
            match both_changes(&old.entry, now, &new.entry) {
                _ if old.entry == new.entry && old.name == new.name => Step::Leave(drift(now)),
                Some(entry) => Step::Write(Cow::Owned(entry.clone()), Status::Drift(drift(&entry))),
                // The card has moved on from what this entry connects to, and that may have been to give less.
                None if CONNECTION_KEYS.iter().any(|key| old.entry[key] != new.entry[key]) => {
                    Step::Leave(Drift::Widened)
                }
                None => Step::Leave(drift(now)),
            }
        }
    }
}

/// The hand edit together with the card's change, unless they touch the same keys.
fn both_changes(old: &Value, now: &Value, new: &Value) -> Option<Value> {
    let mut entry = now.as_object()?.clone();
    let is_connection = |key: &str| CONNECTION_KEYS.contains(&key);
    let connection_edited = CONNECTION_KEYS.iter().any(|key| old[key] != now[key]);
    for key in old.as_object()?.keys().chain(new.as_object()?.keys()).filter(|key| old[key] != new[key]) {
        if old[key] != now[key] || (connection_edited && is_connection(key)) {
            return None;
        }
        if new[key].is_null() {
            entry.shift_remove(key);
        } else {
            entry.insert(key.clone(), new[key].clone());
        }
    }
    Some(entry.into())
}

/// The keys in which readers take a tool list.
const LIST_KEYS: [&str; 7] =
    ["includeTools", "excludeTools", "exposeResources", "exposure", "toolExposure", "enabled_tools", "disabled_tools"];
const CONNECTION_KEYS: [&str; 9] = [
    "command",
    "args",
    "type",
    "url",
    "headers",
    "httpUrl",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
];

/// Whether `entry` surely gives no more than `bound` does.
pub fn gives_no_more(entry: &Value, bound: &Value) -> bool {
    let guard_bypassed = entry.get("url").or(entry.get("httpUrl")).is_some()
        || !entry.get("command").and_then(Value::as_str).is_some_and(|command| {
            bound.get("command").and_then(Value::as_str) == Some(command) || command.contains("mcpdesk")
        });
    let keeps_lists = LIST_KEYS.iter().all(|key| bound.get(key).is_none_or(|list| entry.get(key) == Some(list)));
    let keeps_prompt = !runs_unasked(entry) || runs_unasked(bound);
    keeps_lists
        && keeps_prompt
        && limits_in(bound).covers(&if guard_bypassed { UserLimits::NONE } else { limits_in(entry) })
}

/// What the guard enforces for this entry.
pub fn limits_in(entry: &Value) -> UserLimits {
    GuardLine::read(entry).map_or(UserLimits::NONE, |grant| grant.limits)
}

/// The other keys that a card decides.
const CARD_KEYS: [&str; 13] = [
    "env",
    "env_vars",
    "cwd",
    "auth",
    "oauth",
    "scopes",
    "requestTimeoutMs",
    "timeout",
    "tool_timeout_sec",
    "approveTools",
    "trust",
    "default_tools_approval_mode",
    "directTools",
];

/// Copies the keys that no card decides, such as `idleTimeout`. They are in a written entry once the file's version was taken.
pub fn carry_over(from: &Value, to: &mut Value) {
    let is_ours = |key: &str| CONNECTION_KEYS.contains(&key) || LIST_KEYS.contains(&key) || CARD_KEYS.contains(&key);
    for (key, value) in from.as_object().into_iter().flatten().filter(|(key, _)| !is_ours(key)) {
        to[key] = value.clone();
    }
}

/// The entry switched on or off, in both keys that readers use.
pub fn switched(entry: &Value, on: bool) -> Value {
    let mut keys = entry.as_object().cloned().unwrap_or_default();
    if on {
        keys.retain(|key, _| key != "enabled" && key != "disabled");
    } else {
        keys.extend([("enabled".to_owned(), false.into()), ("disabled".to_owned(), true.into())]);
    }
    keys.into()
}

/// The new entry, with the keys that a person added to the old one, such as `disabled`.
fn keeping_additions(now: &Value, old: &Value, new: &Value) -> Value {
    let mut entry = new.as_object().cloned().unwrap_or_default();
    for (key, value) in now.as_object().into_iter().flatten() {
        if old.get(key).is_none() && !CONNECTION_KEYS.contains(&key.as_str()) {
            entry.entry(key).or_insert_with(|| value.clone());
        }
    }
    entry.into()
}

pub fn is_switched_off(entry: &Value) -> bool {
    entry["enabled"] == false || entry["disabled"] == true
}

pub(super) fn runs_unasked(entry: &Value) -> bool {
    let mut keys = FileKind::all().filter_map(|kind| kind.dialect().unasked);
    keys.any(|(key, value)| entry[key] == Value::from(value))
}
