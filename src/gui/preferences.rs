//! How the window was left: its size, its theme and its columns.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use slint::{ComponentHandle, LogicalSize};

use super::App;
use super::view::SettingsForm;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    size: Option<(f32, f32)>,
    maximized: bool,
    theme: i32,
    columns: BTreeMap<String, Vec<f32>>,
}

impl Preferences {
    pub fn apply(app: &App, stored: Option<&str>) {
        let Self { size, maximized, theme, mut columns } =
            stored.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let window = app.window().window();
        if let Some((width, height)) = size {
            window.set_size(LogicalSize::new(width, height));
        }
        window.set_maximized(maximized);
        app.global::<SettingsForm>().set_theme(theme);
        app.window().invoke_apply_theme();
        for grid in app.grids() {
            grid.remember_widths(columns.remove(grid.name()).unwrap_or_default());
        }
    }

    pub fn keep(app: &App) {
        let window = app.window().window();
        let size = window.size().to_logical(window.scale_factor());
        let preferences = Self {
            size: (!window.is_maximized()).then_some((size.width, size.height)),
            maximized: window.is_maximized(),
            theme: app.global::<SettingsForm>().get_theme(),
            columns: app.grids().map(|grid| (grid.name().to_owned(), grid.widths())).collect(),
        };
        let json = serde_json::to_string(&preferences).unwrap_or_default();
        // Losing this loses no work.
        app.read(move |desk| desk.keep_window_state(&json), |_, _| {});
    }
}
