//! Guessing which literals are credentials, by their name or their shape, and taking them out of a connection.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::text::{fold_loosely, pattern};
use super::{Connection, Field, Part, SecretId, Slot, Template, VariableName};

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

/// For `#[serde(with)]` on a field that is meant to carry a secret. A [`Secret`] is never serialized by accident.
pub mod exposed {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Secret;

    pub fn serialize<S: Serializer>(secret: &Secret, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(secret.expose())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Secret, D::Error> {
        String::deserialize(deserializer).map(Secret)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// A literal that looks like a credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Guess {
    pub field: Field,
    /// The parameter, argument or field, as `--plain` names it.
    pub place: String,
    #[serde(with = "exposed")]
    pub text: Secret,
    /// False where no reference can stand in its place, as in a note.
    pub movable: bool,
}

/// Anywhere in a word: `PGPASSWORD`, `dbsifresi`.
const TELLING_STEMS: [&str; 16] = [
    "password",
    "passwd",
    "passphrase",
    "dbpass",
    "dbpwd",
    "secret",
    "credential",
    "apikey",
    "accesskey",
    "privatekey",
    "authkey",
    "masterkey",
    "sifre",
    "parola",
    "anahtar",
    "tokeni",
];
const TELLING_WORDS: [&str; 9] = ["key", "pass", "pwd", "pw", "pat", "auth", "authorization", "cookie", "bearer"];
/// A name that ends so describes a credential without being one: `TOKEN_FILE`, `AUTH_MODE`.
const DESCRIBING_WORDS: [&str; 19] = [
    "file", "path", "dir", "url", "uri", "endpoint", "mode", "type", "method", "name", "header", "limit", "ttl", "var",
    "env", "user", "username", "dosyasi", "yolu",
];

/// The words of `DB_PASS`, `apiKey` or `x-api-key`, in lower case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in deunicode::deunicode(name).chars() {
        if previous.is_ascii_lowercase() && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

pub fn is_credential_name(name: &str) -> bool {
    if name.trim_start_matches('-').len() < 2 {
        return false;
    }
    let words = words_of(name);
    let tells = |word: &str| {
        TELLING_WORDS.contains(&word)
            || word.ends_with("token")
            || (TELLING_STEMS.iter().any(|stem| word.contains(stem)) && !word.contains("tokeniz"))
    };
    let describes = words.last().is_some_and(|last| DESCRIBING_WORDS.contains(&last.as_str()));
    // Joined as well, for `APIKey`, which splits badly.
    !describes && (words.iter().any(|word| tells(word)) || tells(&words.concat()))
}

/// How well-known tokens begin.
const TOKEN_PREFIXES: [&str; 30] = [
    "mcpd_",
    "figd_",
    "ctx7sk-",
    "xapp-",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "hf_",
    "npm_",
    "ntn_",
    "sntrys_",
    "sntryu_",
    "tvly-",
    "lin_api_",
    "sbp_",
    "AKIA",
    "ASIA",
    "AIza",
    "eyJ",
];
const SHORTEST_TOKEN: usize = 20;
const SCHEMES: [&str; 3] = ["bearer ", "basic ", "token "];

/// A long run of letters and digits, after a short prefix or in both cases. Bare hexadecimal is more often a digest or an id.
fn is_random(word: &[u8]) -> bool {
    let run = word.rsplit(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default();
    let has = |class: fn(&u8) -> bool| run.iter().any(class);
    let is_marked =
        || (2..=12).contains(&(word.len() - run.len())) || (has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase));
    run.len() >= 32 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) && is_marked()
}

fn tokens(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    for word in text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !b"_-.".contains(byte)) {
        let has_prefix = || TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix.as_bytes()));
        if word.len() >= SHORTEST_TOKEN && (has_prefix() || is_random(word)) {
            found.push(start..start + word.len());
        }
        start += word.len() + 1;
    }
    found
}

