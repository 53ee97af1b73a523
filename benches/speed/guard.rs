//! The guard and `serve` on stdio, with a tool list on, beside no proxy at all and a plain byte relay.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use serde_json::json;

use crate::support::Sandbox;
use crate::{median, medians, memory, report};

pub const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rig/notes-server.mjs");

struct Connection(Child, BufReader<ChildStdout>);

impl Connection {
    fn open(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::with_capacity(1 << 17, child.stdout.take().unwrap());
        let mut connection = Self(child, output);
        connection.exchange(&line("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {} })));
        connection
    }

    fn exchange(&mut self, request: &str) {
        self.0.stdin.as_mut().unwrap().write_all(request.as_bytes()).unwrap();
        let mut answer = Vec::new();
        self.1.read_until(b'\n', &mut answer).unwrap();
        assert!(memchr::memmem::find(&answer, b"\"result\"").is_some(), "{}", String::from_utf8_lossy(&answer));
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.stdin.take();
        _ = self.0.wait();
    }
}

/// Holds this thread, and all that it starts, to one core. Across two, the time of a call swings threefold.
struct OneCore(CpuSet);

impl OneCore {
    fn enter() -> Self {
        let (all, mut one) = (sched_getaffinity(None).unwrap(), CpuSet::new());
        one.set(sched_getcpu());
        sched_setaffinity(None, &one).unwrap();
        Self(all)
    }
}

impl Drop for OneCore {
    fn drop(&mut self) {
        sched_setaffinity(None, &self.0).unwrap();
    }
}

pub fn line(method: &str, params: serde_json::Value) -> String {
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
}

pub fn run() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", std::env::var("PATH").unwrap());
    sandbox.set("API_KEY", "fake-7f3a9c1e5b2d4f60");
    let program = |name: &str, arguments: &[&str]| {
        let mut command = sandbox.command(name);
        command.args(arguments);
        command
    };
    sandbox.ok("user add ayse");
    // With a key, so that each answer is searched for it.
    let limits = "--allow echo;read_* --param ENV.API_KEY=@API_KEY";
    sandbox.ok(&format!("add notes --scope none --approval never {limits} -- node '{SERVER}'"));
    let contenders: [&dyn Fn() -> Command; 4] = [
        &|| program("node", &[SERVER]),
        &|| program("socat", &["-b", "131072", "STDIO", &format!("EXEC:node {SERVER}")]),
        &|| sandbox.mcpdesk(&format!("guard {limits} -- node '{SERVER}'")),
        &|| sandbox.mcpdesk("serve --user ayse"),
    ];
    println!("\nThe guard, on one core");
    let _one_core = OneCore::enter();
    let [mut direct, mut relay, mut guard, mut serve] = contenders.map(|command| Connection::open(command()));
    for (size, rounds) in [(16, 20_000), (100_000, 2000)] {
        let [call, prefixed] = ["echo", "notes__echo"]
            .map(|name| line("tools/call", json!({ "name": name, "arguments": { "message": "x".repeat(size) } })));
        let times = medians(
            rounds,
            &mut [
                &mut || direct.exchange(&call),
                &mut || relay.exchange(&call),
                &mut || guard.exchange(&call),
                &mut || serve.exchange(&prefixed),
            ],
        );
        report(&format!("echo of {size} bytes, no proxy"), times[0], None);
        report(&format!("echo of {size} bytes, guard"), times[2], Some(("socat", times[1])));
        report(&format!("echo of {size} bytes, serve"), times[3], Some(("socat", times[1])));
    }
    let [guard, serve, relay] = [&guard, &serve, &relay].map(|connection| memory(connection.0.id(), "VmHWM"));
    println!("peak memory: guard {guard}, serve {serve}, socat {relay}");

    let start_up = |command: Command| {
        let start = Instant::now();
        let _connection = Connection::open(command);
        start.elapsed()
    };
    let (alone, guarded) = (0..61).map(|_| (start_up(contenders[0]()), start_up(contenders[2]()))).unzip();
    report("start to the first answer, guard", median(guarded), Some(("the server alone", median(alone))));
}
