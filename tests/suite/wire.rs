//! The relay with no process on either side, and the messages that tests give it.

use std::time::{Duration, Instant};

use mcpdesk::access::Grant;
use mcpdesk::card::arguments;
use mcpdesk::clients::GuardLine;
use mcpdesk::gateway::Relay;
use mcpdesk::i18n::Language;
use mcpdesk::secrets::Redactor;
use serde_json::{Value, json};

pub struct Wire {
    pub relay: Relay,
    pub now: Instant,
}

#[derive(Debug)]
pub struct Sent {
    pub to_server: Vec<Value>,
    pub to_assistant: Vec<Value>,
}

impl Sent {
    #[track_caller]
    pub fn answer(mut self) -> Value {
        assert!(self.to_server.is_empty() && self.to_assistant.len() == 1, "{self:?}");
        self.to_assistant.remove(0)
    }

    #[track_caller]
    pub fn forwarded(mut self) -> Value {
        assert!(self.to_assistant.is_empty() && self.to_server.len() == 1, "{self:?}");
        self.to_server.remove(0)
    }

    #[track_caller]
    pub fn nothing(self) {
        assert!(self.to_assistant.is_empty() && self.to_server.is_empty(), "{self:?}");
    }
}

impl Wire {
    pub fn for_grant(grant: Grant) -> Self {
        Self { relay: Relay::new(grant, Redactor::default(), Language::English), now: Instant::now() }
    }

    pub fn new(flags: &str) -> Self {
        let line = arguments::split(&format!("guard notes {flags} -- server")).unwrap();
        Self::for_grant(GuardLine::read(&json!({ "args": line })).unwrap())
    }

    pub fn greeted(mut self, can_ask: bool) -> Self {
        let capabilities = if can_ask { json!({ "elicitation": {} }) } else { json!({ "elicitation": { "url": {} } }) };
        self.assistant(request(0, "initialize", json!({ "capabilities": capabilities }))).forwarded();
        self.server(result(0, json!({}))).answer();
        self
    }

    pub fn sent(&mut self) -> Sent {
        let out = std::mem::take(&mut self.relay.out);
        let parse = |line: &String| serde_json::from_str(line).unwrap();
        Sent {
            to_server: out.to_server.iter().map(|message| parse(&message.line)).collect(),
            to_assistant: out.to_assistant.iter().map(|delivery| parse(&delivery.line)).collect(),
        }
    }

    pub fn assistant(&mut self, message: impl ToString) -> Sent {
        self.relay.from_assistant(message.to_string().into_bytes(), self.now);
        self.sent()
    }

    pub fn server(&mut self, message: impl ToString) -> Sent {
        self.relay.from_server(message.to_string(), self.now);
        self.sent()
    }

    pub fn wait(&mut self, millis: u64) -> Sent {
        self.now += Duration::from_millis(millis);
        if self.relay.wake().is_some_and(|wake| wake <= self.now) {
            self.relay.expire(self.now);
        }
        self.sent()
    }

    /// What the assistant sees when the server lists `tools`.
    pub fn list(&mut self, tools: &[&str]) -> Vec<String> {
        self.assistant(request(0, "tools/list", json!({}))).forwarded();
        let answer = self.server(result(0, page(tools))).answer();
        answer["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .collect()
    }
}

pub fn request(id: i64, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

pub fn call(id: i64, tool: &str) -> Value {
    request(id, "tools/call", json!({ "name": tool, "arguments": { "path": "İzmir" } }))
}

pub fn modern(mut request: Value, more: Value) -> Value {
    request["params"]["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": { "elicitation": { "form": {} } } });
    request["params"].as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    request
}

pub fn result(id: impl serde::Serialize, result: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": result })
}

pub fn page(tools: &[&str]) -> Value {
    json!({ "tools": tools.iter().map(|name| json!({ "name": name })).collect::<Value>() })
}

pub fn cancel(id: i64) -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })
}
