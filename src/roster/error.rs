//! Why a table of users is refused, and where.

use tr::tr;

use crate::card::InputError;
use crate::file::FileFault;
use crate::progress::Cancelled;

#[derive(Debug, thiserror::Error)]
pub enum RosterError {
    #[error("{}", tr!("Row {}, column {}: {}", row, rust_xlsxwriter::utility::column_number_to_name(*column as u16), fault))]
    Cell { row: usize, column: usize, fault: CellFault },
    #[error("{}", tr!("No row has a heading for the login name, such as Kullanıcı Kodu, Login name or sAMAccountName. Add a row of headings."))]
    NoHeader,
    #[error("{}", tr!("Row {}: a quote is opened and never closed. Add the closing quote.", _0))]
    UnclosedQuote(usize),
    #[error("{}", tr!("Several sheets list users: {}. Say which one to read.", _0.join(", ")))]
    SeveralSheets(Vec<String>),
    #[error("{}", tr!("The workbook has no sheet {}. Check the spelling.", _0))]
    NoSuchSheet(String),
    #[error("{}", tr!("The file is neither CSV text nor a readable .xlsx workbook; it may be .xls, damaged or locked with a password. Save it as .xlsx."))]
    NotATable,
    #[error("{}", tr!("The file is {}, which mcpdesk does not read. Save the users as CSV or .xlsx.", _0))]
    OtherFormat(&'static str),
    #[error("{}", tr!("The file holds what PowerShell shows on the screen, where long values are cut. Write it with Export-Csv -Encoding UTF8."))]
    ScreenText,
    #[error("{}", tr!("The file has more than the limit of {} rows.", _0))]
    TooManyRows(usize),
    #[error("{}", tr!("The file could not be written: {}. Choose a new file in a folder that exists.", _0))]
    NotWritten(String),
    #[error(transparent)]
    File(#[from] FileFault),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

#[derive(Debug, thiserror::Error)]
pub enum CellFault {
    #[error("{}", tr!("An earlier column has the same meaning. Remove or rename one."))]
    SecondColumn,
    #[error("{}", tr!("The login name is empty. Write it on every row, also where cells are merged."))]
    NoLogin,
    #[error("{}", tr!("The cell has no heading. Add one, or put quotes around a value that holds the separator."))]
    NoHeading,
    #[error("{}", tr!("The row ends here, before all of its columns. The file may be cut short."))]
    ShortRow,
    #[error("{}", tr!("\"{}\" says neither yes nor no. Write Evet or Hayır.", _0))]
    NotYesOrNo(String),
    #[error("{}", tr!("\"{}\" may say that this user is inactive, and is not a column that mcpdesk reads. Say so in a column headed Aktif, or remove this one.", _0))]
    MayBeInactive(String),
    #[error("{}", tr!("The cell is empty, which may mean that this user is inactive. Write Evet or Hayır."))]
    NoState,
    #[error("{}", tr!("Row {} says something else about the same user. Make the two agree.", _0))]
    Contradicts(usize),
    #[error("{}", tr!("The spreadsheet has turned this into a number, a date or an error. Format the column as text, and type it again."))]
    NotText,
    #[error("{}", tr!("Letters were lost when the file was saved. Save it again as .xlsx, or as CSV UTF-8. In PowerShell, add -Encoding UTF8."))]
    Garbled,
    #[error("{}", tr!("There is a user {} already, and the spreadsheet may have dropped the zeros. Format the column as text.", _0))]
    LostZeros(String),
    #[error(transparent)]
    Input(#[from] InputError),
}

impl CellFault {
    /// The row is counted from 1, and the column from 0.
    pub fn at(self, row: usize, column: usize) -> RosterError {
        RosterError::Cell { row, column, fault: self }
    }
}
