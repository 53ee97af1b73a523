//! Everything that an assistant started in a project reads: the four scopes' files, and the files that they import.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::document::SERVERS;
use super::{Document, FileError, FileFault, Snapshot, scope_file};
use crate::card::{Scope, Word};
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
        // Backwards, so that a file imported twice counts for the scope that needs approval.
        for scope in Scope::ALL.iter().rev().copied() {
            let path = scope_file(scope, machine, project);
            let Some(mut document) = layers.open(&path) else { continue };
            let mut entries = Vec::new();
            let declared =
                document.get("imports").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
            for kind in declared.filter_map(|name| IMPORT_KINDS.iter().find(|kind| kind.name == name.trim())) {
                let folder = if kind.name == VSCODE { project } else { &machine.home };
                for file in kind.files.iter().map(|file| folder.join(file)).filter(|file| imported.insert(file.clone()))
                {
                    let Some(mut other) = layers.open(&file) else { continue };
                    layers
                        .importing_codex
                        .extend((kind.name == "codex" && scope.is_repository()).then(|| path.clone()));
                    entries.extend(
                        kind.keys.iter().flat_map(|key| listed(other.take_entries(key), scope, &file, Some(kind.name))),
                    );
                }
            }
            entries.extend(listed(document.take_entries(SERVERS), scope, &path, None));
            layers.entries.splice(0..0, entries);
            for (key, value) in document.take_entries("settings") {
                layers.settings.entry(key).or_insert(value);
            }
            layers.not_strict.extend((!document.is_strict).then_some(path));
        }
        layers
    }

    fn open(&mut self, path: &Path) -> Option<Document> {
        let parse = |text: &str| {
            if path.extension().is_some_and(|extension| extension == "toml") {
                return Document::parse(
                    &toml_edit::de::from_str::<Value>(text).map_err(|_| FileFault::NotToml)?.to_string(),
                );
            }
            Document::parse(text)
        };
        let document = Snapshot::read(path, None)
            .and_then(|file| file.text().filter(|text| !text.trim().is_empty()).map(parse).transpose());
        document.map_err(|fault| self.unreadable.push(fault.at(path))).ok().flatten()
    }
}

fn listed(
    entries: Map<String, Value>,
    scope: Scope,
    file: &Path,
    imported_from: Option<&'static str>,
) -> impl Iterator<Item = Listed> + use<> {
    let file = file.to_owned();
    entries.into_iter().filter(|(_, entry)| entry.is_object()).map(move |(name, entry)| Listed {
        name,
        scope,
        file: file.clone(),
        imported_from,
        entry,
    })
}
