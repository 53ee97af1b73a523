//! The real window under Xvfb: the time from an input to the changed pixels, beside an empty Slint window.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use slint::ComponentHandle;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};
use x11rb::rust_connection::RustConnection;

use crate::company::{company, log_calls};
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
    /// A band through a list's rows, and one through the lines under it. No cursor blinks in either.
    fn strip(&self) -> Vec<u8> {
        let band = |top, height| {
            let root = self.0.setup().roots[0].root;
            self.0
                .get_image(ImageFormat::Z_PIXMAP, root, 230, top, 500, height, u32::MAX)
                .unwrap()
                .reply()
                .unwrap()
                .data
        };
        [band(290, 40), band(615, 85)].concat()
    }

    /// When the screen first changed from `before`, and when it last did before the program came to rest.
    fn first_and_last_change(&self, start: Instant, mut before: Vec<u8>, program: u32) -> Option<(Duration, Duration)> {
        let (mut changes, mut busy) = (Vec::new(), Duration::ZERO);
        loop {
            let looked = Instant::now();
            while looked.elapsed() < Duration::from_millis(150) {
                let now = self.strip();
                if now != before {
                    changes.push(start.elapsed());
                    before = now;
                }
                sleep(Duration::from_millis(1));
            }
            if processor_time(program).abs_diff(std::mem::replace(&mut busy, processor_time(program)))
                < Duration::from_millis(3)
            {
                return changes.first().copied().zip(changes.last().copied());
            }
        }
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

/// What is timed, the keys that lead there from the list of cards, the timed input, and the keys that take it back.
const ACTIONS: [(&str, &str, &str, &str); 24] = [
    ("a scroll step", "", "click 5", "Down Up"),
    ("opening a card", "", "key Return", "Escape"),
    ("a search keystroke", "ctrl+f", "key 7", "BackSpace"),
    ("choosing whom to grant a card", "", "key F4", "Escape"),
    ("the review of a card that all users lose", "", "key shift+F8", "Escape"),
    ("opening the users", "", "key ctrl+2", "ctrl+1"),
    ("sorting the users", "ctrl+2 Right", "key F7", "F7 F7"),
    ("selecting all users", "ctrl+2", "key ctrl+a", "Home"),
    ("the review of a leaver", "ctrl+2", "key ctrl+l", "Escape"),
    ("saving a leaver", "ctrl+2 ctrl+l Left", "key Return", "Down ctrl+l Left"),
    ("opening a user's card", "ctrl+2 End", "key Return", "Escape"),
    ("a user's servers and tools", "ctrl+2 End Return", "key ctrl+Next", "ctrl+Prior"),
    ("a user's calls", "ctrl+2 End Return ctrl+Prior", "key ctrl+Prior", "ctrl+Next"),
    ("opening a group's card", "ctrl+3 End", "key Return", "Escape"),
    ("a group's calls", "ctrl+3 End Return ctrl+Prior", "key ctrl+Prior", "ctrl+Next"),
    ("opening the matrix", "", "key ctrl+4", "ctrl+1"),
    ("changing a cell", "ctrl+4 Next Right Right Right Right", "key space", "space"),
    ("opening the history", "", "key ctrl+h", "ctrl+1"),
    ("the gateway's chart", "", "key ctrl+g", "ctrl+1"),
    ("opening the calls", "ctrl+g ctrl+Next", "key ctrl+Next", "ctrl+Prior"),
    ("the last of the calls", "ctrl+g ctrl+Next", "key End", "Home"),
    ("searching the calls for a common word", "ctrl+g ctrl+f", "key 7", "BackSpace"),
    ("searching the calls for a word that none has", "ctrl+g ctrl+f", "key q", "BackSpace"),
    ("sorting the calls by user", "ctrl+g Right", "key F7", "F7 F7"),
];

/// Ends with its owner, so that a failed run leaves nothing behind.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Self {
        Self(command.stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run() {
    println!("\nThe window, with 1000 cards, 10000 users, 500 groups and a million calls");
    let flags = ["-displayfd", "1", "-screen", "0", "1366x768x24", "-noreset", "-nolisten", "tcp"];
    let mut server = Running::start(Command::new("Xvfb").args(flags).stdout(Stdio::piped()));
    let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    let screen = Screen(x11rb::connect(Some(&display)).unwrap().0);
    let mut sandbox = company(1000, 10_000, 500);
    log_calls(&sandbox, 1_000_000, 1000);
    sandbox.set("DISPLAY", &display);

    let blank = screen.strip();
    let has_text =
        |strip: &[u8]| strip.chunks(4).all(|pixel| pixel[0] > 0) && strip.chunks(4).any(|pixel| pixel[0] < 100);
    let (mut empty, mut first, mut filled) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..15 {
        let start = Instant::now();
        let program = Running::start(sandbox.command(std::env::current_exe().unwrap()).arg(EMPTY));
        empty.push(screen.until(start, |strip| strip != blank));
        drop(program);
        screen.until(start, |strip| strip == blank);
        let start = Instant::now();
        let program = Running::start(&mut sandbox.mcpdesk(""));
        first.push(screen.until(start, |strip| strip != blank));
        filled.push(screen.until(start, has_text));
        drop(program);
        screen.until(start, |strip| strip == blank);
    }
    let empty = Some(("an empty window", median(empty)));
    report("the first frame", median(first), empty);
    report("the first frame with the rows", median(filled), empty);

    let window = Running::start(&mut sandbox.mcpdesk(""));
    let mut hand = Running::start(sandbox.command("xdotool").arg("-").stdin(Stdio::piped()).stdout(Stdio::null()));
    let mut act = |action: &str| {
        writeln!(hand.0.stdin.as_mut().unwrap(), "{}", action.replace("key ", "key --delay 0 ")).unwrap();
    };
    act("search --sync --onlyvisible --name mcpdesk windowfocus mousemove 900 600");
    sleep(Duration::from_secs(3));
    println!("memory, with the list shown: {}", memory(window.0.id(), "VmRSS"));
    let busy = processor_time(window.0.id());
    sleep(Duration::from_secs(3));
    report("processor time in three idle seconds", processor_time(window.0.id()).saturating_sub(busy), None);
    let mut timed = |input: &str| {
        let (before, start) = (screen.strip(), Instant::now());
        act(input);
        screen.first_and_last_change(start, before, window.0.id())
    };
    let mut taken_back = "";
    for (what, way_there, input, way_back) in ACTIONS {
        let mut times = Vec::new();
        for round in 0..7 {
            let keys = if round == 0 { format!("{taken_back} Escape ctrl+1 {way_there}") } else { way_back.to_owned() };
            for key in keys.split_whitespace() {
                timed(&format!("key {key}"));
            }
            times.push(timed(input));
        }
        match times.into_iter().collect::<Option<(Vec<_>, Vec<_>)>>() {
            Some((first, last)) => {
                println!("{what:<52}{:>10}  complete after {:.1?}", format!("{:.1?}", median(first)), median(last));
            }
            None => println!("{what:<52}  NOT MEASURED: the screen did not change"),
        }
        taken_back = way_back;
    }
    println!("memory, at its peak: {}", memory(window.0.id(), "VmHWM"));
}
