//! Checking newly typed Exclude lists against a server's tools: a slip there would exclude nothing.

use super::{Error, Result};
use crate::card::text::nearest;
use crate::card::tools::Tool;
use crate::card::{Card, Effect, Field, InputError, Row, ToolList};

/// Refuses a whole name that matches no tool. Gives the patterns with a `*` that match none, which may be meant for
/// tools to come. What a row said `before` is never refused: the server may have dropped that tool. Nor is anything
/// when the test was of another command or address.
pub(super) fn check_exclusions(
    card: &Card,
    before: Option<&Card>,
    tested: &[Tool],
    is_test_current: bool,
) -> Result<Vec<String>> {
    let tools: Vec<_> = tested.iter().filter(|tool| tool.is_offered()).map(|tool| tool.name.as_str()).collect();
    let old_rows = before.map_or(&[][..], |card| &card.limits.rows);
    let (mut problems, mut idle) = (Vec::new(), Vec::new());
    for (index, row) in card.limits.rows.iter().enumerate() {
        for pattern in excluded_by(row) {
            let is_stored = old_rows
                .iter()
                .any(|old| old.id == row.id && old.who.kind == row.who.kind && excluded_by(old).contains(pattern));
            let list = ToolList::stored(pattern);
            if is_stored || tools.iter().any(|tool| list.matches_any_case(tool) == Some(true)) {
                continue;
            }
            match nearest(pattern, tools.iter().copied()) {
                None => {}
                Some(_) if pattern.contains('*') || !is_test_current => idle.push(pattern.clone()),
                Some((nearest, _)) => {
                    problems.push(
                        InputError::NoSuchTool { typed: pattern.clone(), nearest: nearest.to_owned() }
                            .at(Field::Row(index)),
                    );
                }
            }
        }
    }
    if problems.is_empty() { Ok(idle) } else { Err(Error::Invalid(problems)) }
}

fn excluded_by(row: &Row) -> &[String] {
    match (&row.tools, row.effect) {
        (Some(list), Effect::Exclude) => list.patterns(),
        _ => &[],
    }
}
