//! The parts of a secret that a server may echo without the rest.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde_json::Value;

use crate::card::credentials::{embedded, is_credential_name};

const SCHEMES: [&str; 4] = ["bearer", "basic", "token", "apikey"];

/// The first piece is the secret itself.
pub fn pieces(secret: &str) -> Vec<String> {
    let secret = secret.trim();
    let mut found = vec![secret.to_owned()];
    if let Ok(Value::Object(members)) = serde_json::from_str(secret) {
        // A service account's file also holds its project's name and the like.
        for (name, value) in members {
            match value {
                Value::String(text) if is_credential_name(&name) || !embedded(&text).is_empty() => {
                    found.extend(pieces(&text));
                }
                Value::Object(_) => found.extend(pieces(&value.to_string()).into_iter().skip(1)),
                _ => {}
            }
        }
        return found;
    }
    let token = match secret.split_once(' ') {
        Some((scheme, token)) if SCHEMES.contains(&scheme.to_ascii_lowercase().as_str()) => token.trim(),
        _ => secret,
    };
    let decoded = STANDARD_NO_PAD.decode(token.trim_end_matches('=')).unwrap_or_default();

    let mut parts = vec![token];
    // The lines of a key in PEM form, without its frame.
    parts.extend(secret.lines().map(str::trim).filter(|line| !line.contains(' ')));
    parts.extend(embedded(secret).into_iter().map(|range| &secret[range]));
    parts.extend(secret.split(';').filter_map(credential_in_pair));
    parts.extend(password_in_login(token));
    parts.extend(str::from_utf8(&decoded).ok().and_then(password_in_login));
    found.extend(parts.into_iter().map(str::to_owned));
    found
}

/// For a connection string or a list of cookies.
fn credential_in_pair(pair: &str) -> Option<&str> {
    let (name, value) = pair.split_once('=')?;
    let is_credential = is_credential_name(name) || name.to_ascii_lowercase().contains("sess");
    is_credential.then(|| value.trim().trim_matches(['{', '}', '"', '\'']))
}

fn password_in_login(login: &str) -> Option<&str> {
    let (user, password) = login.split_once(':')?;
    (!user.contains('=') && !password.starts_with("//")).then_some(password)
}
