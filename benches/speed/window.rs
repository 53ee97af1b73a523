//! The real window under Xvfb: the time from an input to the changed pixels, beside an empty Slint window.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use slint::ComponentHandle;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};
use x11rb::rust_connection::RustConnection;

use crate::company::company;
use crate::{median, memory, report};

/// The argument on which the benchmark becomes its own yardstick.
pub const EMPTY: &str = "empty-window";

slint::slint! {
    export component Empty inherits Window { width: 1280px; height: 700px; background: #f3f5f8; }
}

pub fn show_empty() {
    Empty::new().unwrap().run().unwrap();
}

struct Screen(RustConnection);

impl Screen {
    /// A strip through the list's rows, which every timed action changes.
    fn strip(&self) -> Vec<u8> {
        let image = self.0.get_image(ImageFormat::Z_PIXMAP, self.0.setup().roots[0].root, 230, 240, 300, 40, u32::MAX);
        image.unwrap().reply().unwrap().data
    }

    fn until(&self, start: Instant, is_shown: impl Fn(&[u8]) -> bool) -> Duration {
        while !is_shown(&self.strip()) {
            assert!(start.elapsed() < Duration::from_secs(20), "the screen did not change");
            sleep(Duration::from_micros(300));
        }
        start.elapsed()
    }
}

fn processor_time(process: u32) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    let stats = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.map(|stat| Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap())).sum()
}

fn stop(mut program: Child) {
    program.kill().and_then(|()| program.wait()).unwrap();
}

pub fn run() {
    println!("\nThe window, with 1000 cards, 10000 users, 500 groups");
    let flags = ["-displayfd", "1", "-screen", "0", "1366x768x24", "-noreset", "-nolisten", "tcp"];
    let mut server = Command::new("Xvfb").args(flags).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let display = format!(":{}", BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    let screen = Screen(x11rb::connect(Some(&display)).unwrap().0);
    let mut sandbox = company(1000, 10_000, 500);
    sandbox.set("DISPLAY", &display);

    let blank = screen.strip();
    let has_text =
        |strip: &[u8]| strip.chunks(4).all(|pixel| pixel[0] > 0) && strip.chunks(4).any(|pixel| pixel[0] < 100);
    let (mut empty, mut first, mut filled) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..15 {
        let start = Instant::now();
        let program = sandbox.command(std::env::current_exe().unwrap()).arg(EMPTY).spawn().unwrap();
        empty.push(screen.until(start, |strip| strip != blank));
        stop(program);
        screen.until(start, |strip| strip == blank);
        let start = Instant::now();
        let program = sandbox.mcpdesk("").spawn().unwrap();
        first.push(screen.until(start, |strip| strip != blank));
        filled.push(screen.until(start, has_text));
        stop(program);
        screen.until(start, |strip| strip == blank);
    }
    let empty = Some(("an empty window", median(empty)));
    report("the first frame", median(first), empty);
    report("the first frame with the rows", median(filled), empty);

    let window = sandbox.mcpdesk("").spawn().unwrap();
    let mut hand = sandbox.command("xdotool").arg("-").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut act = |action: &str| writeln!(hand.stdin.as_mut().unwrap(), "{action}").unwrap();
    act("search --sync --onlyvisible --name mcpdesk windowfocus mousemove 900 600");
    sleep(Duration::from_secs(3));
    println!("memory, with the list shown: {}", memory(window.id(), "VmRSS"));
    let busy = processor_time(window.id());
    sleep(Duration::from_secs(3));
    report("processor time in three idle seconds", processor_time(window.id()).saturating_sub(busy), None);
    for (what, prepare, action, undo) in [
        ("a scroll step", "sleep 0", "click 5", "click 4"),
        ("opening a card", "sleep 0", "key Return", "key Escape"),
        ("opening the matrix", "sleep 0", "key --delay 0 ctrl+4", "key ctrl+1"),
        ("a search keystroke", "key ctrl+f", "key 7", "key BackSpace"),
    ] {
        let mut timed = |action: &str, changes: bool| {
            sleep(Duration::from_millis(400));
            let (before, start) = (screen.strip(), Instant::now());
            act(action);
            screen.until(start, |strip| !changes || strip != before)
        };
        timed(prepare, false);
        report(what, median((0..11).map(|_| (timed(action, true), timed(undo, true)).0).collect()), None);
    }
    println!("memory, at its peak: {}", memory(window.id(), "VmHWM"));
    for item in [hand, window, server] {
        stop(item);
    }
}
