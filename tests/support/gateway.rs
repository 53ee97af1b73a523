//! A running `mcpdesk serve --http`, and a plain client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use mcpdesk::json::lossy_value;
use serde_json::{Value, json};

use super::Sandbox;

pub struct Gateway {
    pub process: Child,
    pub address: String,
}

impl Gateway {
    pub fn start(sandbox: &Sandbox, flags: &str) -> Self {
        Self::of(&mut sandbox.mcpdesk(&format!("serve --json --http 127.0.0.1:0 {flags}")))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let first = BufReader::new(process.stdout.take().unwrap()).lines().next().expect("the gateway starts").unwrap();
        let url = serde_json::from_str::<Value>(&first).unwrap()["url"].take();
        Self { process, address: url.as_str().expect(&first).split_once("://").unwrap().1.to_owned() }
    }

    /// With a new token of this user's.
    pub fn client(&self, sandbox: &Sandbox, user: &str, path: &str) -> Client {
        Client::new(&self.address, path, sandbox.ok(&format!("token issue {user}")).out.trim())
    }

    /// The servers that it has started.
    #[cfg(target_os = "linux")]
    pub fn servers(&self) -> Vec<u32> {
        let stats = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|process| std::fs::read_to_string(process.path().join("stat")).ok());
        let own = |stat: &String| {
            stat.rsplit(") ").next().unwrap().split(' ').nth(1) == Some(&self.process.id().to_string())
                && !stat.contains("(sh)")
        };
        stats.filter(own).map(|stat| stat.split(' ').next().unwrap().parse().unwrap()).collect()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[derive(Clone)]
pub struct Client {
    address: String,
    path: String,
    pub headers: Vec<(String, String)>,
    /// The capabilities of a modern client.
    pub modern: Option<Value>,
}

/// The messages of one response.
pub struct Reply {
    pub status: u16,
    pub head: String,
    body: BufReader<TcpStream>,
}

impl Reply {
    /// `None` when the response has ended.
    pub fn next(&mut self) -> Option<Value> {
        if self.head.contains("content-type: application/json") {
            return Some(lossy_value(&std::io::read_to_string(&mut self.body).unwrap())).filter(Value::is_object);
        }
        (&mut self.body)
            .lines()
            .map(|line| lossy_value(line.unwrap().trim_start_matches("data: ")))
            .find(Value::is_object)
    }

    #[track_caller]
    pub fn answer(mut self) -> Value {
        std::iter::from_fn(|| self.next()).find(|message| message.get("method").is_none()).expect("an answer")
    }
}

impl Client {
    pub fn new(address: &str, path: &str, token: &str) -> Self {
        let client = Self { address: address.to_owned(), path: path.to_owned(), headers: Vec::new(), modern: None };
        client.with("Host", address).with("Authorization", &format!("Bearer {token}"))
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(own, _)| own != name);
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn header(&self, name: &str) -> &str {
        &self.headers.iter().find(|(own, _)| own == name).unwrap().1
    }

    pub fn greeted(self, capabilities: Value) -> Self {
        let reply = self.begin("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities }));
        let session =
            reply.head.lines().find_map(|line| line.strip_prefix("mcp-session-id: ")).expect(&reply.head).to_owned();
        assert!(reply.answer()["result"].is_object());
        self.with("Mcp-Session-Id", &session)
    }

    pub fn in_modern_era(self, capabilities: Value) -> Self {
        Self { modern: Some(capabilities), ..self.with("MCP-Protocol-Version", "2026-07-28") }
    }

    pub fn send(&self, method: &str, body: &str) -> Reply {
        self.send_after(method, body, || {})
    }

    /// Does something between the headers and the body.
    pub fn send_after(&self, method: &str, body: &str, meanwhile: impl FnOnce()) -> Reply {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let (path, length) = (&self.path, body.len());
        stream.set_nodelay(true).unwrap();
        stream
            .write_all(
                format!("{method} {path} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n")
                    .as_bytes(),
            )
            .unwrap();
        meanwhile();
        // A refusal may already have closed the connection.
        _ = stream.write_all(body.as_bytes());
        let mut body = BufReader::new(stream);
        let head = body
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join("\n");
        Reply { status: head[9..12].parse().unwrap(), head, body }
    }

    /// Every request has the id 1, as those of different assistants may.
    pub fn begin(&self, method: &str, mut params: Value) -> Reply {
        let mut client = self.clone();
        if let Some(capabilities) = &self.modern {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
            client = client
                .with("Mcp-Method", method)
                .with("Mcp-Name", params["name"].as_str().or(params["taskId"].as_str()).unwrap_or_default());
        }
        client.send("POST", &json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string())
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        self.begin("tools/call", json!({ "name": tool, "arguments": arguments })).answer()
    }

    pub fn reply_to(&self, question: &Value, result: Value) -> u16 {
        self.send("POST", &json!({ "jsonrpc": "2.0", "id": question["id"], "result": result }).to_string()).status
    }
}
