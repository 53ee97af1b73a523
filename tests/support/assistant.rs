//! The assistant's side of a stdio connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use mcpdesk::json::lossy_value;
use serde_json::{Value, json};

use super::{PROGRAM, Run, Sandbox};

pub struct Assistant {
    pub process: Child,
    lines: Receiver<String>,
    last_id: u64,
}

pub fn text_of(answer: &Value) -> &str {
    answer["result"]["content"][0]["text"]
        .as_str()
        .or(answer["error"]["message"].as_str())
        .unwrap_or_else(|| panic!("no text in {answer}"))
}

/// A person's answer that allows a call.
pub fn yes() -> Value {
    json!({ "action": "accept", "content": { "approve": true } })
}

/// Of the test server, from its answer to `setup`.
pub fn pid(answer: &Value) -> u64 {
    serde_json::from_str::<Value>(text_of(answer)).unwrap()["pid"].as_u64().unwrap()
}

impl Assistant {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = channel();
        let output = BufReader::new(process.stdout.take().unwrap());
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                if sender.send(line).is_err() {
                    break;
                }
            }
        });
        Self { process, lines, last_id: 0 }
    }

    /// Starts the guard as an exported entry says, and shakes hands.
    pub fn for_entry(sandbox: &Sandbox, entry: &Value) -> Self {
        let arguments = entry["args"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap());
        Self::start(sandbox.command(PROGRAM).args(arguments)).greeted(json!({}))
    }

    pub fn handshake(&mut self, capabilities: Value) -> Value {
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": { "name": "test", "version": "1" } });
        let answer = self.request("initialize", hello);
        self.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        answer
    }

    #[track_caller]
    pub fn greeted(mut self, capabilities: Value) -> Self {
        let answer = self.handshake(capabilities);
        assert!(answer["result"].is_object(), "{answer}");
        self
    }

    pub fn send(&mut self, message: &impl ToString) {
        // A guard that has ended shows in what is read from it.
        _ = self.process.stdin.as_mut().unwrap().write_all(format!("{}\n", message.to_string()).as_bytes());
    }

    #[track_caller]
    pub fn next(&mut self) -> Value {
        let line = self.lines.recv_timeout(Duration::from_secs(40)).expect("a message from the guard");
        Some(lossy_value(&line)).filter(Value::is_object).expect(&line)
    }

    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        std::iter::repeat_with(|| self.next())
            .find(|message| message["id"] == id && message["method"].is_null())
            .unwrap()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub fn tools(&mut self) -> Vec<String> {
        let (mut names, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.request("tools/list", params)["result"].take();
            names
                .extend(page["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()));
            let Some(cursor) = page.get("nextCursor") else { return names };
            params = json!({ "cursor": cursor });
        }
    }

    /// Hangs up, and gives what the guard still wrote.
    pub fn finish(mut self) -> Run {
        self.process.stdin.take();
        let mut err = String::new();
        self.process.stderr.take().unwrap().read_to_string(&mut err).unwrap();
        Run { code: self.process.wait().unwrap().code().unwrap_or(-1), out: self.lines.iter().collect(), err }
    }
}

impl Drop for Assistant {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
