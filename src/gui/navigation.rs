//! Moving between the screens, and which of them an action is for.

use tr::tr;

use super::app::{List, number};
use super::preferences::Preferences;
use super::view::{Action, GatewayForm, Modal, Page, Shell, Tone};
use super::{
    App, backups, calls, card, dialogs, export, gateway, help, history, import, matrix, people, servers, settings,
    spreadsheet, states, targets,
};

impl App {
    /// Shows the data again, in the current language.
    pub(super) fn render(&self) {
        self.global::<Shell>().set_stale_files(number(self.data().stale_files));
        settings::render(self);
        match self.page() {
            Page::Servers => servers::render(self),
            Page::Card => card::render(self),
            Page::Users => people::render_users(self),
            Page::Groups => people::render_groups(self),
            Page::Export => export::render(self),
            Page::States => states::render(self),
            Page::Matrix => matrix::render(self),
            Page::History => history::render(self),
            Page::Import => import::render(self),
            Page::Gateway => gateway::render(self),
            Page::Settings => backups::render(self),
        }
    }

    pub(super) fn page(&self) -> Page {
        self.global::<Shell>().get_page()
    }

    pub(super) fn show(&self, page: Page) {
        // Leaving a card ends its test, and takes a typed key out of memory.
        if page != Page::Card && self.page() == Page::Card {
            card::close(self);
        }
        if (page == Page::Import) != (self.page() == Page::Import) {
            import::reset(self);
        }
        self.global::<GatewayForm>().set_issued(Default::default());
        self.global::<GatewayForm>().set_has_unsaved_tokens(false);
        self.global::<Shell>().set_focused(Default::default());
        self.global::<Shell>().set_page(page);
        self.render();
        self.focus_page();
    }

    pub(super) fn focus_page(&self) {
        self.focus(match self.page() {
            Page::Card => card::first_control(self),
            Page::Export if !targets::is_shown(self) => "export-client",
            Page::Import => import::first_control(self),
            Page::Gateway if gateway::list(self).is_none() => "gateway-address",
            Page::Settings => "language",
            Page::Matrix => "matrix",
            _ => self.page_list().map_or("", |list| self.grid(list).name()),
        });
    }

    fn page_list(&self) -> Option<List> {
        match (self.global::<Shell>().get_modal(), self.page()) {
            (Modal::Lookup, _) => Some(List::Lookup),
            (Modal::Person, _) => Some(List::Memberships),
            (Modal::None, Page::Servers) => Some(List::Servers),
            (Modal::None, Page::Users) => Some(List::Users),
            (Modal::None, Page::Groups) => Some(List::Groups),
            (Modal::None, Page::Export) if targets::is_shown(self) => Some(List::Targets),
            (Modal::None, Page::States) => Some(List::States),
            (Modal::None, Page::History) => Some(List::History),
            (Modal::None, Page::Import) => Some(List::Import),
            (Modal::None, Page::Gateway) => gateway::list(self),
            (Modal::None, Page::Card) => card::list_of_tab(self),
            _ => None,
        }
    }

    /// Asks first when that would drop unsaved work, or tokens that are shown only once.
    pub(super) fn leave_then(&self, next: impl FnOnce(&App) + 'static) {
        let shell = self.global::<Shell>();
        if shell.get_busy() || shell.get_modal() != Modal::None {
            return;
        }
        self.set_status("", Tone::Plain);
        self.unless_work_is_lost(next);
    }

    fn unless_work_is_lost(&self, next: impl FnOnce(&App) + 'static) {
        if (self.page() == Page::Card && card::has_changes(self)) || people::has_changes(self) {
            dialogs::ask_to_discard(self, next);
        } else if !self.global::<GatewayForm>().get_has_unsaved_tokens() {
            next(self);
        } else {
            let question =
                tr!("The new tokens cannot be shown again. Have you copied them, or exported them to Excel?");
            dialogs::ask(self, &tr!("Tokens"), &question, &tr!("Yes"), next);
        }
    }

    pub(super) fn quit(&self) {
        let leave = |app: &App| {
            card::close(app);
            Preferences::keep(app);
            _ = slint::quit_event_loop();
        };
        if self.global::<Shell>().get_busy() { leave(self) } else { self.unless_work_is_lost(leave) }
    }

    pub(super) fn act(&self, action: Action) {
        let shell = self.global::<Shell>();
        match (action, shell.get_modal(), self.page()) {
            (Action::Cancel, ..) if shell.get_busy() && shell.get_can_cancel() => self.progress.set_cancelled(true),
            _ if shell.get_busy() => {}
            (Action::Help, Modal::None | Modal::Person | Modal::Lookup, _) => help::show(self),
            (Action::Find, Modal::None, Page::Matrix) => self.focus("matrix-search"),
            (Action::Excel, Modal::None, _) if matches!(self.page_list(), Some(List::Calls)) => {
                calls::offer_spreadsheet(self);
            }
            (Action::Excel, Modal::None, page) if page != Page::Matrix => {
                if let Some(grid) = self.page_list().map(|list| self.grid(list)) {
                    spreadsheet::offer(self, grid.name(), grid.sheet());
                }
            }
            (Action::Find, ..) => {
                if let Some(list) = self.page_list() {
                    self.focus(&format!("{}-search", self.grid(list).name()));
                }
            }
            (Action::Refresh, ..) => self.reload(),
            (Action::Import, Modal::None, page) => {
                import::show(self, if page == Page::Servers { import::CONFIGS_TAB } else { import::USERS_TAB });
            }
            (_, Modal::Person, _) => people::act_in_box(self, action),
            (_, Modal::Question | Modal::Lookup | Modal::About, _) => dialogs::act(self, action),
            (_, _, Page::Servers) => servers::act(self, action),
            (_, _, Page::Card) => card::act(self, action),
            (_, _, Page::Users) => people::act_on_users(self, action),
            (_, _, Page::Groups) => people::act_on_groups(self, action),
            (_, _, Page::Export) if targets::is_shown(self) => targets::act(self, action),
            (_, _, Page::Matrix) => matrix::act(self, action),
            (_, _, Page::States) => states::act(self, action),
            (_, _, Page::Gateway) => gateway::act(self, action),
            (_, _, Page::Import) => import::act(self, action),
            (Action::Save, _, Page::Export) => export::write(self),
            (Action::Save, _, Page::Settings) => backups::save(self),
            (Action::Alternative, _, Page::Export) => export::write_for_each_user(self),
            (_, _, Page::Export | Page::History | Page::Settings) => {}
        }
    }
}
