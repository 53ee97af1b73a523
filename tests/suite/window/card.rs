use mcpdesk::secrets::VaultError;
use slint::platform::Key;

use super::{Window, company_with_a_card};
use crate::in_process::{cards, desk};
use crate::support::{GLOBAL, Sandbox};

#[test]
fn has_every_field_under_its_turkish_label_and_only_the_chosen_transports() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    window.click("add");
    let ids = [
        "code",
        "name",
        "active",
        "transport",
        "address",
        "key",
        "allowed-tools",
        "approval",
        "timeout",
        "order",
        "note",
        "project",
    ];
    let labels = "Sunucu kodu, Sunucu adı, Aktif, Bağlantı türü, Adres, API anahtarı, İzinli araçlar, Onay modu, Zaman aşımı, Sıra, Açıklama, Proje";
    assert_eq!(ids.map(|id| window.label(id)).join(", "), labels);
    assert_eq!(
        [0, 1, 2].map(|tab| window.label(&format!("card-tab-{tab}"))),
        ["Genel", "Parametreler", "Kullanıcılar"]
    );
    assert_eq!(window.value("approval"), "Oturumun araç ayarı");
    assert!(!window.has("command") && !window.has("arguments"));

    window.fill("code", "a").fill("address", "https://erp.example.com").fill("key", "planted").choose("transport", 2);
    assert_eq!(
        [window.value("transport"), window.label("command"), window.label("arguments")],
        ["Yerel süreç (stdio)", "Komut", "Argümanlar"]
    );
    assert!(!window.has("address") && !window.has("key"));
    window.fill("command", "server").choose("transport", -1);
    assert_eq!([window.value("transport"), window.value("address")], ["HTTP+SSE (eski)", "https://erp.example.com"]);
    window.choose("transport", 1).press(Key::F2);
    assert_eq!((window.rows("servers"), window.vault.count()), (vec!["a".to_owned()], 0));
    sandbox.assert_nowhere("erp.example.com");
}

#[test]
fn bad_input_gets_a_message_beside_its_field_and_nothing_typed_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.ok("add my-erp -- server");
    let window = Window::turkish(&sandbox);
    let typed = [
        ("code", "MY_ERP", "my-erp kartında"),
        ("address", "erp", "https://"),
        ("key", "@API ANAHTARI", "boşluksuz"),
        ("timeout", "0", "sıfırdan büyük"),
    ];
    window.click("add");
    for (id, text, _) in &typed {
        window.fill(id, text);
    }
    window.click("card-tab-1").fill("parameters", "X-A=1\nno sign").click("save");
    for (id, text, message) in typed {
        window.shows(&format!("{id}-message"), message);
        assert_eq!(window.value(id), text);
    }
    window
        .choose("transport", 2)
        .fill("command", "x")
        .fill("arguments", "a \"b")
        .fill("timeout", "-5")
        .fill("code", "DOSYA PAYLAŞIM")
        .press(Key::F2);
    window.shows("arguments-message", "3. karakterde açılan tırnak");
    window.shows("timeout-message", "sıfırdan büyük");
    window
        .click("use-offered-code")
        .fill("arguments", "")
        .fill("timeout", "60.000")
        .click("card-tab-1")
        .fill("parameters", "ENV.A=1\nno sign")
        .press(Key::F2);
    window.shows("parameters-message", "2. satır: = işareti yok");
    window.fill("parameters", "").press(Key::F2);
    assert_eq!(window.rows("servers"), ["DOSYA_PAYLASIM", "my-erp"]);
}

#[test]
fn a_typed_key_goes_to_the_keyring_or_the_save_is_refused() {
    let sandbox = Sandbox::new();
    let window = Window::turkish(&sandbox);
    *window.vault.fault.lock().unwrap() = Some(VaultError::Locked);
    window.click("add").fill("code", "erp").fill("address", "https://erp.example.com").fill("key", "planted");
    window.shows("key-message", "anahtarlıkta saklanır");
    window.click("card-tab-1").fill("parameters", "X-Sort-Key=tarih");
    window.shows("guess", "X-Sort-Key");
    window.click("guess-plain").press(Key::F2).shows("key-message", "Anahtarlık kilitli");
    assert!(cards(&desk(&sandbox).0).is_empty());

    *window.vault.fault.lock().unwrap() = None;
    window.press(Key::F2).press(Key::Return).shows("key-message", "kayıtlı bir anahtar");
    window.fill("name", "ERP").press(Key::F2).shows("status", "erp kartı kaydedildi");
    assert_eq!(window.vault.count(), 1);

    for place in [Key::End, Key::Home, Key::LeftArrow] {
        window.press(Key::Return).click("key").press(place).write("rotated").press(Key::F2);
        let keys: Vec<_> = window.vault.entries.lock().unwrap().values().cloned().collect();
        assert!(matches!(keys.as_slice(), [key] if key.expose().ends_with(":rotated")));
    }
    let saved = window.press(Key::Return).value("key");
    window.fill("key", &format!("pasted{saved}")).press(Key::F2).shows("key-message", "yalnızca yeni anahtarı");
    sandbox.assert_nowhere("planted");
}

#[test]
fn rows_are_added_changed_and_removed() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add notes -- server");
    let window = Window::turkish(&sandbox);
    window.press(Key::Return).click("card-tab-2").click("all-users").shows("rows-message", "kimse kullanamaz");
    window.click("include-everyone").click("add-row-0").write("muha").press(Key::Return).fill("row-tools", "read_*");
    window.shows("rows-message", "kısıtlamaz");
    window.all("row-remove")[0].invoke_accessible_default_action();
    window.click("add-row-1").write("MEH").click("confirm");
    assert_eq!(window.labels("row-name"), ["Muhasebe", "mehmet"]);
    window.fill("row-tools", "a b").press(Key::F2).shows("row-message", "Boşluk");
    window.fill("row-tools", "").press(Key::F2).shows("table-row", "notes");
    window.click("confirm").shows("status", "mcp.json");
    let answers = ["ayse notes read_a", "ayse notes delete_a", "mehmet notes", "zeynep notes"]
        .map(|question| sandbox.run(&format!("can {question}")).code);
    assert_eq!((answers, sandbox.names(GLOBAL).len()), ([0, 1, 1, 1], 0));
}

#[test]
fn unsaved_work_is_not_dropped_unasked_nor_saved_over_someone_elses() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notes -- server");
    let window = Window::turkish(&sandbox);
    window.press(Key::Return).fill("note", "mine").click("go-users").shows("question-text", "kaydedilmedi");
    window.press(Key::F2).chord(Key::Control, "s").press(Key::Return);
    assert_eq!(window.value("note"), "mine");
    sandbox.ok("edit notes --allow read_*");
    window.press(Key::F2).shows("question-text", "İzinli araçlar: kayıtlı değer \"read_*\"");
    window.press(Key::Escape).press(Key::Escape).click("alternative").press(Key::Return);
    assert_eq!([window.value("note"), window.value("allowed-tools")], ["", "read_*"]);
}

#[test]
fn an_inspected_card_cannot_be_saved() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.click("inspect").fill("name", "changed").press(Key::F2);
    assert!(!window.has("save"));
    sandbox.ok("get own").hides("changed");
}
