//! The database: its history, other writers, and files that are not ours.

use mcpdesk::card::{Draft, Field};
use mcpdesk::company;
use mcpdesk::desk::Error;
use mcpdesk::i18n::{Language, Localize};

use crate::in_process::{database, desk, local, save_card};
use crate::support::{PROJECT, Sandbox};

fn history(sandbox: &Sandbox) -> Vec<String> {
    let database = database(sandbox);
    let sql = "SELECT subject || ' ' || label || iif(before IS NULL, ' added', iif(after IS NULL, ' deleted', ' changed')) FROM history ORDER BY id";
    database.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn every_change_has_its_history_row_and_nothing_else_has() {
    let sandbox = Sandbox::new();
    for line in [
        "group add G",
        "user add u",
        "group join G u",
        "group join G u",
        "add a --scope none -- x",
        "edit a",
        "edit a --order 1",
    ] {
        sandbox.ok(line);
    }
    for line in ["edit a --order 2 --dry-run", "config tool-use ask", "config tool-use ask", "user remove u"] {
        sandbox.ok(line);
    }
    let expected = [
        "group G added",
        "user u added",
        "user u changed",
        "card a added",
        "card a changed",
        "setting tool-use changed",
        "user u deleted",
    ];
    assert_eq!(history(&sandbox), expected);
}

#[test]
fn a_change_whose_history_cannot_be_written_does_not_happen() {
    let sandbox = Sandbox::new();
    sandbox.ok("config");
    database(&sandbox)
        .execute_batch("CREATE TRIGGER full BEFORE INSERT ON history BEGIN SELECT raise(ABORT, 'disk full'); END")
        .unwrap();
    sandbox.refused("add a -- server").says("disk full");
}

#[test]
fn a_save_over_a_newer_change_is_refused_with_the_difference() {
    let sandbox = Sandbox::new();
    let (desk, _) = desk(&sandbox);
    let opened = save_card(&desk, &local("a"), None).unwrap();
    sandbox.ok("edit a --allow read_*");
    let Err(Error::Company(company::Error::ChangedMeanwhile(differences))) =
        save_card(&desk, &Draft { note: "mine".into(), ..local("a") }, Some(opened.version()))
    else {
        panic!("the save went through");
    };
    let seen: Vec<_> = differences
        .iter()
        .map(|difference| {
            (
                difference.field,
                difference.saved.localize(Language::English),
                difference.yours.localize(Language::English),
            )
        })
        .collect();
    assert_eq!(
        seen,
        [(Field::AllowedTools, "read_*".into(), String::new()), (Field::Note, String::new(), "mine".into())]
    );
}

#[test]
fn eight_writers_at_once_lose_nothing_even_on_a_new_database() {
    let sandbox = Sandbox::new();
    std::thread::scope(|scope| {
        for number in 0..8 {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.ok(&format!("add s{number} --scope project -- server")));
        }
    });
    assert_eq!(sandbox.names(PROJECT), ["s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7"]);
    sandbox.ok("export --check");
}

#[test]
fn a_file_that_is_not_ours_or_is_newer_is_left_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("text.db", "hello, this is not a database at all, and it is long enough to have a header");
    sandbox.refused("--db ../text.db user list").says("not an mcpdesk database");
    rusqlite::Connection::open(sandbox.path("other.db")).unwrap().execute_batch("CREATE TABLE t (a)").unwrap();
    sandbox.refused("--db ../other.db user list").says("not an mcpdesk database");
    sandbox.ok("--db ../newer.db config");
    rusqlite::Connection::open(sandbox.path("newer.db")).unwrap().execute_batch("PRAGMA user_version = 999").unwrap();
    sandbox.refused("--db ../newer.db user list").says("newer mcpdesk");
}

#[test]
fn history_shows_each_field_and_any_version_comes_back() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add erp --scope none --allow read_* --include group:Muhasebe --url https://erp.example.com/mcp");
    sandbox.ok("edit erp --allow write_*");
    sandbox.ok("history erp").says("read_*").says("write_*");
    sandbox.ok("restore erp");
    sandbox.ok("can ayse erp read_a");
    sandbox.run("can ayse erp write_a").exits(1);

    sandbox.ok("remove erp");
    sandbox.ok("restore erp");
    sandbox.ok("can ayse erp read_a");
    sandbox.run("can zeynep erp read_a").exits(1);
    sandbox.refused("restore erp --to 1").says("no version 1");
}
