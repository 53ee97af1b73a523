//! What a command prints and how it exits. All output passes here, where text loses its power over a terminal.

use std::fmt::Write as _;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;

use crate::card::text::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success = 0,
    /// Denied, unreachable or stale.
    Finding = 1,
    Refused = 2,
}

/// Pieces of text, each with the style that it has on a terminal.
#[derive(Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub fn with(mut self, style: Style, text: &str) -> Self {
        match self.0.last_mut() {
            Some((last, so_far)) if *last == style => so_far.push_str(text),
            _ => self.0.push((style, text.to_owned())),
        }
        self
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self(vec![(Style::new(), text)])
    }
}

fn render(lines: &[Line], coloured: bool) -> String {
    let mut text = String::new();
    for line in lines {
        for (style, piece) in &line.0 {
            let piece = printable(piece);
            if coloured { _ = write!(text, "{style}{piece}{style:#}") } else { text.push_str(&piece) }
        }
        text.push('\n');
    }
    text
}

pub struct Reply {
    out: Vec<Line>,
    errors: Vec<Line>,
    exit: Exit,
}

impl Reply {
    pub fn silent(exit: Exit) -> Self {
        Self { out: Vec::new(), errors: Vec::new(), exit }
    }

    pub fn lines(out: Vec<impl Into<Line>>) -> Self {
        Self { out: out.into_iter().map(Into::into).collect(), ..Self::silent(Exit::Success) }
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
        self.errors.extend(lines.into_iter().map(Line::from));
        self
    }

    /// Both streams, without colour.
    pub fn into_text(self) -> (String, Exit) {
        ((render(&self.out, false) + &render(&self.errors, false)).trim_end().to_owned(), self.exit)
    }

    pub fn print(self) -> ExitCode {
        let mut stdout = std::io::stdout();
        let written = match AutoStream::choice(&stdout) {
            ColorChoice::Never => stdout.write_all(render(&self.out, false).as_bytes()),
            choice => AutoStream::new(stdout, choice).write_all(render(&self.out, true).as_bytes()),
        };
        _ = std::io::stderr().write_all(render(&self.errors, false).as_bytes());
        match written {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => ExitCode::from(Exit::Refused as u8),
            _ => ExitCode::from(self.exit as u8),
        }
    }
}

pub fn table<const N: usize>(header: [String; N], rows: impl IntoIterator<Item = [String; N]>) -> Vec<Line> {
    columns(header, rows, |_, _| Style::new())
}

/// Columns padded to their widest cell, which stays on its line. `style` gets a row's and a column's index.
pub fn columns<const N: usize>(
    header: [String; N],
    rows: impl IntoIterator<Item = [String; N]>,
    style: impl Fn(usize, usize) -> Style,
) -> Vec<Line> {
    let one_line =
        |cell: String| if cell.contains(char::is_control) { printable(&cell).replace(['\n', '\t'], " ") } else { cell };
    let rows: Vec<_> = [header].into_iter().chain(rows).map(|row| row.map(one_line)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let spaces = " ".repeat(widths.iter().max().map_or(0, |widest| widest + 2));
    let line = |(at, row): (usize, &[String; N])| {
        let last = row.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
        row[..=last].iter().enumerate().fold(Line::default(), |line, (column, cell)| {
            let padding = if column == last { 0 } else { widths[column] + 2 - cell.chars().count() };
            line.with(at.checked_sub(1).map_or(Style::new().bold(), |row| style(row, column)), cell)
                .with(Style::new(), &spaces[..padding])
        })
    };
    rows.iter().enumerate().map(line).collect()
}
