//! Reading the files, or the snippet, that cards are imported from. Nothing is started or written.

use std::path::{Path, PathBuf};

use crate::card::text::decode;
use crate::card::{Client, Scope};
use crate::clients::source::Source;
use crate::clients::{FileError, FileFault, FileKind, LARGEST_MIB, plain_pi_file, read_bytes};
use crate::desk::files::FilePlace;
use crate::desk::piagent::apply_rules_to_import;
use crate::desk::{Desk, Result};

pub enum ConfigInput {
    /// Every assistant's files, personal and in the project.
    Discover,
    File(PathBuf),
    Snippet(String),
}

/// May hold secrets.
pub struct Configs {
    pub(super) sources: Vec<Source>,
    pub(super) unreadable: Vec<FileError>,
    pub(super) project: PathBuf,
}

impl Desk {
    /// `client` limits the search to one assistant, or says whose the file or snippet is.
    pub fn read_configs(&self, input: &ConfigInput, client: Option<Client>, project: &Path) -> Result<Configs> {
        let mut configs = Configs { sources: Vec::new(), unreadable: Vec::new(), project: project.to_owned() };
        match input {
            ConfigInput::Snippet(text) => {
                configs.sources.push(Source::parse(text, None, None, client).map_err(|fault| fault.at("-".as_ref()))?);
            }
            ConfigInput::File(path) => {
                let path = if path.is_dir() {
                    path.clone()
                } else {
                    FilePlace::of(&self.machine, FileKind::default(), project, Some(path))?.path
                };
                configs.sources.push(
                    self.read_source(&path, client)
                        .and_then(|source| source.ok_or(FileFault::Missing))
                        .map_err(|fault| fault.at(&path))?,
                );
            }
            ConfigInput::Discover => {
                let is_asked =
                    |kind: &FileKind| client.is_none_or(|client| FileKind::new(client, kind.scope) == Some(*kind));
                let mut paths: Vec<_> =
                    FileKind::all().filter(is_asked).map(|kind| kind.file(&self.machine, project)).collect();
                paths.dedup();
                paths.extend(plain_pi_file(&self.machine).filter(|_| is_asked(&Scope::PiGlobal.into())));
                for path in paths {
                    match self.read_source(&path, None) {
                        Ok(source) => configs.sources.extend(source),
                        Err(fault) => configs.unreadable.push(fault.at(&path)),
                    }
                }
            }
        }
        apply_rules_to_import(&self.machine, &mut configs.sources);
        Ok(configs)
    }

    fn read_source(&self, path: &Path, client: Option<Client>) -> std::result::Result<Option<Source>, FileFault> {
        let parse =
            |bytes: Vec<u8>| Source::parse(&decode(&bytes), Some(path), FileKind::of_path(path, &self.machine), client);
        read_bytes(path, LARGEST_MIB)?.map(parse).transpose()
    }
}
