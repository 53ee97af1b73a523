//! Following the pages of a server's tool list, to its end or to the limit.

use serde_json::Value;
use tr::tr;

pub const MOST_TOOLS: usize = 10_000;
pub const NEXT_CURSOR: &str = "nextCursor";

#[derive(Debug, thiserror::Error)]
#[error("{}", tr!("The server lists more than the limit of {} tools.", MOST_TOOLS))]
pub struct TooManyTools;

/// Counts pages as well as tools, which ends a server whose cursors go round in a circle.
#[derive(Clone, Copy, Default)]
pub struct Paging {
    pages: usize,
}

impl Paging {
    /// Takes a page's cursor and the tools so far. Gives the cursor to ask with, or `None` after the last page.
    pub fn turn(&mut self, cursor: Option<Value>, tools: usize) -> Result<Option<Value>, TooManyTools> {
        self.pages += 1;
        if self.pages.max(tools) > MOST_TOOLS {
            Err(TooManyTools)
        } else {
            Ok(cursor.filter(|cursor| !cursor.is_null()))
        }
    }

    /// Counted as many pages, for a server that announces a change at every listing.
    pub fn restarted(self) -> Self {
        Self { pages: self.pages + MOST_TOOLS / 10 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_cursor_goes_on_and_a_circle_ends() {
        let mut paging = Paging::default();
        assert_eq!(paging.turn(Some("".into()), 0).unwrap(), Some("".into()));
        assert_eq!(paging.turn(Some(Value::Null), MOST_TOOLS).unwrap(), None);
        assert!(paging.turn(None, MOST_TOOLS + 1).is_err());
        assert!((0..MOST_TOOLS).any(|_| paging.turn(Some("again".into()), 0).is_err()));
    }
}
