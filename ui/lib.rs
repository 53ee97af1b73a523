//! The window's views, as Slint generates them. They are a crate of their own, so that they are compiled
//! once for the program and its tests, and not again when the Rust code changes.

slint::include_modules!();
