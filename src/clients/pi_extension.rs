//! The extension that adds `/mcpdesk` to Pi.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Snapshot;
use super::places::{pi_folder, plain_pi_file};
use crate::machine::Machine;

const SOURCE: &str = include_str!("pi_extension.ts");

pub fn path(machine: &Machine) -> PathBuf {
    path_in(&pi_folder(machine))
}

/// Where plain Pi has one of ours, and piagent reads another folder.
pub fn left_in_plain_pi(machine: &Machine) -> Option<PathBuf> {
    let path = path_in(plain_pi_file(machine)?.parent()?);
    Snapshot::read(&path, None).ok()?.text().is_some_and(is_ours).then_some(path)
}

fn path_in(folder: &Path) -> PathBuf {
    folder.join("extensions").join("mcpdesk.ts")
}

/// It calls this very program on this database.
pub fn source(machine: &Machine, database: &Path) -> String {
    let command = json!([machine.program.to_string_lossy(), "--db", database.to_string_lossy()]);
    SOURCE.replacen(r#"["mcpdesk"]"#, &command.to_string(), 1)
}

/// Someone's own extension of the same name is not overwritten.
pub fn is_ours(text: &str) -> bool {
    text.lines().next() == SOURCE.lines().next()
}
