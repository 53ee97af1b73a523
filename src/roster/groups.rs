//! Several groups in one cell.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::card::text::{join, pattern};
use crate::card::{InputError, Name};

const SEPARATORS: [char; 3] = [';', '|', '\n'];

/// The text that [`split`] reads back.
pub fn cell(groups: &[Name]) -> String {
    let quoted = |name: &Name| match name.as_str() {
        name if name.contains(SEPARATORS) || name.contains([',', '"']) => format!("\"{}\"", name.replace('"', "\"\"")),
        name => name.to_owned(),
    };
    join(groups.iter().map(quoted), "; ")
}

/// A comma separates only where nothing else does, and the whole is not one of the `known` groups.
pub(super) fn split(text: &str, known: &HashSet<Name>) -> Result<Vec<Name>, InputError> {
    static DISTINGUISHED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\bCN=((?:\\+.|[^,\\])+)(?:,\s*(?:CN|OU|O|L|ST|C)=(?:\\+.|[^,;|\n\\])*)*(?:,\s*DC=[\w-]+)*")
    });
    static ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\s*"((?:[^"]|"")*)"|[^;|\r\n]+"#));
    let names: Vec<String> = if text.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("CN=")) {
        DISTINGUISHED.captures_iter(text).map(|found| unescaped(&found[1])).collect()
    } else if text.contains(SEPARATORS) || text.starts_with('"') {
        ITEM.captures_iter(text)
            .map(|found| found.get(1).map_or_else(|| found[0].to_owned(), |inner| inner.as_str().replace("\"\"", "\"")))
            .collect()
    } else if Name::group(text).is_ok_and(|whole| known.contains(&whole)) {
        vec![text.to_owned()]
    } else {
        text.split(',').map(str::to_owned).collect()
    };
    names.iter().filter(|name| !["", "-", ","].contains(&name.trim())).map(|name| Name::group(name)).collect()
}

/// A distinguished name's value, in which `\,` and `\2C` are both a comma. csvde doubles the backslash.
pub(super) fn unescaped(value: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"((?:\\[0-9A-Fa-f]{2})+)|\\{1,2}(.)"));
    let plain = |found: &regex::Captures<'_>| match found.get(2) {
        Some(literal) => literal.as_str().to_owned(),
        None => String::from_utf8_lossy(&hex::decode(found[0].replace('\\', "")).unwrap_or_default()).into_owned(),
    };
    ESCAPE.replace_all(value, plain).into_owned()
}
