//! Backups in the window.

use slint::platform::Key;

use super::Window;
use crate::in_process::desk;
use crate::support::Sandbox;

#[test]
fn a_backup_is_made_and_restored_after_a_review() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add erp --scope none --include user:ayse -- server");
    sandbox.write("disk/.keep", "");
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "9").fill("backup-folder", sandbox.path("disk").to_str().unwrap());
    window.click("back-up").shows("back-up-message", "manual");
    let backup = sandbox.files().into_keys().find(|path| path.to_string_lossy().ends_with("manual.db")).unwrap();
    assert!(backup.starts_with(sandbox.path("disk")));
    sandbox.ok("user disable ayse");
    window.fill("backup-file", backup.to_str().unwrap()).click("restore-backup");
    window.shows("table-row", "ayse, erp");
    sandbox.run("can ayse erp").exits(1);
    window.click("confirm");
    sandbox.ok("can ayse erp");
}

#[test]
fn enter_and_f2_each_save_the_backup_folder() {
    let sandbox = Sandbox::with_company();
    let window = Window::turkish(&sandbox);
    for (name, key) in [("first", Key::Return), ("second", Key::F2)] {
        sandbox.write(&format!("{name}/.keep"), "");
        window.chord(Key::Control, "9").fill("backup-folder", sandbox.path(name).to_str().unwrap()).press(key);
        assert_eq!(desk(&sandbox).0.backup_folder().unwrap().0, sandbox.path(name));
    }
}
