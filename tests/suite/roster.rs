//! `user import` and `user export`.

use mcpdesk::company;
use mcpdesk::company::groups::ListGroups;
use mcpdesk::company::import::ImportUsers;
use mcpdesk::desk::{Error, Mode};
use mcpdesk::roster::TableOptions;
use rust_xlsxwriter::{Format, Workbook};
use serde_json::{Value, json};

use crate::in_process::desk;
use crate::support::Sandbox;

fn users(sandbox: &Sandbox) -> Value {
    sandbox.ok("user list --json").json()["users"].take()
}

fn imported(bytes: &[u8]) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("project/users", bytes);
    sandbox.ok("user import users");
    let before = sandbox.files();
    sandbox.ok("user import users").says("New: 0. Changed: 0.");
    assert!(before == sandbox.files());
    users(&sandbox)
}

fn expected() -> Value {
    json!([
        { "name": "007", "full_name": "Işıl Ağa", "groups": ["Muhasebe", "Satış"], "active": true },
        { "name": "şule", "full_name": "Şule İnce", "groups": [], "active": false },
    ])
}

const CLEAN: &str =
    "Kullanıcı Kodu;Adı Soyadı;Grup;Aktif\r\n007;Işıl Ağa;Muhasebe, Satış;Evet\r\nşule;Şule İnce;;Hayır\r\n";

fn windows_1254(text: &str) -> Vec<u8> {
    let turkish = [('ı', 0xFD), ('İ', 0xDD), ('ş', 0xFE), ('Ş', 0xDE), ('ğ', 0xF0)];
    text.chars().map(|c| turkish.iter().find(|(own, _)| *own == c).map_or(c as u8, |(_, byte)| *byte)).collect()
}

#[test]
fn a_table_gives_the_same_users_however_it_was_saved() {
    let utf_16: Vec<_> =
        format!("\u{feff}{}", CLEAN.replace(';', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN,
        "\u{feff}sep=;\nPersonel Listesi;;\n\nKULLANICI KODU;KULLANICI ADI;GRUP;DURUM;Telefon\n=\"007\";Işıl  Ağa;Satış;AKTİF;1\n;;;;\n007;;Muhasebe;;\nFIRMA\\s\u{327}ule;Şule İnce;;Pasif;\n----\nToplam: 2",
        "#TYPE Selected.ADUser\n\"sAMAccountName\",\"displayName\",\"memberOf\",\"Enabled\"\n\"007\",\"Işıl Ağa\",\"CN=Muhasebe,OU=A\\, B,DC=f,DC=local CN=Sat\\C4\\B1\\C5\\9F,DC=f\",\"True\"\nşule,Şule İnce,,False\n",
        "objectClass,sAMAccountName,givenName,sn,memberOf,userAccountControl\ngroup,Muhasebe,,,,\nuser,007,Işıl,Ağa,\"CN=Muhasebe,DC=f;CN=Satış,DC=f\",512\nuser,X'c59f756c65',Şule,İnce,,514\n",
    ];
    for bytes in texts.map(|text| text.as_bytes().to_vec()).into_iter().chain([utf_16, windows_1254(CLEAN)]) {
        assert_eq!(imported(&bytes), expected(), "{}", String::from_utf8_lossy(&bytes));
    }
    assert_eq!(imported(&windows_1254("login\nışık\n"))[0]["name"], "ışık");
}

#[test]
fn a_workbook_is_read_as_it_is_shown() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Açıklama").unwrap();
    let sheet = workbook.add_worksheet();
    sheet
        .write(0, 1, "Personel")
        .unwrap()
        .write_row(2, 1, ["Kullanıcı Kodu", "Adı Soyadı", "Gruplar", "Aktif"])
        .unwrap();
    sheet.write_with_format(3, 1, 7, &Format::new().set_num_format("000")).unwrap();
    sheet.write_row(3, 2, ["Işıl Ağa", "Muhasebe\nSatış"]).unwrap().write(3, 4, true).unwrap();
    sheet.write_row(5, 1, ["şule", "Şule İnce"]).unwrap().write(5, 4, 0).unwrap();
    assert_eq!(imported(&workbook.save_to_buffer().unwrap()), expected());

    let sandbox = Sandbox::new();
    workbook.add_worksheet().set_name("Eski").unwrap().write(0, 0, "login").unwrap().write(1, 0, 1.5).unwrap();
    sandbox.write("project/a.xlsx", workbook.save_to_buffer().unwrap());
    sandbox.refused("user import a.xlsx").says("Sheet2, Eski");
    sandbox.refused("user import a.xlsx --sheet eski").says("Row 2, column A: The spreadsheet has turned");
}

