//! Refusals, history and changes of access.

use super::catalog::say;
use super::text::list;
use crate::card::FieldValue;
use crate::company::cards::Saved;
use crate::company::history::{Event, EventAction, FieldChange};
use crate::company::restore::RestoredCard;
use crate::company::settings::Settings;
use crate::company::users::SavedUser;
use crate::company::{self, Difference};
use crate::i18n::{Language, Localize};
use crate::store::{BACKUP_FOLDER, SubjectKind};

impl Localize for company::Error {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Invalid(problems) => list(problems, "\n", language),
            Self::NoSuchCard { code, suggestion } => format!(
                "{}{}",
                say!(language, "There is no server {}.", code),
                did_you_mean(suggestion.as_deref(), language)
            ),
            Self::CardOfOtherProject { code, project } => say!(
                language,
                "The card {} belongs to the project {}. Work in that folder, or name it with --project.",
                code,
                project
            ),
            Self::NoSuchWho { who, suggestion } => {
                format!("{}{}", say!(language, "There is no {}.", who), did_you_mean(suggestion.as_deref(), language))
            }
            Self::NoSuchFolder(path) => say!(language, "There is no folder {}. Check the path.", path),
            Self::NamedOnCards { who, cards } => say!(
                language,
                "These cards have a row for {}: {}. Remove those rows first; dropping an Exclude row grants access.",
                who,
                list(cards, ", ", language)
            ),
            Self::BuiltInGroup => {
                say!(language, "Herkes is built in and always holds every user, so it cannot be changed.")
            }
            Self::ChangedMeanwhile(differences) => format!(
                "{}\n{}",
                say!(
                    language,
                    "Someone else changed this card after you opened it. Open it again and repeat your change."
                ),
                list(differences, "\n", language)
            ),
            Self::DeletedMeanwhile => say!(language, "Someone else deleted this card after you opened it."),
            Self::DamagedCard { code, cause } => say!(
                language,
                "The card {} is damaged, and gives nobody anything: {} Restore an earlier version, replace it, or remove it.",
                code,
                cause
            ),
            Self::NoEarlierVersion(code) => say!(language, "The card {} has no earlier version.", code),
            Self::NoSuchVersion(number) => {
                say!(language, "The card has no version {}. History shows the numbers.", number)
            }
            Self::NoActiveUser => say!(language, "There is no active user. Add or import users first."),
            Self::InactiveUser(name) => say!(language, "{} is inactive. Make the user active first.", name),
            Self::NoSuchToken(number) => {
                say!(language, "There is no token {}. The list of tokens shows their numbers.", number)
            }
            Self::Cancelled(cancelled) => cancelled.localize(language),
            Self::Roster(error) => error.localize(language),
            Self::Directory(error) => error.localize(language),
            Self::Keyring(error) => error.localize(language),
            Self::Store(error) => error.localize(language),
            Self::CardExists(code) => {
                say!(language, "The card {} exists. Change it with edit, or overwrite it with --replace.", code)
            }
            Self::KeyForLocalServer => {
                say!(language, "A local process takes no API key or header. Give it a variable with --env.")
            }
            Self::NoRowFor(who) => say!(language, "The card has nothing that matches {} {}.", "--drop", who.name),
            Self::NoSuchParameter(name) => say!(language, "The card has nothing that matches {} {}.", "--unset", name),
            Self::Tick(error) => error.localize(language),
            Self::CannotUndo(label) => {
                say!(
                    language,
                    "The change to {} cannot be undone. Only changes to cards and to living users can.",
                    label
                )
            }
            Self::ChangedSince(label) => {
                say!(
                    language,
                    "{} has been changed again since. Undo the later change first, or change it by hand.",
                    label
                )
            }
        }
    }
}

impl Localize for Difference {
    fn localize(&self, language: Language) -> String {
        say!(language, "{}: saved as \"{}\", yours is \"{}\"", self.field, self.saved, self.yours)
    }
}

pub(super) fn did_you_mean(suggestion: Option<&str>, language: Language) -> String {
    let advice = match suggestion {
        Some(name) => say!(language, "Did you mean {}?", name),
        None => say!(language, "Check the spelling."),
    };
    format!(" {advice}")
}

impl Localize for EventAction {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Added => say!(language, "added"),
            Self::Changed => say!(language, "changed"),
            Self::Deleted => say!(language, "deleted"),
        }
    }
}

pub fn event_label(event: &Event, language: Language) -> String {
    match (event.kind, event.label.as_str()) {
        (SubjectKind::Setting, Settings::TOOL_USE) => say!(language, "Tool use"),
        (SubjectKind::Setting, Settings::LANGUAGE) => say!(language, "Language"),
        (SubjectKind::Setting, BACKUP_FOLDER) => say!(language, "Backup folder"),
        (_, label) => label.to_owned(),
    }
}

pub fn event_heading(event: &Event, language: Language) -> String {
    format!("{} {}: {}", event.kind.localize(language), event_label(event, language), event.action.localize(language))
}

/// One line for each field that the event changed.
pub fn event_lines(event: &Event, language: Language) -> Vec<String> {
    let shown = |value: &Option<FieldValue>| match value {
        Some(value) => value.localize(language),
        None => say!(language, "(empty)"),
    };
    let line = |FieldChange { field, before, after }: &FieldChange| {
        let field = field.localize(language);
        match event.action {
            EventAction::Added => format!("{field}: {}", shown(after)),
            EventAction::Changed => format!("{field}: {} → {}", shown(before), shown(after)),
            EventAction::Deleted => format!("{field}: {}", shown(before)),
        }
    };
    event.changes.iter().map(line).collect()
}

pub fn advice_on_leaver(leaver: &SavedUser, language: Language) -> Vec<String> {
    let (name, mut advice) = (&leaver.user.name, Vec::new());
    if leaver.revoked_tokens > 0 {
        advice.push(say!(language, "The tokens of {} are revoked for good. If they come back, issue a new one.", name));
    }
    if !leaver.keys_to_rotate.is_empty() {
        advice.push(say!(
            language,
            "The files of {} named these keys; consider changing them: {}",
            name,
            list(&leaver.keys_to_rotate, ", ", language)
        ));
    }
    advice
}

pub fn idle_exclusions(saved: &Saved, language: Language) -> Option<String> {
    if saved.idle_exclusions.is_empty() {
        return None;
    }
    Some(say!(
        language,
        "These Exclude patterns match no tool of the server, and take nothing away now: {}",
        saved.idle_exclusions.join(", ")
    ))
}

pub fn notices_of_restore(restored: &RestoredCard, language: Language) -> Vec<String> {
    let mut notices = Vec::new();
    if !restored.deleted.is_empty() {
        notices.push(say!(
            language,
            "These have been deleted since, so their rows are left out: {}.",
            list(&restored.deleted, ", ", language)
        ));
    }
    if restored.is_deactivated {
        notices.push(say!(language, "Without that Exclude row the card would give more, so it is inactive."));
    }
    notices
}

impl Localize for Event {
    fn localize(&self, language: Language) -> String {
        let mut parts = vec![event_heading(self, language)];
        if self.action == EventAction::Changed {
            parts.extend(event_lines(self, language));
        }
        parts.join("; ")
    }
}
