//! What a command prints and how it exits. All output passes here, where text loses its power over a terminal.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{ErrorKind, Write};
use std::ops::Range;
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

/// Printable text, with the parts that have a style on a terminal.
#[derive(Default)]
pub struct Line {
    text: String,
    styled: Vec<(Style, Range<usize>)>,
}

impl Line {
    pub fn with(mut self, style: Style, text: &str) -> Self {
        self.push(style, &printable(text));
        self
    }

    fn push(&mut self, style: Style, printable: &str) {
        let start = self.text.len();
        self.text.push_str(printable);
        if !style.is_plain() {
            self.styled.push((style, start..self.text.len()));
        }
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self::default().with(Style::new(), &text)
    }
}

fn render(lines: &[Line], coloured: bool) -> String {
    let mut out = String::with_capacity(lines.iter().map(|line| line.text.len() + 1).sum());
    for Line { text, styled } in lines {
        let mut done = 0;
        for (style, range) in styled.iter().filter(|_| coloured) {
            _ = write!(out, "{}{style}{}{style:#}", &text[done..range.start], &text[range.clone()]);
            done = range.end;
        }
        out.extend([&text[done..], "\n"]);
    }
    out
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
    columns(header, rows.into_iter().map(|row| row.map(Cow::from)), |_, _| Style::new())
}

/// Columns padded to their widest cell, which stays on its line. `style` gets a row's and a column's index.
pub fn columns<'a, const N: usize>(
    header: [String; N],
    rows: impl IntoIterator<Item = [Cow<'a, str>; N]>,
    style: impl Fn(usize, usize) -> Style,
) -> Vec<Line> {
    let mut texts = String::new();
    let mut add = |cell: &str| {
        let start = texts.len();
        let width = if cell.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            texts.push_str(cell);
            cell.len()
        } else {
            texts.push_str(&printable(cell).replace(['\n', '\t'], " "));
            texts[start..].chars().count()
        };
        (width, start..texts.len())
    };
    let mut cells = Vec::new();
    for row in [header.map(Cow::from)].into_iter().chain(rows) {
        cells.extend(row.iter().map(|cell| add(cell)));
    }
    let widths: [usize; N] =
        std::array::from_fn(|column| cells.chunks(N).map(|row| row[column].0 + 2).max().unwrap_or(0));
    let blanks = " ".repeat(widths.iter().copied().max().unwrap_or(0));
    let mut table = Line { text: String::with_capacity(2 * texts.len()), styled: Vec::new() };
    for (at, row) in cells.chunks(N).enumerate() {
        let last = row.iter().rposition(|(width, _)| *width > 0).unwrap_or(0);
        table.text.push_str(if at > 0 { "\n" } else { "" });
        for (column, (width, cell)) in row[..=last].iter().enumerate() {
            table.push(at.checked_sub(1).map_or(Style::new().bold(), |row| style(row, column)), &texts[cell.clone()]);
            table.text.push_str(&blanks[..if column == last { 0 } else { widths[column] - width }]);
        }
    }
    vec![table]
}
