//! Why an operation was refused. When one is, nothing has changed.

use std::fmt;
use std::path::PathBuf;

use tr::tr;

use crate::card::text::{fold_loosely, join};
use crate::card::{Code, Field, Problem, Who};
use crate::clients::FileError;
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", join(_0, "\n"))]
    Invalid(Vec<Problem>),
    #[error("{}{}", tr!("There is no server {}.", code), did_you_mean(suggestion))]
    NoSuchCard { code: String, suggestion: Option<String> },
    #[error("{}", tr!("The card {} belongs to the project {}. Work in that folder, or name it with --project.", code, project.display()))]
    CardOfOtherProject { code: Code, project: PathBuf },
    #[error("{}{}", tr!("There is no {}.", who.label()), did_you_mean(suggestion))]
    NoSuchWho { who: Who, suggestion: Option<String> },
    #[error("{}", tr!("There is no folder {}. Check the path.", _0.display()))]
    NoSuchFolder(PathBuf),
    #[error("{}", tr!("mcpdesk does not keep {} up to date, so there is nothing to forget.", _0.display()))]
    NoSuchTarget(PathBuf),
    #[error("{}", tr!("These cards have a row for {}: {}. Remove those rows first; dropping an Exclude row grants access.", who.label(), join(cards, ", ")))]
    NamedOnCards { who: Who, cards: Vec<Code> },
    #[error("{}", tr!("Herkes is built in and always holds every user, so it cannot be changed."))]
    BuiltInGroup,
    #[error("{}\n{}", tr!("Someone else changed this card after you opened it. Open it again and repeat your change."), join(_0, "\n"))]
    ChangedMeanwhile(Vec<Difference>),
    #[error("{}", tr!("Someone else deleted this card after you opened it."))]
    DeletedMeanwhile,
    #[error("{}", tr!("{} already has a server {} that mcpdesk did not write. Choose another code, or overwrite it with --replace.", path.display(), code))]
    NameTaken { code: String, path: PathBuf },
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Invalid(vec![problem])
    }
}

/// A field whose saved value is not the one that was about to be saved.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub field: Field,
    pub saved: String,
    pub yours: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&tr!("{}: saved as \"{}\", yours is \"{}\"", self.field.label(), self.saved, self.yours))
    }
}

fn did_you_mean(suggestion: &Option<String>) -> String {
    format!(" {}", suggestion.as_ref().map_or_else(|| tr!("Check the spelling."), |name| tr!("Did you mean {}?", name)))
}

/// The known name that `typed` is most likely a slip for.
pub(super) fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let typed = fold_loosely(typed);
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&typed, &fold_loosely(name)), name));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name.to_owned())
}
