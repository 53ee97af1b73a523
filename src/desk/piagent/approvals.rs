//! piagent's gate on servers that a repository defines, kept in piagent's own store so that both tools see it.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::clients::hex_digest;
use crate::file::{FileError, FileFault, Snapshot};
use crate::machine::Machine;

/// piagent does not read a larger store.
const LARGEST: usize = 256 * 1024;
const PROJECTS: &str = "projects";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ApprovalState {
    Pending,
    Approved,
    /// Approved as it was then.
    Changed,
    Rejected,
}

pub struct Approvals {
    pub path: PathBuf,
    /// A store that cannot be read approves nothing, and is never overwritten.
    store: Result<(Snapshot, Map<String, Value>), FileFault>,
}

impl ApprovalState {
    pub fn is_approved(self) -> bool {
        self == Self::Approved
    }

    /// piagent's word for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Changed => "changed",
            Self::Rejected => "rejected",
        }
    }
}

impl Approvals {
    pub fn read(machine: &Machine) -> Self {
        let path = machine.home.join(".pi").join("piagent-mcp-approvals.json");
        let store = Snapshot::read(&path, None).and_then(|file| {
            let text = file.text().unwrap_or(r#"{"schemaVersion":1,"projects":{}}"#);
            let root = serde_json::from_str::<Map<String, Value>>(text).ok();
            let root = root.filter(|root| text.len() <= LARGEST && root.get(PROJECTS).is_some_and(Value::is_object));
            Ok((file, root.ok_or(FileFault::NotApprovals)?))
        });
        Self { path, store }
    }

    pub fn fault(&self) -> Option<FileError> {
        self.store.as_ref().err().map(|fault| fault.clone().at(&self.path))
    }

    /// Ties the decision to the entry as it is now.
    pub fn decide(
        &self,
        project: &Path,
        name: &str,
        entry: &Value,
        approved: bool,
    ) -> Result<Option<String>, FileError> {
        let decision = if approved { "approved" } else { "rejected" };
        let record = json!({ "decision": decision, "digest": digest(entry), "decidedAt": format!("{:.3}", jiff::Timestamp::now()) });
        self.edited(project, |decisions| _ = decisions.insert(name.to_owned(), record))
    }

    /// Forgets one server's decision or, with no name, all of the project's.
    pub fn forget(&self, project: &Path, name: Option<&str>) -> Result<Option<String>, FileError> {
        self.edited(project, |decisions| decisions.retain(|own, _| name.is_some_and(|name| name != own)))
    }

    /// The store's new text, for [`Approvals::write`], or `None` when it would be the same.
    fn edited(&self, project: &Path, edit: impl FnOnce(&mut Map<String, Value>)) -> Result<Option<String>, FileError> {
        let (_, before) = self.store.as_ref().map_err(|fault| fault.clone().at(&self.path))?;
        let mut root = before.clone();
        if let Some(projects) = root.get_mut(PROJECTS).and_then(Value::as_object_mut) {
            let key = project.to_string_lossy().into_owned();
            let mut decisions = projects.get(&key).and_then(Value::as_object).cloned().unwrap_or_default();
            edit(&mut decisions);
            if decisions.is_empty() {
                projects.shift_remove(&key);
            } else {
                projects.insert(key, decisions.into());
            }
        }
        if root == *before {
            return Ok(None);
        }
        let text = format!("{:#}\n", Value::Object(root));
        if text.len() > LARGEST { Err(FileFault::ApprovalsFull.at(&self.path)) } else { Ok(Some(text)) }
    }

    pub fn write(self, text: &str) -> Result<(), FileError> {
        self.store.and_then(|(file, _)| file.stage(text, 0o600)?.replace()).map_err(|fault| fault.at(&self.path))
    }

    /// `project` is the repository's real path.
    pub fn state_of(&self, project: &Path, name: &str, entry: &Value) -> ApprovalState {
        let record =
            self.store.as_ref().ok().and_then(|(_, root)| root.get(PROJECTS)?.get(project.to_str()?)?.get(name));
        let field = |key| record.and_then(|record| record.get(key)?.as_str());
        match field("decision") {
            Some("rejected") => ApprovalState::Rejected,
            Some("approved") if field("digest") == Some(&digest(entry)) => ApprovalState::Approved,
            Some("approved") => ApprovalState::Changed,
            _ => ApprovalState::Pending,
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
        if let Some(key) = key {
            _ = write!(out, "{}: ", Value::from(key.as_str()));
        }
        print_as_javascript(member, depth + 1, out);
    }
    if !members.is_empty() {
        _ = write!(out, "\n{:indent$}", "", indent = 2 * depth);
    }
    out.push(close);
}
