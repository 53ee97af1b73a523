//! Finding the servers in a file or a pasted snippet, under whichever key its assistant keeps them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::dialect::Syntax;
use super::document::parse_value;
use super::{Dialect, FileFault, FileKind, opencode, switched};
use crate::card::text::pattern;
use crate::card::{Client, Scope};

const WRAPPERS: [&str; 10] = [
    "/mcpServers",
    "/servers",
    "/mcp_servers",
    "/mcp-servers",
    "/context_servers",
    "/mcp/servers",
    "/mcp.servers",
    "/amp.mcpServers",
    "/settings/mcp/servers",
    "/customizations/vscode/mcp/servers",
];
const SERVERS_OFF: [&str; 4] =
    ["/disabledMcpServers", "/disabledMcpjsonServers", "/mcp/excluded", "/excludeMCPServers"];
const SERVERS_ON: [&str; 2] = ["/mcp/allowed", "/allowMCPServers"];
/// Claude Code's, and Gemini CLI's in its two forms.
const TOOLS_OFF: [&str; 3] = ["/permissions/deny", "/excludeTools", "/tools/exclude"];

#[derive(Clone)]
pub struct Source {
    /// `None` for a snippet.
    pub path: Option<PathBuf>,
    /// Which assistant's file it is by its place.
    pub kind: Option<FileKind>,
    pub dialect: Option<&'static Dialect>,
    pub entries: Vec<SourceEntry>,
}

#[derive(Clone)]
pub struct SourceEntry {
    pub name: String,
    /// May hold secrets.
    pub entry: Value,
    /// The one project in which it is used.
    pub project: Option<PathBuf>,
    /// Whether it stands where mcpdesk would write it.
    pub is_in_own_key: bool,
}

fn is_entry(value: &Value) -> bool {
    let is_connection = |key: &&str| value[key].is_string() || (*key == "command" && value[key].is_array());
    ["command", "url", "httpUrl", "serverUrl"].iter().any(is_connection)
}

/// The code in a README's fence, with the braces that a fragment lacks.
fn unwrapped(text: &str) -> String {
    static FENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^\s*```[^\n]*\n(.*?)^\s*```"));
    let blocks = || FENCE.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()));
    let code = blocks().find(|block| block.trim_start().starts_with(['{', '"', '[', '/'])).unwrap_or(text);
    if code.trim_start().starts_with('"') { format!("{{{code}\n}}") } else { code.to_owned() }
}

/// For a file that was copied away from its place.
fn dialect_by_name(path: &Path) -> Option<&'static Dialect> {
    let name = path.file_name()?.to_str()?.to_ascii_lowercase();
    let signs = [
        ("gemini", &Dialect::GEMINI),
        (".claude.json", &Dialect::CLAUDE_CODE),
        ("desktop", &Dialect::CLAUDE_DESKTOP),
        ("cline", &Dialect::CLINE),
        ("opencode", &Dialect::OPENCODE),
    ];
    signs.into_iter().find(|(sign, _)| name.contains(sign)).map(|(_, dialect)| dialect)
}

/// The name of a format that assistants use and mcpdesk does not read, for a text that is not JSON or TOML.
fn other_format(text: &str, path: Option<&Path>) -> Option<&'static str> {
    static YAML: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(?:mcpServers|mcp_servers|mcp|extensions|servers):\s*(?:#.*)?$"));
    let extension = path.and_then(Path::extension).map(|extension| extension.to_string_lossy().to_ascii_lowercase());
    match extension.as_deref() {
        Some("yaml" | "yml") => Some("YAML"),
        Some("mcpb" | "dxt") => Some("MCPB"),
        _ if text.starts_with("PK\u{3}\u{4}") => Some("ZIP"),
        _ if text.trim_start().starts_with('<') => Some("XML"),
        _ => YAML.is_match(text).then_some("YAML"),
    }
}

