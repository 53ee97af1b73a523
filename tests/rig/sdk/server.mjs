#!/usr/bin/env node
// server.mjs [CERTIFICATE KEY]: a server on the official TypeScript SDK, in both eras, on port 8931 or $PORT.
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import { load } from "./modules.mjs";

const { McpServer, createMcpHandler } = load("@modelcontextprotocol/server");
const { toNodeHandler } = load("@modelcontextprotocol/node");
const { z } = load("zod");

const text = (text) => ({ content: [{ type: "text", text }] });

function erp() {
  const server = new McpServer({ name: "erp", version: "1" }, { instructions: "Tutarlar kuruştur." });
  const city = z.object({ city: z.string().meta({ "x-mcp-header": "City" }) });
  server.registerTool("greet", { inputSchema: city, annotations: { readOnlyHint: true } }, ({ city }) => text(`Merhaba ${city}`));
  server.registerTool("rows", { outputSchema: z.array(z.number()) }, () => ({ content: [], structuredContent: [1, 2] }));
  server.registerTool("fail", {}, () => {
    throw new Error("Dönem kapalı");
  });
  server.registerResource("rates", "erp://rates", {}, ({ href }) => ({ contents: [{ uri: href, text: "KDV %20" }] }));
  server.registerPrompt("close", {}, () => ({ messages: [{ role: "user", content: { type: "text", text: "Ayı kapat" } }] }));
  return server;
}

const [cert, key] = process.argv.slice(2).map((file) => fs.readFileSync(file));
const handler = toNodeHandler(createMcpHandler(erp));
const server = cert ? https.createServer({ cert, key }, handler) : http.createServer(handler);
server.listen(process.env.PORT ?? 8931, "127.0.0.1", () => console.log(server.address().port));
