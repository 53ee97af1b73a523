//! The Turkish catalog, and the language of the one reader that the terminal or the window has.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Once};

use tr::{MoTranslator, Translator};

use crate::i18n::{Language, Localize};

static READER_IS_TURKISH: AtomicBool = AtomicBool::new(false);
static TURKISH: LazyLock<Option<MoTranslator>> =
    LazyLock::new(|| MoTranslator::from_vec_u8(include_bytes!(concat!(env!("OUT_DIR"), "/tr.mo")).to_vec()).ok());

/// Like `tr!`, in the language given. Its arguments are localized too.
macro_rules! say {
    ($language:expr, $english:literal $(,)?) => {
        $crate::wording::catalog::translate($language, $english).into_owned()
    };
    ($language:expr, $english:literal, $($argument:expr),+ $(,)?) => {
        tr::runtime_format!($crate::wording::catalog::translate($language, $english), $($argument.localize($language)),+)
    };
}
pub(super) use say;

/// English needs none, since the source is written in it.
fn catalog(language: Language) -> Option<&'static MoTranslator> {
    match language {
        Language::Turkish => TURKISH.as_ref(),
        Language::English => None,
    }
}

pub(super) fn translate(language: Language, english: &str) -> Cow<'_, str> {
    match catalog(language) {
        Some(catalog) => catalog.translate(english, None),
        None => english.into(),
    }
}

pub fn current_language() -> Language {
    if READER_IS_TURKISH.load(Ordering::Relaxed) { Language::Turkish } else { Language::English }
}

/// Sets the language of `tr!` and of [`Localized`].
pub fn set_language(language: Language) {
    // Replacing a translator takes a lock that a nested message on another thread may hold, so only the flag changes.
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| tr::set_translator!(CurrentCatalog));
    READER_IS_TURKISH.store(language == Language::Turkish, Ordering::Relaxed);
}

pub trait Localized: Localize {
    fn localized(&self) -> String {
        self.localize(current_language())
    }
}

impl<T: Localize + ?Sized> Localized for T {}

struct CurrentCatalog;

impl Translator for CurrentCatalog {
    fn translate<'a>(&'a self, english: &'a str, _context: Option<&'a str>) -> Cow<'a, str> {
        translate(current_language(), english)
    }

    fn ntranslate<'a>(&'a self, count: u64, one: &'a str, many: &'a str, context: Option<&'a str>) -> Cow<'a, str> {
        match catalog(current_language()) {
            Some(catalog) => catalog.ntranslate(count, one, many, context),
            None if count == 1 => one.into(),
            None => many.into(),
        }
    }
}
