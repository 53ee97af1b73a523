//! Guessing which literals are credentials, by their name or their shape, and taking them out of a connection.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::text::{fold_loosely, pattern};
use super::{Connection, Field, Part, SecretId, Slot, Template};

/// What stands for a secret wherever one would be shown.
pub const MASK: &str = "••••";

/// Text that must not be shown. It has no `Display`, and its `Debug` is dots.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// A literal that looks like a credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guess {
    pub field: Field,
    /// The parameter, argument or field, as `--plain` names it.
    pub place: String,
    pub text: Secret,
    /// False where no reference can stand in its place, as in a note.
    pub movable: bool,
}

/// Anywhere in a word: `PGPASSWORD`, `dbsifresi`.
const TELLING_STEMS: [&str; 10] =
    ["password", "passwd", "passphrase", "secret", "credential", "apikey", "accesskey", "sifre", "parola", "anahtar"];
const TELLING_WORDS: [&str; 9] = ["key", "pass", "pwd", "pw", "pat", "auth", "authorization", "cookie", "bearer"];
/// A name that ends so describes a credential without being one: `TOKEN_FILE`, `AUTH_MODE`.
const DESCRIBING_WORDS: [&str; 19] = [
    "file", "path", "dir", "url", "uri", "endpoint", "mode", "type", "method", "name", "header", "limit", "ttl", "var",
    "env", "user", "username", "dosyasi", "yolu",
];

pub fn is_credential_name(name: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+"));
    let ascii = deunicode::deunicode(name);
    let words: Vec<_> = WORD.find_iter(&ascii).map(|word| word.as_str().to_ascii_lowercase()).collect();
    let tells = |word: &str| {
        TELLING_WORDS.contains(&word) || word.ends_with("token") || TELLING_STEMS.iter().any(|stem| word.contains(stem))
    };
    let describes = words.last().is_some_and(|last| DESCRIBING_WORDS.contains(&last.as_str()));
    // Joined as well, for `APIKey`, which splits badly.
    !describes && (words.iter().any(|word| tells(word)) || tells(&words.concat()))
}

/// Each alternative captures the part that is secret.
static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x-u)
        \b( (?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|sk-|hf_|npm_|ntn_|sntry[su]_|tvly-|lin_api_|sbp_)[\w-]{16,}
          | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]* )
        | (-----BEGIN[\ A-Z]*PRIVATE\ KEY)
        | ://(?u:[^/:@\s]*):((?u:[^/\s]+))@
        | \b(?:Bearer|Basic)\ +([\w.~+/=-]*[0-9=][\w.~+/=-]{4,}|[\w.~+/-]{16,}=*)"#,
    )
});

/// `name=value` or `name: value` inside longer text: a connection string, a query, JSON, a sentence.
static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([A-Za-z0-9_.\u{c0}-\u{17f}-]+)["']?[ ]*[=:][ ]*["']?(?:(?i-u:bearer|basic|token) +)?"#)
});

fn is_trivial(value: &str) -> bool {
    ["", "true", "false", "0", "1", "none", "bearer", "basic"].contains(&fold_loosely(value.trim()).as_str())
}

/// The parts of `text` that are credentials by their shape, or by a name that stands right before them.
pub fn embedded(text: &str) -> Vec<Range<usize>> {
    let shaped = SHAPE.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()));
    let named = PAIR.captures_iter(text).filter_map(|pair| {
        let start = pair.get(0)?.end();
        let value = text[start..].split([';', '&', '"', '\'', '#', ' ', '\n']).next()?;
        (!is_trivial(value) && !value.starts_with("//") && is_credential_name(&pair[1]))
            .then(|| start..start + value.len())
    });
    let mut ranges: Vec<_> = shaped.chain(named).collect();
    ranges.sort_by_key(|range| (range.start, usize::MAX - range.end));
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    ranges
}

/// Text from someone else's file, fit to show. `name` is the key or flag that it stands under.
pub fn mask(name: &str, text: &str) -> String {
    let is_reference = |text: &str| text.starts_with('@') || text.contains("${") || text.contains("{{");
    if is_credential_name(name) && !is_trivial(text) && !is_reference(text) {
        return MASK.to_owned();
    }
    let mut masked = text.to_owned();
    for range in embedded(text).into_iter().rev().filter(|range| !is_reference(&text[range.clone()])) {
        masked.replace_range(range, MASK);
    }
    masked
}

/// The guess for a field that only people read, where `@AD` is a mention and no secret.
pub(super) fn guess_in_prose(field: Field, place: &str, text: &str) -> Option<Guess> {
    let found: Vec<_> =
        embedded(text).into_iter().map(|range| &text[range]).filter(|found| !found.starts_with(['@', '$'])).collect();
    (!found.is_empty()).then(|| Guess {
        field,
        place: place.to_owned(),
        text: Secret::new(found.concat()),
        movable: false,
    })
}

