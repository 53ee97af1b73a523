//! Deciding what each imported entry becomes, and saving them all.

use std::collections::{HashMap, HashSet};

use tr::tr;

use super::adoption::settle_source;
use super::proposal::Proposal;
use super::{Configs, ImportReport, Item, Step};
use crate::card::credentials::take_out;
use crate::card::text::join;
use crate::card::{CardId, Checked, Code, Draft};
use crate::clients::Reading;
use crate::clients::reading::{Origin, Unreadable};
use crate::clients::source::{Found, Source};
use crate::desk::cards::{put_card, random_id};
use crate::desk::{Desk, Mode, Outcome, Result, StoredCard, project_folder};
use crate::secrets::{Vault, VaultError};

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
    pub found: &'a Found,
    pub reading: Reading,
    /// The entry's line in the report.
    pub item: usize,
    card: Fate,
}

/// What is done, the code, and the reasons.
type Verdict = (Step, String, Vec<String>);

enum Fate {
    Kept(CardId),
    /// The index of the card to save.
    Saved(usize),
}

struct Import<'a> {
    desk: &'a Desk,
    configs: &'a Configs,
    options: CardImport,
    /// Asked once, and only when an entry has a secret.
    has_keyring: Option<bool>,
    report: ImportReport,
    matches: Vec<Match<'a>>,
    /// Each code's first entry in this import.
    taken: HashMap<String, Reading>,
    cards: Vec<Checked>,
    replaced: Vec<Option<StoredCard>>,
}

fn label(source: &Source) -> String {
    source.path.as_ref().map_or_else(|| "-".to_owned(), |path| path.display().to_string())
}

impl Desk {
    pub fn import_cards(&self, configs: &Configs, options: CardImport, mode: Mode) -> Result<Outcome<ImportReport>> {
        let mut import = Import {
            desk: self,
            configs,
            options,
            has_keyring: None,
            report: ImportReport::default(),
            matches: Vec::new(),
            taken: HashMap::new(),
            cards: Vec::new(),
            replaced: Vec::new(),
        };
        self.progress.begin(configs.sources.iter().map(|source| source.entries.len()).sum());
        configs.sources.iter().try_for_each(|source| import.take_source(source))?;
        let Import { mut report, matches, cards, replaced, .. } = import;
        report.items.extend(configs.unreadable.iter().map(|error| Item {
            action: Step::Refused,
            name: String::new(),
            source: error.path.display().to_string(),
            reasons: vec![error.fault.to_string()],
        }));
        report.notes.extend(
            configs
                .sources
                .is_empty()
                .then(|| tr!("No assistant's file was found on this computer or in this project.")),
        );
        if cards.iter().any(|checked| checked.card.awaits_users) {
            report
                .notes
                .push(tr!("The gateway and other users' files leave an imported card out until you say who gets it."));
        }
        self.change_with_secrets(&cards, mode, |change| {
            let (mut report, mut settled) = (report.clone(), Vec::new());
            for found in &matches {
                let id = match found.card {
                    Fate::Kept(id) => id,
                    Fate::Saved(at) => {
                        let old = replaced[at].as_ref();
                        let stored = put_card(change, &cards[at], old.map(StoredCard::version))?;
                        if old.is_none_or(|old| old.card.connection != stored.card.connection) {
                            change.distrust(&stored.card.connection, true)?;
                        }
                        if options.all_users {
                            change.release_command(&stored.card.connection)?;
                        }
                        if old.map_or(Ok(true), |old| change.tx.is_as_imported(old.version(), &label(found.source)))? {
                            change.tx.put_source(stored.version(), &label(found.source))?;
                        }
                        stored.id
                    }
                };
                settled.push((found, id));
            }
            for entries in settled.chunk_by(|(one, _), (other, _)| std::ptr::eq(one.source, other.source)) {
                settle_source(change, entries, options.adopt, &mut report)?;
            }
            Ok(report)
        })
    }
}

impl<'a> Import<'a> {
    fn take_source(&mut self, source: &'a Source) -> Result<()> {
        let tx = self.desk.store.read()?;
        let target = source.path.as_ref().map(|path| tx.target_at(path)).transpose()?.flatten();
        let mut ours = HashSet::new();
        target.map(|(id, _)| tx.each_entry_name(id, |name, _| _ = ours.insert(name.to_owned()))).transpose()?;
        drop(tx);
        self.report.notes.extend(source.entries.is_empty().then(|| tr!("{} defines no MCP server.", label(source))));
        for found in &source.entries {
            self.desk.progress.step()?;
            let (action, name, reasons) = if ours.contains(&found.name) {
                (Step::Skip, found.name.clone(), vec![tr!("mcpdesk wrote this entry from a card.")])
            } else {
                self.take_entry(source, found)?
                    .unwrap_or_else(|cause| (Step::Refused, found.name.clone(), vec![cause.to_string()]))
            };
            self.report.items.push(Item { action, name, source: label(source), reasons });
        }
        Ok(())
    }

