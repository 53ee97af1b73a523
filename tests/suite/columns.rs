//! Assigning the columns of a table of users by hand.

use serde_json::json;

use crate::support::Sandbox;

const HEADINGS: &str = "Sicil;İsim;Birim;Ayrıldı mı";
const ASSIGNED: &str = "--column login=Sicil --column name=isim --column groups=C --column 'inactive=Ayrıldı mı'";

#[test]
fn assigned_columns_are_remembered_for_files_of_that_shape_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("project/a.csv", format!("{HEADINGS}\n007;Işıl;Satış;Hayır\n"));
    sandbox.write("project/b.csv", format!("{HEADINGS}\n008;Şule;;Evet\n"));
    sandbox.write("project/c.csv", "İsim;Sicil;Birim;Ayrıldı mı\nCan;009;;Hayır\n");
    sandbox.refused("user import a.csv").says("--column");
    sandbox.ok(&format!("user import a.csv {ASSIGNED} --dry-run"));
    sandbox.refused("user import b.csv");
    sandbox.ok(&format!("user import a.csv {ASSIGNED}"));
    sandbox.ok("user import b.csv").says("last file with these headings");
    sandbox.refused("user import c.csv");
    let users = json!([
        { "name": "007", "full_name": "Işıl", "groups": ["Satış"], "active": true },
        { "name": "008", "full_name": "Şule", "groups": [], "active": false },
    ]);
    assert_eq!(sandbox.ok("user list --json").json()["users"], users);
}

#[test]
fn a_table_with_no_headings_is_read_by_letters() {
    let sandbox = Sandbox::new();
    sandbox.write("project/a.csv", "Işıl;Ağa;007\nŞule;İnce;008\n");
    sandbox.ok("user import a.csv --no-header --column given-name=A --column surname=B --column login=C");
    sandbox.ok("user list").says("Işıl Ağa").says("Şule İnce");
}

#[test]
fn a_wrong_assignment_is_refused_with_what_there_is() {
    let sandbox = Sandbox::new();
    sandbox.write("project/a.csv", format!("{HEADINGS}\n007;Işıl;Satış;Hayır\n"));
    sandbox.refused("user import a.csv --column login=Numara").says("Sicil");
    sandbox.refused("user import a.csv --column boss=Sicil").says("given-name");
    sandbox.refused("user import a.csv --column login=A --column login=B --column ignore=D");
}

#[test]
fn an_empty_cell_in_the_column_assigned_as_active_stops_the_import() {
    let sandbox = Sandbox::new();
    sandbox.write("project/a.csv", "Sicil;Çalışıyor\n007;Evet\n008;\n");
    sandbox.refused("user import a.csv --column login=A --column active=B").says("Row 3");
}
