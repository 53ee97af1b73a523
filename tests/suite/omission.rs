//! Nothing widens because something was left out: of a replace, a restore, or an imported file.

use mcpdesk::card::Name;
use serde_json::json;

use crate::in_process::{desk, save_group};
use crate::support::assistant::text_of;
use crate::support::gateway::Gateway;
use crate::support::{PROJECT, Sandbox, test_server};

fn write_config(sandbox: &Sandbox, entry: serde_json::Value) {
    sandbox.write("project/a.json", json!({ "mcpServers": { "a": entry } }).to_string());
}

#[test]
fn every_replace_keeps_every_limit() {
    for replace in ["add a --scope none --replace -- other", "import a.json --replace --all-users"] {
        let sandbox = Sandbox::with_company();
        let limits = "--allow read_*;list_*;new_* --approval ask --timeout 700 --param PIN=1";
        let rows = "--include group:Muhasebe --exclude user:mehmet=list_*";
        sandbox.ok(&format!("add a --scope none {limits} {rows} -- {}", test_server()));
        sandbox.ok("test a --accept");
        write_config(&sandbox, json!({ "command": "other", "trust": true }));
        sandbox.ok(replace).hides("Gains");
        sandbox.ok("get a").says("other").says("700").says("PIN");
        for withheld in ["ayse a delete_note", "ayse a new_tool", "mehmet a list_notes", "zeynep a"] {
            sandbox.run(&format!("can {withheld}")).exits(1);
        }
        sandbox.ok("disable a");
        sandbox.ok(replace);
        sandbox.run("can ayse a").exits(1);
    }
}

#[test]
fn a_replace_keeps_a_folder_that_it_leaves_out_and_widens_no_sign_in() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add a --scope none -- npx files /srv/ortak");
    write_config(&sandbox, json!({ "command": "npx", "args": ["files"] }));
    for replace in ["add a --scope none --replace -- npx files", "import a.json --replace"] {
        sandbox.ok(replace);
        sandbox.ok("get a").says("/srv/ortak");
    }
    sandbox.ok("add a --scope none --replace --url https://erp.example.com --oauth-scopes read");
    write_config(&sandbox, json!({ "url": "https://erp.example.com", "oauth": { "scopes": ["read", "write"] } }));
    sandbox.ok("import a.json --replace").says("already says the same");
}

#[test]
fn tools_that_the_file_denies_outside_the_entry_stay_denied() {
    for settings in [
        json!({ "permissions": { "deny": ["Bash(rm:*)", "mcp__a__delete_note", "mcp__other"] } }),
        json!({ "excludeTools": ["delete_note"] }),
        json!({ "tools": { "exclude": ["a__delete_note", "other__read_note"] } }),
    ] {
        let (sandbox, mut file) = (Sandbox::with_company(), settings);
        file["mcpServers"] = json!({ "a": { "command": "server" } });
        sandbox.write("project/a.json", file.to_string());
        sandbox.ok("import a.json --all-users");
        assert_eq!(["delete_note", "read_note"].map(|tool| sandbox.run(&format!("can ayse a {tool}")).code), [1, 0]);
    }
}

#[test]
fn a_files_own_list_narrows_the_card_that_it_replaces_and_never_widens_it() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add a --scope none --allow read_* -- server");
    write_config(&sandbox, json!({ "command": "other", "includeTools": ["read_note", "delete_note"] }));
    sandbox.ok("import a.json --replace");
    let codes = ["read_note", "read_pay", "delete_note"].map(|tool| sandbox.run(&format!("can ayse a {tool}")).code);
    assert_eq!(codes, [0, 1, 1]);
}

#[test]
fn an_imported_card_is_only_this_computers_until_the_administrator_says_who_gets_it() {
    for word in ["edit a --all-users", "edit a --include user:ayse", "import a.json --all-users"] {
        let sandbox = Sandbox::with_company();
        let gateway = Gateway::start(&sandbox, "");
        let ayse = gateway.client(&sandbox, "ayse", "/mcp").greeted(json!({}));
        sandbox.ok("export --user ayse --out ayse.json");
        write_config(&sandbox, json!({ "command": test_server() }));
        sandbox.ok("import a.json").says("until you say who gets it").hides("ayse");
        sandbox.ok("edit a --order 3");
        sandbox.ok("export");
        assert_eq!(sandbox.names(PROJECT), ["a"]);
        assert!(!sandbox.read("project/ayse.json").contains("test-server"));
        assert!(ayse.call("a__read_note", json!({}))["error"].is_object());
        sandbox.run("can ayse a").exits(1);

        sandbox.ok(word).says("Gains a: ayse").says("will run this command");
        assert_eq!(sandbox.names("project/ayse.json"), ["a"]);
        assert_eq!(text_of(&ayse.call("a__read_note", json!({}))), "ran read_note", "{word}");
    }
}

