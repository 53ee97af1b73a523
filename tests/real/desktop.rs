//! A display of the test's own, with its keyboard and mouse. Screenshots go to `target/tmp`.

use std::cell::Cell;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use crate::rig::Running;
use crate::support::{Run, Sandbox, eventually};

const QUIET: Duration = Duration::from_millis(200);

pub struct Desktop {
    _server: Running,
    display: String,
    /// The process whose window is being driven.
    program: Cell<u32>,
}

impl Desktop {
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let mut server = Running::start(Command::new("Xvfb").args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1366x768x24",
            "-noreset",
            "-nolisten",
            "tcp",
        ]));
        let desktop = Self { display: format!(":{}", server.first_line()), _server: server, program: Cell::new(0) };
        sandbox.set("DISPLAY", &desktop.display);
        sandbox.set("LANG", "C.UTF-8");
        desktop.run("setxkbmap", &["tr"]);
        desktop
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Run {
        let run = Run::of(
            Command::new("timeout")
                .args(["60", program])
                .args(arguments)
                .env("DISPLAY", &self.display)
                .env("LC_ALL", "C.UTF-8"),
            "",
        )
        .exits(0);
        eventually("the window is idle", || self.is_idle());
        run
    }

    /// A fixed pause would be too short on a busy machine, and keys would reach a window that is not ready for them.
    fn is_idle(&self) -> bool {
        let activity = || {
            let threads =
                std::fs::read_dir(format!("/proc/{}/task", self.program.get())).into_iter().flatten().flatten();
            let stats: Vec<_> =
                threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("stat")).ok()).collect();
            let fields =
                |stat: &String| stat.rsplit(") ").next().unwrap().split(' ').map(str::to_owned).collect::<Vec<_>>();
            // The state, and the user and system time.
            stats.iter().map(fields).map(|fields| [0, 11, 12].map(|at| fields[at].clone())).collect::<Vec<_>>()
        };
        let before = activity();
        sleep(QUIET);
        before.iter().all(|[state, ..]| state != "R" && state != "D") && before == activity()
    }

    /// With no window manager, a window is placed and given the keyboard by hand.
    pub fn take(&self, title: &str) -> String {
        let id = self.run("xdotool", &["search", "--sync", "--onlyvisible", "--name", title]).out.trim().to_owned();
        self.run("xdotool", &["windowmove", &id, "0", "0", "windowfocus", "--sync", &id]);
        id
    }

    pub fn open(&self, sandbox: &Sandbox) -> Running {
        let program = Running::start(&mut sandbox.mcpdesk(""));
        self.program.set(program.0.id());
        self.run("xdotool", &["windowsize", &self.take("Yapay Zeka MCP"), "1366", "768"]);
        program
    }

    pub fn keys(&self, keys: &str) -> &Self {
        for key in keys.split(' ') {
            self.run("xdotool", &["key", key]);
        }
        self
    }

    pub fn write(&self, text: &str) -> &Self {
        self.run("xdotool", &["type", "--delay", "30", "--", text]);
        self
    }

    pub fn click(&self, x: u32, y: u32) -> &Self {
        self.run("xdotool", &["mousemove", &x.to_string(), &y.to_string(), "click", "1"]);
        self
    }

    pub fn picture(&self, name: &str) -> &Self {
        self.run(
            "import",
            &["-window", "root", Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png")).to_str().unwrap()],
        );
        self
    }
}
