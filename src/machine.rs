//! What mcpdesk knows about the computer that it runs on. Read once, so that tests can hand in another.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;

use crate::card::{Name, VariableName};
use crate::system::{self, System};

/// They move an assistant's file out of the home folder.
const FOLDER_VARIABLES: [&str; 8] = [
    "XDG_CONFIG_HOME",
    "PIAGENT_AGENT_DIR",
    "PI_CODING_AGENT_DIR",
    "GEMINI_CLI_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "APPDATA",
    "LOCALAPPDATA",
];

/// Where the proxy for a remote server is named. Programs differ on the case of these names.
pub const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"];

/// Claude Desktop passes no `PATHEXT`.
const USUAL_EXTENSIONS: &str = ".com;.exe;.bat;.cmd";

/// Environment variables, with names that ignore case on Windows.
#[derive(Clone, Default)]
pub struct Environment {
    pub system: System,
    variables: BTreeMap<String, String>,
}

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// Of two spellings of one name, the later counts.
    pub fn on<N: AsRef<str>, V: Into<String>>(system: System, variables: impl IntoIterator<Item = (N, V)>) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (system.variable_key(name.as_ref()), value.into()));
        Self { system, variables: variables.collect() }
    }

    /// The value, unless it is unset or blank. For an unset variable some assistants
    /// pass on an empty value, and others the reference itself.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.variables.get(&self.system.variable_key(name))?;
        let unexpanded = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) == Some(name);
        (!value.trim().is_empty() && !unexpanded).then_some(value)
    }

    /// With those of `names` that are unset here, and that the system has saved for this user. Claude Desktop passes on none.
    pub fn with_saved<'a>(mut self, names: impl Iterator<Item = &'a str>) -> Self {
        for name in names {
            if self.get(name).is_none()
                && let Some(value) = system::saved_variable(name)
            {
                self.variables.insert(self.system.variable_key(name), value);
            }
        }
        self
    }

    pub fn without(&self, names: &[VariableName]) -> Self {
        let mut rest = self.clone();
        for name in names {
            rest.variables.remove(&self.system.variable_key(name.as_str()));
        }
        rest
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn has_desktop(&self) -> bool {
        self.system != System::Unix || self.get("DISPLAY").or(self.get("WAYLAND_DISPLAY")).is_some()
    }

    /// Finds a program as a shell would, `npx.cmd` for `npx` on Windows too.
    pub fn find_program(&self, command: &str, folder: &Path) -> Option<PathBuf> {
        let found = |name: &str| which::which_in(name, self.get("PATH"), folder).ok();
        if self.system != System::Windows || self.get("PATHEXT").is_some() {
            return found(command);
        }
        let extensions = || USUAL_EXTENSIONS.split(';');
        if extensions().any(|extension| command.to_ascii_lowercase().ends_with(extension)) {
            return found(command);
        }
        let place = |program: &PathBuf| {
            self.get("PATH")
                .and_then(|path| std::env::split_paths(path).position(|listed| program.parent() == Some(&listed)))
        };
        extensions().filter_map(|extension| found(&format!("{command}{extension}"))).min_by_key(place)
    }
}

impl<N: AsRef<str>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        Self::on(System::CURRENT, variables)
    }
}

#[derive(Clone)]
pub struct Machine {
    pub environment: Environment,
    pub home: PathBuf,
    /// mcpdesk's own folder, for the database and backups.
    pub data: PathBuf,
    pub login: Name,
    /// This program's full path.
    pub program: PathBuf,
}

#[derive(Debug)]
pub enum MachineError {
    NoHome,
    NoLogin,
    NoProgram(std::io::Error),
}

impl Machine {
    pub fn detect() -> Result<Self, MachineError> {
        let (home, data) = etcetera::home_dir().ok().zip(data_folder()).ok_or(MachineError::NoHome)?;
        let environment = Environment::of_process();
        // A container's account may have no name of its own.
        let login = whoami::username().ok().or_else(|| environment.get("USER").map(str::to_owned));
        Ok(Self {
            environment,
            home,
            data,
            login: login.and_then(|login| Name::login(&login).ok()).ok_or(MachineError::NoLogin)?,
            program: std::env::current_exe().map_err(MachineError::NoProgram)?,
        })
    }

    /// The same computer with another home, in which every scope's file then lies.
    pub fn at_home(self, home: &Path) -> Self {
        let environment = self.environment.iter().filter(|(name, _)| !FOLDER_VARIABLES.contains(name)).collect();
        Self { environment, home: home.to_owned(), data: home.join("mcpdesk"), ..self }
    }

    /// Copies of assistants' files, which may hold other people's secrets.
    pub fn file_backups(&self) -> PathBuf {
        self.data.join("file-backups")
    }

    pub fn default_database(&self) -> PathBuf {
        self.data.join("mcpdesk.db")
    }
}

/// mcpdesk's own folder in this user's home.
pub fn data_folder() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    // Windows' data folder roams, and may be on a share, where SQLite is not safe. Its cache folder is the local one.
    let data = if System::CURRENT == System::Windows { folders.cache_dir() } else { folders.data_dir() };
    Some(data.join("mcpdesk"))
}

/// Creates a folder, and the missing ones above it, for its owner alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let highest_new = folder.ancestors().take_while(|part| !part.as_os_str().is_empty() && !part.exists()).last();
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true);
    // On Windows a folder gets the rights that the one above it has when it is made.
    if let Some(highest_new) = highest_new {
        builder.create(highest_new)?;
        system::restrict_to_owner(highest_new)?;
    }
    builder.create(folder)
}

/// Opens a file for writing. If that creates it, it is for its owner alone.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let is_new = !path.exists();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    let file = options.write(true).open(path)?;
    if is_new {
        system::restrict_to_owner(path)?;
    }
    Ok(file)
}

/// Says whether it has happened in time.
pub fn wait_for(timeout: Duration, mut has_happened: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !has_happened() {
        if start.elapsed() >= timeout {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

/// Opens a web page, in the program that `BROWSER` names or else in the system's.
pub fn browse(page: &url::Url, environment: &Environment) {
    _ = match environment.get("BROWSER") {
        Some(browser) => open::with_detached(page.as_str(), browser),
        None => open::that_detached(page.as_str()),
    };
}

#[cfg(test)]
mod tests {
    use super::{Environment, System};

    #[test]
    fn windows_finds_a_script_in_the_earliest_folder_without_pathext() {
        let root = tempfile::tempdir().unwrap();
        for file in ["node/npx", "node/npx.cmd", "later/npx.exe"].map(|file| root.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::copy(which::which(if cfg!(windows) { "cmd" } else { "sh" }).unwrap(), file).unwrap();
        }
        let path = std::env::join_paths(["node", "later"].map(|folder| root.path().join(folder))).unwrap();
        let environment = Environment::on(System::Windows, [("Path", path.to_str().unwrap())]);
        for command in ["npx", "npx.cmd"] {
            assert_eq!(environment.find_program(command, root.path()), Some(root.path().join("node").join("npx.cmd")));
        }
    }

    #[test]
    fn only_windows_ignores_the_case_of_a_variable() {
        let variables = [("Path", "first"), ("PATH", "second"), ("Erp_Key", "key")];
        let [windows, unix] = [System::Windows, System::Unix].map(|system| Environment::on(system, variables));
        assert_eq!(["Path", "ERP_KEY"].map(|name| windows.get(name)), [Some("second"), Some("key")]);
        assert_eq!(["Path", "ERP_KEY"].map(|name| unix.get(name)), [Some("first"), None]);
    }
}
