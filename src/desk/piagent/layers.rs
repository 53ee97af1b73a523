//! Everything that an assistant started in a project reads: the four scopes' files, and the files that they import.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::card::{Scope, Word};
use crate::clients::{Dialect, Document, SERVERS, scope_file};
use crate::file::{FileError, FileFault, Snapshot};
use crate::json::{Object, lossy_value};
use crate::machine::Machine;

/// Another tool's config that `imports` can name.
struct ImportKind {
    name: &'static str,
    /// Below the home folder or, for VS Code, the project.
    files: &'static [&'static str],
    keys: &'static [&'static str],
}

const VSCODE: &str = "vscode";
const IMPORT_KINDS: [ImportKind; 6] = [
    ImportKind { name: "cursor", files: &[".cursor/mcp.json"], keys: &[SERVERS, "mcp-servers"] },
    ImportKind {
        name: "claude-code",
        files: &[".claude/mcp.json", ".claude.json", ".claude/claude_desktop_config.json"],
        keys: &[SERVERS],
    },
    ImportKind {
        name: "claude-desktop",
        files: &["Library/Application Support/Claude/claude_desktop_config.json"],
        keys: &[SERVERS],
    },
    ImportKind { name: "codex", files: &[".codex/config.json", ".codex/config.toml"], keys: &[SERVERS, "mcp_servers"] },
    ImportKind {
        name: "windsurf",
        files: &[".windsurf/mcp.json", ".codeium/windsurf/mcp_config.json"],
        keys: &[SERVERS, "mcp-servers"],
    },
    ImportKind { name: VSCODE, files: &[".vscode/mcp.json"], keys: &[SERVERS, "mcp-servers", "servers"] },
];

/// One entry in one file.
#[derive(Clone)]
pub struct Listed {
    pub name: String,
    /// For an imported entry, the scope whose file imports it.
    pub scope: Scope,
    pub file: PathBuf,
    pub imported_from: Option<&'static str>,
    /// A JSON object.
    pub entry: Value,
}

impl Listed {
    pub fn needs_approval(&self) -> bool {
        self.scope.is_repository() || self.imported_from == Some(VSCODE)
    }
}

#[derive(Default)]
pub struct Layers {
    /// From the lowest precedence to the highest.
    pub entries: Vec<Listed>,
    pub unreadable: Vec<FileError>,
    /// Scope files that only some readers can parse.
    pub not_strict: Vec<PathBuf>,
    /// Repository files that import a Codex config, which piagent cannot read.
    pub importing_codex: Vec<PathBuf>,
    /// Merged over the four files.
    pub settings: Map<String, Value>,
}

impl Layers {
    pub fn read(machine: &Machine, project: &Path) -> Self {
        let mut layers = Self::default();
        let mut imported = HashSet::new();
        // It goes backwards, so that a file imported twice counts for the scope that needs approval.
        for &scope in Scope::ALL.iter().rev() {
            let path = scope_file(scope, machine, project);
            let Some((root, is_strict)) = layers.open(&path) else { continue };
            let mut entries = Vec::new();
            for kind in imports_in(&root) {
                let folder = if kind.name == VSCODE { project } else { &machine.home };
                for file in kind.files.iter().map(|file| folder.join(file)) {
                    if !imported.insert(file.clone()) {
                        continue;
                    }
                    let Some((other, _)) = layers.open(&file) else { continue };
                    entries.extend(listed_in(other, kind.keys, scope, &file, Some(kind.name)));
                    if kind.name == "codex" && scope.is_repository() {
                        layers.importing_codex.push(path.clone());
                    }
                }
            }
            for (key, value) in root["settings"].as_object().into_iter().flatten() {
                layers.settings.entry(key).or_insert_with(|| value.clone());
            }
            entries.extend(listed_in(root, &[SERVERS], scope, &path, None));
            layers.entries.splice(0..0, entries);
            if !is_strict {
                layers.not_strict.push(path);
            }
        }
        layers
    }

    /// The file's content, and whether that is strict JSON. `None` when it is missing, blank or unreadable.
    fn open(&mut self, path: &Path) -> Option<(Value, bool)> {
        match read_config(path) {
            Ok(config) => config,
            Err(fault) => {
                self.unreadable.push(fault.at(path));
                None
            }
        }
    }
}

fn read_config(path: &Path) -> Result<Option<(Value, bool)>, FileFault> {
    let file = Snapshot::read(path, None)?;
    let Some(text) = file.text().filter(|text| !text.trim_start().is_empty()) else { return Ok(None) };
    let is_toml = path.extension().is_some_and(|extension| extension == "toml");
    let document = match Document::parse(text, if is_toml { &Dialect::CODEX } else { &Dialect::ADAPTER }) {
        // JavaScript reads `1e999` and half a character, so such a value must not hide what the file runs.
        Err(FileFault::Syntax { .. }) if Object::parse(text).is_some() => return Ok(Some((lossy_value(text), true))),
        parsed => parsed?,
    };
    let is_strict = document.is_strict && !text.starts_with('\u{feff}');
    Ok(Some((document.into_root(), is_strict)))
}

fn imports_in(root: &Value) -> Vec<&'static ImportKind> {
    let declared = root["imports"].as_array().into_iter().flatten().filter_map(Value::as_str);
    declared.filter_map(|name| IMPORT_KINDS.iter().find(|kind| kind.name == name.trim())).collect()
}

/// The entries that are objects, under each of these keys.
fn listed_in(
    mut root: Value,
    keys: &[&str],
    scope: Scope,
    file: &Path,
    imported_from: Option<&'static str>,
) -> Vec<Listed> {
    let mut listed = Vec::new();
    for key in keys {
        let Value::Object(servers) = root[key].take() else { continue };
        for (name, entry) in servers.into_iter().filter(|(_, entry)| entry.is_object()) {
            listed.push(Listed { name, scope, file: file.to_owned(), imported_from, entry });
        }
    }
    listed
}