/// A private key, the password in an address or a data source name, or what follows an HTTP scheme.
fn shaped(text: &str) -> Vec<Range<usize>> {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x-u) (-----BEGIN[\ A-Z]*PRIVATE\ KEY(?su:.*))
            | ://(?u:[^/:@\s]*):((?u:[^/\s]+)|(?u:[^0-9/\s]\S*))@
            | ://([\w-]{16,})@
            | :((?u:[^:\s]+))@(?:tcp|unix)\(
            | jdbc:oracle:\w+:\w+/((?u:\S+))@
            | \b(?:Bearer|Basic)\ +([\w.~+/=-]*[0-9=][\w.~+/=-]{4,}|[\w.~+/-]{16,}=*)",
        )
    });
    // Compiling the pattern takes as long as all the rest of a short command.
    let has_login = text.split_once(':').is_some_and(|(_, rest)| rest.contains('@'));
    let has_sign = ["BEGIN", "Bearer ", "Basic "].iter().any(|sign| text.contains(sign));
    if !has_login && !has_sign {
        return Vec::new();
    }
    SHAPE.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range())).collect()
}

/// Each `name=value` or `name: value` in a connection string, a query, JSON or a sentence: the name, and where the value starts.
fn pairs(text: &str) -> impl Iterator<Item = (&str, usize)> {
    // With the backslashes of JSON that is quoted inside JSON.
    const QUOTES: [char; 3] = ['"', '\'', '\\'];
    memchr::memchr2_iter(b'=', b':', text.as_bytes()).filter(|at| !text[*at..].starts_with("://")).map(|at| {
        let before = text[..at].trim_end_matches(' ').trim_end_matches(QUOTES);
        let name =
            before.rsplit(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | '.')).next().unwrap_or_default();
        let value = text[at + 1..].trim_start_matches(' ');
        let value = value.trim_start_matches('\\').strip_prefix(QUOTES).unwrap_or(value);
        (name, text.len() - without_scheme(value).len())
    })
}

fn without_scheme(value: &str) -> &str {
    for scheme in SCHEMES {
        if let Some((start, rest)) = value.split_at_checked(scheme.len())
            && start.eq_ignore_ascii_case(scheme)
        {
            return rest.trim_start_matches(' ');
        }
    }
    value
}

fn is_trivial(value: &str) -> bool {
    ["", "true", "false", "0", "1", "none", "bearer", "basic", "oauth"].contains(&fold_loosely(value.trim()).as_str())
}

/// The parts of `text` that are credentials by their shape, or by a name that stands right before them.
pub fn embedded(text: &str) -> Vec<Range<usize>> {
    let is_address = text.starts_with("http") && !text.contains(' ');
    let ends: &[char] = if is_address { &['&', '#'] } else { &[';', '&', '"', '\'', '#', ' ', '\n'] };
    let mut ranges = tokens(text);
    ranges.extend(shaped(text));
    let mut covered = 0;
    for (name, start) in pairs(text) {
        if start < covered || !is_credential_name(name) {
            continue;
        }
        let value = text[start..].split(ends).next().unwrap_or_default();
        covered = start + value.len();
        if !is_trivial(value) {
            ranges.push(start..covered);
        }
    }
    merge_overlapping(ranges)
}

fn merge_overlapping(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start < last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

/// Text from someone else's file, fit to show. `name` is the key or flag that it stands under.
pub fn mask<'a>(name: &str, text: &'a str) -> Cow<'a, str> {
    let is_reference = |text: &str| text.contains("${") || text.contains("{{");
    if is_credential_name(name) && !is_trivial(text) && !is_reference(text) {
        return MASK.into();
    }
    let (mut masked, mut kept_from) = (String::new(), 0);
    for range in embedded(text).into_iter().filter(|range| !is_reference(&text[range.clone()])) {
        masked.extend([&text[kept_from..range.start], MASK]);
        kept_from = range.end;
    }
    if masked.is_empty() { text.into() } else { (masked + &text[kept_from..]).into() }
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
            let label =
                pairs(text).next().filter(|(name, start)| text.starts_with(name) && !text[..*start].contains("://"));
            whole(label.map_or(0, |(_, start)| start.min(first.start)))
        }
        _ => whole(0),
    }
}

/// Tells whether a place is named like a credential. It is shown a connection's templates in their order.
#[derive(Default)]
struct CredentialPlaces {
    previous_argument: String,
}

