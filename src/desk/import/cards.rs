//! Deciding what each imported entry becomes, and saving them all.

use std::collections::HashMap;

use super::adoption::settle_source;
use super::proposal::Proposal;
use super::{CardRemark, CardsNote, CardsReport, ConfigSource, Configs};
use crate::access::UserLimits;
use crate::card::credentials::take_out;
use crate::card::{CardId, Checked, Code, Draft};
use crate::clients::Reading;
use crate::clients::reading::{Origin, Unreadable};
use crate::clients::source::{Source, SourceEntry};
use crate::company::cards::put_card;
use crate::company::import::{ImportAction, ImportItem};
use crate::company::{Change, CommandSource, SecretIds, project_folder};
use crate::desk::{Desk, Mode, Outcome, Result};
use crate::secrets::{Vault, VaultError};
use crate::store::StoredCard;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CardImport {
    /// Also change the cards that were edited here, or that came from elsewhere.
    pub replace: bool,
    /// Make the entries ours, so that they follow their cards from now on.
    pub adopt: bool,
    /// Give the cards that wait for users to everyone.
    pub all_users: bool,
}

/// An entry that has a card, or is to get one.
pub(super) struct Match<'a> {
    pub source: &'a Source,
    pub found: &'a SourceEntry,
    pub reading: Reading,
    /// The entry's line in the report.
    pub item: usize,
    fate: Fate,
}

/// What becomes of an entry, and under which name.
struct EntryOutcome {
    action: ImportAction,
    name: String,
    reasons: Vec<CardRemark>,
}

impl EntryOutcome {
    fn because(action: ImportAction, name: &str, reason: CardRemark) -> Self {
        Self { action, name: name.to_owned(), reasons: vec![reason] }
    }
}

enum Fate {
    Kept(CardId),
    Saved { checked: Box<Checked>, replaces: Option<Box<StoredCard>> },
}

struct Import<'a> {
    desk: &'a Desk,
    configs: &'a Configs,
    options: CardImport,
    /// Asked once, and only when an entry has a secret.
    has_keyring: Option<bool>,
    report: CardsReport,
    matches: Vec<Match<'a>>,
    /// Each code's first entry in this import.
    taken: HashMap<String, Reading>,
}

fn label(source: &Source) -> ConfigSource {
    ConfigSource(source.path.as_ref().map_or_else(|| "-".to_owned(), |path| path.display().to_string()))
}

impl Desk {
    pub fn import_cards(&self, configs: &Configs, options: CardImport, mode: Mode) -> Result<Outcome<CardsReport>> {
        let mut import = Import {
            desk: self,
            configs,
            options,
            has_keyring: None,
            report: CardsReport { items: Vec::new(), notes: Vec::new() },
            matches: Vec::new(),
            taken: HashMap::new(),
        };
        self.company.progress.begin(configs.sources.iter().map(|source| source.entries.len()).sum());
        for source in &configs.sources {
            import.take_source(source)?;
        }
        let Import { mut report, matches, .. } = import;
        for error in &configs.unreadable {
            report.items.push(ImportItem {
                action: ImportAction::Refused,
                name: String::new(),
                source: ConfigSource(error.path.display().to_string()),
                reasons: vec![CardRemark::UnreadableFile(error.fault.clone())],
            });
        }
        if configs.sources.is_empty() {
            report.notes.push(CardsNote::NoFileFound);
        }
        if matches
            .iter()
            .any(|found| matches!(&found.fate, Fate::Saved { checked, .. } if checked.card.limits.awaits_users))
        {
            report.notes.push(CardsNote::CardsAwaitUsers);
        }
        self.change(mode, |change, files| {
            let mut with_cards = Vec::new();
            for found in &matches {
                with_cards.push((found, found.save(change, options)?));
            }
            let mut report = report.clone();
            for entries in with_cards.chunk_by(|(one, _), (other, _)| std::ptr::eq(one.source, other.source)) {
                settle_source(change, files, entries, options.adopt, &mut report)?;
            }
            Ok(report)
        })
    }
}

impl Match<'_> {
    fn save(&self, change: &mut Change<'_>, options: CardImport) -> Result<CardId> {
        let (checked, old) = match &self.fate {
            Fate::Kept(id) => return Ok(*id),
            Fate::Saved { checked, replaces } => (checked, replaces.as_deref()),
        };
        let stored = put_card(change, checked, old.map(StoredCard::version))?;
        if old.is_none_or(|old| old.card.connection != stored.card.connection) {
            change.distrust(&stored.card.connection, CommandSource::File)?;
        }
        if options.all_users {
            change.release_command(&stored.card.connection)?;
        }
        let ConfigSource(source) = label(self.source);
        let follows_source = match old {
            Some(old) => change.tx.is_as_imported(old.version(), &source)?,
            None => true,
        };
        if follows_source {
            change.tx.put_source(stored.version(), &source)?;
        }
        Ok(stored.id)
    }
}

impl<'a> Import<'a> {
    fn take_source(&mut self, source: &'a Source) -> Result<()> {
        let ours = self.names_written_in(source)?;
        if source.entries.is_empty() {
            self.report.notes.push(CardsNote::NoServerIn(label(source)));
        }
        for found in &source.entries {
            self.desk.company.progress.step()?;
            let EntryOutcome { action, name, reasons } = if ours.contains_key(&found.name) {
                EntryOutcome::because(ImportAction::Skip, &found.name, CardRemark::WrittenByMcpdesk)
            } else {
                self.take_entry(source, found)?
            };
            self.report.items.push(ImportItem { action, name, source: label(source), reasons });
        }
        Ok(())
    }

