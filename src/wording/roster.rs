//! What is wrong with a file of users or with a directory.

use super::catalog::say;
use super::cause::Cause;
use super::system::untrusted;
use super::text::first_of;
use crate::i18n::{Language, Localize};
use crate::roster::{
    CellFault, ColumnUse, DirectoryError, RosterError, RosterNote, RosterSource, Shortfall, column_letters,
};

impl Localize for RosterError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Cell { row, column, fault } => {
                say!(language, "Row {}, column {}: {}", row, column_letters(*column), fault)
            }
            Self::NoHeader => say!(
                language,
                "No row has a heading for the login name, such as Kullanıcı Kodu, Login name or sAMAccountName. Say which column has it: over its first rows in the window, or with --column login=HEADING."
            ),
            Self::NoSuchColumn { typed, headings } => {
                say!(language, "The file has no column {}. Its headings are: {}", typed, headings.join(", "))
            }
            Self::AssignedTwice(typed) => say!(
                language,
                "The column {}, or its use, is assigned twice. Give each column one use; only groups may come from several.",
                typed
            ),
            Self::UnclosedQuote(row) => {
                say!(language, "Row {}: a quote is opened and never closed. Add the closing quote.", row)
            }
            Self::SeveralSheets(names) => {
                say!(language, "Several sheets list users: {}. Say which one to read.", names.join(", "))
            }
            Self::NoSuchSheet(sheet) => say!(language, "The workbook has no sheet {}. Check the spelling.", sheet),
            Self::NotATable => say!(
                language,
                "The file is neither CSV text nor a readable .xlsx workbook; it may be .xls, damaged or locked with a password. Save it as .xlsx."
            ),
            Self::OtherFormat(format) => {
                say!(language, "The file is {}, which mcpdesk does not read. Save the users as CSV or .xlsx.", format)
            }
            Self::ScreenText => say!(
                language,
                "The file holds what PowerShell shows on the screen, where long values are cut. Write it with Export-Csv -Encoding UTF8."
            ),
            Self::TooManyRows(limit) => say!(language, "The file has more than the limit of {} rows.", limit),
            Self::NotWritten(cause) => {
                say!(
                    language,
                    "The file could not be written: {}. Choose a new file in a folder that exists.",
                    Cause(cause)
                )
            }
            Self::File(fault) => fault.localize(language),
            Self::Cancelled(cancelled) => cancelled.localize(language),
        }
    }
}

impl Localize for CellFault {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::SecondColumn => {
                say!(language, "An earlier column has the same meaning. Assign one of them by its letter.")
            }
            Self::NoLogin => {
                say!(language, "The login name is empty. Write it on every row, also where cells are merged.")
            }
            Self::NoHeading => say!(
                language,
                "The cell has no heading. Add one, or put quotes around a value that holds the separator."
            ),
            Self::ShortRow => {
                say!(language, "The row ends here, before all of its columns. The file may be cut short.")
            }
            Self::NotYesOrNo(text) => say!(language, "\"{}\" says neither yes nor no. Write Evet or Hayır.", text),
            Self::MayBeInactive(heading) => say!(
                language,
                "\"{}\" may say that this user is inactive, and is not a column that mcpdesk reads. Assign it as active or inactive, or have it ignored.",
                heading
            ),
            Self::NoState => {
                say!(language, "The cell is empty, which may mean that this user is inactive. Write Evet or Hayır.")
            }
            Self::Contradicts(row) => {
                say!(language, "Row {} says something else about the same user. Make the two agree.", row)
            }
            Self::NotText => say!(
                language,
                "The spreadsheet has turned this into a number, a date or an error. Format the column as text, and type it again."
            ),
            Self::Garbled => say!(
                language,
                "Letters were lost when the file was saved. Save it again as .xlsx, or as CSV UTF-8. In PowerShell, add -Encoding UTF8."
            ),
            Self::LostZeros(login) => say!(
                language,
                "There is a user {} already, and the spreadsheet may have dropped the zeros. Format the column as text.",
                login
            ),
            Self::Input(error) => error.localize(language),
        }
    }
}

