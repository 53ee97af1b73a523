//! A fact that may quote a secret. It is cleared when it is put into words.

use std::fmt;

use super::Redactor;
use crate::i18n::{Language, Localize};

pub struct Redacted<T> {
    fact: Box<T>,
    redactor: Redactor,
}

impl<T> Redacted<T> {
    pub fn new(fact: T, redactor: &Redactor) -> Self {
        Self { fact: fact.into(), redactor: redactor.clone() }
    }
}

impl<T: Localize> Localize for Redacted<T> {
    fn localize(&self, language: Language) -> String {
        self.redactor.clear(&self.fact.localize(language))
    }
}

impl<T> fmt::Debug for Redacted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Redacted")
    }
}
