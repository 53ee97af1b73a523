//! Reading the gateway's call log.

use std::path::Path;

use tr::tr;

use super::history::local_time;
use super::{Desk, Mode, Result};
use crate::roster::sheet::{Cell, Sheet};
use crate::store::{CallFilter, CallLog, LoggedCall};

impl Desk {
    pub fn calls(&self, filter: &CallFilter, most: usize) -> Result<Vec<LoggedCall>> {
        Ok(CallLog::beside(self.database())?.calls(filter, most)?)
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
    let row = |LoggedCall { at, user, server, tool, decision, reason, duration, outcome }| {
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