    fn take_entry(&mut self, source: &'a Source, found: &'a Found) -> Result<std::result::Result<Verdict, Unreadable>> {
        let project = found.project.as_deref().and_then(|folder| project_folder(folder).ok());
        let (workspace, home) = (project.as_ref().unwrap_or(&self.configs.project), &self.desk.machine.home);
        let reading =
            match Reading::of(&found.entry, Origin { name: &found.name, dialect: source.dialect, workspace, home }) {
                Ok(reading) => reading,
                Err(cause) => return Ok(Err(cause)),
            };
        let (code, existing) = self.code_for(&found.name, &reading, project.as_deref())?;
        if self.taken.insert(code.key(), reading.clone()).is_some() {
            return Ok(Ok((Step::Skip, code.to_string(), vec![tr!("The same server was found before.")])));
        }
        let follows = match &existing {
            Some(old) if source.path.is_some() => {
                self.desk.store.read()?.is_as_imported(old.version(), &label(source))?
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
        let (checked, secrets) =
            match proposal.onto(existing.as_ref().map(|stored| &stored.card), self.vault_for(&reading)?) {
                Ok(proposed) => proposed,
                Err(problems) => return Ok(Err(Unreadable::Invalid(problems))),
            };
        let code = checked.card.code.to_string();
        let (action, mut reasons) = match &existing {
            None => {
                let renamed = (code != found.name).then(|| tr!("Its name there is {}.", found.name));
                (
                    Step::Add,
                    renamed
                        .into_iter()
                        .chain(project.map(|folder| tr!("The card belongs to the project {}.", folder.display())))
                        .collect(),
                )
            }
            Some(old) if old.card == checked.card => (Step::Skip, vec![tr!("The card already says the same.")]),
            Some(old) => {
                let fields = Draft::from(&old.card).fields().into_iter().zip(Draft::from(&checked.card).fields());
                let differing = join(fields.filter(|(old, new)| old != new).map(|((field, _), _)| field.label()), ", ");
                let only_gives_it = old.card.awaits_users && old.card.opened_to_all() == checked.card;
                if !follows && !self.options.replace && !only_gives_it {
                    let reason = tr!(
                        "A card has this code, and differs in: {}. It is changed only when you ask to replace cards.",
                        differing
                    );
                    return Ok(Ok((Step::Skip, code, vec![reason])));
                }
                (Step::Change, vec![tr!("Differs in: {}.", differing)])
            }
        };
        let card = match existing {
            Some(old) if action == Step::Skip => Fate::Kept(old.id),
            replaced => {
                reasons.extend(secrets.into_iter().chain(reading.remarks.iter().map(ToString::to_string)));
                self.cards.push(checked);
                self.replaced.push(replaced);
                Fate::Saved(self.cards.len() - 1)
            }
        };
        self.matches.push(Match { source, found, reading, item: self.report.items.len(), card });
        Ok(Ok((action, code, reasons)))
    }

    /// The nearest code that no other server of this import has, nor a card of another project, and the card that has it.
    fn code_for(
        &self,
        name: &str,
        reading: &Reading,
        project: Option<&std::path::Path>,
    ) -> Result<(Code, Option<StoredCard>)> {
        let tx = self.desk.store.read()?;
        let mut number = 0;
        loop {
            number += 1;
            let code = Code::numbered(name, number);
            let is_same = |first: &Reading| {
                (&first.connection, &first.limits, first.active)
                    == (&reading.connection, &reading.limits, reading.active)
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
        let has_secret = !take_out(&reading.connection, |_| Some(random_id())).secrets().is_empty();
        if has_secret && self.has_keyring.is_none() {
            self.has_keyring = Some(match self.desk.vault.read(random_id()) {
                Err(VaultError::Locked) => return Err(VaultError::Locked.into()),
                answer => answer == Err(VaultError::NotFound),
            });
        }
        Ok((self.has_keyring == Some(true)).then_some(&*self.desk.vault))
    }
}
