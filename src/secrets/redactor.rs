//! Clearing a card's secrets from all that its server sends.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use serde_json::value::RawValue;

use super::escapes::{Escapes, Unescaped};
use super::pieces::pieces;
use super::search::Search;
use crate::json::{self, Object, Scalar};

/// Masking anything shorter in data would damage ordinary words and numbers.
const SHORTEST_IN_DATA: usize = 8;
/// Masking anything shorter would garble the message, and so show what it is.
const SHORTEST_IN_ERRORS: usize = 4;
/// These passwords protect nothing, and are words in the names of tools and arguments.
const FACTORY_PASSWORDS: [&str; 3] = ["postgres", "password", "changeme"];
/// The protocol's own words stand under these keys, and a short secret must not break them.
const PROTOCOL_KEYS: [&str; 7] = ["type", "level", "mimeType", "progressToken", "resultType", "audience", "logger"];
/// A call that is under way may still echo the token before the present one.
const TOKENS_KEPT: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// What the server was asked for. Only secrets are cleared.
    Data,
    /// An error, a log line or progress. Short secrets, and other values that could be a key, are cleared too.
    Diagnostic,
}

/// Its copies share what they know, so each learns of a renewed token.
#[derive(Clone, Default)]
pub struct Redactor(Arc<Mutex<Known>>);

#[derive(Default)]
struct Known {
    secrets: Vec<String>,
    other_values: Vec<String>,
    tokens: Vec<String>,
    /// Built when there is something to clear, which keeps it off the start-up path.
    searches: Option<Arc<Searches>>,
}

struct Searches {
    in_data: Option<Search>,
    in_diagnostics: Option<Search>,
}

impl Redactor {
    pub fn add_secret(&self, secret: &str) {
        let mut known = self.known();
        known.secrets.push(secret.to_owned());
        known.searches = None;
    }

    /// For a variable that is not taken for a credential. A word, a phrase or a short number is surely none.
    pub fn add_other_value(&self, value: &str) {
        if value.len() < SHORTEST_IN_DATA || value.chars().all(|c| c.is_alphabetic() || c.is_whitespace()) {
            return;
        }
        let mut known = self.known();
        known.other_values.push(value.to_owned());
        known.searches = None;
    }

    pub fn add_token(&self, token: &str) {
        let mut known = self.known();
        if !known.tokens.iter().any(|own| own == token) {
            known.tokens.insert(0, token.to_owned());
            known.tokens.truncate(TOKENS_KEPT);
            known.searches = None;
        }
    }

    /// Clears an error or a log line.
    pub fn clear(&self, text: &str) -> String {
        self.clear_text(text, Content::Diagnostic)
    }

    pub fn clear_text(&self, text: &str, content: Content) -> String {
        self.searches().of(content).and_then(|search| search.masked(text)).unwrap_or_else(|| text.to_owned())
    }

    /// For a valid JSON-RPC message. Its id and method, and each value that holds no secret, stay as they were written.
    pub fn clear_message(&self, line: String, content: Content) -> String {
        let searches = self.searches();
        let Some(search) = searches.of(content) else { return line };
        let unescaped = Unescaped::of(line.as_bytes(), Escapes::Json);
        if !search.finds_any(unescaped.as_ref().map_or(line.as_bytes(), |unescaped| &unescaped.bytes)) {
            return line;
        }
        let message = Object::parse(&line).unwrap_or_default();
        let mut cleared = Object::default();
        for (key, value) in message.members() {
            match key {
                "jsonrpc" | "id" | "method" => cleared.set(key, &value),
                "params" | "result" | "error" => {
                    cleared.set(key, &RawValue::from_string(searches.masked_json(value.get(), content)).ok());
                }
                _ => {}
            }
        }
        cleared.to_string()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn searches(&self) -> Arc<Searches> {
        let Known { secrets, other_values, tokens, searches } = &mut *self.known();
        let build = || {
            let secrets: Vec<_> = secrets.iter().chain(tokens.iter()).flat_map(|secret| pieces(secret)).collect();
            let worth_hiding = secrets.iter().filter(|piece| !FACTORY_PASSWORDS.contains(&piece.as_str()));
            Arc::new(Searches {
                in_data: Search::new(worth_hiding.cloned(), SHORTEST_IN_DATA),
                in_diagnostics: Search::new(secrets.iter().chain(other_values.iter()).cloned(), SHORTEST_IN_ERRORS),
            })
        };
        searches.get_or_insert_with(build).clone()
    }
}

impl Searches {
    fn of(&self, content: Content) -> Option<&Search> {
        match content {
            Content::Data => self.in_data.as_ref(),
            Content::Diagnostic => self.in_diagnostics.as_ref(),
        }
    }

    fn masked_json(&self, json: &str, content: Content) -> String {
        let mut is_protocol_word = false;
        json::replace_scalars(json, |scalar| match scalar {
            Scalar::Key(written) => {
                is_protocol_word = PROTOCOL_KEYS.contains(&written);
                self.masked(written, Content::Data)
            }
            Scalar::Text(written) if !is_protocol_word => self.masked(written, content),
            // A short secret must not change an error's code.
            Scalar::Text(written) | Scalar::Number(written) => self.masked(written, Content::Data),
        })
    }