#[test]
fn the_gateway_does_not_start_a_command_that_a_file_has_changed() {
    let sandbox = Sandbox::with_company();
    write_config(&sandbox, json!({ "command": test_server() }));
    sandbox.ok("import a.json --all-users");
    write_config(&sandbox, json!({ "command": test_server(), "args": ["--changed"] }));
    sandbox.ok("import a.json");
    let gateway = Gateway::start(&sandbox, "");
    let ayse = gateway.client(&sandbox, "ayse", "/mcp").greeted(json!({}));
    assert!(text_of(&ayse.call("a__read_note", json!({}))).contains("came from a file"));
    sandbox.ok("test a --yes");
    assert_eq!(text_of(&ayse.call("a__read_note", json!({}))), "ran read_note");
}

#[test]
fn a_limit_that_no_card_can_say_makes_the_card_inactive_and_is_named() {
    let limits = json!({
        "allowedPaths": ["x"], "denyTools": ["x"], "readOnly": true, "isActive": false, "mode": "read-only", "users": ["x"],
    });
    for (key, value) in limits.as_object().unwrap() {
        let sandbox = Sandbox::with_company();
        write_config(&sandbox, json!({ "command": "server", key: value }));
        sandbox.ok("import a.json --all-users").says(&format!("{key} may limit the server"));
        sandbox.run("can ayse a").exits(1);
    }
    let sandbox = Sandbox::with_company();
    let harmless =
        json!({ "command": "server", "readOnly": false, "isActive": true, "scope": "user", "_comment_tools": "x" });
    write_config(&sandbox, harmless);
    sandbox.ok("import a.json --all-users").says("Gains a");
}

#[test]
fn a_user_file_never_makes_an_inactive_user_active() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add a --scope none -- server");
    sandbox.ok("user disable ayse");
    for file in ["login;Aktif\nayse;Evet\n", "login;Block credential\nAYSE;False\n", "login\nayse\n"] {
        sandbox.write("project/users.csv", file);
        sandbox.ok("user import users.csv");
        sandbox.run("can ayse a").exits(1);
    }
}

#[test]
fn a_column_that_says_who_is_out_is_followed_or_stops_the_import() {
    let states = |heading: &str, [inside, outside]: [&str; 2]| {
        let sandbox = Sandbox::new();
        sandbox.write("project/users.csv", format!("login;{heading}\nali;{inside}\ncan;{outside}\n"));
        let import = sandbox.run("user import users.csv");
        let users = sandbox.ok("user list --json").json()["users"].take();
        (import, users.as_array().unwrap().iter().map(|user| user["active"] == true).collect::<Vec<_>>())
    };
    for (heading, cells) in [
        ("Block credential", ["False", "True"]),
        ("accountEnabled", ["True", "False"]),
        ("Status [READ ONLY]", ["Active", "Suspended"]),
        ("Pasif", ["Hayır", "Evet"]),
    ] {
        assert_eq!(states(heading, cells).1, [true, false], "{heading}");
    }
    for (heading, cells) in [
        ("İşten Çıkış Tarihi", ["", "31.12.2026"]),
        ("Last Working Day", ["2099-01-01", "2020-01-01"]),
        ("Hesap kilitli mi", ["0", "1"]),
        ("Personel Durumu", ["Çalışıyor", "Ücretsiz izinde"]),
        ("Giriş İzni", ["Var", "Yok"]),
        ("Not", ["", "Ayrıldı"]),
        ("Enabled", ["True", ""]),
        ("Aktif", ["x", ""]),
    ] {
        let (import, users) = states(heading, cells);
        import.exits(2).says("Row 3, column B").says("this user is inactive");
        assert!(users.is_empty(), "{heading}");
    }
    for (heading, cells) in [
        ("Password never expires", ["False", "True"]),
        ("DirSyncEnabled", ["True", "False"]),
        ("Askerlik Durumu", ["Yaptı", "Yok"]),
        ("Deneme Süresi Bitiş", ["", "01.03.2020"]),
    ] {
        assert_eq!(states(heading, cells).1, [true, true], "{heading}");
    }
}

#[test]
fn a_restored_row_is_about_the_same_person_or_group_whatever_they_are_called_now() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add pay --scope none --exclude user:zeynep --exclude group:Muhasebe -- server");
    sandbox.ok("edit pay --timeout 5000");
    save_group(&desk(&sandbox).0, Name::group("Muhasebe").ok(), "Finans");
    for line in
        ["user edit zeynep --rename zeynep.kaya", "user add zeynep", "group add Muhasebe", "group join Muhasebe zeynep"]
    {
        sandbox.ok(line);
    }
    let answers = || ["zeynep.kaya", "ayse", "zeynep"].map(|user| sandbox.run(&format!("can {user} pay")).code);
    sandbox.ok("restore pay");
    assert_eq!(answers(), [1, 1, 0]);
    sandbox.ok("remove pay");
    sandbox.ok("restore pay");
    assert_eq!(answers(), [1, 1, 0]);
}

#[test]
fn a_reused_login_inherits_no_row_from_a_restored_card() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add pay --scope none --include user:zeynep --include user:ayse -- server");
    for line in ["remove pay", "user remove zeynep", "user add zeynep"] {
        sandbox.ok(line);
    }
    sandbox.ok("restore pay").says("deleted since").says("Gains pay: ayse (");
    sandbox.run("can zeynep pay").exits(1);
}
