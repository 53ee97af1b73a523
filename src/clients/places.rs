//! Where each assistant keeps its files.

use std::path::{Path, PathBuf};

use super::Dialect;
use crate::card::{Client, Scope, Word};
use crate::machine::Machine;
use crate::store::Target;
use crate::system::System;

/// One of an assistant's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct FileKind {
    pub client: Client,
    pub scope: Scope,
}

fn folder(machine: &Machine, variable: &str, default: PathBuf) -> PathBuf {
    let Some(written) = machine.environment.get(variable).map(|folder| Path::new(folder.trim())) else {
        return default;
    };
    // Pi expands it, where no shell has.
    let in_home = written.strip_prefix("~").map(|rest| machine.home.join(rest));
    in_home.or_else(|_| std::path::absolute(written)).unwrap_or(default)
}

/// Plain Pi's, which was also piagent's before 1.46.
fn plain_pi_folder(machine: &Machine) -> PathBuf {
    machine.home.join(".pi").join("agent")
}

/// The folder of the installed piagent or, with none that has a home of its own, of plain Pi.
pub fn pi_folder(machine: &Machine) -> PathBuf {
    let (plain, own) = (plain_pi_folder(machine), machine.home.join(".piagent").join("agent"));
    let for_any_pi = folder(machine, "PI_CODING_AGENT_DIR", plain.clone());
    folder(machine, "PIAGENT_AGENT_DIR", if for_any_pi == plain && own.is_dir() { own } else { for_any_pi })
}

/// The `pi-global` file that plain Pi reads, where piagent reads another.
pub fn plain_pi_file(machine: &Machine) -> Option<PathBuf> {
    let plain = folder(machine, "PI_CODING_AGENT_DIR", plain_pi_folder(machine));
    (plain != pi_folder(machine)).then(|| plain.join("mcp.json"))
}

fn config_folder(machine: &Machine) -> PathBuf {
    folder(machine, "XDG_CONFIG_HOME", machine.home.join(".config"))
}

/// Where desktop applications keep their settings.
fn application_folder(machine: &Machine) -> PathBuf {
    match machine.environment.system {
        System::Windows => folder(machine, "APPDATA", machine.home.join("AppData").join("Roaming")),
        System::MacOs => machine.home.join("Library").join("Application Support"),
        System::Unix => config_folder(machine),
    }
}

