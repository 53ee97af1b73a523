//! What mcpdesk knows about the computer that it runs on. Read once, so that tests can hand in another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
use tr::tr;

use crate::card::Name;
use crate::system::System;

/// They move an assistant's file out of the home folder.
const FOLDER_VARIABLES: [&str; 6] =
    ["XDG_CONFIG_HOME", "PI_CODING_AGENT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "APPDATA", "LOCALAPPDATA"];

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

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn has_desktop(&self) -> bool {
        self.system != System::Unix || self.get("DISPLAY").or(self.get("WAYLAND_DISPLAY")).is_some()
    }

    /// Finds a program as a shell would, `npx.cmd` for `npx` on Windows too.
    pub fn find_program(&self, command: &str, folder: &Path) -> Option<PathBuf> {
        which::which_in(command, self.get("PATH"), folder).ok()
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

#[derive(Debug, thiserror::Error)]
pub enum MachineError {
    #[error("{}", tr!("Your home folder is not known. Set the HOME environment variable."))]
    NoHome,
    #[error("{}", tr!("Your login name is not known. Set the USER environment variable."))]
    NoLogin,
    #[error("{}", tr!("The path of this program is not known: {}", _0))]
    NoProgram(std::io::Error),
}

impl Machine {
    pub fn detect() -> Result<Self, MachineError> {
        let folders = etcetera::choose_base_strategy().map_err(|_| MachineError::NoHome)?;
        // Windows' data folder roams, and may be on a share, where SQLite is not safe. Its cache folder is the local one.
        let data = if System::CURRENT == System::Windows { folders.cache_dir() } else { folders.data_dir() };
        let environment = Environment::of_process();
        // A container's account may have no name of its own.
        let login = whoami::username().ok().or_else(|| environment.get("USER").map(str::to_owned));
        Ok(Self {
            environment,
            home: folders.home_dir().to_owned(),
            data: data.join("mcpdesk"),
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

/// Creates a folder, and the missing ones above it, for its owner alone.
pub fn create_private_folder(folder: &Path) -> std::io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Options for writing a file that, when created, is for its owner alone.
pub fn private_file() -> std::fs::OpenOptions {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// `None` when it has not happened in time.
pub fn wait_for<T>(patience: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < patience {
        match look() {
            None => std::thread::sleep(Duration::from_millis(20)),
            found => return found,
        }
    }
    None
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
    fn only_windows_ignores_the_case_of_a_variable() {
        let variables = [("Path", "first"), ("PATH", "second"), ("Erp_Key", "key")];
        let [windows, unix] = [System::Windows, System::Unix].map(|system| Environment::on(system, variables));
        assert_eq!(["Path", "ERP_KEY"].map(|name| windows.get(name)), [Some("second"), Some("key")]);
        assert_eq!(["Path", "ERP_KEY"].map(|name| unix.get(name)), [Some("first"), None]);
    }
}
