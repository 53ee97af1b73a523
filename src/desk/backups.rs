//! Backing the database up, and going back to a backup.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tr::tr;

use super::change::Change;
use super::comparison::SameBy;
use super::{Desk, Error, Event, Mode, Outcome, Result, Settings, local_time, project_folder};
use crate::card::text::{first_of, join};
use crate::card::{Code, Draft};
use crate::store::{BACKUP_FOLDER, Subject, Tx};

/// What going back to a backup does.
#[derive(Debug, Default)]
pub struct Restored {
    /// There was something here, which a person must agree to lose.
    pub replaces: bool,
    pub cards: usize,
    pub users: usize,
    pub last_change: Option<jiff::Timestamp>,
    /// Empty unless it replaces something.
    pub changes: Vec<Event>,
    /// Valid in the backup, and unknown here.
    pub returning_tokens: usize,
    /// The cards whose keys are not in this computer's keyring.
    pub keys_to_retype: Vec<Code>,
    pub unset_variables: BTreeSet<String>,
    /// Exported files that this computer does not have.
    pub forgotten_files: Vec<PathBuf>,
    /// Of what was here.
    pub backup: Option<PathBuf>,
}

impl Outcome<Restored> {
    /// The access that comes back stands first.
    pub fn review(&self) -> Vec<String> {
        [self.review_of_access(None), self.value.summary()].concat()
    }
}

impl Restored {
    pub fn summary(&self) -> Vec<String> {
        const MOST_NAMED: usize = 200;
        const MOST_FILES: usize = 5;

        let mut lines = vec![tr!("Cards in the backup: {}. Users: {}.", self.cards, self.users)];
        lines.extend(self.last_change.map(|time| tr!("Its last change was made at {}.", local_time(time))));

        let tokens = self.returning_tokens;
        lines.extend(
            (tokens > 0)
                .then(|| tr!("Tokens that become valid, even if they were revoked after the backup: {}.", tokens)),
        );
        let (keys, variables) = (join(&self.keys_to_retype, ", "), join(&self.unset_variables, ", "));
        lines.extend(
            (!keys.is_empty()).then(|| tr!("Type the keys of these cards again; this keyring lacks them: {}", keys)),
        );
        lines.extend((!variables.is_empty()).then(|| tr!("These variables are not set here: {}", variables)));
        lines.extend(first_of(self.changes.iter().map(Event::summary), MOST_NAMED));
        let files = self.forgotten_files.iter();
        lines.extend(first_of(
            files.map(|file| {
                tr!("Not on this computer, so it follows no change until you export it again: {}", file.display())
            }),
            MOST_FILES,
        ));
        lines
    }
}

impl Desk {
    /// Without a `file`, to the backup folder.
    pub fn back_up(&self, file: Option<&Path>, mode: Mode) -> Result<PathBuf> {
        let file =
            file.map(|file| std::path::absolute(file).map_err(|_| Error::NoSuchFolder(file.to_owned()))).transpose()?;
        match (file, mode) {
            (Some(file), _) if file.symlink_metadata().is_ok() => Err(Error::BackupExists(file)),
            (file, Mode::DryRun) => file.map_or_else(|| Ok(self.store.backup_folder()?), Ok),
            (Some(file), Mode::Apply) => Ok(self.store.back_up_to(&file).map(|()| file)?),
            (None, Mode::Apply) => Ok(self.store.back_up("manual")?),
        }
    }

    /// Does nothing when there is one of today's.
    pub fn back_up_daily(&self) -> Result<()> {
        Ok(if self.store.is_daily_due()? { self.store.back_up_daily() } else { Ok(()) }?)
    }

    /// With the newest backup in it.
    pub fn backup_folder(&self) -> Result<(PathBuf, Option<PathBuf>)> {
        Ok((self.store.backup_folder()?, self.store.backups()?.pop()))
    }

    /// An empty path is the usual folder, beside the database.
    pub fn choose_backup_folder(&self, folder: &Path, mode: Mode) -> Result<Outcome> {
        let is_usual = folder.as_os_str().is_empty() || folder == self.store.usual_backup_folder();
        let folder = if is_usual { PathBuf::new() } else { project_folder(folder)? };
        let folder = folder.to_string_lossy().into_owned();
        let outcome = self.change(mode, |change| {
            let before = change.tx.setting(BACKUP_FOLDER)?.unwrap_or_default();
            change.record(Subject::Setting, BACKUP_FOLDER, Some(&before), Some(&folder))?;
            Ok(change.tx.put_setting(BACKUP_FOLDER, &folder)?)
        })?;
        let no_backup = (mode == Mode::Apply).then(|| self.back_up_daily().err()).flatten();
        Ok(Outcome { no_backup, ..outcome })
    }

