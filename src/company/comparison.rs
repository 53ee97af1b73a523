//! Who gains and who loses by the cards themselves: the database before a change, against the same after it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Result, Touched};
use crate::access::{ChangeKind, Reach, ToolSet, UserLimits, changes_between, tools_within};
use crate::card::{Card, CardLimits, Name, ToolUse, User, Who, WhoKind};
use crate::store::{StoredCard, StoredUser, Tx};

/// All who gain, or lose, the same tools of one server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessChange {
    pub kind: ChangeKind,
    pub server: String,
    pub tools: ToolSet,
    /// With [`ChangeKind::GainsReach`], what the tools now work on too.
    pub reach: Option<Reach>,
    /// Only the first of them, where `count` is larger.
    pub people: Vec<Beneficiary>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Beneficiary {
    User(Name),
    /// Has a file here, and is no user.
    Login(Name),
    /// Whoever has this file of a repository.
    ReaderOf(PathBuf),
}

/// What makes a card or a person the same before and after.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum SameBy {
    #[default]
    Id,
    Name,
}

impl SameBy {
    pub fn of(self, id: i64, name: &Name) -> String {
        match self {
            Self::Id => format!("{id:012}"),
            Self::Name => name.key().to_owned(),
        }
    }

    pub fn of_card(self, StoredCard { id, card, .. }: &StoredCard) -> String {
        match self {
            Self::Id => format!("{:012}", id.0),
            Self::Name => format!("{} {:?}", card.code.key(), card.project),
        }
    }
}

/// `None` on the side where it does not exist.
type BeforeAndAfter<T> = [Option<T>; 2];

pub(super) fn compare(sides: [&Tx<'_>; 2], touched: &Touched) -> Result<Vec<AccessChange>> {
    let tool_use = [sides[0].tool_use()?, sides[1].tool_use()?];
    let same_by = touched.everything.unwrap_or_default();
    let is_whole = touched.everything.is_some() || tool_use[0] != tool_use[1];

    let mut cards = if is_whole || !touched.users.is_empty() {
        paired([sides[0].cards()?, sides[1].cards()?], |stored| same_by.of_card(stored))
    } else {
        let ids: HashSet<_> = touched.cards.iter().copied().collect();
        let mut cards =
            paired([sides[0].cards_among(&ids)?, sides[1].cards_among(&ids)?], |stored| same_by.of_card(stored));
        cards.retain(|[old, new]| !old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| gives_the_same(old, new)));
        cards
    };
    cards.retain(|pair| pair.iter().flatten().any(|stored| may_give_anything(&stored.card)));
    if cards.is_empty() {
        return Ok(Vec::new());
    }

    let rows = cards.iter().flatten().flatten().flat_map(|stored| &stored.card.limits.rows);
    let on_rows: HashSet<_> = rows.map(|row| row.who.name.key()).collect();
    let pairs = if is_whole || (!touched.users.is_empty() && !touched.cards.is_empty()) {
        paired_users([sides[0].users()?, sides[1].users()?], same_by)
    } else if touched.cards.is_empty() {
        paired_users([sides[0].users_among(&touched.users)?, sides[1].users_among(&touched.users)?], same_by)
    } else {
        let unchanged = sides[1].users_seen_by(&on_rows)?.into_iter().map(|stored| Rc::new(stored.user));
        unchanged.map(|user| [Some(user.clone()), Some(user)]).collect()
    };
    let people = People::new(pairs, &on_rows);

    // Ten thousand people on each of a thousand cards are more than anyone reads.
    let most_named = (100_000 / cards.len()).max(30);
    let mut changes = Vec::new();
    for card in &cards {
        changes.extend(people.changes_on(card, sides, tool_use, most_named));
    }
    Ok(changes)
}

/// In the order that they have afterwards, and then those that are gone.
fn paired<T>([before, after]: [Vec<T>; 2], key: impl Fn(&T) -> String) -> Vec<BeforeAndAfter<T>> {
    let mut before: BTreeMap<_, _> = before.into_iter().map(|old| (key(&old), old)).collect();
    let mut pairs: Vec<_> = after.into_iter().map(|new| [before.remove(&key(&new)), Some(new)]).collect();
    pairs.extend(before.into_values().map(|old| [Some(old), None]));
    pairs
}

fn paired_users(sides: [Vec<StoredUser>; 2], same_by: SameBy) -> Vec<BeforeAndAfter<Rc<User>>> {
    let pairs = paired(sides, |stored| same_by.of(stored.id.0, &stored.user.name));
    pairs.into_iter().map(|pair| pair.map(|side| side.map(|stored| Rc::new(stored.user)))).collect()
}

fn gives_the_same(old: &StoredCard, new: &StoredCard) -> bool {
    // There is no `..`, so that a new field must be judged here.
    let Card { active, limits, connection, code: _, name: _, order: _, note: _, project: _ } = &old.card;
    *active == new.card.active
        && *limits == CardLimits { timeout: limits.timeout, ..new.card.limits.clone() }
        && old.pins() == new.pins()
        && Reach::added(connection, &new.card.connection).is_none()
}

