//! What the tests and the benchmarks share.

pub mod assistant;
pub mod gateway;
mod run;
mod sandbox;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

pub use run::Run;
pub use sandbox::*;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_mcpdesk");

pub fn test_server() -> String {
    let path =
        Path::new(PROGRAM).with_file_name("examples").join(format!("test-server{}", std::env::consts::EXE_SUFFIX));
    assert!(path.is_file(), "the test server is missing: run `cargo build --examples`, or all of `cargo test`");
    std::path::absolute(path).unwrap().to_str().unwrap().to_owned()
}

pub fn files_under(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
}

#[track_caller]
pub fn eventually(what: &str, mut is_true: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_true() {
        assert!(start.elapsed() < Duration::from_secs(30), "never happened: {what}");
        thread::sleep(Duration::from_millis(20));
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
