//! Reading the gateway's call log.

use serde::{Deserialize, Serialize};

use super::{Company, Request, Result};
use crate::card::Name;
use crate::store::{CallFilter, CallLog, CallPosition, LoggedCall};

/// A user's calls are theirs under whichever login they made them.
#[derive(Serialize, Deserialize)]
pub struct ListCalls {
    pub filter: CallFilter,
    pub older_than: Option<CallPosition>,
    pub most: usize,
}

#[derive(Serialize, Deserialize)]
pub struct CallPage {
    /// The newest comes first.
    pub calls: Vec<LoggedCall>,
    /// `None` on the last page.
    pub next: Option<CallPosition>,
}

impl Request for ListCalls {
    type Reply = CallPage;

    fn answer(&self, company: &Company) -> Result<CallPage> {
        let person = match self.filter.user.as_deref().map(Name::login) {
            Some(Ok(login)) => company.store.read()?.user_called(&login)?.map(|stored| stored.identity),
            _ => None,
        };
        let (calls, next) =
            CallLog::beside(company.store.path())?.calls(&self.filter, person, self.older_than, self.most)?;
        Ok(CallPage { calls, next })
    }
}

/// Each server with its calls in each of the last 24 hours.
#[derive(Serialize, Deserialize)]
pub struct CountCallsByHour;

impl Request for CountCallsByHour {
    type Reply = Vec<(String, [u32; 24])>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        Ok(CallLog::beside(company.store.path())?.hourly()?)
    }
}
