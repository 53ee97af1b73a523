//! Something that the doctor has found, and what it is about.

use std::fmt;
use std::path::PathBuf;

use crate::card::{CardId, Code, Scope, Word};

pub struct Finding<Trouble> {
    pub subject: FindingSubject,
    pub trouble: Trouble,
    /// Commands, of which any one mends it.
    pub remedies: Vec<String>,
}

impl<Trouble> Finding<Trouble> {
    pub fn new(subject: FindingSubject, trouble: Trouble) -> Self {
        Self { subject, trouble, remedies: Vec::new() }
    }

    pub fn with_remedy(mut self, command: String) -> Self {
        self.remedies.push(command);
        self
    }

    pub fn map<Other>(self, convert: impl FnOnce(Trouble) -> Other) -> Finding<Other> {
        Finding { subject: self.subject, trouble: convert(self.trouble), remedies: self.remedies }
    }
}

pub enum FindingSubject {
    Entry {
        name: String,
        scope: Scope,
    },
    Card(CardId, Code),
    /// An entry in a file that is known by its path.
    Exported {
        name: String,
        file: PathBuf,
    },
    Path(PathBuf),
    /// Never translated.
    Other(&'static str),
}

impl fmt::Display for FindingSubject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entry { name, scope } => write!(f, "{name} ({})", scope.word()),
            Self::Card(_, code) => code.fmt(f),
            Self::Exported { name, file } => write!(f, "{name} ({})", file.display()),
            Self::Path(path) => path.display().fmt(f),
            Self::Other(word) => f.write_str(word),
        }
    }
}