#[test]
fn what_is_ambiguous_is_refused_with_its_row_and_column() {
    let sandbox = Sandbox::new();
    sandbox.ok("user add 007");
    for (text, message) in [
        ("login;aktif\r\na;Evet\r\n\r\n\r\nb;belki\r\n", "Row 5, column B: \"belki\""),
        ("login;grup\na;\"A\nB\"\n;B\n", "Row 3, column A: The login name is empty"),
        ("login;aktif\na;Evet\nA;Hayır\n", "Row 3, column B: Row 2 says"),
        ("login\nX\\a\nY\\a\n", "Row 3, column A: Row 2 says"),
        ("login,name\na,Ağa, Işıl\n", "Row 2, column C: The cell has no heading"),
        ("login;Login\n", "Row 1, column B: An earlier column"),
        ("login;not\na;\"x\nb;y\n", "Row 2: a quote"),
        ("login;name;aktif\na;A;Evet\nb;B", "Row 3, column B: The row ends here"),
        ("login\n7\n", "There is a user 007"),
        ("login\n1,23E+11\n", "Row 2, column A: The spreadsheet"),
        ("a;b\n", "No row has a heading"),
        ("PK\u{3}", "Save it as .xlsx"),
    ] {
        sandbox.write("project/a.csv", text);
        sandbox.refused("user import a.csv").says(message);
    }
}

#[test]
fn nobody_leaves_an_excluded_group_that_the_file_does_not_know() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("group add Stajyerler");
    sandbox.ok("group join Stajyerler ayse");
    sandbox.ok("add erp --scope none --exclude group:Stajyerler -- server");
    sandbox.write("project/a.csv", "login;group\nayse;Satış\n");
    sandbox.ok("user import a.csv --keep-groups --dry-run").hides("Leaves");
    sandbox.ok("user import a.csv").says("Groups among the new: 1.").says("Joins: Satış.").says("Leaves: Muhasebe.");
    assert_eq!(users(&sandbox)[0]["groups"], json!(["Satış", "Stajyerler"]));
    assert_eq!(users(&sandbox).as_array().unwrap().len(), 3);
}

#[test]
fn exported_users_come_back_the_same_in_both_forms_and_languages() {
    let sandbox = Sandbox::new();
    for line in [
        "group add 'A, B'",
        "group add 'C;\"D\"'",
        "user add 007 --name =1+1 --group 'A, B'",
        "user add @x --group 'A, B' --group 'C;\"D\"'",
        "user disable @x",
    ] {
        sandbox.ok(line);
    }
    for (file, language) in [("a.csv", "tr"), ("b.csv", "en"), ("a.xlsx", "tr")] {
        sandbox.ok(&format!("user export {file} --lang {language}"));
        assert_eq!(imported(&std::fs::read(sandbox.path("project").join(file)).unwrap()), users(&sandbox), "{file}");
    }
    assert!(sandbox.read("project/a.csv").contains(";'=1+1;"));
    sandbox.refused("user export a.csv").says("Choose a new file");
}

#[test]
fn a_cancelled_import_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("project/a.csv", CLEAN);
    let desk = desk(&sandbox).0;
    let table = desk.open_user_table(&sandbox.path("project/a.csv"), &TableOptions::default()).unwrap();
    let roster = desk.read_users_in(&table).unwrap();
    desk.progress().set_cancelled(true);
    let outcome = desk.apply(&ImportUsers { roster, keep_groups: false }, Mode::Apply);
    assert!(matches!(outcome, Err(Error::Company(company::Error::Cancelled(_)))));
    assert_eq!(desk.request(&ListGroups).unwrap().len(), 1);
}
