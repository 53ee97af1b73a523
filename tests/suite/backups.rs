//! Backups, going back to one, and databases that cannot be used.

use mcpdesk::card::Draft;
use serde_json::json;

use crate::in_process::{database, desk, remote, save_card};
use crate::support::assistant::text_of;
use crate::support::gateway::Gateway;
use crate::support::{DATABASE, PROJECT, Sandbox, test_server};

fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let files = std::fs::read_dir(sandbox.path(folder)).unwrap();
    let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn one_backup_a_day_goes_to_the_chosen_folder_and_thirty_are_kept() {
    let sandbox = Sandbox::with_company();
    let [first] = names_in(&sandbox, &format!("{DATABASE}.backups")).try_into().unwrap();
    let prefix = &first[.."mcpdesk-01234567-".len()];
    for day in 10..50 {
        sandbox.write(&format!("disk/{prefix}2020-01-{day}-daily.db"), "");
    }
    sandbox.write("disk/someone-elses-daily.db", "");
    sandbox.refused("config backup-folder ../missing").says("no folder");
    sandbox.ok("config backup-folder ../disk");
    sandbox.ok("user add yeni");
    let names = names_in(&sandbox, "disk");
    assert_eq!((names.len(), &names[0]), (31, &format!("{prefix}2020-01-21-daily.db")));
    sandbox.ok(&format!("--db ../disk/{} user list", names[29])).says("zeynep").hides("yeni");

    std::fs::remove_dir_all(sandbox.path("disk")).unwrap();
    sandbox.ok("user disable ayse").says("backup could not be written");
}

#[test]
fn a_restore_first_shows_the_access_that_comes_back_and_everything_follows_it() {
    let sandbox = Sandbox::with_company();
    let server = test_server();
    sandbox.ok(&format!("add erp --scope none --approval never --include group:Muhasebe -- {server}"));
    let gateway = Gateway::start(&sandbox, "");
    let [ayse, mehmet] = ["ayse", "mehmet"].map(|user| gateway.client(&sandbox, user, "/mcp/erp").greeted(json!({})));
    sandbox.ok("backup old.db");
    sandbox.refused("backup old.db").says("never replaces");
    for line in [
        "edit erp --exclude user:ayse",
        "token revoke mehmet",
        "add later --scope none -- server",
        "export --user ayse",
    ] {
        sandbox.ok(line);
    }
    assert_eq!(sandbox.names(PROJECT), ["later"]);

    sandbox.refused("restore --from old.db").says("Gains erp: ayse").says("Card later: deleted").says("--yes");
    assert_eq!(ayse.call("echo", json!({ "message": "a" }))["error"]["code"], -32602);
    let kept = sandbox.ok("restore --from old.db --yes --json").json()["backup"].take();
    assert_eq!(text_of(&ayse.call("echo", json!({ "message": "a" }))), "a");
    assert_eq!(mehmet.begin("ping", json!({})).status, 401);
    assert_eq!(sandbox.names(PROJECT), ["erp"]);
    sandbox.ok("export --check");
    sandbox.ok("history later").says("added").says("deleted");

    sandbox.ok(&format!("restore --from {} --yes", kept.as_str().unwrap()));
    assert_eq!(sandbox.names(PROJECT), ["later"]);
}

#[test]
fn a_new_machine_gets_everything_and_is_told_what_to_type_again() {
    let (old, new) = (Sandbox::with_company(), Sandbox::new());
    save_card(&desk(&old).0, &Draft { key: "planted".into(), ..remote("erp") }, None).unwrap();
    for line in ["add crm --url https://crm.example.com --key @CRM_KEY", "token issue ayse"] {
        old.ok(line);
    }
    old.ok(&format!("backup {}", new.path("project/old.db").display()));
    let before = ["user list", "token list", "get erp"].map(|line| old.ok(line).out);
    drop(old);
    new.assert_nowhere("planted");
    new.ok("restore --from old.db")
        .says("keyring lacks them: erp\n")
        .says("not set here: CRM_KEY")
        .says("export it again")
        .says("last change was made at 20");
    assert_eq!(["user list", "token list"].map(|line| new.ok(line).out), before[..2]);
    new.ok("history crm").says("added");
    new.ok("edit crm --order 3");
}

