//! Who gains and who loses which tools by a change, in words that both front ends use.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use tr::tr;

use super::{FileReport, Outcome, Whose};
use crate::access::{Reach, Shift, ToolSet};
use crate::card::Name;
use crate::card::text::{first_of, join, turkish_order};

const MOST_NAMED: usize = 30;
const MOST_LINES: usize = 200;

/// All who gain, or lose, the same tools of one server.
#[derive(Clone, Debug, PartialEq)]
pub struct AccessChange {
    pub shift: Shift,
    pub server: String,
    pub tools: ToolSet,
    /// With [`Shift::GainsReach`], what the tools now work on too.
    pub reach: Option<Reach>,
    /// The first of them, where `count` is larger.
    pub people: Vec<Person>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Person {
    User(Name),
    /// Has a file here, and is no user.
    Login(Name),
    /// Whoever has this file of a repository.
    ReaderOf(PathBuf),
}

/// Adds what the files give beyond what the cards' own change tells: a file may be new, or for no user. Gains come first.
pub(super) fn with_files(mut changes: Vec<AccessChange>, files: &[FileReport]) -> Vec<AccessChange> {
    let told: HashSet<_> = changes.iter().map(|change| (change.shift.is_gain(), change.server.clone())).collect();
    let mut by_files: BTreeMap<_, Vec<Person>> = BTreeMap::new();
    for file in files {
        let person = match &file.whose {
            Whose::User(name) => Person::User(name.clone()),
            Whose::UnknownLogin(name) => Person::Login(name.clone()),
            Whose::Anyone | Whose::DeletedUser => Person::ReaderOf(file.path.clone()),
        };
        for (shift, server, tools) in &file.shifts {
            if !matches!(person, Person::User(_)) || !told.contains(&(shift.is_gain(), server.clone())) {
                by_files.entry((*shift, server, tools)).or_default().push(person.clone());
            }
        }
    }
    for ((shift, server, tools), mut people) in by_files {
        people.dedup();
        let (server, tools) = (server.clone(), tools.clone());
        changes.push(AccessChange { shift, server, tools, reach: None, count: people.len(), people });
    }
    changes.sort_by_key(|change| change.shift);
    changes
}

impl<T> Outcome<T> {
    /// Who gains and who loses what, leaving out what touches only `own`, who is making the change.
    pub fn access_lines(&self, own: Option<&Name>) -> Vec<String> {
        let is_own = |person: &Person| matches!(person, Person::User(name) | Person::Login(name) if Some(name) == own);
        let changes = self.access.iter().filter(|change| !change.people.iter().all(is_own));
        let mut lines = first_of(changes.map(AccessChange::to_string), MOST_LINES);
        let released = |command| tr!("The gateway will run this command, which came from a file: {}", command);
        lines.extend(first_of(self.released_commands.iter().map(released), MOST_LINES));
        lines
    }

    /// What to show before the change is made.
    pub fn review_of_access(&self, own: Option<&Name>) -> Vec<String> {
        let mut lines = self.access_lines(own);
        if self.revoked_tokens > 0 {
            lines.push(tr!("Tokens that are revoked for good: {}.", self.revoked_tokens));
        }
        lines
    }
}

impl fmt::Display for Person {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(name) | Self::Login(name) => name.fmt(f),
            Self::ReaderOf(file) => f.write_str(&tr!("whoever uses {}", file.display())),
        }
    }
}

impl AccessChange {
    pub fn reach_text(&self) -> Option<String> {
        Some(match self.reach.as_ref()? {
            Reach::Folders(folders) => tr!("the folder {}", folders.join(", ")),
            Reach::AnyFolder => tr!("any folder"),
            Reach::Scopes(scopes) => tr!("the OAuth scope {}", scopes.join(", ")),
            Reach::AnyScope => tr!("every OAuth scope"),
        })
    }
}

impl fmt::Display for AccessChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { shift, server, tools, reach: _, people, count } = self;
        let mut named: Vec<_> = people.iter().take(MOST_NAMED).map(Person::to_string).collect();
        named.sort_by(|a, b| turkish_order(a, b));
        if *count > named.len() {
            named.push(tr!("and {} more", count - named.len()));
        }
        let people = named.join(", ");
        let who = match shift {
            Shift::GainsServer => tr!("Gains {}: {}", server, people),
            Shift::GainsMore => tr!("Gains tools or is asked less on {}: {}", server, people),
            Shift::GainsReach => tr!("Gains {} on {}: {}", self.reach_text().unwrap_or_default(), server, people),
            Shift::LosesSome => tr!("Loses tools or is asked more on {}: {}", server, people),
            Shift::LosesServer => return f.write_str(&tr!("Loses {}: {}", server, people)),
        };
        let listed = |names: &[String]| join(first_of(names.iter().cloned(), MOST_NAMED), ", ");
        let names = if tools.names == ["*"] { tr!("All tools") } else { listed(&tools.names) };
        if tools.except.is_empty() {
            write!(f, "{who} ({names})")
        } else {
            write!(f, "{who} ({})", tr!("{}, except {}", names, listed(&tools.except)))
        }
    }
}
