//! What only looks right in someone else's entry, given who reads its file.

use std::fmt;

use serde_json::Value;
use tr::tr;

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
    let mut note = |lint, present: bool| found.extend(present.then_some(lint));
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

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::HalfDisabled { runs_in } => tr!("It looks disabled, yet {} still runs it.", runs_in),
            Self::DisabledForClaudeCode => {
                tr!("It is disabled, yet Claude Code still connects to it. Only removing it stops that.")
            }
            Self::BearerNotSent => tr!("No assistant reads bearerTokenEnvVar, so no key is sent."),
            Self::ListIgnored { by } => tr!("{} ignores includeTools and excludeTools, and offers every tool.", by),
            Self::EmptyList => tr!("An empty includeTools admits every tool."),
            Self::ListWidened { pattern } => tr!(
                "In pi-mcp-adapter the includeTools pattern {} admits more than it says, maybe every tool.",
                pattern
            ),
            Self::ApprovalIgnored => tr!("Most assistants ignore approveTools, and run its tools unasked."),
            Self::LiteralSecret => {
                tr!("The file holds a literal secret for it. Change that secret, and give the new one as a reference.")
            }
        })
    }
}
