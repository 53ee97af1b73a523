//! The HTTP gateway, with a tool list and its log on, beside supergateway: one client, one server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use serde_json::json;

use crate::guard::{SERVER, line};
use crate::support::gateway::Gateway;
use crate::support::{Sandbox, eventually, kilobytes, rig_folder};
use crate::{medians, report};

/// One connection that stays open, as an assistant's does.
struct Connection {
    stream: BufReader<TcpStream>,
    head: String,
}

impl Connection {
    fn open(address: &str, path: &str, token: &str) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        let kinds = "Content-Type: application/json\r\nAccept: application/json, text/event-stream";
        let head = format!("POST {path} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n{kinds}\r\n");
        let mut connection = Self { stream: BufReader::with_capacity(1 << 17, stream), head };
        let client = json!({ "name": "bench", "version": "1" });
        let greeting = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        let headers = connection.exchange(&line("initialize", greeting));
        connection.head.extend(headers.into_iter().filter(|header| header.starts_with("mcp-session-id")));
        connection
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.stream.read_line(&mut line).unwrap();
        line
    }

    /// Gives the response's headers.
    fn exchange(&mut self, body: &str) -> Vec<String> {
        let request = format!("{}Content-Length: {}\r\n\r\n{body}", self.head, body.len());
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
        let headers: Vec<_> =
            std::iter::repeat_with(|| self.line().to_lowercase()).take_while(|line| line.len() > 2).collect();
        let mut answer = Vec::new();
        let mut read = |own: &mut Self, length| own.stream.by_ref().take(length).read_to_end(&mut answer).unwrap();
        match headers.iter().find_map(|header| header.strip_prefix("content-length:")) {
            Some(length) => _ = read(self, length.trim().parse().unwrap()),
            None => loop {
                let length = u64::from_str_radix(self.line().trim(), 16).unwrap();
                if read(self, length + 2) == 2 {
                    break;
                }
            },
        }
        assert!(memchr::memmem::find(&answer, b"\"result\"").is_some(), "{}", String::from_utf8_lossy(&answer));
        headers
    }
}

pub fn run() {
    let mut sandbox = Sandbox::with_company();
    sandbox.set("PATH", std::env::var("PATH").unwrap());
    sandbox.ok(&format!("add notes --scope none --approval never --allow echo;read_* -- node '{SERVER}'"));
    let gateway = Gateway::start(&sandbox, "--rate 1000000");
    let mut ours = Connection::open(&gateway.address, "/mcp/notes", sandbox.ok("token issue ayse").out.trim());

    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut peer = sandbox
        .command(rig_folder().join("tools/node_modules/.bin/supergateway"))
        .args(["--stdio", &format!("node '{SERVER}'"), "--port", &address.port().to_string()])
        .args(["--outputTransport", "streamableHttp", "--stateful", "--logLevel", "none"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("supergateway listens", || TcpStream::connect(address).is_ok());
    let mut theirs = Connection::open(&address.to_string(), "/mcp", "none");

    println!("\nThe gateway over HTTP");
    for (size, rounds) in [(16, 5000), (90_000, 500)] {
        let call = line("tools/call", json!({ "name": "echo", "arguments": { "message": "x".repeat(size) } }));
        let times = medians(rounds, &mut [&mut || _ = ours.exchange(&call), &mut || _ = theirs.exchange(&call)]);
        report(&format!("echo of {size} bytes"), times[0], Some(("supergateway", times[1])));
    }
    let [ours, theirs] = [gateway.process.id(), peer.id()].map(|id| f64::from(kilobytes(id, "VmHWM")) / 1024.0);
    println!("peak memory: {ours:.1} MB, {:.2} of supergateway ({theirs:.1} MB)", ours / theirs);
    peer.stdin.take();
    peer.wait().unwrap();
}
