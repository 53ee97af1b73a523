//! Who gains and loses by the files, beyond what the cards' own change tells: a file may be new, or for no user.

use std::collections::{BTreeMap, HashSet};

use super::{FileReport, FileUser};
use crate::company::{AccessChange, Beneficiary};

/// The gains come first.
pub fn with_files(mut changes: Vec<AccessChange>, files: &[FileReport]) -> Vec<AccessChange> {
    let told: HashSet<_> = changes.iter().map(|change| (change.kind.is_gain(), change.server.clone())).collect();
    let mut by_files: BTreeMap<_, Vec<Beneficiary>> = BTreeMap::new();
    for file in files {
        let person = match &file.user {
            FileUser::User(name) => Beneficiary::User(name.clone()),
            FileUser::UnknownLogin(name) => Beneficiary::Login(name.clone()),
            FileUser::Anyone | FileUser::Deleted => Beneficiary::ReaderOf(file.path.clone()),
        };
        for (kind, server, tools) in &file.access_changes {
            if !matches!(person, Beneficiary::User(_)) || !told.contains(&(kind.is_gain(), server.clone())) {
                by_files.entry((*kind, server, tools)).or_default().push(person.clone());
            }
        }
    }
    for ((kind, server, tools), mut people) in by_files {
        people.dedup();
        changes.push(AccessChange {
            kind,
            server: server.clone(),
            tools: tools.clone(),
            reach: None,
            count: people.len(),
            people,
        });
    }
    changes.sort_by_key(|change| change.kind);
    changes
}