    /// One change like any other: the exported files and the gateway follow it.
    pub fn restore_from(&self, file: &Path, mode: Mode) -> Result<Outcome<Restored>> {
        let turn = self.store.take_turn()?;
        let source = self.store.attach(file)?;
        let same_by = if source.is_ancestor { SameBy::Id } else { SameBy::Name };
        let replaces = {
            let tx = self.store.read()?;
            !tx.card_ids()?.is_empty() || !tx.users()?.is_empty()
        };
        let backup = (replaces && mode == Mode::Apply).then(|| self.store.back_up("before-restore"));
        let backup = backup.transpose()?;
        let mut cards = Vec::new();
        let mut outcome = self.change_in_turn(mode, |change| {
            let before = contents(&change.tx, same_by)?;
            change.tx.take_over(&source)?;
            let mut restored = Restored {
                replaces,
                backup,
                last_change: source.last_change,
                users: change.tx.users()?.len(),
                ..Restored::default()
            };
            if replaces {
                restored.changes = record_differences(change, before, same_by)?;
                change.touched.everything = Some(same_by);
            }
            if !source.is_ancestor {
                restored.returning_tokens = change.tx.tokens()?.iter().filter(|token| token.is_valid()).count();
                restored.forgotten_files = forget_missing_files(change)?;
                // The other machine's folder would leave this one without backups.
                if change.tx.lost_backup_folder()?.is_some() {
                    change.tx.put_setting(BACKUP_FOLDER, "")?;
                }
            }
            cards = change.tx.cards()?;
            change.record(Subject::Setting, "restore", None, Some(&file.to_string_lossy()))?;
            Ok(restored)
        })?;
        drop((source, turn));

        let variables = cards.iter().flat_map(|stored| stored.card.connection.required_variables());
        let unset = variables.filter(|name| self.machine.environment.get(name.as_str()).is_none());
        outcome.value.unset_variables = unset.map(ToString::to_string).collect();
        outcome.value.keys_to_retype =
            self.missing_keys(&cards).into_iter().map(|(stored, _)| stored.card.code.clone()).collect();
        outcome.value.cards = cards.len();
        Ok(outcome)
    }
}

/// Each thing that history follows, with its name and its state.
type Contents = BTreeMap<(usize, String), (Subject, String, Value)>;

fn contents(tx: &Tx<'_>, same_by: SameBy) -> Result<Contents> {
    let cards = tx.cards()?.into_iter().map(|stored| {
        let mut draft = Draft::from(&stored.card);
        if same_by == SameBy::Name {
            for row in &mut draft.rows {
                row.id = None;
            }
        }
        let state = json!(draft);
        ((0, same_by.of_card(&stored)), (Subject::Card(stored.id), stored.card.code.to_string(), state))
    });
    let users = tx.users()?.into_iter().map(|stored| {
        let key = same_by.of(stored.id.0, &stored.user.name);
        ((1, key), (Subject::User(stored.id), stored.user.name.to_string(), json!(stored.user)))
    });
    let groups = tx.groups()?.into_iter().map(|group| {
        (
            (2, same_by.of(group.id.0, &group.name)),
            (Subject::Group(group.id), group.name.to_string(), json!(group.name)),
        )
    });
    let settings = Settings::read(tx)?
        .words()
        .map(|(name, value)| ((3, name.to_owned()), (Subject::Setting, name.to_owned(), json!(value))));
    Ok(cards.chain(users).chain(groups).chain(settings).collect())
}

fn record_differences(change: &mut Change<'_>, before: Contents, same_by: SameBy) -> Result<Vec<Event>> {
    let after = contents(&change.tx, same_by)?;
    let mut events = Vec::new();
    for (key, (subject, label, _)) in after.iter().chain(before.iter().filter(|(key, _)| !after.contains_key(key))) {
        let [old, new] = [&before, &after].map(|side| side.get(key).map(|(.., state)| state));
        events.extend((old != new).then(|| Event::between(subject.kind(), label, old, new)));
        // Another database's history comes with it, and already ends in these states.
        if same_by == SameBy::Id {
            change.record(*subject, label, old, new)?;
        }
    }
    Ok(events)
}

fn forget_missing_files(change: &Change<'_>) -> Result<Vec<PathBuf>> {
    let missing = change.tx.targets()?.into_iter().filter(|(_, target)| !target.path.exists());
    missing.map(|(id, target)| Ok(change.tx.delete_target(id).map(|()| target.path)?)).collect()
}