impl CredentialPlaces {
    fn is_named(&mut self, slot: Slot<'_>, template: &Template) -> bool {
        match slot {
            Slot::Key => true,
            Slot::Variable(name) | Slot::Header(name) => is_credential_name(name),
            Slot::Argument(_) => {
                let flag = std::mem::replace(&mut self.previous_argument, template.to_string());
                flag.starts_with('-')
                    && !flag.contains('=')
                    && !self.previous_argument.starts_with("--")
                    && is_credential_name(&flag)
            }
            Slot::Command | Slot::Cwd | Slot::Address => false,
        }
    }
}

/// The variables that are taken for credentials: by their own name, by their place's, or by the shape of the text
/// once they are filled in.
pub fn credential_variables<'a>(
    connection: &'a Connection,
    value_of: impl Fn(&VariableName) -> Option<&'a str>,
) -> Vec<&'a VariableName> {
    let mut places = CredentialPlaces::default();
    let mut credentials = Vec::new();
    for (slot, template) in connection.templates() {
        let is_named = places.is_named(slot, template);
        let mut filled = String::new();
        let mut variables = Vec::new();
        for part in &template.0 {
            let start = filled.len();
            match part {
                Part::Text(text) => filled.push_str(text),
                Part::Secret(_) => filled.push_str(MASK),
                Part::Variable { name, .. } => {
                    filled.push_str(value_of(name).unwrap_or_default());
                    variables.push((name, start..filled.len()));
                }
            }
        }
        let shaped = if variables.is_empty() { Vec::new() } else { embedded(&filled) };
        for (name, place) in variables {
            let is_shaped = shaped.iter().any(|found| found.start < place.end && place.start < found.end);
            if is_named || is_shaped || is_credential_variable(name.as_str(), &filled[place]) {
                credentials.push(name);
            }
        }
    }
    credentials
}

fn is_credential_variable(name: &str, value: &str) -> bool {
    let is_working_folder = name == "PWD" && value.starts_with('/');
    // On another PC, such a variable stands in for a secret of the keyring.
    name.starts_with("MCPDESK_") || (is_credential_name(name) && !is_working_folder)
}

/// Offers each guess in `connection` to `seal`, which gives the id to keep in its place, or `None` to leave it.
pub fn take_out(connection: &Connection, mut seal: impl FnMut(Guess) -> Option<SecretId>) -> Connection {
    let mut places = CredentialPlaces::default();
    connection.map(|slot, template| {
        let named = places.is_named(slot, template);
        let guess =
            |text: &str, movable| Guess { field: slot.field(), place: slot.name(), text: Secret::new(text), movable };
        let mut parts = Vec::new();
        for part in &template.0 {
            match part {
                Part::Text(text) => {
                    // Beside a reference there may be a scheme or a separator: `Token ${AD}`.
                    let is_frame =
                        !text.contains(char::is_alphanumeric) || (text.ends_with([' ', '=', ':']) && text.len() <= 12);
                    let named = named && (template.is_literal() || !is_frame);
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
        parts.into_iter().collect()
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
    fn knows_the_forms_of_database_passwords() {
        let forms = [
            "U=postgres://sa:a/b@db/erp",
            "D=sa:pw@tcp(db:3306)/erp",
            "J=jdbc:oracle:thin:sa/pw@db:1521/erp",
            "G=https://0123456789abcdef@git.example/r",
        ];
        for line in forms.into_iter().chain(["DBPASS=a", "PRIVATEKEY=a", "ERP_TOKENI=a"]) {
            assert_eq!(local("", &format!("ENV.{line}")), "run ••••", "{line}");
        }
        assert_eq!(local(&format!("napi_{0} {0}", "a1".repeat(20)), ""), format!("run •••• {}", "a1".repeat(20)));
        assert_eq!(local(r#"'"{\"apiKey\":\"a\"}"'"#, ""), "run ••••");
        assert_eq!(local("", "ENV.PASSWORD=${X}abc"), "run ${X}••••");
        assert_eq!(mask("", "https://a.example/?password=a;b'c&d=1"), "https://a.example/?password=••••&d=1");
    }

    #[test]
    fn leaves_references_and_ordinary_values() {
        let line = "-y @scope/task-manager-server-package -e GITHUB_TOKEN --no-auth --ro postgres://sa:${PW}@db https://a.example:1/@b";
        assert_eq!(local(line, "ENV.TOKEN=Bearer ${T}\nENV.USE_AUTH=true"), format!("run {line} Bearer ${{T}} true"));
    }
}
