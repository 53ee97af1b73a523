use slint::platform::Key;

use super::Window;
use crate::support::Sandbox;

#[test]
fn a_pasted_server_is_previewed_and_then_added() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    window
        .click("go-import")
        .fill("import-snippet", "{")
        .press(Key::F6)
        .shows("import-summary", "geçerli bir JSON değil");
    window.fill("import-snippet", r#""a b": {"command": "x", "env": {"API_KEY": "planted"}}"#).click("import-preview");
    window.shows("import-row", "a_b, ekle");
    window.shows("import-detail", "anahtarlıkta");
    assert_eq!(window.vault.count(), 0);
    window.click("import-apply").shows("status", "İçe aktarıldı");
    assert_eq!((window.click("go-servers").rows("servers"), window.vault.count()), (vec!["a_b".to_owned()], 1));
}

#[test]
fn users_are_imported_as_they_were_previewed_and_each_gets_a_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notes --scope none -- server");
    sandbox.write("project/a.csv", "Kullanıcı Kodu;Grup\nayse;Muhasebe\n");
    let window = Window::turkish(&sandbox);
    window.click("go-users").click("import").write(sandbox.path("project/a.csv").to_str().unwrap()).press(Key::Return);
    assert_eq!(window.rows("import"), ["Muhasebe", "ayse"]);
    sandbox.write("project/a.csv", "Kullanıcı Kodu\nother\n");
    window.press(Key::F2).shows("table-row", "ayse, notes");
    assert_eq!(window.click("confirm").click("go-users").rows("users"), ["ayse"]);

    window.click("go-export").choose("export-client", 5).shows("export-line", "args");
    window.click("export-each-user").fill("answer", sandbox.path("all").to_str().unwrap()).click("confirm");
    window.shows("table-row", "ayse, notes");
    window.click("confirm").shows("question-text", "Dosya sayısı: 1.");
    window.shows("question-text", sandbox.path("all").to_str().unwrap());
    assert!(sandbox.read("all/ayse.toml").contains("[mcp_servers.notes]"));
}

#[test]
fn a_directory_that_cannot_be_read_says_why() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    window
        .click("go-import")
        .click("import-tab-2")
        .fill("directory-url", "ldaps://127.0.0.1:9")
        .fill("directory-base", "DC=f");
    window.fill("directory-account", "reader").press(Key::F6).shows("import-summary", "parolası gerekli");
    window.fill("directory-password", "planted").press(Key::F6).shows("import-summary", "şifreli bağlantı kurulamadı");
    sandbox.assert_nowhere("planted");
}

#[test]
fn columns_are_assigned_over_the_first_rows_and_remembered() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "Personel;Kimlik\nIşıl Ağa;007\n");
    sandbox.write("b.csv", "Personel;Kimlik\nŞule İnce;008\n");
    let window = Window::turkish(&sandbox);
    let open = |file| {
        window
            .click("go-users")
            .click("import")
            .fill("import-users", sandbox.path(file).to_str().unwrap())
            .press(Key::Return)
    };
    assert_eq!(open("a.csv").labels("column-cell"), ["Işıl Ağa", "007"]);
    assert_eq!(window.choose("column-1", 1).choose("column-0", 2).rows("import"), ["007"]);
    window.press(Key::F2);
    assert_eq!(open("b.csv").value("column-1"), "Kullanıcı kodu");
    window.press(Key::F2);
    sandbox.ok("user list").says("Işıl Ağa").says("Şule İnce");
}
