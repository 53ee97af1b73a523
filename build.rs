//! Compiles the Turkish catalog for Rust, and gives the Windows program its manifest.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};

use rspolib::{AsBytes, MOFile};

const CATALOG: &str = "i18n/tr/LC_MESSAGES/mcpdesk.po";
const MANIFEST: &str = "packaging/windows.manifest";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CATALOG}");
    let catalog = rspolib::pofile(Path::new(CATALOG))?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    std::fs::write(out.join("tr.mo"), MOFile::from(&catalog).as_bytes())?;

    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        println!("cargo::rerun-if-changed={MANIFEST}");
        embed_manifest::embed_manifest_file(MANIFEST)?;
    }

    // The same stack as on Linux: that linker gives 1 MB, which Slint's generated code can overflow.
    if env::var("TARGET")?.ends_with("-windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:8000000");
    }
    Ok(())
}