/// Installed from the Microsoft Store, Claude Desktop reads its package's own copy of the folder.
fn claude_desktop_folder(machine: &Machine) -> PathBuf {
    let local = machine.environment.get("LOCALAPPDATA").map(Path::new);
    let packaged = local.map(|local| local.join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"));
    packaged.filter(|folder| folder.is_dir()).unwrap_or_else(|| application_folder(machine).join("Claude"))
}

pub fn scope_file(scope: Scope, machine: &Machine, project: &Path) -> PathBuf {
    FileKind::from(scope).file(machine, project)
}

impl From<Scope> for FileKind {
    fn from(scope: Scope) -> Self {
        Self { client: Client::Piagent, scope }
    }
}

impl FileKind {
    /// `None` when the assistant has no such file.
    pub fn new(client: Client, scope: Scope) -> Option<Self> {
        match (client, scope) {
            // The one file that both read.
            (Client::Piagent, _) | (Client::ClaudeCode, Scope::Project) => Some(scope.into()),
            (_, Scope::PiGlobal | Scope::PiProject) | (Client::ClaudeDesktop, Scope::Project) => None,
            _ => Some(Self { client, scope }),
        }
    }

    pub fn of_target(target: &Target) -> Self {
        Self { client: target.client, scope: target.scope }
    }

    /// The project's file, where the assistant has one.
    pub fn usual_scope(client: Client) -> Scope {
        Self::new(client, Scope::Project).map_or(Scope::Global, |kind| kind.scope)
    }

    /// Each file once: piagent's first, and an assistant's personal file before its project's.
    pub fn all() -> impl Iterator<Item = Self> {
        let pairs = Client::ALL.iter().flat_map(|client| Scope::ALL.iter().map(|scope| (*client, *scope)));
        pairs.filter_map(|(client, scope)| Self::new(client, scope).filter(|kind| kind.client == client))
    }

    pub fn file(self, machine: &Machine, project: &Path) -> PathBuf {
        let (home, is_personal) = (&machine.home, !self.scope.is_repository());
        let base = if is_personal { home } else { project };
        match (self.client, self.scope) {
            (Client::Piagent, Scope::Global) => config_folder(machine).join("mcp").join("mcp.json"),
            (Client::Piagent, Scope::PiGlobal) => pi_folder(machine).join("mcp.json"),
            (Client::Piagent, Scope::Project) => project.join(".mcp.json"),
            (Client::Piagent, Scope::PiProject) => project.join(".pi").join("mcp.json"),
            (Client::ClaudeCode, _) => folder(machine, "CLAUDE_CONFIG_DIR", home.clone()).join(".claude.json"),
            (Client::ClaudeDesktop, _) => claude_desktop_folder(machine).join("claude_desktop_config.json"),
            (Client::Cursor, _) => base.join(".cursor").join("mcp.json"),
            (Client::VsCode, _) if is_personal => {
                application_folder(machine).join("Code").join("User").join("mcp.json")
            }
            (Client::VsCode, _) => project.join(".vscode").join("mcp.json"),
            (Client::Codex, _) if is_personal => folder(machine, "CODEX_HOME", home.join(".codex")).join("config.toml"),
            (Client::Codex, _) => project.join(".codex").join("config.toml"),
            (Client::Gemini, _) if is_personal => {
                folder(machine, "GEMINI_CLI_HOME", home.clone()).join(".gemini").join("settings.json")
            }
            (Client::Gemini, _) => base.join(".gemini").join("settings.json"),
        }
    }

    /// The file that `path` is by its place, with the project that it lies in if it is a project's.
    pub fn of_path<'a>(path: &'a Path, machine: &Machine) -> Option<(Self, Option<&'a Path>)> {
        if let Some(kind) = Self::all().find(|kind| !kind.scope.is_repository() && kind.file(machine, path) == path) {
            return Some((kind, None));
        }
        if plain_pi_file(machine).is_some_and(|plain| plain == path) {
            return Some((Scope::PiGlobal.into(), None));
        }
        // A project's file lies in its folder, or one below.
        for project in path.ancestors().skip(1).take(2) {
            if let Some(kind) =
                Self::all().find(|kind| kind.scope.is_repository() && kind.file(machine, project) == path)
            {
                return Some((kind, Some(project)));
            }
        }
        None
    }

    pub fn dialect(self) -> &'static Dialect {
        match (self.client, self.scope) {
            (Client::Piagent, Scope::Global) => &Dialect::ADAPTER,
            (Client::Piagent, Scope::PiGlobal | Scope::PiProject) => &Dialect::PI,
            (Client::Piagent, Scope::Project) => &Dialect::SHARED,
            (Client::ClaudeCode, _) => &Dialect::CLAUDE_CODE,
            (Client::ClaudeDesktop, _) => &Dialect::CLAUDE_DESKTOP,
            (Client::Cursor, _) => &Dialect::CURSOR,
            (Client::VsCode, _) => &Dialect::VS_CODE,
            (Client::Codex, _) => &Dialect::CODEX,
            (Client::Gemini, _) => &Dialect::GEMINI,
        }
    }

    /// The name that commands take, which is never translated.
    pub fn label(self) -> String {
        match self.client {
            Client::Piagent => self.scope.word().to_owned(),
            client => format!("{}, {}", client.word(), self.scope.word()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::card::Name;
    use crate::machine::Environment;

    #[test]
    fn desktop_applications_have_their_own_folder_on_each_system() {
        let (home, roaming) = (std::path::absolute("home").unwrap(), std::path::absolute("roaming").unwrap());
        for (system, folder) in [
            (System::Windows, roaming.clone()),
            (System::MacOs, home.join("Library/Application Support")),
            (System::Unix, home.join(".config")),
        ] {
            let environment = Environment::on(system, [("AppData", roaming.to_str().unwrap())]);
            let (data, program) = Default::default();
            let machine = Machine { environment, home: home.clone(), data, login: Name::nobody(), program };
            let file = |client| FileKind { client, scope: Scope::Global }.file(&machine, &home);
            assert_eq!(file(Client::ClaudeDesktop), folder.join("Claude/claude_desktop_config.json"));
            assert_eq!(file(Client::VsCode), folder.join("Code/User/mcp.json"));
            assert_eq!(file(Client::Piagent), home.join(".config/mcp/mcp.json"));
        }
    }
}
