#!/usr/bin/env node
// with-http-server.mjs COMMAND...: runs COMMAND while an MCP server listens on http://127.0.0.1:8931/mcp.
// Its one tool, whoami, answers with the Authorization header that came with the call.
import { spawn } from "node:child_process";
import http from "node:http";
import { text } from "node:stream/consumers";

const server = http.createServer(async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405).end();
  const { id, method, params } = JSON.parse(await text(request));
  if (id === undefined) return response.writeHead(202).end();
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "erp", version: "1" } },
    "tools/list": { tools: [{ name: "whoami", description: "Shows the credentials", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: `got ${request.headers.authorization}` }] },
  };
  const answer = method in results ? { result: results[method] } : { error: { code: -32601, message: "no such method" } };
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});

server.listen(8931, "127.0.0.1", () => {
  spawn(process.argv[2], process.argv.slice(3), { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
});
