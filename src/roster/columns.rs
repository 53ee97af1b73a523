//! What the headings of a table of users mean.

use super::table::Row;
use super::{CellFault, ColumnName, ColumnUse, RosterError, TableOptions, TableShape, column_letters};
use crate::card::text::fold_loosely;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Login,
    FullName,
    GivenName,
    Surname,
    Groups,
    Active,
    Inactive,
    AccountControl,
    AccountExpires,
    /// Empty unless the account is deleted.
    DeletedAt,
    ObjectClass,
}

/// Without case, accents, spaces or marks. Of two columns with one meaning, the one named earlier here counts.
const HEADINGS: [(Meaning, &str); 11] = [
    (
        Meaning::Login,
        "kullanicikodu samaccountname loginname login oturumadi oturumacmaadi usercode username userid uid kullaniciadi hesapadi userprincipalname kullaniciasiladi upn emailaddressrequired kullanici user kod code",
    ),
    (
        Meaning::FullName,
        "adisoyadi adsoyad adsoyadi advesoyad adivesoyadi isimsoyisim fullname displayname gorunenad tamadi tamad namesurname kullaniciadi name cn isim",
    ),
    (Meaning::GivenName, "ad adi givenname firstname firstnamerequired name isim"),
    (Meaning::Surname, "soyad soyadi soyisim sn surname lastname lastnamerequired"),
    (
        Meaning::Groups,
        "grup gruplar grubu gruplari grupadi grupkodu kullanicigrubu kullanicigruplari group groups groupname memberof",
    ),
    (
        Meaning::Active,
        "aktif aktifmi aktifpasif etkin active isactive enabled accountenabled durum durumu hesapdurumu accountstatus userstatus statusreadonly state status",
    ),
    (
        Meaning::Inactive,
        "pasif pasifmi devredisi inactive disabled isdisabled accountdisabled blocked isblocked blockcredential blockcredentials blocksignin signinblocked suspended issuspended bloke engellendi kimlikbilgisiniengelle kimlikbilgileriniengelle oturumacmaengellendi",
    ),
    (Meaning::AccountControl, "useraccountcontrol"),
    (Meaning::AccountExpires, "accountexpires"),
    (Meaning::DeletedAt, "softdeletiontimestamp deleteddatetime gecicisilmezamandamgasi"),
    (Meaning::ObjectClass, "objectclass"),
];

/// A title is not far above its table.
pub const HEADER_WITHIN: usize = 50;

pub struct Columns {
    /// The header's index among the rows.
    pub header: usize,
    /// As the file has them, without case, accents, spaces or marks.
    written: Vec<String>,
    /// The same, with a known heading in the place of each that was assigned.
    headings: Vec<String>,
    assigned: Vec<(usize, ColumnUse)>,
    pub is_remembered: bool,
}

impl ColumnUse {
    fn meaning(self) -> Option<Meaning> {
        Some(match self {
            Self::Login => Meaning::Login,
            Self::Name => Meaning::FullName,
            Self::GivenName => Meaning::GivenName,
            Self::Surname => Meaning::Surname,
            Self::Groups => Meaning::Groups,
            Self::Active => Meaning::Active,
            Self::Inactive => Meaning::Inactive,
            Self::Ignore => return None,
        })
    }

    /// The heading that outranks all others of its meaning.
    fn best_heading(self) -> &'static str {
        let known = HEADINGS.iter().find(|(meaning, _)| Some(*meaning) == self.meaning());
        known.and_then(|(_, headings)| headings.split(' ').next()).unwrap_or_default()
    }
}

pub fn key(heading: &str) -> String {
    fold_loosely(heading).replace(|c: char| !c.is_ascii_alphanumeric(), "")
}

fn rank(meaning: Meaning, heading: &str) -> Option<usize> {
    // Grup 1, Grup 2
    let heading =
        if meaning == Meaning::Groups { heading.trim_end_matches(|c: char| c.is_ascii_digit()) } else { heading };
    HEADINGS.iter().find(|(own, _)| *own == meaning)?.1.split(' ').position(|known| known == heading)
}

