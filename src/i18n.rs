//! The language that messages are written in, for the whole process.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Once};

use tr::{MoTranslator, Translator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    #[value(name = "tr")]
    Turkish,
    #[value(name = "en")]
    English,
}

static SPEAKS_TURKISH: AtomicBool = AtomicBool::new(false);
static TURKISH: LazyLock<Option<MoTranslator>> =
    LazyLock::new(|| MoTranslator::from_vec_u8(include_bytes!(concat!(env!("OUT_DIR"), "/tr.mo")).to_vec()).ok());

impl Language {
    pub fn tag(self) -> &'static str {
        match self {
            Self::Turkish => "tr",
            Self::English => "en",
        }
    }

    /// Reads `tr`, `tr-TR` and `tr_TR.UTF-8` alike.
    pub fn from_tag(tag: &str) -> Option<Self> {
        match tag.split(['-', '_', '.']).next()? {
            "tr" => Some(Self::Turkish),
            "en" => Some(Self::English),
            _ => None,
        }
    }

    pub fn of_system() -> Option<Self> {
        Self::from_tag(&sys_locale::get_locale()?)
    }

    pub fn current() -> Self {
        if SPEAKS_TURKISH.load(Ordering::Relaxed) { Self::Turkish } else { Self::English }
    }

    pub fn activate(self) {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(|| tr::set_translator!(Catalog));
        SPEAKS_TURKISH.store(self == Self::Turkish, Ordering::Relaxed);
    }
}

/// Installed once and switched by a flag: replacing a translator takes a lock that a nested
/// message on another thread may hold. The catalog is read when a message first needs it.
struct Catalog;

impl Catalog {
    fn current() -> Option<&'static MoTranslator> {
        SPEAKS_TURKISH.load(Ordering::Relaxed).then(|| TURKISH.as_ref())?
    }
}

impl Translator for Catalog {
    fn translate<'a>(&'a self, text: &'a str, context: Option<&'a str>) -> Cow<'a, str> {
        Self::current().map_or(text.into(), |catalog| catalog.translate(text, context))
    }

    fn ntranslate<'a>(&'a self, n: u64, one: &'a str, many: &'a str, context: Option<&'a str>) -> Cow<'a, str> {
        match Self::current() {
            Some(catalog) => catalog.ntranslate(n, one, many, context),
            None if n == 1 => one.into(),
            None => many.into(),
        }
    }
}