impl Localize for DirectoryError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Address => say!(
                language,
                "Write the directory's address as ldaps://HOST or ldap://HOST, with no user name or path."
            ),
            Self::NoBase => say!(language, "Say where to search, as in DC=firma,DC=local."),
            Self::NoPassword => say!(language, "The account needs its password: type it, or give it as @NAME."),
            Self::Unset(variable) => say!(language, "The password's environment variable {} is not set.", variable),
            Self::Authority(error) => error.localize(language),
            Self::Certificate(certificate) => untrusted(
                certificate,
                &say!(
                    language,
                    "To trust it, save the certificate of its issuer, or this very one, as a file, and name that as your own authority (--ca FILE)."
                ),
                language,
            ),
            Self::Connection(cause) => say!(
                language,
                "No encrypted connection to the directory could be made: {}. Check the address, and name the certificate of your own authority if you have one.",
                Cause(cause)
            ),
            Self::Credentials => say!(language, "The directory refused the account or its password. Check both."),
            Self::Filter => say!(language, "The filter cannot be read. Write it as in (department=Muhasebe)."),
            Self::Partial(shortfall) => say!(
                language,
                "The directory was not read whole, so nothing was changed: {}. Check where to search, and the account's rights and limits.",
                shortfall
            ),
            Self::Empty => say!(
                language,
                "The directory gave no user, so nothing was changed. Check where to search, the filter and the account's rights."
            ),
            Self::SameName(one, other) => say!(
                language,
                "{} and {} would have the same name here. Rename one, or search a narrower part of the directory.",
                one,
                other
            ),
            Self::Rebuilt(count) => say!(
                language,
                "{} known logins now belong to other accounts, so nothing was changed. Check the address. If the directory was rebuilt or moved and these are the same people, run once: mcpdesk user sync --match-names",
                count
            ),
            Self::Cancelled(cancelled) => cancelled.localize(language),
        }
    }
}

impl Localize for Shortfall {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::StatesHidden => say!(language, "the account may not read userAccountControl"),
            Self::Referral(place) => say!(language, "a part of it is at {}", place),
            Self::GroupsCutShort(entry) => say!(language, "the groups of {} were cut short", entry),
            Self::Refused(cause) => cause.clone(),
        }
    }
}

impl Localize for RosterSource {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Row(number) => say!(language, "row {}", number),
            Self::Entry(name) => name.clone(),
            Self::Directory => say!(language, "the directory"),
            Self::GoneFromDirectory => say!(language, "no longer in the directory"),
            Self::Unplaced => String::new(),
        }
    }
}

impl Localize for RosterNote {
    fn localize(&self, language: Language) -> String {
        const MOST_NAMED: usize = 20;
        match self {
            Self::RowPassedOver(row) => say!(language, "Row {} is a total or a remark, and was passed over.", row),
            Self::GarbledNames(count) => format!(
                "{} {}",
                say!(language, "Full names that were not read: {}.", count),
                CellFault::Garbled.localize(language)
            ),
            Self::UnjoinedGroups => say!(
                language,
                "PowerShell wrote the name of a type instead of the groups, so nobody's groups were read. Export them with -join ';'."
            ),
            Self::RememberedColumns => {
                say!(language, "The columns are assigned as they were for the last file with these headings.")
            }
            Self::UnreadColumns(headings) => say!(language, "These columns were not read: {}", headings.join(", ")),
            Self::StatesHidden(accounts) => say!(
                language,
                "The directory does not show whether these accounts are disabled, so they are inactive: {}",
                first_of(accounts, MOST_NAMED, language).join("; ")
            ),
            Self::Unnamed(entries) => {
                say!(language, "These entries have no usable name, and were passed over: {}", entries.join("; "))
            }
            Self::OnOtherServers(places) => say!(
                language,
                "These parts of the directory are on other servers, and were not read: {}",
                places.join("; ")
            ),
        }
    }
}

impl Localize for ColumnUse {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Login => say!(language, "Login name"),
            Self::Name => say!(language, "Full name"),
            Self::GivenName => say!(language, "Given name"),
            Self::Surname => say!(language, "Surname"),
            Self::Groups => say!(language, "Groups"),
            Self::Active => say!(language, "Active"),
            Self::Inactive => say!(language, "Inactive"),
            Self::Ignore => say!(language, "Ignore"),
        }
    }
}
