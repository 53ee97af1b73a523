//! Everything that an assistant started in a project reads: the four scopes' files, and the files that they import.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::document::SERVERS;
use super::outline::{Excerpt, Outline};
use super::{Dialect, Document, FileError, FileFault, Snapshot, scope_file};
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
    pub file: Arc<Path>,
    pub imported_from: Option<&'static str>,
    /// A JSON object.
    pub entry: Excerpt,
}

impl Listed {
    fn all(
        outline: &mut Outline,
        keys: &[&str],
        scope: Scope,
        file: &Path,
        imported_from: Option<&'static str>,
    ) -> Vec<Self> {
        let file = Arc::<Path>::from(file);
        let listed = |(name, entry)| Self { name, scope, file: file.clone(), imported_from, entry };
        keys.iter().flat_map(|key| outline.take_servers(key)).map(listed).collect()
    }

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
            let own = layers.open(&path, &[], |mut file| {
                (Listed::all(&mut file, &[SERVERS], scope, &path, None), file.imports, file.settings)
            });
            let Some(((mut own, imports, settings), is_strict)) = own else { continue };
            let mut entries = Vec::new();
            let declared = imports.as_array().into_iter().flatten().filter_map(Value::as_str);
            for kind in declared.filter_map(|name| IMPORT_KINDS.iter().find(|kind| kind.name == name.trim())) {
                let folder = if kind.name == VSCODE { project } else { &machine.home };
                for file in kind.files.iter().map(|file| folder.join(file)).filter(|file| imported.insert(file.clone()))
                {
                    let read = |mut other: Outline| {
                        entries.extend(Listed::all(&mut other, kind.keys, scope, &file, Some(kind.name)))
                    };
                    if layers.open(&file, kind.keys, read).is_some() && kind.name == "codex" && scope.is_repository() {
                        layers.importing_codex.push(path.clone());
                    }
                }
            }
            own.splice(0..0, entries);
            own.append(&mut layers.entries);
            layers.entries = own;
            for (key, value) in settings.as_object().into_iter().flatten() {
                layers.settings.entry(key).or_insert_with(|| value.clone());
            }
            layers.not_strict.extend((!is_strict).then_some(path));
        }
        layers
    }

    /// What `read` makes of the file, and whether that is strict JSON. `None` when it is missing, blank or unreadable.
    fn open<T>(&mut self, path: &Path, keys: &[&str], read: impl FnOnce(Outline) -> T) -> Option<(T, bool)> {
        let opened = Snapshot::read(path, None).and_then(|file| {
            let Some(text) = file.into_text().filter(|text| !text.trim_start().is_empty()).map(Arc::new) else {
                return Ok(None);
            };
            if let Some(outline) = Outline::parse(&text, keys) {
                return Ok(Some((read(outline), true)));
            }
            let is_toml = path.extension().is_some_and(|extension| extension == "toml");
            let document = Document::parse(&text, if is_toml { &Dialect::CODEX } else { &Dialect::ADAPTER })?;
            let strict = Arc::new(document.root().to_string());
            Ok(Some((
                read(Outline::parse(&strict, keys).ok_or(FileFault::NotAConfig)?),
                document.is_strict && !text.starts_with('\u{feff}'),
            )))
        });
        opened.map_err(|fault| self.unreadable.push(fault.at(path))).ok().flatten()
    }
}