impl Source {
    /// `place` is the file's kind and project, where its path tells them. `client` overrides what is guessed.
    pub fn parse(
        text: &str,
        path: Option<&Path>,
        place: Option<(FileKind, Option<&Path>)>,
        client: Option<Client>,
    ) -> Result<Self, FileFault> {
        static TABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*\[mcp_servers[.\]]"));
        let named = |fault| other_format(text, path).map_or(fault, |name| FileFault::OtherFormat(name.to_owned()));
        if text.contains(['\0', '\u{fffd}']) {
            return Err(named(FileFault::NotUtf8));
        }
        let (kind, project) = place.unzip();
        let text = unwrapped(text);
        let is_toml =
            path.and_then(Path::extension).is_some_and(|extension| extension == "toml") || TABLE.is_match(&text);
        let (root, _) =
            parse_value(&text, if is_toml { Syntax::Toml } else { Syntax::JsonWithComments }).map_err(named)?;
        if !root.is_object() && !root.is_null() {
            return Err(FileFault::NotAConfig);
        }
        let chosen = client.and_then(|client| {
            FileKind::new(client, if client == Client::Piagent { Scope::PiGlobal } else { Scope::Global })
        });
        let dialect = match chosen.or(kind) {
            Some(kind) => Some(kind.dialect()),
            None if is_toml => Some(&Dialect::CODEX),
            None if opencode::is_config(&root) => Some(&Dialect::OPENCODE),
            None => path.and_then(dialect_by_name),
        };
        let mut entries = servers_in(&root, project.flatten());
        let own = kind.map_or(&Value::Null, |kind| &root[kind.dialect().servers]);
        for found in &mut entries {
            found.is_in_own_key = own.get(&found.name).is_some();
        }
        // Claude Code keeps each project's own servers in its personal file.
        for (folder, settings) in root["projects"].as_object().into_iter().flatten() {
            entries.extend(servers_in(settings, Some(folder.as_ref())));
        }
        if entries.is_empty() {
            let loose = if is_entry(&root) {
                vec![(name_for(&root), root.clone())]
            } else {
                members(root.get("mcp").unwrap_or(&root))
            };
            let loose = loose.into_iter().filter(|(_, entry)| is_entry(entry));
            entries.extend(loose.map(|(name, entry)| SourceEntry {
                name,
                entry,
                project: project.flatten().map(Path::to_owned),
                is_in_own_key: false,
            }));
        }
        // Also when a name has passed it off as another assistant's.
        if dialect == Some(&Dialect::OPENCODE) || opencode::is_config(&root) {
            for found in &mut entries {
                opencode::apply_settings(&root, &found.name, &mut found.entry);
            }
        }
        Ok(Self { path: path.map(Path::to_owned), kind, dialect, entries })
    }
}

/// The names and entries in an object, or in a list whose items have a `name`.
fn members(servers: &Value) -> Vec<(String, Value)> {
    let mut members: Vec<(String, Value)> = match servers {
        Value::Object(entries) => entries.clone().into_iter().collect(),
        Value::Array(entries) => {
            entries.iter().filter(|entry| entry.is_object()).map(|entry| (name_for(entry), entry.clone())).collect()
        }
        _ => Vec::new(),
    };
    for (name, entry) in &mut members {
        if let Value::Object(keys) = entry {
            keys.retain(|key, own| key != "name" || own != name);
        }
    }
    members
}

/// For an entry that stands alone: its own name, its host, or the package that it runs.
fn name_for(entry: &Value) -> String {
    let host = entry["url"].as_str().and_then(|url| Some(url::Url::parse(url).ok()?.host_str()?.to_owned()));
    let words = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let package = words
        .take(3)
        .find(|word| word.contains("mcp") || word.contains("server"))
        .and_then(|word| word.rsplit(['/', '\\']).next()?.split('@').next());
    entry["name"].as_str().or(host.as_deref()).or(package).unwrap_or("server").to_owned()
}

/// Each entry also gets what the file says of it elsewhere.
fn servers_in(settings: &Value, project: Option<&Path>) -> Vec<SourceEntry> {
    let lists = |pointers: &'static [&str]| pointers.iter().filter_map(|pointer| settings.pointer(pointer)?.as_array());
    let found = |(name, mut entry): (String, Value)| {
        let is_named = |list: &Vec<Value>| list.iter().any(|own| *own == name);
        if entry.is_object() && (lists(&SERVERS_OFF).any(is_named) || !lists(&SERVERS_ON).all(is_named)) {
            entry = switched(&entry, false);
        }
        let denied: Vec<_> =
            lists(&TOOLS_OFF).flatten().filter_map(|rule| denied_tool(rule.as_str()?, &name)).collect();
        if let Some(keys) = entry.as_object_mut().filter(|_| !denied.is_empty())
            && let Value::Array(own) = keys.entry("disallowedTools").or_insert_with(|| Value::Array(Vec::new()))
        {
            own.extend(denied.into_iter().map(Value::from));
        }
        if let Some((keys, asks)) =
            entry.as_object_mut().zip(settings["settings"].get("approveTools").filter(|asks| **asks != false))
        {
            keys.entry("approveTools").or_insert_with(|| asks.clone());
        }
        SourceEntry { name, entry, project: project.map(Path::to_owned), is_in_own_key: false }
    };
    WRAPPERS.iter().filter_map(|pointer| settings.pointer(pointer)).flat_map(members).map(found).collect()
}

/// The tool of this server that a rule for the whole file takes away. A bare name is of any server's tool.
fn denied_tool<'a>(rule: &'a str, server: &str) -> Option<&'a str> {
    let qualified = rule.strip_prefix("mcp__").unwrap_or(rule);
    match qualified.split_once("__") {
        Some((owner, tool)) => (owner == server || owner == "*").then_some(tool),
        None if rule.starts_with("mcp__") => (qualified == server || qualified == "*").then_some("*"),
        // An assistant's own tools are written as in `Bash(rm:*)` and `WebFetch`.
        None => (!rule.contains('(') && !rule.starts_with(char::is_uppercase)).then_some(rule),
    }
}
