//! Why an operation was refused. When one is, nothing has changed.

use std::fmt;
use std::path::PathBuf;

use tr::tr;

use super::At;
use crate::card::text::{fold_loosely, join};
use crate::card::{Client, Code, Field, Name, Problem, Scope, Who, Word};
use crate::clients::FileError;
use crate::gateway::ServeError;
use crate::progress::Cancelled;
use crate::roster::{DirectoryError, RosterError};
use crate::secrets::VaultError;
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
    #[error("{}", tr!("mcpdesk has not exported to {}. Check the scope or the path.", _0.display()))]
    NoSuchTarget(PathBuf),
    #[error("{}", tr!("These cards have a row for {}: {}. Remove those rows first; dropping an Exclude row grants access.", who.label(), join(cards, ", ")))]
    NamedOnCards { who: Who, cards: Vec<Code> },
    #[error("{}", tr!("Herkes is built in and always holds every user, so it cannot be changed."))]
    BuiltInGroup,
    #[error("{}\n{}", tr!("Someone else changed this card after you opened it. Open it again and repeat your change."), join(_0, "\n"))]
    ChangedMeanwhile(Vec<Difference>),
    #[error("{}", tr!("Someone else deleted this card after you opened it."))]
    DeletedMeanwhile,
    #[error("{}", tr!("The card {} is damaged, and gives nobody anything: {} Restore an earlier version, replace it, or remove it.", code, cause))]
    DamagedCard { code: Code, cause: String },
    #[error("{}", tr!("{} already has a server {} that mcpdesk did not write. Choose another code, or overwrite it with --replace.", path.display(), code))]
    NameTaken { code: String, path: PathBuf },
    #[error("{}", tr!("There is no server {} in the {} scope.", name, scope.word()))]
    NotInScope { name: String, scope: At },
    #[error("{}", tr!("{} is in more than one scope: {}. Say which with --scope; remove also takes --everywhere.", name, scopes.join(", ")))]
    InSeveralScopes { name: String, scopes: Vec<&'static str> },
    #[error("{}", tr!("{} is in these files: {}. To delete the card and take it out of all of them, add --everywhere.", name, join(files.iter().map(|file| file.display()), ", ")))]
    InOtherFiles { name: String, files: Vec<PathBuf> },
    #[error("{}", tr!("{} is imported from the config of {}. Edit {}, or drop that import.", name, kind, file.display()))]
    Imported { name: String, kind: &'static str, file: PathBuf },
    #[error("{}", tr!("{} does not come from this repository, so it needs no approval.", _0))]
    NeedsNoApproval(String),
    #[error("{}", tr!("{} has changed since it was shown. Look at it again.", _0))]
    ChangedSinceShown(String),
    #[error("{}{}", tr!("There is no preset {}.", name), did_you_mean(suggestion))]
    NoSuchPreset { name: String, suggestion: Option<String> },
    #[error("{}", tr!("A card cannot say what the entry {} now says, or the edit holds a secret or touches the lists of its user's rows. Change the card, or overwrite the edit.", _0))]
    CannotTake(String),
    #[error("{}", tr!("mcpdesk has made no write to {} that it could undo.", _0.display()))]
    NothingToUndo(PathBuf),
    #[error("{}", tr!("{} has changed since mcpdesk wrote it, and undoing would lose that change.", _0.display()))]
    ChangedSinceWrite(PathBuf),
    #[error("{}", tr!("Undoing would give more of {} than the cards now give. Change or restore the card instead.", _0))]
    UndoWouldWiden(String),
    #[error("{}", tr!("{} is not mcpdesk's extension, and was left as it is. Move it away and try again.", _0.display()))]
    ForeignExtension(PathBuf),
    #[error("{}", tr!("{} comes with the repository and is not approved, so it was not started. Look at it with get, then approve it.", _0))]
    NotApproved(String),
    #[error("{}", tr!("The entry {} holds something that a card cannot say, so it cannot be tested. Add it as a card.", _0))]
    CannotTest(String),
    #[error("{}", tr!("The card {} has no earlier version.", _0))]
    NoEarlierVersion(String),
    #[error("{}", tr!("The card has no version {}. History shows the numbers.", _0))]
    NoSuchVersion(i64),
    #[error("{}", tr!("{} has no file for the {} scope. Its personal file is global, and a project's is project.", client.word(), scope.word()))]
    NoSuchScope { client: Client, scope: Scope },
    #[error("{}", tr!("{} was exported for another assistant. Choose another file, or have mcpdesk forget this one first.", _0.display()))]
    OtherClientsFile(PathBuf),
    #[error("{}", tr!("There is no active user. Add or import users first."))]
    NoActiveUser,
    #[error("{}", tr!("{} is inactive. Make the user active first.", _0))]
    InactiveUser(Name),
    #[error("{}", tr!("There is no token {}. The list of tokens shows their numbers.", _0))]
    NoSuchToken(i64),
    #[error("{}", tr!("Write the gateway's address as https://HOST:PORT. Plain http:// is for this computer only."))]
    BadGateway,
    #[error("{}", tr!("The gateway did not start.\n{}", _0))]
    GatewayFailed(String),
    #[error("{}", tr!("{} exists, and a backup never replaces a file. Choose another name.", _0.display()))]
    BackupExists(PathBuf),

    #[error(transparent)]
    Serve(#[from] ServeError),
    #[error("{}", tr!("Only the entries of an assistant's own file can be adopted. Import this one without adopting."))]
    NotAdoptable,
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(transparent)]
    Roster(#[from] RosterError),
    #[error(transparent)]
    Directory(#[from] DirectoryError),
    #[error(transparent)]
    Keyring(#[from] VaultError),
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
    nearest(typed, known).filter(|(_, likeness)| *likeness > 0.8).map(|(name, _)| name.to_owned())
}

/// With how alike the two are, from 0 to 1.
pub(super) fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, f64)> {
    let typed = fold_loosely(typed);
    let scored = known.into_iter().map(|name| (name, strsim::jaro_winkler(&typed, &fold_loosely(name))));
    scored.max_by(|a, b| a.1.total_cmp(&b.1))
}
