//! Yedekleme, on the settings screen.

use std::path::PathBuf;

use tr::tr;

use super::app::{bind, message, typed_path};
use super::review::Review;
use super::view::{BackupForm, Shell, Tone};
use super::{App, dialogs};
use crate::desk::backups::RestoredBackup;
use crate::desk::{Desk, Mode};
use crate::wording::Localized;

pub fn bind(app: &App) {
    bind!(app, BackupForm.on_choose_folder, |app| save(app));
    bind!(app, BackupForm.on_browse_folder, |app| dialogs::choose_folder(
        app,
        &app.global::<BackupForm>().get_folder(),
        choose_folder
    ));
    bind!(app, BackupForm.on_browse_file, |app| dialogs::choose_file(app, |app, file| {
        app.global::<BackupForm>().set_file(file.display().to_string().into());
    }));
    bind!(app, BackupForm.on_back_up, |app| back_up(app));
    bind!(app, BackupForm.on_restore, |app| restore(app, typed_path(&app.global::<BackupForm>().get_file())));
}

pub fn back_up_daily(app: &App) {
    app.read(Desk::back_up_daily, |app, result| {
        if let Err(error) = result {
            app.show_error(&error);
        }
    });
}

pub fn render(app: &App) {
    app.read(Desk::backup_folder, |app, place| {
        let (form, (folder, newest)) = (app.global::<BackupForm>(), place.unwrap_or_default());
        form.set_folder(folder.display().to_string().into());
        form.set_newest(match newest.as_deref().and_then(|newest| newest.file_name()) {
            Some(name) => message(tr!("The newest: {}", name.display()), Tone::Muted),
            None => message(tr!("There is no backup in this folder yet."), Tone::Muted),
        });
    });
}

pub fn save(app: &App) {
    choose_folder(app, typed_path(&app.global::<BackupForm>().get_folder()));
}

/// To the folder that is shown, saved or not.
fn back_up(app: &App) {
    let folder = typed_path(&app.global::<BackupForm>().get_folder());
    let job = move |desk: &Desk| {
        if desk.backup_folder()?.0 != folder {
            desk.choose_backup_folder(&folder, Mode::Apply)?;
        }
        desk.back_up(None, Mode::Apply)
    };
    app.write(job, |app, result| match result {
        Ok(path) => app.set_status(tr!("Backup: {}", path.display()), Tone::Good),
        Err(error) => dialogs::refusal(app, &error),
    });
}

fn choose_folder(app: &App, folder: PathBuf) {
    app.write(
        move |desk| desk.choose_backup_folder(&folder, Mode::Apply),
        |app, result| app.conclude(&tr!("Saved the setting."), result),
    );
}

fn restore(app: &App, file: PathBuf) {
    if file.as_os_str().is_empty() || app.global::<Shell>().get_busy() {
        return app.focus("backup-file");
    }
    let review = Review::asking(&tr!("Restore the backup?"), "", &tr!("Restore"))
        .noting(|restored: &RestoredBackup| vec![restored.localized()]);
    app.write_after_review(
        move |desk, mode| desk.restore_from(&file, mode),
        review,
        |app, result| {
            app.conclude(&tr!("The backup is restored."), result);
        },
    );
}
