//! The long operations, at two sizes: ten times the work should take ten times as long.

use std::time::{Duration, Instant};

use crate::company::company;
use crate::support::Sandbox;
use crate::{peak_of, report, report_peaks};

/// With its peak memory.
fn timed(sandbox: &Sandbox, line: &str) -> (Duration, f64) {
    let start = Instant::now();
    let peak = peak_of(sandbox, line);
    (start.elapsed(), peak)
}

fn at_two_sizes(what: &str, size: usize, measure: impl Fn(usize) -> [(Duration, f64); 2]) {
    for ((small, large), run) in measure(size).into_iter().zip(measure(10 * size)).zip(["", ", again"]) {
        report(&format!("{what}: {}{run}", 10 * size), large.0, Some(("a tenth", small.0)));
        report_peaks([small.1, large.1]);
    }
}

pub fn run() {
    println!("\nImports, and a file for each user");
    at_two_sizes("user import, rows", 10_000, |users| {
        let sandbox = Sandbox::new();
        let rows = (0..users).map(|number| {
            format!("user{number};Çalışan {number};Şube {}, Bölüm {};Evet\r\n", number % 450, number % 50)
        });
        sandbox.write(
            "project/users.csv",
            format!("Kullanıcı Kodu;Adı Soyadı;Grup;Aktif\r\n{}", rows.collect::<String>()),
        );
        [(); 2].map(|()| timed(&sandbox, "user import users.csv"))
    });
    at_two_sizes("import, servers", 1000, |servers| {
        let sandbox = Sandbox::new();
        let entry = |number| {
            (
                format!("server {number}"),
                serde_json::json!({ "command": "npx", "args": ["-y", format!("@acme/{number}")] }),
            )
        };
        sandbox.write("project/servers.json", (0..servers).map(entry).collect::<serde_json::Value>().to_string());
        [(); 2].map(|()| timed(&sandbox, "import servers.json"))
    });
    at_two_sizes("--each-user with 50 cards, users", 1000, |users| {
        let sandbox = company(50, users, 50);
        [(); 2].map(|()| timed(&sandbox, "export --each-user --out all"))
    });
}
