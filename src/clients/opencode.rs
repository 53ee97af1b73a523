//! OpenCode keeps its limits outside a server's entry, as rules on the names `server_tool`. The last that matches counts.

use serde_json::Value;

use super::switched;

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Allow,
    Ask,
    Deny,
}

pub(super) fn is_config(root: &Value) -> bool {
    let is_its_entry = |entry: &Value| entry["type"] == "local" || entry["type"] == "remote";
    root["$schema"].as_str().is_some_and(|schema| schema.contains("opencode.ai"))
        || root["mcp"].as_object().is_some_and(|servers| servers.values().any(is_its_entry))
}

/// Writes what the file says of the server into its entry, in keys that the reader of entries knows.
pub(super) fn apply_settings(root: &Value, server: &str, entry: &mut Value) {
    let Some(keys) = entry.as_object_mut() else { return };
    let default_agent = root["default_agent"].as_str().unwrap_or("build");
    let mut rules = ToolRules::default();
    for (pattern, action) in rules_in(root) {
        for tools in tools_matched(pattern, server) {
            rules.apply(tools, action);
        }
    }
    for (name, agent) in ["agent", "mode"].iter().filter_map(|key| root[key].as_object()).flatten() {
        for (pattern, action) in rules_in(agent).into_iter().filter(|(_, action)| *action != Action::Allow) {
            for tools in tools_matched(pattern, server) {
                if name == default_agent && action == Action::Ask {
                    rules.asked.push(tools);
                } else if name == default_agent {
                    rules.apply(tools, action);
                } else if pattern != "*" {
                    // A card knows no agents, so this is a limit that it cannot say.
                    keys.insert(format!("agent.{name}.permission"), pattern.into());
                }
            }
        }
    }
    // The rules of later versions, in another form.
    if let Some(rules) = root.get("permissions") {
        keys.insert("permissions".to_owned(), rules.clone());
    }
    if let Some(timeout) = root["experimental"].get("mcp_timeout") {
        keys.entry("timeout").or_insert_with(|| timeout.clone());
    }
    if !rules.denied.is_empty() {
        keys.insert("disallowedTools".to_owned(), rules.denied.into());
    }
    if !rules.asked.is_empty() {
        keys.insert(
            "approveTools".to_owned(),
            if rules.asked.contains(&"*") { true.into() } else { rules.asked.into() },
        );
    }
    match rules.allowed {
        Some(allowed) if allowed.is_empty() => *entry = switched(entry, false),
        Some(allowed) => _ = keys.insert("enabledTools".to_owned(), allowed.into()),
        None => {}
    }
}

/// `tools` is the older form, and comes first. What cannot be read as allow or ask denies.
fn rules_in(settings: &Value) -> Vec<(&str, Action)> {
    fn action(value: &Value) -> Action {
        match value {
            // These narrow a rule by the tool's input, which OpenCode does not look at for a server's tool.
            Value::Object(by_input) => by_input.get("*").map_or(Action::Ask, action),
            _ if *value == true || value == "allow" => Action::Allow,
            _ if value == "ask" => Action::Ask,
            _ => Action::Deny,
        }
    }
    let named = ["tools", "permission"].into_iter().filter_map(|key| settings[key].as_object()).flatten();
    let mut rules: Vec<_> = named.map(|(pattern, value)| (pattern.as_str(), action(value))).collect();
    if settings["permission"].is_string() {
        rules.push(("*", action(&settings["permission"])));
    }
    rules
}

/// The patterns for the server's own names of tools that a rule's pattern comes to.
fn tools_matched<'a>(pattern: &'a str, server: &str) -> Vec<&'a str> {
    if pattern == server {
        return vec!["*"];
    }
    let prefix = server.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).chain(['_']);
    let mut rests = vec![pattern];
    for c in prefix {
        let mut next = Vec::new();
        for rest in rests {
            if rest.starts_with('*') {
                next.push(rest);
            }
            next.extend(rest.trim_start_matches('*').strip_prefix([c, '?']));
        }
        next.sort_unstable();
        next.dedup();
        rests = next;
    }
    rests.retain(|rest| !rest.is_empty());
    if rests.contains(&"*") { vec!["*"] } else { rests }
}

/// What the rules so far leave of one server. Where a card cannot say it exactly, it is less.
#[derive(Default)]
struct ToolRules<'a> {
    /// `None` is all tools.
    allowed: Option<Vec<&'a str>>,
    denied: Vec<&'a str>,
    asked: Vec<&'a str>,
}

impl<'a> ToolRules<'a> {
    fn apply(&mut self, tools: &'a str, action: Action) {
        if tools == "*" {
            *self = Self { allowed: (action == Action::Deny).then(Vec::new), ..Self::default() };
        } else if action == Action::Deny {
            self.denied.push(tools);
        } else {
            self.denied.retain(|denied| *denied != tools);
            if let Some(allowed) = self.allowed.as_mut().filter(|_| !tools.contains('?')) {
                allowed.push(tools);
            }
        }
        if action == Action::Ask {
            self.asked.push(tools);
        }
    }
}