/// The parts of one literal to take out. Outside an address that is all of it after a leading
/// `--name=`, since a password may hold any character that seems to end it.
fn ranges_to_move(slot: Slot<'_>, text: &str, named: bool) -> Vec<Range<usize>> {
    let whole = |start| std::iter::once(start..text.len()).collect();
    if named && (slot == Slot::Key || !is_trivial(text)) {
        return whole(0);
    }
    let found = embedded(text);
    match (slot, found.first()) {
        (Slot::Address, _) | (_, None) => found,
        (Slot::Argument(_), Some(first)) => {
            let label = PAIR.find(text).filter(|pair| pair.start() == 0 && !text[pair.end()..].starts_with("//"));
            whole(label.map_or(0, |label| label.end().min(first.start)))
        }
        _ => whole(0),
    }
}

/// Offers each guess in `connection` to `seal`, which gives the id to keep in its place, or `None` to leave it.
pub fn take_out(connection: &Connection, mut seal: impl FnMut(Guess) -> Option<SecretId>) -> Connection {
    let mut previous_argument = String::new();
    connection.map(|slot, template| {
        let named = match slot {
            Slot::Key => true,
            Slot::Variable(name) | Slot::Header(name) => is_credential_name(name),
            Slot::Argument(_) => {
                let flag = std::mem::replace(&mut previous_argument, template.to_string());
                flag.starts_with('-')
                    && !flag.contains('=')
                    && !previous_argument.starts_with("--")
                    && is_credential_name(&flag)
            }
            Slot::Command | Slot::Cwd | Slot::Address => false,
        };
        let guess =
            |text: &str, movable| Guess { field: slot.field(), place: slot.name(), text: Secret::new(text), movable };
        let mut parts = Vec::new();
        for part in &template.0 {
            match part {
                Part::Text(text) => {
                    // Beside a reference, short text is a scheme or a separator: `Token ${AD}`.
                    let named = named && (template.is_literal() || text.trim().len() > 8);
                    let mut kept_from = 0;
                    for range in ranges_to_move(slot, text, named) {
                        let Some(id) = seal(guess(&text[range.clone()], slot != Slot::Command)) else { continue };
                        parts.extend([Part::Text(text[kept_from..range.start].to_owned()), Part::Secret(id)]);
                        kept_from = range.end;
                    }
                    parts.push(Part::Text(text[kept_from..].to_owned()));
                }
                Part::Variable { name, default: Some(default) } => {
                    let named = named || is_credential_name(name.as_str());
                    if !default.is_empty() && !ranges_to_move(slot, default, named).is_empty() {
                        seal(guess(default, false));
                    }
                    parts.push(part.clone());
                }
                reference => parts.push(reference.clone()),
            }
        }
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        Template(parts)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::card::{ConnectionText, Transport, arguments};

    fn masked(text: ConnectionText) -> String {
        let sealed = take_out(&Connection::parse(&text).unwrap(), |_| Some(SecretId(uuid::Uuid::nil())));
        crate::card::text::join(sealed.templates().iter().map(|(_, template)| template.masked()), " ")
    }

    fn local(line: &str, parameters: &str) -> String {
        let (arguments, parameters) = (arguments::split(line).unwrap(), parameters.to_owned());
        masked(ConnectionText {
            transport: Transport::Stdio,
            command: "run".into(),
            arguments,
            parameters,
            ..Default::default()
        })
    }

    #[test]
    fn names_in_both_languages() {
        for name in
            ["GITHUB_TOKEN", "X-Api-Key", "apiKey", "APIKey", "PGPASSWORD", "DB_ŞİFRESİ", "--parola", "erpAnahtari"]
        {
            assert!(is_credential_name(name), "{name}");
        }
        for name in ["MAX_TOKENS", "TOKEN_FILE", "AUTH_MODE", "KEYBOARD", "PATH", "author", "X-Sube", ""] {
            assert!(!is_credential_name(name), "{name}");
        }
    }

    #[test]
    fn takes_out_what_is_named_or_shaped() {
        assert_eq!(local("--token abc --api-key=d;e --ro", ""), "run --token •••• --api-key=•••• --ro");
        assert_eq!(local("postgres://sa:p@ss@db/erp", "ENV.CS=Server=db;Pwd=x;"), "run •••• ••••");
        assert_eq!(
            local("-e DB_PASS=x -H 'Authorization: Bearer abc'", ""),
            "run -e DB_PASS=•••• -H Authorization: Bearer ••••"
        );
        assert_eq!(local("", "ENV.G=ghp_0123456789abcdefghij\nENV.SIFRE=1234"), "run •••• ••••");
        let address = "https://erp.example.com/mcp?sube=1&api_key=abc&x=2".to_owned();
        let remote = ConnectionText { address, key: "1".into(), ..Default::default() };
        assert_eq!(masked(remote), "https://erp.example.com/mcp?sube=1&api_key=••••&x=2 ••••");
    }

    #[test]
    fn leaves_references_and_ordinary_values() {
        let line = "-y @scope/task-manager-server-package -e GITHUB_TOKEN --no-auth --ro postgres://sa:${PW}@db https://a.example:1/@b";
        assert_eq!(local(line, "ENV.TOKEN=Bearer ${T}\nENV.USE_AUTH=true"), format!("run {line} Bearer ${{T}} true"));
    }
}
