//! What the window needs of the system at run time. Without it, the toolkit panics or draws no text.

use std::ffi::{c_int, c_void};

use super::WindowError;
use crate::machine::Environment;

const FONTCONFIG: &str = "libfontconfig.so.1";
/// Each with its Debian package.
const ALWAYS: [(&str, &str); 2] = [(FONTCONFIG, "libfontconfig1"), ("libxkbcommon.so.0", "libxkbcommon0")];
const ON_WAYLAND: [(&str, &str); 1] = [("libwayland-client.so.0", "libwayland-client0")];
const ON_X11: [(&str, &str); 4] = [
    ("libX11-xcb.so.1", "libx11-xcb1"),
    ("libXcursor.so.1", "libxcursor1"),
    ("libXi.so.6", "libxi6"),
    ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
];

pub fn check(environment: &Environment) -> Result<(), WindowError> {
    if crate::system::has_display_without_rate() {
        return Err(WindowError::NoRefreshRate);
    }
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let for_desktop = match (environment.get("WAYLAND_DISPLAY"), environment.get("DISPLAY")) {
        (Some(_), _) => ON_WAYLAND.as_slice(),
        (None, Some(_)) => ON_X11.as_slice(),
        (None, None) => return Err(WindowError::NoDisplay),
    };
    let missing: Vec<_> =
        ALWAYS.iter().chain(for_desktop).filter(|(file, _)| !loads(file)).map(|(_, package)| *package).collect();
    if !missing.is_empty() {
        return Err(WindowError::MissingLibraries(missing));
    }
    if count_fonts() == Some(0) { Err(WindowError::NoFont) } else { Ok(()) }
}

/// The toolkit cannot be asked: with none, it panics as it starts.
#[expect(unsafe_code)]
fn count_fonts() -> Option<c_int> {
    const SYSTEM_FONTS: c_int = 0;
    // SAFETY: the library stays loaded, and the signature is that of fontconfig.h. No configuration means the current
    // one, and a set of fonts begins with their number.
    unsafe {
        let library = libloading::Library::new(FONTCONFIG).ok()?;
        let fonts = library.get::<unsafe extern "C" fn(*mut c_void, c_int) -> *const c_int>("FcConfigGetFonts").ok()?;
        fonts(std::ptr::null_mut(), SYSTEM_FONTS).as_ref().copied()
    }
}

#[expect(unsafe_code)]
#[expect(clippy::disallowed_methods, reason = "unloading a library runs code of its own, which may not be sound")]
fn loads(file: &str) -> bool {
    // SAFETY: these are system libraries that the toolkit loads next in the same way, and they are never unloaded.
    unsafe { libloading::Library::new(file) }.map(std::mem::forget).is_ok()
}