    fn names_written_in(&self, source: &Source) -> Result<HashMap<String, CardId>> {
        let tx = self.desk.store().read()?;
        if let Some(path) = &source.path
            && let Some((id, _)) = tx.target_at(path)?
        {
            return Ok(tx.entry_names(id)?);
        }
        Ok(HashMap::new())
    }

    fn take_entry(&mut self, source: &'a Source, found: &'a SourceEntry) -> Result<EntryOutcome> {
        let refused = |cause| EntryOutcome::because(ImportAction::Refused, &found.name, CardRemark::Unreadable(cause));
        let project = found.project.as_deref().and_then(|folder| project_folder(folder).ok());
        let origin = Origin {
            name: &found.name,
            dialect: source.dialect,
            workspace: project.as_ref().unwrap_or(&self.configs.project),
            home: &self.desk.machine.home,
        };
        let reading = match Reading::of(&found.entry, origin) {
            Ok(reading) => reading,
            Err(cause) => return Ok(refused(cause)),
        };
        let (code, existing) = self.code_for(&found.name, &reading, project.as_deref())?;
        if self.taken.insert(code.key(), reading.clone()).is_some() {
            return Ok(EntryOutcome::because(ImportAction::Skip, code.as_str(), CardRemark::FoundBefore));
        }
        let follows = match &existing {
            Some(old) if source.path.is_some() => {
                self.desk.store().read()?.is_as_imported(old.version(), &label(source).0)?
            }
            _ => false,
        };
        let proposal = Proposal {
            follows,
            all_users: self.options.all_users,
            code,
            name: &found.name,
            project: project.iter().map(|folder| folder.display().to_string()).collect(),
            reading: &reading,
        };
        let (checked, remarks) =
            match proposal.onto(existing.as_ref().map(|stored| &stored.card), self.vault_for(&reading)?) {
                Ok(proposed) => proposed,
                Err(problems) => return Ok(refused(Unreadable::Invalid(problems))),
            };

        let code = checked.card.code.to_string();
        let mut verdict = match &existing {
            None => {
                let renamed = (code != found.name).then(|| CardRemark::NamedThere(found.name.clone()));
                EntryOutcome {
                    action: ImportAction::Add,
                    name: code,
                    reasons: renamed.into_iter().chain(project.map(CardRemark::BelongsToProject)).collect(),
                }
            }
            Some(old) if old.card == checked.card => {
                EntryOutcome::because(ImportAction::Skip, &code, CardRemark::AlreadyTheSame)
            }
            Some(old) => {
                let differences = Draft::from(&old.card).differences(&Draft::from(&checked.card));
                let fields = differences.into_iter().map(|(field, ..)| field).collect();
                let only_gives_it = old.card.limits.awaits_users && old.card.opened_to_all() == checked.card;
                if !follows && !self.options.replace && !only_gives_it {
                    return Ok(EntryOutcome::because(ImportAction::Skip, &code, CardRemark::DiffersAndKept(fields)));
                }
                EntryOutcome::because(ImportAction::Change, &code, CardRemark::Differs(fields))
            }
        };
        let fate = match existing {
            Some(old) if verdict.action == ImportAction::Skip => Fate::Kept(old.id),
            replaces => {
                verdict.reasons.extend(remarks);
                verdict.reasons.extend(reading.remarks.iter().cloned().map(CardRemark::Reading));
                Fate::Saved { checked: checked.into(), replaces: replaces.map(Box::new) }
            }
        };
        self.matches.push(Match { source, found, reading, item: self.report.items.len(), fate });
        Ok(verdict)
    }

    /// The nearest code that no other server of this import has, nor a card of another project, and the card that has it.
    fn code_for(
        &self,
        name: &str,
        reading: &Reading,
        project: Option<&std::path::Path>,
    ) -> Result<(Code, Option<StoredCard>)> {
        let tx = self.desk.store().read()?;
        let mut number = 0;
        loop {
            number += 1;
            let code = Code::numbered(name, number);
            let is_same = |first: &Reading| {
                let limits = UserLimits { timeout: first.limits.timeout, ..reading.limits.clone() };
                first.connection == reading.connection && first.limits == limits && first.active == reading.active
            };
            if !self.taken.get(&code.key()).is_none_or(is_same) {
                continue;
            }
            let called = tx.cards_called(code.as_str())?;
            let is_elsewhere = project.is_none() && called.iter().any(|stored| stored.card.project.is_some());
            if !is_elsewhere {
                return Ok((code, called.into_iter().find(|stored| stored.card.applies_in(project))));
            }
        }
    }

    /// A locked keyring refuses the import: its owner would not want variables instead.
    fn vault_for(&mut self, reading: &Reading) -> Result<Option<&'a dyn Vault>> {
        let (vault, unused_id) = (&*self.desk.company.vault, SecretIds::random().next_id());
        let has_secret = !take_out(&reading.connection, |_| Some(unused_id)).secrets().is_empty();
        if has_secret && self.has_keyring.is_none() {
            self.has_keyring = Some(match vault.read(unused_id) {
                Err(VaultError::Locked) => return Err(crate::company::Error::from(VaultError::Locked).into()),
                answer => answer == Err(VaultError::NotFound),
            });
        }
        Ok((self.has_keyring == Some(true)).then_some(vault))
    }
}
