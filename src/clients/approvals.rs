//! piagent's gate on servers that a repository defines, kept in piagent's own store so that both tools see it.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::Snapshot;
use super::backups::hex_digest;
use crate::machine::Machine;

/// piagent does not read a larger store.
const LARGEST: usize = 256 * 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Pending,
    Approved,
    /// Approved as it was then.
    Changed,
    Rejected,
}

pub struct Approvals {
    /// `None` when the store cannot be read, which approves nothing.
    projects: Option<Map<String, Value>>,
}

fn store_file(machine: &Machine) -> PathBuf {
    machine.home.join(".pi").join("piagent-mcp-approvals.json")
}

impl Approvals {
    pub fn read(machine: &Machine) -> Self {
        let projects = Snapshot::read(&store_file(machine), None).ok().and_then(|file| match file.text() {
            None => Some(Map::new()),
            Some(text) if text.len() > LARGEST => None,
            Some(text) => serde_json::from_str::<Value>(text).ok()?.get("projects")?.as_object().cloned(),
        });
        Self { projects }
    }

    /// `project` is the repository's real path.
    pub fn standing(&self, project: &Path, name: &str, entry: &Value) -> Standing {
        let record = self.projects.as_ref().and_then(|projects| projects.get(project.to_str()?)?.get(name));
        let field = |key| record.and_then(|record| record.get(key)?.as_str());
        match field("decision") {
            Some("rejected") => Standing::Rejected,
            Some("approved") if field("digest") == Some(&digest(entry)) => Standing::Approved,
            Some("approved") => Standing::Changed,
            _ => Standing::Pending,
        }
    }
}

/// SHA-256 of the entry as JavaScript prints it with sorted keys.
pub fn digest(entry: &Value) -> String {
    let mut text = String::new();
    print_as_javascript(entry, 0, &mut text);
    format!("sha256:{}", hex_digest(text + "\n"))
}

fn print_as_javascript(value: &Value, depth: usize, out: &mut String) {
    let (open, close, members): (_, _, Vec<_>) = match value {
        Value::Array(items) => ('[', ']', items.iter().map(|item| (None, item)).collect()),
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            // Keys that are array indices come first, by value; the others compare by UTF-16 unit.
            fields.sort_by_cached_key(|(key, _)| {
                let index = key.parse::<u32>().ok().filter(|index| index.to_string() == **key);
                (index.unwrap_or(u32::MAX), key.encode_utf16().collect::<Vec<_>>())
            });
            ('{', '}', fields.into_iter().map(|(key, field)| (Some(key), field)).collect())
        }
        Value::Number(number) => {
            return out.push_str(ryu_js::Buffer::new().format(number.as_f64().unwrap_or_default()));
        }
        scalar => return out.push_str(&scalar.to_string()),
    };
    out.push(open);
    for (index, (key, member)) in members.iter().enumerate() {
        _ = write!(out, "{}\n{:indent$}", if index == 0 { "" } else { "," }, "", indent = 2 * depth + 2);
        key.iter().for_each(|key| _ = write!(out, "{}: ", Value::from(key.as_str())));
        print_as_javascript(member, depth + 1, out);
    }
    if !members.is_empty() {
        _ = write!(out, "\n{:indent$}", "", indent = 2 * depth);
    }
    out.push(close);
}
