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
        let start = self.text.len();
        self.text.push_str(&printable(text));
        self.styled.extend((!style.is_plain()).then_some((style, start..self.text.len())));
        self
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
    let measured = |cell: Cow<'a, str>| {
        let cell = if cell.bytes().any(|byte| byte.is_ascii_control()) {
            printable(&cell).replace(['\n', '\t'], " ").into()
        } else {
            cell
        };
        (if cell.is_ascii() { cell.len() } else { cell.chars().count() }, cell)
    };
    let rows: Vec<_> = [header.map(Cow::from)].into_iter().chain(rows).map(|row| row.map(measured)).collect();
    let widths: [usize; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].0 + 2).max().unwrap_or(0));
    let mut table = Line::default();
    for (at, row) in rows.iter().enumerate() {
        let last = row.iter().rposition(|(width, _)| *width > 0).unwrap_or(0);
        table.text.extend((at > 0).then_some('\n'));
        for (column, (width, cell)) in row[..=last].iter().enumerate() {
            table = table.with(at.checked_sub(1).map_or(Style::new().bold(), |row| style(row, column)), cell);
            table.text.extend(std::iter::repeat_n(' ', if column == last { 0 } else { widths[column] - width }));
        }
    }
    vec![table]
}
