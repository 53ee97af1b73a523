//! Whole processes, beside `node -e 0`, which any tool written for Node must at least take.

use std::process::{Command, Stdio};

use crate::company::company;
use crate::{medians, report};

fn finish(command: &mut Command) {
    let status = command.stdout(Stdio::null()).status().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}");
}

pub fn run() {
    for (cards, users, groups) in [(20, 100, 10), (1000, 10_000, 500)] {
        println!("\n{cards} cards, {users} users, {groups} groups");
        let sandbox = company(cards, users, groups);
        sandbox.ok("export --scope global");
        let mut changes = 0..;
        for line in [
            "list",
            "list --json",
            "get server5",
            "doctor",
            "can user2 server2 read_a",
            "user list",
            "export --scope global",
            "edit server1 --env A=v#",
            // Each of these gives every user something, and says so.
            "edit server4 --allow tool#",
            "user add new#",
        ] {
            let mut ours = || finish(&mut sandbox.mcpdesk(&line.replace('#', &changes.next().unwrap().to_string())));
            let times = medians(41, &mut [&mut ours, &mut || finish(sandbox.command("node").args(["-e", "0"]))]);
            report(line, times[0], Some(("node -e 0", times[1])));
        }
    }
}
