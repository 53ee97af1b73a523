//! What a server offers, cut down to what the limits admit.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::mirror::{Mirror, mirrors};
use super::paging::{MOST_TOOLS, TooManyTools};
use super::wire::{self, Object};
use crate::access::{Decision, Limits};
use crate::card::tools::digest;

/// The admitted tools that the server has listed, with the arguments that each wants in headers.
#[derive(Default)]
pub struct Catalog(HashMap<String, Vec<Mirror>>);

impl Catalog {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn has(&self, tool: &str) -> bool {
        self.0.contains_key(tool)
    }

    pub fn headers_for(&self, tool: &str, params: &Object<'_>) -> Vec<(String, String)> {
        let Some(mirrors) = self.0.get(tool).filter(|mirrors| !mirrors.is_empty()) else { return Vec::new() };
        let arguments = params.get("arguments").unwrap_or_default();
        mirrors.iter().filter_map(|mirror| mirror.header_for(&arguments)).collect()
    }

    /// Takes in one page of a listing, and leaves only the admitted tools in it.
    pub fn absorb(&mut self, page: &mut Object<'_>, limits: &Limits, mirrored: bool) -> Result<(), TooManyTools> {
        let listed: Vec<&RawValue> = page.get("tools").unwrap_or_default();
        if listed.len() > MOST_TOOLS {
            return Err(TooManyTools);
        }
        // A tool that is listed again may have changed, and must be admitted anew.
        listed
            .iter()
            .filter_map(|tool| Object::parse(tool.get())?.get::<String>("name"))
            .for_each(|name| _ = self.0.remove(&name));
        let admitted: Vec<_> = listed
            .into_iter()
            .filter(|tool| self.admit(tool, limits, mirrored).is_some())
            .map(RawValue::to_owned)
            .collect();
        page.set("tools", &admitted);
        // This list is one person's, whatever the server said of its own.
        if page.raw("cacheScope").is_some() {
            page.set("cacheScope", &"private");
        }
        if self.0.len() > MOST_TOOLS {
            self.0.clear();
            return Err(TooManyTools);
        }
        Ok(())
    }

    fn admit(&mut self, tool: &RawValue, limits: &Limits, mirrored: bool) -> Option<()> {
        if let Some(pins) = &limits.pins {
            pins.get(&digest(serde_json::from_str(tool.get()).ok()?))?;
        }
        let tool = Object::parse(tool.get())?;
        let name = tool.get::<String>("name").filter(|name| limits.decide(name) != Decision::Deny)?;
        let mirrors =
            if mirrored { mirrors(&tool.get::<Value>("inputSchema").unwrap_or_default())? } else { Vec::new() };
        self.0.insert(name, mirrors);
        Some(())
    }
}

/// Under a tool list, the server offers tools and nothing else.
pub fn is_tool_business(method: &str) -> bool {
    const METHODS: [&str; 7] =
        [wire::INITIALIZE, "ping", wire::DISCOVER, wire::LIST_TOOLS, wire::CALL_TOOL, wire::SET_LEVEL, wire::LISTEN];
    let is_hidden =
        ["notifications/resources/", "notifications/prompts/"].iter().any(|prefix| method.starts_with(prefix));
    METHODS.contains(&method) || method.starts_with("tasks/") || (method.starts_with("notifications/") && !is_hidden)
}

/// Takes resources and prompts out of the answer to `initialize` or `server/discover`.
pub fn hide_other_capabilities(handshake: &mut Object<'_>) {
    let mut capabilities: serde_json::Map<_, _> = handshake.get("capabilities").unwrap_or_default();
    capabilities.retain(|name, _| !["resources", "prompts", "completions"].contains(&name.as_str()));
    handshake.set("capabilities", &capabilities);
}

/// Takes them out of what `subscriptions/listen` asks for.
pub fn hide_other_subscriptions(params: &mut Object<'_>) {
    let mut wanted: serde_json::Map<_, _> = params.get("notifications").unwrap_or_default();
    wanted.retain(|name, _| !name.starts_with("resource") && !name.starts_with("prompt"));
    params.set("notifications", &wanted);
}
