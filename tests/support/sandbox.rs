//! A sealed home and project, and the program run inside them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{PROGRAM, Run, files_under};

pub const DATABASE: &str = "home/.local/share/mcpdesk/mcpdesk.db";
pub const PROJECT: &str = "project/.mcp.json";
pub const GLOBAL: &str = "home/.config/mcp/mcp.json";
pub const FILES: [(&str, &str); 4] = [
    ("global", GLOBAL),
    ("pi-global", "home/.pi/agent/mcp.json"),
    ("project", PROJECT),
    ("pi-project", "project/.pi/mcp.json"),
];

/// A `PATH` that has `sh`, which the tests name as a program that is installed.
fn programs() -> PathBuf {
    static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = std::path::absolute(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(folder.join("sh.cmd"), "").unwrap();
        folder
    });
    if cfg!(windows) { STAND_IN.clone() } else { "/usr/bin:/bin".into() }
}

/// Each server as `name scope state`.
pub fn summaries(servers: &Value) -> Vec<String> {
    let summary = |server: &Value| ["name", "scope", "state"].map(|key| server[key].as_str().unwrap()).join(" ");
    servers.as_array().unwrap().iter().map(summary).collect()
}

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub variables: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        for name in &["home", "project"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        Self { _folder: folder, root, variables: Vec::new() }
    }

    /// Muhasebe with ayse and mehmet, and zeynep in no group.
    pub fn with_company() -> Self {
        let sandbox = Self::new();
        for line in [
            "group add Muhasebe",
            "user add ayse --group Muhasebe",
            "user add mehmet --group Muhasebe",
            "user add zeynep",
        ] {
            sandbox.ok(line);
        }
        sandbox
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<Path>) {
        self.variables.push((name.to_owned(), value.as_ref().to_str().unwrap().to_owned()));
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative).components().collect()
    }

    /// Nothing of the real home, and no keyring unless the test sets one.
    pub fn environment(&self) -> Vec<(String, String)> {
        let mut all = vec![
            ("HOME", self.path("home")),
            ("PATH", programs()),
            ("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nonexistent".into()),
        ];
        // Only on Linux can the keyring be put out of reach.
        if !cfg!(target_os = "linux") {
            all.push(("MCPDESK_KEYRING", "off".into()));
        }
        if cfg!(windows) {
            let own = [("USERPROFILE", "home"), ("APPDATA", "home/.config"), ("LOCALAPPDATA", "home/.local/share")];
            all.extend(own.map(|(name, folder)| (name, self.path(folder))));
            let inherited = ["SYSTEMROOT", "COMSPEC", "TEMP"].into_iter();
            all.extend(inherited.filter_map(|name| Some((name, std::env::var_os(name)?.into()))));
        }
        let all = all.into_iter().map(|(name, value)| (name.to_owned(), value.to_str().unwrap().to_owned()));
        all.chain(self.variables.iter().cloned()).collect()
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.environment()).current_dir(self.path("project"));
        command
    }

    /// `line` is split as Argümanlar is.
    pub fn mcpdesk(&self, line: &str) -> Command {
        let mut command = self.command(PROGRAM);
        command.args(mcpdesk::card::arguments::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.mcpdesk(line), "")
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        self.run(line).exits(0)
    }

    /// Also holds that no file changed.
    #[track_caller]
    pub fn refused(&self, line: &str) -> Run {
        self.ok("config");
        let before = self.files();
        let run = self.run(line).exits(2);
        assert!(before == self.files(), "a refused command changed a file: {line}");
        run
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_default()
    }

    #[track_caller]
    pub fn servers(&self, relative: &str) -> Value {
        serde_json::from_str::<Value>(&self.read(relative)).unwrap()["mcpServers"].clone()
    }

    #[track_caller]
    pub fn names(&self, relative: &str) -> Vec<String> {
        self.servers(relative).as_object().unwrap().keys().cloned().collect()
    }

    pub fn edit_by_hand(&self, file: &str, edit: impl FnOnce(&mut Value)) {
        let mut servers = self.servers(file);
        edit(&mut servers);
        self.write(file, json!({ "mcpServers": servers }).to_string());
    }

    pub fn states(&self) -> Vec<String> {
        summaries(&self.run("list --json").json()["servers"])
    }

    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        files_under(&self.root).map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    #[track_caller]
    pub fn assert_nowhere(&self, secret: &str) {
        for (path, bytes) in self.files() {
            assert!(memchr::memmem::find(&bytes, secret.as_bytes()).is_none(), "{secret} is in {}", path.display());
        }
    }
}
