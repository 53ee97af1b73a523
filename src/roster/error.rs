//! Why a table of users is refused, and where.

use derive_more::From;
use serde::{Deserialize, Serialize};

use crate::card::InputError;
use crate::file::FileFault;
use crate::progress::Cancelled;

#[derive(Debug, From, Serialize, Deserialize)]
pub enum RosterError {
    Cell {
        row: usize,
        column: usize,
        fault: CellFault,
    },
    NoHeader,
    NoSuchColumn {
        typed: String,
        headings: Vec<String>,
    },
    /// This column, or its use, is in another assignment too.
    AssignedTwice(String),
    UnclosedQuote(usize),
    SeveralSheets(Vec<String>),
    NoSuchSheet(String),
    NotATable,
    OtherFormat(String),
    ScreenText,
    TooManyRows(usize),
    NotWritten(String),
    #[from]
    File(FileFault),
    #[from]
    Cancelled(Cancelled),
}

#[derive(Debug, From, Serialize, Deserialize)]
pub enum CellFault {
    SecondColumn,
    NoLogin,
    NoHeading,
    ShortRow,
    NotYesOrNo(String),
    MayBeInactive(String),
    NoState,
    Contradicts(usize),
    NotText,
    Garbled,
    LostZeros(String),
    #[from]
    Input(InputError),
}

impl CellFault {
    /// The row is counted from 1, and the column from 0.
    pub fn at(self, row: usize, column: usize) -> RosterError {
        RosterError::Cell { row, column, fault: self }
    }
}

/// Why a directory was not read whole.
#[derive(Debug, Serialize, Deserialize)]
pub enum Shortfall {
    StatesHidden,
    Referral(String),
    /// With the entry whose groups these are.
    GroupsCutShort(String),
    /// What the directory said.
    Refused(String),
}
