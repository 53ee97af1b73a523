//! Refusals and findings about this computer.

use std::path::PathBuf;

use super::access::review_lines;
use super::catalog::say;
use super::company::did_you_mean;
use super::text::{first_of, list};
use crate::card::presets::PresetServer;
use crate::card::{Scope, Word};
use crate::desk;
use crate::desk::Outcome;
use crate::desk::backups::RestoredBackup;
use crate::desk::doctor::{Gap, Trouble};
use crate::desk::finding::Finding;
use crate::desk::presets::PresetReport;
use crate::desk::servers::Removal;
use crate::i18n::{Language, Localize};

impl Localize for desk::Error {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Company(error) => error.localize(language),
            Self::NoSuchTarget(path) => {
                say!(language, "mcpdesk has not exported to {}. Check the scope or the path.", path)
            }
            Self::NameTaken { code, path } => say!(
                language,
                "{} already has a server {} that mcpdesk did not write. Choose another code, or overwrite it with --replace.",
                path,
                code
            ),
            Self::NotInScope { name, scope } => {
                say!(language, "There is no server {} in the {} scope.", name, scope.word())
            }
            Self::InSeveralScopes { name, scopes } => say!(
                language,
                "{} is in more than one scope: {}. Say which with --scope; remove also takes --everywhere.",
                name,
                scopes.join(", ")
            ),
            Self::InOtherFiles { name, files } => say!(
                language,
                "{} is in these files: {}. To delete the card and take it out of all of them, add --everywhere.",
                name,
                list(files, ", ", language)
            ),
            Self::Imported { name, kind, file } => {
                say!(language, "{} is imported from the config of {}. Edit {}, or drop that import.", name, kind, file)
            }
            Self::NeedsNoApproval(name) => {
                say!(language, "{} does not come from this repository, so it needs no approval.", name)
            }
            Self::ChangedSinceShown(name) => {
                say!(language, "{} has changed since it was shown. Look at it again.", name)
            }
            Self::NoSuchPreset { name, suggestion } => format!(
                "{}{}",
                say!(language, "There is no preset {}.", name),
                did_you_mean(suggestion.as_deref(), language)
            ),
            Self::CannotTake(name) => say!(
                language,
                "A card cannot say what the entry {} now says, or the edit holds a secret or touches the lists of its user's rows. Change the card, or overwrite the edit.",
                name
            ),
            Self::NothingToUndo(path) => say!(language, "mcpdesk has made no write to {} that it could undo.", path),
            Self::ChangedSinceWrite(path) => {
                say!(language, "{} has changed since mcpdesk wrote it, and undoing would lose that change.", path)
            }
            Self::UndoWouldWiden(name) => say!(
                language,
                "Undoing would give more of {} than the cards now give. Change or restore the card instead.",
                name
            ),
            Self::ForeignExtension(path) => say!(
                language,
                "{} is not mcpdesk's extension, and was left as it is. Move it away and try again.",
                path
            ),
            Self::NotApproved(name) => say!(
                language,
                "{} comes with the repository and is not approved, so it was not started. Look at it with get, then approve it.",
                name
            ),
            Self::CannotTest(name) => say!(
                language,
                "The entry {} holds something that a card cannot say, so it cannot be tested. Add it as a card.",
                name
            ),
            Self::NoSuchScope { client, scope } => say!(
                language,
                "{} has no file for the {} scope. Its personal file is global, and a project's is project.",
                client.word(),
                scope.word()
            ),
            Self::OtherClientsFile(path) => say!(
                language,
                "{} was exported for another assistant. Choose another file, or have mcpdesk forget this one first.",
                path
            ),
            Self::BadGateway => say!(
                language,
                "Write the gateway's address as https://HOST:PORT. Plain http:// is for this computer only."
            ),
            Self::GatewayFailed(output) => say!(language, "The gateway did not start.\n{}", output),
            Self::BackupExists(path) => {
                say!(language, "{} exists, and a backup never replaces a file. Choose another name.", path)
            }
            Self::Gateway(error) => error.localize(language),
            Self::NotAdoptable => say!(
                language,
                "Only the entries of an assistant's own file can be adopted. Import this one without adopting."
            ),
            Self::File(error) => error.localize(language),
        }
    }
}

