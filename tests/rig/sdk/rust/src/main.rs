//! A server on the official Rust SDK, in both eras, on port 8931.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool, object,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

struct Erp;

impl ServerHandler for Erp {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build()).with_instructions("Tutarlar kuruştur.")
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |name| Tool::new(name, "A tool", object(json!({ "type": "object" })));
        Ok(ListToolsResult::with_all_items(["greet", "rows", "fail"].map(tool).into()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        match &*call.name {
            "greet" => {
                Ok(CallToolResult::success(vec![ContentBlock::text(format!("Merhaba {}", json!(call.arguments)))])
                    .into())
            }
            "rows" => Ok(CallToolResult::structured(json!({ "rows": [1, 2] })).into()),
            _ => Err(ErrorData::internal_error("Dönem kapalı", None)),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<()> {
    let service = StreamableHttpService::new(
        || Ok(Erp),
        LocalSessionManager::default().into(),
        StreamableHttpServerConfig::default(),
    );
    let listener = tokio::net::TcpListener::bind("127.0.0.1:8931").await?;
    axum::serve(listener, axum::Router::new().nest_service("/mcp", service)).await
}
