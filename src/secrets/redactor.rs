//! Clearing known secrets from text that comes back from a server.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::card::credentials::{MASK, embedded};

/// Masking anything shorter would garble ordinary words, and so show what it is.
const SHORTEST: usize = 4;

#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Vec<String>,
    /// Worked out when there is something to clear, which keeps it off the start-up path.
    spellings: OnceLock<Vec<String>>,
    /// A sign-in's last two, which every copy of this redactor learns of.
    tokens: Arc<Mutex<Vec<String>>>,
}

impl Redactor {
    pub fn add(&mut self, secret: &str) {
        self.secrets.push(secret.to_owned());
        self.spellings.take();
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty() && self.tokens().is_empty()
    }

    fn tokens(&self) -> MutexGuard<'_, Vec<String>> {
        self.tokens.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add_token(&self, token: &str) {
        let mut tokens = self.tokens();
        if token.len() >= SHORTEST && !tokens.iter().any(|known| known == token) {
            tokens.insert(0, token.to_owned());
            tokens.truncate(2);
        }
    }

    fn spellings(&self) -> &[String] {
        self.spellings.get_or_init(|| {
            // A server may echo only the password of a connection string, or one line of a certificate.
            let pieces = self.secrets.iter().flat_map(|secret| {
                let inner = embedded(secret).into_iter().map(|range| &secret[range]);
                let token = secret.strip_prefix("Bearer ").or(secret.strip_prefix("Basic "));
                [secret.as_str()].into_iter().chain(secret.lines()).chain(inner).chain(token)
            });
            let mut spellings = Vec::new();
            for piece in pieces.map(str::trim).filter(|piece| piece.len() >= SHORTEST) {
                let json = Value::from(piece).to_string();
                spellings.extend([
                    piece.to_owned(),
                    json[1..json.len() - 1].to_owned(),
                    utf8_percent_encode(piece, NON_ALPHANUMERIC).to_string(),
                    utf8_percent_encode(piece, super::endpoint::RESERVED_IN_ADDRESS).to_string(),
                ]);
            }
            spellings.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
            spellings.dedup();
            spellings
        })
    }

    pub fn clear(&self, text: &str) -> String {
        self.spellings().iter().chain(&*self.tokens()).fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    pub fn clear_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.clear(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clear_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.clear_json(field)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_clears_a_token_that_came_later() {
        let redactor = Redactor::default();
        let copy = redactor.clone();
        redactor.add_token("renewed");
        assert_eq!((copy.is_empty(), copy.clear("bad token renewed").as_str()), (false, "bad token ••••"));
    }

    #[test]
    fn clears_the_spellings_that_a_server_may_echo() {
        let mut redactor = Redactor::default();
        redactor.add("a\"b/ç-1");
        redactor.add("Server=db;Password=hunter22");
        assert_eq!(redactor.clear(r#"a"b/ç-1 a\"b/ç-1 a%22b%2F%C3%A7-1 hunter22 db"#), "•••• •••• •••• •••• db");
    }
}
