//! Every list that the window has, and what follows when one is sorted, narrowed or picked from.

use slint::Model;
use strum::{IntoStaticStr, VariantArray};

use super::app::{bind, index};
use super::grid::Grid;
use super::view::{Grids, Pick};
use super::{App, calls, commands, history, import, profile, states, targets, tools};

/// The first three are also numbered in `app.slint`. Those that begin with `Own` are of one card, user or group.
#[derive(Clone, Copy, PartialEq, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum List {
    Servers,
    Users,
    Groups,
    Targets,
    States,
    History,
    Tools,
    Lookup,
    Table,
    Import,
    Tokens,
    Calls,
    Memberships,
    Members,
    OwnServers,
    OwnTools,
    OwnTokens,
    OwnFiles,
    OwnCalls,
    OwnHistory,
}

impl List {
    pub fn has_ticks(self) -> bool {
        matches!(self, Self::Tools | Self::Memberships | Self::Members)
    }
}

pub fn bind(app: &App) {
    bind!(app, Grids.on_pick, |app, at, row, how| {
        // The ticks of the tools follow the card's list.
        let ticks_tool = at == List::Tools as i32 && how == Pick::Toggle;
        app.change_grid_at(at, |grid| grid.pick(index(row), if ticks_tool { Pick::Pass } else { how }));
        if ticks_tool && index(row) < app.grid(List::Tools).row_count() {
            tools::toggle_current(app);
        }
    });
    bind!(app, Grids.on_pick_all, |app, at| {
        if at == List::Tools as i32 { tools::tick_all(app) } else { app.change_grid_at(at, Grid::pick_all) }
    });
    bind!(app, Grids.on_resize, |app, at, column, width| app
        .change_grid_at(at, |grid| grid.resize(index(column), width)));
    bind!(app, Grids.on_sort, |app, at, column| app.rearrange(at, |grid| grid.sort_by(index(column))));
    bind!(app, Grids.on_search, |app, at, text| app.rearrange(at, |grid| grid.search(text)));
    bind!(app, Grids.on_filter, |app, at, column, text| app.rearrange(at, |grid| grid.filter(index(column), &text)));
    bind!(app, Grids.on_show_filters, |app, at, is_shown| app.rearrange(at, |grid| grid.show_filters(is_shown)));
    bind!(app, Grids.on_filter_by_state, |app, at, choice| {
        app.rearrange(at, |grid| grid.show_only((choice > 0).then_some(choice == 1)));
    });
}

impl App {
    pub(super) fn grid(&self, list: List) -> &Grid {
        &self.grids[list as usize]
    }

    pub(super) fn change_grid(&self, list: List, change: impl FnOnce(&Grid)) {
        let grid = &self.grids[list as usize];
        change(grid);
        self.grid_states.set_row_data(list as usize, grid.view_state());
        match list {
            List::Servers | List::Users | List::Groups => commands::render(self),
            List::Targets => targets::show_detail(self),
            List::States => states::show_detail(self),
            List::History | List::OwnHistory => history::show_detail(self),
            List::Tools => tools::show_detail(self),
            List::Import => import::show_detail(self),
            List::Calls | List::OwnCalls => calls::show_detail(self),
            List::OwnServers => profile::show_tools(self),
            _ => {}
        }
    }

    fn change_grid_at(&self, at: i32, change: impl FnOnce(&Grid)) {
        if let Some(list) = List::VARIANTS.get(index(at)) {
            self.change_grid(*list, change);
        }
    }

    /// A paged list is sorted and narrowed by the database.
    fn rearrange(&self, at: i32, change: impl FnOnce(&Grid)) {
        self.change_grid_at(at, change);
        match List::VARIANTS.get(index(at)) {
            Some(List::History | List::OwnHistory) => history::render(self),
            Some(List::Calls | List::OwnCalls) => calls::render(self),
            _ => {}
        }
    }
}
