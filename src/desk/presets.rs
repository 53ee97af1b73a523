//! Adding ready-made cards.

use super::files::FileWork;
use super::{Desk, Destination, Error, Mode, Outcome, Result};
use crate::card::presets::{PRESETS, PresetServer};
use crate::card::text::closest;
use crate::card::{CardId, Code, Draft};
use crate::clients::{Document, FileKind};
use crate::company::cards::{check, put_card};
use crate::company::{Change, CommandSource};
use crate::file::Snapshot;
use crate::store::{StoredCard, Tx};

#[derive(Debug, Default)]
pub struct PresetReport {
    pub added: Vec<&'static PresetServer>,
    pub kept: Vec<&'static PresetServer>,
    pub replaced: Vec<&'static PresetServer>,
}

impl Desk {
    /// Adds what is missing. With `replace`, also resets the connection of each name that the presets own, and no other.
    pub fn apply_presets(
        &self,
        names: &[&str],
        into: Option<&Destination>,
        replace: bool,
        mode: Mode,
    ) -> Result<Outcome<PresetReport>> {
        let servers = servers_of(names)?;
        let project = into.map(|into| into.project.as_path());
        self.change(mode, |change, files| {
            let names_in_file = match into {
                Some(into) => names_in_file(&change.tx, files, into)?,
                None => Vec::new(),
            };
            let (mut report, mut cards) = (PresetReport::default(), Vec::new());
            for &server in &servers {
                let is_in_file = names_in_file.contains(&Code::key_of(server.code));
                let existing =
                    change.tx.cards_called(server.code)?.into_iter().find(|stored| stored.card.applies_in(project));
                let group = match existing {
                    _ if is_in_file && !replace => &mut report.kept,
                    Some(stored) if !replace => {
                        cards.push(stored.id);
                        if into.is_some() { &mut report.added } else { &mut report.kept }
                    }
                    _ => {
                        cards.push(put_preset(change, server, existing.as_ref(), into)?);
                        if is_in_file || existing.is_some() { &mut report.replaced } else { &mut report.added }
                    }
                };
                group.push(server);
            }
            if let Some(into) = into {
                into.add(change, files, cards)?;
            }
            Ok(report)
        })
    }
}

/// Each server comes once.
fn servers_of(presets: &[&str]) -> Result<Vec<&'static PresetServer>> {
    let mut servers: Vec<&PresetServer> = Vec::new();
    for &name in presets {
        let Some(named) = PRESETS.resolve(name) else {
            let suggestion = closest(name, PRESETS.presets.iter().map(|preset| preset.name));
            return Err(Error::NoSuchPreset { name: name.to_owned(), suggestion });
        };
        for server in named {
            if servers.iter().all(|known| known.code != server.code) {
                servers.push(server);
            }
        }
    }
    Ok(servers)
}

/// As [`Code::key_of`] gives them.
fn names_in_file(tx: &Tx<'_>, files: &FileWork<'_>, into: &Destination) -> Result<Vec<String>> {
    let (_, target) = files.target_for(tx, into.scope, &into.project, into.out.as_deref())?;
    let file = Snapshot::read(&target.path, target.project.as_deref()).map_err(|fault| fault.at(&target.path))?;
    let document = Document::parse(file.text().unwrap_or_default(), FileKind::of_target(&target).dialect());
    Ok(document.map_err(|fault| fault.at(&target.path))?.servers().map(|(name, _)| Code::key_of(name)).collect())
}

fn put_preset(
    change: &mut Change<'_>,
    server: &PresetServer,
    existing: Option<&StoredCard>,
    into: Option<&Destination>,
) -> Result<CardId> {
    let draft = match existing {
        Some(stored) => {
            let mut draft = server.onto(Draft::for_editing(&stored.card));
            draft.keep_limits_in(&stored.card.connection);
            draft
        }
        None => {
            let repository = into.filter(|into| into.scope.is_repository());
            let project = repository.map(|into| into.project.display().to_string()).unwrap_or_default();
            server.onto(Draft { project, ..Draft::new_card() })
        }
    };
    let checked = check(&draft, &mut change.secret_ids)?;
    let stored = put_card(change, &checked, existing.map(StoredCard::version))?;
    change.distrust(&stored.card.connection, CommandSource::Preset)?;
    Ok(stored.id)
}
