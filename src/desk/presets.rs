//! Adding ready-made cards.

use std::fmt;

use tr::tr;

use super::cards::{add_to_file, check, put_card};
use super::error::closest;
use super::exports::{kind_of, target_for};
use super::{Desk, Destination, Error, Mode, Outcome, Result};
use crate::card::presets::{CATALOG, PresetServer};
use crate::card::text::join;
use crate::card::{Code, Draft};
use crate::clients::{Document, Force, Snapshot};

#[derive(Debug, Default)]
pub struct PresetReport {
    pub added: Vec<&'static PresetServer>,
    pub kept: Vec<&'static PresetServer>,
    pub replaced: Vec<&'static PresetServer>,
}

impl fmt::Display for PresetReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let codes = |servers: &[&PresetServer]| {
            (!servers.is_empty()).then(|| join(servers.iter().map(|server| server.code), ", "))
        };
        let added = codes(&self.added).map(|codes| tr!("Added: {}.", codes));
        let replaced = codes(&self.replaced).map(|codes| tr!("Connection reset, limits and users kept: {}.", codes));
        let kept = codes(&self.kept).map(|codes| tr!("Already there, and left as they are: {}.", codes));
        let lines: Vec<_> = [added, replaced, kept].into_iter().flatten().collect();
        f.write_str(&if lines.is_empty() { tr!("The preset has no servers.") } else { lines.join(" ") })
    }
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
        let mut servers: Vec<&PresetServer> = Vec::new();
        for name in names {
            let unknown = || Error::NoSuchPreset {
                name: (*name).to_owned(),
                suggestion: closest(name, CATALOG.presets.iter().map(|preset| preset.name)),
            };
            for server in CATALOG.resolve(name).ok_or_else(unknown)? {
                servers.extend(servers.iter().all(|known| known.code != server.code).then_some(server));
            }
        }
        let project = into.map(|into| into.project.as_path());
        let repository = into.filter(|into| into.scope.is_repository()).map(|into| into.project.display().to_string());
        let new_card = || Draft { project: repository.clone().unwrap_or_default(), ..Draft::new_card() };
        self.change(mode, |change| {
            let mut in_file = Vec::new();
            if let Some(into) = into {
                let (_, target) = target_for(change, into.scope, &into.project, into.out.as_deref())?;
                let document = Snapshot::read(&target.path, target.project.as_deref())
                    .and_then(|file| Document::parse(file.text().unwrap_or_default(), kind_of(&target).dialect()));
                in_file.extend(
                    document.map_err(|fault| fault.at(&target.path))?.servers().map(|(name, _)| Code::key_of(name)),
                );
            }
            let (mut report, mut cards) = (PresetReport::default(), Vec::new());
            for server in servers {
                let is_in_file = in_file.contains(&Code::key_of(server.code));
                let existing =
                    change.tx.cards_called(server.code)?.into_iter().find(|stored| stored.card.applies_in(project));
                match existing {
                    _ if is_in_file && !replace => report.kept.push(server),
                    Some(stored) if !replace => {
                        cards.push(stored.id);
                        if into.is_some() { &mut report.added } else { &mut report.kept }.push(server);
                    }
                    _ => {
                        let card = existing.as_ref().map_or_else(new_card, |stored| Draft::for_editing(&stored.card));
                        let mut card = server.onto(card);
                        if let Some(stored) = &existing {
                            card.keep_limits_in(&stored.card.connection);
                        }
                        let stored =
                            put_card(change, &check(&card)?, existing.as_ref().map(|stored| stored.version()))?;
                        change.distrust(&stored.card.connection, false)?;
                        cards.push(stored.id);
                        if is_in_file || existing.is_some() { &mut report.replaced } else { &mut report.added }
                            .push(server);
                    }
                }
            }
            into.map_or(Ok(()), |into| {
                add_to_file(change, cards, into, if replace { Force::Foreign } else { Force::Nothing })
            })?;
            Ok(report)
        })
    }
}
