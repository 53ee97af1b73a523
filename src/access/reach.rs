//! What a server itself may touch, as far as its card says: its folders, or the scopes of its sign-in.

use serde::{Deserialize, Serialize};

use crate::card::{Connection, Transport};

/// What a change adds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reach {
    Folders(Vec<String>),
    AnyFolder,
    Scopes(Vec<String>),
    AnyScope,
}

impl Reach {
    pub fn added(old: &Connection, new: &Connection) -> Option<Self> {
        if old == new {
            return None;
        }
        if new.transport() == Transport::Stdio {
            let [had, mut has] = [old, new].map(|connection| connection.folders(|_| false));
            if has.is_empty() {
                return (!had.is_empty()).then_some(Self::AnyFolder);
            }
            has.retain(|folder| !had.iter().any(|earlier| is_inside(folder, earlier)));
            return (!has.is_empty()).then_some(Self::Folders(has));
        }
        match (old.scopes(), new.scopes()) {
            ([], _) => None,
            (_, []) => Some(Self::AnyScope),
            (had, has) => {
                let added: Vec<_> = has.iter().filter(|scope| !had.contains(scope)).cloned().collect();
                (!added.is_empty()).then_some(Self::Scopes(added))
            }
        }
    }
}

/// By the text alone, since the folders may be on another computer.
fn is_inside(folder: &str, other: &str) -> bool {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let rest = folder.strip_prefix(other.trim_end_matches(SEPARATORS));
    rest.is_some_and(|rest| rest.is_empty() || (rest.starts_with(SEPARATORS) && !rest.contains("..")))
}
