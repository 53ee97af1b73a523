//! Turns the `.slint` files into Rust.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use slint_build::{CompilerConfiguration, DefaultTranslationContext};

const CATALOG: &str = "../i18n/tr/LC_MESSAGES/mcpdesk.po";

fn main() -> Result<(), Box<dyn Error>> {
    // Slint looks for a catalog that is named after this crate.
    println!("cargo::rerun-if-changed={CATALOG}");
    let translations = PathBuf::from(env::var("OUT_DIR")?).join("i18n");
    let turkish = translations.join("tr/LC_MESSAGES");
    fs::create_dir_all(&turkish)?;
    let copy = turkish.join("mcpdesk-ui.po");
    fs::copy(CATALOG, &copy)?;
    // Slint has cargo watch the copy, which must not look newer than this run.
    fs::File::options().write(true).open(copy)?.set_modified(fs::metadata(CATALOG)?.modified()?)?;

    let configuration = CompilerConfiguration::new()
        .with_style("fluent".into())
        .with_bundled_translations(translations)
        .with_default_translation_context(DefaultTranslationContext::None)
        // The tests find controls by their ids, which only debug info keeps.
        .with_debug_info(env::var("PROFILE")? == "debug");
    Ok(slint_build::compile_with_config("app.slint", configuration)?)
}