fn may_give_anything(card: &Card) -> bool {
    card.active && (card.limits.all_users || card.limits.includes_anyone())
}

/// The people to compare, each known by their place in `pairs`.
struct People {
    /// Someone who is inactive is as good as absent.
    pairs: Vec<BeforeAndAfter<Rc<User>>>,
    /// For each side, whom a row with this name is about.
    named_by: [HashMap<Who, Vec<usize>>; 2],
}

impl People {
    /// `on_rows` are the keys of the names that some row has.
    fn new(pairs: Vec<BeforeAndAfter<Rc<User>>>, on_rows: &HashSet<&str>) -> Self {
        let pairs: Vec<_> = pairs.into_iter().map(|pair| pair.map(|side| side.filter(|user| user.active))).collect();
        let mut named_by = [HashMap::<_, Vec<_>>::new(), HashMap::new()];
        for (at, pair) in pairs.iter().enumerate() {
            for (user, named) in pair.iter().zip(&mut named_by) {
                let Some(user) = user else { continue };
                let groups =
                    user.groups.iter().filter(|group| !group.is_everyone()).map(|group| (WhoKind::Group, group));
                for (kind, name) in groups.chain([(WhoKind::User, &user.name)]) {
                    if on_rows.contains(name.key()) {
                        named.entry(Who { kind, name: name.clone() }).or_default().push(at);
                    }
                }
            }
        }
        Self { pairs, named_by }
    }

    /// Those whom the same rows name get the same, so the rule is asked once for each such class.
    fn classes_on(&self, card: &BeforeAndAfter<StoredCard>) -> Vec<Vec<usize>> {
        let presence = |[old, new]: &BeforeAndAfter<_>| usize::from(old.is_some()) + 2 * usize::from(new.is_some());
        let mut class_of: Vec<_> = self.pairs.iter().map(presence).collect();
        let mut count = 4;
        for (stored, named_by) in card.iter().zip(&self.named_by) {
            for row in stored.iter().flat_map(|stored| &stored.card.limits.rows) {
                let mut split = HashMap::new();
                for person in named_by.get(&row.who).into_iter().flatten() {
                    let unused = count + split.len();
                    class_of[*person] = *split.entry(class_of[*person]).or_insert(unused);
                }
                count += split.len();
            }
        }
        let mut classes = vec![Vec::new(); count];
        for (person, class) in class_of.into_iter().enumerate() {
            classes[class].push(person);
        }
        classes.retain(|class| !class.is_empty());
        classes
    }

    fn changes_on(
        &self,
        card: &BeforeAndAfter<StoredCard>,
        sides: [&Tx<'_>; 2],
        tool_use: [ToolUse; 2],
        most_named: usize,
    ) -> Vec<AccessChange> {
        let Some((latest, tx)) = card.iter().zip(sides).rev().find_map(|(stored, tx)| Some((stored.as_ref()?, tx)))
        else {
            return Vec::new();
        };
        let limits = |person: usize, side: usize| -> Option<UserLimits> {
            let user = self.pairs[person][side].as_deref()?;
            Some(card[side].as_ref()?.grant(Some(user), tool_use[side]).ok()?.limits)
        };
        let reach = match card {
            [Some(old), Some(new)] => Reach::added(&old.card.connection, &new.card.connection),
            _ => None,
        };
        let mut tested = None;
        let mut people_by_change: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for class in self.classes_on(card) {
            let (old, new) = (limits(class[0], 0), limits(class[0], 1));
            if old == new && (reach.is_none() || new.is_none()) {
                continue;
            }
            // A list of tools that cannot be read must not stop a withdrawal.
            let tested = tested.get_or_insert_with(|| tx.tools(latest.id).ok().flatten().unwrap_or_default());
            let mut differences = changes_between(old.as_ref(), new.as_ref(), tested);
            if let (Some(_), Some(_), Some(new)) = (&reach, &old, &new) {
                differences.extend(tools_within(new, tested).map(|tools| (ChangeKind::GainsReach, tools)));
            }
            for difference in differences {
                people_by_change.entry(difference).or_default().extend(&class);
            }
        }
        let mut changes = Vec::new();
        for ((kind, tools), mut people) in people_by_change {
            people.sort_unstable();
            let users = people.iter().filter_map(|person| self.pairs[*person].iter().flatten().last());
            let named = users.take(most_named).map(|user| Beneficiary::User(user.name.clone())).collect();
            changes.push(AccessChange {
                kind,
                server: latest.card.code.to_string(),
                tools,
                reach: reach.clone().filter(|_| kind == ChangeKind::GainsReach),
                people: named,
                count: people.len(),
            });
        }
        changes
    }
}
