//! Turning one cell of the matrix round: which edits of a card's rows would do it. Each way is tried on a copy of
//! the card, so only [`decide`] says what works.

use serde::{Deserialize, Serialize};

use super::{Extent, Reason, decide, extent};
use crate::card::tools::{Pins, TickError, Tool, is_writable, toggled};
use crate::card::{Card, CardLimits, Effect, Name, Row, ToolList, ToolUse, User, Who, WhoKind};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RowAction {
    /// Adds to their Include row.
    Grant,
    /// Takes out of their Include rows.
    Withdraw,
    /// Adds to their Exclude row.
    Exclude,
    /// Takes a whole pattern, which stands in the place of the tool, out of their Exclude rows. Spelling it out would let in tools to come.
    Readmit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowEdit {
    pub action: RowAction,
    pub who: Who,
    /// `None` is the server as a whole.
    pub tool: Option<String>,
}

impl RowEdit {
    /// `tested` are the server's tools. Changes nothing where the rows say so already.
    pub fn apply(&self, limits: &mut CardLimits, tested: &[Tool]) -> Result<(), TickError> {
        let tool = self.tool.as_deref();
        if self.action != RowAction::Readmit && tool.is_some_and(|tool| !is_writable(tool)) {
            return Err(TickError::Unwritable);
        }
        let narrows_for_all = self.action == RowAction::Withdraw && self.who == Who::everyone();
        if limits.all_users && self.action != RowAction::Exclude && !narrows_for_all {
            return Ok(());
        }
        if limits.all_users {
            limits.all_users = false;
            add(&mut limits.rows, &Who::everyone(), Effect::Include, None);
        }
        match self.action {
            RowAction::Grant => add(&mut limits.rows, &self.who, Effect::Include, tool),
            RowAction::Exclude if tool.is_some_and(|tool| tool.contains(char::is_whitespace)) => {
                return Err(TickError::Unwritable);
            }
            RowAction::Exclude => add(&mut limits.rows, &self.who, Effect::Exclude, tool),
            RowAction::Withdraw => {
                limits.rows.retain_mut(|row| !self.is_own(row, Effect::Include) || withdraw(row, tool, tested));
            }
            RowAction::Readmit => {
                limits.rows.retain_mut(|row| !self.is_own(row, Effect::Exclude) || readmit(row, tool));
            }
        }
        Ok(())
    }

    fn is_own(&self, row: &Row, effect: Effect) -> bool {
        row.who == self.who && row.effect == effect
    }
}

fn add(rows: &mut Vec<Row>, who: &Who, effect: Effect, tool: Option<&str>) {
    let Some(row) = rows.iter_mut().find(|row| row.who == *who && row.effect == effect) else {
        return rows.push(Row { who: who.clone(), id: None, effect, tools: tool.map(ToolList::stored) });
    };
    match (&row.tools, tool) {
        (Some(list), Some(tool)) if !list.covers(tool) => row.tools = Some(ToolList::stored(&format!("{list};{tool}"))),
        (Some(_), None) => row.tools = None,
        _ => {}
    }
}

/// Says whether anything is left of the row.
fn withdraw(row: &mut Row, tool: Option<&str>, tested: &[Tool]) -> bool {
    let Some(name) = tool else { return false };
    let tool = Tool { name: name.to_owned(), ..Tool::default() };
    if tool.is_on(row.tools.as_ref()) {
        let Ok(rest) = toggled(row.tools.as_ref(), tested, &tool) else { return false };
        row.tools = Some(ToolList::stored(&rest));
    }
    true
}

/// Says whether anything is left of the row.
fn readmit(row: &mut Row, pattern: Option<&str>) -> bool {
    let Some((list, pattern)) = row.tools.as_ref().zip(pattern) else {
        return row.tools.is_some() || pattern.is_some();
    };
    let mut kept = list.patterns().to_vec();
    kept.retain(|own| own != pattern);
    row.tools = Some(ToolList::stored(&kept.join(";")));
    !kept.is_empty()
}

/// One way to turn a cell round.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Way {
    pub rows: Vec<RowEdit>,
    /// The groups that the cell's user leaves.
    pub leaves: Vec<Name>,
}

#[derive(Debug, PartialEq)]
pub enum Toggle {
    /// The cell's own Include row decides it.
    Direct(Way),
    /// Something else does, so the administrator must choose. With no way, only the card itself can change it.
    Choice(Vec<Way>),
}

/// What decides a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decider {
    OwnRow,
    Group,
    Exclusion,
    /// Its own fields, or the lack of a row.
    Card,
}

/// A user, or a group, against a card or one of its tools.
pub struct Cell<'a> {
    pub card: &'a Card,
    pub pins: Option<&'a Pins>,
    pub who: &'a Who,
    /// For a group, someone who is in it alone.
    pub user: &'a User,
    pub tool: Option<&'a Tool>,
    pub tested: &'a [Tool],
    pub setting: ToolUse,
}

