//! Moving between the screens, and which of them an action is for.

use tr::tr;

use super::app::number;
use super::lists::List;
use super::preferences::Preferences;
use super::view::{Action, Modal, Page, Shell, TokensForm, Tone};
use super::{
    App, backups, card, commands, dialogs, export, gateway, help, history, import, keys, matrix, people, person,
    servers, settings, spreadsheet, states, targets, tokens, trial,
};
use crate::i18n::Language;

impl App {
    /// Shows the data again, in the current language.
    pub(super) fn render(&self) {
        self.global::<Shell>().set_stale_files(number(self.data().stale_files));
        settings::render(self);
        commands::render(self);
        match self.page() {
            Page::Servers => servers::render(self),
            Page::Card => card::render(self),
            Page::Users => people::render_users(self),
            Page::Groups => people::render_groups(self),
            Page::Person => person::render(self),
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
        match self.page() {
            left if left == page => {}
            // Leaving a card ends its test, and takes a typed key out of memory.
            Page::Card => card::close(self),
            Page::Person => _ = self.person.take(),
            _ => {}
        }
        if (page == Page::Import) != (self.page() == Page::Import) {
            import::reset(self);
        }
        matrix::discard(self);
        self.pager.stop();
        self.global::<TokensForm>().set_issued(Default::default());
        self.global::<TokensForm>().set_has_unsaved(false);
        self.global::<Shell>().set_focused(Default::default());
        self.global::<Shell>().set_page(page);
        self.render();
        self.focus_page();
    }

    pub(super) fn focus_page(&self) {
        self.focus(match (self.page(), self.page_list()) {
            (Page::Servers, _) if self.global::<Shell>().get_has_no_cards() => "first-import",
            (Page::Card, _) => card::first_control(self),
            (Page::Person, Some(List::Memberships | List::Members)) => "person-name",
            (Page::Import, _) => import::first_control(self),
            (_, Some(list)) => self.grid(list).name(),
            (Page::Export, None) => "export-client",
            (Page::Gateway, None) => "gateway-address",
            (Page::Matrix, None) => "matrix",
            (_, None) => "language",
        });
    }

    /// The list that the keys are for.
    pub(super) fn page_list(&self) -> Option<List> {
        match self.global::<Shell>().get_modal() {
            Modal::Lookup => Some(List::Lookup),
            Modal::Table => Some(List::Table),
            Modal::None => self.list_under_boxes(),
            Modal::Question | Modal::Trial | Modal::About => None,
        }
    }

    pub(super) fn list_under_boxes(&self) -> Option<List> {
        match self.page() {
            Page::Servers => Some(List::Servers),
            Page::Users => Some(List::Users),
            Page::Groups => Some(List::Groups),
            Page::Export => targets::is_shown(self).then_some(List::Targets),
            Page::States => Some(List::States),
            Page::History => Some(List::History),
            Page::Import => Some(List::Import),
            Page::Gateway => gateway::list(self),
            Page::Card => card::list_of_tab(self),
            Page::Person => Some(person::list_of_tab(self)),
            Page::Matrix | Page::Settings => None,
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
        if self.global::<TokensForm>().get_has_unsaved() {
            let question =
                tr!("The new tokens cannot be shown again. Have you copied them, or exported them to Excel?");
            return dialogs::ask(self, &tr!("Tokens"), &question, &tr!("Yes"), |app| {
                app.global::<TokensForm>().set_has_unsaved(false);
                app.unless_work_is_lost(next);
            });
        }
        let save: fn(&App) = match self.page() {
            Page::Card if card::has_changes(self) => card::save,
            Page::Person if person::has_changes(self) => person::save,
            Page::Matrix if matrix::has_changes(self) => matrix::save,
            _ => return next(self),
        };
        self.after_save.replace(Some(Box::new(next)));
        let discard = (tr!("Discard changes"), Box::new(Self::go_on) as dialogs::Callback);
        let question = tr!("Your changes are not saved. Save them?");
        dialogs::ask_with(self, &tr!("Unsaved changes"), &question, &tr!("Save"), Some(discard), save);
    }

    /// To where the administrator was going, if a question about unsaved work stopped them.
    pub(super) fn go_on(&self) {
        if let Some(next) = self.after_save.take() {
            next(self);
        }
    }

    pub(super) fn quit(&self) {
        let leave = |app: &App| {
            card::close(app);
            app.pager.stop();
            Preferences::keep(app);
            _ = slint::quit_event_loop();
        };
        if self.global::<Shell>().get_busy() { leave(self) } else { self.unless_work_is_lost(leave) }
    }

    pub(super) fn act(&self, action: Action) {
        let shell = self.global::<Shell>();
        match (action, shell.get_modal()) {
            (Action::Quit, _) => self.quit(),
            (Action::Cancel, _) if shell.get_busy() && shell.get_can_cancel() => self.progress.set_cancelled(true),
            _ if shell.get_busy() => {}
            (Action::Turkish, _) => settings::switch_to(self, Language::Turkish),
            (Action::English, _) => settings::switch_to(self, Language::English),
            (Action::Help, Modal::None | Modal::Lookup | Modal::Trial) => help::show(self),
            (Action::Find, Modal::None) if self.page() == Page::Matrix => self.focus("matrix-search"),
            (Action::Find, _) => {
                if let Some(list) = self.page_list() {
                    self.focus(&format!("{}-search", self.grid(list).name()));
                }
            }
            (Action::Refresh, _) => self.reload(),
            (Action::TabChanged, _) => self.render(),
            (_, Modal::Trial) => trial::act(self, action),
            (_, Modal::Question | Modal::Table | Modal::Lookup | Modal::About) => dialogs::act(self, action),
            (_, Modal::None) => {
                // A save that was given up or refused must not lead anywhere later.
                self.after_save.take();
                self.act_on_page(action);
            }
        }
    }

    fn act_on_page(&self, action: Action) {
        match (action, self.page(), self.page_list()) {
            (Action::About, ..) => dialogs::about(self),
            (Action::ListKeys, ..) => help::list_keys(self),
            (Action::Keys, ..) => keys::show(self),
            (Action::Sample, ..) => servers::open_sample_company(self),
            (Action::Undo, ..) if self.can_undo() => self.undo(self.undoable.borrow().clone()),
            (Action::Excel, _, Some(list)) => spreadsheet::offer_list(self, list),
            (Action::Import, Page::Servers, _) => import::find_on_this_computer(self),
            (Action::Import, ..) => import::show(self, import::USERS_TAB),
            (Action::Restore | Action::Alternative, _, Some(List::History | List::OwnHistory)) => {
                history::act(self, action);
            }
            (Action::Add | Action::Delete | Action::Alternative, _, Some(List::Tokens | List::OwnTokens)) => {
                tokens::act(self, action);
            }
            (_, Page::Servers, _) => servers::act(self, action),
            (_, Page::Card, _) => card::act(self, action),
            (_, Page::Users, _) => people::act_on_users(self, action),
            (_, Page::Groups, _) => people::act_on_groups(self, action),
            (_, Page::Person, _) => person::act(self, action),
            (_, Page::Export, Some(_)) => targets::act(self, action),
            (_, Page::Matrix, _) => matrix::act(self, action),
            (_, Page::States, _) => states::act(self, action),
            (Action::Save, Page::Gateway, None) => gateway::start_or_stop(self),
            (_, Page::Import, _) => import::act(self, action),
            (Action::Save, Page::Export, _) => export::write(self),
            (Action::Save, Page::Settings, _) => backups::save(self),
            (Action::Alternative, Page::Export, _) => export::write_for_each_user(self),
            (_, Page::Export | Page::History | Page::Settings | Page::Gateway, _) => {}
        }
    }
}
