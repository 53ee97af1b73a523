//! Issuing and revoking the gateway's tokens.

use std::num::NonZeroU16;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::profile::users_under;
use super::users::find_user;
use super::{Change, Company, Error, Operation, Request, Result};
use crate::card::credentials::Secret;
use crate::card::{Name, Who, WhoKind};
use crate::store::{StoredUser, Subject, Token, TokenId, Tx, UserId};

pub const USUAL_DAYS: NonZeroU16 = NonZeroU16::new(365).unwrap();

#[derive(Serialize, Deserialize)]
pub struct ListTokens;

impl Request for ListTokens {
    type Reply = Vec<Token>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        Ok(company.store.read()?.tokens()?)
    }
}

/// The one time that a token can be seen.
#[derive(Serialize, Deserialize)]
pub struct Issued {
    pub id: TokenId,
    pub user: Name,
    #[serde(with = "crate::card::credentials::exposed")]
    pub token: Secret,
    pub expires: Timestamp,
}

/// One for each of these users, and for each active member of these groups.
#[derive(Serialize, Deserialize)]
pub struct IssueTokens {
    pub whom: Vec<Who>,
    pub days: NonZeroU16,
}

impl Operation for IssueTokens {
    type Reply = Vec<Issued>;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let lifetime = SignedDuration::from_hours(24 * i64::from(self.days.get()));
        let expires = Timestamp::now().checked_add(lifetime).unwrap_or(Timestamp::MAX);
        let mut issued = Vec::new();
        for StoredUser { id, user, .. } in active_users_among(&change.tx, &self.whom)? {
            let token = Secret::new(format!("mcpd_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple()));
            let id = change.tx.put_token(id, &Token::digest(token.expose()), expires)?;
            change.record(Subject::Token(id), user.name.as_str(), None, Some(&day(expires)))?;
            issued.push(Issued { id, user: user.name, token, expires });
        }
        Ok(issued)
    }
}

/// Never empty.
fn active_users_among(tx: &Tx<'_>, whom: &[Who]) -> Result<Vec<StoredUser>> {
    let mut users = Vec::new();
    for who in whom {
        for stored in users_under(tx, who)? {
            match who.kind {
                _ if stored.user.active => users.push(stored),
                WhoKind::User => return Err(Error::InactiveUser(who.name.clone())),
                WhoKind::Group => {}
            }
        }
    }
    users.sort_by(|a, b| a.user.name.turkish_order(&b.user.name));
    users.dedup_by_key(|stored| stored.id);
    if users.is_empty() { Err(Error::NoActiveUser) } else { Ok(users) }
}

/// These tokens, and all of these users'. The reply is how many were still valid.
#[derive(Serialize, Deserialize)]
pub struct RevokeTokens {
    pub ids: Vec<TokenId>,
    pub users: Vec<Name>,
}

impl Operation for RevokeTokens {
    type Reply = usize;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let mut count = 0;
        for id in &self.ids {
            let token = change.tx.token(*id)?.ok_or(Error::NoSuchToken(id.0))?;
            count += revoke(change, &[token])?;
        }
        for user in &self.users {
            count += revoke_all_of(change, find_user(&change.tx, user)?.id)?;
        }
        Ok(count)
    }
}

/// The local date, as history keeps it.
fn day(time: Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).date().to_string()
}

pub(super) fn revoke_all_of(change: &mut Change<'_>, user: UserId) -> Result<usize> {
    revoke(change, &change.tx.tokens_of(user)?)
}

fn revoke(change: &mut Change<'_>, tokens: &[Token]) -> Result<usize> {
    let valid: Vec<_> = tokens.iter().filter(|token| token.is_valid()).collect();
    for token in &valid {
        change.tx.revoke_token(token.id)?;
        change.record(Subject::Token(token.id), token.login.as_str(), Some(&day(token.expires)), None)?;
    }
    change.effects.revoked_tokens += valid.len();
    Ok(valid.len())
}
