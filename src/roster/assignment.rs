//! What an administrator says that a table's columns are, and remembering it for the next table of that shape.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

/// What a column can be assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ColumnUse {
    Login,
    Name,
    GivenName,
    Surname,
    Groups,
    Active,
    Inactive,
    /// Not even looked at for a word that may mean inactive.
    Ignore,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnName {
    /// A heading or, where no column has it, a spreadsheet's letters.
    Typed(String),
    Index(usize),
}

/// How to read one file.
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    pub sheet: Option<String>,
    /// These are laid over what was remembered.
    pub columns: Vec<(ColumnName, ColumnUse)>,
    /// The first row is a user already.
    pub has_no_header: bool,
}

/// The assigned columns of tables that have exactly these headings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableShape {
    /// Without case, accents, spaces or marks.
    pub headings: Vec<String>,
    pub uses: Vec<(usize, ColumnUse)>,
}

/// A table's first rows, and how each column would be read.
#[derive(Clone, Debug, Default)]
pub struct TablePreview {
    pub columns: Vec<PreviewColumn>,
}

#[derive(Clone, Debug)]
pub struct PreviewColumn {
    pub heading: String,
    pub cells: Vec<String>,
    pub usage: Option<ColumnUse>,
}

/// `A` for the first.
pub fn column_letters(index: usize) -> String {
    rust_xlsxwriter::utility::column_number_to_name(u16::try_from(index).unwrap_or(u16::MAX))
}
