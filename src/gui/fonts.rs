//! A font of our own, for a system that has none. Without one the toolkit panics, or draws no text.

use std::sync::Arc;

use slint::fontique_011::fontique::{Blob, GenericFamily};
use slint::fontique_011::shared_collection;

pub(super) fn ensure_one() {
    if shared_collection().generic_families(GenericFamily::SansSerif).next().is_none() {
        use_own();
    }
}

pub fn use_own() {
    let mut fonts = shared_collection();
    let families = fonts.register_fonts(Blob::new(Arc::new(dejavu::sans::regular())), None);
    for generic in [GenericFamily::SansSerif, GenericFamily::SystemUi] {
        fonts.set_generic_families(generic, families.iter().map(|(family, _)| *family));
    }
}
