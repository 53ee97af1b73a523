//! What a command prints and how it exits. All output passes here, where text loses its power over a terminal.

use std::io::{self, BufWriter, ErrorKind, Write};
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

    pub(super) fn push(&mut self, style: Style, printable: &str) {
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

fn render(lines: &[Line], coloured: bool, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    for Line { text, styled } in lines {
        let mut done = 0;
        for (style, range) in styled.iter().filter(|_| coloured) {
            write!(out, "{}{style}{}{style:#}", &text[done..range.start], &text[range.clone()])?;
            done = range.end;
        }
        writeln!(out, "{}", &text[done..])?;
    }
    out.flush()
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
        let lines: Vec<_> = self.out.into_iter().chain(self.errors).map(|line| line.text).collect();
        (lines.join("\n").trim_end().to_owned(), self.exit)
    }

    pub fn print(self) -> ExitCode {
        let stdout = io::stdout();
        let written = match AutoStream::choice(&stdout) {
            ColorChoice::Never => render(&self.out, false, stdout),
            choice => render(&self.out, true, AutoStream::new(stdout, choice)),
        };
        _ = render(&self.errors, false, io::stderr());
        match written {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => ExitCode::from(Exit::Refused as u8),
            _ => ExitCode::from(self.exit as u8),
        }
    }
}
