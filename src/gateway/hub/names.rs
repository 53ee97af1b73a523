//! The names of tools when all of a user's servers stand behind one entry: `code__tool`, unique, and short enough.

use sha2::{Digest, Sha256};

const SEPARATOR: &str = "__";
/// Of 64, less the longest prefix that an assistant adds: `mcp__mcpdesk__`.
const LONGEST: usize = 50;
const LONGEST_PREFIX: usize = 32;
const MARK: usize = 8;

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// As much of `text` as fits, and a digest of the whole.
fn shortened(text: &str, longest: usize, joint: char) -> String {
    let start = text.chars().map(|c| if is_plain(c) { c } else { '_' }).take(longest - MARK - 1);
    start.chain([joint]).collect::<String>() + &hex::encode(Sha256::digest(text))[..MARK]
}

/// Has no separator in it, nor half of one at its end.
pub fn prefix(code: &str) -> String {
    let is_fit = code.len() <= LONGEST_PREFIX && !code.contains(SEPARATOR) && !code.ends_with('_');
    if is_fit { code.to_owned() } else { shortened(code, LONGEST_PREFIX / 2 + MARK, '-').replace('_', "-") }
}

/// Such a name may stand for another, which only the server's list can tell.
pub fn may_be_shortened(tool: &str) -> bool {
    tool.rsplit_once('_')
        .is_some_and(|(_, mark)| mark.len() == MARK && mark.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

pub fn exposed(prefix: &str, tool: &str) -> String {
    let room = LONGEST - prefix.len() - SEPARATOR.len();
    let is_fit = tool.len() <= room && tool.chars().all(is_plain) && !may_be_shortened(tool);
    format!("{prefix}{SEPARATOR}{}", if is_fit { tool.to_owned() } else { shortened(tool, room, '_') })
}

pub fn split(exposed: &str) -> Option<(&str, &str)> {
    exposed.split_once(SEPARATOR)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_tools_share_a_name_and_each_leads_back_to_its_server() {
        let long = "x".repeat(64);
        let codes = ["a", "a_", "a__b", "a-b", &long, &long[1..]];
        let short = exposed("a", "a.b").split_off(3);
        let tools = ["c", "_c", "b__c", "a.b", "a/b", "ç", &long, &long[1..], &short];
        let mut seen = HashSet::new();
        for (code, tool) in codes.iter().flat_map(|code| tools.map(|tool| (prefix(code), tool))) {
            let name = exposed(&code, tool);
            let (server, rest) = split(&name).unwrap();
            assert!(server == code && (rest == tool) != may_be_shortened(rest), "{name}");
            assert!(name.len() <= LONGEST && name.chars().all(is_plain) && seen.insert(name.clone()), "{name}");
        }
    }
}