impl Columns {
    fn candidates(rows: &[Row]) -> impl DoubleEndedIterator<Item = Self> {
        rows.iter().take(HEADER_WITHIN).enumerate().map(|(header, row)| {
            let mut written: Vec<_> = row.cells.iter().map(|cell| key(&cell.text)).collect();
            written.truncate(row.cells.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1));
            Self { header, headings: written.clone(), written, assigned: Vec::new(), is_remembered: false }
        })
    }

    /// The header is the earliest row that has a login heading and the most other known ones.
    pub fn find(rows: &[Row]) -> Option<Self> {
        Self::candidates(rows)
            .rev()
            .filter(|columns| columns.all(Meaning::Login).next().is_some())
            .max_by_key(Self::known)
    }

    /// With no known heading, the header is the earliest of the widest rows: a title above it has few cells.
    pub fn guess(rows: &[Row]) -> Option<Self> {
        Self::find(rows).or_else(|| Self::candidates(rows).rev().max_by_key(|columns| columns.written.len()))
    }

    /// The columns as they were remembered for this shape, and then as `options` has them.
    pub fn of(rows: &[Row], options: &TableOptions, shapes: &[TableShape]) -> Result<Self, RosterError> {
        let shape_of = |columns: &Self| shapes.iter().find(|shape| shape.headings == columns.written);
        let is_named = |columns: &Self| {
            let has =
                |name: &ColumnName| matches!(name, ColumnName::Typed(typed) if columns.written.contains(&key(typed)));
            !options.columns.is_empty() && options.columns.iter().all(|(name, _)| has(name))
        };
        let found = Self::candidates(rows)
            .find(|columns| options.has_no_header || shape_of(columns).is_some() || is_named(columns));
        let mut columns = found.or_else(|| Self::guess(rows)).ok_or(RosterError::NoHeader)?;
        if let Some(shape) = shape_of(&columns) {
            columns.is_remembered = true;
            for (at, usage) in &shape.uses {
                columns.assign(*at, *usage);
            }
        }
        for (name, usage) in &options.columns {
            columns.assign(columns.index_of(name, &rows[columns.header])?, *usage);
        }
        // In the window a later choice replaces an earlier one. Of two that are typed together, neither is the later.
        for (name, usage) in &options.columns {
            if let ColumnName::Typed(typed) = name
                && columns.assigned(columns.index_of(name, &rows[columns.header])?) != Some(*usage)
            {
                return Err(RosterError::AssignedTwice(typed.clone()));
            }
        }
        Ok(columns)
    }

    fn index_of(&self, name: &ColumnName, header: &Row) -> Result<usize, RosterError> {
        let typed = match name {
            ColumnName::Typed(typed) => typed.trim(),
            ColumnName::Index(at) => return Ok(*at),
        };
        let mut called = (0..self.written.len()).filter(|at| self.written[*at] == key(typed));
        let by_letters = || (0..self.written.len()).find(|at| column_letters(*at).eq_ignore_ascii_case(typed));
        match (called.next(), called.next()) {
            (Some(_), Some(twin)) => Err(CellFault::SecondColumn.at(header.number, twin)),
            (first, _) => first.or_else(by_letters).ok_or_else(|| RosterError::NoSuchColumn {
                typed: typed.to_owned(),
                headings: header.cells.iter().map(|cell| cell.text.clone()).collect(),
            }),
        }
    }

    /// Any other column that would be read in its place is left unread. Only groups may come from several.
    fn assign(&mut self, at: usize, usage: ColumnUse) {
        if at >= self.headings.len() {
            return;
        }
        let best = usage.best_heading();
        let is_part_of_name = matches!(usage, ColumnUse::GivenName | ColumnUse::Surname);
        for (other, heading) in self.headings.iter_mut().enumerate() {
            let is_whole_name = rank(Meaning::FullName, heading).is_some() && rank(Meaning::Login, heading).is_none();
            let is_twin = *heading == best && !matches!(usage, ColumnUse::Groups | ColumnUse::Ignore);
            if other == at || is_twin || (is_part_of_name && is_whole_name) {
                heading.clear();
                self.assigned.retain(|(own, _)| *own != other);
            }
        }
        best.clone_into(&mut self.headings[at]);
        self.assigned.push((at, usage));
    }

    pub fn assigned(&self, at: usize) -> Option<ColumnUse> {
        self.assigned.iter().find(|(own, _)| *own == at).map(|(_, usage)| *usage)
    }

    /// `None` when nothing was assigned.
    pub fn shape(&self) -> Option<TableShape> {
        (!self.assigned.is_empty()).then(|| TableShape { headings: self.written.clone(), uses: self.assigned.clone() })
    }

    pub fn width(&self) -> usize {
        self.written.len()
    }

    pub fn known(&self) -> usize {
        self.headings
            .iter()
            .filter(|heading| HEADINGS.iter().any(|(meaning, _)| rank(*meaning, heading).is_some()))
            .count()
    }

    pub fn all(&self, meaning: Meaning) -> impl Iterator<Item = usize> {
        (0..self.headings.len()).filter(move |at| rank(meaning, &self.headings[*at]).is_some())
    }

    /// The best column for this meaning among those not `taken`.
    pub fn one(&self, meaning: Meaning, taken: &[usize], rows: &[Row]) -> Result<Option<usize>, RosterError> {
        let best =
            self.all(meaning).filter(|at| !taken.contains(at)).min_by_key(|at| rank(meaning, &self.headings[*at]));
        let Some(best) = best else { return Ok(None) };
        match (best + 1..self.headings.len()).find(|at| self.headings[*at] == self.headings[best]) {
            Some(twin) => Err(CellFault::SecondColumn.at(rows[self.header].number, twin)),
            None => Ok(Some(best)),
        }
    }

    pub fn has_address(&self) -> bool {
        self.headings.iter().any(|heading| ["city", "postalcode", "streetaddress"].contains(&heading.as_str()))
    }

    /// A long report repeats its header on each page.
    pub fn is_repeated_in(&self, row: &Row) -> bool {
        self.written.iter().zip(&row.cells).all(|(heading, cell)| *heading == key(&cell.text))
    }
}
