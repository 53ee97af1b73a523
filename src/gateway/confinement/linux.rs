//! Shutting a process in with what Linux offers. The kernel lets no process look into another, through `/proc` or
//! otherwise, that is outside its own user namespace or Landlock domain.

use std::collections::BTreeSet;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use landlock::{
    ABI, Access, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus,
    path_beneath_rules,
};
use rustix::fs::{Mode, OFlags};
use rustix::mount::{
    MountFlags, MountPropagationFlags, mount, mount_bind, mount_bind_recursive, mount_change, mount_remount,
};
use rustix::process::{DumpableBehavior, getegid, geteuid, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, UnshareFlags, capabilities, set_capabilities, set_no_new_privs};

use super::private::Folder;
use super::{Confinement, Means};

pub fn enter(Confinement { means, families, former_families, paths, command }: &Confinement) -> io::Result<()> {
    let mut paths: Vec<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    for family in former_families.iter().filter(|family| family.parent().is_some_and(Path::exists)) {
        paths.extend(Folder::of(std::slice::from_ref(family))?.into_iter().flat_map(|folder| folder.private));
    }
    let folders = Folder::of(families)?;
    match means {
        Means::Mounts => {
            unshare(UnshareFlags::NEWNS)?;
            cover(&folders, &paths)?;
            // Any domain parts the processes. Without `Refer`, no file could be moved to another folder.
            restrict(AccessFs::MakeBlock | AccessFs::Refer, AccessFs::Refer.into(), &[])?;
        }
        Means::UserNamespace => {
            enter_user_namespace()?;
            cover(&folders, &paths)?;
        }
        Means::Landlock => grant_all_beside(folders, paths)?,
    }
    drop_privileges()?;
    match command.split_first() {
        Some((program, arguments)) => Err(Command::new(program).args(arguments).envs(other_temp_folder()).exec()),
        None => Ok(()),
    }
}

/// Under Landlock alone, a temporary folder that is above the database takes no new files, and a browser needs some.
fn other_temp_folder() -> Option<(&'static str, PathBuf)> {
    tempfile::tempfile().err()?;
    Some(("TMPDIR", env::home_dir()?.join(".cache")))
}

pub fn keep_memory_private() -> io::Result<()> {
    Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

#[expect(unsafe_code)]
fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of open files is unsafe, and no caller asks for that.
    Ok(unsafe { rustix::thread::unshare_unsafe(namespaces) }?)
}

fn enter_user_namespace() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

fn cover(folders: &[Folder], paths: &[PathBuf]) -> io::Result<()> {
    let working_folder = env::current_dir()?;
    // Shares that are mounted later still arrive, and nothing that is mounted here gets out.
    mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    for folder in folders {
        if folder.is_worked_in() {
            for path in &folder.private {
                cover_path(path)?;
            }
        } else if folder.path.exists() {
            cover_folder(&folder.path, &folder.others)?;
        }
    }
    for path in paths {
        cover_path(path)?;
    }
    // Until it is entered anew, the working folder is the one under the cover.
    env::set_current_dir(working_folder)
}

fn cover_path(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => cover_folder(path, &[]),
        Ok(_) => Ok(mount_bind("/dev/null", path)?),
        // A journal that is gone again, or a path under an earlier cover.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Lays a folder that has only the `kept` entries over this one, which also hides the files that come later.
fn cover_folder(path: &Path, kept: &[PathBuf]) -> io::Result<()> {
    let beneath = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    mount("tmpfs", path, "tmpfs", MountFlags::empty(), c"mode=755")?;
    for entry in kept {
        let original =
            Path::new(&format!("/proc/self/fd/{}", beneath.as_raw_fd())).join(entry.file_name().unwrap_or_default());
        let Ok(found) = fs::symlink_metadata(&original) else { continue };
        if found.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(&original)?, entry)?;
            continue;
        }
        if found.is_dir() {
            fs::create_dir(entry)?;
        } else {
            fs::write(entry, "")?;
        }
        mount_bind_recursive(&original, entry)?;
    }
    // What a server wrote into the cover would be lost without a word.
    Ok(mount_remount(path, MountFlags::RDONLY, "")?)
}

fn grant_all_beside(folders: Vec<Folder>, mut hidden: Vec<PathBuf>) -> io::Result<()> {
    // npx, uvx and browsers make these at their first start, which would be too late.
    if let Some(home) = env::home_dir() {
        for cache in [".npm", ".cache", ".config", ".local/share/uv"] {
            _ = fs::create_dir_all(home.join(cache));
        }
    }
    let mut above = BTreeSet::from([PathBuf::from("/")]);
    for folder in folders {
        above.extend(folder.path.ancestors().map(Path::to_owned));
        hidden.extend(folder.private);
    }
    above.extend(hidden.iter().flat_map(|path| path.ancestors().skip(1)).map(Path::to_owned));
    let mut granted = Vec::new();
    for folder in above.iter().filter(|folder| !hidden.iter().any(|hidden| folder.starts_with(hidden))) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            // A rule for a link would be one for its target, which may be hidden.
            if !above.contains(&path) && !hidden.contains(&path) && !path.is_symlink() {
                granted.push(path);
            }
        }
    }
    restrict(AccessFs::from_all(ABI::V3), AccessFs::ReadDir.into(), &granted)
}

/// Of the `handled` rights, the process keeps some `everywhere`, and all of them under the `granted` paths.
fn restrict(handled: BitFlags<AccessFs>, everywhere: BitFlags<AccessFs>, granted: &[PathBuf]) -> io::Result<()> {
    let restricted = || -> Result<_, RulesetError> {
        Ruleset::default()
            .handle_access(handled)?
            .create()?
            .add_rules(path_beneath_rules(["/"], everywhere))?
            .add_rules(path_beneath_rules(granted, handled))?
            .restrict_self()
    };
    match restricted().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::ErrorKind::Unsupported.into()),
        RulesetStatus::PartiallyEnforced | RulesetStatus::FullyEnforced => Ok(()),
    }
}

/// With these, root could lift a cover, open a file by its number, or read any process's memory.
fn drop_privileges() -> io::Result<()> {
    let dropped = CapabilitySet::SYS_ADMIN
        | CapabilitySet::SYS_PTRACE
        | CapabilitySet::PERFMON
        | CapabilitySet::BPF
        | CapabilitySet::DAC_READ_SEARCH
        | CapabilitySet::SYS_RAWIO
        | CapabilitySet::SYS_MODULE;
    let mut sets = capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        set.remove(dropped);
    }
    set_capabilities(None, sets)?;
    // Otherwise root would get them back with the next program.
    Ok(set_no_new_privs(true)?)
}
