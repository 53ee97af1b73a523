//! What a command prints and how it exits. All output passes here, where text loses its power over a terminal.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use crate::card::text::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success = 0,
    /// Denied, unreachable or stale.
    Finding = 1,
    Refused = 2,
}

pub struct Reply {
    out: Vec<String>,
    errors: Vec<String>,
    exit: Exit,
}

impl Reply {
    pub fn silent(exit: Exit) -> Self {
        Self { out: Vec::new(), errors: Vec::new(), exit }
    }

    pub fn lines(out: Vec<String>) -> Self {
        Self { out, ..Self::silent(Exit::Success) }
    }

    pub fn json(value: &serde_json::Value) -> Self {
        Self::lines(vec![format!("{value:#}")])
    }

    pub fn exit(self, exit: Exit) -> Self {
        Self { exit: self.exit.max(exit), ..self }
    }

    pub fn finding_if(self, found: bool) -> Self {
        self.exit(if found { Exit::Finding } else { Exit::Success })
    }

    /// Adds lines for standard error.
    pub fn warn(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.errors.extend(lines);
        self
    }

    pub fn print(self) -> ExitCode {
        let text = |lines: &[String]| lines.iter().map(|line| format!("{}\n", printable(line))).collect::<String>();
        let written = std::io::stdout().write_all(text(&self.out).as_bytes());
        _ = std::io::stderr().write_all(text(&self.errors).as_bytes());
        match written {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => ExitCode::from(Exit::Refused as u8),
            _ => ExitCode::from(self.exit as u8),
        }
    }
}

/// Columns padded to their widest cell. A cell stays on its line.
pub fn table<const N: usize>(header: [String; N], rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    let one_line =
        |cell: String| if cell.contains(char::is_control) { printable(&cell).replace(['\n', '\t'], " ") } else { cell };
    let rows: Vec<_> = [header].into_iter().chain(rows).map(|row| row.map(one_line)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(widths) {
            line.push_str(cell);
            line.extend(std::iter::repeat_n(' ', width + 2 - cell.chars().count()));
        }
        line.truncate(line.trim_end().len());
        line
    };
    rows.iter().map(line).collect()
}
