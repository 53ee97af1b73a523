//! Files as other programs save them.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Each user as `login, full name, active`.
fn users_of(file: impl AsRef<[u8]>) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("project/users.csv", file);
    sandbox.ok("user import users.csv");
    let users = sandbox.ok("user list --json").json()["users"].take();
    let line = |user: &Value| format!("{}, {}, {}", user["name"], user["full_name"], user["active"]).replace('"', "");
    users.as_array().unwrap().iter().map(line).collect()
}

/// Each column with its cell for each user.
fn csv(columns: &[(&str, [&str; 2])]) -> String {
    let row = |cells: Vec<&str>| format!("\"{}\"\r\n", cells.join("\",\""));
    let headings = row(columns.iter().map(|(heading, _)| *heading).collect());
    headings + &[0, 1].map(|user| row(columns.iter().map(|(_, cells)| cells[user]).collect())).concat()
}

const LOGINS: [&str; 2] = ["ayse@firma.example", "isil@firma.example"];
const NAMES: [&str; 2] = ["Ayşe Kaya", "Işıl Öz"];
const EXPECTED: [&str; 2] = ["ayse@firma.example, Ayşe Kaya, true", "isil@firma.example, Işıl Öz, false"];

#[test]
fn the_user_exports_of_microsoft_365_entra_and_google_workspace() {
    for (blocked, deleted) in [("True", ""), ("False", "2026-12-01 10:00:00Z")] {
        let microsoft = csv(&[
            ("Block credential", ["False", blocked]),
            ("City", ["Oslo", "Toronto"]),
            ("DirSyncEnabled", ["False", ""]),
            ("Display name", NAMES),
            ("License assignment details", ["", ""]),
            ("Password never expires", ["True", "False"]),
            ("Soft deletion time stamp", ["", deleted]),
            ("State", ["NO", "ON"]),
            ("User principal name", LOGINS),
        ]);
        assert_eq!(users_of(format!("\u{feff}{microsoft}")), EXPECTED);
    }
    let entra = csv(&[
        ("userPrincipalName", LOGINS),
        ("displayName", NAMES),
        ("surname", ["Kaya", "Öz"]),
        ("givenName", ["Ayşe", "Işıl"]),
        ("userType", ["Guest", "Member"]),
        ("accountEnabled", ["True", "False"]),
        ("state", ["Ankara", ""]),
        ("externalUserState", ["Accepted", ""]),
        ("invitationState", ["PendingAcceptance", ""]),
        ("onPremisesSyncEnabled", ["False", ""]),
    ]);
    assert_eq!(users_of(entra), EXPECTED);
    let google = csv(&[
        ("First Name [Required]", ["Ayşe", "Işıl"]),
        ("Last Name [Required]", ["Kaya", "Öz"]),
        ("Email Address [Required]", LOGINS),
        ("Password [Required]", ["****", "****"]),
        ("Status [READ ONLY]", ["Active", "Suspended"]),
        ("Last Sign In [READ ONLY]", ["Never logged in", "2026/11/02 09:12:00"]),
        ("2sv Enrolled [READ ONLY]", ["False", "True"]),
        ("New Status [UPLOAD ONLY]", ["", ""]),
        ("Advanced Protection Program enrollment", ["False", "False"]),
    ]);
    assert_eq!(users_of(google), EXPECTED);
}

