//! The reports of imports.

use super::catalog::say;
use super::company::advice_on_leaver;
use super::text::{Count, each, first_of, list};
use crate::card::Field;
use crate::company::import::{ImportAction, ImportItem, ImportReport, PeopleNote, PeopleRemark};
use crate::desk::import::{AdoptionObstacle, CardRemark, CardsNote, ConfigSource};
use crate::i18n::{Language, Localize};

/// A report of any import, in words.
pub type WordedReport = ImportReport<String, String, String>;

pub fn worded_report(
    report: &ImportReport<impl Localize, impl Localize, impl Localize>,
    language: Language,
) -> WordedReport {
    let mut items = Vec::new();
    for ImportItem { action, name, source, reasons } in &report.items {
        let mut reasons = each(reasons, language);
        reasons.retain(|reason| !reason.is_empty());
        items.push(ImportItem { action: *action, name: name.clone(), source: source.localize(language), reasons });
    }
    ImportReport { items, notes: each(&report.notes, language) }
}

pub fn import_summary(report: &WordedReport, language: Language) -> String {
    let skipped = report.count(ImportAction::Skip) + report.count(ImportAction::Refused);
    say!(
        language,
        "New: {}. Changed: {}. Skipped: {}.",
        Count(report.count(ImportAction::Add)),
        Count(report.count(ImportAction::Change)),
        Count(skipped)
    )
}

impl Localize for ImportAction {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Add => say!(language, "add"),
            Self::Change => say!(language, "change"),
            Self::Skip => say!(language, "skip"),
            Self::Refused => say!(language, "cannot import"),
        }
    }
}

impl Localize for PeopleRemark {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::NewGroup => say!(language, "A new group."),
            Self::AlreadyTheSame => say!(language, "Already the same."),
            Self::FullName { before, after } => format!("{}: {before} → {after}.", Field::FullName.localize(language)),
            Self::Joins(groups) => say!(language, "Joins: {}.", list(groups, ", ", language)),
            Self::Leaves(groups) => say!(language, "Leaves: {}.", list(groups, ", ", language)),
            Self::BecomesActive => say!(language, "Becomes active."),
            Self::BecomesInactive => say!(language, "Becomes inactive."),
            Self::Left(leaver) => advice_on_leaver(leaver, language).join(" "),
            Self::RenamedFrom(name) => say!(language, "Renamed in the directory; it was {}.", name),
            Self::NameReused { name, earlier_holder, cards } => {
                let mut sentences =
                    vec![say!(language, "The name {} is now another's in the directory, who inherits nothing.", name)];
                if !cards.is_empty() {
                    sentences.push(say!(
                        language,
                        "The rows on these cards stay with {}: {}.",
                        earlier_holder,
                        list(cards, ", ", language)
                    ));
                }
                sentences.join(" ")
            }
        }
    }
}

impl Localize for PeopleNote {
    fn localize(&self, language: Language) -> String {
        const MOST_NAMED: usize = 20;
        let some_of = |names| first_of(names, MOST_NAMED, language).join(", ");
        match self {
            Self::Returning(names) => say!(language, "These inactive users become active again: {}.", some_of(names)),
            Self::KeptInactive(names) => say!(
                language,
                "These users were made inactive, and stay so until you make them active: {}.",
                some_of(names)
            ),
            Self::Roster(note) => note.localize(language),
            Self::NewGroups(count) => say!(language, "Groups among the new: {}.", count),
        }
    }
}

impl Localize for ConfigSource {
    fn localize(&self, _: Language) -> String {
        self.0.clone()
    }
}

impl Localize for CardRemark {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::UnreadableFile(fault) => fault.localize(language),
            Self::Unreadable(cause) => cause.localize(language),
            Self::WrittenByMcpdesk => say!(language, "mcpdesk wrote this entry from a card."),
            Self::FoundBefore => say!(language, "The same server was found before."),
            Self::NamedThere(name) => say!(language, "Its name there is {}.", name),
            Self::BelongsToProject(folder) => say!(language, "The card belongs to the project {}.", folder),
            Self::AlreadyTheSame => say!(language, "The card already says the same."),
            Self::Differs(fields) => say!(language, "Differs in: {}.", list(fields, ", ", language)),
            Self::DiffersAndKept(fields) => say!(
                language,
                "A card has this code, and differs in: {}. It is changed only when you ask to replace cards.",
                list(fields, ", ", language)
            ),
            Self::Reading(remark) => remark.localize(language),
            Self::SecretToKeyring { place } => say!(language, "The secret in {} goes to the keyring.", place),
            Self::SecretAsVariable { place, variable } => say!(
                language,
                "The secret in {} cannot go to a keyring here, and is read from the environment variable {}; set it.",
                place,
                variable
            ),
            Self::ListsShareNothing => {
                say!(language, "Its tool lists have nothing in common, so the card is inactive.")
            }
            Self::Adopted => say!(language, "The entry is adopted, and follows the card from now on."),
            Self::NotAdopted(obstacle) => say!(language, "The entry is not adopted. {}", obstacle),
        }
    }
}

impl Localize for AdoptionObstacle {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::OutsideOwnKey => say!(language, "It stands in a part of the file that mcpdesk does not write."),
            Self::SecretInUnknownKey => say!(language, "A key that no card can say holds a secret."),
            Self::LeftOut(cause) => cause.localize(language),
        }
    }
}

impl Localize for CardsNote {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::NoServerIn(source) => say!(language, "{} defines no MCP server.", source),
            Self::NoFileFound => say!(language, "No assistant's file was found on this computer or in this project."),
            Self::CardsAwaitUsers => say!(
                language,
                "The gateway and other users' files leave an imported card out until you say who gets it."
            ),
        }
    }
}
