//! Compiles the Turkish catalog for Rust and, with the `gui` feature, the window.

use std::error::Error;
use std::path::{Path, PathBuf};

use rspolib::{AsBytes, MOFile};

const CATALOG: &str = "i18n/tr/LC_MESSAGES/mcpdesk.po";
const LAZY_XLIB: &str = "packaging/lazy-xlib.ld";
const ORDER: &str = "packaging/order.txt";
const MANIFEST: &str = "packaging/windows.manifest";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CATALOG}");
    let catalog = rspolib::pofile(Path::new(CATALOG))?;
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("tr.mo"), MOFile::from(&catalog).as_bytes())?;

    // The toolkit's 70,000 relocations would otherwise take a third of the start-up of every command and every guard.
    if std::env::var("TARGET")?.ends_with("-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // mold and gold cannot read the scripts.
        if std::env::var_os("RUSTC_LINKER").is_none() && !std::env::var("CARGO_ENCODED_RUSTFLAGS")?.contains("link") {
            lay_out(&out)?;
        }
    }

    if std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        println!("cargo::rerun-if-changed={MANIFEST}");
        embed_manifest::embed_manifest_file(MANIFEST)?;
    }

    // The same stack as on Linux: that linker gives 1 MB, which Slint's generated code can overflow.
    if std::env::var("TARGET")?.ends_with("-windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:8000000");
    }

    #[cfg(feature = "gui")]
    slint_build::compile_with_config(
        "ui/app.slint",
        slint_build::CompilerConfiguration::new()
            .with_style("fluent".into())
            .with_bundled_translations("i18n")
            .with_default_translation_context(slint_build::DefaultTranslationContext::None)
            // The tests find controls by their ids, which only debug info keeps.
            .with_debug_info(std::env::var("PROFILE")? == "debug"),
    )?;
    Ok(())
}

fn lay_out(out: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={LAZY_XLIB}\ncargo::rerun-if-changed={ORDER}");
    println!("cargo::rustc-link-arg-bins=-T{}", std::path::absolute(LAZY_XLIB)?.display());
    // Side by side, the functions that every start runs take far fewer pages than spread among the window's.
    if std::env::var("PROFILE")? == "release" {
        let sections: String = std::fs::read_to_string(ORDER)?
            .lines()
            .map(|name| format!("*(.text.{name} .text.unlikely.{name})\n"))
            .collect();
        let script = out.join("order.ld");
        std::fs::write(&script, format!("SECTIONS {{ .text.start : {{\n{sections}}} }} INSERT BEFORE .text;\n"))?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}