#[test]
fn another_companys_backup_gives_no_file_to_a_different_person() {
    let (other, own) = (Sandbox::new(), Sandbox::with_company());
    other.ok("user add patron");
    other.ok("add bordro --scope none --include user:patron -- server");
    other.ok(&format!("backup {}", own.path("project/other.db").display()));
    own.ok("add erp --scope none -- server");
    own.ok("export --user ayse");
    own.ok("restore --from other.db --yes").says("Gains bordro: patron").says("User ayse: deleted");
    assert!(own.names(PROJECT).is_empty());
}

#[test]
fn damage_anywhere_is_refused_untouched_with_the_way_out() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("backup good.db");
    let sql = "SELECT (rootpage - 1) * 4096 FROM sqlite_schema WHERE name = 'tokens'";
    let unread = database(&sandbox).query_row(sql, [], |row| row.get::<_, u32>(0)).unwrap() as usize;
    let whole = std::fs::read(sandbox.path(DATABASE)).unwrap();
    let mut overwritten = whole.clone();
    overwritten[unread..][..100].fill(0xff);
    for damaged in [&overwritten[..], &whole[..whole.len() / 2]] {
        sandbox.write("project/bad.db", damaged);
        sandbox.refused("--db bad.db user add yeni").says("is damaged").says("restore --from");
        sandbox.refused("restore --from bad.db --yes").says("earlier one");
    }
    for (content, cause) in [("", "not an mcpdesk database"), ("Kullanıcı;Grup", "not an mcpdesk database")] {
        sandbox.write("project/bad.db", content);
        sandbox.refused("restore --from bad.db --yes").says(cause);
    }
    sandbox.write(DATABASE, &overwritten);
    sandbox.run("user add yeni").exits(2).says("Rename it");
    std::fs::rename(sandbox.path(DATABASE), sandbox.path("damaged.db")).unwrap();
    sandbox.ok("restore --from good.db");
    sandbox.ok("user list").says("zeynep");
}

/// Each fixture was written by the program of its schema version, and holds the same company.
#[test]
fn a_database_of_each_schema_version_opens_whole() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let versions = root.join("migrations").read_dir().unwrap().flatten().filter(|entry| entry.path().is_file()).count();
    for (version, is_backup) in (1..=versions).flat_map(|version| [(version, false), (version, true)]) {
        let sandbox = Sandbox::new();
        let fixture = std::fs::read(root.join(format!("tests/fixtures/schema-{version}.db"))).unwrap();
        sandbox.write(if is_backup { "project/old.db" } else { DATABASE }, fixture);
        sandbox.ok(if is_backup { "restore --from old.db" } else { "config" });
        assert_eq!(sandbox.ok("config tool-use").out, "ask\n");
        let users = sandbox.ok("user list --json").json()["users"].take();
        assert_eq!(users[0], json!({ "name": "ayse", "full_name": "Ayşe", "groups": ["Muhasebe"], "active": true }));
        assert_eq!(users[1]["active"], false);
        sandbox.ok("can ayse files read_file");
        sandbox.run("can ayse files read_secret").exits(1);
        sandbox.ok("get erp").says("https://erp.example.com/mcp").says("ERP_KEY");
        sandbox.ok("token list").says("revoked");
        sandbox.ok("history gone").says("deleted");
        assert_eq!(desk(&sandbox).0.targets().unwrap().len(), usize::from(!is_backup));
    }
}

#[test]
fn damage_that_left_the_files_time_alone_is_found_by_the_days_backup_and_stops_the_change() {
    let sandbox = Sandbox::with_company();
    let sql = "SELECT (rootpage - 1) * 4096 FROM sqlite_schema WHERE name = 'tokens'";
    let unread = database(&sandbox).query_row(sql, [], |row| row.get::<_, u32>(0)).unwrap() as usize;
    std::fs::remove_dir_all(desk(&sandbox).0.backup_folder().unwrap().0).unwrap();
    let time = std::fs::metadata(sandbox.path(DATABASE)).unwrap().modified().unwrap();
    let mut bytes = std::fs::read(sandbox.path(DATABASE)).unwrap();
    bytes[unread..][..100].fill(0xff);
    sandbox.write(DATABASE, &bytes);
    std::fs::File::options().write(true).open(sandbox.path(DATABASE)).unwrap().set_modified(time).unwrap();
    sandbox.ok("user list");
    sandbox.run("user add yeni").exits(2).says("is damaged");
    assert!(std::fs::read(sandbox.path(DATABASE)).unwrap() == bytes);
}
