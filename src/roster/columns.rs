//! What the headings of a table of users mean.

use super::table::Row;
use super::{CellFault, RosterError};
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
    headings: Vec<String>,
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
    /// The header is the earliest row that has a login heading and the most other known ones.
    pub fn find(rows: &[Row]) -> Option<Self> {
        let candidates = rows.iter().take(HEADER_WITHIN).enumerate();
        let candidates = candidates
            .map(|(header, row)| Self { header, headings: row.cells.iter().map(|cell| key(&cell.text)).collect() });
        candidates.rev().filter(|columns| columns.all(Meaning::Login).next().is_some()).max_by_key(Self::known)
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
        self.headings.iter().zip(&row.cells).all(|(heading, cell)| *heading == key(&cell.text))
    }
}
