//! Searching, sorting and paging a table that is too long to read whole.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params_from_iter};
use serde::{Deserialize, Serialize};

use super::{Result, Tx, json};
use crate::card::text::{fold, fold_loosely, turkish_order};
use crate::progress::Progress;

pub trait Column: Copy {
    const TABLE: &str;
    /// The newest comes first.
    const USUAL_ORDER: &str;

    /// An SQL expression. A time is in milliseconds since 1970.
    fn value(self) -> &'static str;

    /// An SQL ordering term, with no direction.
    fn order(self) -> &'static str;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Match<C> {
    /// Whatever its case and accents.
    Contains(C, String),
    OneOf(C, Vec<String>),
    During(C, Range<Timestamp>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order<C> {
    pub column: C,
    pub is_descending: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search<C> {
    /// A row must meet one match of each term.
    pub terms: Vec<Vec<Match<C>>>,
    pub order: Option<Order<C>>,
    /// From an earlier [`Page`], so that rows which have come since do not move the later pages.
    pub up_to: Option<i64>,
    /// Looks at only this many of the newest rows, for an answer that comes at once.
    pub depth: Option<u32>,
}

impl<C> Default for Search<C> {
    fn default() -> Self {
        Self { terms: Vec::new(), order: None, up_to: None, depth: None }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Page<T> {
    pub rows: Vec<T>,
    /// See [`Search::up_to`].
    pub up_to: i64,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { rows: self.rows.into_iter().map(convert).collect(), up_to: self.up_to }
    }
}

/// SQL that must hold for a row, and the values of its parameters.
#[derive(Clone)]
pub(super) struct Condition {
    sql: String,
    values: Vec<Value>,
}

impl Condition {
    pub fn new(sql: impl Into<String>, values: impl IntoIterator<Item = Value>) -> Self {
        Self { sql: sql.into(), values: values.into_iter().collect() }
    }

    pub fn all(conditions: Vec<Self>) -> Self {
        Self::joined(conditions, " AND ", "1")
    }

    pub fn any(conditions: Vec<Self>) -> Self {
        Self::joined(conditions, " OR ", "0")
    }

    fn joined(conditions: Vec<Self>, operator: &str, with_none: &str) -> Self {
        let parts: Vec<_> = conditions.iter().map(|condition| format!("({})", condition.sql)).collect();
        let sql = if parts.is_empty() { with_none.to_owned() } else { parts.join(operator) };
        Self::new(sql, conditions.into_iter().flat_map(|condition| condition.values))
    }

    pub fn one_of(expression: &str, values: &impl Serialize) -> Result<Self> {
        Ok(Self::new(format!("{expression} IN (SELECT value FROM json_each(?))"), [json(values)?.into()]))
    }

    pub fn during(expression: &str, period: &Range<Timestamp>) -> Self {
        let ends = [period.start, period.end].map(|time| time.as_millisecond().into());
        Self::new(format!("{expression} >= ? AND {expression} < ?"), ends)
    }

    fn of<C: Column>(wanted: &Match<C>) -> Result<Self> {
        Ok(match wanted {
            Match::Contains(column, word) => {
                Self::new(format!("contains_loosely({}, ?)", column.value()), [fold_loosely(word).into()])
            }
            Match::OneOf(column, words) => Self::one_of(column.value(), words)?,
            Match::During(column, period) => Self::during(column.value(), period),
        })
    }
}

impl Tx<'_> {
    /// The `rows` of those that meet both `scope` and `search`. `read` gets the `selected` columns.
    pub(super) fn page<C: Column, T>(
        &self,
        selected: &str,
        scope: Condition,
        search: &Search<C>,
        rows: &Range<usize>,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Page<T>> {
        let (Condition { sql: condition, values }, up_to) = self.condition_of(scope, search)?;
        let order = match search.order {
            Some(Order { column, is_descending: true }) => format!("{} DESC, id DESC", column.order()),
            Some(Order { column, is_descending: false }) => format!("{}, id", column.order()),
            // Left to itself, SQLite would walk the whole index of times to find the few newest ids.
            None if search.depth.is_some() => format!("+{}", C::USUAL_ORDER),
            None => C::USUAL_ORDER.to_owned(),
        };
        // Only the ids are sorted, which keeps a late page quick and small.
        let sql = format!(
            "SELECT {selected} FROM {table} WHERE id IN (SELECT id FROM {table} WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?) ORDER BY {order}",
            table = C::TABLE
        );
        let bounds = [rows.len(), rows.start].map(|number| Value::from(i64::try_from(number).unwrap_or(i64::MAX)));
        Ok(Page { rows: self.all(&sql, params_from_iter(values.into_iter().chain(bounds)), read)?, up_to })
    }

    pub(super) fn count<C: Column>(&self, scope: Condition, search: &Search<C>) -> Result<usize> {
        let (Condition { sql: condition, values }, _) = self.condition_of(scope, search)?;
        let sql = format!("SELECT count(*) FROM {} WHERE {condition}", C::TABLE);
        Ok(self.one(&sql, params_from_iter(values), |row| row.get::<_, u32>(0))?.unwrap_or_default() as usize)
    }

    fn condition_of<C: Column>(&self, scope: Condition, search: &Search<C>) -> Result<(Condition, i64)> {
        let newest = format!("SELECT coalesce(max(id), 0) FROM {}", C::TABLE);
        let up_to = match search.up_to {
            Some(id) => id,
            None => self.one(&newest, [], |row| row.get(0))?.unwrap_or_default(),
        };
        // The plus keeps SQLite from choosing this bound, which nearly every row meets, over an index.
        let mut conditions = vec![Condition::new("+id <= ?", [up_to.into()]), scope];
        if let Some(depth) = search.depth {
            conditions.push(Condition::new("id > ?", [(up_to - i64::from(depth)).into()]));
        }
        for term in &search.terms {
            conditions.push(Condition::any(term.iter().map(Condition::of).collect::<Result<_>>()?));
        }
        Ok((Condition::all(conditions), up_to))
    }
}

/// SQLite's own case folding and ordering know no Turkish letters.
pub(super) fn teach_turkish(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_collation("turkish", turkish_order)?;
    connection.create_scalar_function("fold", 1, flags, |call| Ok(fold(text_in(call, 0))))?;
    let folded = std::cell::RefCell::new(HashMap::new());
    connection.create_scalar_function("contains_loosely", 2, flags, move |call| {
        Ok(contains_loosely(text_in(call, 0), text_in(call, 1), &mut folded.borrow_mut()))
    })
}

fn text_in<'a>(call: &'a Context<'_>, argument: usize) -> &'a str {
    call.get_raw(argument).as_str().unwrap_or_default()
}

/// A log repeats few texts many times, so each is folded once and kept in `folded`.
fn contains_loosely(text: &str, word: &str, folded: &mut HashMap<String, String>) -> bool {
    const MOST_KEPT: usize = 20_000;
    if let Some(known) = folded.get(text) {
        return known.contains(word);
    }
    if folded.len() == MOST_KEPT {
        folded.clear();
    }
    folded.entry(text.to_owned()).or_insert(fold_loosely(text)).contains(word)
}

/// Has each statement end with an error once `progress` is cancelled.
pub(super) fn stop_when_cancelled(connection: &mut Connection, progress: Arc<Progress>) -> Result<()> {
    const STEPS_BETWEEN_LOOKS: i32 = 10_000;
    Ok(connection.progress_handler(STEPS_BETWEEN_LOOKS, Some(move || progress.check().is_err()))?)
}
