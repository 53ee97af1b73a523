//! Issuing and revoking the gateway's tokens.

use std::num::NonZeroU16;

use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;

use super::change::Change;
use super::groups::find_group_name;
use super::users::find_user;
use super::{Desk, Error, Mode, Outcome, Result, StoredUser};
use crate::card::credentials::Secret;
use crate::card::{Name, Who, WhoKind};
use crate::store::{Subject, Token, TokenId, UserId};

pub const USUAL_DAYS: NonZeroU16 = NonZeroU16::new(365).unwrap();

/// The one time that a token can be seen.
pub struct Issued {
    pub id: TokenId,
    pub user: Name,
    pub token: Secret,
    pub expires: Timestamp,
}

impl Desk {
    pub fn tokens(&self) -> Result<Vec<Token>> {
        Ok(self.store.read()?.tokens()?)
    }

    /// One for each of these users, and for each active member of these groups.
    pub fn issue_tokens(&self, whom: &[Who], days: NonZeroU16, mode: Mode) -> Result<Outcome<Vec<Issued>>> {
        let expires = Timestamp::now()
            .checked_add(SignedDuration::from_hours(24 * i64::from(days.get())))
            .unwrap_or(Timestamp::MAX);
        self.change(mode, |change| {
            let mut users: Vec<StoredUser> = Vec::new();
            for who in whom {
                if who.kind == WhoKind::Group {
                    find_group_name(&change.tx, &who.name)?;
                    users.extend(
                        change.tx.users()?.into_iter().filter(|stored| stored.user.active && stored.user.is(who)),
                    );
                } else {
                    let stored = Some(find_user(&change.tx, &who.name)?).filter(|stored| stored.user.active);
                    users.push(stored.ok_or_else(|| Error::InactiveUser(who.name.clone()))?);
                }
            }
            users.sort_by(|a, b| a.user.name.turkish_order(&b.user.name));
            users.dedup_by_key(|stored| stored.id);
            users.first().ok_or(Error::NoActiveUser)?;
            let issue = |StoredUser { id, user, .. }| {
                let token = Secret::new(format!("mcpd_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple()));
                let id = change.tx.put_token(id, &Token::digest(token.expose()), expires)?;
                change.record(Subject::Token(id), user.name.as_str(), None, Some(&day(expires)))?;
                Ok(Issued { id, user: user.name, token, expires })
            };
            users.into_iter().map(issue).collect()
        })
    }

    /// These tokens, and all of these users'. Gives how many were still valid.
    pub fn revoke_tokens(&self, ids: &[TokenId], users: &[Name], mode: Mode) -> Result<Outcome<usize>> {
        self.change(mode, |change| {
            let mut count = 0;
            for id in ids {
                let token = change.tx.token(*id)?.ok_or(Error::NoSuchToken(id.0))?;
                count += revoke(change, &[token])?;
            }
            for user in users {
                count += revoke_all_of(change, find_user(&change.tx, user)?.id)?;
            }
            Ok(count)
        })
    }
}

pub fn day(time: Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d").to_string()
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
    change.revoked_tokens += valid.len();
    Ok(valid.len())
}
