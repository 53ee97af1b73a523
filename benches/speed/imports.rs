//! The long operations, at two sizes: ten times the work should take ten times as long.

use std::time::{Duration, Instant};

use crate::company::company;
use crate::report;
use crate::support::Sandbox;

fn timed(sandbox: &Sandbox, line: &str) -> Duration {
    let start = Instant::now();
    sandbox.ok(line);
    start.elapsed()
}

fn at_two_sizes(what: &str, size: usize, measure: impl Fn(usize) -> [Duration; 2]) {
    let (small, large) = (measure(size), measure(10 * size));
    for (at, run) in ["", ", again"].into_iter().enumerate() {
        report(&format!("{what}: {size}{run}"), small[at], None);
        report(&format!("{what}: {}{run}", 10 * size), large[at], Some(("a tenth", small[at])));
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
