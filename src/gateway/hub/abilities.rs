//! What an assistant says that it can do. A server is told the same, since it may offer other tools to another.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::gateway::approval::can_ask;

/// In bytes. Capabilities past this are not passed on.
const LONGEST: usize = 4096;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Abilities {
    pub modern: bool,
    /// Whether it can show a form.
    pub can_ask: bool,
    capabilities: Arc<Map<String, Value>>,
}

impl Abilities {
    pub fn of(capabilities: Option<Value>, modern: bool) -> Self {
        let mut passed_on = capabilities.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
        // A server would serve the assistant's roots in place of the card's folders.
        passed_on.shift_remove("roots");
        let mut room = LONGEST;
        passed_on.retain(|name, value| {
            let left = room.checked_sub(name.len() + value.to_string().len());
            room = left.unwrap_or(room);
            left.is_some()
        });
        Self { modern, can_ask: can_ask(capabilities), capabilities: passed_on.into() }
    }

    pub fn capabilities(&self) -> Value {
        Value::Object(Map::clone(&self.capabilities))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_small_capabilities_are_cut_like_one_large() {
        let many: Map<_, _> = (0..20_000).map(|number| (number.to_string(), Value::Bool(true))).collect();
        assert!(Abilities::of(Some(many.into()), false).capabilities().to_string().len() < 2 * LONGEST);
    }
}
