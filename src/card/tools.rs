//! A server's real tools, how they changed since the last test, and ticking them into a list.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tr::tr;

use super::text::join;
use super::{ToolList, words};

words! {
    /// Against the list stored before.
    ToolChange { Same = "same", New = "new", Changed = "changed", Gone = "gone" }
}

/// As the server describes it. Its hints are its own word, and grant nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub read_only: bool,
    pub destructive: bool,
    /// Of the whole definition, schema included.
    pub digest: String,
    /// Where the server defines it differently for a modern assistant, and was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modern_digest: Option<String>,
    pub change: ToolChange,
}

/// The digests of the tools that the administrator accepted.
pub type Pins = Arc<BTreeSet<String>>;

/// The name of each accepted tool, by its digest. It is empty where it is not known.
pub type Accepted = BTreeMap<String, String>;

/// Of a tool's whole definition, whatever the order of its keys. Short enough for a command line.
pub fn digest(definition: &str) -> String {
    let sorted = serde_json::from_str(definition).map(|mut definition: serde_json::Value| {
        definition.sort_all_objects();
        definition.to_string()
    });
    // One with half an emoji, or with a very deep schema, counts as it is written.
    hex::encode(&Sha256::digest(sorted.as_deref().unwrap_or(definition))[..12])
}

/// What to say of the tools that `PIN=1` holds back.
pub fn withheld(tools: &[Tool], pins: Option<&Pins>) -> Option<String> {
    let names =
        join(tools.iter().filter(|tool| tool.is_offered() && !tool.is_accepted(pins)).map(|tool| &tool.name), ", ");
    (!names.is_empty()).then(|| tr!("These tools are withheld until you accept them: {}", names))
}

impl ToolChange {
    pub fn label(self) -> String {
        match self {
            Self::Same => String::new(),
            Self::New => tr!("new"),
            Self::Changed => tr!("changed"),
            Self::Gone => tr!("gone"),
        }
    }
}

impl Tool {
    pub fn hint(&self) -> String {
        match (self.read_only, self.destructive) {
            (true, _) => tr!("read-only"),
            (false, true) => tr!("destructive"),
            (false, false) => String::new(),
        }
    }

    pub fn is_offered(&self) -> bool {
        self.change != ToolChange::Gone
    }

    /// `pins` is `None` unless the card has `PIN=1`.
    pub fn is_accepted(&self, pins: Option<&Pins>) -> bool {
        pins.is_none_or(|pins| self.digests().all(|digest| pins.contains(digest)))
    }

    pub fn digests(&self) -> impl Iterator<Item = &String> {
        [&self.digest].into_iter().chain(&self.modern_digest)
    }

    pub fn is_on(&self, list: Option<&ToolList>) -> bool {
        self.is_offered() && list.is_none_or(|list| list.matches(&self.name) == Some(true))
    }
}

/// `found` with each tool's change, and then those that are gone. The first list has no changes.
pub fn compare(before: Option<&[Tool]>, mut found: Vec<Tool>) -> Vec<Tool> {
    let Some(before) = before else { return found };
    let mut known: HashMap<_, _> =
        before.iter().filter(|tool| tool.is_offered()).map(|tool| (&tool.name, &tool.digest)).collect();
    for tool in &mut found {
        tool.change = match known.remove(&tool.name) {
            None => ToolChange::New,
            Some(digest) if *digest != tool.digest => ToolChange::Changed,
            Some(_) => ToolChange::Same,
        };
    }
    found.extend(
        before
            .iter()
            .filter(|tool| known.contains_key(&tool.name))
            .map(|tool| Tool { change: ToolChange::Gone, ..tool.clone() }),
    );
    found
}

