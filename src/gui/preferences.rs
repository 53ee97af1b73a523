//! How the window was left: its size, its theme, the chosen assistant and its lists.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use slint::{ComponentHandle, LogicalSize};

use super::grid::Layout;
use super::view::SettingsForm;
use super::{App, export};
use crate::card::Client;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    size: Option<(f32, f32)>,
    maximized: bool,
    theme: i32,
    assistant: Client,
    lists: BTreeMap<String, Layout>,
    /// The widths alone, as 0.1.0 kept them.
    #[serde(skip_serializing)]
    columns: BTreeMap<String, Vec<f32>>,
}

impl Preferences {
    pub fn apply(app: &App, stored: Option<&str>) {
        let Self { size, maximized, theme, assistant, mut lists, mut columns } =
            stored.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let window = app.window().window();
        if let Some((width, height)) = size {
            window.set_size(LogicalSize::new(width, height));
        }
        window.set_maximized(maximized);
        app.global::<SettingsForm>().set_theme(theme);
        app.window().invoke_apply_theme();
        export::choose_assistant(app, assistant);
        for grid in &app.grids {
            let widths = columns.remove(grid.name()).unwrap_or_default();
            grid.set_layout(lists.remove(grid.name()).unwrap_or(Layout { widths, ..Layout::default() }));
        }
    }

    pub fn keep(app: &App) {
        let window = app.window().window();
        let size = window.size().to_logical(window.scale_factor());
        let preferences = Self {
            size: (!window.is_maximized()).then_some((size.width, size.height)),
            maximized: window.is_maximized(),
            theme: app.global::<SettingsForm>().get_theme(),
            assistant: export::assistant(app),
            lists: app.grids.iter().map(|grid| (grid.name().to_owned(), grid.layout().clone())).collect(),
            columns: BTreeMap::new(),
        };
        let json = serde_json::to_string(&preferences).unwrap_or_default();
        // Losing this loses no work.
        app.read(move |desk| desk.keep_window_state(&json), |_, _| {});
    }
}
