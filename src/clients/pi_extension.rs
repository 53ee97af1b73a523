//! The extension that adds `/mcpdesk` to Pi.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::places::pi_folder;
use crate::machine::Machine;

const SOURCE: &str = include_str!("pi_extension.ts");

pub fn path(machine: &Machine) -> PathBuf {
    pi_folder(machine).join("extensions").join("mcpdesk.ts")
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
