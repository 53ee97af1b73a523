//! One HTTP server reached in each way that an assistant can: through the guard, `/mcp/CODE` and `/mcp`.

use serde_json::{Value, json};

use crate::http_server::Server;
use crate::support::assistant::Assistant;
use crate::support::gateway::{Client, Gateway};

pub enum Route {
    Guard(Assistant),
    OneServer(Client),
    AllServers(Client),
}

/// The card `erp`, with a list that admits every tool.
pub fn routes(server: &Server, flags: &str) -> (Gateway, [Route; 3]) {
    let (sandbox, flags) = (&server.sandbox, format!("--allow * --timeout 20000 --url {}/mcp {flags}", server.url));
    sandbox.ok("user add ayse");
    sandbox.ok("user add mehmet");
    sandbox.ok(&format!("add erp --scope none --approval never {flags}"));
    let gateway = Gateway::start(sandbox, "");
    // As two users, so that each has a connection of their own.
    let routes = [
        Route::Guard(Assistant::start(&mut sandbox.mcpdesk(&format!("guard erp {flags}"))).greeted(json!({}))),
        Route::OneServer(gateway.client(sandbox, "ayse", "/mcp/erp").greeted(json!({}))),
        Route::AllServers(gateway.client(sandbox, "mehmet", "/mcp").greeted(json!({}))),
    ];
    (gateway, routes)
}

impl Route {
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        match self {
            Self::Guard(assistant) => assistant.request(method, params),
            Self::OneServer(client) | Self::AllServers(client) => client.begin(method, params).answer(),
        }
    }

    fn prefix(&self) -> &'static str {
        if let Self::AllServers(_) = self { "erp__" } else { "" }
    }

    pub fn call(&mut self, tool: &str) -> Value {
        self.request("tools/call", json!({ "name": format!("{}{tool}", self.prefix()), "arguments": {} }))
    }

    /// From every page, under their own names.
    pub fn tools(&mut self) -> Vec<Value> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        for _ in 0..10 {
            let answer = self.request("tools/list", params);
            for mut tool in answer["result"]["tools"].as_array().unwrap_or_else(|| panic!("{answer}")).clone() {
                tool["name"] = tool["name"].as_str().unwrap().strip_prefix(self.prefix()).unwrap().into();
                tools.push(tool);
            }
            let Some(cursor) = answer["result"].get("nextCursor") else { return tools };
            params = json!({ "cursor": cursor });
        }
        panic!("the pages do not end");
    }

    pub fn names(&mut self) -> Vec<String> {
        self.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }
}
