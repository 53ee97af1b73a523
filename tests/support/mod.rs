//! A sealed home and project, and the program run inside them.

pub mod assistant;
pub mod gateway;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_mcpdesk");

pub fn test_server() -> String {
    let path =
        Path::new(PROGRAM).with_file_name("examples").join(format!("test-server{}", std::env::consts::EXE_SUFFIX));
    assert!(path.is_file(), "the test server is missing: run `cargo build --examples`, or all of `cargo test`");
    std::path::absolute(path).unwrap().to_str().unwrap().to_owned()
}

/// A `PATH` that has `sh`, which the tests name as a program that is installed.
fn programs() -> PathBuf {
    static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = std::path::absolute(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(folder.join("sh.cmd"), "").unwrap();
        folder
    });
    if cfg!(windows) { STAND_IN.clone() } else { "/usr/bin:/bin".into() }
}

#[track_caller]
pub fn eventually(what: &str, mut is_true: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_true() {
        assert!(start.elapsed() < Duration::from_secs(30), "never happened: {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        // A program that refuses at once has already closed its input.
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "{text:?} is not in {self:#?}");
        self
    }

    #[track_caller]
    pub fn hides(self, text: &str) -> Self {
        assert!(!self.out.contains(text) && !self.err.contains(text), "{text:?} is in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        ["home", "project"].iter().for_each(|name| fs::create_dir(root.join(name)).unwrap());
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
        all.extend((!cfg!(target_os = "linux")).then(|| ("MCPDESK_KEYRING", "off".into())));
        if cfg!(windows) {
            let own = [("USERPROFILE", "home"), ("APPDATA", "home/.config"), ("LOCALAPPDATA", "home/.local/share")];
            all.extend(own.map(|(name, folder)| (name, self.path(folder))));
            let inherited = ["SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP"].into_iter();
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

    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = BTreeMap::new();
        let mut unread = vec![self.root.clone()];
        while let Some(path) = unread.pop() {
            if path.is_dir() {
                unread.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.is_file() {
                files.insert(path.clone(), fs::read(path).unwrap());
            }
        }
        files
    }

    #[track_caller]
    pub fn assert_nowhere(&self, secret: &str) {
        for (path, bytes) in self.files() {
            assert!(memchr::memmem::find(&bytes, secret.as_bytes()).is_none(), "{secret} is in {}", path.display());
        }
    }
}

/// A line of `/proc/PID/status`, such as `VmHWM`.
#[allow(dead_code, reason = "only where memory is measured")]
pub fn kilobytes(process: u32, field: &str) -> u32 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status.lines().find(|line| line.starts_with(field)).unwrap().split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[allow(dead_code, reason = "only where real programs are run")]
pub fn rig_folder() -> PathBuf {
    let folder = std::env::var_os("RIG_DIR").map_or_else(|| std::env::temp_dir().join("mcpdesk-rig"), PathBuf::from);
    assert!(folder.join("tools/.installed").exists(), "the rig is not installed: run tests/rig/setup");
    folder
}