impl Cell<'_> {
    pub fn answer(&self) -> (Extent, Vec<Reason>) {
        extent(self.card, self.pins, self.user, self.tool, self.setting)
    }

    /// For a server as a whole, also where it is other tools that are given.
    pub fn differs_from(&self, other: &Self) -> bool {
        let limits = |cell: &Self| decide(cell.card, Some(cell.user), None, cell.setting).limits;
        if self.tool.is_some() { self.answer().0 != other.answer().0 } else { limits(self) != limits(other) }
    }

    /// For what [`Cell::answer`] gave.
    pub fn decider(&self, (extent, reasons): &(Extent, Vec<Reason>)) -> Decider {
        let includers = named_in(reasons, Effect::Include);
        match extent {
            Extent::Nothing if !named_in(reasons, Effect::Exclude).is_empty() => Decider::Exclusion,
            _ if *extent == Extent::Nothing || includers.is_empty() => Decider::Card,
            _ if includers.iter().all(|includer| includer == self.who) => Decider::OwnRow,
            _ => Decider::Group,
        }
    }

    pub fn toggle(&self) -> Toggle {
        let (extent, reasons) = self.answer();
        let is_wanted = extent == Extent::Nothing;
        let own = Way {
            rows: vec![self.edit(if is_wanted { RowAction::Grant } else { RowAction::Withdraw }, self.who)],
            leaves: Vec::new(),
        };
        if self.gives_after(&own) == Some(is_wanted) {
            return Toggle::Direct(own);
        }
        let mut ways = if is_wanted { self.ways_to_grant(&own) } else { self.ways_to_withdraw(&own, &reasons) };
        ways.retain(|way| self.gives_after(way) == Some(is_wanted));
        Toggle::Choice(ways)
    }

    fn ways_to_grant(&self, own: &Way) -> Vec<Way> {
        let mut lifted = Vec::new();
        for row in self.card.limits.rows.iter().filter(|row| row.effect == Effect::Exclude && self.user.is(&row.who)) {
            for tool in self.bars_in(row) {
                let edit = RowEdit { action: RowAction::Readmit, who: row.who.clone(), tool };
                if !lifted.contains(&edit) {
                    lifted.push(edit);
                }
            }
        }
        let excluded = distinct(lifted.iter().map(|edit| &edit.who));
        let mut ways = vec![Way { rows: lifted, leaves: Vec::new() }];
        ways.extend(self.way_by_leaving(&excluded));
        for way in &mut ways {
            // An Exclude row may have been all that stood in the way.
            if self.gives_after(way) != Some(true) {
                way.rows.extend(own.rows.iter().cloned());
            }
        }
        ways
    }

    /// The patterns of an Exclude row that bar this cell. `None` is the row as a whole.
    fn bars_in(&self, row: &Row) -> Vec<Option<String>> {
        let Some(list) = &row.tools else { return vec![None] };
        let bars = |pattern: &&String| {
            self.tool.is_some_and(|tool| ToolList::stored(pattern).matches_any_case(&tool.name) == Some(true))
        };
        list.patterns().iter().filter(bars).cloned().map(Some).collect()
    }

    fn ways_to_withdraw(&self, own: &Way, reasons: &[Reason]) -> Vec<Way> {
        let mut includers = named_in(reasons, Effect::Include);
        let exclusion = self.way_by_rows(RowAction::Exclude, std::slice::from_ref(self.who));
        let by_rows = self.way_by_rows(RowAction::Withdraw, &includers);
        let has_own_row = includers.extract_if(.., |includer| includer == self.who).count() > 0;
        let rows = if has_own_row { own.rows.clone() } else { Vec::new() };
        let by_leaving = self.way_by_leaving(&includers).map(|way| Way { rows, ..way });
        [Some(exclusion), by_leaving, Some(by_rows)].into_iter().flatten().collect()
    }

    fn way_by_rows(&self, action: RowAction, whom: &[Who]) -> Way {
        Way { rows: whom.iter().map(|who| self.edit(action, who)).collect(), leaves: Vec::new() }
    }

    /// Only a user can leave, and only groups other than Herkes.
    fn way_by_leaving(&self, whom: &[Who]) -> Option<Way> {
        let can_be_left = |who: &Who| who.kind == WhoKind::Group && !who.name.is_everyone();
        (self.who.kind == WhoKind::User && whom.iter().all(can_be_left))
            .then(|| Way { rows: Vec::new(), leaves: whom.iter().map(|who| who.name.clone()).collect() })
    }

    fn edit(&self, action: RowAction, who: &Who) -> RowEdit {
        RowEdit { action, who: who.clone(), tool: self.tool.map(|tool| tool.name.clone()) }
    }

    /// `None` when the way cannot be written.
    fn gives_after(&self, way: &Way) -> Option<bool> {
        let (mut card, mut user) = (self.card.clone(), self.user.clone());
        for edit in &way.rows {
            edit.apply(&mut card.limits, self.tested).ok()?;
        }
        card.limits.settle_users();
        user.groups.retain(|group| !way.leaves.contains(group));
        Some(Cell { card: &card, user: &user, ..*self }.answer().0 != Extent::Nothing)
    }
}

/// Whom the rows of this effect among the reasons are for.
fn named_in(reasons: &[Reason], effect: Effect) -> Vec<Who> {
    let rows = reasons.iter().filter_map(|reason| if let Reason::Row(row) = reason { Some(row) } else { None });
    distinct(rows.filter(|row| row.effect == effect).map(|row| &row.who))
}

fn distinct<'a>(whom: impl Iterator<Item = &'a Who>) -> Vec<Who> {
    whom.cloned().collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
