//! What an assistant says that it can do. A server is told the same, since it may offer other tools to another.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::gateway::approval::can_ask;

/// In bytes. A longer capability is not passed on.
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
        passed_on.retain(|name, value| name != "roots" && name.len() + value.to_string().len() <= LONGEST);
        Self { modern, can_ask: can_ask(capabilities), capabilities: passed_on.into() }
    }

    pub fn capabilities(&self) -> Value {
        Value::Object(Map::clone(&self.capabilities))
    }
}
