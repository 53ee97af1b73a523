//! Times the release build beside its yardsticks, in one run: `cargo bench [-- commands|imports|scale|guard|gateway|window]`.
//! Needs Node, socat, GNU time and `tests/rig/setup`, and Xvfb and xdotool for the window.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/mod.rs"]
mod support;

mod commands;
mod company;
mod gateway;
mod guard;
mod imports;
mod scale;
mod window;

use std::time::{Duration, Instant};

/// The median of each contender. They take turns, so that a busy moment hits all alike.
fn medians(rounds: usize, contenders: &mut [&mut dyn FnMut()]) -> Vec<Duration> {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..rounds {
        for (run, times) in contenders.iter_mut().zip(&mut times) {
            let start = Instant::now();
            run();
            times.push(start.elapsed());
        }
    }
    times.into_iter().map(median).collect()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn report(what: &str, time: Duration, yardstick: Option<(&str, Duration)>) {
    let ratio = yardstick.map(|(name, other)| format!("  {:.2} of {name} ({other:.1?})", time.div_duration_f64(other)));
    println!("{what:<52}{:>10}{}", format!("{time:.1?}"), ratio.unwrap_or_default());
}

fn memory(process: u32, field: &str) -> String {
    format!("{:.1} MB", f64::from(support::kilobytes(process, field)) / 1024.0)
}

/// Runs the command to its end, and gives its peak memory in MB. GNU time stands between, since a child's own count starts at its parent's.
fn peak_of(sandbox: &support::Sandbox, line: &str) -> f64 {
    let mut command = sandbox.command("time");
    command.args(["-f", "%M", support::PROGRAM]).args(mcpdesk::card::arguments::split(line).unwrap());
    let output = command.stdout(std::process::Stdio::null()).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{line}");
    String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}

fn report_peaks([small, large]: [f64; 2]) {
    println!("{:<52}{:>10}  {:.2} of {small:.0} MB", "  peak memory", format!("{large:.0} MB"), large / small);
}

fn main() {
    let asked: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if asked == [window::EMPTY] {
        return window::show_empty();
    }
    let parts: [(&str, fn()); 6] = [
        ("imports", imports::run),
        ("commands", commands::run),
        ("scale", scale::run),
        ("guard", guard::run),
        ("gateway", gateway::run),
        ("window", window::run),
    ];
    for (_, run) in parts.into_iter().filter(|(name, _)| asked.is_empty() || asked.iter().any(|asked| asked == name)) {
        run();
    }
}
