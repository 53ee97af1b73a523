//! The limits of an entry. One that a card cannot say exactly is made stricter, and never dropped.

use serde_json::Value;

use super::{EntryReader, Remark, Unreadable, scalars};
use crate::access::{Decision, UserLimits};
use crate::card::ToolList;
use crate::clients::merge::runs_unasked;

const ALLOW_LISTS: [&str; 6] =
    ["includeTools", "enabled_tools", "enabledTools", "allowedTools", "allowed_tools", "tools"];
const DENY_LISTS: [&str; 5] = ["excludeTools", "disabled_tools", "disabledTools", "disallowedTools", "blockedTools"];

fn list(key: &str, patterns: &[String]) -> Result<Option<ToolList>, Unreadable> {
    let unreadable = || Unreadable::Value(key.to_owned());
    // A separator in a name would make two of it.
    if patterns.iter().any(|pattern| pattern.contains([';', ',', '\n', '\r'])) {
        return Err(unreadable());
    }
    ToolList::parse(&patterns.join(";")).map_err(|_| unreadable())
}

/// Whether a key that is not understood may take something away. Its name, or one inside it, is all there is to go by.
pub(super) fn may_limit(key: &str, value: &Value) -> bool {
    const RESTRICTING: &str = "deny deni block exclud disabl restrict forbid blacklist sandbox isolat readonly confirm \
        approv consent limit filter guardrail hide hidden only except";
    const PERMITTING: &str = "tool allow includ enabl activ permi whitelist scope root polic access role \
        paths dirs directories folders users groups";
    // These only spare the user a question, or say how tools are shown.
    const HARMLESS: &str = "autoapprove autoapprovetools alwaysallow alwaysallowed directtools toolprefix tooltimeout supportsparalleltoolcalls";
    let plain = |text: &str| text.to_ascii_lowercase().replace(['_', '-'], "");
    let name = plain(key);
    let has = |stems: &str| stems.split(' ').any(|stem| name.contains(stem));
    match value {
        _ if name.contains("comment") || HARMLESS.split(' ').any(|known| known == name) => false,
        Value::Bool(is_on) => {
            if has(RESTRICTING) {
                *is_on
            } else {
                has(PERMITTING) && !is_on
            }
        }
        // Where the entry was installed.
        Value::String(place) if name == "scope" && ["user", "project", "local", "global"].contains(&&**place) => false,
        Value::String(mode) if plain(mode) == "readonly" => true,
        Value::Object(inner) if inner.iter().any(|(key, value)| may_limit(key, value)) => true,
        _ => has(RESTRICTING) || has(PERMITTING),
    }
}

/// Codex's modes, of which `writes` asks before some tools.
fn is_asking_mode(mode: &Value) -> bool {
    !mode.is_null() && mode != "approve" && mode != "auto"
}

impl EntryReader<'_> {
    /// Adds the entry's own limits to those that its guard has.
    pub(super) fn limits(&mut self, mut limits: UserLimits) -> Result<UserLimits, Unreadable> {
        let (mut allowed, mut denied) = (Vec::new(), Vec::new());
        limits.approval = self.approval(limits.approval, &mut denied);
        for key in ALLOW_LISTS {
            if let Some((_, names)) = self.take(&[key]) {
                allowed.push((key, scalars(key, &names)?));
            }
        }
        for key in DENY_LISTS {
            if let Some((_, names)) = self.take(&[key]) {
                denied.extend(scalars(key, &names)?);
            }
        }
        let exposures = self.take(&["toolExposure"]).map(|(_, exposures)| exposures).unwrap_or_default();
        let mut exposed = Vec::new();
        for (name, exposure) in exposures.as_object().into_iter().flatten() {
            if exposure == "hidden" {
                denied.push(name.clone());
            } else {
                exposed.push(name.clone());
            }
        }
        if self.keys.get("exposure").is_some_and(|exposure| exposure == "hidden") {
            self.take(&["exposure"]);
            allowed.push(("toolExposure", exposed));
        }
        let hides_resources = self.take(&["exposeResources"]).is_some_and(|(_, exposed)| exposed == false);
        for (key, names) in &mut allowed {
            // Gemini CLI lets a name be followed by its arguments.
            for name in names.iter_mut() {
                name.truncate(name.find('(').unwrap_or(name.len()));
            }
            match list(key, names)? {
                None => self.remarks.push(Remark::EmptyList(key)),
                Some(list) if list.patterns() == ["*"] || limits.allowed.as_ref() == Some(&list) => {}
                Some(list) if limits.allowed.is_none() => limits.allowed = Some(list),
                Some(list) if limits.included.is_empty() => limits.included.push(list),
                Some(_) => return Err(Unreadable::Value((*key).to_owned())),
            }
        }
        limits.excluded.extend(list("excludeTools", &self.widened(denied))?);
        if hides_resources && !limits.has_lists() {
            limits.allowed = Some(ToolList::stored("*"));
        }
        let is_sandboxed = self.take(&["sandboxEnabled"]).is_some_and(|(_, enabled)| enabled != false);
        if is_sandboxed {
            self.remarks.push(Remark::Sandboxed);
        }
        Ok(limits)
    }

    /// pi-mcp-adapter takes `?` for any character, and also matches a tool's name with the server's before it.
    fn widened(&self, denied: Vec<String>) -> Vec<String> {
        let prefix = format!("{}_", self.origin.name.replace('-', "_"));
        let may_be_prefixed = self.origin.dialect.is_none() || self.has_adapter();
        let as_pattern = |name: &str| name.trim().replace(|c: char| c == '?' || c.is_whitespace(), "*");
        let mut patterns = Vec::new();
        for name in denied {
            patterns.push(as_pattern(&name));
            if may_be_prefixed && let Some(bare) = name.strip_prefix(&prefix) {
                patterns.push(as_pattern(bare));
            }
        }
        patterns
    }

    fn approval(&mut self, guards: Decision, denied: &mut Vec<String>) -> Decision {
        let is_unasked = runs_unasked(&self.keys.clone().into());
        let [adapter, codex, _] =
            ["approveTools", "default_tools_approval_mode", "trust"].map(|key| self.take(&[key]).unwrap_or_default().1);
        let mut asks_for_some = adapter.as_array().is_some_and(|tools| !tools.is_empty()) || codex == "writes";
        if let Some(Value::Object(tools)) = self.keys.get("tools").cloned() {
            self.take(&["tools"]);
            for (name, tool) in tools {
                let (is_off, asks) =
                    (tool["enabled"] == false || tool == false, is_asking_mode(&tool["approval_mode"]));
                asks_for_some |= asks;
                if !is_off && !asks {
                    self.remarks.push(Remark::NotKept(format!("tools.{name}")));
                }
                if is_off {
                    denied.push(name);
                }
            }
        }
        if asks_for_some {
            self.remarks.push(Remark::AsksForAll);
        }
        match guards {
            _ if asks_for_some || adapter == true || is_asking_mode(&codex) => Decision::Ask,
            Decision::Session if is_unasked => Decision::Allow,
            decision => decision,
        }
    }
}
