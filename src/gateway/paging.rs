//! Following the pages of a server's tool list: to its end, until it repeats itself, or to the limit.

use std::collections::HashSet;

use serde_json::Value;
use serde_json::value::RawValue;

use super::wire::Object;

pub const MOST_TOOLS: usize = 10_000;
const NEXT_CURSOR: &str = "nextCursor";

#[derive(Debug)]
pub struct TooManyTools;

/// One listing, from its first page on.
#[derive(Default)]
pub struct Paging {
    cursors: HashSet<Value>,
    names: HashSet<String>,
    /// What to ask for the next page with. `None` before the first page and after the last.
    pub cursor: Option<Value>,
}

impl Paging {
    /// Leaves in `page` only the tools that no earlier page had, and a cursor only if it leads somewhere new.
    pub fn turn(&mut self, page: &mut Object<'_>) -> Result<(), TooManyTools> {
        let mut tools: Vec<Box<RawValue>> = page.get("tools").unwrap_or_default();
        let count = tools.len();
        if count > MOST_TOOLS {
            return Err(TooManyTools);
        }
        let name_of = |tool: &RawValue| Object::parse(tool.get())?.get::<String>("name");
        tools.retain(|tool| name_of(tool).is_none_or(|name| self.names.insert(name)));
        let is_repeated_page = count > 0 && tools.is_empty();
        let cursor = page.value(NEXT_CURSOR);
        self.cursor = (!cursor.is_null() && !is_repeated_page && self.cursors.insert(cursor.clone())).then_some(cursor);
        if self.names.len().max(self.cursors.len()) > MOST_TOOLS {
            return Err(TooManyTools);
        }
        page.set("tools", &tools);
        if self.cursor.is_none() {
            page.remove(NEXT_CURSOR);
        }
        Ok(())
    }

    /// Whether an error for the next page is just the end. By an empty cursor, some servers mean that there is none.
    pub fn may_have_ended(&self) -> bool {
        self.cursor.as_ref().is_some_and(|cursor| cursor == "")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn turn(paging: &mut Paging, names: &[&str], cursor: &str) -> Result<Value, TooManyTools> {
        let tools: Value = names.iter().map(|name| json!({ "name": name })).collect();
        let written = json!({ "tools": tools, NEXT_CURSOR: cursor }).to_string();
        let mut page = Object::parse(&written).unwrap();
        paging.turn(&mut page).map(|()| json!([page.value("tools").as_array().unwrap().len(), page.value(NEXT_CURSOR)]))
    }

    #[test]
    fn a_cursor_is_followed_until_it_or_its_page_repeats() {
        let mut circle = Paging::default();
        assert_eq!(turn(&mut circle, &["a"], "").unwrap(), json!([1, ""]));
        assert_eq!(turn(&mut circle, &[], "2").unwrap(), json!([0, "2"]));
        assert_eq!(turn(&mut circle, &["a", "b"], "").unwrap(), json!([1, null]));

        let mut clock = Paging::default();
        assert_eq!(turn(&mut clock, &["a"], "10:00:01").unwrap(), json!([1, "10:00:01"]));
        assert_eq!(turn(&mut clock, &["a"], "10:00:02").unwrap(), json!([0, null]));

        let mut endless = Paging::default();
        assert!((0..=MOST_TOOLS).any(|number| turn(&mut endless, &[], &number.to_string()).is_err()));
    }
}
