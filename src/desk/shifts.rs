//! Who gains and who loses by a change.

use std::collections::{BTreeMap, BTreeSet};

use tr::tr;

use super::{Outcome, Whose};
use crate::card::Name;
use crate::card::text::first_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shift {
    GainsServer,
    GainsMore,
    LosesSome,
    LosesServer,
}

impl Shift {
    /// `is_within` says whether its first gives no more than its second.
    pub(super) fn between<T: PartialEq>(
        old: Option<&T>,
        new: Option<&T>,
        is_within: impl Fn(&T, &T) -> bool,
    ) -> Vec<Self> {
        let shifts = match (old, new) {
            _ if old == new => [None, None],
            (Some(old), Some(new)) => {
                [(!is_within(new, old)).then_some(Self::GainsMore), (!is_within(old, new)).then_some(Self::LosesSome)]
            }
            (None, _) => [Some(Self::GainsServer), None],
            (_, None) => [Some(Self::LosesServer), None],
        };
        shifts.into_iter().flatten().collect()
    }
}

/// Who gains and who loses what, leaving out the files of `own`, who is making the change.
pub fn shifts<T>(Outcome { files, served, revoked_tokens, .. }: &Outcome<T>, own: Option<&Name>) -> Vec<String> {
    const MOST_NAMED: usize = 30;
    let mut people: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for file in files
        .iter()
        .filter(|file| !matches!(&file.whose, Whose::User(name) | Whose::UnknownLogin(name) if Some(name) == own))
    {
        let who = if file.whose == Whose::Anyone {
            tr!("whoever uses {}", file.path.display())
        } else {
            file.whose.to_string()
        };
        file.shifts
            .iter()
            .for_each(|(shift, server)| _ = people.entry((shift, server)).or_default().insert(who.clone()));
    }
    for (shift, server, who) in served.iter().filter(|(.., who)| Some(who) != own) {
        people.entry((shift, server)).or_default().insert(who.to_string());
    }
    let line = |((shift, server), people): ((&Shift, &String), BTreeSet<String>)| {
        let people = first_of(people, MOST_NAMED).join(", ");
        match shift {
            Shift::GainsServer => tr!("Gains {}: {}", server, people),
            Shift::GainsMore => tr!("Gains tools or is asked less on {}: {}", server, people),
            Shift::LosesSome => tr!("Loses tools or is asked more on {}: {}", server, people),
            Shift::LosesServer => tr!("Loses {}: {}", server, people),
        }
    };
    let tokens = (*revoked_tokens > 0).then(|| tr!("Tokens that are revoked for good: {}.", revoked_tokens));
    people.into_iter().map(line).chain(tokens).collect()
}
