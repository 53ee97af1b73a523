//! Reading from a table whether a user is active, and noticing a column that may say so in a way that is not known.

use super::CellFault;
use super::columns::{Meaning, key};
use crate::card::text::fold_loosely;

const YES: &str = "evet e dogru var acik 1 yes y true on x";
const NO: &str = "hayir h yanlis yok kapali 0 no n false off";
/// These mean the same under a heading of either sense.
const ACTIVE: &str = "aktif etkin calisiyor calisan active enabled employed allowed signinallowed";
const INACTIVE: &str = "pasif devredisi ayrildi ayrilmis istenayrildi askida askiyaalindi engellendi engellenmis bloke kilitli silindi \
    aktifdegil calismiyor eskicalisan istifa emekli notactive resigned retired deprovisioned signinblocked \
    inactive disabled deactivated suspended blocked terminated deleted archived archivedsuspended";
/// The bit of userAccountControl.
pub(super) const ACCOUNT_DISABLED: u32 = 2;

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn word_in(text: &str) -> String {
    fold_loosely(text).replace(' ', "")
}

/// For accountExpires, which counts tenths of a microsecond from 1601.
pub(super) fn has_expired(ticks: i64, now: i64) -> bool {
    const SECONDS_FROM_1601: i64 = 11_644_473_600;
    ticks > 0 && ticks / 10_000_000 - SECONDS_FROM_1601 <= now
}

/// `None` for an empty cell.
pub(super) fn is_active(meaning: Meaning, text: &str) -> Result<Option<bool>, CellFault> {
    let word = word_in(text);
    let answer = match meaning {
        _ if word.is_empty() => return Ok(None),
        Meaning::AccountControl => word.parse::<u32>().ok().map(|flags| flags & ACCOUNT_DISABLED == 0),
        Meaning::AccountExpires => {
            word.parse().ok().map(|ticks| !has_expired(ticks, jiff::Timestamp::now().as_second()))
        }
        Meaning::DeletedAt => Some(false),
        _ if is_among(&word, ACTIVE) => Some(true),
        _ if is_among(&word, INACTIVE) => Some(false),
        _ if is_among(&word, YES) => Some(meaning != Meaning::Inactive),
        _ if is_among(&word, NO) => Some(meaning == Meaning::Inactive),
        _ => None,
    };
    answer.map(Some).ok_or_else(|| CellFault::NotYesOrNo(text.chars().take(40).collect()))
}

/// Whether the text says so under any heading, as Aktif and Suspended do.
pub(super) fn names_a_state(text: &str) -> bool {
    [ACTIVE, INACTIVE].iter().any(|words| is_among(&word_in(text), words))
}

/// Whether an empty cell of this column may mean no. A directory leaves it empty when it may not show it, and a
/// column of ticks has no other way to say so.
pub(super) fn needs_a_value<'a>(heading: &str, mut cells: impl Iterator<Item = &'a str>) -> bool {
    is_among(&key(heading), "enabled accountenabled useraccountcontrol") || cells.any(|text| word_in(text) == "x")
}

/// What the heading of a column that is not read suggests.
#[derive(Clone, Copy)]
pub(super) enum Suspicion {
    /// A yes, or a date that is not clearly to come, may mean that the user is out.
    Blocks,
    /// Anything but a word such as Aktif may mean that the user is inactive.
    Status,
    /// A no may mean that the user is inactive.
    Admits,
    /// Only a word such as Pasif may mean that the user is inactive.
    Unknown,
    Harmless,
}

impl Suspicion {
    pub fn of(heading: &str) -> Self {
        const BLOCKING: &str = "block lock suspen disabl deactiv inactiv terminat delet expir archiv leaver leaving leavedate left \
            departed resign offboard enddate exitdate lastday lastworking separation banned revoked denied engellen \
            hesapengel yasak bloke kilit pasif askida askiya ayril cikis fesih silin iptal bitis dondur devredisi kapali kapat";
        const STATUS: &str = "status state durum";
        const WHOSE_STATUS: &str =
            "employ worker account user sign login member okta personel calis hesap kullanici uyelik kayit oturum";
        const ADMITTING: &str = "activ enabled allow employed cansignin canlogin aktif etkin calisiyor girisizni";
        // These are about a password, a mailbox, an invitation or a way to sign in, or pass by themselves.
        const HARMLESS: &str = "password pwd parola sifre lockout lockedout clock mailbox mfa twofactor 2sv sync deneme probation \
            accidental externaluser msexch msrtc dialin";
        let heading = key(heading);
        let has = |stems: &str| stems.split(' ').any(|stem| heading.contains(stem));
        if has(HARMLESS) {
            Self::Harmless
        } else if has(BLOCKING) {
            Self::Blocks
        } else if has(STATUS) && (has(WHOSE_STATUS) || is_among(&heading, "status durum durumu")) {
            Self::Status
        } else if has(ADMITTING) {
            Self::Admits
        } else {
            Self::Unknown
        }
    }

    /// Whether this cell of the column may say that its user is inactive.
    pub fn may_bar(self, text: &str) -> bool {
        let word = word_in(text);
        let says_nothing = is_among(&word, "- never") || word.is_empty() || is_among(&word, ACTIVE);
        match self {
            Self::Blocks => !says_nothing && !is_among(&word, NO) && !is_in_a_later_year(text),
            Self::Status => !says_nothing && !is_among(&word, YES),
            Self::Admits => is_among(&word, NO) || is_among(&word, INACTIVE),
            Self::Unknown => is_among(&word, INACTIVE),
            Self::Harmless => false,
        }
    }
}

/// The year is the one part of a date that reads the same in every country.
fn is_in_a_later_year(date: &str) -> bool {
    let year = date.split(|c: char| !c.is_ascii_digit()).find(|number| number.len() == 4);
    year.and_then(|year| year.parse::<i16>().ok()).is_some_and(|year| year > jiff::ZonedDateTime::now().year())
}
