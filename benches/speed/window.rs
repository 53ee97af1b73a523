//! The real window under Xvfb: the processor time that each action costs, on all threads, and the memory.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::company::company;
use crate::{median, memory, report};

fn processor_time(process: u32) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    let stats = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.map(|stat| Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap())).sum()
}

pub fn run() {
    println!("\nThe window, with 1000 cards, 10000 users, 500 groups");
    let flags = ["-displayfd", "1", "-screen", "0", "1366x768x24", "-noreset", "-nolisten", "tcp"];
    let mut server = Command::new("Xvfb").args(flags).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let display = format!(":{}", BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    let mut sandbox = company(1000, 10_000, 500);
    sandbox.set("DISPLAY", &display);
    let mut window = sandbox.mcpdesk("").spawn().unwrap();
    let process = window.id();
    let cost = |action: &str| {
        let before = processor_time(process);
        assert!(sandbox.command("xdotool").args(action.split(' ')).status().unwrap().success());
        sleep(Duration::from_millis(400));
        processor_time(process).saturating_sub(before)
    };
    cost("search --sync --onlyvisible --name mcpdesk windowmove 0 0 windowfocus mousemove 600 400 sleep 1");
    report("start", processor_time(process), None);
    println!("memory, with the list shown: {}", memory(process, "VmRSS"));
    report("three idle seconds", cost("sleep 2.6"), None);
    for (what, prepare, action, undo) in [
        ("a scroll step", "sleep 0", "click 5", "click 4"),
        ("opening a card", "sleep 0", "key Return", "key Escape"),
        ("opening the matrix", "sleep 0", "key ctrl+4", "key ctrl+1"),
        ("a search keystroke", "key ctrl+f", "key 7", "key BackSpace"),
    ] {
        cost(prepare);
        report(what, median((0..7).map(|_| (cost(action), cost(undo)).0).collect()), None);
    }
    println!("memory, at its peak: {}", memory(process, "VmHWM"));
    for program in [&mut window, &mut server] {
        program.kill().and_then(|()| program.wait()).unwrap();
    }
}
