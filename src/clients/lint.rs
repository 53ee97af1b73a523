//! What only looks right in someone else's entry, given who reads its file.

use serde_json::Value;

use super::mask::secrets_in;
use super::own_keys::adapter_widens;
use super::{Dialect, is_switched_off};

#[derive(Clone, Debug, PartialEq)]
pub enum Lint {
    /// Switching it off with both keys mends this.
    HalfDisabled {
        runs_in: &'static str,
    },
    DisabledForClaudeCode,
    BearerNotSent,
    ListIgnored {
        by: &'static str,
    },
    EmptyList,
    ListWidened {
        pattern: String,
    },
    ApprovalIgnored,
    LiteralSecret,
}

const ADAPTER: &str = "pi-mcp-adapter";

pub fn lint(name: &str, entry: &Value, dialect: &Dialect) -> Vec<Lint> {
    let mut found = Vec::new();
    let mut note = |lint, is_present: bool| {
        if is_present {
            found.push(lint);
        }
    };
    let is_off = is_switched_off(entry);
    note(Lint::HalfDisabled { runs_in: ADAPTER }, is_off && entry["disabled"] != true);
    note(Lint::HalfDisabled { runs_in: "Pi" }, is_off && entry["enabled"] != false && *dialect == Dialect::PI);
    note(Lint::DisabledForClaudeCode, is_off && *dialect == Dialect::SHARED);

    let has_header = entry["headers"]
        .as_object()
        .is_some_and(|headers| headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")));
    note(Lint::BearerNotSent, entry["bearerTokenEnvVar"].is_string() && !has_header);

    let included = entry["includeTools"].as_array();
    let has_list = included.is_some() || entry["excludeTools"].as_array().is_some_and(|list| !list.is_empty());
    let hides_in_pi =
        if included.is_some() { entry["exposure"] == "hidden" } else { entry["toolExposure"].is_object() };
    note(Lint::ListIgnored { by: "Pi" }, has_list && *dialect == Dialect::PI && !hides_in_pi);
    note(Lint::ListIgnored { by: "Claude Code" }, has_list && *dialect == Dialect::SHARED);
    note(Lint::EmptyList, included.is_some_and(Vec::is_empty));
    // An exact name with a dash is common, and admits little besides itself.
    let patterns =
        included.into_iter().flatten().filter_map(Value::as_str).filter(|pattern| pattern.contains(['*', '?']));
    for pattern in patterns.filter(|pattern| adapter_widens(pattern, name)) {
        note(Lint::ListWidened { pattern: pattern.to_owned() }, true);
    }
    note(Lint::ApprovalIgnored, entry["approveTools"] == true || entry["approveTools"].is_array());
    note(Lint::LiteralSecret, !secrets_in(entry).is_empty());
    found
}
