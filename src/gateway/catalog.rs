//! What a server offers, cut down to what the limits admit.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::definition;
use super::mirror::{Mirror, mirrors};
use super::paging::{MOST_TOOLS, TooManyTools};
use super::wire::{self, Object};
use crate::access::{Decision, UserLimits};
use crate::card::tools::digest;

/// The admitted tools that the server has listed, with the arguments that each wants in headers.
#[derive(Default)]
pub struct ToolCatalog(HashMap<String, Vec<Mirror>>);

/// Who a page of tools is for.
#[derive(Clone, Copy)]
pub struct Audience<'a> {
    pub limits: &'a UserLimits,
    pub is_modern: bool,
    /// Its calls repeat arguments in headers.
    pub mirrors: bool,
}

impl ToolCatalog {
    pub fn has(&self, tool: &str) -> bool {
        self.0.contains_key(tool)
    }

    pub fn headers_for(&self, tool: &str, params: &Object<'_>) -> Vec<(String, String)> {
        let Some(mirrors) = self.0.get(tool).filter(|mirrors| !mirrors.is_empty()) else { return Vec::new() };
        let arguments = params.value("arguments");
        mirrors.iter().filter_map(|mirror| mirror.header_for(&arguments)).collect()
    }

    /// Takes in one page of a listing, and leaves only the admitted tools in it. Gives those that are too broken to offer.
    pub fn absorb(&mut self, page: &mut Object<'_>, audience: Audience<'_>) -> Result<Vec<String>, TooManyTools> {
        let listed: Vec<Box<RawValue>> = page.get("tools").unwrap_or_default();
        if listed.len() > MOST_TOOLS {
            return Err(TooManyTools);
        }
        let (mut admitted, mut broken) = (Vec::new(), Vec::new());
        for written in &listed {
            let Some(mut tool) = Object::parse(written.get()) else { continue };
            let Some(name) = tool.get::<String>("name") else { continue };
            // A tool that is listed again may have changed, and must be admitted anew.
            self.0.remove(&name);
            let is_accepted = audience.limits.pins.as_ref().is_none_or(|pins| pins.contains(&digest(written.get())));
            if !is_accepted || audience.limits.decide(&name) == Decision::Deny {
                continue;
            }
            let mirrors = if audience.mirrors { mirrors(&tool.value("inputSchema")) } else { Some(Vec::new()) };
            let Some(mirrors) = mirrors.filter(|_| definition::mend(&mut tool, audience.is_modern)) else {
                broken.push(name);
                continue;
            };
            if audience.limits.has_lists() {
                definition::forget_views(&mut tool);
            }
            self.0.insert(name, mirrors);
            admitted.push(tool);
        }
        page.set("tools", &admitted);
        // This list is one person's, whatever the server said of its own.
        if page.raw("cacheScope").is_some() {
            page.set("cacheScope", &"private");
        }
        if self.0.len() > MOST_TOOLS {
            self.0.clear();
            return Err(TooManyTools);
        }
        Ok(broken)
    }
}

/// Under a tool list, the server offers tools and nothing else.
pub fn is_tool_business(method: &str) -> bool {
    const METHODS: [&str; 7] = [
        wire::INITIALIZE,
        wire::PING,
        wire::DISCOVER,
        wire::LIST_TOOLS,
        wire::CALL_TOOL,
        wire::SET_LEVEL,
        wire::LISTEN,
    ];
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
