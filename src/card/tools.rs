//! A server's real tools, how they changed since the last test, and ticking them into a list.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use strum::{IntoStaticStr, VariantArray};

use super::ToolList;
use super::schema::Argument;
use super::text::join;

/// Against the list stored before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ToolChange {
    #[default]
    Same,
    New,
    Changed,
    Gone,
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
    /// Also empty in a list that 0.1.0 stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Argument>,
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

impl Tool {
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
    for gone in before.iter().filter(|tool| known.contains_key(&tool.name)) {
        found.push(Tool { change: ToolChange::Gone, ..gone.clone() });
    }
    found
}

/// What the administrator should hear about a card's tools.
#[derive(Debug, PartialEq)]
pub enum ToolWarning {
    /// `PIN=1` holds these tools back.
    Withheld(Vec<String>),
    /// These tools are new, and a `*` admits them.
    NewAndAllowed(Vec<String>),
    UnmatchedPatterns(Vec<String>),
}

/// The gravest comes first. `pins` is `None` unless the card has `PIN=1`.
pub fn warnings(tools: &[Tool], list: Option<&ToolList>, pins: Option<&Pins>) -> Vec<ToolWarning> {
    let patterns = list.map_or(&[][..], ToolList::patterns);
    let names_where = |is_meant: &dyn Fn(&Tool) -> bool| -> Vec<String> {
        tools.iter().filter(|tool| is_meant(tool)).map(|tool| tool.name.clone()).collect()
    };
    let mut warnings = Vec::new();

    let withheld = names_where(&|tool| tool.is_offered() && !tool.is_accepted(pins));
    if !withheld.is_empty() {
        warnings.push(ToolWarning::Withheld(withheld));
    }
    let new = names_where(&|tool| tool.change == ToolChange::New && tool.is_on(list) && !patterns.contains(&tool.name));
    if !new.is_empty() {
        warnings.push(ToolWarning::NewAndAllowed(new));
    }
    let mut unmatched = patterns.to_vec();
    unmatched.retain(|pattern| {
        let alone = ToolList::stored(pattern);
        !tools.iter().any(|tool| tool.is_on(Some(&alone)))
    });
    if !unmatched.is_empty() {
        warnings.push(ToolWarning::UnmatchedPatterns(unmatched));
    }
    warnings
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum TickError {
    LastTool,
    Unwritable,
    NoneOnlyReads,
}

/// Whether a list can name this tool and no other.
pub fn is_writable(name: &str) -> bool {
    !name.contains('*') && ToolList::stored(name).is_readable() && ToolList::stored(name).patterns() == [name]
}

/// The list of the tools that, by the server's own word, only read.
pub fn those_that_read(tools: &[Tool]) -> Result<String, TickError> {
    let readers = tools.iter().filter(|tool| tool.is_offered() && tool.read_only && is_writable(&tool.name));
    let list = join(readers.map(|tool| &tool.name), ";");
    if list.is_empty() { Err(TickError::NoneOnlyReads) } else { Ok(list) }
}

/// The list that admits what `list` does, but for this one tool. A pattern that covers it is spelt out into names.
pub fn toggled(list: Option<&ToolList>, tools: &[Tool], tool: &Tool) -> Result<String, TickError> {
    let patterns = list.map_or_else(|| vec!["*".to_owned()], |list| list.patterns().to_vec());
    if !tool.is_on(list) {
        if !is_writable(&tool.name) {
            return Err(TickError::Unwritable);
        }
        return Ok(join(patterns.iter().chain([&tool.name]), ";"));
    }
    let kept: Vec<_> = patterns.into_iter().filter(|pattern| !tool.is_on(Some(&ToolList::stored(pattern)))).collect();
    let still = ToolList::stored(&kept.join(";"));
    let orphans = tools.iter().filter(|other| {
        other.name != tool.name && other.is_on(list) && !other.is_on(Some(&still)) && is_writable(&other.name)
    });
    let text = join(kept.iter().chain(orphans.map(|other| &other.name)), ";");
    if text.is_empty() { Err(TickError::LastTool) } else { Ok(text) }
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
        let expected = [
            ToolWarning::NewAndAllowed(vec!["read_all_salaries".to_owned()]),
            ToolWarning::UnmatchedPatterns(vec!["old".to_owned()]),
        ];
        assert_eq!(warnings(&compared, Some(&ToolList::stored("read_*;old")), None), expected);
    }
}
