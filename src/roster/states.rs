//! Reading from a table whether a user is active, and noticing a column that may say so in a way that is not known.

use super::CellFault;
use super::columns::{Meaning, key};
use crate::card::text::fold_loosely;

const YES: &str = "evet e dogru var acik 1 yes y true on x";
const NO: &str = "hayir h yanlis yok kapali 0 no n false off";
/// These mean the same under a heading of either sense.
const ACTIVE: &str = "aktif etkin active enabled";
const INACTIVE: &str = "pasif devredisi ayrildi ayrilmis istenayrildi askida askiyaalindi engellendi engellenmis bloke kilitli silindi \
    inactive disabled deactivated suspended blocked terminated deleted archived";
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
        _ if is_among(&word, ACTIVE) => Some(true),
        _ if is_among(&word, INACTIVE) => Some(false),
        _ if is_among(&word, YES) => Some(meaning != Meaning::Inactive),
        _ if is_among(&word, NO) => Some(meaning == Meaning::Inactive),
        _ => None,
    };
    answer.map(Some).ok_or_else(|| CellFault::NotYesOrNo(text.chars().take(40).collect()))
}

/// What the heading of a column that is not read suggests.
#[derive(Clone, Copy)]
pub(super) enum Suspicion {
    /// A yes, or a date, may mean that the user is out.
    Blocks,
    /// A no may.
    Admits,
    /// Only a word such as Pasif may.
    Unknown,
    Harmless,
}

impl Suspicion {
    pub fn of(heading: &str) -> Self {
        const BLOCKING: &str = "block lock suspen disabl deactiv inactiv terminat delet expir archiv leaver leaving left \
            departed resign offboard enddate exitdate banned revoked engellen bloke kilit pasif askida askiya ayril cikis \
            silin iptal bitis dondur devredisi kapali kapat";
        const ADMITTING: &str =
            "activ enabled allow employed cansignin canlogin status aktif etkin calisiyor izinli durum";
        // These are about a password or a mailbox, or pass by themselves.
        const HARMLESS: &str = "password pwd parola sifre lockout lockedout clock mailbox mfa twofactor 2sv";
        let heading = key(heading);
        let has = |stems: &str| stems.split(' ').any(|stem| heading.contains(stem));
        if has(HARMLESS) {
            Self::Harmless
        } else if has(BLOCKING) {
            Self::Blocks
        } else if has(ADMITTING) {
            Self::Admits
        } else {
            Self::Unknown
        }
    }

    /// Whether this cell of the column may say that its user is inactive.
    pub fn may_bar(self, text: &str) -> bool {
        let word = word_in(text);
        match self {
            Self::Blocks => {
                !word.is_empty() && !is_among(&word, NO) && !is_among(&word, ACTIVE) && !is_among(&word, "- never")
            }
            Self::Admits => is_among(&word, NO) || is_among(&word, INACTIVE),
            Self::Unknown => is_among(&word, INACTIVE),
            Self::Harmless => false,
        }
    }
}
