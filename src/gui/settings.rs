//! The settings screen, and switching the language while the window is open.

use std::path::Path;

use tr::tr;

use super::app::{bind, index};
use super::card::{chosen, position};
use super::review::Review;
use super::view::{SettingsForm, Tone};
use super::{App, dialogs};
use crate::company::settings::ChangeSetting;
use crate::desk::Mode;
use crate::i18n::Language;
use crate::wording::set_language;

/// As the window lists them.
const LANGUAGES: [Language; 2] = [Language::Turkish, Language::English];

pub fn speak(language: Language) {
    set_language(language);
    // This fails only for a language that is not bundled, and both are.
    _ = slint::select_bundled_translation(language.tag());
}

pub fn switch_to(app: &App, language: Language) {
    speak(language);
    app.language.set(language);
    app.render();
    app.apply(ChangeSetting::Language(Some(language)), |app, result| app.conclude("", result));
}

/// Losing this loses no work.
pub fn keep_language(app: &App) {
    let language = app.language.get();
    app.read(move |desk| desk.keep_window_language(language), |_, _| {});
}

pub fn bind(app: &App, database: &Path) {
    app.global::<SettingsForm>().set_database(database.display().to_string().into());
    bind!(app, SettingsForm.on_choose_language, |app, choice| {
        if let Some(language) = LANGUAGES.get(index(choice)) {
            switch_to(app, *language);
        }
    });
    bind!(app, SettingsForm.on_install_pi_extension, |app| {
        app.write(
            |desk| desk.install_pi_extension(Mode::Apply),
            |app, result| match result {
                Ok((path, _)) => app.set_status(
                    format!("{} {}", tr!("In Pi, run /reload and then /mcpdesk."), tr!("File: {}", path.display())),
                    Tone::Good,
                ),
                Err(error) => dialogs::refusal(app, &error),
            },
        );
    });
    bind!(app, SettingsForm.on_choose_tool_use, |app, choice| {
        // The list shows the saved choice until the new one is agreed to.
        render(app);
        app.apply_after_review(ChangeSetting::ToolUse(chosen(choice)), Review::default(), |app, result| {
            app.conclude(&tr!("Saved the setting."), result);
        });
    });
}

pub fn render(app: &App) {
    let form = app.global::<SettingsForm>();
    form.set_language(i32::from(app.language.get() != LANGUAGES[0]));
    form.set_tool_use(position(app.data().settings.tool_use));
}
