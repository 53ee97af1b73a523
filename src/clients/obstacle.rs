//! What keeps an entry from being direct: something that a reader of its file would ignore, expand or execute.

use std::path::{Path, PathBuf};

use super::Dialect;
use super::dialect::References;
use crate::access::{Decision, Grant, UserLimits};
use crate::card::{Connection, Part, Remote, Slot, Template};

/// Why an entry cannot be direct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    ToolList,
    Folder,
    Asks,
    KeyringSecret,
    LegacySse,
    WorkingFolder,
    Timeout,
    UnexpandedReference,
    DefaultValue,
    ExpandedLiteral,
    NonAsciiHeader,
    UncheckedAddress,
    RemoteServer,
    SignIn,
    Authority,
    WithheldVariable,
}

pub(super) fn obstacles(grant: &Grant, dialect: &Dialect) -> Vec<Obstacle> {
    let mut found = Vec::new();
    let mut note = |obstacle, is_present: bool| {
        if is_present {
            found.push(obstacle);
        }
    };
    let UserLimits { allowed, included, excluded, pins, approval, timeout, has_folder } = &grant.limits;
    note(Obstacle::ToolList, allowed.is_some() || !included.is_empty() || !excluded.is_empty() || pins.is_some());
    note(Obstacle::Folder, *has_folder);
    note(Obstacle::Asks, *approval == Decision::Ask);
    note(Obstacle::Timeout, timeout.is_some() && !dialect.keeps_timeout);
    if let Connection::Remote(remote @ Remote { address, .. }) = &grant.connection {
        note(Obstacle::RemoteServer, dialect.http.is_none());
        note(Obstacle::Authority, remote.options.authority.is_some());
        note(Obstacle::LegacySse, remote.legacy_sse && dialect.sse.is_none());
        let may_be_exposed = address.fixed_origin().is_none() && !address.is_surely_https();
        note(Obstacle::UncheckedAddress, remote.needs_encryption() && may_be_exposed);
        let has_details = remote.options.oauth.as_ref().is_some_and(|oauth| *oauth != Default::default());
        note(Obstacle::SignIn, has_details && dialect.oauth.client_id.is_none());
    }
    for (slot, template) in grant.connection.templates() {
        let special_start = match slot {
            Slot::Variable(_) | Slot::Header(_) => '!',
            _ => '~',
        };
        let starts_specially = matches!(template.0.first(), Some(Part::Text(text)) if text.starts_with(special_start));
        let has_reference = |text: &str| text.contains('$') || text.contains("{env:");
        // On Windows, Gemini CLI also expands %NAME%.
        let has_percents =
            |text: &str| *dialect == Dialect::GEMINI && slot != Slot::Address && text.matches('%').count() > 1;
        let is_withheld =
            |name: &str| dialect.withheld.iter().any(|start| name.to_ascii_uppercase().starts_with(start));
        note(Obstacle::KeyringSecret, template.secrets().next().is_some());
        note(Obstacle::WorkingFolder, slot == Slot::Cwd && !dialect.keeps_cwd);
        note(Obstacle::UnexpandedReference, template.variables().next().is_some() && !expands(dialect, slot, template));
        note(Obstacle::DefaultValue, template.variables().any(|(_, optional)| optional));
        note(
            Obstacle::ExpandedLiteral,
            starts_specially || template.literals().any(|text| has_reference(text) || has_percents(text)),
        );
        note(Obstacle::NonAsciiHeader, matches!(slot, Slot::Header(_)) && !template.literals().all(str::is_ascii));
        note(Obstacle::WithheldVariable, matches!(slot, Slot::Variable(name) if is_withheld(name)));
    }
    found.sort();
    found.dedup();
    found
}

fn expands(dialect: &Dialect, slot: Slot<'_>, template: &Template) -> bool {
    match (dialect.references, slot) {
        (References::None, _) | (_, Slot::Command | Slot::Argument(_) | Slot::Cwd) => false,
        (_, Slot::Address) => dialect.expands_address,
        (References::ByName, Slot::Variable(own)) => template.whole_variable().is_some_and(|name| name.as_str() == own),
        (References::ByName, _) => template.whole_variable().is_some(),
        _ => true,
    }
}

/// A bare word is looked for where the server starts, as far as that is known.
pub fn has_folder(connection: &Connection, project: Option<&Path>) -> bool {
    let mut start = project.map(PathBuf::from).unwrap_or_default();
    if let Connection::Local(local) = connection {
        start.extend(local.cwd.as_ref().map(|cwd| cwd.masked()));
    }
    connection.names_folder(|path| {
        let path = start.join(path);
        path.is_absolute() && path.is_dir()
    })
}
