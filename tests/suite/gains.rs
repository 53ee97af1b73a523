//! Every operation that can widen access says who gains which tools.

use serde_json::json;

use crate::support::{Sandbox, test_server};

/// Muhasebe reads notes, except mehmet.
fn company() -> Sandbox {
    let sandbox = Sandbox::with_company();
    let limits = "--allow read_* --include group:Muhasebe --exclude user:mehmet";
    sandbox.ok(&format!("add a --scope none {limits} -- {}", test_server())).says("Gains a: ayse (read_*)");
    sandbox.ok("test a");
    sandbox
}

#[test]
fn each_command_that_widens_names_the_people_and_the_tools() {
    for (before, line, gain) in [
        ("config", "edit a --allow read_*;delete_*", "on a: ayse (delete_note)"),
        ("config", "edit a --include user:zeynep", "Gains a: zeynep (read_note)"),
        ("config", "edit a --all-users", "Gains a: mehmet, zeynep (read_note)"),
        ("config", "edit a --approval never", "on a: ayse (read_note)"),
        ("config", "group join Muhasebe zeynep", "Gains a: zeynep (read_note)"),
        ("config", "user add can --group Muhasebe", "Gains a: can (read_note)"),
        ("config", "user import users.csv", "Gains a: zeynep (read_note)"),
        ("config", "--preset context7", "Gains context7: ayse, mehmet, zeynep (All tools)"),
        ("config tool-use ask", "config tool-use assistant", "on a: ayse (read_note)"),
        ("user disable ayse", "user enable ayse", "Gains a: ayse (read_note)"),
        ("disable a", "enable a", "Gains a: ayse (read_note)"),
        ("edit a --exclude user:ayse", "restore a", "Gains a: ayse (read_note)"),
        ("edit a --param PIN=1", "test a --accept", "ayse (read_note)"),
    ] {
        let sandbox = company();
        sandbox.write("project/users.csv", "login;group\nzeynep;Muhasebe\n");
        sandbox.ok(before);
        sandbox.ok(&format!("{line} --dry-run")).says(gain);
        sandbox.ok(line).says(gain);
    }
}

#[test]
fn leaving_an_excluded_group_is_a_gain() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add a --scope none --exclude group:Muhasebe=delete_* -- server");
    let gains = sandbox.ok("group leave Muhasebe ayse --json").json()["gains"].take();
    assert_eq!((&gains[0]["users"], &gains[0]["tools"]), (&json!(["ayse"]), &json!(["delete_*"])));
}

#[test]
fn what_does_not_widen_names_no_gain() {
    let sandbox = company();
    for line in ["edit a --order 3", "user edit ayse --rename ayse.kaya"] {
        sandbox.ok(line).hides("Gains").hides("Loses");
    }
    sandbox.ok("edit a --allow read_note --approval ask").hides("Gains");
    sandbox.ok("disable a").says("Loses a: ayse.kaya").hides("Gains");
}

#[test]
fn a_wider_folder_or_sign_in_is_a_gain() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add a --scope none --include user:ayse -- files /srv/ortak");
    sandbox.ok("edit a -- files /srv/ortak/raporlar").hides("Gains");
    sandbox.ok("edit a -- files /srv").says("Gains the folder /srv on a: ayse (All tools)");
    sandbox.ok("edit a -- files").says("Gains any folder on a: ayse");
    sandbox.ok("add b --scope none --include user:ayse --url https://erp.example.com --oauth-scopes read");
    sandbox
        .ok("edit b --oauth-scopes read,write --lang tr")
        .says("b sunucusunda yeni erişim (write OAuth kapsamı) kazananlar: ayse");
    sandbox.ok("edit b --unset OAUTH_SCOPES").says("Gains every OAuth scope on b: ayse");
}
