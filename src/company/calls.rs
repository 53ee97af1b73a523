//! Reading the gateway's call log.

use std::ops::Range;

use jiff::{RoundMode, SignedDuration, Timestamp, Unit, ZonedDateTime, ZonedDateTimeRound};
use serde::{Deserialize, Serialize};

use super::{Company, Request, Result};
use crate::card::{Who, WhoKind};
use crate::store::{CallColumn, CallLog, CallScope, HourlyCalls, LoggedCall, Page, Search, SubjectKind, Tx};

/// A user's calls are theirs under whichever login they made them, and a card's under whichever code it had.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallFilter {
    /// For a group, the calls of those who are in it now.
    pub who: Option<Who>,
    pub server: Option<String>,
    pub search: Search<CallColumn>,
}

impl CallFilter {
    fn open(&self, company: &Company) -> Result<(CallLog, CallScope)> {
        let (tx, mut scope) = (company.store.read()?, CallScope::default());
        match &self.who {
            Some(Who { kind: WhoKind::User, name }) => {
                scope.people = tx.user_called(name)?.map(|stored| vec![stored.identity]);
                scope.login = Some(name.to_string());
            }
            Some(Who { kind: WhoKind::Group, name }) if !name.is_everyone() => {
                scope.people = Some(tx.identities_in(name)?);
            }
            _ => {}
        }
        if let Some(code) = &self.server {
            scope.codes = Some(codes_of(&tx, code)?);
        }
        let mut log = CallLog::beside(company.store.path())?;
        log.stop_when_cancelled(company.progress.clone())?;
        Ok((log, scope))
    }
}

/// The code itself, at any time, and those that its card had before, each while it had it.
fn codes_of(tx: &Tx<'_>, code: &str) -> Result<Vec<(String, Range<Timestamp>)>> {
    let mut codes = vec![(code.to_owned(), Timestamp::MIN..Timestamp::MAX)];
    for stored in tx.cards_called(code)? {
        let mut rows = tx.history_of(SubjectKind::Card, stored.id.0)?;
        rows.reverse();
        rows.dedup_by(|later, earlier| later.label == earlier.label);
        for [earlier, later] in rows.array_windows() {
            codes.push((earlier.label.clone(), earlier.at..later.at));
        }
    }
    Ok(codes)
}

/// Unless the search has an order, the newest comes first.
#[derive(Serialize, Deserialize)]
pub struct ListCalls {
    pub filter: CallFilter,
    pub rows: Range<usize>,
}

impl Request for ListCalls {
    type Reply = Page<LoggedCall>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let (log, scope) = self.filter.open(company)?;
        Ok(log.calls(&scope, &self.filter.search, &self.rows)?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct CountCalls(pub CallFilter);

impl Request for CountCalls {
    type Reply = usize;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let (log, scope) = self.0.open(company)?;
        Ok(log.count(&scope, &self.0.search)?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct CountCallsByHour;

#[derive(Default, Serialize, Deserialize)]
pub struct DayOfCalls {
    pub first_hour: Timestamp,
    pub servers: Vec<HourlyCalls>,
}

impl Request for CountCallsByHour {
    type Reply = DayOfCalls;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let now = ZonedDateTime::now();
        let this_hour = now.round(ZonedDateTimeRound::new().smallest(Unit::Hour).mode(RoundMode::Floor)).unwrap_or(now);
        let first_hour = this_hour.timestamp() - SignedDuration::from_hours(23);
        Ok(DayOfCalls { first_hour, servers: CallLog::beside(company.store.path())?.hourly(first_hour)? })
    }
}
