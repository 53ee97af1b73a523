//! Reading the gateway's call log.

use std::ops::ControlFlow;
use std::path::Path;

use tr::tr;

use super::history::local_time;
use super::{Desk, Mode, Result};
use crate::card::Name;
use crate::roster::sheet::{Cell, Sheet};
use crate::store::{CallFilter, CallLog, LoggedCall};

impl Desk {
    pub fn calls(&self, filter: &CallFilter, most: usize) -> Result<Vec<LoggedCall>> {
        let mut calls = Vec::new();
        self.each_call(filter, |call| {
            if calls.len() == most {
                return ControlFlow::Break(());
            }
            calls.push(call);
            ControlFlow::Continue(())
        })?;
        Ok(calls)
    }

    /// The newest first. A user's calls are theirs under whichever login they made them.
    pub fn each_call(&self, filter: &CallFilter, visit: impl FnMut(LoggedCall) -> ControlFlow<()>) -> Result<()> {
        let person = match filter.user.as_deref().map(Name::login) {
            Some(Ok(login)) => self.store.read()?.user_called(&login)?.map(|stored| stored.identity),
            _ => None,
        };
        Ok(CallLog::beside(self.database())?.each_call(filter, person, visit)?)
    }

    pub fn export_calls(&self, filter: &CallFilter, most: usize, path: &Path, mode: Mode) -> Result<usize> {
        let calls = self.calls(filter, most)?;
        let count = calls.len();
        if mode == Mode::Apply {
            sheet_of(calls).write(path)?;
        }
        Ok(count)
    }

    pub fn calls_by_hour(&self) -> Result<Vec<(String, [u32; 24])>> {
        Ok(CallLog::beside(self.database())?.hourly()?)
    }
}

fn sheet_of(calls: Vec<LoggedCall>) -> Sheet {
    let row = |LoggedCall { at, user, server, tool, decision, reason, duration, outcome, identity: _ }| {
        let texts = [local_time(at), user, server, tool, decision.label(), outcome.label(), reason].map(Cell::Text);
        texts.into_iter().chain([Cell::Number(duration.as_millis() as f64)]).collect()
    };
    let header = vec![
        tr!("Time"),
        tr!("User"),
        tr!("Server"),
        tr!("Tool"),
        tr!("Decision"),
        tr!("Outcome"),
        tr!("Reason"),
        "ms".to_owned(),
    ];
    Sheet { header, rows: Box::new(calls.into_iter().map(row)) }
}
