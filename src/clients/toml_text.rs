//! TOML, read as JSON values and edited in place.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;
use toml_edit::visit_mut::VisitMut;
use toml_edit::{DocumentMut, Formatted, Item, Table, TableLike};

use super::document::{Rank, arranged};
use super::{Edit, FileFault};

/// The parser's own limit.
const DEEPEST: usize = 80;

/// The parser's own message quotes the line, which may hold a secret.
fn fault(text: &str, span: Option<std::ops::Range<usize>>) -> FileFault {
    let before = span.and_then(|span| text.get(..span.start)).unwrap_or_default();
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    FileFault::Syntax { format: "TOML".to_owned(), line: before.matches('\n').count() + 1, column }
}

pub(super) fn parse(text: &str) -> Result<Value, FileFault> {
    toml_edit::de::from_str(text).map_err(|error| {
        if error.message().contains("recurs") {
            FileFault::TooDeep { limit: DEEPEST }
        } else {
            fault(text, error.span())
        }
    })
}

pub(super) fn edited(text: &str, key: &'static str, edits: &[Edit], rank: &Rank<'_>) -> Result<String, FileFault> {
    let before = parse(text)?;
    let mut tree: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| fault(text, error.span()))?;
    // A comment at the end of the file is not the new entry's.
    let mut loose = tree.trailing().as_str().filter(|text| text.contains('#')).unwrap_or_default().to_owned();
    if !loose.is_empty() {
        tree.set_trailing("");
    }
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = tree.entry(key).or_insert(Item::Table(implicit));
    let is_inline = servers.is_inline_table();
    let servers = servers.as_table_like_mut().ok_or(FileFault::NotAnObject(key.to_owned()))?;
    for edit in edits {
        match edit {
            Edit::Remove(name) => {
                loose.insert_str(0, &servers.remove(name).as_ref().map(comments_above).unwrap_or_default());
            }
            Edit::Put(name, value) => {
                if !servers.contains_key(name) {
                    let mut table = Table::new();
                    if !loose.is_empty() && !is_inline {
                        table.decor_mut().set_prefix(std::mem::take(&mut loose) + "\n");
                    }
                    servers.insert(
                        name,
                        if is_inline { toml_edit::value(table.into_inline_table()) } else { Item::Table(table) },
                    );
                }
                let entry = servers
                    .get_mut(name)
                    .and_then(Item::as_table_like_mut)
                    .ok_or(FileFault::NotAnObject(key.to_owned()))?;
                update(entry, &before[key][name], value)?;
            }
        }
    }
    arrange(servers, rank);
    if !loose.is_empty() {
        tree.set_trailing(loose);
    }
    // The library writes every line end as LF.
    let edited = tree.to_string();
    Ok(if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited })
}

/// They may be about what came before, so they outlive the entry.
fn comments_above(entry: &Item) -> String {
    let above = entry.as_table().and_then(|table| table.decor().prefix()?.as_str());
    above.filter(|text| text.contains('#')).unwrap_or_default().to_owned()
}

/// Changes only the keys that differ, which keeps the comments between the others.
fn update(table: &mut dyn TableLike, before: &Value, after: &Value) -> Result<(), FileFault> {
    let keys = |value: &'_ Value| value.as_object().cloned().unwrap_or_default();
    for key in keys(before).keys() {
        if after.get(key).is_none() {
            table.remove(key);
        }
    }
    for (key, field) in keys(after).iter().filter(|(key, field)| before[key] != **field) {
        let written = field.serialize(toml_edit::ser::ValueSerializer::new());
        let mut written = written.map_err(|error| FileFault::Io(error.to_string()))?;
        match table.get_mut(key) {
            Some(Item::Table(inner)) if field.is_object() => update(inner, &before[key], field)?,
            Some(Item::Value(old)) => {
                *written.decor_mut() = old.decor().clone();
                *old = written;
            }
            _ => _ = table.insert(key, Item::Value(written)),
        }
    }
    Ok(())
}

/// Tables are written by their position, and one with none after the table before it.
fn arrange(servers: &mut dyn TableLike, rank: &Rank<'_>) {
    let Some(places) = arranged(servers.iter().map(|(name, _)| name.to_owned()).collect(), rank) else { return };
    let mut positions = servers.iter().map(|(_, entry)| entry.as_table()?.position()).collect::<Vec<_>>().into_iter();
    let mut entries: Vec<_> = servers
        .iter()
        .filter_map(|(name, _)| servers.get_key_value(name))
        .map(|(key, entry)| (key.clone(), entry.clone()))
        .collect();
    entries.sort_by_key(|(name, _)| places.get(name.get()).copied());
    servers.clear();
    for (name, mut entry) in entries {
        let position = positions.next().flatten();
        if let Some(table) = entry.as_table_mut() {
            table.set_position(position);
        }
        servers.entry_format(&name).or_insert(entry);
    }
}

pub(super) fn with_strings(text: &str, replacements: &HashMap<String, String>) -> String {
    struct Replacer<'a>(&'a HashMap<String, String>);

    impl VisitMut for Replacer<'_> {
        fn visit_string_mut(&mut self, node: &mut Formatted<String>) {
            if let Some(replacement) = self.0.get(node.value()) {
                let decor = node.decor().clone();
                *node = Formatted::new(replacement.clone());
                *node.decor_mut() = decor;
            }
        }
    }

    let mut tree: DocumentMut = text.parse().unwrap_or_default();
    Replacer(replacements).visit_document_mut(&mut tree);
    tree.to_string()
}
