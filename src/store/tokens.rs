//! The gateway's tokens. Only their digests are here.

use jiff::Timestamp;
use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Identity, Result, Tx, UserId, invalid, parsed};
use crate::card::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TokenId(pub i64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub id: TokenId,
    pub user: UserId,
    pub identity: Identity,
    pub login: Name,
    pub issued: Timestamp,
    pub expires: Timestamp,
    pub revoked: bool,
}

impl Token {
    pub fn is_valid(&self) -> bool {
        !self.revoked && Timestamp::now() < self.expires
    }

    /// Never translated.
    pub fn state_word(&self) -> &'static str {
        match (self.revoked, self.is_valid()) {
            (true, _) => "revoked",
            (false, true) => "valid",
            (false, false) => "expired",
        }
    }

    /// A token is random and long, so a quick hash is enough.
    pub fn digest(text: &str) -> [u8; 32] {
        Sha256::digest(text).into()
    }
}

impl Tx<'_> {
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.tokens_where("1", [])
    }

    pub fn has_tokens(&self) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM tokens", [], |_| Ok(()))?.is_some())
    }

    pub fn tokens_of(&self, user: UserId) -> Result<Vec<Token>> {
        self.tokens_where("user_id = ?1", [user.0])
    }

    pub fn token(&self, id: TokenId) -> Result<Option<Token>> {
        Ok(self.tokens_where("t.id = ?1", [id.0])?.pop())
    }

    pub fn token_by_digest(&self, digest: &[u8; 32]) -> Result<Option<Token>> {
        Ok(self.tokens_where("digest = ?1", [digest])?.pop())
    }

    fn tokens_where(&self, filter: &'static str, params: impl Params) -> Result<Vec<Token>> {
        let sql = format!(
            "SELECT t.id, user_id, name, issued_at, expires_at, revoked, identity FROM tokens t JOIN users u ON u.id = user_id WHERE {filter} ORDER BY t.id"
        );
        self.all(&sql, params, |row| {
            let time = |column| Timestamp::from_second(row.get(column)?).map_err(|error| invalid(column, error));
            let (id, user) = (TokenId(row.get(0)?), UserId(row.get(1)?));
            Ok(Token {
                id,
                user,
                identity: Identity(row.get(6)?),
                login: parsed(row, 2, Name::login)?,
                issued: time(3)?,
                expires: time(4)?,
                revoked: row.get(5)?,
            })
        })
    }

    pub fn put_token(&self, user: UserId, digest: &[u8; 32], expires: Timestamp) -> Result<TokenId> {
        let sql = "INSERT INTO tokens (user_id, digest, issued_at, expires_at, revoked) VALUES (?1, ?2, unixepoch(), ?3, 0) RETURNING id";
        self.insert(sql, params![user.0, digest, expires.as_second()]).map(TokenId)
    }

    pub fn revoke_token(&self, id: TokenId) -> Result<()> {
        self.run("UPDATE tokens SET revoked = 1 WHERE id = ?1", [id.0])
    }
}
