//! The libraries that the window loads at run time on Linux. Without one, the toolkit panics or draws no text.

use super::WindowError;
use crate::machine::Environment;

/// Each with its Debian package.
const ALWAYS: [(&str, &str); 2] = [("libfontconfig.so.1", "libfontconfig1"), ("libxkbcommon.so.0", "libxkbcommon0")];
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
    if missing.is_empty() { Ok(()) } else { Err(WindowError::MissingLibraries(missing)) }
}

#[expect(unsafe_code)]
fn loads(file: &str) -> bool {
    // SAFETY: these are system libraries that the toolkit loads next in the same way, and they are never unloaded.
    unsafe { libloading::Library::new(file) }.map(std::mem::forget).is_ok()
}
