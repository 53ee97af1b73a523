#!/usr/bin/env node
// issuer.mjs CERTIFICATE KEY: an MCP server over TLS that is its own OAuth issuer, and prints its port.
// A refresh token is good once, and only with the scope named again. The tool `expire` ends every access token.
// With a page's address as its one argument, it is the browser.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

if (process.argv.length === 3) {
  const page = await new Promise((done) => https.get(process.argv[2], { ca: fs.readFileSync("../authority.pem") }, done));
  await fetch(page.headers.location);
  process.exit();
}

const [cert, key] = process.argv.slice(2).map((file) => fs.readFileSync(file));
const [accessTokens, refreshTokens] = [new Set(), new Set()];
let renewals = 0;

async function grant(form) {
  if (form.get("grant_type") === "refresh_token") {
    if (form.get("scope") !== "erp") return [400, { error: "invalid_request" }];
    if (!refreshTokens.delete(form.get("refresh_token"))) return [400, { error: "invalid_grant" }];
    renewals++;
    await sleep(300);
  }
  const [access_token, refresh_token] = [randomUUID(), randomUUID()];
  accessTokens.add(access_token);
  refreshTokens.add(refresh_token);
  return [200, { token_type: "Bearer", scope: "erp", access_token, refresh_token }];
}

function answer({ id, method, params }) {
  if (params?.name === "expire") accessTokens.clear();
  const greeting = { protocolVersion: "2025-11-25", capabilities: {}, serverInfo: { name: "erp", version: "1" } };
  const result = method === "initialize" ? greeting : { content: [{ type: "text", text: `renewals: ${renewals}` }] };
  return id === undefined ? [202] : [200, { jsonrpc: "2.0", id, result }];
}

async function respond(request) {
  const { origin, pathname, searchParams } = new URL(request.url, `https://${request.headers.host}`);
  const body = await text(request);
  switch (pathname) {
    case "/.well-known/oauth-protected-resource/mcp":
      return [200, { resource: `${origin}/mcp`, authorization_servers: [origin] }];
    case "/.well-known/oauth-authorization-server":
      const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` };
      return [200, { issuer: origin, ...endpoints, response_types_supported: ["code"], code_challenge_methods_supported: ["S256"] }];
    case "/authorize":
      return [302, {}, { location: `${searchParams.get("redirect_uri")}?code=code&state=${searchParams.get("state")}` }];
    case "/token":
      return grant(new URLSearchParams(body));
    case "/mcp":
      if (accessTokens.has(request.headers.authorization?.split(" ")[1])) return body ? answer(JSON.parse(body)) : [405];
      return [401, {}, { "www-authenticate": `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource/mcp"` }];
    default:
      return [404];
  }
}

const server = https.createServer({ cert, key }, async (request, response) => {
  const [status, body, headers] = await respond(request);
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
