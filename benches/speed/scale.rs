//! What must not grow with the number of users, and what may grow only as its work does.

use std::cell::Cell;

use crate::company::company;
use crate::support::Sandbox;
use crate::{medians, peak_of, report, report_peaks};

const FILES: usize = 1000;

/// Each line in two companies; `#` is a new number each time.
fn compare(rounds: usize, [small, large]: &[Sandbox; 2], yardstick: &str, lines: &[&str]) {
    for line in lines {
        let peaks = [0.0; 2].map(Cell::new);
        let numbered = |sandbox, at: usize| {
            let (mut numbers, peak) = (0.., &peaks[at]);
            move || peak.set(peak_of(sandbox, &line.replace('#', &numbers.next().unwrap().to_string())))
        };
        let times = medians(rounds, &mut [&mut numbered(small, 0), &mut numbered(large, 1)]);
        report(line, times[1], Some((yardstick, times[0])));
        report_peaks(peaks.map(Cell::into_inner));
    }
}

pub fn run() {
    println!("\n10,000 users beside 100, each with {FILES} exported files");
    let pair = [100, 10_000].map(|users| {
        let sandbox = company(20, users, 10);
        sandbox.ok("add own --scope none --include user:user0 -- server");
        sandbox.ok("export --user user0 --out own.json");
        for file in 1..FILES {
            sandbox.ok(&format!("export --user user{} --out {file}.json", 1 + file % 99));
        }
        sandbox
    });
    compare(21, &pair, "100 users", &["can user2 server2 read_a", "edit own --env A=v#"]);

    println!("\nTen times the large company, beside it");
    let pair = [1, 10].map(|times| company(1000 * times, 10_000 * times, 500 * times));
    let lines = [
        "export --scope global",
        "list",
        "doctor",
        "user list",
        "user export #.csv",
        "edit server1 --env A=v#",
        "history",
    ];
    compare(5, &pair, "large", &lines);
    compare(3, &pair, "large", &["token issue --all", "backup #.db", "restore --from 0.db --yes"]);
}
