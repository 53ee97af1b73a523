//! The process is killed at seeded moments of saves, imports and exports. `KILLS=1000` makes it a long run.

use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::Instant;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::in_process::{database, machine};
use crate::support::{PROJECT, Sandbox};

const FILES: [&str; 3] = [PROJECT, "project/ayse.json", "project/mehmet.json"];
const BATCH: i64 = 20;

/// The round's command, with a query for how many of its rows there are and what that is once it is done.
fn change(sandbox: &Sandbox, round: usize) -> (String, String, i64) {
    let count = |table: &str, filter: String| format!("SELECT count(*) FROM {table} WHERE {filter}");
    match round % 4 {
        0 => (format!("edit erp --env ROUND={round}."), count("cards", format!("instr(parameters, '={round}.')")), 1),
        1 => {
            let rows: String = (0..BATCH).map(|number| format!("r{round}-{number};Muhasebe\n")).collect();
            sandbox.write("project/users.csv", format!("Kullanıcı Kodu;Grup\n{rows}"));
            ("user import users.csv".to_owned(), count("users", format!("name LIKE 'r{round}-%'")), BATCH)
        }
        2 => {
            let entry = serde_json::json!({ "command": "server", "args": [format!("round{round}.")] });
            sandbox.write("project/pasted.json", format!(r#"{{"mcpServers":{{"a":{entry},"b":{entry}}}}}"#));
            ("import pasted.json".to_owned(), count("cards", format!("instr(arguments, 'round{round}.')")), 2)
        }
        _ => {
            let (user, id) = [("ayse", 1), ("zeynep", 3)][round / 4 % 2];
            (format!("export --user {user}"), count("targets", format!("path LIKE '%.mcp.json' AND user_id = {id}")), 1)
        }
    }
}

/// The renames follow the commit so closely that a kill at a random moment seldom falls between them.
fn wait_for_commit(sandbox: &Sandbox, process: &mut Child) {
    let journal = PathBuf::from(format!("{}-journal", machine(sandbox).default_database().display()));
    for is_open in [true, false] {
        while journal.exists() != is_open && process.try_wait().unwrap().is_none() {}
    }
}

#[test]
fn each_change_is_whole_or_absent_and_the_next_run_finishes_it() {
    let kills = std::env::var("KILLS").map_or(32, |count| count.parse().unwrap());
    let sandbox = Sandbox::with_company();
    sandbox.ok("add erp --scope none --include group:Muhasebe -- server");
    sandbox.ok("export --user ayse --out ayse.json");
    sandbox.ok("export --user mehmet --out mehmet.json");
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut lengths = [None; 4];
    let mut killed = 0;
    let mut killed_before_rename = 0;
    for round in 0.. {
        let ((line, query, whole), old) = (change(&sandbox, round), FILES.map(|file| sandbox.read(file)));
        let start = Instant::now();
        let mut process = sandbox.mcpdesk(&line).stdout(Stdio::null()).spawn().unwrap();
        match lengths[round % 4] {
            None => {
                assert!(process.wait().unwrap().success());
                lengths[round % 4] = Some(start.elapsed());
            }
            Some(length) => {
                if killed < kills {
                    std::thread::sleep(length * (random.next_u32() % 1000) / 1000);
                } else {
                    wait_for_commit(&sandbox, &mut process);
                }
                process.kill().unwrap();
                killed += usize::from(!process.wait().unwrap().success());
            }
        }
        let (found, database) = (FILES.map(|file| sandbox.read(file)), database(&sandbox));
        let number = |query: &str| database.query_row(query, [], |row| row.get::<_, i64>(0)).unwrap();
        assert_eq!(number("SELECT count(*) FROM pragma_integrity_check WHERE integrity_check <> 'ok'"), 0);
        assert!([0, whole].contains(&number(&query)), "{line}");
        let is_committed = number(&query) == whole && number("SELECT count(*) FROM targets WHERE stale") > 0;

        // The next kill then interrupts the finishing of this change.
        if round > 4 && killed < kills && random.next_u32().is_multiple_of(3) {
            continue;
        }
        sandbox.ok(&line).hides("hand").hides("drift");
        assert_eq!((number(&query), number("SELECT count(*) FROM targets WHERE stale")), (whole, 0), "{line}");
        if is_committed && found != FILES.map(|file| sandbox.read(file)) {
            killed_before_rename += 1;
        }
        for ((file, found), old) in FILES.iter().zip(found).zip(old) {
            assert!(found == old || found == sandbox.read(file), "{line}: {file} is {found}");
            if sandbox.path(file).exists() {
                sandbox.ok(&format!("export --check --out ../{file}"));
            }
        }
        if killed >= kills && killed_before_rename > 0 {
            break;
        }
        assert!(round < 4 * kills + 200, "of {killed} kills, none fell between a commit and its last rename");
    }
}