#[test]
fn get_aduser_with_all_its_properties() {
    let list = ["Microsoft.ActiveDirectory.Management.ADPropertyValueCollection"; 2];
    let soon = jiff::Timestamp::now().as_second() + 3600;
    let (date, ticks) =
        (jiff::ZonedDateTime::now().date().to_string(), ((soon + 11_644_473_600) * 10_000_000).to_string());
    let table = csv(&[
        ("AccountExpirationDate", [&date, ""]),
        ("accountExpires", [&ticks, "9223372036854775807"]),
        ("AllowReversiblePasswordEncryption", ["False", "False"]),
        ("CN", NAMES),
        ("Deleted", ["", ""]),
        ("DisplayName", NAMES),
        ("Enabled", ["True", "False"]),
        ("LockedOut", ["False", "False"]),
        ("MemberOf", list),
        ("msNPAllowDialin", ["False", ""]),
        ("Name", NAMES),
        ("ObjectClass", ["user", "user"]),
        ("PrincipalsAllowedToDelegateToAccount", list),
        ("ProtectedFromAccidentalDeletion", ["True", "False"]),
        ("SamAccountName", ["ayse", "isil"]),
        ("State", ["", ""]),
        ("userAccountControl", ["512", "514"]),
        ("UserPrincipalName", LOGINS),
    ]);
    let saved = format!("#TYPE Microsoft.ActiveDirectory.Management.ADUser\r\n{table}");
    let utf16: Vec<_> =
        format!("\u{feff}{}", saved.replace("\",\"", "\";\"")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [saved.as_bytes(), &utf16] {
        assert_eq!(users_of(file), ["ayse, Ayşe Kaya, true", "isil, Işıl Öz, false"]);
    }
    let sandbox = Sandbox::new();
    sandbox.write("project/users.csv", &saved);
    sandbox.ok("user import users.csv").says("nobody's groups were read");
}

#[test]
fn letters_that_export_csv_has_lost_become_no_name_and_no_group() {
    let sandbox = Sandbox::new();
    sandbox.ok("user add ayse --name 'Ayşe Kaya'");
    sandbox.write("project/users.csv", "SamAccountName,Name\nayse,Ay?e Kaya\n");
    sandbox.ok("user import users.csv").says("-Encoding UTF8");
    sandbox.ok("user list").says("Ayşe Kaya");
    sandbox.write("project/users.csv", "SamAccountName,MemberOf\nayse,\"CN=Sat??,DC=firma\"\n");
    sandbox.refused("user import users.csv").says("-Encoding UTF8");
}

#[test]
fn a_format_that_is_not_read_is_refused_by_its_name() {
    let sandbox = Sandbox::new();
    for (command, file, text, name) in [
        ("import", "config.yaml", "name: a\nmcpServers:\n  - name: db\n", "YAML"),
        ("import", "goose.txt", "extensions:\n  db:\n    cmd: srv\n", "YAML"),
        ("import", "llm.xml", "<application/>", "XML"),
        ("user import", "users.json", r#"{"users":[{"userid":"ali"}]}"#, "JSON"),
        ("user import", "users.ldf", "\r\ndn: CN=Ali,DC=firma\r\nsAMAccountName: ali\r\n", "LDIF"),
        ("user import", "users.xml", r#"<Objs Version="1.1.0.1">"#, "XML"),
        ("user import", "list.txt", "\r\n\r\nEnabled        : True\r\nSamAccountName : ali\r\n", "Export-Csv"),
        (
            "user import",
            "table.txt",
            "\r\nSamAccountName Enabled\r\n-------------- -------\r\nali               True\r\n",
            "Export-Csv",
        ),
    ] {
        sandbox.write(&format!("project/{file}"), text);
        sandbox.refused(&format!("{command} {file}")).says(name);
    }
}

/// The guard's arguments for the server `db`, after its code. `None` when the card is inactive.
fn imported(file: &str, config: Value) -> Option<String> {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("project/{file}"), config.to_string());
    sandbox.ok("user add ayse");
    sandbox.ok(&format!("import {file} --all-users"));
    sandbox.ok("export --user ayse");
    let entry = sandbox.servers("project/.mcp.json")["db"].take();
    let arguments = entry["args"].as_array()?.iter().skip(2).map(|word| word.as_str().unwrap());
    Some(arguments.collect::<Vec<_>>().join(" "))
}

#[test]
fn clines_timeout_is_in_seconds() {
    for (file, entry, expected) in [
        ("cline_mcp_settings.json", json!({ "command": "sh", "timeout": 7200 }), "--timeout 7200000 -- sh"),
        (
            "mcp_settings.json",
            json!({ "command": "sh", "timeout": 1800, "alwaysAllow": [], "disabledTools": ["drop"] }),
            "--exclude drop --timeout 1800000 -- sh",
        ),
        ("other.json", json!({ "command": "sh", "timeout": 1800 }), "--timeout 1800 -- sh"),
        (
            "cline_mcp_settings.json",
            json!({ "url": "https://db.example.com", "timeout": 60 }),
            "--timeout 60000 --url https://db.example.com --sse",
        ),
    ] {
        assert_eq!(imported(file, json!({ "mcpServers": { "db": entry } })).unwrap(), expected);
    }
}

#[test]
fn opencodes_rules_limit_the_card() {
    for (mut settings, expected) in [
        (json!({ "tools": { "other*": false, "bash": false } }), Some("")),
        (json!({ "tools": { "db_drop*": false, "*_wipe": false } }), Some("--exclude drop*;*_wipe;wipe ")),
        (json!({ "permission": { "db_*": "deny", "db_read*": "allow" } }), Some("--allow read* ")),
        (json!({ "tools": { "d?*": false }, "permission": { "db_*": "allow" } }), Some("")),
        (json!({ "agent": { "build": { "tools": { "db_drop": false } } } }), Some("--exclude drop ")),
        (json!({ "tools": { "db*": false }, "agent": { "dba": { "tools": { "db*": true } } } }), None),
        (json!({ "tools": { "db": false } }), None),
        (json!({ "permission": "deny" }), None),
        (json!({ "agent": { "plan": { "permission": { "db_drop": "deny" } } } }), None),
    ] {
        settings["mcp"] = json!({ "db": { "type": "local", "command": ["sh"], "timeout": 900 } });
        let expected = expected.map(|limits| format!("{limits}--timeout 900 -- sh"));
        assert_eq!(imported("config.json", settings.clone()), expected, "{settings}");
    }
    let db = json!({ "type": "remote", "url": "https://db.example.com", "headers": { "X-Key": "{file:~/db.key}" } });
    let arguments =
        imported("opencode.jsonc", json!({ "mcp": { "db": db }, "permission": { "db_write": "ask" } })).unwrap();
    assert!(arguments.contains("X-Key={{MCPDESK_DB__DB_KEY}}") && arguments.ends_with("--ask"), "{arguments}");
}
