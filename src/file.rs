//! Reading a config file, and replacing it so that it is always either the old one or the new one.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use crate::system::{self, System};

pub const LARGEST_MIB: u64 = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileError {
    pub path: PathBuf,
    pub fault: FileFault,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FileFault {
    Syntax { format: String, line: usize, column: usize },
    NotAConfig,
    NotAnObject(String),
    RepeatedKey(String),
    NotUtf8,
    OtherFormat(String),
    TooLarge(u64),
    Missing,
    TooDeep { limit: usize },

    NotApprovals,
    ApprovalsFull,
    NotAFile,
    LinkInRepository,
    ReadOnly,
    ChangedMeanwhile,
    FolderGone,
    NoBackup(String),
    Io(String),
}

impl From<io::Error> for FileFault {
    fn from(error: io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl FileFault {
    pub fn at(self, path: &Path) -> FileError {
        FileError { path: path.to_owned(), fault: self }
    }
}

/// A file as it was when it was read.
#[derive(Clone)]
pub struct Snapshot {
    /// With links followed, so that replacing the file keeps them.
    path: PathBuf,
    text: Option<String>,
}

/// New content that lies beside its file, complete and synced. Dropping it changes nothing.
pub struct Staged {
    before: Snapshot,
    /// `None` removes the file.
    beside: Option<TempPath>,
}

impl Snapshot {
    /// Links inside `repository` are refused; any other is followed.
    pub fn read(path: &Path, repository: Option<&Path>) -> Result<Self, FileFault> {
        let in_repository = |part: &&Path| repository.is_some_and(|root| part.starts_with(root) && *part != root);
        if path.ancestors().take_while(in_repository).any(Path::is_symlink) {
            return Err(FileFault::LinkInRepository);
        }
        let text = read_text(path)?;
        // Not `canonicalize`, which fails on a link to a file that is yet to be made. A loop of links has failed above.
        let mut path = path.to_owned();
        while let Ok(destination) = fs::read_link(&path) {
            path = folder_of(&path).join(destination);
        }
        Ok(Self { path, text })
    }

    /// `None` when there is no file.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    pub fn into_text(self) -> Option<String> {
        self.text
    }

    pub fn folder_exists(&self) -> bool {
        folder_of(&self.path).is_dir()
    }

    /// Looks at the mode too: a rename would replace a read-only file, and an administrator's account passes every check.
    pub fn check_writable(&self) -> Result<(), FileFault> {
        let is_read_only = |metadata: Metadata| metadata.permissions().readonly();
        let folder = folder_of(&self.path).ancestors().find_map(|folder| fs::metadata(folder).ok());
        // On Windows a folder's read-only attribute does not mean that.
        let read_only =
            fs::metadata(&self.path).is_ok_and(is_read_only) || (cfg!(unix) && folder.is_some_and(is_read_only));
        if read_only { Err(FileFault::ReadOnly) } else { Ok(()) }
    }

    /// A new file gets `mode`, less the umask; an existing one keeps its own.
    pub fn stage(&self, text: &str, mode: u32) -> Result<Staged, FileFault> {
        self.check_writable()?;
        let write = || {
            fs::create_dir_all(folder_of(&self.path))?;
            let mut beside =
                builder(if self.text.is_some() { 0o600 } else { mode }).tempfile_in(folder_of(&self.path))?;
            if self.text.is_some() {
                copy_access(&self.path, &beside)?;
            } else if mode & 0o077 == 0 {
                system::restrict_to_owner(beside.path())?;
            }
            beside.write_all(text.as_bytes())?;
            beside.as_file().sync_all()?;
            Ok(beside.into_temp_path())
        };
        let beside = write().map_err(|error: io::Error| match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => FileFault::ReadOnly,
            _ => error.into(),
        })?;
        Ok(Staged { before: self.clone(), beside: Some(beside) })
    }

    pub fn stage_removal(&self) -> Staged {
        Staged { before: self.clone(), beside: None }
    }

    fn check_unchanged(&self) -> Result<(), FileFault> {
        if read_text(&self.path)? == self.text { Ok(()) } else { Err(FileFault::ChangedMeanwhile) }
    }
}

impl Staged {
    pub fn replace(self) -> Result<(), FileFault> {
        self.before.check_unchanged()?;
        let (mut beside, path) = (self.beside, &self.before.path);
        System::CURRENT.once_free(|| match beside.take() {
            Some(staged) => staged.persist(path).map_err(|refusal| {
                beside = Some(refusal.path);
                refusal.error
            }),
            None => fs::remove_file(path),
        })?;
        // The rename is done; where a folder cannot be synced, as on Windows, it still stands.
        _ = File::open(folder_of(&self.before.path)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// `None` when there is no file.
pub fn read_bytes(path: &Path, largest_mib: u64) -> Result<Option<Vec<u8>>, FileFault> {
    let size = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error.into()),
        Ok(metadata) if !metadata.is_file() => return Err(FileFault::NotAFile),
        Ok(metadata) if metadata.len() > largest_mib << 20 => return Err(FileFault::TooLarge(largest_mib)),
        Ok(metadata) => metadata.len(),
    };
    let mut bytes = Vec::with_capacity(size as usize);
    File::open(path)?.take(largest_mib << 20).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn read_text(path: &Path) -> Result<Option<String>, FileFault> {
    // UTF-16 without a byte order mark is valid UTF-8, with a NUL in every other place.
    let text = |bytes| String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or(FileFault::NotUtf8);
    read_bytes(path, LARGEST_MIB)?.map(text).transpose()
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn builder(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    builder.prefix(".mcpdesk-");
    builder
}

fn copy_access(original: &Path, to: &NamedTempFile) -> io::Result<()> {
    // One that is gone meanwhile is noticed before the rename.
    let Ok(metadata) = fs::metadata(original) else { return Ok(()) };
    cfg_select! {
        windows => system::windows::copy_rights(original, to.path())?,
        _ => {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only an administrator's account may give a file away, and only there would the owner change.
            _ = fchown(to, Some(metadata.uid()), Some(metadata.gid()));
        }
    };
    to.as_file().set_permissions(metadata.permissions())
}