impl Localize for RestoredBackup {
    fn localize(&self, language: Language) -> String {
        const MOST_CHANGES: usize = 200;
        const MOST_FILES: usize = 5;
        let mut lines = vec![say!(language, "Cards in the backup: {}. Users: {}.", self.cards, self.users)];
        if let Some(time) = self.last_change {
            lines.push(say!(language, "Its last change was made at {}.", time));
        }
        if self.returning_tokens > 0 {
            lines.push(say!(
                language,
                "Tokens that become valid, even if they were revoked after the backup: {}.",
                self.returning_tokens
            ));
        }
        if !self.keys_to_retype.is_empty() {
            lines.push(say!(
                language,
                "Type the keys of these cards again; this keyring lacks them: {}",
                list(&self.keys_to_retype, ", ", language)
            ));
        }
        if !self.unset_variables.is_empty() {
            lines.push(say!(
                language,
                "These variables are not set here: {}",
                list(&self.unset_variables, ", ", language)
            ));
        }
        lines.extend(first_of(&self.changes, MOST_CHANGES, language));
        let forgotten = |file: &PathBuf| {
            say!(language, "Not on this computer, so it follows no change until you export it again: {}", file)
        };
        lines.extend(first_of(self.forgotten_files.iter().map(forgotten), MOST_FILES, language));
        lines.join("\n")
    }
}

/// The access that comes back stands first.
pub fn review_of_restore(outcome: &Outcome<RestoredBackup>, language: Language) -> String {
    let mut lines = review_lines(&outcome.effects, language);
    lines.push(outcome.value.localize(language));
    lines.join("\n")
}

impl Localize for PresetReport {
    fn localize(&self, language: Language) -> String {
        let codes = |servers: &[&PresetServer]| list(servers.iter().map(|server| server.code), ", ", language);
        let mut sentences = Vec::new();
        if !self.added.is_empty() {
            sentences.push(say!(language, "Added: {}.", codes(&self.added)));
        }
        if !self.replaced.is_empty() {
            sentences.push(say!(language, "Connection reset, limits and users kept: {}.", codes(&self.replaced)));
        }
        if !self.kept.is_empty() {
            sentences.push(say!(language, "Already there, and left as they are: {}.", codes(&self.kept)));
        }
        if sentences.is_empty() { say!(language, "The preset has no servers.") } else { sentences.join(" ") }
    }
}

impl Localize for Removal {
    fn localize(&self, language: Language) -> String {
        let scopes: Vec<_> = self.locations.iter().filter_map(|location| location.scope()).map(Scope::word).collect();
        let mut lines = Vec::new();
        if !scopes.is_empty() {
            lines.push(say!(language, "Removed MCP server {} from {} scope", self.name, scopes.join(", ")));
        }
        if self.card_deleted {
            lines.push(say!(language, "Deleted the card {}.", self.name));
        }
        lines.join("\n")
    }
}

impl Localize for Gap {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::FilesReadable => say!(
                language,
                "This system cannot shut in the servers that the gateway starts. They can read its database, call log and backups, and each other's environment. Run a server that reads files or runs commands under another account, and give its card an address."
            ),
            Self::NoNewFolders => say!(
                language,
                "This account may make no namespaces, so the gateway shuts its servers in with Landlock alone. They cannot make new files directly in the folders above the database and the backups."
            ),
            Self::ReadOnlyFolder(folder) => say!(
                language,
                "The backups share {} with other files. To keep them hidden, the gateway lets its servers make no new file directly in that folder. Use a folder of its own.",
                folder.display()
            ),
            Self::SharedFolder(folder) => say!(
                language,
                "The gateway keeps files in {}, where its servers work too. They can read those that appear there after they have started. Use a folder of its own.",
                folder.display()
            ),
        }
    }
}

impl Localize for Trouble {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Piagent(trouble) => trouble.localize(language),
            Self::Stale(Some(error)) => say!(language, "Out of date: {}", error.fault),
            Self::Stale(None) => say!(language, "The file is behind the cards."),
            Self::Drift(card) => card.localize(language),
            Self::KeyOutdated => say!(
                language,
                "Another card that had this key was given a new one. Type the key that this card is to have."
            ),
            Self::KeyMissing(fault) => fault.localize(language),
            Self::NoBackupFolder => {
                say!(language, "The backup folder is gone, so no backup is made. Bring it back, or choose another.")
            }
            Self::DamagedCard(error) => error.localize(language),
            Self::CommandHeld => say!(
                language,
                "Its command came from a file, and the administrator has not yet agreed to run it. They do so by testing the card."
            ),
            Self::DockerDown => say!(language, "Docker is installed, but does not answer. Start it."),
        }
    }
}

pub fn remedy(finding: &Finding<Trouble>, language: Language) -> Option<String> {
    finding.remedies.iter().cloned().reduce(|earlier, later| say!(language, "{} or {}", earlier, later))
}