    /// The JSON to put in the place of a scalar that holds a secret.
    fn masked(&self, written: &str, content: Content) -> Option<String> {
        let search = self.of(content)?;
        let masked = match Unescaped::of(written.as_bytes(), Escapes::Json) {
            Some(unescaped) => search.masked(&String::from_utf8_lossy(&unescaped.bytes)),
            None => search.masked(written),
        };
        masked.map(|text| Value::String(text).to_string())
    }
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use serde_json::json;

    use super::*;

    fn knowing(secrets: &[&str]) -> Redactor {
        let redactor = Redactor::default();
        for secret in secrets {
            redactor.add_secret(secret);
        }
        redactor
    }

    #[test]
    fn a_copy_clears_a_token_that_came_later() {
        let redactor = Redactor::default();
        let copy = redactor.clone();
        assert_eq!(copy.clear("bad token renewed"), "bad token renewed");
        redactor.add_token("renewed");
        assert_eq!(copy.clear("bad token renewed"), "bad token ••••");
    }

    #[test]
    fn clears_the_spellings_that_a_server_may_echo() {
        let redactor = knowing(&["t\"b/ç 1%41😀", "Server=db;Password=hunter22"]);
        for spelling in [
            "t\"b/ç 1%41😀",
            r#"t\"b\/\u00E7 1%41\ud83d\ude00"#,
            r#"t\\\"b/\\u00e7 1%41😀"#,
            "t%22b%2f%c3%A7+1%2541%F0%9F%98%80",
            "t%2522b%252F%25C3%25A7%25201%252541😀",
            r#"t"b/\xc3\xa7 1%41😀"#,
            "hunter22",
        ] {
            assert_eq!(redactor.clear_text(&format!("db <{spelling}>"), Content::Data), "db <••••>", "{spelling}");
        }
        assert_eq!(redactor.clear("FIRMA\\t\"b/ç 1%41😀"), "FIRMA\\••••");
    }

    #[test]
    fn a_basic_header_is_cleared_whatever_the_user_name_and_stays_base64() {
        let redactor = knowing(&["gizli-parola?>"]);
        for user in ["", "a", "ab", "abc"] {
            let cleared = redactor.clear_text(&STANDARD.encode(format!("{user}:gizli-parola?>!")), Content::Data);
            let decoded = STANDARD.decode(cleared).unwrap();
            assert!(decoded.starts_with(user.as_bytes()) && !String::from_utf8_lossy(&decoded).contains("izl"));
        }
        let header = format!("Basic {}", STANDARD.encode("sa:gizli-parola"));
        assert_eq!(knowing(&[&header]).clear("sa, gizli-parola"), "sa, ••••");
    }

    #[test]
    fn a_message_keeps_its_id_and_all_that_is_no_secret() {
        let line = r#"{"id":12345678,"result":{"12345678":[12345678,1.10,"\u00312345678\n","\ud83d",true]}}"#;
        assert_eq!(
            knowing(&["12345678"]).clear_message(line.to_owned(), Content::Data),
            r#"{"id":12345678,"result":{"••••":["••••",1.10,"••••\n","\ud83d",true]}}"#
        );
    }

    #[test]
    fn short_secrets_and_values_that_could_be_keys_are_cleared_only_from_diagnostics() {
        let redactor = knowing(&["code", "2602", "text", "postgresql://postgres:postgres@db/erp"]);
        for value in ["Ankara Merkez", "1001", "x7-untold"] {
            redactor.add_other_value(value);
        }
        let line = |message| json!({ "error": { "code": -32602, "message": message, "type": "text" } }).to_string();
        let sent = line("code 2602 x7-untold postgres_query Ankara Merkez 2100155");
        assert_eq!(redactor.clear_message(sent.clone(), Content::Data), sent);
        let cleared = line("•••• •••• •••• ••••_query Ankara Merkez 2100155");
        assert_eq!(redactor.clear_message(sent, Content::Diagnostic), cleared);
    }

    #[test]
    fn clears_the_part_of_a_secret_that_a_server_uses() {
        let account =
            json!({ "project_id": "acme-prod", "private_key": "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADAN\n" });
        for (secret, echoed) in [
            (&*format!("{account:#}"), "MIIEvQIBADAN"),
            ("Server=db;Password=Fake#Pass 2027;", "Fake#Pass 2027"),
            ("Driver={SQL};Pwd={Fake-Pass2027}", "Fake-Pass2027"),
            ("Token 9944b09199c6", "9944b09199c6"),
            ("svc:Fake-Pass-2027", "Fake-Pass-2027"),
            ("B1SESSION=0a1b2c3d4e; ROUTEID=.node1", "0a1b2c3d4e"),
            ("Fake&Pass<'2027>", "Fake&amp;Pass&lt;&#x27;2027&#62;"),
            ("Güçlü-Parola", "G%FC%E7l%FC-Parola"),
        ] {
            let sent = format!("\"project_id\": \"acme-prod\", <{echoed}>");
            assert_eq!(knowing(&[secret]).clear_text(&sent, Content::Data), sent.replace(echoed, "••••"));
        }
        for (secret, login) in
            [("Güçlü-Parola", &b"sa:G\xfc\xe7l\xfc-Parola"[..]), ("Fake&Pass<1>", b"sa:Fake%26Pass%3C1%3E")]
        {
            assert!(knowing(&[secret]).clear_text(&STANDARD.encode(login), Content::Data).contains("XXXXXXXXXXXX"));
        }
    }
}