/// What the administrator should hear about the list against these tools, the gravest first.
pub fn warnings(tools: &[Tool], list: Option<&ToolList>) -> Vec<String> {
    let patterns = list.map_or(&[][..], ToolList::patterns);
    let slipped_in = tools
        .iter()
        .filter(|tool| tool.change == ToolChange::New && tool.is_on(list) && !patterns.contains(&tool.name));
    let slipped_in = join(slipped_in.map(|tool| &tool.name), ", ");
    let idle = join(
        patterns
            .iter()
            .filter(|pattern| !tools.iter().any(|tool| tool.is_on(Some(&ToolList::stored(pattern)))))
            .collect::<Vec<_>>(),
        ", ",
    );
    let slipped_in = (!slipped_in.is_empty())
        .then(|| tr!("These tools are new, and are allowed without anyone having named them: {}", slipped_in));
    slipped_in
        .into_iter()
        .chain((!idle.is_empty()).then(|| tr!("These patterns match no tool of the server: {}", idle)))
        .collect()
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TickError {
    #[error("{}", tr!("An empty list would allow every tool. To allow none, make the card inactive."))]
    LastTool,
    #[error("{}", tr!("This tool's name cannot be written in a list. Allow it with a pattern."))]
    Unwritable,
}

/// The list that admits what `list` does, but for this one tool. A pattern that covers it is spelt out into names.
pub fn toggled(list: Option<&ToolList>, tools: &[Tool], tool: &Tool) -> Result<String, TickError> {
    let is_writable = |name: &str| {
        !name.contains('*') && ToolList::stored(name).is_readable() && ToolList::stored(name).patterns() == [name]
    };
    let patterns = list.map_or_else(|| vec!["*".to_owned()], |list| list.patterns().to_vec());
    if !tool.is_on(list) {
        return is_writable(&tool.name)
            .then(|| join(patterns.iter().chain([&tool.name]), ";"))
            .ok_or(TickError::Unwritable);
    }
    let kept: Vec<_> = patterns.into_iter().filter(|pattern| !tool.is_on(Some(&ToolList::stored(pattern)))).collect();
    let still = ToolList::stored(&kept.join(";"));
    let orphans = tools.iter().filter(|other| {
        other.name != tool.name && other.is_on(list) && !other.is_on(Some(&still)) && is_writable(&other.name)
    });
    Some(join(kept.iter().chain(orphans.map(|other| &other.name)), ";"))
        .filter(|text| !text.is_empty())
        .ok_or(TickError::LastTool)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tools(names: &[&str]) -> Vec<Tool> {
        names.iter().map(|name| Tool { name: (*name).to_owned(), ..Tool::default() }).collect()
    }

    #[test]
    fn a_tick_changes_that_tool_alone() {
        let tools = tools(&["read_a", "read_b", "list_a", "x;*"]);
        let toggle = |list: &str, at: usize| toggled(ToolList::parse(list).unwrap().as_ref(), &tools, &tools[at]);
        assert_eq!(toggle("read_*;list_*", 0).unwrap(), "list_*;read_b");
        assert_eq!(toggle("read_*", 2).unwrap(), "read_*;list_a");
        assert_eq!(toggle("", 1).unwrap(), "read_a;list_a");
        assert_eq!([toggle("list_*", 2), toggle("read_a", 3)], [Err(TickError::LastTool), Err(TickError::Unwritable)]);
    }

    #[test]
    fn a_new_tool_that_a_star_admits_is_the_first_warning() {
        let mut found = tools(&["read_a", "read_all_salaries", "write"]);
        found[0].digest = "other".to_owned();
        let compared = compare(Some(&tools(&["read_a", "old"])), found);
        let changes: Vec<_> = compared.iter().map(|tool| tool.change).collect();
        assert_eq!(changes, [ToolChange::Changed, ToolChange::New, ToolChange::New, ToolChange::Gone]);
        let warnings = warnings(&compared, Some(&ToolList::stored("read_*;old")));
        assert!(warnings[0].ends_with(": read_all_salaries") && warnings[1].ends_with(": old"), "{warnings:?}");
    }
}
