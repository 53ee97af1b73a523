//! The real window under Xvfb, driven by keyboard and mouse. Its screenshots go to `target/tmp`.

use std::cell::Cell;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::rig::{Running, SCRIPTS, sealed};
use crate::support::assistant::{Assistant, text_of};
use crate::support::{Run, Sandbox, eventually, test_server};

const QUIET: Duration = Duration::from_millis(200);

pub struct Desktop {
    _server: Running,
    display: String,
    /// The process whose window is being driven.
    pub program: Cell<u32>,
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

    fn run(&self, program: &str, arguments: &[&str]) -> Run {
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

    fn open(&self, sandbox: &Sandbox) -> Running {
        let program = Running::start(&mut sandbox.mcpdesk(""));
        self.program.set(program.0.id());
        self.run("xdotool", &["windowsize", &self.take("Yapay Zeka MCP"), "1366", "768"]);
        program
    }

    pub fn keys(&self, keys: &str) -> &Self {
        keys.split(' ').for_each(|key| _ = self.run("xdotool", &["key", key]));
        self
    }

    fn write(&self, text: &str) -> &Self {
        self.run("xdotool", &["type", "--delay", "30", "--", text]);
        self
    }

    fn click(&self, x: u32, y: u32) -> &Self {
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

#[test]
fn cards_made_in_the_window_survive_a_restart_and_reach_a_real_assistant() {
    let mut sandbox = Sandbox::new();
    let desktop = Desktop::start(&mut sandbox);
    let mut program = desktop.open(&sandbox);
    let saved = |line: &str| eventually(line, || sandbox.run(line).code == 0);

    desktop.click(80, 213).keys("ctrl+n").write("Muhasebe").keys("F2");
    desktop.click(80, 177);
    for (login, name) in [("ayse", "Ayşe"), ("mehmet", "Mehmet")] {
        desktop.keys("ctrl+n").write(login).keys("Tab").write(name).keys("ctrl+f Return F2");
    }
    saved("user edit mehmet");

    desktop.click(80, 141).keys("ctrl+n").write("notes\tMuhasebe notları\t\t").keys("Down Down Tab");
    desktop.write(&format!("node\t\"{SCRIPTS}/notes-server.mjs\"\tread_*;list_*")).picture("card");
    desktop.keys("ctrl+Next Tab").write(&format!("ENV.NOTES_LOG={}", sandbox.path("calls").display()));
    desktop
        .keys("ctrl+Next Tab space Tab Return")
        .write("muha")
        .keys("Return Tab Return")
        .write("meh")
        .keys("Return")
        .picture("card-users")
        .keys("F2");
    saved("can ayse notes read_note");
    desktop
        .keys("ctrl+n")
        .write("erp")
        .click(600, 323)
        .write("http://127.0.0.1:8931/mcp\t@AD")
        .picture("card-http")
        .keys("ctrl+s");
    saved("can mehmet erp");
    desktop.keys("ctrl+q");
    eventually("the window closes", || program.0.try_wait().unwrap().is_some_and(|status| status.success()));

    let _program = desktop.open(&sandbox);
    desktop.picture("servers").click(80, 322).keys("Tab Tab Tab Tab").write("ayse").picture("export").click(1290, 82);
    eventually("the file is written", || sandbox.path("project/.mcp.json").exists());
    assert_eq!(sandbox.names("project/.mcp.json"), ["erp", "notes"]);
    let call = |words: &str| {
        sealed(&sandbox, &format!("AD=value-of-ad $RIG/with-http-server.mjs $RIG/pi-call.mjs adapter-2.15 {words}"))
    };
    call("notes read_note").says("a note");
    call("notes delete_note").exits(0);
    call("erp whoami").says("got Bearer value-of-ad");
    assert_eq!(sandbox.read("calls"), "read_note\n");

    desktop.click(500, 281).keys("ctrl+a").write("mehmet").picture("export-excluded").keys("F2");
    eventually("the excluded member's file has no such entry", || sandbox.names("project/.mcp.json") == ["erp"]);
}

#[test]
fn the_guard_asks_in_its_own_window_when_the_assistant_cannot() {
    let mut sandbox = Sandbox::new();
    let desktop = Desktop::start(&mut sandbox);
    let line = format!("guard notes --lang tr --ask -- {}", test_server());
    let mut assistant = Assistant::start(&mut sandbox.mcpdesk(&line)).greeted(json!({}));
    for (message, keys, is_allowed) in
        [("bir", "Escape", false), ("iki", "Return", false), ("üç", "shift+Tab space", true)]
    {
        assistant.begin("tools/call", json!({ "name": "echo", "arguments": { "message": message } }));
        desktop.take("Onay iste");
        // The button that allows is disabled at first.
        sleep(Duration::from_secs(2));
        desktop.picture("approval").keys(keys);
        assert_eq!(text_of(&assistant.next()) == message, is_allowed, "{keys}");
    }
    assistant.begin("tools/call", json!({ "name": "echo", "arguments": { "message": "dört" } }));
    desktop.run("xdotool", &["windowkill", &desktop.take("Onay iste")]);
    assert_eq!(assistant.next()["result"]["isError"], true);
}

#[test]
fn the_test_of_a_server_that_hangs_can_be_stopped_and_leaves_no_process() {
    let mut sandbox = Sandbox::new();
    let desktop = Desktop::start(&mut sandbox);
    let folder = sandbox.path("project");
    sandbox.write("project/hangs.sh", "echo $$ > pid; exec sleep 600");
    sandbox.ok(&format!("add own --scope none --timeout 600000 --param CWD={} -- /bin/sh hangs.sh", folder.display()));
    let _program = desktop.open(&sandbox);
    desktop.keys("Return F6");
    eventually("the server starts", || folder.join("pid").exists() && sandbox.read("project/pid").ends_with('\n'));
    let server = Path::new("/proc").join(sandbox.read("project/pid").trim());
    assert!(server.exists());
    desktop.keys("F6");
    eventually("the server is gone", || !server.exists());
    desktop.picture("test-stopped");
}

#[test]
fn a_change_made_by_a_command_appears_in_the_open_window() {
    let mut sandbox = Sandbox::new();
    let desktop = Desktop::start(&mut sandbox);
    let _program = desktop.open(&sandbox);
    sandbox.ok("add late --scope none -- server");
    // Enter opens a card only once the list has one.
    desktop.picture("refreshed").keys("Return").write("r").keys("F2");
    eventually("the card is renamed", || sandbox.run("get later").code == 0);
}

#[test]
fn a_question_over_another_box_is_answered_by_keyboard() {
    let mut sandbox = Sandbox::with_company();
    sandbox.ok("add erp --scope none -- server");
    sandbox.ok("token issue ayse");
    let desktop = Desktop::start(&mut sandbox);
    let _program = desktop.open(&sandbox);
    desktop.keys("ctrl+2 Return Tab Tab space F2 shift+Tab Return").picture("leaver");
    eventually("the user is inactive", || sandbox.run("can ayse erp").code == 1);
    // The first Enter closes the advice about her tokens.
    desktop.keys("Return Return Tab Tab space F2");
    eventually("the user is active again", || sandbox.run("can ayse erp").code == 0);
}
